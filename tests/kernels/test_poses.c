#include "tests/support/rig.h"

#include "kernels/poses.h"

#include <math.h>

static nn_tensor *shifted(test_rig *rig, float x, float y, float z) {
    return rig_input(rig, CAIRN_SHAPE(1, 4, 4), (float[]){1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z, 0, 0, 0, 1});
}

static nn_tensor *camera(test_rig *rig) {
    return rig_input(rig, CAIRN_SHAPE(1, 3, 3), (float[]){100, 0, 40, 0, 200, 30, 0, 0, 1});
}

TEST(a_bin_is_the_mean_of_its_samples_and_far_outside_they_are_zero) {
    test_rig *rig = rig_start(test);
    nn_tensor *map = rig_input(rig, CAIRN_SHAPE(1, 2, 3, 1), (float[]){0, 1, 2, 10, 11, 12});
    nn_tensor *boxes = rig_input(rig, CAIRN_SHAPE(1, 4, 4),
                                 (float[]){0, 0, 4, 2, /**/ 2, 0, 10, 2, /**/ 2, 0, 2, 0, /**/ NAN, 0, NAN, 2});
    expect_values(rig, nn_roi_align(map, boxes, (nn_roi_opts){1, 2, .samples = 2, .scale = 0.5F}), /* of a box that */
                  5.5F, 6.5F,                                                                      /* fits */
                  6.75F, 0,                                                                        /* leaves the map */
                  6.25F, 6.75F, /* is raised to one pixel */
                  0, 0);
    rig_end(rig);
}

TEST(a_frame_is_centred_on_the_origin_and_its_camera_sees_that_in_the_middle) {
    test_rig *rig = rig_start(test);
    nn_tensor *points = rig_input(rig, CAIRN_SHAPE(1, 2, 3), (float[]){0.1F, 0, 0, 0, -0.1F, 0});
    nn_frame frame = nn_frame_object(shifted(rig, 0.2F, 0, 2), points, camera(rig), (nn_frame_opts){2, 14, 28});
    expect_values(rig, frame.box, 22, 16, 78, 44);
    expect_values(rig, frame.camera, 50, 0, 8.5F, 0, 100, 6.5F, 0, 0, 1);
    rig_end(rig);
}

TEST(an_object_is_placed_at_one_metre_or_where_it_fills_its_box) {
    test_rig *rig = rig_start(test);
    nn_tensor *points = rig_input(rig, CAIRN_SHAPE(1, 2, 3), (float[]){5, 0.1F, 0.2F, 0, -0.1F, -0.2F});
    nn_tensor *box = rig_input(rig, CAIRN_SHAPE(1, 4), (float[]){45.5F, 30.5F, 54.5F, 49.5F}), *k = camera(rig);
    expect_values(rig, nn_place_object(box, points, k, false), 1, 0, 0, 0.1F, 0, 1, 0, 0.05F, 0, 0, 1, 1, 0, 0, 0, 1);
    expect_values(rig, nn_place_object(box, points, k, true), 0, 1, 0, 0.3F, 0, 0, -1, 0.15F, -1, 0, 0, 3, 0, 0, 0, 1);
    rig_end(rig);
}

TEST(noise_has_its_deviations_and_keeps_a_pose_rigid) {
    enum { SAMPLES = 4000 };
    test_rig *rig = rig_start(test);
    float *identities = CAIRN_NEW(&test->arena, float, (size_t)SAMPLES * 16);
    for (int i = 0; i < SAMPLES * 16; i++)
        identities[i] = i % 16 % 5 ? 0.0F : 1.0F;
    cairn_shape shape = CAIRN_SHAPE(SAMPLES, 4, 4);
    nn_tensor *start = rig_input(rig, shape, identities), *truth = rig_noise(rig, shape, 1);
    const float *pose = rig_values(rig, nn_disturb_pose(start, truth, (nn_pose_noise){15, 0.01F, 0.05F}));
    double pitch = 0, lateral = 0, depth = 0;
    for (int i = 0; i < SAMPLES; i++, pose += 16) {
        expect_near(pose[0] * pose[0] + pose[4] * pose[4] + pose[8] * pose[8], 1, 1e-5);
        expect_near(pose[0] * pose[1] + pose[4] * pose[5] + pose[8] * pose[9], 0, 1e-5);
        pitch += pow(asinf(pose[8]) * 180 / M_PI, 2) / SAMPLES;
        lateral += pow(pose[7], 2) / SAMPLES;
        depth += pow(pose[11], 2) / SAMPLES;
    }
    expect_near(sqrt(pitch), 15, 0.5);
    expect_near(sqrt(lateral), 0.01, 0.0004);
    expect_near(sqrt(depth), 0.05, 0.002);
    rig_end(rig);
}

TEST(no_point_is_picked_twice) {
    enum { POINTS = 50, PICKS = 33 };
    test_rig *rig = rig_start(test);
    float numbered[POINTS * 3];
    for (int i = 0; i < POINTS * 3; i++)
        numbered[i] = (float)i;
    nn_tensor *points = rig_input(rig, CAIRN_SHAPE(1, POINTS, 3), numbered);
    const float *picked = rig_values(rig, nn_pick_points(points, PICKS));
    for (int i = 3; i < PICKS * 3; i += 3)
        expect(picked[i] > picked[i - 3] && picked[i + 2] == picked[i] + 2 && fmodf(picked[i], 3) == 0);
    expect(nn_pick_points(points, POINTS) == points);
    rig_end(rig);
}

TEST(the_nearest_symmetry_turns_the_truth_towards_the_estimate) {
    test_rig *rig = rig_start(test);
    const float turns[] = {1,  0, 0, 0, 0, 1,  0, 0, 0, 0, 1, 0, 0, 0, 0, 1,  /* none */
                           -1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}; /* half, about z */
    nn_tensor *symmetries = rig_input(rig, CAIRN_SHAPE(1, 2, 4, 4), turns), *truth = shifted(rig, 0.1F, 0, 0.2F);
    nn_tensor *points = rig_noise(rig, CAIRN_SHAPE(1, 37, 3), 1), *turned = rig_input(rig, truth->shape, turns + 16);
    expect_values(rig, nn_nearest_symmetry(turned, truth, symmetries, points), -1, 0, 0, 0.1F, 0, -1, 0, 0, 0, 0, 1,
                  0.2F, 0, 0, 0, 1);
    expect_array(rig, nn_nearest_symmetry(truth, truth, symmetries, points), rig_values(rig, truth), 16);
    rig_end(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_bin_is_the_mean_of_its_samples_and_far_outside_they_are_zero),
        TEST_CASE(a_frame_is_centred_on_the_origin_and_its_camera_sees_that_in_the_middle),
        TEST_CASE(an_object_is_placed_at_one_metre_or_where_it_fills_its_box),
        TEST_CASE(noise_has_its_deviations_and_keeps_a_pose_rigid),
        TEST_CASE(no_point_is_picked_twice),
        TEST_CASE(the_nearest_symmetry_turns_the_truth_towards_the_estimate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
