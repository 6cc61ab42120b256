#include "kernels/resample.h"

#include <sys/param.h>

typedef struct {
    int64_t to;
    cairn_tap tap;
} entry;

typedef CAIRN_LIST(entry) entries;

/* The forward map from `ins` positions to `outs`, as the entries of its matrix. */
static entries list_entries(const cairn_resample_attrs *attrs, int axis, int64_t ins, int64_t outs,
                            cairn_arena *arena) {
    nn_window window = attrs->windows[axis - NN_ROWS];
    entries list = {0};
    for (int64_t to = 0; to < outs; to++) {
        if (attrs->kind == CAIRN_AVERAGE) {
            int64_t start = to * window.stride - window.pad;
            for (int64_t from = MAX(start, 0); from < MIN(start + window.size, ins); from++)
                CAIRN_PUSH(arena, &list, (entry){to, {from, 1 / (float)window.size}});
        } else if (attrs->kind == CAIRN_BILINEAR) {
            int64_t steps = MAX(outs - 1, 1), from = to * (ins - 1) / steps, remainder = to * (ins - 1) % steps;
            float fraction = (float)remainder / (float)steps;
            CAIRN_PUSH(arena, &list, (entry){to, {from, 1 - fraction}});
            if (remainder)
                CAIRN_PUSH(arena, &list, (entry){to, {from + 1, fraction}});
        } else {
            CAIRN_PUSH(arena, &list, (entry){to, {MIN(MAX(to - window.pad, 0), ins - 1), 1}});
        }
    }
    return list;
}

cairn_axis_map cairn_resample_map(const nn_tensor *y, int axis, cairn_arena *arena) {
    const cairn_resample_attrs *attrs = y->attrs;
    const nn_tensor *forward_in = attrs->transposed ? y : y->in[0], *forward_out = attrs->transposed ? y->in[0] : y;
    int64_t outs = nn_dim(y, axis);
    cairn_arena scratch = {0};
    entries list = list_entries(attrs, axis, nn_dim(forward_in, axis), nn_dim(forward_out, axis), &scratch);

    /* A counting sort by position: the counts become each position's end, and filling moves them to its start. */
    cairn_axis_map map = {CAIRN_NEW(arena, int64_t, outs + 1), CAIRN_NEW(arena, cairn_tap, list.count)};
    for (int i = 0; i < list.count; i++) {
        entry *e = &list.at[i];
        if (attrs->transposed)
            *e = (entry){e->tap.from, {e->to, e->tap.weight}};
        map.first[e->to]++;
    }
    for (int64_t to = 0; to < outs; to++)
        map.first[to + 1] += map.first[to];
    for (int i = list.count - 1; i >= 0; i--)
        map.taps[--map.first[list.at[i].to]] = list.at[i].tap;
    cairn_arena_free(&scratch);
    return map;
}

static bool resample_infer(nn_tensor *y) {
    return y->in[0]->shape.rank == 4 || cairn_reject(y, "the operand must be [batch, height, width, channels]");
}

static void resample_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    cairn_resample_attrs attrs = *(const cairn_resample_attrs *)y->attrs;
    attrs.transposed = !attrs.transposed;
    din[0] = CAIRN_RECORD(*y->op, .in = {dy}, .attrs = &attrs, .shape = y->in[0]->shape);
}

static const cairn_op resample_op = {
    .name = "resample",
    .attr_bytes = sizeof(cairn_resample_attrs),
    .infer = resample_infer,
    .grad = resample_grad,
    .cpu = &cairn_resample_cpu,
};

static nn_tensor *resample(nn_tensor *x, int64_t height, int64_t width, cairn_resample_attrs attrs) {
    return CAIRN_RECORD(resample_op, .in = {x}, .attrs = &attrs,
                        .shape = CAIRN_SHAPE(nn_dim(x, NN_BATCH), height, width, nn_dim(x, NN_CHANNELS)));
}

static int64_t window_count(int64_t size, nn_window window) {
    int64_t room = size + 2 * (int64_t)window.pad - window.size;
    return room < 0 || window.size < 1 || window.stride < 1 ? 0 : room / window.stride + 1;
}

nn_tensor *nn_avg_pool(nn_tensor *x, nn_window rows, nn_window columns) {
    return resample(x, window_count(nn_dim(x, NN_ROWS), rows), window_count(nn_dim(x, NN_COLUMNS), columns),
                    (cairn_resample_attrs){.kind = CAIRN_AVERAGE, .windows = {rows, columns}});
}

nn_tensor *nn_resize_bilinear(nn_tensor *x, int64_t height, int64_t width) {
    return resample(x, height, width, (cairn_resample_attrs){.kind = CAIRN_BILINEAR});
}

nn_tensor *nn_pad_edge(nn_tensor *x, nn_margins m) {
    if (!m.top && !m.bottom && !m.left && !m.right)
        return x;
    return resample(x, nn_dim(x, NN_ROWS) + m.top + m.bottom, nn_dim(x, NN_COLUMNS) + m.left + m.right,
                    (cairn_resample_attrs){.kind = CAIRN_REPEAT_EDGE, .windows = {{.pad = m.top}, {.pad = m.left}}});
}
