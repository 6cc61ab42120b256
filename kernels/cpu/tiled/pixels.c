/* A 1x1 convolution, or a linear layer, as products of matrices with a row for each pixel. The input's channels are cut
 * into runs, one for each point of the planes, so that a panel of the weight stays in the cache. */
#include "kernels/conv.h"
#include "kernels/cpu/tiled/planes.h"
#include "kernels/cpu/tiled/tiled.h"

#include <omp.h>
#include <sys/param.h>

enum { FEWEST_CHANNELS = 256, LONGEST_RUN = 256, BLOCK = 96, GRADIENT_BLOCK = 128, SMALL_GRADIENT_BYTES = 1 << 20 };

/* The same for all ops of a convolution, since they share its packed weight. It takes no lowered form that reads parts
 * or the plain weight. */
static bool suits(const nn_tensor *node) {
    const cairn_conv *c = node->attrs;
    bool plain_weight = c->lowered && c->pass == CAIRN_CONV_FORWARD && node->in[CAIRN_CONV_WEIGHT];
    return c->kernel == 1 && c->stride == 1 && MAX(c->in, c->out) >= FEWEST_CHANNELS && !plain_weight &&
           !node->in[cairn_conv_part(1)] && cairn_steps_for(node);
}

typedef struct {
    const cairn_conv *conv;
    const cairn_tiled_steps *steps;
    int64_t pixels, runs, run, block;
    int teams;
    cairn_planes inputs, results, weights;

    /* The scratch memory holds the teams' sums of a gradient, then each team's planes, and then the busy pixels. */
    int64_t sums_floats, team_floats;
} job;

static size_t weight_bytes(const job *j) {
    return (size_t)(j->runs * j->weights.point) * sizeof(float);
}

static job *start_job(cairn_op_call *call, cairn_arena *arena) {
    const cairn_conv *c = call->node->attrs;
    job *j = call->state = CAIRN_NEW(arena, job, 1);
    *j = (job){
        .conv = c, cairn_steps_for(call->node), (int64_t)c->batch * c->height * c->width, howmany(c->in, LONGEST_RUN)};
    j->run = howmany(c->in, j->runs);
    j->weights = cairn_planes_by_packs(j->steps, j->run, c->out);
    return j;
}

static int64_t team_start(const job *j, int team) {
    return j->sums_floats + team * j->team_floats;
}

/* With too few pixels for a block each, the threads share every block. */
static void choose_blocks(job *j, int64_t block, bool may_work_alone) {
    int threads = omp_get_max_threads();
    j->teams = may_work_alone && j->pixels >= block * threads ? threads : CAIRN_ALL_THREADS;
    j->block = MIN(block, j->pixels);
    j->inputs = cairn_planes_by_rows(j->steps, j->block, j->run);
    j->results = cairn_planes_by_packs(j->steps, j->block, j->conv->out);
    j->team_floats = j->runs * j->inputs.point + j->results.point;
    j->results.point = 0;
}

static size_t scratch_bytes(const job *j) {
    return (size_t)team_start(j, MAX(j->teams, 1)) * sizeof(float) + (size_t)j->pixels * sizeof(int64_t);
}

static cairn_busy_list busy_list(const cairn_op_call *call) {
    const job *j = call->state;
    return (cairn_busy_list){(int64_t *)((float *)call->scratch + team_start(j, MAX(j->teams, 1))), j->pixels};
}

static cairn_planes team_inputs(const cairn_op_call *call, cairn_team team) {
    const job *j = call->state;
    return cairn_planes_at(j->inputs, (float *)call->scratch + team_start(j, team.number), 0);
}

static cairn_planes team_results(const cairn_op_call *call, cairn_team team) {
    const job *j = call->state;
    return cairn_planes_at(j->results, team_inputs(call, team).at + j->runs * j->inputs.point, 0);
}

static const float *input_pixel(const cairn_op_call *call, int64_t pixel) {
    const job *j = call->state;
    return (const float *)call->in[CAIRN_CONV_X] + pixel * j->conv->in;
}

/* The last run is filled up with zeros. */
static void copy_input(const cairn_op_call *call, cairn_planes to, int64_t pixel) {
    const job *j = call->state;
    for (int64_t first = 0; first < j->runs * j->run; first += j->run, to.at += to.point) {
        int64_t count = MIN(j->run, j->conv->in - first);
        memcpy(to.at, input_pixel(call, pixel) + first, (size_t)count * sizeof(float));
        memset(to.at + count, 0, (size_t)(j->run - count) * sizeof(float));
    }
}

/* The convolution. */

static bool conv_prepare(cairn_op_call *call, cairn_arena *arena) {
    job *j = start_job(call, arena);
    choose_blocks(j, BLOCK, true);
    call->scratch_bytes = scratch_bytes(j);
    return true;
}

static void write_pixel(const cairn_op_call *call, cairn_planes from, int64_t pixel) {
    const job *j = call->state;
    cairn_finish finish = cairn_finish_of(call);
    j->steps->to_pixel(call->out, pixel * j->conv->out, j->conv->out, from, &finish);
}

static bool finish_if_zero(const cairn_op_call *call, int64_t pixel) {
    const job *j = call->state;
    if (!cairn_are_zeros(input_pixel(call, pixel), j->conv->in))
        return false;
    write_pixel(call, cairn_planes_of_zeros(), pixel);
    return true;
}

/* A member has the same columns in each run, so none waits between them. */
static void multiply_runs(const job *j, cairn_team team, cairn_products p) {
    for (int64_t run = 0; run < j->runs; run++, p.a.at += p.a.point, p.b.at += p.b.point, p.addend = p.c.at)
        cairn_team_multiply(j->steps, team, &p);
}

static void convolve(const cairn_op_call *call, cairn_team team, cairn_range pixels) {
    const job *j = call->state;
    const int64_t *busy = busy_list(call).items;
    cairn_products p = {team_inputs(call, team),  cairn_planes_at(j->weights, call->in[CAIRN_CONV_PACKED], 0),
                        team_results(call, team), .points = 1,
                        .depth = j->run,          .columns = j->conv->out};
    for (int64_t first = pixels.begin; first < pixels.end; first += j->block) {
        p.rows = MIN(j->block, pixels.end - first);
        cairn_range mine = cairn_share_of(p.rows, team.member, team.size);
        for (int64_t row = mine.begin; row < mine.end; row++)
            copy_input(call, cairn_planes_at(p.a, p.a.at, row), busy[first + row]);
        cairn_team_meet(team);
        multiply_runs(j, team, p);
        cairn_team_meet(team);
        for (int64_t row = mine.begin; row < mine.end; row++)
            write_pixel(call, cairn_planes_at(p.c, p.c.at, row), busy[first + row]);
    }
}

static void conv_run(const cairn_op_call *call) {
    const job *j = call->state;
    cairn_run_teams(call, j->teams, cairn_find_busy(call, busy_list(call), j->teams, finish_if_zero), convolve);
}

/* The weight's gradient. */

static bool weight_grad_prepare(cairn_op_call *call, cairn_arena *arena) {
    job *j = start_job(call, arena);
    choose_blocks(j, GRADIENT_BLOCK, weight_bytes(j) <= SMALL_GRADIENT_BYTES);
    j->sums_floats = MAX(j->teams - 1, 0) * j->runs * j->weights.point;
    call->scratch_bytes = scratch_bytes(j);
    call->out_bytes = weight_bytes(j);
    return true;
}

static const float *gradient_pixel(const cairn_op_call *call, int64_t pixel) {
    const job *j = call->state;
    return (const float *)call->in[CAIRN_CONV_DY] + pixel * j->conv->out;
}

static bool has_no_gradient(const cairn_op_call *call, int64_t pixel) {
    const job *j = call->state;
    return cairn_are_zeros(gradient_pixel(call, pixel), j->conv->out);
}

static void sum_gradient(const cairn_op_call *call, cairn_team team, cairn_range pixels) {
    const job *j = call->state;
    const int64_t *busy = busy_list(call).items;
    cairn_products p = {team_inputs(call, team), team_results(call, team), j->weights,         .points = j->runs,
                        .rows = j->run,          .columns = j->conv->out,  .transpose_a = true};
    cairn_start_team_sum(call, team, &p);
    for (int64_t first = pixels.begin; first < pixels.end; first += j->block, p.addend = p.c.at) {
        p.depth = MIN(j->block, pixels.end - first);
        cairn_range mine = cairn_share_of(p.depth, team.member, team.size);
        for (int64_t row = mine.begin; row < mine.end; row++) {
            copy_input(call, cairn_planes_at(p.a, p.a.at, row), busy[first + row]);
            j->steps->from_pixel(cairn_planes_at(p.b, p.b.at, row), gradient_pixel(call, busy[first + row]),
                                 j->conv->out);
        }
        cairn_team_meet(team);
        cairn_team_multiply(j->steps, team, &p);
        cairn_team_meet(team);
    }
}

static void weight_grad_run(const cairn_op_call *call) {
    const job *j = call->state;
    cairn_run_teams(call, j->teams, cairn_find_busy(call, busy_list(call), j->teams, has_no_gradient), sum_gradient);
    cairn_add_team_sums(call, j->teams);
}

/* The weight. */

static bool pack_prepare(cairn_op_call *call, cairn_arena *arena) {
    call->out_bytes = weight_bytes(start_job(call, arena));
    return true;
}

/* Where an output channel's column of a run starts in the packed weight. */
static int64_t column_at(const job *j, int64_t run, int64_t out) {
    return run * j->weights.point + out / j->steps->lanes * j->weights.pack + out % j->steps->lanes;
}

/* The rows and columns beyond the weight's are zeros. */
static void pack_run(const cairn_op_call *call) {
    const job *j = call->state;
    const float *weight = call->in[0];
    int64_t ins = j->conv->in, outs = j->conv->out, pitch = j->weights.row;
    int64_t in_step = j->conv->mirrored ? outs : 1, out_step = j->conv->mirrored ? 1 : ins;
#pragma omp parallel for collapse(2)
    for (int64_t run = 0; run < j->runs; run++)
        for (int64_t pack = 0; pack < howmany(outs, pitch); pack++)
            for (int64_t row = 0, in = run * j->run, out = pack * pitch; row < j->run; row++, in++) {
                float *to = (float *)call->out + column_at(j, run, out) + row * pitch;
                int64_t real = in < ins ? MIN(pitch, outs - out) : 0;
                for (int64_t lane = 0; lane < pitch; lane++)
                    to[lane] = lane < real ? weight[in * in_step + (out + lane) * out_step] : 0;
            }
}

static bool unpack_prepare(cairn_op_call *call, cairn_arena *arena) {
    start_job(call, arena);
    return true;
}

static void unpack_run(const cairn_op_call *call) {
    const job *j = call->state;
    int64_t ins = j->conv->in;
#pragma omp parallel for collapse(2)
    for (int64_t run = 0; run < j->runs; run++)
        for (int64_t out = 0; out < j->conv->out; out++) {
            const float *column = (const float *)call->in[0] + column_at(j, run, out);
            for (int64_t row = 0, in = run * j->run; row < j->run && in < ins; row++, in++)
                ((float *)call->out)[out * ins + in] = column[row * j->weights.row];
        }
}

#define KERNEL(op)                                                                                                     \
    const cairn_kernel cairn_pixels_##op = {op##_prepare, op##_run, .suits = suits, .name = "pixels_" #op}

KERNEL(conv);
KERNEL(weight_grad);
KERNEL(pack);
KERNEL(unpack);
