#include "tests/support/network.h"
#include "tests/support/safetensors.h"

#include "core/random.h"
#include "models/maskrcnn/maskrcnn.h"
#include "runner/experiment/weights.h"
#include "tasks/detection/detection.h"

enum { SAMPLES = 3, HEIGHT = 24, WIDTH = 40, ROWS = 3, CLASSES = 4, DETECTIONS = 7, LOSSES = 5 };

static maskrcnn_config *published(cairn_test *test, int classes) {
    maskrcnn_config *config = CAIRN_NEW(&test->arena, maskrcnn_config, 1);
    cairn_options_preset(maskrcnn_options, config);
    config->num_classes = (cairn_optional_int){true, classes};
    return config;
}

static maskrcnn_config *small(cairn_test *test) {
    maskrcnn_config *config = published(test, CLASSES);
    config->min_size = 30;
    config->backbone_blocks = (cairn_ints){4, {1, 1, 1, 1}};
    config->backbone_width = 2;
    config->fpn_channels = config->representation_size = 5;
    config->anchor_sizes = (cairn_ints){10, {8, 12, 16, 20, 24, 28, 32, 36, 40, 44}};
    config->rpn_pre_nms_top_n_train = config->rpn_pre_nms_top_n_test = 20;
    config->box_batch_size_per_image = 16;
    config->box_detections_per_img = DETECTIONS;
    return config;
}

/* Sample i has i objects. */
static cairn_fields scenes(cairn_test *test) {
    cairn_fields batch = cairn_batch_shapes(cairn_detection_shapes(HEIGHT, WIDTH, ROWS, false, false), SAMPLES);
    expect_ok(test, cairn_fields_allocate(&batch, &test->arena, &test->error));
    cairn_random random = cairn_random_named(0, "scenes");
    for (int i = 0; i < SAMPLES; i++) {
        cairn_fields sample = cairn_fields_sample(&batch, i);
        cairn_detection_sample view = cairn_detection_view(&sample);
        for (int at = 0; at < HEIGHT * WIDTH * 3; at++)
            view.image[at] = (uint8_t)cairn_random_bits(&random);
        for (; *view.count < i; ++*view.count) {
            int row = *view.count;
            memcpy(view.boxes[row], (float[]){3 + 15 * (float)row, 2, 17 + 20 * (float)row, 20}, sizeof *view.boxes);
            view.labels[row] = 1 + row;
            memset(cairn_mask_of(&view, row), 1, (size_t)HEIGHT / 2 * WIDTH);
        }
    }
    return batch;
}

static cairn_network *network_of(cairn_test *test, const maskrcnn_config *config) {
    return test_network(test, test_model("maskrcnn"), config, true);
}

static double loss_of(cairn_result result) {
    return result.loss_sum / result.loss_count;
}

TEST(it_has_torchvisions_parameters_and_trains_from_layer2_on) {
    cairn_network *network = test_network(test, test_model("maskrcnn"), published(test, 91), false);
    assert_int_equal(cairn_params_weight_count(cairn_network_params(network)), 44401393);
    cairn_network_free(network);

    cairn_fields batch = scenes(test);
    network = network_of(test, small(test));
    network_run(test, network, CAIRN_TRAIN, &batch);
    expect(!network_entry(network, "backbone.body.layer1.0.conv3.weight")->trained);
    expect(network_entry(network, "backbone.body.layer2.0.conv1.weight")->trained);
    expect(network_entry(network, "backbone.body.layer2.0.bn1.weight")->kind == CAIRN_BUFFER);
    cairn_network_free(network);
}

TEST(the_loss_is_the_weighted_sum_of_the_five_that_are_logged) {
    static const char *const names[] = {"loss_objectness", "loss_rpn_box_reg", "loss_classifier", "loss_box_reg",
                                        "loss_mask"};
    maskrcnn_config *config = small(test);
    double *alphas[] = {&config->objectness_alpha, &config->rpn_box_reg_alpha, &config->classifier_alpha,
                        &config->box_reg_alpha, &config->mask_alpha};
    for (int i = 0; i < LOSSES; i++)
        *alphas[i] = 2 + i;
    cairn_fields batch = scenes(test);
    cairn_network *network = network_of(test, config);
    cairn_result result = network_run(test, network, CAIRN_TRAIN, &batch);
    double sum = 0;
    for (int i = 0; i < LOSSES; i++) {
        const double *mean = cairn_scores_find(&result.scores, names[i]);
        expect(mean && *mean > 0);
        sum += *alphas[i] * *mean;
    }
    expect_near(loss_of(result) / sum, 1, 1e-5);
    cairn_network_free(network);
}

/* Three steps, so that a GPU also captures and repeats them. */
TEST(micro_batches_with_unequal_counts_give_the_gradient_of_the_whole_batch) {
    cairn_fields batch = scenes(test);
    cairn_network *whole = network_of(test, small(test));
    double loss = loss_of(network_run(test, whole, CAIRN_TRAIN, &batch));
    const float *gradients = network_gradients(test, whole);
    for (int micro = 1; micro <= 2; micro++) {
        cairn_network *parts = network_of(test, small(test));
        cairn_network_divide(parts, cairn_portion_of(SAMPLES, micro, micro == 2, 0, 1));
        for (int step = 0; step < 3; step++)
            expect_near(loss_of(network_run(test, parts, CAIRN_TRAIN, &batch)) / loss, 1, 1e-5);
        expect_near(test_distance(network_gradients(test, parts), gradients, cairn_network_params(whole)->size), 0,
                    1e-4);
        cairn_network_free(parts);
    }
    cairn_network_free(whole);
}

TEST(an_image_with_no_objects_teaches_only_the_background) {
    cairn_fields batch = scenes(test), empty = cairn_fields_range(&batch, 0, 1);
    cairn_network *network = network_of(test, small(test));
    cairn_result result = network_run(test, network, CAIRN_TRAIN, &empty);
    const float *gradients = network_gradients(test, network);
    expect_finite(gradients, cairn_network_params(network)->size);
    expect_near(loss_of(result),
                *cairn_scores_find(&result.scores, "loss_objectness") +
                    *cairn_scores_find(&result.scores, "loss_classifier"),
                1e-5);
    expect(gradients[network_entry(network, "roi_heads.box_predictor.cls_score.bias")->offset] < 0);
    expect(gradients[network_entry(network, "rpn.head.cls_logits.bias")->offset] > 0);
    cairn_network_free(network);
}

TEST(rows_after_the_count_change_nothing) {
    cairn_fields batch = scenes(test), second = cairn_fields_sample(&batch, 1);
    cairn_network *network = network_of(test, small(test));
    double loss = network_run(test, network, CAIRN_TRAIN, &batch).loss_sum;
    cairn_detection_sample view = cairn_detection_view(&second);
    memcpy(view.boxes[1], (float[]){20, 4, 36, 20}, sizeof *view.boxes);
    view.labels[1] = 3;
    memset(cairn_mask_of(&view, 1), 1, (size_t)HEIGHT * WIDTH);
    expect_near(network_run(test, network, CAIRN_TRAIN, &batch).loss_sum, loss, 0);
    view.labels[0] = CLASSES;
    expect_error(test, cairn_network_run(network, CAIRN_TRAIN, &batch, &(cairn_result){0}, &test->error),
                 "the data has the label 4, but model.num_classes is 4");
    cairn_network_free(network);
}

TEST(detections_come_best_first_within_the_photo_and_then_zeros) {
    maskrcnn_config *config = small(test);
    config->rpn_post_nms_top_n_test = 2; /* which gives fewer candidates than there are rows */
    cairn_fields batch = scenes(test), last = cairn_fields_range(&batch, SAMPLES - 1, 1);
    cairn_network *network = network_of(test, config);
    cairn_fields outputs = network_run(test, network, CAIRN_PREDICT, &last).outputs;
    const float(*boxes)[4] = cairn_fields_data(&outputs, "boxes"), *scores = cairn_fields_data(&outputs, "scores");
    const float(*masks)[MASKRCNN_MASK_SIDE * MASKRCNN_MASK_SIDE] = cairn_fields_data(&outputs, "mask_probs");
    const int32_t *labels = cairn_fields_data(&outputs, "labels"), *count = cairn_fields_data(&outputs, "count");
    expect(*count >= CLASSES - 1 && *count < DETECTIONS);
    for (int i = 0; i < DETECTIONS; i++) {
        bool real = i < *count;
        expect((scores[i] > 0) == real && (labels[i] > 0) == real && (boxes[i][2] > 0) == real &&
               (masks[i][0] > 0) == real);
        expect(labels[i] < CLASSES && boxes[i][2] <= WIDTH && boxes[i][3] <= HEIGHT &&
               (!i || scores[i] <= scores[i - 1]));
    }
    cairn_network_free(network);
}

TEST(boxes_stay_float32_in_mixed_precision) {
    cairn_fields batch = scenes(test);
    expect_op_formats(
        test, test_model("maskrcnn"), small(test), &batch,
        (test_op_formats){(const char *[]){"conv", "roi_align", NULL},
                          (const char *[]){"decode_boxes", "encode_boxes", "roi_align_grad", "softplus", NULL}});
}

TEST(a_resnets_keys_and_torchvisions_older_ones_find_their_places) {
    static const char *const keys[][2] = {
        {"layer1.0.bn3.bias", "backbone.body.layer1.0.bn3.bias"},
        {"module.backbone.fpn.inner_blocks.2.bias", "backbone.fpn.inner_blocks.2.0.bias"},
        {"backbone.fpn.layer_blocks.0.bias", "backbone.fpn.layer_blocks.0.0.bias"},
        {"rpn.head.conv.bias", "rpn.head.conv.0.0.bias"},
        {"roi_heads.mask_head.mask_fcn4.bias", "roi_heads.mask_head.3.0.bias"},
    };
    cairn_network *network = network_of(test, small(test));
    cairn_params *params = cairn_network_params(network);
    for (int i = 0; i < CAIRN_COUNT(keys); i++) {
        const cairn_param *param = network_entry(network, keys[i][1]);
        const char *header =
            cairn_arena_printf(&test->arena, "{'%s':{'dtype':'F32','shape':[%d],'data_offsets':[0,%d]}}", keys[i][0],
                               (int)param->count, 4 * (int)param->count);
        const char *path =
            test_write_safetensors(test, "w.safetensors", header, (float[8]){7}, (size_t)param->count * sizeof(float));
        expect_ok(test, cairn_weights_load(&test->arena, path, (cairn_weights_rule){.strict = false}, params,
                                           &(cairn_weights_report){0}, &test->error));
        expect_near(params->values[param->offset], 7, 0);
    }
    cairn_network_free(network);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(it_has_torchvisions_parameters_and_trains_from_layer2_on),
        TEST_CASE(the_loss_is_the_weighted_sum_of_the_five_that_are_logged),
        TEST_CASE(micro_batches_with_unequal_counts_give_the_gradient_of_the_whole_batch),
        TEST_CASE(an_image_with_no_objects_teaches_only_the_background),
        TEST_CASE(rows_after_the_count_change_nothing),
        TEST_CASE(detections_come_best_first_within_the_photo_and_then_zeros),
        TEST_CASE(boxes_stay_float32_in_mixed_precision),
        TEST_CASE(a_resnets_keys_and_torchvisions_older_ones_find_their_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
