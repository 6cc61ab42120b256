#include "tests/support/rig.h"

#include "models/cosypose/cosypose.h"

static nn_tensor *pose(test_rig *rig, float x, float y, float z) {
    return rig_input(rig, CAIRN_SHAPE(1, 4, 4), (float[]){1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z, 0, 0, 0, 1});
}

static cosypose_correction correction(test_rig *rig, nn_tensor *head) {
    nn_tensor *camera = rig_input(rig, CAIRN_SHAPE(1, 3, 3), (float[]){100, 0, 7, 0, 200, 9, 0, 0, 1});
    return (cosypose_correction){pose(rig, 0.2F, 0, 2), camera, nn_reshape(head, CAIRN_SHAPE(1, nn_count(head)))};
}

/* Its one symmetry is half a turn about z. */
static cosypose_truth truth_at(test_rig *rig, float x, float y, float z) {
    const float turns[] = {1,  0, 0, 0, 0, 1,  0, 0, 0, 0, 1, 0, 0, 0, 0, 1, /**/
                           -1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
    return (cosypose_truth){pose(rig, x, y, z), rig_input(rig, CAIRN_SHAPE(1, 2, 3), (float[]){3, 0, 0, -3, 0, 0}),
                            rig_input(rig, CAIRN_SHAPE(1, 2, 4, 4), turns)};
}

TEST(two_axes_and_a_quaternion_give_the_same_quarter_turn) {
    test_rig *rig = rig_start(test);
    nn_tensor *heads[] = {rig_vector(rig, 0, 2, 0, -3, 1, 0, 10, -20, 1.5F),
                          rig_vector(rig, 0, 0, 2, 2, 10, -20, 1.5F)};
    for (int i = 0; i < CAIRN_COUNT(heads); i++)
        expect_values(rig, cosypose_corrected(correction(rig, heads[i])), 0, -1, 0, 0.6F, 1, 0, 0, -0.3F, 0, 0, 1, 3, 0,
                      0, 0, 1);
    rig_end(rig);
}

TEST(only_the_disentangled_loss_forgives_a_symmetry_and_keeps_depth_out_of_the_shift) {
    test_rig *rig = rig_start(test);
    cosypose_truth truth = truth_at(rig, 0.2F, 0, 2);
    cosypose_correction turned = correction(rig, rig_vector(rig, -1, 0, 0, 0, -1, 0, 0, 0, 1));
    expect_values(rig, cosypose_disentangled_loss(turned, truth), 0);
    expect_values(rig, cosypose_plain_loss(turned, truth), 2);
    cosypose_correction too_far = correction(rig, rig_vector(rig, 1, 0, 0, 0, 1, 0, 0, 0, 2.5F));
    expect_values(rig, cosypose_disentangled_loss(too_far, truth), 1);
    expect_values(rig, cosypose_plain_loss(too_far, truth), 1.1F);
    rig_end(rig);
}

TEST(gradients_match_differences_for_both_rotations) {
    for (int dims = COSYPOSE_QUATERNION_DIMS; dims <= COSYPOSE_TWO_AXES_DIMS; dims += 2) {
        test_rig *rig = rig_start(test);
        expect_gradients_match_differences(rig, cosypose_corrected(correction(rig, rig_weight(rig, dims))));
        rig_end(rig);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(two_axes_and_a_quaternion_give_the_same_quarter_turn),
        TEST_CASE(only_the_disentangled_loss_forgives_a_symmetry_and_keeps_depth_out_of_the_shift),
        TEST_CASE(gradients_match_differences_for_both_rotations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
