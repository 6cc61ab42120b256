#include "tests/models/stereo_batch.h"
#include "tests/support/network.h"
#include "tests/support/rig.h"

#include "models/raftstereo/ordering.h"

static const cairn_model *model(void) {
    return test_model("raftstereo");
}

/* The image's first channel stands in for a depth network's map. */
static raftstereo_state encode_cheaply(nn_scope m, const raftstereo_config *config, raftstereo_pair images) {
    raftstereo_state state = raftstereo_base_context.encode(m, config, images);
    nn_window cell = {1 << config->n_downsample, 1 << config->n_downsample, 0};
    state.mono = nn_avg_pool(nn_slice(images.left, NN_CHANNELS, 0, 1), cell, cell);
    return state;
}

static const raftstereo_context cheap_context = {.encode = encode_cheaply, .monocular = true};

static void choose(raftstereo_config *config, const char *slot, const cairn_component *part) {
    cairn_slot_fill(cairn_option_find(raftstereo_options, slot), part, config);
}

static raftstereo_config mix(const raftstereo_local_fusion *local, const raftstereo_global_fusion *global) {
    raftstereo_config config = {0};
    cairn_options_preset(raftstereo_options, &config);
    choose(&config, "context", &cheap_context.component);
    choose(&config, "update", &raftstereo_disp_update.component);
    choose(&config, "local_fusion", &local->component);
    choose(&config, "global_fusion", &global->component);
    config.train_iters = config.valid_iters = 2;
    config.hidden_dims = (cairn_ints){3, {8, 12, 16}};
    config.n_downsample = 3;
    config.shared_backbone = true;
    config.freeze_bn = false;
    return config;
}

static cairn_network_cost plan(cairn_test *test, cairn_network *network, const cairn_fields *batch) {
    cairn_network_cost cost;
    expect_ok(test, cairn_network_plan(network, CAIRN_TRAIN, batch, &test->arena, &cost, &test->error));
    return cost;
}

static bool is_refinement(const cairn_param *param) {
    return !strncmp(param->name, "refinement.", strlen("refinement."));
}

TEST(an_ordering_map_compares_each_neighbour_with_the_pixel) {
    test_rig *rig = rig_start(test);
    raftstereo_config config = {.lbp_neighbor_offsets = "(0,1), (-1,-2)"};
    nn_tensor *map = rig_input(rig, CAIRN_SHAPE(1, 2, 3, 1), (float[]){0, 1, 3, 2, -1, 0});
    nn_tensor *order = raftstereo_ordering((nn_scope){rig->graph, .path = ""}, &config, map);
    expect(!order->learns);
    expect_values(rig, nn_logit(order, 1e-6F), 1, 0, 2, -1, 0, -3, /* the edges are repeated */
                  -3, -2, 1, 1, 0, 0);
    rig_end(rig);
}

TEST(offsets_are_read_however_they_are_spaced_and_refused_if_any_is_wrong) {
    const char *good[] = {"(1,0)", " ( -15 , +15 ),(0,3), ", "(1,1),\n(2,2)\r\n"};
    for (int i = 0; i < CAIRN_COUNT(good); i++)
        expect_ok(test, raftstereo_check_offsets(&(raftstereo_config){.lbp_neighbor_offsets = good[i]}, &test->error));
    const char *many = "(1,1)";
    for (int i = 0; i < 64; i++)
        many = cairn_arena_printf(&test->arena, "%s,(1,1)", many);
    const char *bad[] = {"", "1,1", "(1,1) (2,2)", "(1,1),(2", "(0,0)", "(16,0)", "(1.5,0)", "(4294967297,0)", many};
    for (int i = 0; i < CAIRN_COUNT(bad); i++)
        expect_error(test, raftstereo_check_offsets(&(raftstereo_config){.lbp_neighbor_offsets = bad[i]}, &test->error),
                     "expected 1 to 64 pairs (dy,dx)");
}

TEST(the_variants_grus_start_kaiming_by_fan_in_with_zero_biases) {
    raftstereo_config config = mix(&raftstereo_no_local_fusion, &raftstereo_no_global_fusion);
    cairn_network *network = test_network(test, model(), &config, true);
    expect_near(network_deviation(network, "update_block.gru08.convq.weight") / sqrt(2.0 / (156 * 9)), 1, 0.02);
    expect_near(network_deviation(network, "update_block.gru16.convz.bias"), 0, 0);
    expect_near(network_deviation(network, "update_block.disp_head.conv1.weight") * sqrt(3.0 * 16 * 9), 1, 0.02);
    cairn_network_free(network);
}

TEST(training_draws_by_the_seed_and_the_step_and_evaluation_takes_the_mean) {
    raftstereo_config config = mix(&raftstereo_beta_fusion, &raftstereo_no_global_fusion);
    cairn_network *network = test_network(test, model(), &config, true);
    cairn_fields batch = random_batch(test, 1, 16, 32);
    static const int draws[][2] = {{1, 1}, {1, 1}, {1, 2}, {2, 1}};
    double trained[CAIRN_COUNT(draws)], evaluated[CAIRN_COUNT(draws)];
    for (int i = 0; i < CAIRN_COUNT(draws); i++) {
        cairn_network_seed(network, (uint64_t)draws[i][0], draws[i][1]);
        evaluated[i] = network_run(test, network, CAIRN_EVALUATE, &batch).loss_sum;
        trained[i] = network_run(test, network, CAIRN_TRAIN, &batch).loss_sum;
    }
    expect(trained[0] == trained[1] && trained[0] != trained[2] && trained[0] != trained[3]);
    expect(evaluated[0] == evaluated[2] && evaluated[0] == evaluated[3]);
    float slope = network_gradients(test, network)[network_entry(network, "modulater.conv2.2.weight")->offset];
    expect(isfinite(slope) && slope != 0);
    cairn_network_free(network);
}

TEST(a_staged_fusion_keeps_nothing_for_the_stereo_network) {
    raftstereo_config staged = mix(&raftstereo_beta_fusion, &raftstereo_staged_fusion);
    raftstereo_config joint = mix(&raftstereo_beta_fusion, &raftstereo_joint_fusion);
    staged.train_iters = joint.train_iters = 8;
    cairn_fields batch = random_batch(test, 1, 256, 256);
    cairn_network *network = test_network(test, model(), &staged, false);
    expect(2 * plan(test, network, &batch).workspace_bytes <
           test_workspace_bytes(test, model(), &joint, CAIRN_TRAIN, &batch));
    const cairn_params *params = cairn_network_params(network);
    for (int i = 0; i < params->entries.count; i++) {
        const cairn_param *param = params->entries.at[i];
        bool has_gradient_room = (size_t)param->offset * sizeof(float) < cairn_params_changing_bytes(params);
        expect_that(param->trained == is_refinement(param), "%s", param->name);
        expect_that(has_gradient_room == (param->trained || param->kind != CAIRN_WEIGHT), "%s", param->name);
    }
    expect(network_entry(network, "modulater.down.0.norm1.running_mean")->tracked);
    cairn_network_free(network);
}

TEST(tune_raft_trains_as_if_there_were_no_global_fusion) {
    raftstereo_config tuned = mix(&raftstereo_beta_fusion, &raftstereo_staged_fusion);
    raftstereo_config plain = mix(&raftstereo_beta_fusion, &raftstereo_no_global_fusion);
    tuned.fintune_info = RAFTSTEREO_TUNE_RAFT;
    cairn_network *a = test_network(test, model(), &tuned, true), *b = test_network(test, model(), &plain, true);
    cairn_fields batch = random_batch(test, 1, 16, 32);
    for (cairn_mode mode = CAIRN_TRAIN; mode <= CAIRN_EVALUATE; mode++)
        expect(network_run(test, a, mode, &batch).loss_sum == network_run(test, b, mode, &batch).loss_sum);
    const cairn_params *params = cairn_network_params(a);
    for (int i = 0; i < params->entries.count; i++) {
        const cairn_param *param = params->entries.at[i];
        expect(param->trained == (!is_refinement(param) && network_entry(b, param->name)->trained));
    }
    expect(!network_entry(a, "refinement.mask.0.weight")->trained);
    cairn_network_free(a);
    cairn_network_free(b);
}

/* With one iteration, since differences cannot see what is detached between iterations. No grid divides the crop. */
TEST(mixes_that_were_never_published_give_a_true_gradient) {
    raftstereo_config configs[] = {mix(&raftstereo_direct_fusion, &raftstereo_joint_fusion),
                                   mix(&raftstereo_raw_beta_fusion, &raftstereo_joint_fusion)};
    choose(&configs[0], "update", &raftstereo_base_update.component);
    configs[0].refine_pool = true;
    configs[0].corr_implementation = RAFTSTEREO_NO_VOLUME;
    configs[1].refine_unet = configs[1].conf_from_fea = true;
    configs[1].stop_freeze_bn = configs[1].sample_modulation = false;
    configs[0].freeze_bn = true;
    for (int i = 0; i < CAIRN_COUNT(configs); i++) {
        configs[i].train_iters = 1;
        cairn_network *network = test_network(test, model(), &configs[i], true);
        cairn_fields batch = random_batch(test, 1, 19, 37);
        expect(!plan(test, network, &batch).mixes_samples);
        expect_loss_follows_gradient(test, network, &batch, 2e-3);
        cairn_network_free(network);
    }
}

TEST(in_mixed_precision_the_draws_stay_in_float32) {
    raftstereo_config config = mix(&raftstereo_beta_fusion, &raftstereo_joint_fusion);
    config.conf_from_fea = config.refine_unet = true;
    cairn_fields batch = random_batch(test, 1, 64, 64);
    expect_op_formats(test, model(), &config, &batch,
                      (test_op_formats){(const char *[]){"depthwise", NULL},
                                        (const char *[]){"beta", "beta_grad", "lookup_shift_grad", NULL}});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(an_ordering_map_compares_each_neighbour_with_the_pixel),
        TEST_CASE(offsets_are_read_however_they_are_spaced_and_refused_if_any_is_wrong),
        TEST_CASE(the_variants_grus_start_kaiming_by_fan_in_with_zero_biases),
        TEST_CASE(training_draws_by_the_seed_and_the_step_and_evaluation_takes_the_mean),
        TEST_CASE(a_staged_fusion_keeps_nothing_for_the_stereo_network),
        TEST_CASE(tune_raft_trains_as_if_there_were_no_global_fusion),
        TEST_CASE(mixes_that_were_never_published_give_a_true_gradient),
        TEST_CASE(in_mixed_precision_the_draws_stay_in_float32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
