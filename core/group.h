/* The ranks of a run, and the collectives between their hosts. Every rank makes the same calls in the same order, from
 * one thread at a time. A call fails if a rank has died or stalled, and so does every call after it. */
#pragma once

#include "core/files.h"

#include <stdint.h>

typedef enum { CAIRN_SUM_F32, CAIRN_SUM_F64, CAIRN_SUM_I64 } cairn_sum_type;

/* Whether some work is done. It sets the error if that work has failed. */
typedef bool cairn_poll(void *context, cairn_error *error);

typedef struct cairn_group cairn_group;
struct cairn_group {
    int rank, size;
    int local_rank, local_size; /* among the ranks on this machine */
    /* Another thread reads these two. */
    int64_t step;       /* that this rank is taking, for messages; 0 outside training */
    const char *logdir; /* that rank 0 is writing, or NULL; it is marked as failed if a step must be abandoned */

    /* In place. Every rank gets the same bits. */
    bool (*sum)(cairn_group *group, void *data, int64_t count, cairn_sum_type type, cairn_error *error);
    /* From rank 0. */
    bool (*broadcast)(cairn_group *group, void *data, size_t bytes, cairn_error *error);
    /* To rank 0, where `all` gets each rank's bytes in the arena, aligned as by cairn_arena_buffer. They may differ in
     * size, and be empty. */
    bool (*gather)(cairn_group *group, cairn_bytes mine, cairn_bytes *all, cairn_arena *arena, cairn_error *error);
    /* Polls work that needs the other ranks but does not go through the group, as a GPU's sums do, until it is done or
     * has failed. The ranks need not call it equally often. */
    bool (*await)(cairn_group *group, cairn_poll *is_done, void *context, cairn_error *error);
};

/* The group of a run that has one rank. */
cairn_group *cairn_group_alone(void);

static inline bool cairn_leads(const cairn_group *group) {
    return group->rank == 0;
}

/* True on every rank if all say `ok`. Otherwise each ends up with the error of the lowest rank that failed, which names
 * that rank unless it is rank 0. */
bool cairn_group_agree(cairn_group *group, bool ok, cairn_error *error);

/* Gives every rank a copy of rank 0's text, which may be NULL, in the arena. */
bool cairn_group_share_text(cairn_group *group, const char **text, cairn_arena *arena, cairn_error *error);
