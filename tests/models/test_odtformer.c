#include "tests/support/network.h"

#include "core/random.h"
#include "models/odtformer/odtformer.h"

enum { HEIGHT = 37, WIDTH = 70 };

static const cairn_model *model(void) {
    return test_model("odtformer");
}

static odt_config published(void) {
    odt_config config = {0};
    cairn_options_preset(model()->component.options, &config);
    return config;
}

static odt_config small(void) {
    odt_config config = published();
    config.backbone.feat_dim = config.decoder_layer.d_model = 18;
    config.decoder_layer.ff_dim = 7;
    config.decoder_layer.num_heads = 3;
    config.decoder_layer.num_points = 2;
    config.num_decoder_layers.at[0] = 2;
    return config;
}

static cairn_occupancy scene_of(const cairn_fields *batch, int index) {
    cairn_fields sample = cairn_fields_sample(batch, index);
    return cairn_occupancy_view(&sample, NULL);
}

static cairn_fields random_batch(cairn_test *test, int samples) {
    cairn_fields batch = cairn_batch_shapes(cairn_occupancy_shapes(HEIGHT, WIDTH, true), samples);
    expect_ok(test, cairn_fields_allocate(&batch, &test->arena, &test->error));
    cairn_random stream = cairn_random_named(0, "batch");
    for (int index = 0; index < samples; index++) {
        cairn_occupancy scene = scene_of(&batch, index);
        for (int i = 0; i < 6; i++)
            scene.roi[i] = (float)published().roi_scale.at[i];
        for (int view = 0; view < ODT_VIEWS; view++) {
            for (int i = 0; i < 3 * HEIGHT * WIDTH; i++)
                scene.image[view][i] = (uint8_t)cairn_random_bits(&stream);
            *scene.camera[view] = (cairn_pinhole){WIDTH, HEIGHT, 41, 43, 35, 18};
            *scene.pose[view] = (cairn_extrinsics){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {-0.5F * (float)view, 0, 0}};
        }
        for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++)
            for (int i = 0; i < cairn_voxel_count(level); i++)
                scene.truth[level][i] = i % (3 + index + level) == 0;
    }
    return batch;
}

static const float *values_of(cairn_network *network, const char *name) {
    return cairn_network_params(network)->values + network_entry(network, name)->offset;
}

TEST(the_default_is_the_published_architecture_with_its_unused_weights) {
    odt_config config = published();
    cairn_network *network = test_network(test, model(), &config, false);
    const cairn_params *params = cairn_network_params(network);
    cairn_fields batch = random_batch(test, 1);
    expect_ok(test,
              cairn_network_plan(network, CAIRN_TRAIN, &batch, &test->arena, &(cairn_network_cost){0}, &test->error));
    int64_t unused = 0;
    for (int i = 0; i < params->entries.count; i++)
        if (params->entries.at[i]->kind == CAIRN_WEIGHT && !params->entries.at[i]->trained)
            unused += params->entries.at[i]->count;
    assert_int_equal(cairn_params_weight_count(params), 7620828);
    assert_int_equal(unused, 1281512);
    cairn_network_free(network);
}

#define FIRST_LAYER "deform_decoders.0.layers.0."

TEST(weights_start_as_published_and_the_layers_as_copies) {
    odt_config config = small();
    cairn_network *network = test_network(test, model(), &config, true);
    expect_near(network_deviation(network, "deconv3.0.weight") * sqrt(3.0 * 32 * 216), 1, 0.01);
    expect_near(network_deviation(network, "deconv3.3.weight") * sqrt(3.0 * 32 * 27), 1, 0.02);
    expect_near(network_deviation(network, FIRST_LAYER "self_attn.in_proj_weight") / sqrt(2.0 / (18 + 54)), 1, 0.06);
    expect(network_deviation(network, FIRST_LAYER "cross_attn.offset_sampler.offset_sampler.weight") == 0);
    expect(network_deviation(network, FIRST_LAYER "cross_attn.offset_sampler.offset_sampler.bias") > 0.5);
    expect(network_deviation(network, FIRST_LAYER "cross_attn.deform_attn.attention_weights.bias") == 0);
    assert_memory_equal(values_of(network, FIRST_LAYER "linear1.weight"),
                        values_of(network, "deform_decoders.0.layers.1.linear1.weight"), sizeof(float[7][18]));
    cairn_network_free(network);
}

/* A step's random draws are the same each time, so dropout is part of what is checked. */
TEST(the_gradient_is_true_with_dropout_bce_and_no_stand_in_for_unseen_queries) {
    odt_config config = small();
    config.use_ooi_embed = false;
    config.loss = ODT_BCE_LOSS;
    cairn_network *network = test_network(test, model(), &config, true);
    expect(!cairn_params_find(cairn_network_params(network), "deform_decoders.0.ooi_embed"));
    cairn_fields batch = random_batch(test, 2);
    expect_loss_follows_gradient(test, network, &batch, 1e-4);
    cairn_network_free(network);
}

static double plain_loss(const odt_config *config, const cairn_fields *batch, const cairn_fields *outputs) {
    double loss = 0;
    for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++) {
        const cairn_array *truth = cairn_fields_find(batch, cairn_voxel_grid_names[level]);
        const float *predicted = cairn_fields_data(outputs, cairn_occupancy_names[level]);
        double both = 1, either = 1, surprise = 0;
        int64_t count = cairn_shape_count(truth->shape);
        for (int64_t i = 0; i < count; i++) {
            double p = predicted[i], g = ((const uint8_t *)truth->data)[i];
            both += p * g;
            either += p + g - p * g;
            surprise -= log(g ? p : 1 - p) / (double)count;
        }
        loss += config->loss_weights.at[level] * (config->loss == ODT_IOU_LOSS ? 1 - both / either : surprise);
    }
    return loss;
}

TEST(both_losses_are_taken_over_the_whole_batch) {
    odt_config config = small();
    cairn_fields batch = random_batch(test, 2);
    for (config.loss = ODT_IOU_LOSS; config.loss <= ODT_BCE_LOSS; config.loss++) {
        cairn_network *network = test_network(test, model(), &config, true);
        cairn_result result = network_run(test, network, CAIRN_EVALUATE, &batch);
        expect_near(result.loss_sum / result.loss_count, plain_loss(&config, &batch, &result.outputs), 1e-6);
        cairn_network_free(network);
    }
}

TEST(mixed_precision_keeps_the_geometry_and_the_loss_in_float32) {
    static const char *const narrow[] = {"read", "depthwise", NULL};
    static const char *const wide[] = {"logit", "sine", "divide", "softmax", "layer_norm", "read_place_grad", NULL};
    odt_config config = small();
    cairn_fields batch = random_batch(test, 1);
    expect_op_formats(test, model(), &config, &batch, (test_op_formats){narrow, wide});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(the_default_is_the_published_architecture_with_its_unused_weights),
        TEST_CASE(weights_start_as_published_and_the_layers_as_copies),
        TEST_CASE(the_gradient_is_true_with_dropout_bce_and_no_stand_in_for_unseen_queries),
        TEST_CASE(both_losses_are_taken_over_the_whole_batch),
        TEST_CASE(mixed_precision_keeps_the_geometry_and_the_loss_in_float32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
