#include "tests/models/stereo_batch.h"
#include "tests/support/network.h"

#include "models/raftstereo/raftstereo.h"
#include "tasks/stereo/stereo.h"

static const cairn_model *model(void) {
    return test_model("RAFTStereo");
}

static raftstereo_config published(void) {
    raftstereo_config config = {0};
    cairn_options_preset(model()->component.options, &config);
    return config;
}

static raftstereo_config small(void) {
    raftstereo_config config = published();
    config.train_iters = config.valid_iters = 2;
    config.base_width = 16;
    config.hidden_dims = (cairn_ints){3, {8, 12, 16}};
    return config;
}

TEST(the_default_is_the_published_architecture) {
    raftstereo_config config = published();
    cairn_network *network = test_network(test, model(), &config, false);
    assert_int_equal(cairn_params_weight_count(cairn_network_params(network)), 11116176);
    assert_string_equal(cairn_shape_text(network_entry(network, "update_block.gru08.convz.weight")->shape).text,
                        "128x384x3x3");
    assert_string_equal(cairn_shape_text(network_entry(network, "cnet.norm1.num_batches_tracked")->shape).text,
                        "scalar");
    assert_ptr_equal(network_entry(network, "cnet.layer2.0.downsample.1.running_var")->alias_of,
                     network_entry(network, "cnet.layer2.0.norm3.running_var"));
    cairn_network_free(network);
}

TEST(encoders_start_kaiming_and_the_rest_as_in_pytorch) {
    raftstereo_config config = small();
    config.base_width = 64;
    cairn_network *network = test_network(test, model(), &config, true);
    expect_near(network_deviation(network, "fnet.layer2.0.conv1.weight") / sqrt(2.0 / (96 * 9)), 1, 0.02);
    expect_near(network_deviation(network, "cnet.outputs08.0.1.weight") / sqrt(2.0 / (16 * 9)), 1, 0.02);
    expect_near(network_deviation(network, "update_block.encoder.conv.weight") * sqrt(3.0 * 128 * 9), 1, 0.02);
    expect_near(network_deviation(network, "cnet.norm1.running_var"), 1, 0);
    cairn_network_free(network);
}

TEST(unused_and_frozen_weights_are_kept_but_not_trained) {
    raftstereo_config config = small();
    config.n_gru_layers = 1;
    cairn_network *network = test_network(test, model(), &config, false);
    cairn_params_find(cairn_network_params(network), "cnet.conv1.weight")->frozen = true;
    cairn_fields batch = random_batch(test, 1, 8, 8);
    cairn_network_cost cost;
    expect_ok(test, cairn_network_plan(network, CAIRN_TRAIN, &batch, &test->arena, &cost, &test->error));
    expect(network_entry(network, "cnet.conv1.bias")->trained && !network_entry(network, "cnet.conv1.weight")->trained);
    expect(!network_entry(network, "update_block.gru32.convq.weight")->trained);
    expect(!network_entry(network, "cnet.layer4.0.conv1.weight")->trained);
    expect(!network_entry(network, "cnet.norm1.running_mean")->trained);
    cairn_network_free(network);
}

/* With one iteration, since the flow is detached between iterations, which differences cannot see. */
TEST(every_option_gives_a_true_gradient) {
    for (int i = 0; i < 4; i++) {
        raftstereo_config config = small();
        config.train_iters = 1;
        config.context_norm = (nn_norm_kind)i;
        config.n_downsample = (int[]){3, 2, 0, 1}[i];
        config.n_gru_layers = (int[]){3, 2, 3, 1}[i];
        config.shared_backbone = i % 2;
        config.slow_fast_gru = i < 2;
        config.corr_implementation = i == 1 ? RAFTSTEREO_NO_VOLUME : RAFTSTEREO_STORED_VOLUME;
        config.corr_levels = 2 + 2 * i;
        config.corr_radius = i;
        cairn_network *network = test_network(test, model(), &config, true);
        cairn_fields batch = random_batch(test, 1, 13, 22);
        expect_loss_follows_gradient(test, network, &batch, 2e-3);
        cairn_network_free(network);
    }
}

TEST(alt_correlation_gives_the_same_loss_and_gradients) {
    raftstereo_config reg = small(), alt = small();
    alt.corr_implementation = RAFTSTEREO_NO_VOLUME;
    cairn_network *a = test_network(test, model(), &reg, true), *b = test_network(test, model(), &alt, true);
    cairn_fields batch = random_batch(test, 2, 8, 36);
    expect_near(network_run(test, a, CAIRN_TRAIN, &batch).loss_sum / network_run(test, b, CAIRN_TRAIN, &batch).loss_sum,
                1, 1e-6);
    expect_near(test_distance(network_gradients(test, a), network_gradients(test, b), cairn_network_params(a)->size), 0,
                1e-4);
    cairn_network_free(a);
    cairn_network_free(b);
}

TEST(mixed_precision_keeps_correlation_disparity_and_loss_in_float32) {
    static const char *const narrow[] = {"conv", "conv_weight_grad", "standardise", "lerp", NULL};
    static const char *const wide[] = {"matmul", "lookup", "lookup_grad", "moments", "convex_upsample", "abs", NULL};
    raftstereo_config config = small();
    cairn_fields batch = random_batch(test, 1, 8, 32);
    expect_op_formats(test, model(), &config, &batch, (test_op_formats){narrow, wide});
}

TEST(training_gives_the_error_of_the_last_iteration) {
    raftstereo_config config = small();
    cairn_network *network = test_network(test, model(), &config, true);
    cairn_fields batch = random_batch(test, 1, 32, 32); /* which neither mode pads */
    cairn_result trained = network_run(test, network, CAIRN_TRAIN, &batch),
                 evaluated = network_run(test, network, CAIRN_EVALUATE, &batch);
    cairn_tally *tally = model()->task->tally_start((cairn_protocol){0}, &test->arena);
    cairn_fields sample = cairn_fields_sample(&batch, 0), outputs = cairn_fields_sample(&evaluated.outputs, 0);
    model()->task->tally_add(tally, &sample, &outputs);
    assert_string_equal(trained.scores.at[0].name, "epe");
    expect_near(trained.scores.at[0].value / model()->task->tally_scores(tally).at[0].value, 1, 1e-5);
    memset(batch.at[3].data, 0, cairn_array_bytes(&batch.at[3]));
    assert_int_equal(network_run(test, network, CAIRN_TRAIN, &batch).scores.count, 0);
    cairn_network_free(network);
}

/* Whatever was sent ahead, a run reads the batch that it is given. */
TEST(a_prefetch_changes_no_result) {
    raftstereo_config config = small();
    config.train_iters = 1;
    config.shared_backbone = true;
    config.n_downsample = 3;
    cairn_network *network = test_network(test, model(), &config, true);
    cairn_fields batches[] = {random_batch(test, 1, 5, 8), random_batch(test, 1, 5, 8), random_batch(test, 2, 9, 8)};
    *(float *)batches[1].at[2].data += 100;
    double losses[CAIRN_COUNT(batches)];
    for (int i = 0; i < CAIRN_COUNT(batches); i++)
        losses[i] = network_run(test, network, CAIRN_TRAIN, &batches[i]).loss_sum;
    static const int plays[][2] = {{0, 1}, {1, 0}, {0, 1}, {2, 0},
                                   {1, 2}, {2, 2}, {0, 0}, {0, 1}}; /* run, then sent ahead */
    for (int i = 0; i < CAIRN_COUNT(plays); i++) {
        cairn_result result;
        expect_ok(test,
                  cairn_network_start_step(network, &batches[plays[i][0]], 0, &(cairn_device_loss){0}, &test->error) &&
                      cairn_network_prefetch(network, &batches[plays[i][1]], &test->error) &&
                      cairn_network_finish_step(network, &result, &test->error));
        expect_near(result.loss_sum, losses[plays[i][0]], 0);
    }
    cairn_network_free(network);
}

TEST(the_loss_is_the_error_over_valid_pixels_below_700) {
    raftstereo_config config = small();
    config.valid_iters = 1;
    cairn_network *network = test_network(test, model(), &config, true);
    cairn_fields batch = random_batch(test, 1, 5, 8);
    float *truth = batch.at[2].data;
    truth[0] = 700;
    cairn_result result = network_run(test, network, CAIRN_EVALUATE, &batch);
    double sum = 0;
    for (int i = 1; i < 40; i++)
        sum += i % 4 == 1 ? 0 : fabs((double)((float *)result.outputs.at[0].data)[i] - truth[i]);
    expect_near(result.loss_count, 29, 0);
    expect_near(result.loss_sum / sum, 1, 1e-6);
    cairn_network_free(network);
}

TEST(prediction_keeps_any_size_and_outlives_the_plan_cache) {
    raftstereo_config config = small();
    config.shared_backbone = true;
    config.n_downsample = 3;
    cairn_network *network = test_network(test, model(), &config, true);
    cairn_fields first = random_batch(test, 1, 1, 1);
    cairn_result before = network_run(test, network, CAIRN_PREDICT, &first);
    for (int64_t size = 2; size < 40; size += 4) {
        cairn_fields batch = random_batch(test, 1, size, 41 - size);
        batch.count = 2; /* no ground truth */
        cairn_result result = network_run(test, network, CAIRN_PREDICT, &batch);
        expect(cairn_shape_equal(result.outputs.at[0].shape, CAIRN_SHAPE(1, size, 41 - size)));
        expect(isfinite(*(float *)result.outputs.at[0].data));
    }
    assert_memory_equal(network_run(test, network, CAIRN_PREDICT, &first).outputs.at[0].data, before.outputs.at[0].data,
                        4);
    cairn_network_free(network);
}

TEST(each_mode_has_its_own_plan_for_a_shape) {
    raftstereo_config config = small();
    config.valid_iters = 1;
    cairn_network *network = test_network(test, model(), &config, true);
    cairn_fields batch = random_batch(test, 1, 5, 8);
    double evaluated = network_run(test, network, CAIRN_EVALUATE, &batch).loss_sum;
    expect(network_run(test, network, CAIRN_TRAIN, &batch).loss_sum != evaluated &&
           cairn_network_params(network)->device_gradients);
    expect_near(network_run(test, network, CAIRN_EVALUATE, &batch).loss_sum, evaluated, 0);
    cairn_network_free(network);
}

TEST(nan_in_an_encoder_reaches_the_prediction) {
    raftstereo_config config = small();
    cairn_network *network = test_network(test, model(), &config, true);
    cairn_network_params(network)->values[network_entry(network, "fnet.conv2.bias")->offset] = NAN;
    cairn_fields batch = random_batch(test, 1, 5, 8);
    cairn_result result = network_run(test, network, CAIRN_EVALUATE, &batch);
    expect(isnan(result.loss_sum) && isnan(*(float *)result.outputs.at[0].data));
    cairn_network_free(network);
}

TEST(images_that_are_too_large_are_refused_with_advice) {
    raftstereo_config config = small();
    config.base_width = 64;
    cairn_network *network = test_network(test, model(), &config, false);
    cairn_fields batch = random_batch(test, 1, 1, 1);
    for (int i = 0; i < batch.count; i++)
        batch.at[i].shape.dim[NN_ROWS] = batch.at[i].shape.dim[NN_COLUMNS] = 8192;
    cairn_network_cost cost;
    expect(!cairn_network_plan(network, CAIRN_TRAIN, &batch, &test->arena, &cost, &test->error));
    expect_contains(test->error.message, "cannot run raftstereo on a batch of 1x8192x8192x3: cnet.conv1: ");
    expect_contains(test->error.message, "smaller images");
    expect_contains(test->error.message, "model.corr_implementation=alt");
    cairn_network_free(network);
}

TEST(evaluation_needs_no_more_memory_for_more_iterations) {
    raftstereo_config few = small(), many = small();
    many.valid_iters = 32;
    few.shared_backbone = many.shared_backbone = true;
    cairn_fields batch = random_batch(test, 1, 128, 128);
    expect(test_workspace_bytes(test, model(), &many, CAIRN_EVALUATE, &batch) <=
           test_workspace_bytes(test, model(), &few, CAIRN_EVALUATE, &batch) * 21 / 20);
}

TEST(a_wide_image_needs_less_memory_with_alt) {
    raftstereo_config reg = small(), alt = small();
    alt.corr_implementation = RAFTSTEREO_NO_VOLUME;
    cairn_fields wide = cairn_batch_shapes(cairn_stereo_shapes(64, 16384), 1);
    expect(test_workspace_bytes(test, model(), &alt, CAIRN_PREDICT, &wide) <
           test_workspace_bytes(test, model(), &reg, CAIRN_PREDICT, &wide) / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(the_default_is_the_published_architecture),
        TEST_CASE(encoders_start_kaiming_and_the_rest_as_in_pytorch),
        TEST_CASE(unused_and_frozen_weights_are_kept_but_not_trained),
        TEST_CASE(every_option_gives_a_true_gradient),
        TEST_CASE(alt_correlation_gives_the_same_loss_and_gradients),
        TEST_CASE(mixed_precision_keeps_correlation_disparity_and_loss_in_float32),
        TEST_CASE(training_gives_the_error_of_the_last_iteration),
        TEST_CASE(a_prefetch_changes_no_result),
        TEST_CASE(the_loss_is_the_error_over_valid_pixels_below_700),
        TEST_CASE(prediction_keeps_any_size_and_outlives_the_plan_cache),
        TEST_CASE(each_mode_has_its_own_plan_for_a_shape),
        TEST_CASE(nan_in_an_encoder_reaches_the_prediction),
        TEST_CASE(images_that_are_too_large_are_refused_with_advice),
        TEST_CASE(evaluation_needs_no_more_memory_for_more_iterations),
        TEST_CASE(a_wide_image_needs_less_memory_with_alt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
