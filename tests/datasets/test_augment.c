#include "datasets/augment/augment.h"
#include "datasets/augment/colour.h"
#include "datasets/augment/window.h"
#include "tests/support/test.h"

#include <stdlib.h>

enum { HEIGHT = 60, WIDTH = 90, CROP_HEIGHT = 24, CROP_WIDTH = 40, DRAWS = 400 };

static const cairn_option stereo_rows[] = {CAIRN_STEREO_AUGMENT_OPTIONS((CROP_HEIGHT, CROP_WIDTH), false), {0}};
static const cairn_option flow_rows[] = {CAIRN_FLOW_AUGMENT_OPTIONS((CROP_HEIGHT, CROP_WIDTH), (-0.4, 0.8), false),
                                         {0}};

typedef struct {
    cairn_augment_options options;
    bool stereo, sparse;
    int height, width;
} setting;

static setting setting_of(bool stereo, bool sparse) {
    setting made = {.stereo = stereo, .sparse = sparse, .height = HEIGHT, .width = WIDTH};
    cairn_options_preset(stereo ? stereo_rows : flow_rows, &made.options);
    return made;
}

static uint8_t wave(double x, double y) {
    return (uint8_t)lrint(100 + 35 * sin(x / 3) + 35 * sin(y / 3));
}

/* Grey waves that move 4 px left, and in flow 3 px down. Sparse truth is known at one pixel in five. */
static cairn_fields scene(cairn_test *test, const setting *with) {
    cairn_shape image = CAIRN_SHAPE(with->height, with->width, 3), map = CAIRN_SHAPE(with->height, with->width);
    cairn_fields whole = {4,
                          {{"first", CAIRN_U8, image, NULL},
                           {"second", CAIRN_U8, image, NULL},
                           {"truth", CAIRN_F32, with->stereo ? map : CAIRN_SHAPE(with->height, with->width, 2), NULL},
                           {"valid", CAIRN_U8, map, NULL}}};
    expect_ok(test, cairn_fields_allocate(&whole, &test->arena, &test->error));
    size_t parts = with->stereo ? 1 : 2, i = 0;
    for (int y = 0; y < with->height; y++)
        for (int x = 0; x < with->width; x++, i++) {
            memset((uint8_t *)whole.at[0].data + 3 * i, wave(x, y), 3);
            memset((uint8_t *)whole.at[1].data + 3 * i, wave(x + 4, with->stereo ? y : y - 3), 3);
            if (with->sparse && (x + 2 * y) % 5)
                continue;
            memcpy((float *)whole.at[2].data + parts * i, (float[]){with->stereo ? 4 : -4, 3}, parts * sizeof(float));
            ((uint8_t *)whole.at[3].data)[i] = 1;
        }
    return whole;
}

static cairn_fields draw(cairn_test *test, const setting *with, int seed) {
    cairn_fields whole = scene(test, with), sample;
    expect_ok(test, cairn_augment(&with->options, with->sparse, &whole, cairn_random_named((uint64_t)seed, "test"),
                                  &test->arena, &sample, &test->error));
    expect(cairn_shape_equal(sample.at[3].shape, CAIRN_SHAPE(CROP_HEIGHT, CROP_WIDTH)));
    return sample;
}

static double level(const cairn_array *image, int x, int y) {
    return ((const uint8_t *)image->data)[3 * ((size_t)y * CROP_WIDTH + x)];
}

static double level_between(const cairn_array *image, double x, double y) {
    int left = (int)x, top = (int)y;
    double across = x - left, down = y - top;
    return (1 - down) * ((1 - across) * level(image, left, top) + across * level(image, left + 1, top)) +
           down * ((1 - across) * level(image, left, top + 1) + across * level(image, left + 1, top + 1));
}

/* The share of the known pixels whose truth leads to the same level in the second image, `rows` further down. */
static double agreement(const cairn_fields *sample, int rows) {
    const float *truth = sample->at[2].data;
    bool stereo = sample->at[2].shape.rank == 2;
    int agreeing = 0, count = 0;
    for (int y = 0, i = 0; y < CROP_HEIGHT; y++)
        for (int x = 0; x < CROP_WIDTH; x++, i++, truth += stereo ? 1 : 2) {
            double to_x = (double)x + (stereo ? -*truth : *truth), to_y = y + rows + (stereo ? 0.0 : truth[1]);
            if (!((const uint8_t *)sample->at[3].data)[i])
                expect(*truth == 0);
            else if (to_x >= 0 && to_x < CROP_WIDTH - 1 && to_y >= 0 && to_y < CROP_HEIGHT - 1) {
                agreeing += fabs(level(&sample->at[0], x, y) - level_between(&sample->at[1], to_x, to_y)) < 2.5;
                count++;
            }
        }
    expect(count > 0);
    return (double)agreeing / count;
}

/* Erased boxes and colours drawn apart spoil the others: about 0.7 of the sparse draws and 0.58 of the dense remain. */
TEST(the_truth_still_leads_from_one_view_to_the_other) {
    for (int kind = 0; kind < 4; kind++) {
        setting with = setting_of(kind % 2, kind / 2);
        with.options.noyjitter = with.options.do_flip = true;
        int aligned = 0, mirrored = 0, upended = 0;
        for (int seed = 0; seed < DRAWS; seed++) {
            cairn_fields sample = draw(test, &with, seed);
            if (agreement(&sample, 0) < 0.95)
                continue;
            size_t known = (size_t)((uint8_t *)rawmemchr(sample.at[3].data, 1) - (uint8_t *)sample.at[3].data);
            const float *truth = (float *)sample.at[2].data + known * (with.stereo ? 1 : 2);
            aligned++;
            mirrored += with.stereo ? truth[0] < 0 : truth[0] > 0;
            upended += !with.stereo && truth[1] < 0;
        }
        expect_near((double)aligned / DRAWS, with.sparse ? 0.7 : 0.58, 0.08);
        expect_near((double)mirrored / aligned, with.stereo ? 0 : 0.5, with.stereo ? 0 : 0.12);
        expect(with.stereo || with.sparse ? upended == 0 : upended > 0 && upended < aligned / 5);
    }
}

TEST(the_right_view_shifts_by_up_to_two_rows) {
    setting with = setting_of(true, false);
    int seen[7] = {0};
    for (int seed = 0; seed < DRAWS; seed++) {
        cairn_fields sample = draw(test, &with, seed);
        for (int rows = -3; rows <= 3; rows++)
            seen[rows + 3] += agreement(&sample, rows) > 0.95;
    }
    for (int rows = -3; rows <= 3; rows++)
        expect(abs(rows) == 3 ? seen[rows + 3] == 0 : seen[rows + 3] > DRAWS / 20);
}

TEST(the_scale_covers_its_range_and_no_more) {
    for (int sparse = 0; sparse < 2; sparse++) {
        setting with = setting_of(true, sparse);
        double least = INFINITY, most = -INFINITY, stretch = sparse ? 0 : 0.2;
        for (int seed = 0; seed < DRAWS; seed++) {
            cairn_fields sample = draw(test, &with, seed);
            const float *disparity = sample.at[2].data;
            while (*disparity == 0)
                disparity++;
            least = fmin(least, log2(*disparity / 4.0));
            most = fmax(most, log2(*disparity / 4.0));
        }
        expect_near(least, -0.2 - stretch + 0.05, 0.05);
        expect_near(most, 0.4 + stretch - 0.05, 0.05);
    }
}

TEST(a_pair_smaller_than_the_crop_is_scaled_up) {
    static const int sizes[][2] = {{1, 1}, {CROP_HEIGHT, CROP_WIDTH}, {CROP_HEIGHT - 1, 200}, {200, 7}};
    for (int i = 0; i < 16 * CAIRN_COUNT(sizes); i++) {
        setting with = setting_of(i % 2, false);
        with.options.augment = i / 2 % 4;
        with.height = sizes[i / 16][0];
        with.width = sizes[i / 16][1];
        cairn_fields sample = draw(test, &with, i);
        expect(!memchr(sample.at[3].data, 0, cairn_array_bytes(&sample.at[3])));
        expect(fabsf(*(float *)sample.at[2].data) >= 3.999 * CROP_WIDTH / with.width);
    }
}

TEST(sparse_truth_of_a_small_pair_is_scaled_but_not_multiplied) {
    setting with = setting_of(true, true);
    with.height = CROP_HEIGHT / 4;
    with.width = CROP_WIDTH / 4;
    for (int seed = 0; seed < 20; seed++) {
        cairn_fields sample = draw(test, &with, seed);
        int known = 0;
        for (int i = 0; i < CROP_HEIGHT * CROP_WIDTH; i++)
            if (((const uint8_t *)sample.at[3].data)[i]) {
                expect_near(((const float *)sample.at[2].data)[i], 16, 0.7);
                known++;
            }
        assert_in_range(known, 9, with.height * with.width / 5);
    }
}

TEST(without_augmentation_the_crop_is_a_copy) {
    setting with = setting_of(true, true);
    with.options.augment = false;
    with.width = CROP_WIDTH;
    with.height = CROP_HEIGHT;
    cairn_fields whole = scene(test, &with), sample = draw(test, &with, 0);
    for (int i = 0; i < whole.count; i++)
        assert_memory_equal(sample.at[i].data, whole.at[i].data, cairn_array_bytes(&whole.at[i]));
}

TEST(a_seed_decides_the_sample) {
    setting with = setting_of(false, false);
    cairn_fields first = draw(test, &with, 1), again = draw(test, &with, 1), other = draw(test, &with, 2);
    for (int i = 0; i < first.count; i++)
        assert_memory_equal(first.at[i].data, again.at[i].data, cairn_array_bytes(&first.at[i]));
    assert_memory_not_equal(first.at[0].data, other.at[0].data, cairn_array_bytes(&first.at[0]));
}

TEST(dense_truth_never_blends_with_an_unknown_pixel_and_sparse_truth_never_blends) {
    cairn_window window = {.x = {.scale = 2, .whole = 4, .scaled = 8, .size = 8},
                           .y = {.scale = 1, .whole = 1, .scaled = 1, .size = 1}};
    cairn_array whole[] = {{"", CAIRN_F32, CAIRN_SHAPE(1, 4), (float[]){2, 4, 0, 6}},
                           {"", CAIRN_U8, CAIRN_SHAPE(1, 4), (uint8_t[]){1, 1, 0, 1}}};
    float values[2][8] = {0};
    uint8_t valid[2][8] = {0};
    cairn_window_dense_truth(&window, whole, (cairn_array[]){{.data = values[0]}, {.data = valid[0]}});
    cairn_window_sparse_truth(&window, whole, (cairn_array[]){{.data = values[1]}, {.data = valid[1]}});
    assert_memory_equal(values, ((float[2][8]){{4, 5, 7, 0, 0, 0, 0, 12}, {0, 4, 0, 8, 0, 0, 0, 12}}), sizeof values);
    assert_memory_equal(valid, ((uint8_t[2][8]){{1, 1, 1, 0, 0, 0, 0, 1}, {0, 1, 0, 1, 0, 0, 0, 1}}), sizeof valid);
}

TEST(each_colour_step_follows_its_definition) {
    static const struct {
        float amount[CAIRN_COLOUR_STEPS];
        uint8_t want[3];
    } cases[] = {{{1, 1, 1, 0}, {200, 100, 50}},        {{1.4F, 1, 1, 0}, {255, 140, 70}},
                 {{1, 0.5F, 1, 0}, {140, 90, 65}},      {{1, 1, 0, 0}, {124, 124, 124}},
                 {{1, 1, 1, 1 / 3.0F}, {50, 200, 100}}, {{1, 1, 1, -1 / 6.0F}, {200, 50, 150}}};
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        cairn_colour_jitter jitter = {.order = {CAIRN_BRIGHTNESS, CAIRN_CONTRAST, CAIRN_SATURATION, CAIRN_HUE},
                                      .grey = 80};
        memcpy(jitter.amount, cases[i].amount, sizeof jitter.amount);
        uint8_t pixel[] = {200, 100, 50};
        cairn_colour_apply(&jitter, pixel, 1);
        assert_memory_equal(pixel, cases[i].want, 3);
    }
}

TEST(contrast_turns_on_the_mean_of_all_the_images_and_gamma_comes_last) {
    uint8_t dark[] = {0, 0, 0, 102, 102, 102}, light[] = {151, 151, 151}, mean[3];
    cairn_array images[] = {{"", CAIRN_U8, CAIRN_SHAPE(1, 2, 3), dark}, {"", CAIRN_U8, CAIRN_SHAPE(1, 1, 3), light}};
    cairn_random random = cairn_random_named(0, "test");
    cairn_colour_ranges ranges = {.saturation = {1, 1}, .gamma = {2, 2}};
    cairn_colour_jitter jitter = cairn_colour_draw(&ranges, images, 2, &random);
    expect_near(jitter.grey, 101, 0.1);
    cairn_colour_mean(&jitter, &images[0], mean);
    expect_near(mean[1], 255 * 0.4 * 0.4 / 2, 1);
}

TEST(a_range_that_runs_backwards_is_refused) {
    setting with = setting_of(true, false);
    expect_ok(test, cairn_augment_check(&with.options, &test->error));
    with.options.spatial_scale.at[0] = 1;
    expect_error(test, cairn_augment_check(&with.options, &test->error),
                 "dataset.spatial_scale runs backwards; write [0.4,1]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(the_truth_still_leads_from_one_view_to_the_other),
        TEST_CASE(the_right_view_shifts_by_up_to_two_rows),
        TEST_CASE(the_scale_covers_its_range_and_no_more),
        TEST_CASE(a_pair_smaller_than_the_crop_is_scaled_up),
        TEST_CASE(sparse_truth_of_a_small_pair_is_scaled_but_not_multiplied),
        TEST_CASE(without_augmentation_the_crop_is_a_copy),
        TEST_CASE(a_seed_decides_the_sample),
        TEST_CASE(dense_truth_never_blends_with_an_unknown_pixel_and_sparse_truth_never_blends),
        TEST_CASE(each_colour_step_follows_its_definition),
        TEST_CASE(contrast_turns_on_the_mean_of_all_the_images_and_gamma_comes_last),
        TEST_CASE(a_range_that_runs_backwards_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
