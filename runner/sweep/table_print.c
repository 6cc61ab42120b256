#include "runner/sweep/table.h"

#include "runner/config/print.h"
#include "runner/config/text.h"
#include "runner/logdir/csv.h"
#include "runner/logdir/json.h"
#include "runner/sweep/grid.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool has_repeats(const cairn_table *table) {
    bool has_mean = false;
    for (int i = 0; i < table->groups.count; i++)
        has_mean = has_mean || table->groups.at[i].count;
    return has_mean && table->seeds_differ && table->groups.count < table->rows.count;
}

/* The columns that tell one group of seeds from another. */
static int group_columns(const cairn_table *table) {
    return table->columns.count - table->seeds_differ;
}

/* Text */

/* The metric of all runs that have one; NULL if they differ. */
static const char *common_metric(const cairn_table *table) {
    const char *common = "";
    for (int i = 0; i < table->rows.count; i++) {
        const char *metric = table->rows.at[i].status.progress.best_metric;
        if (metric && *common && strcmp(metric, common))
            return NULL;
        common = metric ? metric : common;
    }
    return common;
}

static void grid_keys(cairn_grid *grid, const cairn_table *table, int count) {
    for (int i = 0; i < count; i++)
        cairn_grid_cell(grid, table->columns.at[i].key);
}

static void grid_values(cairn_grid *grid, const cairn_table *table, int row, int count) {
    for (int i = 0; i < count; i++) {
        const cairn_cell *cell = table->columns.at[i].cells[row];
        cairn_grid_cell(grid, cell ? cairn_cell_text(cell) : "-");
    }
}

static const char *score_heading(cairn_arena *arena, const char *common) {
    return common && *common ? cairn_arena_printf(arena, "best %s", common) : "best";
}

static const char *score_text(cairn_arena *arena, const cairn_row *row, double value, const char *common) {
    const char *metric = row->status.progress.best_metric;
    if (!metric || isnan(value))
        return "-";
    return cairn_arena_printf(arena, "%s%s%.5g", common ? "" : metric, common ? "" : " ", value);
}

static void grid_run(cairn_grid *grid, const cairn_table *table, int index, const char *common) {
    cairn_arena *arena = grid->arena;
    const cairn_row *row = &table->rows.at[index];
    const cairn_progress *progress = &row->status.progress;
    const char *total = row->steps ? cairn_arena_printf(arena, "/%" PRId64, row->steps) : "";
    cairn_grid_line(grid);
    cairn_grid_cell(grid, row->name);
    cairn_grid_cell(grid, cairn_run_state_names[row->status.state]);
    cairn_grid_cell(grid, cairn_arena_printf(arena, "%" PRId64 "%s", progress->step, total));
    grid_values(grid, table, index, table->columns.count);
    cairn_grid_cell(grid, score_text(arena, row, progress->best_value, common));
    cairn_grid_cell(grid, row->is_best ? "*" : "");
}

static const char *runs_text(const cairn_table *table, const char *common) {
    cairn_grid grid = {.arena = table->arena};
    cairn_grid_line(&grid);
    cairn_grid_cell(&grid, "run");
    cairn_grid_cell(&grid, "state");
    cairn_grid_cell(&grid, "step");
    grid_keys(&grid, table, table->columns.count);
    cairn_grid_cell(&grid, score_heading(table->arena, common));
    for (int i = 0; i < table->rows.count; i++)
        grid_run(&grid, table, i, common);
    return cairn_grid_text(&grid);
}

static const char *groups_text(const cairn_table *table, const char *common) {
    cairn_arena *arena = table->arena;
    cairn_grid grid = {.arena = arena};
    cairn_grid_line(&grid);
    grid_keys(&grid, table, group_columns(table));
    cairn_grid_cell(&grid, "seeds");
    cairn_grid_cell(&grid, cairn_arena_printf(arena, "%s, mean ± std", score_heading(arena, common)));
    for (int i = 0; i < table->groups.count; i++) {
        const cairn_seed_group *group = &table->groups.at[i];
        const char *of = group->count < group->runs ? cairn_arena_printf(arena, " of %d", group->runs) : "";
        const char *mean = score_text(arena, &table->rows.at[group->row], group->mean, common);
        cairn_grid_line(&grid);
        grid_values(&grid, table, group->row, group_columns(table));
        cairn_grid_cell(&grid, cairn_arena_printf(arena, "%d%s", group->count, of));
        cairn_grid_cell(&grid, isnan(group->std) ? mean : cairn_arena_printf(arena, "%s ± %.3g", mean, group->std));
        cairn_grid_cell(&grid, group->is_best ? "*" : "");
    }
    return cairn_grid_text(&grid);
}

static const char *as_text(const cairn_table *table) {
    const char *common = common_metric(table), *runs = runs_text(table, common);
    return has_repeats(table) ? cairn_arena_printf(table->arena, "%s\n%s", runs, groups_text(table, common)) : runs;
}

/* CSV */

static void csv_float(cairn_csv *out, double value) {
    cairn_csv_plain(out, isfinite(value) ? cairn_float_text(value).text : "");
}

static void csv_cell(cairn_csv *out, const cairn_cell *cell) {
    if (cell && (cell->text || *cell->json == '['))
        cairn_csv_text(out, cell->text ? cell->text : cell->json);
    else
        cairn_csv_plain(out, cell ? cell->json : "");
}

static void csv_row(cairn_csv *out, const cairn_table *table, int index) {
    const cairn_row *row = &table->rows.at[index];
    const cairn_progress *progress = &row->status.progress;
    const cairn_seed_group *group = &table->groups.at[row->group];
    cairn_csv_text(out, row->name);
    cairn_csv_plain(out, cairn_run_state_names[row->status.state]);
    cairn_csv_int(out, progress->step);
    for (int i = 0; i < table->columns.count; i++)
        csv_cell(out, table->columns.at[i].cells[index]);
    if (progress->best_metric) {
        cairn_csv_text(out, progress->best_metric);
        csv_float(out, progress->best_value);
        cairn_csv_int(out, progress->best_step);
    } else
        cairn_csv_plain(out, ",,");
    cairn_csv_plain(out, row->is_best ? "true" : "false");
    cairn_csv_int(out, group->count);
    csv_float(out, group->mean);
    csv_float(out, group->std);
    cairn_csv_end_line(out);
}

static const char *as_csv(const cairn_table *table) {
    cairn_csv out = {.arena = table->arena};
    cairn_csv_plain(&out, "run,state,step");
    for (int i = 0; i < table->columns.count; i++)
        cairn_csv_text(&out, table->columns.at[i].key);
    cairn_csv_plain(&out, "metric,best,best_step,is_best,seeds,mean,std");
    cairn_csv_end_line(&out);
    for (int i = 0; i < table->rows.count; i++)
        csv_row(&out, table, i);
    return cairn_text_take(&out.text);
}

/* JSON */

static void json_values(cJSON *object, const cairn_table *table, int row, int count) {
    cJSON *values = cJSON_AddObjectToObject(object, "config");
    for (const cairn_column *column = table->columns.at; count--; column++)
        if (column->cells[row])
            cJSON_AddRawToObject(values, column->key, column->cells[row]->json);
}

static cJSON *json_run(const cairn_table *table, int index) {
    const cairn_row *row = &table->rows.at[index];
    const cairn_progress *progress = &row->status.progress;
    cJSON *run = cJSON_CreateObject();
    cJSON_AddStringToObject(run, "run", row->name);
    cJSON_AddStringToObject(run, "path", row->path);
    cJSON_AddStringToObject(run, "state", cairn_run_state_names[row->status.state]);
    cJSON_AddNumberToObject(run, "step", (double)progress->step);
    cJSON_AddNumberToObject(run, "seconds", progress->seconds);
    json_values(run, table, index, table->columns.count);
    cJSON_AddItemToObject(run, "best", cairn_summary_best(progress));
    cJSON_AddBoolToObject(run, "is_best", row->is_best);
    cJSON_AddNumberToObject(run, "group", row->group);
    return run;
}

static cJSON *json_group(const cairn_table *table, const cairn_seed_group *group) {
    cJSON *object = cJSON_CreateObject();
    json_values(object, table, group->row, group_columns(table));
    cJSON_AddNumberToObject(object, "seeds", group->count);
    cairn_json_add_float(object, "mean", group->mean);
    cairn_json_add_float(object, "std", group->std);
    cJSON_AddBoolToObject(object, "is_best", group->is_best);
    return object;
}

static const char *as_json(const cairn_table *table) {
    cJSON *object = cJSON_CreateObject(), *keys = cJSON_AddArrayToObject(object, "keys");
    cJSON *runs = cJSON_AddArrayToObject(object, "runs"), *groups = cJSON_AddArrayToObject(object, "groups");
    for (int i = 0; i < table->columns.count; i++)
        cJSON_AddItemToArray(keys, cJSON_CreateString(table->columns.at[i].key));
    for (int i = 0; i < table->rows.count; i++)
        cJSON_AddItemToArray(runs, json_run(table, i));
    for (int i = 0; i < table->groups.count; i++)
        cJSON_AddItemToArray(groups, json_group(table, &table->groups.at[i]));
    const char *text = cairn_json_text(table->arena, object);
    cJSON_Delete(object);
    return text;
}

const char *cairn_table_print(const cairn_table *table, cairn_table_format format) {
    return format == CAIRN_TABLE_CSV ? as_csv(table) : format == CAIRN_TABLE_JSON ? as_json(table) : as_text(table);
}
