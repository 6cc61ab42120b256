/* Every loop. A back end makes a kernel of each row: X(name, its arguments, the columns of one item). The item's work
 * is cairn_NAME_item(&arguments, item). */
#pragma once

#include "kernels/math/assignment.h"
#include "kernels/math/attention.h"
#include "kernels/math/beta.h"
#include "kernels/math/bicubic.h"
#include "kernels/math/boxes.h"
#include "kernels/math/classes.h"
#include "kernels/math/collect.h"
#include "kernels/math/conv.h"
#include "kernels/math/convex_upsample.h"
#include "kernels/math/depthwise.h"
#include "kernels/math/draws.h"
#include "kernels/math/flow_lookup.h"
#include "kernels/math/gate.h"
#include "kernels/math/lap.h"
#include "kernels/math/layer_norm.h"
#include "kernels/math/lookup.h"
#include "kernels/math/max_pool.h"
#include "kernels/math/padding.h"
#include "kernels/math/per_axis.h"
#include "kernels/math/permute.h"
#include "kernels/math/pointwise.h"
#include "kernels/math/poses.h"
#include "kernels/math/read.h"
#include "kernels/math/rearrange.h"
#include "kernels/math/render.h"
#include "kernels/math/resample.h"
#include "kernels/math/roi_align.h"
#include "kernels/math/rotary.h"
#include "kernels/math/select.h"
#include "kernels/math/sinkhorn.h"
#include "kernels/math/softmax.h"
#include "kernels/math/standardise.h"
#include "kernels/math/sums.h"
#include "kernels/math/update.h"

#define CAIRN_POINTWISE_LOOP(X, name, inputs, value) X(name, cairn_pointwise_args, CAIRN_LANES)

#define CAIRN_LOOPS(X)                                                                                                 \
    CAIRN_POINTWISE_KERNELS(CAIRN_POINTWISE_LOOP, X)                                                                   \
    X(copy_rows, cairn_copy_rows_args, CAIRN_LANES)                                                                    \
    X(axis_affine, cairn_affine_args, CAIRN_LANES)                                                                     \
    X(sum_products, cairn_products_args, CAIRN_LANES)                                                                  \
    X(fold, cairn_fold_args, 1)                                                                                        \
    X(conv_finish, cairn_conv_finish_args, CAIRN_LANES)                                                                \
    X(move_taps, cairn_move_taps_args, 1)                                                                              \
    X(depthwise, cairn_depthwise_args, CAIRN_LANES)                                                                    \
    X(depthwise_input_grad, cairn_depthwise_args, CAIRN_LANES)                                                         \
    X(depthwise_weight_grad, cairn_depthwise_args, CAIRN_LANES)                                                        \
    X(gate, cairn_gate_args, CAIRN_LANES)                                                                              \
    X(roi_align, cairn_roi_args, CAIRN_LANES)                                                                          \
    X(roi_align_grad, cairn_roi_args, (CAIRN_RESAMPLE_PACKS * CAIRN_LANES))                                            \
    X(crop_masks, cairn_crop_masks_args, 1)                                                                            \
    X(start_runs, cairn_rank_args, 1)                                                                                  \
    X(merge_runs, cairn_rank_args, CAIRN_SHORTEST_RUN)                                                                 \
    X(ranked_indices, cairn_rank_args, 1)                                                                              \
    X(pick_members, cairn_pick_args, CAIRN_LANES)                                                                      \
    X(return_members, cairn_pick_args, CAIRN_LANES)                                                                    \
    X(anchors, cairn_anchor_args, 1)                                                                                   \
    X(encode_boxes, cairn_coding_args, 1)                                                                              \
    X(decode_boxes, cairn_coding_args, 1)                                                                              \
    X(measure_overlaps, cairn_match_args, CAIRN_OVERLAP_BLOCK)                                                         \
    X(highest_overlap, cairn_match_args, 1)                                                                            \
    X(match_boxes, cairn_match_args, CAIRN_LANES)                                                                      \
    X(find_rivals, cairn_suppress_args, 1)                                                                             \
    X(suppress, cairn_suppress_args, 1)                                                                                \
    X(frame_object, cairn_pose_args, 1)                                                                                \
    X(place_object, cairn_pose_args, 1)                                                                                \
    X(disturb_pose, cairn_pose_args, 1)                                                                                \
    X(pick_points, cairn_pose_args, 1)                                                                                 \
    X(symmetry_distances, cairn_pose_args, 1)                                                                          \
    X(nearest_symmetry, cairn_pose_args, 1)                                                                            \
    X(set_draws, cairn_set_draws_args, 1)                                                                              \
    X(sample_keys, cairn_sample_keys_args, 1)                                                                          \
    X(uniform, cairn_draw_args, CAIRN_LANES)                                                                           \
    X(dropout, cairn_draw_args, CAIRN_LANES)                                                                           \
    X(beta, cairn_beta_args, 1)                                                                                        \
    X(beta_grad, cairn_beta_args, 1)                                                                                   \
    X(sum_powers, cairn_standardise_args, CAIRN_LANES)                                                                 \
    X(sum_gradients, cairn_standardise_args, CAIRN_LANES)                                                              \
    X(offer_sums, cairn_offer_sums_args, 1)                                                                            \
    X(group_means, cairn_group_means_args, 1)                                                                          \
    X(standardise, cairn_standardise_args, CAIRN_LANES)                                                                \
    X(standardise_grad, cairn_standardise_args, CAIRN_LANES)                                                           \
    X(layer_norm, cairn_layer_norm_args, 1)                                                                            \
    X(layer_norm_grad, cairn_layer_norm_args, 1)                                                                       \
    X(resample, cairn_resample_args, (CAIRN_RESAMPLE_PACKS * CAIRN_LANES))                                             \
    X(bicubic, cairn_bicubic_args, CAIRN_LANES)                                                                        \
    X(max_pool, cairn_max_pool_args, CAIRN_LANES)                                                                      \
    X(max_pool_grad, cairn_max_pool_args, CAIRN_LANES)                                                                 \
    X(lookup, cairn_lookup_args, 1)                                                                                    \
    X(lookup_grad, cairn_lookup_args, 1)                                                                               \
    X(lookup_shift_grad, cairn_lookup_args, 1)                                                                         \
    X(lookup_left_grad, cairn_lookup_args, CAIRN_LANES)                                                                \
    X(lookup_right_grad, cairn_lookup_args, CAIRN_LANES)                                                               \
    X(coordinates, cairn_flow_lookup_args, 1)                                                                          \
    X(fetch_square, cairn_flow_lookup_args, 1)                                                                         \
    X(return_square, cairn_flow_lookup_args, 1)                                                                        \
    X(blend, cairn_flow_lookup_args, 1)                                                                                \
    X(blend_square_grad, cairn_flow_lookup_args, 1)                                                                    \
    X(blend_flow_grad, cairn_flow_lookup_args, 1)                                                                      \
    X(convex_upsample, cairn_convex_args, CAIRN_LANES)                                                                 \
    X(convex_logits_grad, cairn_convex_args, CAIRN_LANES)                                                              \
    X(convex_owe, cairn_convex_args, 1)                                                                                \
    X(convex_collect, cairn_convex_args, 1)                                                                            \
    X(rotary, cairn_rotary_args, CAIRN_LANES)                                                                          \
    X(move_heads, cairn_heads_args, CAIRN_LANES)                                                                       \
    X(softmax, cairn_softmax_args, CAIRN_WHOLE_ROW)                                                                    \
    X(softmax_grad, cairn_softmax_args, CAIRN_WHOLE_ROW)                                                               \
    X(row_softmax, cairn_row_softmax_args, CAIRN_WHOLE_ROW)                                                            \
    X(row_softmax_grad, cairn_row_softmax_args, CAIRN_WHOLE_ROW)                                                       \
    X(label_cost, cairn_classes_args, CAIRN_WHOLE_ROW)                                                                 \
    X(label_cost_grad, cairn_classes_args, CAIRN_WHOLE_ROW)                                                            \
    X(argmax, cairn_classes_args, CAIRN_WHOLE_ROW)                                                                     \
    X(permute, cairn_permute_args, CAIRN_LANES)                                                                        \
    X(read, cairn_read_args, CAIRN_LANES)                                                                              \
    X(read_place_grad, cairn_read_args, 1)                                                                             \
    X(read_map_grad, cairn_read_args, CAIRN_WHOLE_ROW)                                                                 \
    X(clear_padding, cairn_clear_padding_args, CAIRN_LANES)                                                            \
    X(sinkhorn_copy, cairn_sinkhorn_args, CAIRN_LANES)                                                                 \
    X(sinkhorn_step, cairn_sinkhorn_args, CAIRN_WHOLE_ROW)                                                             \
    X(sinkhorn_result, cairn_sinkhorn_args, 1)                                                                         \
    X(sinkhorn_seed, cairn_sinkhorn_args, CAIRN_WHOLE_ROW)                                                             \
    X(sinkhorn_back, cairn_sinkhorn_args, CAIRN_WHOLE_ROW)                                                             \
    X(sinkhorn_gather, cairn_sinkhorn_args, 1)                                                                         \
    X(best_partners, cairn_assignment_args, CAIRN_LANES)                                                               \
    X(mutual_matches, cairn_assignment_args, 1)                                                                        \
    X(true_assignment, cairn_assignment_args, 1)                                                                       \
    X(place_vertices, cairn_render_args, 1)                                                                            \
    X(bound_faces, cairn_render_args, 1)                                                                               \
    X(sort_faces, cairn_render_args, CAIRN_WHOLE_ROW)                                                                  \
    X(draw_tiles, cairn_render_args, 1)                                                                                \
    X(shade, cairn_render_args, 1)                                                                                     \
    X(collect, cairn_collect_args, CAIRN_LANES)                                                                        \
    X(collect_fixed, cairn_collect_args, CAIRN_LANES)                                                                  \
    X(unfix, cairn_unfix_args, 1)                                                                                      \
    X(total_loss, cairn_total_loss_args, 1)                                                                            \
    X(inspect, cairn_inspect_args, CAIRN_LANES)                                                                        \
    X(lap, cairn_lap_args, 1)                                                                                          \
    X(sum_squares, cairn_squares_args, CAIRN_LANES)                                                                    \
    X(judge, cairn_judge_args, 1)                                                                                      \
    X(track, cairn_track_args, 1)                                                                                      \
    X(adam, cairn_adam_args, CAIRN_LANES)                                                                              \
    X(sgd, cairn_sgd_args, CAIRN_LANES)

#define CAIRN_LOOP_NUMBER(name, arguments, lanes) CAIRN_LOOP_##name,
typedef enum { CAIRN_LOOPS(CAIRN_LOOP_NUMBER) CAIRN_LOOP_COUNT } cairn_loop;

#define CAIRN_LOOP_MEMBER(name, arguments, lanes) arguments name;
typedef struct cairn_launch cairn_launch;
struct cairn_launch {
    cairn_loop loop;
    int64_t rows, columns; /* both positive */
    union {
        CAIRN_LOOPS(CAIRN_LOOP_MEMBER)
    } args;
};

/* Items are numbered row by row. */
CAIRN_SHARED int64_t cairn_items_in_row(const cairn_launch *launch, int lanes) {
    return (launch->columns + lanes - 1) / lanes;
}

CAIRN_SHARED cairn_item cairn_item_at(const cairn_launch *launch, int lanes, int64_t row, int64_t place) {
    cairn_item item = {row, place * lanes, (int)cairn_min(lanes, launch->columns - place * lanes)};
    return item;
}
