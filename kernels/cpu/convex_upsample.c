#include "kernels/convex_upsample.h"

#include "kernels/cpu/parallel.h"
#include "kernels/math/pointwise.h"
#include "kernels/nn.h"

/* The items are coarse pixels. Each covers a patch of factor^2 fine ones, over which the loops vectorise. The softmax
 * is computed again for each gradient, which costs less than storing it. */

enum { MAX_PATCH = CAIRN_MAX_UPSAMPLING * CAIRN_MAX_UPSAMPLING };

typedef struct {
    int64_t height, width, channels, factor, patch;
} geometry;

static geometry geometry_of(const cairn_call *call) {
    const nn_tensor *x = call->node->in[0];
    int64_t factor = *(const int *)call->node->attrs;
    return (geometry){nn_dim(x, NN_ROWS), nn_dim(x, NN_COLUMNS), nn_dim(x, NN_CHANNELS), factor, factor * factor};
}

/* The pixel that is neighbour k of this one; -1 outside the image. */
static inline int64_t neighbour(const geometry *g, int64_t pixel, int k) {
    int64_t down = k / 3 - 1, across = k % 3 - 1;
    int64_t row = pixel / g->width % g->height + down, column = pixel % g->width + across;
    return row >= 0 && row < g->height && column >= 0 && column < g->width ? pixel + down * g->width + across : -1;
}

/* Where a row of the pixel's patch starts in the fine image. */
static inline int64_t fine_row(const geometry *g, int64_t pixel, int64_t row) {
    return ((pixel / g->width * g->factor + row) * g->width + pixel % g->width) * g->factor * g->channels;
}

static inline void read_patch(const geometry *g, const float *fine, int64_t pixel, int64_t channel, float *patch) {
    for (int64_t row = 0; row < g->factor; row++)
        for (int64_t column = 0, at = fine_row(g, pixel, row) + channel; column < g->factor; column++)
            patch[row * g->factor + column] = fine[at + column * g->channels];
}

static inline void write_patch(const geometry *g, float *fine, int64_t pixel, int64_t channel, const float *patch) {
    for (int64_t row = 0; row < g->factor; row++)
        for (int64_t column = 0, at = fine_row(g, pixel, row) + channel; column < g->factor; column++)
            fine[at + column * g->channels] = patch[row * g->factor + column];
}

CAIRN_VECTORISED static void softmax(const geometry *g, const float *all_logits, int64_t pixel, float *restrict mix) {
    const int64_t patch = g->patch;
    const float *logits = all_logits + pixel * CAIRN_NEIGHBOURS * patch;
#pragma omp simd
    for (int64_t i = 0; i < patch; i++) {
        float top = logits[i], total = 0;
#pragma GCC unroll 9
        for (int k = 1; k < CAIRN_NEIGHBOURS; k++)
            top = logits[k * patch + i] > top ? logits[k * patch + i] : top;
#pragma GCC unroll 9
        for (int k = 0; k < CAIRN_NEIGHBOURS; k++)
            total += mix[k * patch + i] = cairn_exp(logits[k * patch + i] - top);
        float scale = 1 / total;
#pragma GCC unroll 9
        for (int k = 0; k < CAIRN_NEIGHBOURS; k++)
            mix[k * patch + i] *= scale;
    }
}

/* One channel of the nine neighbours, and the patch that they mix to. */
static inline void blend(const geometry *g, const float *x, int64_t pixel, int64_t channel, const float *mix,
                         float around[CAIRN_NEIGHBOURS], float *restrict patch) {
    memset(patch, 0, (size_t)g->patch * sizeof(float));
    for (int k = 0; k < CAIRN_NEIGHBOURS; k++) {
        int64_t at = neighbour(g, pixel, k);
        around[k] = at < 0 ? 0 : x[at * g->channels + channel];
        for (int64_t i = 0; i < g->patch; i++)
            patch[i] += mix[k * g->patch + i] * around[k];
    }
}

static void for_each_pixel(const cairn_call *call, cairn_range_task *task) {
    geometry g = geometry_of(call);
    cairn_parallel_for(nn_count(call->node->in[0]) / g.channels, CAIRN_NEIGHBOURS * g.patch, task, call);
}

CAIRN_VECTORISED static void upsample_pixels(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    const geometry g = geometry_of(call);
    float mix[CAIRN_NEIGHBOURS * MAX_PATCH] = {0}, around[CAIRN_NEIGHBOURS], patch[MAX_PATCH] = {0};
    for (int64_t pixel = begin; pixel < end; pixel++) {
        softmax(&g, call->in[1], pixel, mix);
        for (int64_t channel = 0; channel < g.channels; channel++) {
            blend(&g, call->in[0], pixel, channel, mix, around, patch);
            write_patch(&g, call->out, pixel, channel, patch);
        }
    }
}

static void upsample_run(const cairn_call *call) {
    for_each_pixel(call, upsample_pixels);
}

CAIRN_VECTORISED static void logits_grad_pixels(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    const geometry g = geometry_of(call);
    float mix[CAIRN_NEIGHBOURS * MAX_PATCH] = {0}, around[CAIRN_NEIGHBOURS], y[MAX_PATCH] = {0}, dy[MAX_PATCH] = {0};
    for (int64_t pixel = begin; pixel < end; pixel++) {
        softmax(&g, call->in[1], pixel, mix);
        float *out = (float *)call->out + pixel * CAIRN_NEIGHBOURS * g.patch;
        memset(out, 0, (size_t)g.patch * CAIRN_NEIGHBOURS * sizeof(float));
        for (int64_t channel = 0; channel < g.channels; channel++) {
            blend(&g, call->in[0], pixel, channel, mix, around, y);
            read_patch(&g, call->in[2], pixel, channel, dy);
            for (int k = 0; k < CAIRN_NEIGHBOURS; k++)
                for (int64_t i = 0; i < g.patch; i++)
                    out[k * g.patch + i] += mix[k * g.patch + i] * dy[i] * (around[k] - y[i]);
        }
    }
}

static void logits_grad_run(const cairn_call *call) {
    for_each_pixel(call, logits_grad_pixels);
}

/* The gradient of x takes two passes, so that no two threads add to one place: each pixel leaves what it owes its
 * neighbours in the scratch memory, then each collects. */
static bool x_grad_prepare(cairn_call *call, cairn_arena *arena) {
    (void)arena;
    call->scratch_bytes = CAIRN_NEIGHBOURS * call->out_bytes;
    return true;
}

CAIRN_VECTORISED static void owe_neighbours(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    const geometry g = geometry_of(call);
    float mix[CAIRN_NEIGHBOURS * MAX_PATCH] = {0}, dy[MAX_PATCH] = {0}, *owed = call->scratch;
    for (int64_t pixel = begin; pixel < end; pixel++) {
        softmax(&g, call->in[1], pixel, mix);
        for (int64_t channel = 0; channel < g.channels; channel++) {
            read_patch(&g, call->in[2], pixel, channel, dy);
            for (int k = 0; k < CAIRN_NEIGHBOURS; k++) {
                float sum = 0;
                for (int64_t i = 0; i < g.patch; i++)
                    sum += mix[k * g.patch + i] * dy[i];
                owed[(pixel * g.channels + channel) * CAIRN_NEIGHBOURS + k] = sum;
            }
        }
    }
}

static void collect_from_neighbours(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    const geometry g = geometry_of(call);
    const float *owed = call->scratch;
    for (int64_t pixel = begin; pixel < end; pixel++)
        for (int64_t channel = 0; channel < g.channels; channel++) {
            float sum = 0;
            for (int k = 0; k < CAIRN_NEIGHBOURS; k++) {
                int64_t from = neighbour(&g, pixel, k); /* which sees this pixel on the opposite side */
                sum += from < 0 ? 0 : owed[(from * g.channels + channel) * CAIRN_NEIGHBOURS + CAIRN_NEIGHBOURS - 1 - k];
            }
            ((float *)call->out)[pixel * g.channels + channel] = sum;
        }
}

static void x_grad_run(const cairn_call *call) {
    for_each_pixel(call, owe_neighbours);
    for_each_pixel(call, collect_from_neighbours);
}

const cairn_kernel cairn_convex_upsample_cpu = {.run = upsample_run};
const cairn_kernel cairn_convex_logits_grad_cpu = {.run = logits_grad_run};
const cairn_kernel cairn_convex_x_grad_cpu = {.prepare = x_grad_prepare, .run = x_grad_run};
