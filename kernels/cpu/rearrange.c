#include "kernels/rearrange.h"

#include "kernels/cpu/parallel.h"

#include <string.h>

/* Each kernel treats its tensors as rows that start at the axis, and copies runs of those rows. */

static int64_t row_length(const cairn_call *call, const nn_tensor *x) {
    cairn_axis_split split = cairn_split_at(x, (int)((const cairn_rearrange_attrs *)call->node->attrs)->axis);
    return split.size * split.inner;
}

static int64_t run_start(const cairn_call *call) {
    const cairn_rearrange_attrs *attrs = call->node->attrs;
    return attrs->start * cairn_split_at(call->node, (int)attrs->axis).inner;
}

static void for_each_row(const cairn_call *call, cairn_range_task *task) {
    int64_t length = row_length(call, call->node);
    cairn_parallel_for(nn_count(call->node) / length, length, task, call);
}

static void slice_rows(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    int64_t part = row_length(call, call->node), whole = row_length(call, call->node->in[0]);
    const float *in = (const float *)call->in[0] + run_start(call);
    for (int64_t row = begin; row < end; row++)
        memcpy((float *)call->out + row * part, in + row * whole, (size_t)part * sizeof(float));
}

static void slice_run(const cairn_call *call) {
    for_each_row(call, slice_rows);
}

static void embed_rows(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    int64_t whole = row_length(call, call->node), part = row_length(call, call->node->in[0]), start = run_start(call);
    for (int64_t row = begin; row < end; row++) {
        float *out = (float *)call->out + row * whole;
        memset(out, 0, (size_t)whole * sizeof(float));
        memcpy(out + start, (const float *)call->in[0] + row * part, (size_t)part * sizeof(float));
    }
}

static void embed_run(const cairn_call *call) {
    for_each_row(call, embed_rows);
}

static void cat_rows(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    int64_t parts[CAIRN_MAX_INPUTS];
    int count = 0;
    for (; count < CAIRN_MAX_INPUTS && call->in[count]; count++)
        parts[count] = row_length(call, call->node->in[count]);
    float *out = (float *)call->out + begin * row_length(call, call->node);
    for (int64_t row = begin; row < end; row++)
        for (int i = 0; i < count; i++)
            out = mempcpy(out, (const float *)call->in[i] + row * parts[i], (size_t)parts[i] * sizeof(float));
}

static void cat_run(const cairn_call *call) {
    for_each_row(call, cat_rows);
}

const cairn_kernel cairn_slice_cpu = {.run = slice_run};
const cairn_kernel cairn_embed_cpu = {.run = embed_run};
const cairn_kernel cairn_cat_cpu = {.run = cat_run};
