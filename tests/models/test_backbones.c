#include "tests/support/rig.h"

#include "models/backbones/depth_anything.h"
#include "models/backbones/metric3d.h"

static nn_scope scope(const test_rig *rig) {
    return (nn_scope){rig->graph, .path = "backbone"};
}

TEST(depth_anything_has_the_published_number_of_weights_in_each_size) {
    static const int64_t counts[] = {[DINOV2_VITS] = 24785089, [DINOV2_VITB] = 97470785, [DINOV2_VITL] = 335315649};
    for (dinov2_size size = DINOV2_VITS; size <= DINOV2_VITL; size++) {
        test_rig *rig = rig_start(test);
        depth_anything(scope(rig), (depth_anything_config){size, .target_size = 28},
                       nn_fill(rig->graph, CAIRN_SHAPE(1, 8, 8, 3), 0), 2, 2);
        assert_int_equal(cairn_params_weight_count(&rig->params), counts[size]);
        rig_end(rig);
    }
}

static size_t workspace_bytes(test_rig *rig, nn_tensor *y, nn_tensor *dy) {
    cairn_plan *plan = cairn_plan_create(rig_program(rig, y, dy), CAIRN_REUSE_MEMORY, &rig->test->error);
    expect_ok(rig->test, plan);
    size_t bytes = plan->workspace_bytes;
    cairn_plan_release(plan);
    return bytes;
}

TEST(training_on_top_of_a_backbone_keeps_none_of_its_activations) {
    test_rig *rig = rig_start(test);
    nn_tensor *image = nn_fill(rig->graph, CAIRN_SHAPE(1, 64, 96, 3), 0);
    depth_anything_maps maps =
        depth_anything(scope(rig), (depth_anything_config){DINOV2_VITS, .target_size = 518}, image, 16, 24);
    nn_tensor *y = nn_mul(maps.depth, rig_weight_of(rig, maps.depth->shape));
    expect(workspace_bytes(rig, y, rig_noise(rig, y->shape, 1)) < 1.01 * workspace_bytes(rig, y, NULL));
    rig_end(rig);
}

/* The image fills the middle third of the frame. */
static metric3d_maps framed(test_rig *rig, bool neutral_border) {
    metric3d_config config = {DINOV2_VITS, .height = 84, .width = 56, neutral_border};
    return metric3d(scope(rig), config, nn_fill(rig->graph, CAIRN_SHAPE(1, 16, 32, 3), 0));
}

/* What the patches are cut from. */
static nn_tensor *first_convolved(test_rig *rig, nn_tensor *y) {
    cairn_program program = rig_program(rig, y, NULL);
    for (int i = 0;; i++)
        if (!strcmp(program.order.at[i]->op->name, "conv"))
            return program.order.at[i]->in[0];
}

TEST(a_neutral_border_is_zero_and_is_cut_from_the_states) {
    test_rig *rig = rig_start(test);
    metric3d_maps published = framed(rig, false), neutral = framed(rig, true);
    assert_string_equal(cairn_shape_text(published.states[0]->shape).text, "1x21x14x128");
    assert_string_equal(cairn_shape_text(neutral.states[0]->shape).text, "1x7x14x128");
    assert_string_equal(cairn_shape_text(neutral.gates[2]->shape).text, "1x2x4x384");
    assert_string_equal(cairn_shape_text(neutral.depth->shape).text, "1x16x32x1");
    expect_ok(test, cairn_params_initialise_own(&rig->params, 0, &test->error) &&
                        cairn_params_place(&rig->params, false, &test->error));
    expect_near(*rig_values(rig, first_convolved(rig, neutral.depth)), 0, 1e-6);
    expect_near(*rig_values(rig, first_convolved(rig, published.depth)), 270.1, 0.1);
    rig_end(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(depth_anything_has_the_published_number_of_weights_in_each_size),
        TEST_CASE(training_on_top_of_a_backbone_keeps_none_of_its_activations),
        TEST_CASE(a_neutral_border_is_zero_and_is_cut_from_the_states),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
