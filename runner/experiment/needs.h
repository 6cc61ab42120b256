/* What a run's data will ask of memory, found by reading some of it. */
#pragma once

#include "runner/experiment/experiment.h"

typedef struct {
    double reading; /* the most that reading one sample takes, */
    double held;    /* and what stays of that while the sample waits for its batch */
} cairn_sample_bytes;

/* All zeros where the data has not been looked at. */
typedef struct {
    cairn_sample_bytes train, val;
    CAIRN_LIST(cairn_fields) largest; /* batches, without data: each validation batch fits within one of them */
    bool val_shapes_differ;
    int64_t val_samples; /* of the largest set */
} cairn_data_needs;

/* Under trainer.memory_limit it reads every validation sample, and otherwise a few. It passes over samples that cannot
 * be read, which the run reports when it meets them. */
cairn_data_needs cairn_needs_of(const cairn_experiment *experiment, const cairn_source *train, cairn_source_list val);

/* The same for a command that has not opened the data. */
bool cairn_open_for_needs(const cairn_experiment *experiment, cairn_data_needs *needs, cairn_error *error);
