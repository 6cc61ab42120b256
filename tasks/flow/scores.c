#include "tasks/flow/parts.h"

#include "kernels/nn.h"
#include "tasks/dense/errors.h"

#include <float.h>

const cairn_score_spec cairn_flow_scores[] = {
    {.name = "epe", .meaning = "mean length of the error, in pixels"},
    {.name = "epe_zero", .meaning = "the epe of predicting no motion"},
    {.name = "bad1", .meaning = "% of pixels whose error exceeds 1 px"},
    {.name = "bad3", .meaning = "% of pixels whose error exceeds 3 px"},
    {.name = "bad5", .meaning = "% of pixels whose error exceeds 5 px"},
    {.name = "f1", .meaning = "% of pixels whose error exceeds both 3 px and 5% of the true length (KITTI's Fl)"},
    {0},
};

static const cairn_bad_rule rules[CAIRN_BAD_RULES] = {{"bad1", 1, 0}, {"bad3", 3, 0}, {"bad5", 5, 0}, {"f1", 3, 0.05}};

typedef struct {
    cairn_dense_errors errors;
    double length_sum;
} flow_tally;

cairn_tally *cairn_flow_tally_start(cairn_protocol protocol, cairn_arena *arena) {
    flow_tally *totals = CAIRN_NEW(arena, flow_tally, 1);
    totals->errors = (cairn_dense_errors){.rules = rules, .protocol = protocol};
    return (cairn_tally *)totals;
}

cairn_scores cairn_flow_tally_add(cairn_tally *tally, const cairn_fields *sample, const cairn_fields *outputs) {
    flow_tally *totals = (flow_tally *)tally;
    cairn_dense pair = cairn_dense_view(&cairn_task_flow, sample, outputs);
    cairn_pair_errors own = cairn_dense_errors_add(&totals->errors, &pair);
    for (int64_t i = 0; own.scores.count && i < cairn_dense_pixels(&pair); i++)
        if (cairn_dense_is_scored(&totals->errors, &pair, i))
            totals->length_sum += own.weight * cairn_dense_length(&pair, pair.truth, i);
    return own.scores;
}

cairn_scores cairn_flow_tally_scores(const cairn_tally *tally) {
    const flow_tally *totals = (const flow_tally *)tally;
    if (totals->errors.epe_weight == 0)
        return (cairn_scores){0};
    return cairn_dense_errors_scores(&totals->errors,
                                     (struct cairn_score){"epe_zero", totals->length_sum / totals->errors.epe_weight});
}

/* The mean over the batch's pixels. */
nn_ratios cairn_flow_record_scores(const nn_named *batch, const nn_named *outputs) {
    nn_tensor *valid = nn_find(nn_find(outputs, "valid") ? outputs : batch, "valid");
    nn_tensor *error = nn_sub(nn_find(outputs, "flow"), nn_find(batch, "flow")), *squares = nn_mul(error, error);
    nn_tensor *square = nn_add(nn_chunk(squares, NN_CHANNELS, 0, 2), nn_chunk(squares, NN_CHANNELS, 1, 2));
    nn_tensor *length = nn_mul(square, nn_rsqrt(nn_scale_shift(square, 1, FLT_MIN)));
    return (nn_ratios){1, {{"epe", nn_dot(nn_reshape(length, valid->shape), valid), nn_sum(valid)}}};
}
