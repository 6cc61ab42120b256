/* The two kernels in which a frozen transformer spends its time. Each thread takes whole panels of the result, so the
 * number of threads changes no bit. */
#include "kernels/attention.h"
#include "kernels/conv.h"
#include "kernels/cpu/tiled/planes.h"
#include "kernels/cpu/tiled/tiled.h"

#include <omp.h>
#include <sys/param.h>

enum { FEWEST_CHANNELS = 128, FEWEST_ROWS = 96, MOST_ROWS = 1280, FEWEST_QUERIES = 32, WIDEST_HEAD = 128 };

typedef struct {
    const cairn_tiled_steps *steps;
    int64_t columns, panels; /* the columns of one, and the panels of a block */
    int64_t blocks;          /* of a linear layer's rows; or the heads of all samples */
    int teams;
    int64_t team_floats;
} job;

static job *start_job(cairn_op_call *call, cairn_arena *arena, int64_t columns) {
    job *j = call->state = CAIRN_NEW(arena, job, 1);
    j->steps = cairn_steps_for(call->node);
    j->columns = (int64_t)j->steps->panel_packs * j->steps->lanes;
    j->panels = howmany(columns, j->columns);
    return j;
}

static bool reserve_scratch(cairn_op_call *call, job *j, int64_t rows) {
    j->teams = (int)MIN(omp_get_max_threads(), j->blocks * j->panels);
    j->team_floats = (rows + CAIRN_SPARE_ROWS) * j->columns;
    call->scratch_bytes = (size_t)(j->teams * j->team_floats) * sizeof(float);
    return true;
}

/* NULL for an input that is absent. */
static const float *input_at(const cairn_op_call *call, int index, int64_t offset) {
    return call->in[index] ? (const float *)call->in[index] + offset : NULL;
}

/* Linear layers. */

static bool dense_suits(const nn_tensor *node) {
    const cairn_conv *c = node->attrs;
    return c->lowered && node->in[CAIRN_CONV_WEIGHT] && c->kernel == 1 && c->stride == 1 && c->in >= FEWEST_CHANNELS &&
           c->in % CAIRN_WIDEST_PACK == 0 && cairn_steps_for(node);
}

static int64_t row_count(const nn_tensor *y) {
    return nn_count(y) / nn_dim(y, -1);
}

/* Each block packs the weights again, so there are only as many as the scratch memory and the threads ask for. */
static bool dense_prepare(cairn_op_call *call, cairn_arena *arena) {
    job *j = start_job(call, arena, nn_dim(call->node, -1));
    int64_t rows = row_count(call->node), threads = omp_get_max_threads();
    j->blocks = howmany(rows, MOST_ROWS);
    while (j->blocks * j->panels % threads && j->blocks * j->panels < 8 * threads && rows / j->blocks > FEWEST_ROWS)
        j->blocks++;
    return reserve_scratch(call, j, CAIRN_DENSE_DEPTH + howmany(rows, j->blocks));
}

static void dense_panels(const cairn_op_call *call, cairn_team team, cairn_range items) {
    const job *j = call->state;
    const cairn_conv *c = call->node->attrs;
    for (int64_t item = items.begin; item < items.end; item++) {
        cairn_range rows = cairn_share_of(row_count(call->node), item / j->panels, j->blocks);
        int64_t column = item % j->panels * j->columns, corner = rows.begin * c->out + column;
        j->steps->dense(&(cairn_dense_panel){
            .x = input_at(call, CAIRN_CONV_X, rows.begin * c->in),
            .weight = input_at(call, CAIRN_CONV_WEIGHT, column * c->in),
            .gain = input_at(call, CAIRN_CONV_GAIN, column),
            .y = (float *)call->out + corner,
            .scratch = (float *)call->scratch + team.number * j->team_floats,
            .rows = rows.end - rows.begin,
            .columns = MIN(j->columns, c->out - column),
            .in = c->in,
            .out = c->out,
            .gelu = c->gelu,
            .finish = {input_at(call, CAIRN_CONV_BIAS, column), input_at(call, CAIRN_CONV_RESIDUAL, corner),
                       input_at(call, CAIRN_CONV_GATE, corner), c->activation},
        });
    }
}

static void dense_run(const cairn_op_call *call) {
    const job *j = call->state;
    cairn_run_teams(call, j->teams, j->blocks * j->panels, dense_panels);
}

const cairn_kernel cairn_dense_conv = {dense_prepare, dense_run, .suits = dense_suits, .name = "dense"};

/* Attention. */

static bool attention_suits(const nn_tensor *node) {
    int64_t width = nn_dim(node, -1);
    return node->dtype == CAIRN_F32 && !node->in[CAIRN_KEY_COUNTS] && width == nn_dim(node->in[CAIRN_QUERIES], -1) &&
           width % CAIRN_WIDEST_PACK == 0 && width <= WIDEST_HEAD && nn_dim(node, -2) >= FEWEST_QUERIES &&
           cairn_steps_for(node);
}

static bool attention_prepare(cairn_op_call *call, cairn_arena *arena) {
    job *j = start_job(call, arena, nn_dim(call->node, -2));
    j->blocks = nn_dim(call->node, 0) * nn_dim(call->node, 1);
    return reserve_scratch(call, j, 2 * nn_dim(call->node, -1) + CAIRN_ATTENDED_KEYS);
}

static void attention_panels(const cairn_op_call *call, cairn_team team, cairn_range items) {
    const job *j = call->state;
    int64_t queries = nn_dim(call->node, -2), width = nn_dim(call->node, -1);
    int64_t keys = nn_dim(call->node->in[CAIRN_KEYS], -2);
    for (int64_t item = items.begin; item < items.end; item++) {
        int64_t head = item / j->panels, query = item % j->panels * j->columns, at = (head * queries + query) * width;
        j->steps->attend(&(cairn_attention_panel){
            .q = input_at(call, CAIRN_QUERIES, at),
            .k = input_at(call, CAIRN_KEYS, head * keys * width),
            .v = input_at(call, CAIRN_VALUES, head * keys * width),
            .y = (float *)call->out + at,
            .scratch = (float *)call->scratch + team.number * j->team_floats,
            .queries = MIN(j->columns, queries - query),
            .keys = keys,
            .width = width,
        });
    }
}

static void attention_run(const cairn_op_call *call) {
    const job *j = call->state;
    cairn_run_teams(call, j->teams, j->blocks * j->panels, attention_panels);
}

const cairn_kernel cairn_panel_attention = {attention_prepare, attention_run, .suits = attention_suits,
                                            .name = "panel_attention"};
