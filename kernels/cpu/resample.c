#include "kernels/resample.h"

#include "kernels/cpu/parallel.h"

#include <string.h>

typedef struct {
    cairn_axis_map rows, columns;
} resample_maps;

static bool resample_prepare(cairn_call *call, cairn_arena *arena) {
    resample_maps *maps = call->state = CAIRN_NEW(arena, resample_maps, 1);
    maps->rows = cairn_resample_map(call->node, NN_ROWS, arena);
    maps->columns = cairn_resample_map(call->node, NN_COLUMNS, arena);
    return true;
}

static inline void add_row(float *restrict out, const float *restrict in, float row_weight, cairn_axis_map columns,
                           int64_t width, int64_t channels) {
    for (int64_t x = 0; x < width; x++)
        for (int64_t t = columns.first[x]; t < columns.first[x + 1]; t++) {
            float weight = row_weight * columns.taps[t].weight;
            const float *pixel = in + columns.taps[t].from * channels;
            for (int64_t c = 0; c < channels; c++)
                out[x * channels + c] += weight * pixel[c];
        }
}

CAIRN_VECTORISED static void resample_rows(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    const resample_maps *maps = call->state;
    const nn_tensor *x = call->node->in[0], *y = call->node;
    int64_t height = nn_dim(y, NN_ROWS), width = nn_dim(y, NN_COLUMNS), channels = nn_dim(y, NN_CHANNELS);
    int64_t in_row = nn_dim(x, NN_COLUMNS) * channels, out_row = width * channels;
    for (int64_t item = begin; item < end; item++) {
        const float *sample = (const float *)call->in[0] + item / height * nn_dim(x, NN_ROWS) * in_row;
        float *out = memset((float *)call->out + item * out_row, 0, (size_t)out_row * sizeof(float));
        for (int64_t t = maps->rows.first[item % height]; t < maps->rows.first[item % height + 1]; t++)
            add_row(out, sample + maps->rows.taps[t].from * in_row, maps->rows.taps[t].weight, maps->columns, width,
                    channels);
    }
}

static void resample_run(const cairn_call *call) {
    int64_t rows = nn_dim(call->node, NN_BATCH) * nn_dim(call->node, NN_ROWS);
    cairn_parallel_for(rows, (nn_count(call->node) + nn_count(call->node->in[0])) / rows, resample_rows, call);
}

const cairn_kernel cairn_resample_cpu = {.prepare = resample_prepare, .run = resample_run};
