#include "kernels/render.h"
#include "tasks/pose/pose.h"
#include "tests/support/rig.h"

enum { HEIGHT = 19, WIDTH = 21 };

static float camera[] = {10, 0, 10, 0, 10, 10, 0, 0, 1};
static const cairn_pose unmoved = {.rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
static int32_t two_squares[][3] = {{0, 1, 2}, {0, 3, 2}, {4, 5, 6}, {4, 6, 7}};

static void put_square(cairn_vertex *corners, float reach, float z, const float *rgb) {
    for (int i = 0; i < 4; i++) {
        float right = i == 1 || i == 2 ? 1.0F : 0.0F, low = i >= 2 ? 1.0F : 0.0F;
        corners[i] = (cairn_vertex){
            {(2 * right - 1) * reach, (2 * low - 1) * reach, z}, {rgb[0], rgb[1], rgb[2]}, {right, 1 - low}};
    }
}

static const float *render(cairn_test *test, cairn_mesh mesh, cairn_pose pose) {
    return cairn_pose_render(&(cairn_pose_sample){HEIGHT, WIDTH, .K = camera}, &mesh, pose, &test->arena);
}

static const float *pixel(const float *picture, int64_t x, int64_t y) {
    return picture + CAIRN_RENDERED_FLOATS * (y * WIDTH + x);
}

TEST(the_nearer_face_hides_the_other_whatever_their_order_and_no_ray_slips_through_an_edge) {
    for (int64_t order = 0; order < 2; order++) {
        cairn_vertex corners[8];
        put_square(corners + 4 * order, 0.2F, 1, (float[]){1, 0, 0});
        put_square(corners + 4 * (1 - order), 1, 2, (float[]){0, 0, 1});
        const float *picture = render(test, (cairn_mesh){8, 4, corners, .faces = two_squares}, unmoved);
        for (int i = 0; i < HEIGHT * WIDTH; i++) {
            int x = i % WIDTH, y = i / WIDTH;
            double out = fmax(fabs(x - 9.5), fabs(y - 9.5)), depth = out < 2 ? 1 : (out < 5 ? 2 : 0);
            const float *p = pixel(picture, x, y);
            expect_near(p[3], depth, 1e-6);
            expect((p[0] > 0.6) == (depth == 1) && p[1] == 0 && (p[2] > 0.6) == (depth == 2));
        }
    }
}

TEST(a_floor_that_passes_behind_the_camera_has_depth_and_colour_in_perspective) {
    cairn_vertex corners[4];
    put_square(corners, 8, 0, (float[]){0, 1, 0});
    corners[2].rgb[0] = corners[3].rgb[0] = 1;
    cairn_pose floor = {cairn_rotation_about((cairn_vec3){1, 0, 0}, M_PI / 2), {0, 1, 0}};
    const float *picture = render(test, (cairn_mesh){4, 2, corners, .faces = two_squares}, floor);
    for (int y = 0; y < HEIGHT; y++) {
        const float *p = pixel(picture, 9, y);
        double depth = y > 10 ? 10 / (y - 9.5) : 0;
        expect_near(p[3], depth, 1e-5);
        if (depth)
            expect_near(p[0] / p[1], (depth + 8) / 16, 0.01);
    }
}

TEST(a_texture_stands_upright) {
    cairn_vertex corners[4];
    put_square(corners, 0.4F, 1, (float[]){1, 1, 1});
    cairn_array texture = {"", CAIRN_U8, CAIRN_SHAPE(2, 2, 3), (uint8_t[]){255, 0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0}};
    const float *picture = render(test, (cairn_mesh){4, 2, corners, two_squares, texture}, unmoved);
    expect(pixel(picture, 6, 6)[0] > 0.9 && pixel(picture, 13, 6)[1] > 0.9 && pixel(picture, 6, 13)[2] > 0.9);
    expect(pixel(picture, 6, 6)[1] == 0 && pixel(picture, 13, 13)[0] == 0);
    expect_near(pixel(picture, 9, 6)[1] / pixel(picture, 9, 6)[0], 0.375 / 0.625, 0.01);
}

TEST(the_op_draws_each_sample_as_the_host_does_and_is_black_at_a_pose_that_is_not_finite) {
    enum { SAMPLES = 3, VERTICES = 9, FACES = 40, FLOATS = HEIGHT * WIDTH * CAIRN_RENDERED_FLOATS };
    cairn_random random = cairn_random_named(0, "meshes");
    float vertices[SAMPLES][VERTICES * 8], faces[SAMPLES][FACES * 3], poses[SAMPLES][16], cameras[SAMPLES][9];
    float *want = CAIRN_NEW(&test->arena, float, SAMPLES *FLOATS);
    for (int64_t s = 0; s < SAMPLES; s++) {
        int32_t corners[FACES][3];
        for (int i = 0; i < VERTICES * 8; i++)
            vertices[s][i] = (float)cairn_random_uniform(&random, -1, 1);
        for (int i = 0; i < FACES * 3; i++) {
            int vertex = (int)cairn_random_below(&random, VERTICES + 2) - 1;
            corners[i / 3][i % 3] = vertex;
            faces[s][i] = (float)vertex;
        }
        cairn_pose pose = {cairn_rotation_about((cairn_vec3){1, 2, 3}, (double)s), {0, 0, s == 1 ? NAN : 1}};
        cairn_pose_store_whole(pose, poses[s]);
        memcpy(cameras[s], camera, sizeof camera);
        const float *own =
            render(test, (cairn_mesh){VERTICES, FACES, (cairn_vertex *)vertices[s], .faces = corners}, pose);
        memcpy(want + s * FLOATS, own, sizeof(float[FLOATS]));
        expect((pixel(own, 10, 10)[3] > 0) == (s != 1));
    }
    test_rig *rig = rig_start(test);
    nn_meshes meshes = {rig_input(rig, CAIRN_SHAPE(SAMPLES, VERTICES, 8), (float *)vertices),
                        .faces = nn_cast(rig_input(rig, CAIRN_SHAPE(SAMPLES, FACES, 3), (float *)faces), CAIRN_I32)};
    expect_array(rig,
                 nn_render(meshes, rig_input(rig, CAIRN_SHAPE(SAMPLES, 4, 4), (float *)poses),
                           rig_input(rig, CAIRN_SHAPE(SAMPLES, 3, 3), (float *)cameras), HEIGHT, WIDTH),
                 want, (int64_t)SAMPLES * FLOATS);
    rig_end(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(the_nearer_face_hides_the_other_whatever_their_order_and_no_ray_slips_through_an_edge),
        TEST_CASE(a_floor_that_passes_behind_the_camera_has_depth_and_colour_in_perspective),
        TEST_CASE(a_texture_stands_upright),
        TEST_CASE(the_op_draws_each_sample_as_the_host_does_and_is_black_at_a_pose_that_is_not_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
