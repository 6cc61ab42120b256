#include "kernels/cpu/tiled/planes.h"

#include "kernels/conv.h"
#include "kernels/cpu/isa.h"
#include "kernels/launch.h"

#include <omp.h>
#include <sys/param.h>

enum { LINE_FLOATS = CAIRN_CACHE_LINE / sizeof(float) };

const cairn_tiled_steps *cairn_steps_for(const nn_tensor *node) {
    static const cairn_tiled_steps *const steps[] = {
        [CAIRN_AVX2] = &cairn_avx2_steps, [CAIRN_AVX512] = &cairn_avx512_steps};
    return node->graph->precision == CAIRN_F32 ? steps[cairn_cpu_isa()] : NULL;
}

/* With even distances, the 36 points of a tile would fall into the same few sets of a cache. */
static int64_t odd_lines(int64_t floats) {
    return (howmany(floats, LINE_FLOATS) | 1) * LINE_FLOATS;
}

/* A row has room for a pack that starts at its last column, and a plane for a product's last group of rows. */
cairn_planes cairn_planes_by_rows(const cairn_tiled_steps *steps, int64_t rows, int64_t columns) {
    int64_t row = odd_lines(columns + steps->lanes - 1);
    return (cairn_planes){.point = odd_lines(roundup(rows, CAIRN_ROW_GROUP) * row), row, steps->lanes};
}

cairn_planes cairn_planes_by_packs(const cairn_tiled_steps *steps, int64_t rows, int64_t columns) {
    int64_t pack = odd_lines(roundup(rows, CAIRN_ROW_GROUP) * steps->lanes);
    return (cairn_planes){.point = odd_lines(howmany(columns, steps->lanes) * pack), steps->lanes, pack};
}

void cairn_run_teams(const cairn_op_call *call, int teams, int64_t count,
                     void (*work)(const cairn_op_call *call, cairn_team team, cairn_range items)) {
    if (teams == CAIRN_ALL_THREADS) {
#pragma omp parallel
        work(call, (cairn_team){0, omp_get_num_threads(), omp_get_thread_num()}, (cairn_range){0, count});
        return;
    }
#pragma omp parallel for
    for (int team = 0; team < teams; team++)
        work(call, (cairn_team){team, 1, 0}, cairn_share_of(count, team, teams));
}

void cairn_team_meet(cairn_team team) {
    if (team.size > 1) {
#pragma omp barrier
    }
}

bool cairn_are_zeros(const float *values, int64_t count) {
    const char *bytes = (const char *)values;
    return !*bytes && !memcmp(bytes, bytes + 1, (size_t)count * sizeof *values - 1);
}

/* Every point and pack is the same one. */
cairn_planes cairn_planes_of_zeros(void) {
    static _Alignas(CAIRN_CACHE_LINE) float zeros[CAIRN_WIDEST_PACK];
    return (cairn_planes){.at = zeros};
}

/* A team with nothing to do would not start its sum. */
int64_t cairn_find_busy(const cairn_op_call *call, cairn_busy_list list, int teams,
                        bool (*settle)(const cairn_op_call *call, int64_t item)) {
#pragma omp parallel for schedule(static, 16)
    for (int64_t item = 0; item < list.room; item++)
        list.items[item] = item < MAX(teams, 1) || !settle(call, item);
    int64_t count = 0;
    for (int64_t item = 0; item < list.room; item++)
        if (list.items[item])
            list.items[count++] = item;
    return count;
}

cairn_finish cairn_finish_of(const cairn_op_call *call) {
    const cairn_conv *conv = call->node->attrs;
    return (cairn_finish){call->in[CAIRN_CONV_BIAS], call->in[CAIRN_CONV_RESIDUAL], call->in[CAIRN_CONV_GATE],
                          conv->activation};
}

static cairn_fetch fetch(const float *from, int64_t floats) {
    return (cairn_fetch){(const char *)from, floats * (int64_t)sizeof(float)};
}

/* Each panel fetches the next one's columns of b, and its share of the next point's a. */
void cairn_team_multiply(const cairn_tiled_steps *steps, cairn_team team, const cairn_products *products) {
    const cairn_planes a = products->a, b = products->b, c = products->c;
    int64_t packs = howmany(products->columns, steps->lanes), panels = howmany(packs, steps->panel_packs);
    cairn_range mine = cairn_share_of(products->points * panels, team.member, team.size);
    for (int64_t item = mine.begin; item < mine.end; item++) {
        int64_t point = item / panels, share = products->points > 1 ? a.point / panels : 0;
        cairn_range columns = cairn_share_of(packs, item % panels, panels);
        int64_t result = point * c.point + columns.begin * c.pack;
        cairn_panel panel = {
            .a = a.at + point * a.point,
            .b = b.at + point * b.point + columns.begin * b.pack,
            .c = c.at + result,
            .addend = products->addend ? products->addend + result : NULL,
            .rows = products->rows,
            .depth = products->depth,
            .packs = columns.end - columns.begin,
            .a_row = products->transpose_a ? 1 : a.row,
            .a_step = products->transpose_a ? a.row : 1,
            .b_pack = b.pack,
            .c_pack = c.pack,
        };
        panel.ahead[0] = fetch(panel.b + panel.packs * b.pack, panel.packs * b.pack);
        panel.ahead[1] = fetch(panel.a + a.point + item % panels * share, share);
        steps->multiply(&panel);
    }
}

static float *team_sum(const cairn_op_call *call, int team) {
    return team ? (float *)((char *)call->scratch + (size_t)(team - 1) * call->out_bytes) : call->out;
}

void cairn_start_team_sum(const cairn_op_call *call, cairn_team team, cairn_products *products) {
    products->c.at = team_sum(call, team.number);
    products->addend = team.number ? NULL : call->in[CAIRN_CONV_SUM];
}

void cairn_add_team_sums(const cairn_op_call *call, int teams) {
    for (int team = 1; team < teams; team++)
        CAIRN_LAUNCH(call->backend, add, 1, (int64_t)(call->out_bytes / sizeof(float)),
                     {.out = cairn_out(call), .in = {cairn_out(call), cairn_floats_at(team_sum(call, team))}});
}
