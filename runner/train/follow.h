/* A run on several ranks. Rank 0 alone has the logdir and decides what comes next; the others follow its orders. */
#pragma once

#include "runner/train/run.h"

typedef enum {
    CAIRN_PREPARE,  /* with this many threads */
    CAIRN_BEGIN,    /* after this many steps, from rank 0's weights */
    CAIRN_STEP,     /* with this number */
    CAIRN_VALIDATE, /* on the set with this number */
    CAIRN_END,
} cairn_order;

/* For rank 0, which must then do its own part of the same. */
bool cairn_give_order(const cairn_run *run, cairn_order order, int64_t number, cairn_error *error);

typedef bool cairn_lead(cairn_run *run, const char *logdir, cairn_error *error);

/* Every rank calls it, and ends with the same outcome. Rank 0 runs `lead`. */
bool cairn_run_on_ranks(cairn_experiment *experiment, cairn_lead *lead, const char *logdir, cairn_error *error);
