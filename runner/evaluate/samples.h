/* Each sample's scores in a pass over a set, and the worst samples. */
#pragma once

#include "tasks/task.h"

typedef struct {
    const char *name;
    int64_t height, width; /* 0 if the task's inputs are not images */
    cairn_scores scores;
} cairn_scored_sample;

/* Start it as {.task = task, .worst_count = N}. */
typedef struct {
    const cairn_task *task;
    int worst_count;
    cairn_classes classes; /* optional: for the pictures */
    cairn_arena arena;
    CAIRN_LIST(cairn_scored_sample) all;
    CAIRN_LIST(struct cairn_kept_sample *) worst; /* the very worst first */
} cairn_samples;

/* It copies what it keeps, which is all the data of a sample that is among the worst so far. */
bool cairn_samples_add(cairn_samples *samples, const cairn_scored_sample *scored, const cairn_fields *sample,
                       const cairn_fields *outputs, cairn_error *error);

/* Writes PREFIX-samples.csv, and PREFIX-worst-1.png and so on. */
bool cairn_samples_write(cairn_samples *samples, const char *prefix, cairn_error *error);

/* "1. Teddy (epe 3.1), 2. ArtL (epe 2)", or NULL if no sample has scores. */
const char *cairn_samples_worst_text(const cairn_samples *samples, cairn_arena *arena);

void cairn_samples_free(cairn_samples *samples);
