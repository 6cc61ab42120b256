#include "runner/report/report.h"

#include "runner/config/text.h"
#include "runner/logdir/json.h"
#include "runner/logdir/log.h"
#include "runner/logdir/logdir.h"
#include "runner/report/curves.h"
#include "runner/report/gallery.h"
#include "runner/report/page.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The runs share the page's points and pictures, so that its size grows little with their number. */
enum { PAGE_POINTS = 16000, FEWEST_POINTS = 48, MOST_POINTS = 1000 };
enum { PAGE_PICTURES = 96, FEW_RUNS = 4, LARGE_SIDE = 900, SMALL_SIDE = 520 };

enum { MAX_CONFIG_BYTES = 1 << 20 };

static void add_cells(cJSON *run, const cairn_table *table, int row) {
    cJSON *cells = cJSON_AddArrayToObject(run, "cells");
    for (int i = 0; i < table->columns.count; i++) {
        const cairn_cell *cell = table->columns.at[i].cells[row];
        cJSON_AddItemToArray(cells, cell ? cJSON_CreateString(cairn_cell_text(cell)) : cJSON_CreateNull());
    }
}

static void add_standing(cJSON *run, const cairn_table *table, const cairn_row *row) {
    const cairn_progress *progress = &row->status.progress;
    cJSON_AddStringToObject(run, "name", row->name);
    cJSON_AddStringToObject(run, "state", cairn_run_state_names[row->status.state]);
    cJSON_AddNumberToObject(run, "step", (double)progress->step);
    cJSON_AddNumberToObject(run, "steps", (double)row->steps);
    cJSON_AddNumberToObject(run, "seconds", progress->seconds);
    cJSON_AddItemToObject(run, "best", cairn_summary_best(progress));
    cJSON_AddBoolToObject(run, "is_best", row->is_best);
    const cairn_seed_group *group = &table->groups.at[row->group];
    if (group->count > 1) {
        cJSON *seeds = cJSON_AddObjectToObject(run, "seeds");
        cairn_json_add_float(seeds, "mean", group->mean);
        cairn_json_add_float(seeds, "std", group->std);
    }
}

static void add_summary(cJSON *run, const char *logdir) {
    static const char *const keys[] = {"skipped_steps", "device", "ranks", "threads"};
    cJSON *summary = cairn_summary_read(logdir);
    for (int i = 0; i < CAIRN_COUNT(keys); i++)
        cJSON_AddItemToObject(run, keys[i], cJSON_DetachItemFromObject(summary, keys[i]));
    cJSON_Delete(summary);
}

static cJSON *run_json(const cairn_table *table, int index, int pictures) {
    const cairn_row *row = &table->rows.at[index];
    int runs = table->rows.count, points = MIN(MAX(PAGE_POINTS / runs / 2 * 2, FEWEST_POINTS), MOST_POINTS);
    cairn_arena arena = {0};
    cJSON *run = cJSON_CreateObject();
    add_standing(run, table, row);
    add_cells(run, table, index);
    add_summary(run, row->path);
    cairn_add_curves(run, cairn_logdir_join(&arena, row->path, "metrics.jsonl"), points);
    cairn_add_gallery(run, row->path, pictures, runs <= FEW_RUNS ? LARGE_SIDE : SMALL_SIDE);
    cairn_arena_free(&arena);
    return run;
}

typedef struct {
    double cost;
    int row;
} standing;

static int best_first(const void *first, const void *second) {
    const standing *a = first, *b = second;
    return a->cost != b->cost ? (a->cost > b->cost) - (a->cost < b->cost) : a->row - b->row;
}

/* How many each run may have. Where there are more runs than pictures, the best runs get one each. */
static const int *share_pictures(const cairn_table *table) {
    int runs = table->rows.count, *shares = CAIRN_NEW(table->arena, int, runs);
    standing *order = CAIRN_NEW(table->arena, standing, runs);
    for (int i = 0; i < runs; i++) {
        const cairn_row *row = &table->rows.at[i];
        const cairn_progress *progress = &row->status.progress;
        order[i] = (standing){progress->best_metric ? (row->maximises ? -1 : 1) * progress->best_value : INFINITY, i};
    }
    qsort(order, (size_t)runs, sizeof *order, best_first);
    for (int i = 0; i < MIN(runs, PAGE_PICTURES); i++)
        shares[order[i].row] = MAX(PAGE_PICTURES / runs, 1);
    return shares;
}

static void add_runs(cJSON *data, const cairn_table *table) {
    const int *pictures = share_pictures(table);
    cJSON **runs = CAIRN_NEW(table->arena, cJSON *, table->rows.count), *list = cJSON_AddArrayToObject(data, "runs");
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < table->rows.count; i++)
        runs[i] = run_json(table, i, pictures[i]);
    for (int i = 0; i < table->rows.count; i++)
        cJSON_AddItemToArray(list, runs[i]);
}

/* One run's is enough, since the table has the keys in which the others differ. */
static void add_config(cJSON *data, const cairn_table *table) {
    for (int i = 0; i < table->rows.count; i++) {
        const char *path = cairn_logdir_config(table->arena, table->rows.at[i].path);
        cairn_bytes text;
        if (cairn_read_file(table->arena, path, MAX_CONFIG_BYTES, &text, &(cairn_error){0})) {
            cJSON *config = cJSON_AddObjectToObject(data, "config");
            cJSON_AddNumberToObject(config, "run", i);
            cJSON_AddStringToObject(config, "text", text.data);
            return;
        }
    }
}

/* With no "<" in it, no name can end the element that holds it. */
static void add_data(cairn_text *page, const cairn_table *table, const char *title) {
    cJSON *data = cJSON_CreateObject(), *keys = cJSON_AddArrayToObject(data, "keys");
    for (int i = 0; i < table->columns.count; i++)
        cJSON_AddItemToArray(keys, cJSON_CreateString(table->columns.at[i].key));
    cJSON_AddStringToObject(data, "title", title);
    cJSON_AddStringToObject(data, "made", cairn_time_text().text);
    add_config(data, table);
    add_runs(data, table);
    char *json = cJSON_PrintUnformatted(data);
    cJSON_Delete(data);
    for (const char *at = json; *at;) {
        size_t plain = strcspn(at, "<");
        cairn_text_add_bytes(table->arena, page, at, plain);
        at += plain;
        if (*at) {
            cairn_text_add(table->arena, page, "\\u003c");
            at++;
        }
    }
    cJSON_free(json);
}

/* Copies the template up to the next blank, and returns what follows that. */
static const char *copy_up_to(cairn_arena *arena, cairn_text *page, const char *template, const char *blank) {
    const char *found = strstr(template, blank);
    assert(found);
    cairn_text_add_bytes(arena, page, template, (size_t)(found - template));
    return found + strlen(blank);
}

const char *cairn_report_page(const cairn_table *table, const char *title) {
    cairn_arena *arena = table->arena;
    cairn_text page = {0};
    const char *rest = copy_up_to(arena, &page, (const char *)cairn_page_html, "{{style}}");
    cairn_text_add(arena, &page, (const char *)cairn_page_style);
    rest = copy_up_to(arena, &page, rest, "{{data}}");
    add_data(&page, table, title);
    rest = copy_up_to(arena, &page, rest, "{{script}}");
    cairn_text_add(arena, &page, (const char *)cairn_page_script);
    cairn_text_add(arena, &page, rest);
    return cairn_text_take(&page);
}

bool cairn_is_report(const char *path) {
    char start[256] = {0};
    FILE *file = cairn_is_file(path) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    bool marked = fread(start, 1, sizeof start - 1, file) && strstr(start, "name=\"generator\" content=\"Cairn\"");
    fclose(file);
    return marked;
}
