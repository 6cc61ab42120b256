/* A weight's gradient as the product of two matrices with a row for each pixel of the result: the patch of the input
 * that the pixel read, [k, k, in], and the pixel's gradient. Each thread sums a part of the pixels. */
#include "kernels/conv.h"
#include "kernels/cpu/tiled/planes.h"
#include "kernels/cpu/tiled/tiled.h"

#include <omp.h>
#include <sys/param.h>

enum { BLOCK = 64, FEW_CHANNELS = 16, MOST_WEIGHTS = 1 << 18 };

static int64_t patch_size(const cairn_conv *c) {
    return (int64_t)c->kernel * c->kernel * c->in;
}

/* Where Winograd suits too, it comes first. */
static bool suits(const nn_tensor *node) {
    const cairn_conv *c = node->attrs;
    return c->kernel > 1 && (c->stride > 1 || c->in < FEW_CHANNELS) && patch_size(c) * c->out <= MOST_WEIGHTS &&
           !node->in[cairn_conv_part(1)] && cairn_steps_for(node);
}

typedef struct {
    const cairn_conv *conv;
    const cairn_tiled_steps *steps;
    int64_t height, width, pixels; /* of the result */
    int teams;
    cairn_planes patches, gradients, weights;
} job;

static job *start_job(cairn_op_call *call, cairn_arena *arena) {
    const cairn_conv *c = call->node->attrs;
    job *j = call->state = CAIRN_NEW(arena, job, 1);
    *j = (job){
        .conv = c, cairn_steps_for(call->node), cairn_conv_out_size(c, c->height), cairn_conv_out_size(c, c->width)};
    j->pixels = c->batch * j->height * j->width;
    j->teams = (int)MIN(omp_get_max_threads(), howmany(j->pixels, BLOCK));
    j->patches = cairn_planes_by_rows(j->steps, BLOCK, patch_size(c));
    j->gradients = cairn_planes_by_packs(j->steps, BLOCK, c->out);
    j->weights = cairn_planes_by_packs(j->steps, patch_size(c), c->out);
    return j;
}

static int64_t team_start(const job *j, int team) {
    return (j->teams - 1) * j->weights.point + team * (j->patches.point + j->gradients.point);
}

static bool weight_grad_prepare(cairn_op_call *call, cairn_arena *arena) {
    const job *j = start_job(call, arena);
    call->out_bytes = (size_t)j->weights.point * sizeof(float);
    call->scratch_bytes = (size_t)team_start(j, j->teams) * sizeof(float);
    return true;
}

static void sum_gradient(const cairn_op_call *call, cairn_team team, cairn_range pixels) {
    const job *j = call->state;
    const cairn_conv *c = j->conv;
    float *memory = (float *)call->scratch + team_start(j, team.number);
    cairn_products p = {cairn_planes_at(j->patches, memory, 0),
                        cairn_planes_at(j->gradients, memory + j->patches.point, 0),
                        j->weights,
                        .points = 1,
                        .rows = patch_size(c),
                        .columns = c->out,
                        .transpose_a = true};
    cairn_start_team_sum(call, team, &p);
    cairn_map x = {(float *)call->in[CAIRN_CONV_X], c->height, c->width, c->in};
    for (int64_t first = pixels.begin; first < pixels.end; first += BLOCK, p.addend = p.c.at) {
        p.depth = MIN(BLOCK, pixels.end - first);
        for (int64_t row = 0; row < p.depth; row++) {
            int64_t pixel = first + row, line = pixel / j->width;
            cairn_corner corner = {line / j->height, line % j->height * c->stride - c->pad,
                                   pixel % j->width * c->stride - c->pad};
            j->steps->from_patch(p.a.at + row * p.a.row, &x, corner, c->kernel);
            j->steps->from_pixel(cairn_planes_at(p.b, p.b.at, row),
                                 (const float *)call->in[CAIRN_CONV_DY] + pixel * c->out, c->out);
        }
        cairn_team_multiply(j->steps, team, &p);
    }
}

static void weight_grad_run(const cairn_op_call *call) {
    const job *j = call->state;
    cairn_run_teams(call, j->teams, j->pixels, sum_gradient);
    cairn_add_team_sums(call, j->teams);
}

static bool unpack_prepare(cairn_op_call *call, cairn_arena *arena) {
    start_job(call, arena);
    return true;
}

static void unpack_run(const cairn_op_call *call) {
    const job *j = call->state;
    int64_t ins = j->conv->in, taps = patch_size(j->conv) / ins, lanes = j->steps->lanes;
#pragma omp parallel for
    for (int out = 0; out < j->conv->out; out++) {
        const float *column = (const float *)call->in[0] + out / lanes * j->weights.pack + out % lanes;
        for (int64_t in = 0; in < ins; in++)
            for (int64_t tap = 0; tap < taps; tap++)
                ((float *)call->out)[(out * ins + in) * taps + tap] = column[(tap * ins + in) * lanes];
    }
}

#define KERNEL(op)                                                                                                     \
    const cairn_kernel cairn_patches_##op = {op##_prepare, op##_run, .suits = suits, .name = "patches_" #op}

KERNEL(weight_grad);
KERNEL(unpack);
