#include "models/maskrcnn/maskrcnn.h"

#include <math.h>

enum { LARGEST_SIDE = 4096, MOST_BOXES = 20000, MOST_ANCHORS = 1 << 24, WIDEST = 8192 };

#define INT(...) CAIRN_INT(maskrcnn_config, __VA_ARGS__)
#define SHARE(field, value, help) CAIRN_FLOAT(maskrcnn_config, field, value, 0, 1, help)
#define ALPHA(field, help) CAIRN_FLOAT(maskrcnn_config, field, 1, 0, INFINITY, help)

const cairn_option maskrcnn_options[] = {
    CAIRN_OPTIONAL_INT(maskrcnn_config, num_classes, 2, CAIRN_MAX_CLASSES + 1,
                       "with the background; null takes them from the checkpoint or the data"),
    INT(min_size, 480, 1, LARGEST_SIDE, "an image is scaled so that its shorter side has this length"),
    INT(max_size, 640, 1, LARGEST_SIDE, "or its longer side this, if that makes it smaller"),
    CAIRN_OPTIONAL_STRING(maskrcnn_config, weights_backbone, "a ResNet to start from, such as one trained on ImageNet"),
    INT(trainable_backbone_layers, 3, 0, MASKRCNN_STAGES + 1,
        "how many of layer4, layer3, layer2, layer1 and conv1 learn"),
    CAIRN_BOOL(maskrcnn_config, freeze_bn, true,
               "whether the ResNet's batch norms never change; false suits a fresh one"),
    SHARE(frozen_bn_eps, 1e-5, "added to a frozen norm's variance; 0 for torchvision's first COCO weights"),
    CAIRN_INTS(maskrcnn_config, backbone_blocks, (3, 4, 6, 3), 1, 64, "in each of the ResNet's layers"),
    INT(backbone_width, 64, 1, 512, "channels of the ResNet's stem; its last layer has 32 times as many"),
    INT(fpn_channels, 256, 1, WIDEST, "width of the pyramid, the proposal network and the mask head"),
    INT(representation_size, 1024, 1, WIDEST, "width of the box head"),
    CAIRN_INT_ROWS(maskrcnn_config, anchor_sizes, (32, 64, 128, 256, 512), 2, 2 * LARGEST_SIDE,
                   "for each level of the pyramid, in pixels of the scaled image"),
    INT(rpn_pre_nms_top_n_train, 2000, 1, MOST_BOXES, "anchors of each level that may become proposals in training"),
    INT(rpn_pre_nms_top_n_test, 1000, 1, MOST_BOXES, "anchors of each level that may become proposals otherwise"),
    INT(rpn_post_nms_top_n_train, 2000, 1, MOST_BOXES, "proposals of an image in training"),
    INT(rpn_post_nms_top_n_test, 1000, 1, MOST_BOXES, "proposals of an image otherwise"),
    SHARE(rpn_nms_thresh, 0.7, "the IoU above which a proposal suppresses a worse one"),
    SHARE(rpn_score_thresh, 0, "the least score of a proposal"),
    SHARE(rpn_fg_iou_thresh, 0.7, "the IoU with a true box from which an anchor is positive"),
    SHARE(rpn_bg_iou_thresh, 0.3, "the IoU below which an anchor is negative"),
    INT(rpn_batch_size_per_image, 256, 1, MOST_ANCHORS, "anchors that the loss draws"),
    SHARE(rpn_positive_fraction, 0.5, "the most that positives make up of those anchors"),
    SHARE(box_fg_iou_thresh, 0.5, "the IoU with a true box from which a proposal is positive"),
    SHARE(box_bg_iou_thresh, 0.5, "the IoU below which a proposal is negative"),
    INT(box_batch_size_per_image, 512, 1, MOST_ANCHORS, "proposals that the loss draws"),
    SHARE(box_positive_fraction, 0.25, "the most that positives make up of those proposals"),
    SHARE(box_score_thresh, 0.05, "the score that a detection exceeds"),
    SHARE(box_nms_thresh, 0.5, "the IoU above which a detection suppresses a worse one of its class"),
    INT(box_detections_per_img, 100, 1, MOST_BOXES, "the most detections of an image"),
    ALPHA(objectness_alpha, "weight of loss_objectness"),
    ALPHA(rpn_box_reg_alpha, "weight of loss_rpn_box_reg"),
    ALPHA(classifier_alpha, "weight of loss_classifier"),
    ALPHA(box_reg_alpha, "weight of loss_box_reg"),
    ALPHA(mask_alpha, "weight of loss_mask"),
    {0},
};

static bool check_sampling(const char *part, double positive, double negative, nn_quota quota, cairn_error *error) {
    if (negative > positive || positive == 0)
        return cairn_refuse(error,
                            "model.%s_fg_iou_thresh is %g, but must be above 0 and at least model.%s_bg_iou_thresh, %g",
                            part, positive, part, negative);
    return quota.positives || cairn_refuse(error,
                                           "model.%s_batch_size_per_image times model.%s_positive_fraction is below 1, "
                                           "so no object would be learnt\n  raise either",
                                           part, part);
}

bool maskrcnn_check_options(const void *options, cairn_error *error) {
    const maskrcnn_config *c = options;
    return check_sampling("rpn", c->rpn_fg_iou_thresh, c->rpn_bg_iou_thresh,
                          maskrcnn_quota(c->rpn_batch_size_per_image, c->rpn_positive_fraction), error) &&
           check_sampling("box", c->box_fg_iou_thresh, c->box_bg_iou_thresh,
                          maskrcnn_quota(c->box_batch_size_per_image, c->box_positive_fraction), error);
}
