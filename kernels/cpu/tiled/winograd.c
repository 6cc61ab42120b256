#include "kernels/conv.h"
#include "kernels/cpu/tiled/planes.h"
#include "kernels/cpu/tiled/tiled.h"

#include <omp.h>
#include <sys/param.h>

enum { TAPS = 9, FEWEST_CHANNELS = 16 };

/* With a small weight, each thread takes short blocks of its own, which stay in its second cache. A large one must be
 * read less often, so all threads share a long block. A gradient is written as well as read. */
enum { OWN_BLOCK = 24 };

typedef struct {
    size_t small_bytes;
    int64_t shared_block; /* at most */
} blocking;

static const blocking for_weight = {4 << 20, 132}, for_gradient = {1 << 20, 66};

/* The same for all ops of a convolution, since they share its packed weight, and for any size of batch. */
static bool suits(const nn_tensor *node) {
    const cairn_conv *c = node->attrs;
    int channels = MAX(c->in, c->out);
    return c->kernel == 3 && c->stride == 1 && channels >= FEWEST_CHANNELS && channels <= CAIRN_WINOGRAD_CHANNELS &&
           cairn_steps_for(node);
}

typedef struct {
    const cairn_conv *conv;
    const cairn_tiled_steps *steps;
    cairn_map y; /* its sizes alone */
    int64_t across, down, tiles, block;
    int teams;
    cairn_planes inputs, results, weights;

    /* The scratch memory holds the teams' sums of a gradient, then each team's planes, and then the busy tiles. */
    int64_t sums_floats, team_floats;
    int64_t inputs_start, results_start; /* within a team's part */
} job;

static size_t weight_bytes(const job *j) {
    return (size_t)(CAIRN_POINTS * j->weights.point) * sizeof(float);
}

static job *start_job(cairn_op_call *call, cairn_arena *arena) {
    const cairn_conv *c = call->node->attrs;
    job *j = call->state = CAIRN_NEW(arena, job, 1);
    *j = (job){.conv = c, .steps = cairn_steps_for(call->node)};
    j->y = (cairn_map){NULL, cairn_conv_out_size(c, c->height), cairn_conv_out_size(c, c->width), c->out};
    j->across = howmany(j->y.width, CAIRN_TILE);
    j->down = howmany(j->y.height, CAIRN_TILE);
    j->tiles = c->batch * j->down * j->across;
    j->weights = cairn_planes_by_packs(j->steps, c->in, c->out);
    return j;
}

static void choose_blocks(job *j, blocking limits) {
    int threads = omp_get_max_threads();
    bool own = weight_bytes(j) <= limits.small_bytes && j->tiles >= (int64_t)OWN_BLOCK * threads;
    j->teams = own ? threads : CAIRN_ALL_THREADS;
    j->block = own ? OWN_BLOCK : howmany(j->tiles, howmany(j->tiles, limits.shared_block));
    j->inputs = cairn_planes_by_rows(j->steps, j->block, j->conv->in);
    j->results = cairn_planes_by_packs(j->steps, j->block, j->conv->out);
    j->results_start = CAIRN_POINTS * j->inputs.point;
    j->team_floats = j->results_start + CAIRN_POINTS * j->results.point;
}

static size_t planes_bytes(const job *j) {
    return (size_t)(j->sums_floats + MAX(j->teams, 1) * j->team_floats) * sizeof(float);
}

static size_t scratch_bytes(const job *j) {
    return planes_bytes(j) + (size_t)j->tiles * sizeof(int64_t);
}

static cairn_busy_list busy_list(const cairn_op_call *call) {
    const job *j = call->state;
    return (cairn_busy_list){(int64_t *)((char *)call->scratch + planes_bytes(j)), j->tiles};
}

static cairn_planes team_planes(const cairn_op_call *call, cairn_team team, cairn_planes layout, int64_t start) {
    const job *j = call->state;
    return cairn_planes_at(layout, (float *)call->scratch + j->sums_floats + team.number * j->team_floats + start, 0);
}

static cairn_corner corner_of(const job *j, int64_t tile, int pad) {
    return (cairn_corner){tile / (j->across * j->down), tile / j->across % j->down * CAIRN_TILE - pad,
                          tile % j->across * CAIRN_TILE - pad};
}

/* Beyond the last part it has no data. */
static cairn_map input_part(const cairn_op_call *call, int part) {
    const job *j = call->state;
    int index = cairn_conv_part(part);
    if (part == CAIRN_CONV_PARTS || !call->in[index])
        return (cairn_map){0};
    return (cairn_map){(float *)call->in[index], j->conv->height, j->conv->width, nn_dim(call->node->in[index], -1)};
}

/* A part's last pack may run over, into the place of the part that is written next. */
static void transform_input(const cairn_op_call *call, cairn_planes to, int64_t tile) {
    const job *j = call->state;
    cairn_map x;
    for (int part = 0; (x = input_part(call, part)).at; part++) {
        j->steps->from_window(to, &x, corner_of(j, tile, j->conv->pad));
        to.at += x.channels;
    }
}

static bool is_zero(cairn_map map, cairn_corner corner, int side) {
    int64_t left = MAX(corner.column, 0), count = (MIN(corner.column + side, map.width) - left) * map.channels;
    for (int64_t row = MAX(corner.row, 0); count > 0 && row < MIN(corner.row + side, map.height); row++) {
        if (!cairn_are_zeros(map.at + ((corner.sample * map.height + row) * map.width + left) * map.channels, count))
            return false;
    }
    return true;
}

/* The convolution. */

/* A lone thread takes the points in order, so each one's results can replace the inputs of the point before. */
static void overlap_planes(job *j) {
    int64_t point = MAX(j->inputs.point, j->results.point);
    j->inputs.point = j->results.point = point;
    j->results_start = 0;
    j->inputs_start = point;
    j->team_floats = (CAIRN_POINTS + 1) * point;
}

static bool conv_prepare(cairn_op_call *call, cairn_arena *arena) {
    job *j = start_job(call, arena);
    choose_blocks(j, for_weight);
    if (j->teams != CAIRN_ALL_THREADS)
        overlap_planes(j);
    call->scratch_bytes = scratch_bytes(j);
    return true;
}

static void write_tile(const cairn_op_call *call, cairn_planes from, int64_t tile) {
    const job *j = call->state;
    cairn_map y = {call->out, j->y.height, j->y.width, j->y.channels};
    cairn_finish finish = cairn_finish_of(call);
    j->steps->to_tile(&y, corner_of(j, tile, 0), from, &finish);
}

static bool finish_if_reading_zeros(const cairn_op_call *call, int64_t tile) {
    const job *j = call->state;
    cairn_map x;
    for (int part = 0; (x = input_part(call, part)).at; part++)
        if (!is_zero(x, corner_of(j, tile, j->conv->pad), CAIRN_WINDOW))
            return false;
    write_tile(call, cairn_planes_of_zeros(), tile);
    return true;
}

static void convolve(const cairn_op_call *call, cairn_team team, cairn_range tiles) {
    const job *j = call->state;
    cairn_products p = {team_planes(call, team, j->inputs, j->inputs_start),
                        cairn_planes_at(j->weights, call->in[CAIRN_CONV_PACKED], 0),
                        team_planes(call, team, j->results, j->results_start),
                        .points = CAIRN_POINTS,
                        .depth = j->conv->in,
                        .columns = j->conv->out};
    const int64_t *busy = busy_list(call).items;
    for (int64_t first = tiles.begin; first < tiles.end; first += j->block) {
        p.rows = MIN(j->block, tiles.end - first);
        cairn_range mine = cairn_share_of(p.rows, team.member, team.size);
        for (int64_t row = mine.begin; row < mine.end; row++)
            transform_input(call, cairn_planes_at(p.a, p.a.at, row), busy[first + row]);
        cairn_team_meet(team);
        cairn_team_multiply(j->steps, team, &p);
        cairn_team_meet(team);
        for (int64_t row = mine.begin; row < mine.end; row++)
            write_tile(call, cairn_planes_at(p.c, p.c.at, row), busy[first + row]);
    }
}

static void conv_run(const cairn_op_call *call) {
    const job *j = call->state;
    cairn_run_teams(call, j->teams, cairn_find_busy(call, busy_list(call), j->teams, finish_if_reading_zeros),
                    convolve);
}

/* The weight's gradient, which stays at the points. */

static bool weight_grad_prepare(cairn_op_call *call, cairn_arena *arena) {
    job *j = start_job(call, arena);
    choose_blocks(j, for_gradient);
    j->sums_floats = (int64_t)MAX(j->teams - 1, 0) * CAIRN_POINTS * j->weights.point;
    call->scratch_bytes = scratch_bytes(j);
    call->out_bytes = weight_bytes(j);
    return true;
}

static cairn_map dy_of(const cairn_op_call *call) {
    const job *j = call->state;
    return (cairn_map){(float *)call->in[CAIRN_CONV_DY], j->y.height, j->y.width, j->y.channels};
}

static bool has_no_gradient(const cairn_op_call *call, int64_t tile) {
    return is_zero(dy_of(call), corner_of(call->state, tile, 0), CAIRN_TILE);
}

static void sum_gradient(const cairn_op_call *call, cairn_team team, cairn_range tiles) {
    const job *j = call->state;
    cairn_products p = {team_planes(call, team, j->inputs, j->inputs_start),
                        team_planes(call, team, j->results, j->results_start),
                        j->weights,
                        .points = CAIRN_POINTS,
                        .rows = j->conv->in,
                        .columns = j->conv->out,
                        .transpose_a = true};
    cairn_start_team_sum(call, team, &p);
    cairn_map dy = dy_of(call);
    const int64_t *busy = busy_list(call).items;
    for (int64_t first = tiles.begin; first < tiles.end; first += j->block, p.addend = p.c.at) {
        p.depth = MIN(j->block, tiles.end - first);
        cairn_range mine = cairn_share_of(p.depth, team.member, team.size);
        for (int64_t row = mine.begin; row < mine.end; row++) {
            transform_input(call, cairn_planes_at(p.a, p.a.at, row), busy[first + row]);
            j->steps->from_tile(cairn_planes_at(p.b, p.b.at, row), &dy, corner_of(j, busy[first + row], 0));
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

static cairn_filter filter_of(const cairn_conv *c, const void *weight) {
    if (c->mirrored)
        return (cairn_filter){(float *)weight + TAPS - 1, c->in, c->out, (int64_t)c->out * TAPS, TAPS, -1};
    return (cairn_filter){(float *)weight, c->in, c->out, TAPS, (int64_t)c->in * TAPS, 1};
}

static bool pack_prepare(cairn_op_call *call, cairn_arena *arena) {
    call->out_bytes = weight_bytes(start_job(call, arena));
    return true;
}

static void pack_run(const cairn_op_call *call) {
    const job *j = call->state;
    cairn_filter filter = filter_of(j->conv, call->in[0]);
#pragma omp parallel for
    for (int pack = 0; pack < howmany(j->conv->out, j->steps->lanes); pack++)
        j->steps->from_taps(cairn_planes_at(j->weights, call->out, 0), &filter, pack);
}

static bool unpack_prepare(cairn_op_call *call, cairn_arena *arena) {
    start_job(call, arena);
    return true;
}

static void unpack_run(const cairn_op_call *call) {
    const job *j = call->state;
    cairn_filter filter = filter_of(j->conv, call->out);
#pragma omp parallel for
    for (int pack = 0; pack < howmany(j->conv->out, j->steps->lanes); pack++)
        j->steps->to_taps(&filter, cairn_planes_at(j->weights, call->in[0], 0), pack);
}

#define KERNEL(op)                                                                                                     \
    const cairn_kernel cairn_winograd_##op = {op##_prepare, op##_run, .suits = suits, .name = "winograd_" #op}

KERNEL(conv);
KERNEL(weight_grad);
KERNEL(pack);
KERNEL(unpack);
