#include "tests/support/network.h"

#include "core/random.h"
#include "models/neuflow/neuflow.h"
#include "tasks/flow/flow.h"

#include <sys/param.h>

static const cairn_model *model(void) {
    return test_model("neuflow");
}

static neuflow_config published(void) {
    neuflow_config config = {0};
    cairn_options_preset(model()->component.options, &config);
    return config;
}

/* No two widths are equal, so that none can stand in for another. */
static neuflow_config small(void) {
    neuflow_config config = published();
    config.train_iters_s16 = config.train_iters_s8 = config.iters_s8 = 1;
    config.feature_dim_s16 = 12;
    config.feature_dim_s8 = 10;
    config.feature_dim_s1 = 9;
    config.context_dim_s16 = 7;
    config.context_dim_s8 = 6;
    config.iter_context_dim_s16 = 5;
    config.iter_context_dim_s8 = 3;
    return config;
}

static cairn_flow first_sample(const cairn_fields *batch) {
    cairn_fields sample = cairn_fields_sample(batch, 0);
    return cairn_flow_view(&sample);
}

static cairn_fields random_batch(cairn_test *test, int64_t samples, int height, int width) {
    cairn_fields batch = cairn_batch_shapes(cairn_flow_shapes(height, width), samples);
    expect_ok(test, cairn_fields_allocate(&batch, &test->arena, &test->error));
    cairn_flow pairs = first_sample(&batch);
    cairn_random stream = cairn_random_named(0, "batch");
    for (int64_t i = 0; i < 3 * samples * height * width; i++) {
        pairs.image1[i] = (uint8_t)cairn_random_bits(&stream);
        pairs.image2[i] = (uint8_t)cairn_random_bits(&stream);
        pairs.flow[i * 2 / 3] = (float)cairn_random_uniform(&stream, 100, 110);
        pairs.valid[i / 3] = i / 3 % 4 != 1;
    }
    return batch;
}

static const float *predict(cairn_test *test, cairn_network *network, const cairn_fields *batch) {
    cairn_result result = network_run(test, network, CAIRN_PREDICT, batch);
    cairn_shape shape = batch->at[0].shape;
    shape.dim[3] = 2;
    expect(result.outputs.count == 1 && cairn_shape_equal(result.outputs.at[0].shape, shape));
    return result.outputs.at[0].data;
}

TEST(the_default_is_the_published_architecture) {
    neuflow_config config = published();
    cairn_network *network = test_network(test, model(), &config, false);
    assert_int_equal(cairn_params_weight_count(cairn_network_params(network)), 9029536);
    assert_string_equal(cairn_shape_text(network_entry(network, "refine_s8.conv1.conv.weight")->shape).text,
                        "128x212x3x3");
    assert_string_equal(cairn_shape_text(network_entry(network, "cross_attn_s16.layers.1.mlp.2.weight")->shape).text,
                        "192x384");
    cairn_network_free(network);
}

TEST(weights_start_xavier_and_biases_as_in_pytorch) {
    neuflow_config config = small();
    cairn_network *network = test_network(test, model(), &config, true);
    expect_near(network_deviation(network, "upsample_s8.conv2.weight") / sqrt(2.0 / (9 * (256 + 512))), 1, 0.01);
    expect_near(network_deviation(network, "cross_attn_s16.layers.0.mlp.0.weight") / sqrt(2.0 / (38 + 38)), 1, 0.05);
    expect_near(network_deviation(network, "upsample_s8.conv3.bias") * sqrt(3.0 * 512), 1, 0.06);
    cairn_network_free(network);
}

/* With one iteration at each scale, since later ones detach the flow, which differences cannot see. */
TEST(the_gradient_is_true_on_a_crop_that_needs_padding) {
    neuflow_config config = small();
    cairn_network *network = test_network(test, model(), &config, true);
    cairn_fields batch = random_batch(test, 2, 27, 45);
    expect_loss_follows_gradient(test, network, &batch, 1e-3);
    cairn_network_free(network);
}

TEST(the_upsampling_guide_counts_a_batch_for_each_fine_iteration) {
    neuflow_config config = small();
    config.train_iters_s8 = 3;
    cairn_network *network = test_network(test, model(), &config, true);
    cairn_fields batch = random_batch(test, 1, 16, 32);
    network_run(test, network, CAIRN_TRAIN, &batch);
    const float *changes = network_gradients(test, network);
    expect_near(changes[network_entry(network, "conv_s8.norm2.num_batches_tracked")->offset] /
                    changes[network_entry(network, "merge_s8.3.num_batches_tracked")->offset],
                3, 0);
    cairn_network_free(network);
}

TEST(the_loss_masks_invalid_and_long_flow_and_divides_by_all_pixels) {
    neuflow_config config = small();
    config.iters_s8 = 2; /* of which only the last is a prediction */
    cairn_network *network = test_network(test, model(), &config, true);
    cairn_fields batch = random_batch(test, 1, 5, 8);
    float *truth = first_sample(&batch).flow;
    truth[0] = 240;
    truth[1] = -320;
    cairn_result result = network_run(test, network, CAIRN_EVALUATE, &batch);
    double sum = 0;
    for (int i = 2; i < 80; i++)
        sum += i / 2 % 4 == 1 ? 0 : fabs((double)((float *)result.outputs.at[0].data)[i] - truth[i]);
    expect_near(result.loss_count, 80, 0);
    expect_near(result.loss_sum / sum, 1, 1e-6);

    config.max_flow = 100;
    cairn_result trained = network_run(test, network, CAIRN_TRAIN, &batch);
    expect(trained.loss_sum == 0 && trained.scores.count == 0);
    cairn_network_free(network);
}

TEST(prediction_keeps_any_size) {
    static const int sizes[][2] = {{1, 1}, {3, 50}, {16, 16}, {33, 17}};
    neuflow_config config = small();
    cairn_network *network = test_network(test, model(), &config, true);
    for (int i = 0; i < CAIRN_COUNT(sizes); i++) {
        cairn_fields batch = random_batch(test, 1, sizes[i][0], sizes[i][1]);
        batch.count = 2; /* no ground truth */
        expect(isfinite(predict(test, network, &batch)[2 * sizes[i][0] * sizes[i][1] - 1]));
    }
    cairn_network_free(network);
}

enum { HEIGHT = 27, WIDTH = 29, PADDED = 32, LEFT = 1 };

/* The prediction must be a window of that for frames whose edges were repeated by hand, `top` rows of them above. */
static void expect_padding(cairn_test *test, cairn_network *network, const cairn_fields *batch, int top) {
    cairn_fields padded = random_batch(test, 1, PADDED, PADDED);
    for (int64_t i = 0; i < (int64_t)PADDED * PADDED; i++) {
        int64_t y = MIN(MAX(i / PADDED - top, 0), HEIGHT - 1), x = MIN(MAX(i % PADDED - LEFT, 0), WIDTH - 1);
        for (int frame = 0; frame < 2; frame++)
            memcpy((uint8_t *)padded.at[frame].data + 3 * i, (uint8_t *)batch->at[frame].data + 3 * (y * WIDTH + x), 3);
    }
    const float *flow = predict(test, network, batch), *whole = predict(test, network, &padded);
    for (int64_t y = 0; y < HEIGHT; y++)
        assert_memory_equal(flow + 2 * y * WIDTH, whole + 2 * ((top + y) * PADDED + LEFT), sizeof(float) * 2 * WIDTH);
}

TEST(padding_is_split_unless_the_sample_asks_for_it_below) {
    neuflow_config config = small();
    cairn_network *network = test_network(test, model(), &config, true);
    cairn_fields batch = random_batch(test, 1, HEIGHT, WIDTH);
    expect_padding(test, network, &batch, 2);
    expect_ok(test, cairn_flow_pad_below(&batch, &test->arena, &test->error));
    expect_padding(test, network, &batch, 0);
    cairn_network_free(network);
}

TEST(mixed_precision_keeps_coordinates_correlation_and_flow_in_float32) {
    static const char *const narrow[] = {"conv", "conv_weight_grad", "gelu", "layer_norm", NULL};
    static const char *const wide[] = {"coordinates",     "matmul",        "fetch_square", "blend", "blend_flow_grad",
                                       "convex_upsample", "convex_x_grad", "sub",          "abs",   NULL};
    neuflow_config config = small();
    cairn_fields batch = random_batch(test, 1, 16, 32);
    expect_op_formats(test, model(), &config, &batch, (test_op_formats){narrow, wide});
}

/* With no features and no refinement, every cell matches the middle of the frame. bf16 would miss it by pixels. */
TEST(in_bf16_a_long_flow_keeps_its_fraction) {
    enum { CELLS = 100 };
    neuflow_config config = small();
    cairn_network *network = cairn_network_create(model(), &config, test_backend(), CAIRN_BF16, &test->error);
    cairn_params *params = cairn_network_params(network);
    expect_ok(test, cairn_params_initialise(params, 7, &test->error));
    memset(params->values, 0, cairn_params_bytes(params));
    params->values[network_entry(network, "refine_s16.conv3.bias")->offset] = 1.0F / 64;
    test_send_params(test, params, NULL);
    cairn_fields batch = random_batch(test, 1, 16, 16 * CELLS);
    /* Each pixel is the mean of 3x3 fine cells, of which one row lies outside; these are in columns 1 to 3. */
    double cells = (CELLS - 1) / 2.0 - 2.0 / 3 + 1.0 / 64;
    expect_near(predict(test, network, &batch)[32], 16 * cells * 2 / 3, 0.01);
    cairn_network_free(network);
}

TEST(nan_in_the_backbone_reaches_the_prediction) {
    neuflow_config config = small();
    cairn_network *network = test_network(test, model(), &config, true);
    cairn_network_params(network)->values[network_entry(network, "backbone.block_16_1.norm1.bias")->offset] = NAN;
    cairn_fields batch = random_batch(test, 1, 5, 8);
    expect(isnan(*predict(test, network, &batch)));
    cairn_network_free(network);
}

TEST(the_memory_for_prediction_grows_no_faster_than_the_frame) {
    neuflow_config config = small();
    cairn_fields frame = cairn_batch_shapes(cairn_flow_shapes(1024, 1024), 1);
    cairn_fields fourfold = cairn_batch_shapes(cairn_flow_shapes(2048, 2048), 1);
    expect(test_workspace_bytes(test, model(), &config, CAIRN_PREDICT, &fourfold) <=
           test_workspace_bytes(test, model(), &config, CAIRN_PREDICT, &frame) * 21 / 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(the_default_is_the_published_architecture),
        TEST_CASE(weights_start_xavier_and_biases_as_in_pytorch),
        TEST_CASE(the_gradient_is_true_on_a_crop_that_needs_padding),
        TEST_CASE(the_upsampling_guide_counts_a_batch_for_each_fine_iteration),
        TEST_CASE(the_loss_masks_invalid_and_long_flow_and_divides_by_all_pixels),
        TEST_CASE(prediction_keeps_any_size),
        TEST_CASE(padding_is_split_unless_the_sample_asks_for_it_below),
        TEST_CASE(mixed_precision_keeps_coordinates_correlation_and_flow_in_float32),
        TEST_CASE(in_bf16_a_long_flow_keeps_its_fraction),
        TEST_CASE(nan_in_the_backbone_reaches_the_prediction),
        TEST_CASE(the_memory_for_prediction_grows_no_faster_than_the_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
