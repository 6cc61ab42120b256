/* The memory that training will take, known from its plan before anything is allocated. */
#pragma once

#include "runner/train/learner.h"

enum { CAIRN_MEMORY_PARTS = 7 };

typedef struct {
    struct {
        const char *name;
        double bytes;
    } parts[CAIRN_MEMORY_PARTS];
    double peak;
} cairn_memory;

/* Both need cairn_learner_plan to have run. The second refuses a step that the device cannot hold. */
cairn_memory cairn_training_memory(const cairn_learner *learner);
bool cairn_check_training_memory(const cairn_learner *learner, cairn_error *error);
