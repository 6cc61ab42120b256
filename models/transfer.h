/* Moves batches to a back end's memory and results back, beside the work that it is doing. On the CPU nothing moves.
 *
 * A batch goes through one of two slots: into pinned memory, from there to the device while the step before it runs,
 * and at its own step's start into the place that plans read, which never changes. The back end must have been waited
 * for between any two batches that land. */
#pragma once

#include "core/array.h"
#include "core/graph/region.h"

typedef struct {
    cairn_backend *backend;
    struct cairn_upload_slot {
        cairn_region pinned, landed;
    } slots[2];
    int slot;          /* the one last filled */
    const void *ahead; /* the first field of the batch that waits in it, or NULL */
    cairn_region inputs, results;
} cairn_transfer;

cairn_transfer cairn_transfer_start(cairn_backend *backend);
void cairn_transfer_free(cairn_transfer *transfer);

/* Optional: begins to upload the batch that may land next. Its data must not change before that. */
bool cairn_transfer_ahead(cairn_transfer *transfer, const cairn_fields *batch, cairn_error *error);

/* Each queues the copies and points the fields at them. A batch lands on the device whole; then it, or each micro-batch
 * in turn, is fixed in the place that plans read. Results can be read after a wait, until the next ones. */
bool cairn_transfer_land(cairn_transfer *transfer, cairn_fields *batch, cairn_error *error);
bool cairn_transfer_fix(cairn_transfer *transfer, cairn_fields *landed, cairn_error *error);
bool cairn_transfer_out(cairn_transfer *transfer, cairn_fields *results, cairn_error *error);
