/* Rows of logits, one for each class, in float32. An item is a row. */
#pragma once

#include "kernels/math/pointwise.h"
#include "kernels/math/softmax.h"

typedef struct {
    float *out;
    const float *logits, *labels, *dy;
} cairn_classes_args;

CAIRN_SHARED void cairn_label_cost_item(const cairn_classes_args *a, cairn_item item) {
    const float *row = a->logits + item.row * item.count;
    float label = a->labels[item.row], cost = label < 0 ? 0 : NAN;
    if (label >= 0 && label < (float)item.count) {
        float top = cairn_largest_in_row(row, item.count);
        cost = cairn_ln(cairn_sum_row_weights(row, item.count, top)) + (top - row[(int64_t)label]);
    }
    a->out[item.row] = cost;
}

/* dy (softmax - 1 at the label) */
CAIRN_SHARED void cairn_label_cost_grad_item(const cairn_classes_args *a, cairn_item item) {
    int64_t length = item.count, start = item.row * length;
    const float *row = a->logits + start;
    float label = a->labels[item.row], dy = a->dy[item.row], top = cairn_largest_in_row(row, length);
    float factor = dy / cairn_sum_row_weights(row, length, top);
    bool counts = label >= 0 && label < (float)length;
    for (int64_t at = 0; at < length; at += CAIRN_LANES) {
        cairn_pack dx = cairn_splat(0);
        if (counts)
            cairn_add_scaled(&dx, factor, cairn_row_weights(row, at, length, top));
        cairn_store(cairn_floats_at(a->out), start + at, cairn_lanes_in(length - at), dx);
    }
    if (counts)
        a->out[start + (int64_t)label] -= dy;
}

CAIRN_SHARED void cairn_argmax_item(const cairn_classes_args *a, cairn_item item) {
    const float *row = a->logits + item.row * item.count;
    float top = cairn_largest_in_row(row, item.count);
    int at = 0;
    while (at + 1 < item.count && row[at] < top)
        at++;
    a->out[item.row] = (float)at;
}
