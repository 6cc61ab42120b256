#include "datasets/dataset.h"
#include "formats/hdf5.h"
#include "formats/pfm.h"
#include "tasks/stereo/stereo.h"
#include "tests/support/fixtures.h"

#include <png.h>
#include <unistd.h>

enum { HEIGHT = 12, WIDTH = 20 };

/* A dataset with its default options. */
typedef struct {
    const cairn_dataset *dataset;
    char *config;
} choice;

static choice choose(cairn_test *test, const char *name) {
    const cairn_component *component = cairn_registry_find(&cairn_datasets, name);
    choice chosen = {(const cairn_dataset *)component, cairn_arena_alloc(&test->arena, component->config_size)};
    cairn_options_preset(component->options, chosen.config);
    return chosen;
}

static void *option(choice chosen, const char *name) {
    const cairn_option *row = chosen.dataset->component.options;
    while (strcmp(row->name, name))
        row++;
    return chosen.config + row->offset;
}

#define SET(chosen, type, name, ...) (*(type *)option(chosen, name) = (type){__VA_ARGS__})

static cairn_source *try_open(cairn_test *test, choice chosen, cairn_split split) {
    cairn_dataset_request request = {
        .config = chosen.config, .task = &cairn_task_stereo, .split = split, .seed = 1, .key = "dataset"};
    cairn_source *source = cairn_dataset_open(chosen.dataset, &request, &test->arena, &test->error);
    expect(source || test->error.status == CAIRN_REFUSED);
    return source;
}

static cairn_source *open_split(cairn_test *test, choice chosen, cairn_split split) {
    cairn_source *source = try_open(test, chosen, split);
    expect_ok(test, source);
    return source;
}

static bool try_read(cairn_test *test, const cairn_source *source, int64_t index, uint64_t draw, cairn_fields *sample) {
    return source->read(source, index, cairn_random_named(draw, "crop"), &test->arena, sample, &test->error);
}

static cairn_stereo read_pair(cairn_test *test, const cairn_source *source, int64_t index, uint64_t draw) {
    cairn_fields sample = {0};
    expect_ok(test, try_read(test, source, index, draw, &sample));
    return cairn_stereo_view(&sample);
}

/* The disparity at (x, y) is x + 1 in even rows and unknown in odd ones. */
static choice write_scene(cairn_test *test, const char *scene) {
    float disparity[HEIGHT * WIDTH];
    for (int i = 0; i < HEIGHT * WIDTH; i++)
        disparity[i] = i / WIDTH % 2 ? INFINITY : (float)(i % WIDTH + 1);
    test_write_ramp(test, cairn_arena_printf(&test->arena, "MiddEval3/%s/im0.png", scene), HEIGHT, WIDTH, 0);
    test_write_ramp(test, cairn_arena_printf(&test->arena, "MiddEval3/%s/im1.PNG", scene), HEIGHT, WIDTH, 1);
    const char *path = test_path(test, cairn_arena_printf(&test->arena, "MiddEval3/%s/disp0GT.pfm", scene));
    cairn_array array = {"", CAIRN_F32, CAIRN_SHAPE(HEIGHT, WIDTH), disparity};
    expect_ok(test, cairn_pfm_write(path, &array, &test->error));
    choice middlebury = choose(test, "middlebury");
    SET(middlebury, const char *, "root", test->folder);
    return middlebury;
}

TEST(middlebury_validates_on_whole_scenes_of_the_smallest_size) {
    write_scene(test, "trainingF/Large");
    choice middlebury = write_scene(test, "trainingH/Small");
    cairn_source *source = open_split(test, middlebury, CAIRN_SPLIT_VAL);
    expect(source->count == 1 && source->protocol.averaging == CAIRN_OVER_IMAGES);
    assert_string_equal(source->name(source, 0, &test->arena), "Small");
    cairn_stereo pair = read_pair(test, source, 0, 0);
    expect(pair.height == HEIGHT && pair.width == WIDTH && pair.left[2] == 0 && pair.right[2] == 1);
    expect(pair.valid[3] == 1 && pair.disparity[3] == 4 && pair.valid[WIDTH] == 0 && pair.disparity[WIDTH] == 0);

    SET(middlebury, const char *, "root", test_path(test, "MiddEval3"));
    SET(middlebury, unsigned, "resolution", 3);
    source = open_split(test, middlebury, CAIRN_SPLIT_TRAIN);
    assert_string_equal(source->name(source, 0, &test->arena), "Large");
    expect_contains(source->notice, "validates on its training pairs");

    SET(middlebury, const char *, "root", test_path(test, "MiddEval3/trainingF/"));
    source = open_split(test, middlebury, CAIRN_SPLIT_TRAIN);
    assert_string_equal(source->name(source, 0, &test->arena), "Large");
}

TEST(a_crop_moves_all_fields_together_and_reaches_every_corner) {
    choice middlebury = write_scene(test, "trainingQ/A");
    SET(middlebury, bool, "augment", false);
    SET(middlebury, cairn_ints, "crop", 2, {HEIGHT - 1, WIDTH - 1});
    cairn_source *source = open_split(test, middlebury, CAIRN_SPLIT_TRAIN);
    unsigned corners = 0;
    for (uint64_t draw = 0; draw < 30; draw++) {
        cairn_stereo pair = read_pair(test, source, 0, draw);
        corners |= 1U << (pair.left[0] + 2 * pair.left[1]);
        for (int64_t i = 0; i < (int64_t)pair.height * pair.width; i++) {
            int x = pair.left[3 * i], y = pair.left[3 * i + 1];
            expect(pair.right[3 * i] == x && pair.right[3 * i + 1] == y);
            expect(pair.valid[i] == !(y % 2) && pair.disparity[i] == (y % 2 ? 0 : x + 1));
        }
    }
    expect(corners == 15);
}

TEST(held_out_pairs_are_never_trained_on) {
    choice middlebury = write_scene(test, "trainingQ/A");
    SET(middlebury, double, "val_fraction", 0.4);
    expect_error(test, try_open(test, middlebury, CAIRN_SPLIT_TRAIN), "has one scene");
    for (int name = 'B'; name <= 'E'; name++)
        write_scene(test, cairn_arena_printf(&test->arena, "trainingQ/%c", name));
    cairn_source *train = open_split(test, middlebury, CAIRN_SPLIT_TRAIN);
    cairn_source *val = open_split(test, middlebury, CAIRN_SPLIT_VAL);
    expect(train->count == 3 && val->count == 2);
    for (int i = 0; i < 6; i++)
        assert_string_not_equal(train->name(train, i / 2, &test->arena), val->name(val, i % 2, &test->arena));
}

TEST(missing_and_unpaired_data_is_refused_with_the_layout) {
    choice middlebury = write_scene(test, "trainingQ/A");
    unlink(test_path(test, "MiddEval3/trainingQ/A/disp0GT.pfm"));
    expect_error(test, try_open(test, middlebury, CAIRN_SPLIT_VAL), "A/disp0GT.pfm");
    expect(!read_pair(test, open_split(test, middlebury, CAIRN_SPLIT_PREDICT), 0, 0).disparity);
    SET(middlebury, const char *, "root", test_path(test, "nowhere"));
    expect_error(test, try_open(test, middlebury, CAIRN_SPLIT_TRAIN), "*/disp0GT.pfm");

    cairn_fields batch;
    cairn_dataset_request request = {.config = middlebury.config, .task = &cairn_task_stereo};
    expect_ok(test, cairn_dataset_batch_shapes(middlebury.dataset, &request, 2, &batch, &test->error));
    expect(cairn_shape_equal(batch.at[0].shape, CAIRN_SHAPE(2, 384, 1000, 3)));
}

TEST(kitti_disparity_is_in_256ths_and_zero_is_unknown) {
    choice kitti = choose(test, "kitti2015");
    SET(kitti, const char *, "root", test->folder);
    expect_error(test, try_open(test, kitti, CAIRN_SPLIT_VAL), "found no pairs");
    test_write_ramp(test, "training/image_2/000007_10.png", 1, 2, 0);
    test_write_ramp(test, "training/image_2/000007_11.png", 1, 2, 0);
    test_write_ramp(test, "training/image_3/000007_10.png", 1, 2, 1);
    const char *truth = "training/disp_occ_0/000007_10.png";
    test_write_png(test, truth, (test_png_format){1, 2, 16, PNG_COLOR_TYPE_GRAY, false}, "\0\0\x05\x40");
    cairn_source *source = open_split(test, kitti, CAIRN_SPLIT_VAL);
    expect(source->count == 1 && source->protocol.averaging == CAIRN_OVER_PIXELS);
    cairn_stereo pair = read_pair(test, source, 0, 0);
    expect(!pair.valid[0] && pair.disparity[0] == 0 && pair.valid[1] && pair.disparity[1] == 5.25);

    test_write_png(test, truth, (test_png_format){2, 1, 16, PNG_COLOR_TYPE_GRAY, false}, "\0\0\x05\x40");
    expect_error(test, try_read(test, source, 0, 0, &(cairn_fields){0}), "000007_10.png holds 2x1 values");
    test_write(test, "training/image_3/000008_10.png", "");
    expect_error(test, try_open(test, kitti, CAIRN_SPLIT_VAL), "image_3/000008_10.png is unpaired");
}

/* Two samples of two pixels. */
static choice write_hdf5(cairn_test *test, const float *disparity, const float *valid) {
    const char *path = test_path(test, "a.h5");
    cairn_fields batch = cairn_batch_shapes(cairn_stereo_shapes(1, 2), 2);
    batch.at[0].data = batch.at[1].data = (uint8_t[12]){[6] = 60};
    batch.at[2].data = (void *)disparity;
    batch.at[3].data = (void *)valid;
    batch.at[3].dtype = CAIRN_F32;
    cairn_hdf5 *file = cairn_hdf5_create(path, &test->error);
    expect_ok(test, file);
    for (int i = 0; i < batch.count; i++)
        expect_ok(test, !batch.at[i].data || cairn_hdf5_write(file, batch.at[i].name, &batch.at[i], &test->error));
    expect_ok(test, cairn_hdf5_publish(file, &test->error));
    choice hdf5 = choose(test, "hdf5");
    SET(hdf5, const char *, "path", path);
    return hdf5;
}

TEST(hdf5_truth_is_valid_where_it_is_finite_and_unmasked) {
    const float disparity[] = {-1, 2, NAN, 4};
    cairn_source *source = open_split(test, write_hdf5(test, disparity, NULL), CAIRN_SPLIT_TRAIN);
    cairn_stereo pair = read_pair(test, source, 1, 0);
    expect(source->count == 2 && pair.left[0] == 60);
    expect(!pair.valid[0] && pair.disparity[0] == 0 && pair.valid[1] == 1 && pair.disparity[1] == 4);
    expect_error(test, try_read(test, source, 0, 0, &(cairn_fields){0}),
                 "sample 0: the disparity at column 0, row 0 is -1");
    cairn_source_close(source);

    source = open_split(test, write_hdf5(test, disparity, (float[]){0, 255, 1, 1}), CAIRN_SPLIT_VAL);
    pair = read_pair(test, source, 0, 0);
    expect(!pair.valid[0] && pair.disparity[0] == 0 && pair.valid[1] == 1);
    expect(!read_pair(test, source, 1, 0).valid[0]);
    cairn_source_close(source);
}

TEST(hdf5_without_truth_serves_only_prediction) {
    choice hdf5 = write_hdf5(test, NULL, NULL);
    expect_error(test, try_open(test, hdf5, CAIRN_SPLIT_VAL), "has no array named disparity");
    cairn_source *source = open_split(test, hdf5, CAIRN_SPLIT_PREDICT);
    expect(!read_pair(test, source, 0, 0).disparity);
    cairn_source_close(source);
    SET(hdf5, const char *, "path", test_path(test, "absent.h5"));
    expect_error(test, try_open(test, hdf5, CAIRN_SPLIT_TRAIN), "/left  u8 NxHxWx3");
}

/* Whether a nearer point of the row lands within a pixel of this one in the right view, or beyond it. */
static bool is_occluded(const float *row, int width, int x) {
    for (int other = x + 1; other < width; other++)
        if (row[other] > row[x] + 0.3 && (float)other - row[other] <= (float)x - row[x] + 2)
            return true;
    return false;
}

/* The share of the visible pixels that warping the right view by the truth, plus `offset`, fails to reproduce. */
static double mismatch(cairn_stereo pair, double offset) {
    double visible = 0, wrong = 0;
    for (int64_t i = 0; i < (int64_t)pair.height * pair.width; i++) {
        int x = (int)(i % pair.width);
        double from = x - (double)pair.disparity[i] - offset, share = from - floor(from), error = 0;
        if (from < 0 || is_occluded(pair.disparity + i - x, pair.width, x))
            continue;
        const uint8_t *right = pair.right + 3 * (i - x + (int)from);
        for (int c = 0; c < 3; c++)
            error += fabs((1 - share) * right[c] + share * right[3 + c] - pair.left[3 * i + c]);
        visible++;
        wrong += error > 15;
    }
    return wrong / visible;
}

TEST(synthetic_truth_warps_the_right_view_onto_the_left) {
    cairn_source *source = open_split(test, choose(test, "synthetic_stereo"), CAIRN_SPLIT_VAL);
    double exact = 0, off = 0;
    for (int index = 0; index < source->count; index++) {
        cairn_stereo pair = read_pair(test, source, index, 0);
        exact += mismatch(pair, 0) / (double)source->count;
        off += mismatch(pair, 1) / (double)source->count;
        for (int i = 0; i < pair.height * pair.width; i++)
            expect(pair.valid[i] == 1 && pair.disparity[i] >= 1 && pair.disparity[i] <= 16);
    }
    /* What remains lies on outlines, where interpolation mixes two surfaces. */
    expect_that(exact < 0.05 && off > 0.7, "%g of the pixels differ, and %g when off by a pixel", exact, off);
}

TEST(synthetic_scenes_depend_on_split_and_index_alone) {
    choice synthetic = choose(test, "synthetic_stereo");
    cairn_source *train = open_split(test, synthetic, CAIRN_SPLIT_TRAIN);
    const uint8_t *first = read_pair(test, train, 0, 0).left;
    const size_t bytes = (size_t)48 * 96 * 3;
    assert_memory_equal(first, read_pair(test, train, 0, 9).left, bytes);
    assert_memory_not_equal(first, read_pair(test, train, 1, 0).left, bytes);
    assert_memory_not_equal(first, read_pair(test, open_split(test, synthetic, CAIRN_SPLIT_VAL), 0, 0).left, bytes);
    expect_contains(train->notice, "dataset=middlebury dataset.root=DIR");
    SET(synthetic, double, "min_disparity", 20);
    expect_error(test, synthetic.dataset->component.check(synthetic.config, &test->error), "dataset.min_disparity");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(middlebury_validates_on_whole_scenes_of_the_smallest_size),
        TEST_CASE(a_crop_moves_all_fields_together_and_reaches_every_corner),
        TEST_CASE(held_out_pairs_are_never_trained_on),
        TEST_CASE(missing_and_unpaired_data_is_refused_with_the_layout),
        TEST_CASE(kitti_disparity_is_in_256ths_and_zero_is_unknown),
        TEST_CASE(hdf5_truth_is_valid_where_it_is_finite_and_unmasked),
        TEST_CASE(hdf5_without_truth_serves_only_prediction),
        TEST_CASE(synthetic_truth_warps_the_right_view_onto_the_left),
        TEST_CASE(synthetic_scenes_depend_on_split_and_index_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
