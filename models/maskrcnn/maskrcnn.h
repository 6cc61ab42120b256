/* Mask R-CNN (He et al., 2017) on a ResNet with a feature pyramid, under torchvision's names.
 *
 * Every list of boxes has a fixed length. Its real boxes come first, and the padding is boxes of zeros. */
#pragma once

#include "kernels/boxes.h"
#include "models/recording.h"

enum {
    MASKRCNN_STAGES = 4, /* of the ResNet. The heads pool from their levels of the pyramid, */
    MASKRCNN_LEVELS = 5, /* and proposals come from one more */
    MASKRCNN_MASK_LAYERS = 4,
    MASKRCNN_MASK_SIDE = 28,
};

typedef struct {
    cairn_optional_int num_classes; /* set by the time that it is recorded */
    int min_size, max_size;

    const char *weights_backbone;
    int trainable_backbone_layers;
    bool freeze_bn;
    double frozen_bn_eps;
    cairn_ints backbone_blocks;
    int backbone_width, fpn_channels, representation_size;

    cairn_ints anchor_sizes;
    int rpn_pre_nms_top_n_train, rpn_pre_nms_top_n_test, rpn_post_nms_top_n_train, rpn_post_nms_top_n_test;
    double rpn_nms_thresh, rpn_score_thresh, rpn_fg_iou_thresh, rpn_bg_iou_thresh, rpn_positive_fraction;
    int rpn_batch_size_per_image;

    double box_fg_iou_thresh, box_bg_iou_thresh, box_positive_fraction, box_score_thresh, box_nms_thresh;
    int box_batch_size_per_image, box_detections_per_img;

    double objectness_alpha, rpn_box_reg_alpha, classifier_alpha, box_reg_alpha, mask_alpha;
} maskrcnn_config;

extern const cairn_option maskrcnn_options[];
bool maskrcnn_check_options(const void *options, cairn_error *error);

static inline nn_quota maskrcnn_quota(int size, double positive_fraction) {
    return (nn_quota){size, (int64_t)(size * positive_fraction)};
}

#define MASKRCNN_ANCHOR_WEIGHTS ((nn_delta_weights){1, 1})
#define MASKRCNN_BOX_WEIGHTS ((nn_delta_weights){10, 5})

static inline nn_extent maskrcnn_extent_of(const nn_tensor *image) {
    return (nn_extent){(float)nn_dim(image, NN_COLUMNS), (float)nn_dim(image, NN_ROWS)};
}

/* What all heads work on. */
typedef struct {
    nn_tensor *levels[MASKRCNN_LEVELS]; /* P2 to P6 */
    nn_extent image, padded;            /* after resizing; all boxes are in these pixels */
} maskrcnn_features;

/* `image` is [N, H, W, 3], from 0 to 255. */
maskrcnn_features maskrcnn_backbone(nn_scope m, const maskrcnn_config *config, nn_tensor *image);

/* For each anchor: its box, the logit of its holding an object, and the deltas to that object. */
typedef struct {
    nn_tensor *boxes, *logits, *deltas;
} maskrcnn_anchors;

typedef struct {
    maskrcnn_anchors anchors; /* of all levels */
    nn_tensor *proposals;
} maskrcnn_regions;

maskrcnn_regions maskrcnn_propose(nn_scope m, const maskrcnn_config *config, const maskrcnn_features *features);

/* [N, R, classes] and [N, R, classes, 4], in float32. */
typedef struct {
    nn_tensor *logits, *deltas;
} maskrcnn_verdicts;

maskrcnn_verdicts maskrcnn_box_head(nn_scope m, const maskrcnn_config *config, const maskrcnn_features *features,
                                    nn_tensor *boxes);

/* Boxes with their classes. `count`, [N], says how many are real. */
typedef struct {
    nn_tensor *boxes, *labels, *count;
} maskrcnn_objects;

/* The logits of each object's own class: float32 [N, R, 28, 28], with zeros in the padding. */
nn_tensor *maskrcnn_mask_head(nn_scope m, const maskrcnn_config *config, const maskrcnn_features *features,
                              maskrcnn_objects objects);

/* From x [N, R, classes, ...], the part of each box's label: [N R, 1, ...]. */
nn_tensor *maskrcnn_of_label(nn_tensor *x, nn_tensor *labels);

typedef struct {
    maskrcnn_objects objects;
    nn_tensor *scores;
} maskrcnn_detections;

maskrcnn_detections maskrcnn_detect(const maskrcnn_config *config, nn_extent image, nn_tensor *proposals,
                                    maskrcnn_verdicts verdicts);

/* It runs both heads on a sample of the proposals. */
void maskrcnn_loss(cairn_recording *r, const maskrcnn_config *config, const maskrcnn_features *features,
                   maskrcnn_regions regions, maskrcnn_objects truth);
