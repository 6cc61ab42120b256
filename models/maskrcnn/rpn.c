/* The region proposal network (Ren et al., 2015). */
#include "models/maskrcnn/maskrcnn.h"

#include <math.h>

#define LEAST_SIDE 1e-3F

static nn_anchor_grid grid_of(const maskrcnn_config *config, const maskrcnn_features *features, int level) {
    static const double aspect_ratios[] = {0.5, 1, 2};
    const nn_tensor *map = features->levels[level];
    nn_anchor_grid grid = {.stride_x = (int)features->padded.width / (int)nn_dim(map, NN_COLUMNS),
                           .stride_y = (int)features->padded.height / (int)nn_dim(map, NN_ROWS)};
    int sizes = config->anchor_sizes.count / MASKRCNN_LEVELS;
    for (int ratio = 0; ratio < CAIRN_COUNT(aspect_ratios); ratio++)
        for (int i = 0; i < sizes; i++) {
            double half = config->anchor_sizes.at[level * sizes + i] / 2.0, stretch = sqrt(aspect_ratios[ratio]);
            grid.shapes[grid.count++] = (nn_anchor_shape){(float)rint(half / stretch), (float)rint(half * stretch)};
        }
    return grid;
}

/* Its weights start small whatever its width. */
static nn_tensor *conv(nn_scope m, const char *name, nn_tensor *x, int64_t out, int kernel) {
    m = nn_child(m, "%s", name);
    m.graph->module = m.path;
    nn_tensor *weight = nn_weight(m, "weight", CAIRN_SHAPE(out, nn_dim(x, NN_CHANNELS), kernel, kernel),
                                  (cairn_init){CAIRN_INIT_NORMAL, 0.01});
    nn_tensor *bias = nn_weight(m, "bias", CAIRN_SHAPE(out), (cairn_init){CAIRN_INIT_CONSTANT, 0});
    nn_tensor *y = nn_convolve(x, weight, bias, 1, kernel / 2);
    m.graph->module = NULL;
    return y;
}

static maskrcnn_anchors head(nn_scope m, nn_tensor *map, nn_anchor_grid grid) {
    nn_tensor *boxes = nn_anchors(map, &grid), *x = nn_relu(conv(m, "conv.0.0", map, nn_dim(map, NN_CHANNELS), 3));
    nn_tensor *logits = conv(m, "cls_logits", x, grid.count, 1),
              *deltas = conv(m, "bbox_pred", x, (int64_t)4 * grid.count, 1);
    return (maskrcnn_anchors){boxes,
                              nn_reshape(nn_float(logits), CAIRN_SHAPE(nn_dim(boxes, NN_BATCH), nn_dim(boxes, 1))),
                              nn_reshape(nn_float(deltas), boxes->shape)};
}

typedef struct {
    nn_tensor *boxes, *logits, *kept;
} candidates;

static candidates best_of_level(const maskrcnn_config *config, maskrcnn_anchors anchors, nn_extent image) {
    bool training = anchors.boxes->graph->training;
    nn_tensor *best =
        nn_top_k(anchors.logits, NULL, training ? config->rpn_pre_nms_top_n_train : config->rpn_pre_nms_top_n_test);
    nn_tensor *logits = nn_gather(anchors.logits, best);
    nn_tensor *boxes = nn_decode_boxes(nn_gather(anchors.deltas, best), nn_gather(anchors.boxes, best),
                                       MASKRCNN_ANCHOR_WEIGHTS, image);
    nn_tensor *likely = nn_scale_shift(nn_below(nn_sigmoid(logits), (float)config->rpn_score_thresh), -1, 1);
    nn_tensor *eligible = nn_mul(likely, nn_boxes_at_least(boxes, LEAST_SIDE));
    return (candidates){boxes, logits, nn_suppress(boxes, eligible, (float)config->rpn_nms_thresh)};
}

static nn_tensor *append(nn_tensor *so_far, nn_tensor *more) {
    return so_far ? nn_cat(1, so_far, more) : more;
}

maskrcnn_regions maskrcnn_propose(nn_scope m, const maskrcnn_config *config, const maskrcnn_features *features) {
    maskrcnn_anchors all = {0};
    candidates best = {0};
    for (int level = 0; level < MASKRCNN_LEVELS; level++) {
        maskrcnn_anchors own = head(nn_child(m, "head"), features->levels[level], grid_of(config, features, level));
        candidates more = best_of_level(config, own, features->image);
        all = (maskrcnn_anchors){append(all.boxes, own.boxes), append(all.logits, own.logits),
                                 append(all.deltas, own.deltas)};
        best = (candidates){append(best.boxes, more.boxes), append(best.logits, more.logits),
                            append(best.kept, more.kept)};
    }
    int most = m.graph->training ? config->rpn_post_nms_top_n_train : config->rpn_post_nms_top_n_test;
    return (maskrcnn_regions){all, nn_gather(best.boxes, nn_top_k(best.logits, best.kept, most))};
}
