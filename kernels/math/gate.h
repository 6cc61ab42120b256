/* Between a map and one value for each of its samples' channels, [N, C]. The columns are the channels. */
#pragma once

#include "kernels/math/sums.h"

/* x gain + shift, of which any may be absent. The rows are the pixels. */
typedef struct {
    cairn_values out, x, gain, shift;
    int64_t pixels, channels; /* of one sample */
} cairn_gate_args;

CAIRN_SHARED void cairn_gate_item(const cairn_gate_args *a, cairn_item item) {
    int64_t at = item.row * a->channels + item.column, own = item.row / a->pixels * a->channels + item.column;
    cairn_pack y = cairn_load_or(a->shift, own, item.count, 0);
    cairn_add_product(&y, cairn_load_or(a->x, at, item.count, 0), cairn_load_or(a->gain, own, item.count, 1));
    cairn_store(a->out, at, item.count, y);
}
