/* A run's TensorBoard files, which mirror metrics.jsonl and add the pictures and the config.
 *
 * A resume cuts the old files back as it does metrics.jsonl, and then begins a new one: a TensorBoard that is running
 * keeps its place in a file, and would miss what was written over the part that it has read. */
#pragma once

#include "runner/logdir/json.h"

/* Start it as {0}. */
typedef struct {
    const char *path;
    FILE *file;
} cairn_events;

/* For a run that stands after `step`, with that many sets `validated` at it. It drops all that came later. */
bool cairn_events_open(cairn_events *events, cairn_arena *arena, const char *logdir, int64_t step, int validated,
                       cairn_error *error);

/* The numbers in a line of metrics.jsonl and, for a validation, that step's `pictures` from their folder. Call it
 * before appending the line, which tells a resume what to keep. */
bool cairn_events_add_line(cairn_events *events, const cJSON *line, const char *pictures, cairn_error *error);

/* The config that holds from `step` on. */
bool cairn_events_add_config(cairn_events *events, int64_t step, const char *yaml, cairn_error *error);

/* Call it before a checkpoint, as with metrics.jsonl. */
bool cairn_events_sync(cairn_events *events, cairn_error *error);

void cairn_events_close(cairn_events *events);
