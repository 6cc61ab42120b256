/* What `run data` prints. */
#pragma once

#include "datasets/dataset.h"

typedef struct {
    const char *dataset;
    bool ok;
    cairn_survey survey;          /* of both splits, so it may hold a finding twice */
    cairn_source_list train, val; /* each is empty if it was refused */
    bool was_read;
    cairn_names damaged;                     /* why, with the file's name */
    double samples_per_s, samples_per_cpu_s; /* of the loader; 0 unless it was timed */
} cairn_data_report;

void cairn_data_report_print(const cairn_data_report *report, bool json, cairn_arena *arena);
