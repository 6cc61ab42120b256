/* The heads that look at one box at a time. */
#include "models/maskrcnn/maskrcnn.h"

#include <math.h>

enum { BOX_BINS = 7, MASK_BINS = MASKRCNN_MASK_SIDE / 2 };

#define LEAST_SIDE 1e-2F

/* A box of 224 pixels reads P4, so one of 112 is the first to leave P2. The margin puts a box of just that size on the
 * coarser level, however its area was rounded. */
static nn_tensor *pool(const maskrcnn_features *features, nn_tensor *boxes, int bins) {
    nn_roi_opts opts = {bins, bins, .samples = 2, .scale = 0.25F};
    return nn_roi_align_pyramid(features->levels, MASKRCNN_STAGES, boxes, opts, 112 * exp2f(-1e-6F));
}

maskrcnn_verdicts maskrcnn_box_head(nn_scope m, const maskrcnn_config *config, const maskrcnn_features *features,
                                    nn_tensor *boxes) {
    int64_t batch = nn_dim(boxes, NN_BATCH), count = nn_dim(boxes, 1), classes = config->num_classes.value;
    nn_tensor *x = nn_permute(pool(features, boxes, BOX_BINS), "rhwc", "rchw");
    x = nn_reshape(x, CAIRN_SHAPE(1, batch, count, (int64_t)config->fpn_channels * BOX_BINS * BOX_BINS));
    nn_linear_opts hidden = {.out = config->representation_size};
    x = nn_relu(nn_linear(m, "box_head.fc6", x, hidden));
    x = nn_relu(nn_linear(m, "box_head.fc7", x, hidden));
    nn_tensor *logits = nn_linear(m, "box_predictor.cls_score", x, (nn_linear_opts){.out = classes});
    nn_tensor *deltas = nn_linear(m, "box_predictor.bbox_pred", x, (nn_linear_opts){.out = 4 * classes});
    return (maskrcnn_verdicts){nn_reshape(nn_float(logits), CAIRN_SHAPE(batch, count, classes)),
                               nn_reshape(nn_float(deltas), CAIRN_SHAPE(batch, count, classes, 4))};
}

nn_tensor *maskrcnn_of_label(nn_tensor *x, nn_tensor *labels) {
    int64_t boxes = nn_count(labels), classes = nn_dim(x, 2);
    return nn_gather(nn_reshape(x, CAIRN_SHAPE(boxes, classes, nn_count(x) / (boxes * classes))),
                     nn_reshape(labels, CAIRN_SHAPE(boxes, 1)));
}

/* The CPU's convolutions skip what is all zeros, and a bias would spoil that for the next. */
static nn_tensor *clear_padded_maps(nn_tensor *maps, maskrcnn_objects objects) {
    cairn_shape lists = CAIRN_SHAPE(nn_dim(objects.boxes, NN_BATCH), nn_dim(objects.boxes, 1),
                                    nn_count(maps) / nn_count(objects.labels));
    return nn_reshape(nn_clear_padding(nn_reshape(maps, lists), objects.count), maps->shape);
}

nn_tensor *maskrcnn_mask_head(nn_scope m, const maskrcnn_config *config, const maskrcnn_features *features,
                              maskrcnn_objects objects) {
    m.conv_init = NN_INIT_KAIMING_OUT;
    int64_t batch = nn_dim(objects.boxes, NN_BATCH), count = nn_dim(objects.boxes, 1),
            classes = config->num_classes.value;
    nn_conv_opts same = {.out = config->fpn_channels, .kernel = 3, .pad = 1, .zero_bias = true};
    nn_tensor *x = pool(features, objects.boxes, MASK_BINS);
    for (int layer = 0; layer < MASKRCNN_MASK_LAYERS; layer++)
        x = clear_padded_maps(nn_relu(nn_conv2d(nn_child(m, "mask_head.%d", layer), "0", x, same)), objects);
    x = nn_relu(nn_conv_transposed2d(m, "mask_predictor.conv5_mask", x,
                                     (nn_conv_opts){.out = config->fpn_channels, .kernel = 2}));
    x = nn_conv2d(m, "mask_predictor.mask_fcn_logits", x, (nn_conv_opts){.out = classes, .kernel = 1});
    x = nn_reshape(nn_permute(x, "rhwc", "rchw"),
                   CAIRN_SHAPE(batch, count, classes, MASKRCNN_MASK_SIDE, MASKRCNN_MASK_SIDE));
    x = nn_reshape(maskrcnn_of_label(x, objects.labels),
                   CAIRN_SHAPE(batch, count, MASKRCNN_MASK_SIDE, MASKRCNN_MASK_SIDE));
    return nn_clear_padding(nn_float(x), objects.count);
}

/* From [N, R, classes, width] to a list for each image and class but the background: [N (classes - 1), R, width]. */
static nn_tensor *by_class(nn_tensor *x) {
    int64_t batch = nn_dim(x, NN_BATCH), count = nn_dim(x, 1), classes = nn_dim(x, 2) - 1, width = nn_dim(x, 3);
    x = nn_reshape(nn_slice(x, 2, 1, classes), CAIRN_SHAPE(batch, count, classes, width));
    return nn_reshape(nn_permute(x, "nrcx", "ncrx"), CAIRN_SHAPE(batch * classes, count, width));
}

/* The label of each member of those lists. */
static nn_tensor *labels_by_class(nn_tensor *lists) {
    return nn_scale_shift(nn_chunk(nn_coordinates(lists), NN_CHANNELS, 1, 2), 1, 1);
}

static nn_tensor *lengthen(nn_tensor *indices, int64_t length) {
    cairn_shape missing = CAIRN_SHAPE(nn_dim(indices, NN_BATCH), length - nn_dim(indices, 1));
    return missing.dim[1] ? nn_cat(1, indices, nn_fill(indices->graph, missing, -1)) : indices;
}

maskrcnn_detections maskrcnn_detect(const maskrcnn_config *config, nn_extent image, nn_tensor *proposals,
                                    maskrcnn_verdicts verdicts) {
    int64_t batch = nn_dim(proposals, NN_BATCH), count = nn_dim(proposals, 1), classes = config->num_classes.value - 1;
    nn_tensor *boxes = by_class(nn_decode_boxes(verdicts.deltas, proposals, MASKRCNN_BOX_WEIGHTS, image));
    nn_tensor *scores = nn_reshape(by_class(nn_softmax(verdicts.logits)), CAIRN_SHAPE(batch * classes, count));
    nn_tensor *likely = nn_below(nn_scale(scores, -1), -(float)config->box_score_thresh);
    nn_tensor *order = nn_top_k(scores, nn_mul(likely, nn_boxes_at_least(boxes, LEAST_SIDE)), count);
    boxes = nn_gather(boxes, order);
    nn_tensor *kept = nn_suppress(boxes, nn_is_index(order), (float)config->box_nms_thresh);

    cairn_shape all = CAIRN_SHAPE(batch, classes * count);
    boxes = nn_reshape(boxes, CAIRN_SHAPE(batch, classes * count, 4));
    scores = nn_reshape(nn_gather(scores, order), all);
    nn_tensor *labels = nn_reshape(labels_by_class(nn_reshape(scores, CAIRN_SHAPE(batch, classes, count, 1))), all);
    int most = config->box_detections_per_img;
    nn_tensor *best = lengthen(nn_top_k(scores, nn_reshape(kept, all), most), most);
    return (maskrcnn_detections){
        {nn_gather(boxes, best), nn_gather(labels, best), nn_axis_dot(nn_is_index(best), NULL, NN_BATCH)},
        nn_gather(scores, best)};
}
