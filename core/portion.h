/* A rank's portion of the global batch, and the micro-batches that it takes it in.
 *
 * Every rank goes through the same number of rounds, so that their collectives match. In a round for which it has no
 * samples left, it runs one as a stand-in, which counts for nothing. */
#pragma once

#include <stdbool.h>

typedef struct {
    int global;       /* the batch's size */
    int first, count; /* this rank's samples; there may be none */
    int micro;        /* the size of the largest micro-batch on any rank */
    int rounds, ranks;
    bool invariant; /* whether the micro-batches are the same for any number of ranks */
} cairn_portion;

/* A `micro` of 0 is a rank's whole portion or, if `invariant`, one sample. */
cairn_portion cairn_portion_of(int global, int micro, bool invariant, int rank, int ranks);

typedef struct {
    int first, count; /* among the rank's samples */
    bool stand_in;
} cairn_micro_batch;

cairn_micro_batch cairn_micro_batch_of(const cairn_portion *portion, int round);

/* The samples that the rank must load: its own, or else a stand-in. */
static inline int cairn_portion_load(const cairn_portion *portion) {
    return portion->count ? portion->count : 1;
}
