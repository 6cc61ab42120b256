#include "models/maskrcnn/maskrcnn.h"

static nn_tensor *scale_boxes(nn_tensor *boxes, nn_extent from, nn_extent to) {
    nn_tensor *x = nn_fill(boxes->graph, CAIRN_SHAPE(1), to.width / from.width);
    nn_tensor *y = nn_fill(boxes->graph, CAIRN_SHAPE(1), to.height / from.height);
    return nn_axis_affine(boxes, NN_CHANNELS, nn_cat(0, x, y, x, y), NULL);
}

static void output_detections(cairn_recording *r, const maskrcnn_config *config, const maskrcnn_features *features,
                              nn_tensor *proposals, nn_extent photo) {
    nn_scope heads = nn_child(r->root, "roi_heads");
    maskrcnn_verdicts verdicts = maskrcnn_box_head(heads, config, features, proposals);
    maskrcnn_detections found = maskrcnn_detect(config, features->image, proposals, verdicts);
    nn_tensor *masks = nn_sigmoid(maskrcnn_mask_head(heads, config, features, found.objects));
    nn_output(r, "boxes", scale_boxes(found.objects.boxes, features->image, photo));
    nn_output(r, "scores", found.scores);
    nn_output(r, "labels", nn_cast(found.objects.labels, CAIRN_I32));
    nn_output(r, "mask_probs", nn_clear_padding(masks, found.objects.count));
    nn_output(r, "count", nn_cast(found.objects.count, CAIRN_I32));
}

/* A ResNet's file has no prefix, and torchvision's first COCO weights are from before it wrapped these layers. */
static void name_other_files(nn_scope m) {
    nn_also_stored_as(nn_child(m, "backbone.body"), "");
    nn_also_stored_as(nn_child(m, "rpn.head.conv.0.0"), "rpn.head.conv");
    for (int i = 0; i < MASKRCNN_STAGES; i++) {
        nn_scope inner = nn_child(m, "backbone.fpn.inner_blocks.%d", i),
                 layer = nn_child(m, "backbone.fpn.layer_blocks.%d", i);
        nn_also_stored_as(nn_child(inner, "0"), inner.path);
        nn_also_stored_as(nn_child(layer, "0"), layer.path);
    }
    nn_scope masks = nn_child(m, "roi_heads.mask_head");
    for (int i = 0; i < MASKRCNN_MASK_LAYERS; i++)
        nn_also_stored_as(nn_child(masks, "%d.0", i), nn_child(masks, "mask_fcn%d", i + 1).path);
}

static void record(cairn_recording *r, const void *options) {
    const maskrcnn_config *config = options;
    name_other_files(r->root);
    nn_tensor *image = nn_input(r, "image");
    nn_extent photo = maskrcnn_extent_of(image);
    maskrcnn_features features = maskrcnn_backbone(nn_child(r->root, "backbone"), config, image);
    maskrcnn_regions regions = maskrcnn_propose(nn_child(r->root, "rpn"), config, &features);
    if (r->mode != CAIRN_PREDICT) {
        nn_tensor *count = nn_input(r, "count");
        nn_tensor *boxes = scale_boxes(nn_clear_padding(nn_input(r, "boxes"), count), photo, features.image);
        maskrcnn_loss(r, config, &features, regions, (maskrcnn_objects){boxes, nn_input(r, "labels"), count});
    }
    if (r->mode != CAIRN_TRAIN)
        output_detections(r, config, &features, regions.proposals, photo);
}

static bool check_batch(const void *options, const cairn_fields *batch, cairn_error *error) {
    const maskrcnn_config *config = options;
    const cairn_array *labels = cairn_fields_find(batch, "labels");
    for (int64_t i = 0; labels && labels->data && i < cairn_shape_count(labels->shape); i++) {
        int label = ((const int32_t *)labels->data)[i];
        if (label >= config->num_classes.value)
            return cairn_refuse(error,
                                "the data has the label %d, but model.num_classes is %d, with the background\n"
                                "  set model.num_classes to the highest label plus 1",
                                label, config->num_classes.value);
    }
    return true;
}

static const char *memory_advice(const void *options) {
    (void)options;
    return "model.min_size and model.max_size set the size that images are scaled to";
}

const cairn_model cairn_model_maskrcnn = {
    .component = {.name = "maskrcnn",
                  .summary = "Objects' classes, boxes and masks (He et al., 2017)",
                  .options = maskrcnn_options,
                  .config_size = sizeof(maskrcnn_config),
                  .check = maskrcnn_check_options},
    .task = &cairn_task_detection,
    .record = record,
    .check_batch = check_batch,
    .memory_advice = memory_advice,
    .classes_option = "num_classes",
    /* No proposal passes that threshold, so the heads see only the true boxes: rounding would reorder the others. */
    .miniature =
        (const char *const[]){"model.backbone_blocks=[1,1,1,1]", "model.backbone_width=4", "model.fpn_channels=8",
                              "model.representation_size=16", "model.freeze_bn=true", "model.min_size=32",
                              "model.max_size=64", "model.rpn_score_thresh=1", "model.rpn_pre_nms_top_n_train=16",
                              "model.box_batch_size_per_image=8", "optimizer.lr=1e-5", "dataloader.batch_size=2", NULL},
};
