/* The matrices of the tiled kernels: their layouts, their products, and how threads share them. */
#pragma once

#include "core/graph/op.h"
#include "kernels/cpu/tiled/steps.h"
#include "kernels/math/resample.h"

/* NULL where these kernels cannot run a node: without AVX2, or in 16 bits. */
const cairn_tiled_steps *cairn_steps_for(const nn_tensor *node);

/* The layouts of a product's left operand, and of its right one and its result. They have no data yet. */
cairn_planes cairn_planes_by_rows(const cairn_tiled_steps *steps, int64_t rows, int64_t columns);
cairn_planes cairn_planes_by_packs(const cairn_tiled_steps *steps, int64_t rows, int64_t columns);

static inline cairn_planes cairn_planes_at(cairn_planes layout, const void *data, int64_t row) {
    layout.at = (float *)data + row * layout.row;
    return layout;
}

static inline cairn_range cairn_share_of(int64_t count, int64_t part, int64_t parts) {
    return (cairn_range){count * part / parts, count * (part + 1) / parts};
}

/* The threads that work on one block together. */
typedef struct {
    int number, size, member;
} cairn_team;

enum { CAIRN_ALL_THREADS = 0 };

/* Divides `count` items among teams of one thread, or gives them to CAIRN_ALL_THREADS as one team. */
void cairn_run_teams(const cairn_op_call *call, int teams, int64_t count,
                     void (*work)(const cairn_op_call *call, cairn_team team, cairn_range items));
void cairn_team_meet(cairn_team team);

/* Tiles or pixels of zeros need no product. They make up most of a padded list of boxes, and of the gradient of a loss
 * that reads a few pixels. Any other shows what it is in its first few values. */
bool cairn_are_zeros(const float *values, int64_t count);
cairn_planes cairn_planes_of_zeros(void);

typedef struct {
    int64_t *items, room;
} cairn_busy_list;

/* Of `room` items, lists those that `settle` cannot deal with by itself, and counts them. There is one for each team at
 * least. */
int64_t cairn_find_busy(const cairn_op_call *call, cairn_busy_list list, int teams,
                        bool (*settle)(const cairn_op_call *call, int64_t item));

cairn_finish cairn_finish_of(const cairn_op_call *call); /* of a convolution */

/* At each point, c = a b + addend. */
typedef struct {
    cairn_planes a, b, c;
    const float *addend; /* optional. It is laid out like c, which it may be */
    int64_t points, rows, depth, columns;
    bool transpose_a;
} cairn_products;

/* Does this member's share. */
void cairn_team_multiply(const cairn_tiled_steps *steps, cairn_team team, const cairn_products *products);

/* Of a weight's gradient, the first team's part is summed in the call's result, and the others' at the start of its
 * scratch memory. The first gives the products of a team's first block their result and addend. */
void cairn_start_team_sum(const cairn_op_call *call, cairn_team team, cairn_products *products);
void cairn_add_team_sums(const cairn_op_call *call, int teams);
