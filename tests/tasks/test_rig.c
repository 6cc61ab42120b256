#include "tests/support/test.h"

#include "tasks/rig.h"

#define CAM0 "cam0=[800 0 300; 0 800 240; 0 0 1]\n"
#define CAM1 "cam1=[800 0 320; 0 800 240; 0 0 1]\n"
#define LEFT " 800 0 300 40 0 800 240 0 0 0 1 0\n"
#define RIGHT " 8e2 0 3.2e+02 -56 0 800 240 0 0 0 1 0\n"

static bool read_rig(cairn_test *test, const char *text, const char *const cameras[2], cairn_rig *rig) {
    cairn_calibration file;
    return cairn_calibration_read(test_write(test, "calib.txt", text), &test->arena, &file, &test->error) &&
           cairn_rig_of(&file, cameras, rig, &test->error);
}

TEST(each_layout_of_one_rig_gives_the_same_depth) {
    static const char *const files[] = {
        CAM0 CAM1 "doffs=20\nbaseline=120\nndisp=64\n",
        CAM0 CAM1 "baseline=120",
        CAM0 "doffs=20\rbaseline=120\r",
        "\xEF\xBB\xBF"
        "Baseline = 120 # mm\r\n\r\n  CAM0 = [800, 0, 300; 0, 800, 240; 0, 0, 1]\r\n# doffs=1\r\ndoffs=20\r\n",
        "calib_time: 1-May 10:00:00\nP_rect_00:" RIGHT "P_rect_02:" LEFT "P_rect_03:" RIGHT,
        "P0:" RIGHT "P1:" LEFT "P2:" LEFT "P3:" RIGHT,
        "P0:" LEFT "P1:" RIGHT,
    };
    for (int i = 0; i < CAIRN_COUNT(files); i++) {
        cairn_rig rig;
        expect_ok(test, read_rig(test, files[i], NULL, &rig));
        expect_near(cairn_rig_depth(&rig, 28), 2, 1e-12);
        expect(isinf(cairn_rig_depth(&rig, -20)));
        cairn_ply_point point = cairn_rig_point(&rig, 700, 40, 2);
        assert_memory_equal(point.position, ((float[]){1, -0.5f, 2}), sizeof point.position);
    }
    cairn_rig rig;
    expect_ok(test, read_rig(test, "S_a: 640 480\nP_a:" LEFT "P_b:" RIGHT, (const char *[]){"P_a", "P_b"}, &rig));
    expect(rig.doffs == 20 && rig.width == 640 && rig.height == 480);
}

TEST(a_file_that_is_wrong_or_ambiguous_is_explained) {
    static const char *const cases[][2] = {
        {"", "has neither"},
        {CAM0 CAM1, "has no baseline"},
        {CAM0 "baseline=1", "has no cam1"},
        {CAM0 CAM1 "baseline=120,5", "calib.txt:3: baseline must be 1 number"},
        {CAM0 CAM1 "baseline=12cm", "but is: 12cm"},
        {CAM0 CAM1 "baseline=nan", "must be 1 number"},
        {CAM0 CAM1 "baseline=1\r\nbaseline=2", "calib.txt:4: baseline was given already, in line 3"},
        {CAM0 CAM1 "baseline=1\ndoffs=0", "20 px apart"},
        {"cam0=[800 0 300]\n" CAM1, "cam0 must be 9 numbers"},
        {CAM0 "cam1=[800 0 320; 0 800 250; 0 0 1]", "rectified"},
        {"cam0=[0 0 0 0 0 0 0 0 0]\n" CAM1, "must be positive"},
        {"P2:" RIGHT "P3:" LEFT, "must lie to the right"},
    };
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        expect_error(test, read_rig(test, cases[i][0], NULL, &(cairn_rig){0}), cases[i][1]);
}

TEST(a_resized_image_shows_the_same_points) {
    cairn_rig rig;
    expect_ok(test, read_rig(test, CAM0 CAM1 "baseline=120\nwidth=640\nheight=480", NULL, &rig));
    cairn_ply_point corner = cairn_rig_point(&rig, -0.5, -0.5, cairn_rig_depth(&rig, 28));
    expect(!cairn_rig_resize(&rig, 632, 474) && !cairn_rig_resize(&rig, 320, 200));
    expect(cairn_rig_resize(&rig, 160, 120));
    cairn_ply_point again = cairn_rig_point(&rig, -0.5, -0.5, cairn_rig_depth(&rig, 7));
    expect(test_distance(again.position, corner.position, 3) < 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(each_layout_of_one_rig_gives_the_same_depth),
        TEST_CASE(a_file_that_is_wrong_or_ambiguous_is_explained),
        TEST_CASE(a_resized_image_shows_the_same_points),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
