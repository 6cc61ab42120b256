/* Checkpoints: one HDF5 file that holds all that a resume, an evaluation or a prediction needs. Every error names the
 * file. To read the weights alone, see weights.h. */
#pragma once

#include "formats/hdf5.h"
#include "formats/seal.h"
#include "optim/optimizer.h"
#include "tasks/classes.h"

/* Of checkpoints, logdirs and sweeps together. tests/released/ holds what each version wrote. */
enum { CAIRN_FORMAT_VERSION = 1 };

/* How far a run has come. A new number needs a field here and a row in the table in checkpoint.c. */
typedef struct {
    int64_t step;          /* steps taken */
    int64_t epoch;         /* epochs completed */
    int64_t data_position; /* training samples drawn */
    int64_t skipped_steps; /* those with a loss or gradient that was not finite */
    int64_t skipped_in_a_row;
    CAIRN_LIST(int64_t) damaged; /* training samples that could not be read. It only grows, so a copy stays valid */
    int64_t replaced_samples;    /* how often they were drawn */
    int64_t threads;             /* the bits of a run can depend on it */
    double seconds;              /* spent so far, over all resumes */
    const char *best_metric;     /* NULL until a validation has given one */
    double best_value;
    int64_t best_step;
} cairn_progress;

void cairn_progress_take_best(cairn_progress *progress, const cairn_progress *from);

typedef struct {
    const char *config; /* the resolved YAML */
    cairn_classes classes;
    cairn_progress progress;
    bool unchecked; /* when read: the file has no checksum that vouches for it */
} cairn_checkpoint_header;

/* Writes the header, and the host's copy of the optimizer's state and of its parameters' values: see
 * cairn_optimizer_fetch. The result is for cairn_hdf5_publish. */
cairn_hdf5 *cairn_checkpoint_draft(const char *path, const cairn_checkpoint_header *header,
                                   const cairn_optimizer *optimizer, cairn_error *error);

typedef struct {
    const char *path;
    cairn_hdf5 *file; /* NULL after a failure; close it with cairn_hdf5_close */
    cairn_seal seal;
} cairn_checkpoint;

/* Both open a file that has a /model group, and refuse one of a newer format. The first, like all the calls here that
 * take a path, fails on a broken checksum before libhdf5 sees the file. The second is for weights that a user may have
 * edited. */
bool cairn_checkpoint_open(cairn_checkpoint *checkpoint, const char *path, cairn_error *error);
bool cairn_checkpoint_open_any(cairn_checkpoint *checkpoint, const char *path, cairn_error *error);

/* Whether the file is a checkpoint or holds weights, be it damaged or of a newer format. */
bool cairn_is_checkpoint(const char *path);

/* A line for the user if no checksum vouches for the file; otherwise NULL. */
const char *cairn_checkpoint_caveat(cairn_arena *arena, const cairn_checkpoint *checkpoint);

/* They load no tensor. The strings live in `arena`. */
bool cairn_checkpoint_header_of(cairn_arena *arena, const cairn_checkpoint *checkpoint, cairn_checkpoint_header *header,
                                cairn_error *error);
bool cairn_checkpoint_read_header(cairn_arena *arena, const char *path, cairn_checkpoint_header *header,
                                  cairn_error *error);

/* Restores the optimizer's state and the values of its parameters, which must be allocated and not yet placed. Call it
 * after the training plan has set `trained`, so that missing state is noticed. The status is CAIRN_REFUSED if the file
 * does not suit this model, this optimizer or this version of Cairn, and CAIRN_FAILED if it is damaged. After a failure
 * the values and the state are partly overwritten; loading another checkpoint replaces them all. */
bool cairn_checkpoint_restore(const char *path, cairn_optimizer *optimizer, cairn_error *error);
