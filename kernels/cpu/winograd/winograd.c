/* The tiles are taken a block at a time, so that their points stay in the caches. Every sum has one order, whatever the
 * threads. */
#include "kernels/cpu/winograd/winograd.h"

#include "kernels/conv.h"
#include "kernels/cpu/isa.h"
#include "kernels/cpu/winograd/steps.h"

#include <omp.h>
#include <sys/param.h>

enum { LINE_FLOATS = 16, TAPS = 9, FEWEST_CHANNELS = 16 };

/* With a small weight, each thread takes short blocks of its own. A large one must be read less often. */
enum { SMALL_WEIGHT_BYTES = 4 << 20, OWN_BLOCK = 24, SHARED_BLOCK = 128 };

static const cairn_winograd_steps *steps(void) {
    return cairn_cpu_isa() == CAIRN_AVX512 ? &cairn_avx512_winograd : &cairn_avx2_winograd;
}

/* The same for all ops of a convolution, since they share its packed weight, and for any size of batch. */
static bool suits(const nn_tensor *node) {
    const cairn_conv *c = node->attrs;
    return cairn_cpu_isa() != CAIRN_PLAIN_ISA && node->graph->precision == CAIRN_F32 && c->kernel == 3 &&
           c->stride == 1 && MAX(c->in, c->out) >= FEWEST_CHANNELS;
}

/* Layouts. Distances are odd numbers of cache lines, or the 36 points would fall into the same few sets of a cache. */

static int64_t odd_lines(int64_t floats) {
    return (howmany(floats, LINE_FLOATS) | 1) * LINE_FLOATS;
}

static int64_t packs_of(int64_t columns) {
    return howmany(columns, steps()->lanes);
}

/* For a product's left operand. A row has room for a pack that starts at its last column. */
static cairn_planes by_rows(int64_t rows, int64_t columns) {
    int64_t row = odd_lines(columns + steps()->lanes - 1);
    return (cairn_planes){.point = odd_lines(roundup(rows, steps()->row_group) * row), row, steps()->lanes};
}

/* For its right operand and its result. */
static cairn_planes by_packs(int64_t rows, int64_t columns) {
    int64_t pack = odd_lines(roundup(rows, steps()->row_group) * steps()->lanes);
    return (cairn_planes){.point = odd_lines(packs_of(columns) * pack), steps()->lanes, pack};
}

static size_t bytes_of(cairn_planes planes) {
    return (size_t)(CAIRN_POINTS * planes.point) * sizeof(float);
}

static cairn_planes weight_planes(const cairn_conv *c, const void *data) {
    cairn_planes planes = by_packs(c->in, c->out);
    planes.at = (float *)data;
    return planes;
}

static cairn_planes from_row(cairn_planes planes, int64_t row) {
    planes.at += row * planes.row;
    return planes;
}

/* Dividing the work. */

typedef struct {
    const cairn_conv *conv;
    cairn_map y; /* its sizes alone */
    int64_t across, down, tiles, block;
    int teams; /* one, of all threads; or as many as there are threads */
    cairn_planes inputs, results, weights;
} job;

typedef struct {
    int64_t begin, end;
} span;

static span share_of(int64_t count, int64_t part, int64_t parts) {
    return (span){count * part / parts, count * (part + 1) / parts};
}

/* The threads that share a block. */
typedef struct {
    int size, member;
    cairn_planes inputs, results;
} team;

static team join_team(const job *j, void *scratch) {
    team t = {omp_get_num_threads(), omp_get_thread_num(), j->inputs, j->results};
    t.inputs.at = scratch;
    if (j->teams > 1) {
        t.inputs.at += t.member * CAIRN_POINTS * (t.inputs.point + t.results.point);
        t.size = 1;
        t.member = 0;
    }
    t.results.at = t.inputs.at + CAIRN_POINTS * t.inputs.point;
    return t;
}

static void meet(const team *t) {
    if (t->size > 1) {
#pragma omp barrier
    }
}

static job *start_job(cairn_op_call *call, cairn_arena *arena) {
    const cairn_conv *c = call->node->attrs;
    job *j = call->state = CAIRN_NEW(arena, job, 1);
    *j = (job){c, {NULL, cairn_conv_out_size(c, c->height), cairn_conv_out_size(c, c->width), c->out}, .teams = 1};
    j->across = howmany(j->y.width, CAIRN_TILE);
    j->down = howmany(j->y.height, CAIRN_TILE);
    j->tiles = c->batch * j->down * j->across;
    j->weights = weight_planes(c, NULL);
    return j;
}

/* Blocks are of one size, and no larger than `most` tiles. */
static void choose_blocks(job *j, cairn_op_call *call, int64_t most) {
    int64_t tiles = howmany(j->tiles, j->teams);
    j->block = roundup(howmany(tiles, howmany(tiles, most)), steps()->row_group);
    j->inputs = by_rows(j->block, j->conv->in);
    j->results = by_packs(j->block, j->conv->out);
    call->scratch_bytes = (size_t)j->teams * (bytes_of(j->inputs) + bytes_of(j->results));
}

static cairn_corner corner_of(const job *j, int64_t tile, int pad) {
    return (cairn_corner){tile / (j->across * j->down), tile / j->across % j->down * CAIRN_TILE - pad,
                          tile % j->across * CAIRN_TILE - pad};
}

static cairn_map result_map(const job *j, const void *data) {
    cairn_map map = j->y;
    map.at = (float *)data;
    return map;
}

/* The phases of a block. */

static void transform_inputs(const cairn_op_call *call, const team *t, span block) {
    const job *j = call->state;
    span mine = share_of(block.end - block.begin, t->member, t->size);
    for (int64_t row = mine.begin; row < mine.end; row++) {
        cairn_planes to = from_row(t->inputs, row);
        for (int part = 0; part < CAIRN_CONV_PARTS && call->node->in[cairn_conv_part(part)]; part++) {
            int index = cairn_conv_part(part);
            cairn_map x = {(float *)call->in[index], j->conv->height, j->conv->width,
                           nn_dim(call->node->in[index], -1)};
            steps()->from_window(to, &x, corner_of(j, block.begin + row, j->conv->pad));
            to.at += x.channels;
        }
    }
}

/* `product` has the sizes and the left operand's distances. The team shares the points' panels of columns. */
static void multiply(const job *j, const team *t, cairn_panel product, cairn_planes b, cairn_planes c) {
    int64_t packs = packs_of(j->conv->out), panels = howmany(packs, CAIRN_PANEL_PACKS);
    span mine = share_of(CAIRN_POINTS * panels, t->member, t->size);
    product.b_pack = b.pack;
    product.c_pack = c.pack;
    for (int64_t item = mine.begin; item < mine.end; item++) {
        int64_t point = item / panels;
        span panel = share_of(packs, item % panels, panels);
        product.a = t->inputs.at + point * t->inputs.point;
        product.b = b.at + point * b.point + panel.begin * b.pack;
        product.c = c.at + point * c.point + panel.begin * c.pack;
        product.packs = panel.end - panel.begin;
        product.next_b = product.b + product.packs * b.pack;
        steps()->multiply(&product);
    }
}

/* The convolution. */

static bool conv_prepare(cairn_op_call *call, cairn_arena *arena) {
    job *j = start_job(call, arena);
    int threads = omp_get_max_threads();
    if (bytes_of(j->weights) <= SMALL_WEIGHT_BYTES && j->tiles >= (int64_t)OWN_BLOCK * threads)
        j->teams = threads;
    choose_blocks(j, call, j->teams > 1 ? OWN_BLOCK : SHARED_BLOCK);
    return true;
}

static void convolve_block(const cairn_op_call *call, const team *t, span block) {
    const job *j = call->state;
    int64_t rows = block.end - block.begin;
    transform_inputs(call, t, block);
    meet(t);
    multiply(j, t, (cairn_panel){.rows = rows, .depth = j->conv->in, .a_row = t->inputs.row, .a_step = 1},
             weight_planes(j->conv, call->in[CAIRN_CONV_PACKED]), t->results);
    meet(t);
    cairn_map y = result_map(j, call->out);
    cairn_finish finish = {call->in[CAIRN_CONV_BIAS], call->in[CAIRN_CONV_RESIDUAL], NULL, j->conv->activation};
    span mine = share_of(rows, t->member, t->size);
    for (int64_t row = mine.begin; row < mine.end; row++)
        steps()->to_tile(&y, corner_of(j, block.begin + row, 0), from_row(t->results, row), &finish);
}

static void conv_run(const cairn_op_call *call) {
    const job *j = call->state;
#pragma omp parallel
    {
        team t = join_team(j, call->scratch);
        span tiles =
            j->teams > 1 ? share_of(j->tiles, omp_get_thread_num(), omp_get_num_threads()) : (span){0, j->tiles};
        for (int64_t first = tiles.begin; first < tiles.end; first += j->block)
            convolve_block(call, &t, (span){first, MIN(first + j->block, tiles.end)});
    }
}

/* The weight's gradient, which stays at the points. */

static bool weight_grad_prepare(cairn_op_call *call, cairn_arena *arena) {
    job *j = start_job(call, arena);
    choose_blocks(j, call, SHARED_BLOCK);
    call->out_bytes = bytes_of(j->weights);
    return true;
}

static void add_block_gradient(const cairn_op_call *call, const team *t, span block) {
    const job *j = call->state;
    int64_t rows = block.end - block.begin;
    transform_inputs(call, t, block);
    cairn_map dy = result_map(j, call->in[1]);
    span mine = share_of(rows, t->member, t->size);
    for (int64_t row = mine.begin; row < mine.end; row++)
        steps()->from_tile(from_row(t->results, row), &dy, corner_of(j, block.begin + row, 0));
    meet(t);
    multiply(
        j, t,
        (cairn_panel){
            .rows = j->conv->in, .depth = rows, .a_row = 1, .a_step = t->inputs.row, .accumulate = block.begin > 0},
        t->results, weight_planes(j->conv, call->out));
    meet(t);
}

static void weight_grad_run(const cairn_op_call *call) {
    const job *j = call->state;
#pragma omp parallel
    {
        team t = join_team(j, call->scratch);
        for (int64_t first = 0; first < j->tiles; first += j->block)
            add_block_gradient(call, &t, (span){first, MIN(first + j->block, j->tiles)});
    }
}

/* The weight. */

static cairn_filter taps_of(const cairn_conv *c, const void *weight) {
    return (cairn_filter){(float *)weight, c->in, c->out, .row = TAPS, .column = (int64_t)c->in * TAPS, .tap = 1};
}

static bool pack_prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    call->out_bytes = bytes_of(weight_planes(call->node->attrs, NULL));
    return true;
}

static void pack_run(const cairn_op_call *call) {
    const cairn_conv *c = call->node->attrs;
    cairn_filter taps = taps_of(c, call->in[0]);
#pragma omp parallel for
    for (int64_t pack = 0; pack < packs_of(c->out); pack++)
        steps()->from_taps(weight_planes(c, call->out), &taps, pack);
}

static void unpack_run(const cairn_op_call *call) {
    const cairn_conv *c = call->node->attrs;
    cairn_filter taps = taps_of(c, call->out);
#pragma omp parallel for
    for (int64_t pack = 0; pack < packs_of(c->out); pack++)
        steps()->to_taps(&taps, weight_planes(c, call->in[0]), pack);
}

#define KERNEL(op, ...) const cairn_kernel cairn_winograd_##op = {.suits = suits, .name = "winograd_" #op, __VA_ARGS__}

KERNEL(conv, .prepare = conv_prepare, .run = conv_run);
KERNEL(weight_grad, .prepare = weight_grad_prepare, .run = weight_grad_run);
KERNEL(pack, .prepare = pack_prepare, .run = pack_run);
KERNEL(unpack, .run = unpack_run);
