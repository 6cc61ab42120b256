/* What an optimizer's `update` queues its loop with. The loop has a row for each span, and CAIRN_SPAN_FLOATS columns.
 */
#pragma once

#include "kernels/launch.h"
#include "optim/optimizer.h"

struct cairn_update {
    cairn_backend *backend;
    int64_t spans, tracked_spans; /* the buffers' follow the weights' */
    cairn_update_buffers buffers;
    int64_t number; /* of this update, from 1 */
    double lr;

    double *sums;           /* on the device: scratch for the norm */
    cairn_verdict *verdict; /* on the host: a copy of the last one */
};

_Static_assert(sizeof(((cairn_update_buffers *)0)->slots) == sizeof(float *[CAIRN_MAX_SLOTS]),
               "the loops take every slot");
