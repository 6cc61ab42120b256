/* The memory that training will take, known from its plan before anything is allocated. */
#pragma once

#include "runner/experiment/learner.h"

enum { CAIRN_WORKSPACE_PART, CAIRN_MEMORY_PARTS = 6 };

#define CAIRN_USABLE_SHARE 0.9 /* of a device, in what Cairn suggests; the system needs the rest */

/* Of one rank: on the CPU its resident memory, and on a GPU what it allocates there. */
typedef struct {
    struct {
        const char *name;
        double bytes;
    } parts[CAIRN_MEMORY_PARTS];
    double peak;
} cairn_memory;

/* All need cairn_learner_plan to have run. */
cairn_memory cairn_training_memory(const cairn_learner *learner);

/* What the device has for one rank. */
double cairn_memory_on_offer(const cairn_learner *learner);

/* Refuses a run that the device cannot hold. */
bool cairn_check_training_memory(const cairn_learner *learner, cairn_error *error);
