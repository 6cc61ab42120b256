#include "runner/sweep/table.h"

#include "runner/config/print.h"
#include "runner/config/text.h"
#include "runner/config/yaml.h"
#include "runner/experiment/saved_config.h"
#include "runner/logdir/lock.h"
#include "runner/logdir/logdir.h"
#include "runner/plugins/stamp.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const char seed_key[] = "trainer.seed";

void cairn_table_add_run(cairn_table *table, const char *name, const char *logdir) {
    CAIRN_PUSH(table->arena, &table->rows, (cairn_row){.name = name, .path = logdir});
}

void cairn_table_add_sweep(cairn_table *table, const char *prefix, const cairn_sweep *sweep) {
    cairn_arena *arena = table->arena;
    for (int job = 0; job < sweep->jobs.count; job++)
        CAIRN_PUSH(arena, &table->rows,
                   (cairn_row){.name = cairn_arena_printf(arena, "%s%s", prefix, sweep->jobs.at[job].subdir),
                               .path = cairn_sweep_logdir(arena, sweep, job),
                               .sweep = sweep,
                               .job = job});
}

/* A config's map serves as a hash table. */
static cairn_config *new_map(cairn_arena *arena) {
    return cairn_config_new(arena, CAIRN_CONFIG_MAP, (cairn_origin){0});
}

/* Numbers names in the order in which they come. */
static int number_of(cairn_arena *arena, cairn_config *numbering, const char *name) {
    const cairn_config *known = cairn_config_child(numbering, name);
    if (!known)
        known = cairn_config_put(arena, numbering, cairn_arena_printf(arena, "%s", name),
                                 cairn_config_int(arena, numbering->items.count, numbering->origin));
    return (int)known->integer;
}

/* Every key of every run. */
typedef struct {
    cairn_table *table;
    cairn_arena scratch; /* for one run's config */
    cairn_config *numbering;
    CAIRN_LIST(cairn_column) columns;
    int swept_models; /* rows */
} gathering;

static const cairn_cell *new_cell(cairn_arena *arena, const cairn_config *value, const char *json) {
    cairn_cell *cell = CAIRN_NEW(arena, cairn_cell, 1);
    cell->identity = cell->json = cairn_arena_printf(arena, "%s", json);
    if (value->text)
        cell->text = cairn_arena_printf(arena, "%s", value->text);
    if (value->kind == CAIRN_CONFIG_FLOAT && cairn_has_suffix(json, ".0"))
        cell->identity = cairn_arena_printf(arena, "%.*s", (int)strlen(json) - 2, json);
    return cell;
}

static void gather_value(gathering *all, int row, const char *key, const cairn_config *value) {
    cairn_arena *arena = all->table->arena;
    int index = number_of(arena, all->numbering, key);
    if (index == all->columns.count)
        CAIRN_PUSH(arena, &all->columns,
                   (cairn_column){cairn_arena_printf(arena, "%s", key),
                                  .cells = CAIRN_NEW(arena, const cairn_cell *, all->table->rows.count)});
    const cairn_cell **cells = all->columns.at[index].cells, *above = row ? cells[row - 1] : NULL;
    const char *json = cairn_config_json(&all->scratch, value);
    cells[row] = above && !strcmp(above->json, json) ? above : new_cell(arena, value, json);
    all->columns.at[index].changed |= cells[row] != above && !cairn_is_default(&all->scratch, value);
}

static void gather(gathering *all, int row, const cairn_config *map) {
    for (int i = 0; i < map->items.count; i++) {
        const cairn_config *item = map->items.at[i];
        if (item->kind == CAIRN_CONFIG_MAP)
            gather(all, row, item);
        else
            gather_value(all, row, cairn_config_path(&all->scratch, strcmp(item->place.key, "_target_") ? item : map),
                         item);
    }
}

/* Several files may set up one model, so a sweep over them shows their names in place of its own. */
static void name_swept_model(gathering *all, int index) {
    static const char prefix[] = "model=";
    const cairn_row *row = &all->table->rows.at[index];
    cairn_names swept = row->sweep ? row->sweep->jobs.at[row->job].swept : (cairn_names){0};
    for (int i = 0; i < swept.count; i++)
        if (!strncmp(swept.at[i], prefix, strlen(prefix))) {
            gather_value(all, index, "model",
                         cairn_config_text(&all->scratch, swept.at[i] + strlen(prefix), (cairn_origin){0}));
            all->swept_models++;
        }
}

/* Where a run lies is no part of what it is, and neither are steps that follow from its epochs. */
static void take_config(gathering *all, int index, cairn_config *config) {
    cairn_row *row = &all->table->rows.at[index];
    const cairn_config *steps = cairn_config_get(config, "trainer.steps");
    const cairn_config *epochs = cairn_config_get(config, "trainer.epochs");
    const cairn_config *mode = cairn_config_get(config, "trainer.monitor_mode");
    bool by_epochs = epochs && epochs->kind == CAIRN_CONFIG_INT;
    if (steps && steps->kind == CAIRN_CONFIG_INT && (!by_epochs || row->status.progress.step))
        row->steps = steps->integer;
    row->maximises = mode && mode->text && !strcasecmp(mode->text, "max");
    row->has_config = true;
    cairn_config_remove(config, "trainer.logdir");
    cairn_config_remove(config, "trainer.logdir_name");
    cairn_config_remove(config, CAIRN_STAMPS_KEY);
    if (by_epochs)
        cairn_config_remove(config, "trainer.steps");
    gather(all, index, config);
    name_swept_model(all, index);
}

static void read_row(gathering *all, int index) {
    cairn_row *row = &all->table->rows.at[index];
    cairn_arena *scratch = &all->scratch;
    row->status = cairn_summary_status(all->table->arena, row->path);
    cairn_error error = {0};
    cairn_config *config = row->sweep ? cairn_sweep_config(scratch, row->sweep, row->job, &error)
                                      : cairn_config_load(scratch, cairn_logdir_config(scratch, row->path), &error);
    if (config && config->kind == CAIRN_CONFIG_MAP)
        take_config(all, index, config);
    else
        fprintf(stderr, "warning: the keys of %s are left out: %s\n", row->path,
                config ? "its config is not a map" : error.message);
    cairn_arena_free(scratch);
}

static const char *identity_at(const cairn_column *column, int row) {
    return column && column->cells[row] ? column->cells[row]->identity : "";
}

/* The column of the nearest component above a key. */
static const cairn_column *owner_of(gathering *all, const char *key) {
    char *path = cairn_arena_printf(all->table->arena, "%s", key);
    for (char *dot; (dot = strrchr(path, '.'));) {
        *dot = '\0';
        const cairn_config *index = cairn_config_child(all->numbering, path);
        if (index)
            return &all->columns.at[index->integer];
    }
    return NULL;
}

/* That a run lacks another component's option is no news: the component's own column says so. Nor is it
 * that an older run lacks one that all others leave at its default. */
static bool differs(gathering *all, const cairn_column *column) {
    const cairn_column *owner = owner_of(all, column->key);
    int first = 0;
    while (!column->cells[first])
        first++;
    for (int row = 0; row < all->table->rows.count; row++) {
        bool counts = column->cells[row] || (column->changed && all->table->rows.at[row].has_config &&
                                             !strcmp(identity_at(owner, row), identity_at(owner, first)));
        if (counts && strcmp(identity_at(column, row), identity_at(column, first)))
            return true;
    }
    return false;
}

/* In a sweep over models, whether all jobs of each model agree on one of its options. */
static bool follows_from_model(gathering *all, const cairn_column *column) {
    const cairn_column *models = owner_of(all, column->key);
    if (all->swept_models < all->table->rows.count || !models || strcmp(models->key, "model"))
        return false;
    cairn_config *settings = new_map(&all->scratch), *names = new_map(&all->scratch);
    for (int row = 0; row < all->table->rows.count; row++) {
        const char *model = identity_at(models, row);
        number_of(&all->scratch, names, model);
        number_of(&all->scratch, settings, cairn_config_join(&all->scratch, model, ' ', identity_at(column, row)));
    }
    return settings->items.count == names->items.count;
}

static void choose_columns(gathering *all) {
    cairn_table *table = all->table;
    const cairn_column *seeds = NULL;
    for (int i = 0; i < all->columns.count; i++) {
        const cairn_column *column = &all->columns.at[i];
        if (!differs(all, column) || follows_from_model(all, column))
            continue;
        if (strcmp(column->key, seed_key))
            CAIRN_PUSH(table->arena, &table->columns, *column);
        else
            seeds = column;
    }
    table->seeds_differ = seeds != NULL;
    if (seeds)
        CAIRN_PUSH(table->arena, &table->columns, *seeds);
}

/* The row's values in the first `count` columns, as one text. */
static const char *setting_of(cairn_arena *arena, const cairn_table *table, int row, int count) {
    cairn_text text = {0};
    if (!table->rows.at[row].has_config)
        return table->rows.at[row].path;
    for (int i = 0; i < count; i++) {
        cairn_text_add(arena, &text, identity_at(&table->columns.at[i], row));
        cairn_text_add(arena, &text, "\n");
    }
    return cairn_text_take(&text);
}

/* Welford's update. Until the group is complete, `std` holds the sum of squared deviations. */
static void add_to_group(cairn_seed_group *group, double value) {
    double deviation = value - group->mean;
    group->mean += deviation / ++group->count;
    group->std += deviation * (value - group->mean);
}

static void group_by_seed(cairn_table *table, cairn_arena *scratch) {
    cairn_config *groups = new_map(scratch), *counted = new_map(scratch);
    for (int i = 0; i < table->rows.count; i++) {
        cairn_row *row = &table->rows.at[i];
        row->group =
            number_of(scratch, groups, setting_of(scratch, table, i, table->columns.count - table->seeds_differ));
        if (row->group == table->groups.count)
            CAIRN_PUSH(table->arena, &table->groups, (cairn_seed_group){.row = i});
        cairn_seed_group *group = &table->groups.at[row->group];
        group->runs++;
        int before = counted->items.count;
        if (row->status.state != CAIRN_RUN_FINISHED || !row->status.progress.best_metric ||
            number_of(scratch, counted, setting_of(scratch, table, i, table->columns.count)) < before)
            continue;
        group->row = group->count ? group->row : i;
        add_to_group(group, row->status.progress.best_value);
    }
    for (cairn_seed_group *group = table->groups.at; group < table->groups.at + table->groups.count; group++) {
        group->mean = group->count ? group->mean : NAN;
        group->std = group->count > 1 ? sqrt(group->std / (group->count - 1)) : NAN;
    }
}

/* The lowest cost so far, of the runs or groups with this row's metric and direction. */
static double *record_of(cairn_arena *arena, cairn_config *records, const cairn_row *row) {
    const char *name = cairn_arena_printf(arena, "%d%s", row->maximises, row->status.progress.best_metric);
    cairn_config *record = cairn_config_child(records, name);
    if (!record)
        record = cairn_config_put(arena, records, name, cairn_config_float(arena, INFINITY, records->origin));
    return &record->real;
}

/* The first round finds each record, and the second gives it to the first that holds it. */
static bool wins(cairn_arena *arena, cairn_config *records, const cairn_row *row, double value, int round) {
    double cost = row->maximises ? -value : value, *record = record_of(arena, records, row);
    bool holds = cost <= *record;
    if (holds)
        *record = round ? -INFINITY : cost;
    return holds;
}

static void mark_best(cairn_table *table, cairn_arena *scratch) {
    cairn_config *runs = new_map(scratch), *groups = new_map(scratch);
    for (int round = 0; round < 2; round++) {
        for (cairn_row *row = table->rows.at; row < table->rows.at + table->rows.count; row++)
            row->is_best =
                row->status.progress.best_metric && wins(scratch, runs, row, row->status.progress.best_value, round);
        for (cairn_seed_group *group = table->groups.at; group < table->groups.at + table->groups.count; group++)
            group->is_best = group->count && wins(scratch, groups, &table->rows.at[group->row], group->mean, round);
    }
}

void cairn_table_fill(cairn_table *table) {
    if (!table->rows.count)
        return;
    gathering all = {.table = table, .numbering = new_map(table->arena)};
    for (int i = 0; i < table->rows.count; i++)
        read_row(&all, i);
    choose_columns(&all);
    group_by_seed(table, &all.scratch);
    mark_best(table, &all.scratch);
    cairn_arena_free(&all.scratch);
}

/* The reading is under the lock too, so that the last writer has seen the most. */
bool cairn_table_summarise(cairn_table *table, const cairn_sweep *sweep, cairn_error *error) {
    FILE *lock = cairn_lock_wait(cairn_logdir_join(table->arena, sweep->folder, ".summary.lock"), error);
    cairn_table_add_sweep(table, "", sweep);
    cairn_table_fill(table);
    if (!lock)
        return false;
    const char *csv = cairn_table_print(table, CAIRN_TABLE_CSV);
    bool ok = cairn_write_file(cairn_logdir_join(table->arena, sweep->folder, "summary.csv"), csv, strlen(csv), error);
    fclose(lock);
    return ok;
}
