/* Runs side by side: the keys in which they differ, their states and best metrics, and their means over seeds.
 * table.c gathers them, and table_print.c writes them out. */
#pragma once

#include "runner/logdir/summary.h"
#include "runner/sweep/sweep.h"

typedef struct {
    const char *json;
    const char *text;     /* if the value is text */
    const char *identity; /* equal for equal values, such as 1 and 1.0 */
} cairn_cell;

/* As a person reads it. */
static inline const char *cairn_cell_text(const cairn_cell *cell) {
    return cell->text && *cell->text ? cell->text : cell->json;
}

typedef struct {
    const char *key;          /* "optimizer.lr"; "optimizer" for its _target_ */
    const cairn_cell **cells; /* one for each row; NULL where a run lacks the key */
    bool changed;             /* some run has another value than the default */
} cairn_column;

/* Runs that differ only in their seed. The figures are over the finished ones, each seed counted once. */
typedef struct {
    int row; /* one of them, with a metric if any has */
    int runs, count;
    double mean, std; /* NaN where there are too few; std divides by count - 1 */
    bool is_best;
} cairn_seed_group;

typedef struct {
    const char *name, *path;
    const cairn_sweep *sweep; /* if the run is a job, */
    int job;                  /* and its number */

    cairn_run_status status;
    int64_t steps;   /* 0 if not known */
    bool has_config; /* that could be read */
    bool maximises;  /* trainer.monitor_mode */
    bool is_best;    /* among the runs with its metric */
    int group;
} cairn_row;

/* Start it as {.arena = ...}, add rows, and fill it. */
typedef struct {
    cairn_arena *arena;
    CAIRN_LIST(cairn_row) rows;
    CAIRN_LIST(cairn_column) columns; /* only those that differ; the seed, if it is one of them, is last */
    bool seeds_differ;
    CAIRN_LIST(cairn_seed_group) groups;
} cairn_table;

void cairn_table_add_run(cairn_table *table, const char *name, const char *logdir);

/* The sweep must outlive the table. Each job's name is `prefix` and its subdir. */
void cairn_table_add_sweep(cairn_table *table, const char *prefix, const cairn_sweep *sweep);

/* Reads every run. One whose config cannot be read keeps its row, with a warning. */
void cairn_table_fill(cairn_table *table);

typedef enum { CAIRN_TABLE_TEXT, CAIRN_TABLE_CSV, CAIRN_TABLE_JSON } cairn_table_format;

const char *cairn_table_print(const cairn_table *table, cairn_table_format format);

/* Fills a table of the sweep's jobs, and writes it to the sweep's summary.csv. Several processes may do so at once. */
bool cairn_table_summarise(cairn_table *table, const cairn_sweep *sweep, cairn_error *error);
