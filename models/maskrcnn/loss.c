#include "models/maskrcnn/maskrcnn.h"

#include <float.h>
#include <sys/param.h>

#define SMOOTH_L1_BETA (1.0F / 9)

enum { OBJECTNESS, RPN_BOX_REG, CLASSIFIER, BOX_REG, MASK, LOSSES };

/* A random few of the candidates, with the positives first. All are zeros in the padding, but for `drawn`. */
typedef struct {
    nn_tensor *drawn, *boxes;
    nn_tensor *real, *positive; /* masks */
    nn_tensor *instance;        /* of the truth; only a positive's means anything */
} sample;

static sample draw(nn_tensor *candidates, maskrcnn_objects truth, nn_match_opts rule, nn_quota quota,
                   const char *purpose) {
    nn_box_matches matches = nn_match_boxes(candidates, truth.boxes, truth.count, rule);
    nn_tensor *negative = nn_mul(matches.negative, nn_boxes_at_least(candidates, FLT_MIN));
    nn_tensor *drawn = nn_sample_balanced(matches.positive, negative, quota, purpose);
    return (sample){drawn, nn_gather(candidates, drawn), nn_is_index(drawn), nn_gather(matches.positive, drawn),
                    nn_gather(matches.instance, drawn)};
}

static nn_tensor *for_each_image(nn_tensor *x) {
    return nn_axis_dot(x, NULL, NN_BATCH);
}

static nn_tensor *binary_cross_entropy(nn_tensor *logits, nn_tensor *truth) {
    return nn_sub(nn_softplus(logits), nn_mul(logits, truth));
}

/* d^2 / (2 beta) within beta, and |d| - beta / 2 beyond. */
static nn_tensor *smooth_l1(nn_tensor *d) {
    nn_tensor *within = nn_clamp(d, -SMOOTH_L1_BETA, SMOOTH_L1_BETA);
    return nn_scale(nn_mul(within, nn_sub(d, nn_scale(within, 0.5F))), 1 / SMOOTH_L1_BETA);
}

static nn_tensor *regression_sums(nn_tensor *deltas, sample s, maskrcnn_objects truth, nn_delta_weights weights) {
    nn_tensor *wanted = nn_encode_boxes(nn_gather(truth.boxes, s.instance), s.boxes, weights);
    nn_tensor *errors = smooth_l1(nn_sub(nn_reshape(deltas, wanted->shape), wanted));
    return for_each_image(nn_clear_padding(errors, for_each_image(s.positive)));
}

static void rpn_losses(const maskrcnn_config *config, maskrcnn_anchors anchors, maskrcnn_objects truth,
                       nn_mean *losses) {
    nn_match_opts rule = {(float)config->rpn_fg_iou_thresh, (float)config->rpn_bg_iou_thresh, .best_too = true};
    sample s = draw(anchors.boxes, truth, rule,
                    maskrcnn_quota(config->rpn_batch_size_per_image, config->rpn_positive_fraction), "anchors");
    nn_tensor *surprise = binary_cross_entropy(nn_gather(anchors.logits, s.drawn), s.positive);
    nn_tensor *errors = regression_sums(nn_gather(anchors.deltas, s.drawn), s, truth, MASKRCNN_ANCHOR_WEIGHTS);
    nn_tensor *counts = for_each_image(s.real);
    losses[OBJECTNESS] =
        (nn_mean){"loss_objectness", nn_axis_dot(surprise, s.real, NN_BATCH), counts, config->objectness_alpha};
    losses[RPN_BOX_REG] = (nn_mean){"loss_rpn_box_reg", errors, counts, config->rpn_box_reg_alpha};
}

static void box_losses(const maskrcnn_config *config, maskrcnn_verdicts verdicts, sample s, nn_tensor *labels,
                       maskrcnn_objects truth, nn_mean *losses) {
    nn_tensor *surprise = nn_cross_entropy(verdicts.logits, labels), *counts = for_each_image(s.real);
    nn_tensor *errors = regression_sums(maskrcnn_of_label(verdicts.deltas, labels), s, truth, MASKRCNN_BOX_WEIGHTS);
    losses[CLASSIFIER] =
        (nn_mean){"loss_classifier", nn_axis_dot(surprise, s.real, NN_BATCH), counts, config->classifier_alpha};
    losses[BOX_REG] = (nn_mean){"loss_box_reg", errors, counts, config->box_reg_alpha};
}

/* The rows that may hold a positive, with zeros in those that do not. */
static nn_tensor *of_positives(nn_tensor *x, sample s, nn_quota quota) {
    return nn_clear_padding(nn_slice(x, 1, 0, MIN(quota.positives, nn_dim(x, 1))), for_each_image(s.positive));
}

static nn_mean mask_loss(const maskrcnn_config *config, nn_tensor *logits, nn_tensor *wanted, nn_tensor *counts) {
    nn_tensor *sums = for_each_image(nn_clear_padding(binary_cross_entropy(logits, wanted), counts));
    return (nn_mean){"loss_mask", nn_scale(sums, 1.0F / (MASKRCNN_MASK_SIDE * MASKRCNN_MASK_SIDE)), counts,
                     config->mask_alpha};
}

void maskrcnn_loss(cairn_recording *r, const maskrcnn_config *config, const maskrcnn_features *features,
                   maskrcnn_regions regions, maskrcnn_objects truth) {
    nn_scope heads = nn_child(r->root, "roi_heads");
    nn_mean losses[LOSSES];
    rpn_losses(config, regions.anchors, truth, losses);

    nn_match_opts rule = {(float)config->box_fg_iou_thresh, (float)config->box_bg_iou_thresh, .best_too = false};
    nn_quota quota = maskrcnn_quota(config->box_batch_size_per_image, config->box_positive_fraction);
    sample s = draw(nn_cat(1, regions.proposals, truth.boxes), truth, rule, quota, "proposals");
    nn_tensor *labels = nn_mul(nn_gather(truth.labels, s.instance), s.positive);
    box_losses(config, maskrcnn_box_head(heads, config, features, s.boxes), s, labels, truth, losses);

    maskrcnn_objects positives = {of_positives(s.boxes, s, quota), of_positives(labels, s, quota),
                                  for_each_image(s.positive)};
    nn_mask_crop crop = {MASKRCNN_MASK_SIDE, (int)features->image.height, (int)features->image.width};
    nn_tensor *wanted =
        nn_crop_masks(nn_stored_input(r, "masks"), of_positives(s.instance, s, quota), positives.boxes, crop);
    losses[MASK] = mask_loss(config, maskrcnn_mask_head(heads, config, features, positives), wanted, positives.count);
    nn_loss_of_means(r, losses, LOSSES);
}
