#include "tests/matching/sets.h"

#include "datasets/loader.h"
#include "datasets/matching/sift.h"
#include "formats/safetensors.h"

static cairn_keypoints find_sift(cairn_test *test, cairn_grey image, int limit) {
    cairn_keypoints found;
    expect_ok(test, cairn_sift_find(&image, limit, &test->arena, &found, &test->error));
    return found;
}

TEST(shrinking_averages_and_maps_pixel_centres) {
    cairn_grey stripes = cairn_grey_create(60, 6, &test->arena), small = cairn_grey_create(10, 2, &test->arena);
    for (int i = 0; i < 360; i++)
        stripes.pixels[i] = i % 3 ? 0 : 240;
    cairn_mat3 to_stripes = cairn_grey_resample(&stripes, (cairn_grey_part){0, 0, 60, 6}, &small);
    cairn_point centre = cairn_mat3_map(to_stripes, (cairn_point){1, 1});
    expect(small.pixels[4] == 80 && centre.x == 8.5 && centre.y == 4);
    assert_int_equal(cairn_grey_from_rgb(1, 1, (uint8_t[]){200, 100, 50}).pixels[0], 124);
}

/* The difference of Gaussians of a blob of height h peaks at h (k - 1) / (k + 1), for layers a factor of k apart. */
TEST(sift_finds_a_blob_at_its_centre_with_the_response_that_theory_gives) {
    cairn_grey image = cairn_grey_create(64, 48, &test->arena);
    for (int y = 0; y < 48; y++)
        for (int x = 0; x < 64; x++)
            image.pixels[y * 64 + x] = (uint8_t)lrint(204 * exp(-(pow(x - 30.3, 2) + pow(y - 22.6, 2)) / 32));
    cairn_keypoint point = find_sift(test, image, 1).at[0];
    expect_near(point.x, 30.3, 0.1);
    expect_near(point.y, 22.6, 0.1);
    expect_near(point.score, 0.8 * (cbrt(2) - 1) / (cbrt(2) + 1), 0.003);
    double squares = 0;
    for (int i = 0; i < CAIRN_SIFT_DIM; i++) {
        expect(point.descriptor[i] * 256 == rintf(point.descriptor[i] * 256));
        squares += pow(point.descriptor[i], 2);
    }
    expect_near(sqrt(squares), 2, 0.02);

    /* Around a bright blob gradients point inwards. As in OpenCV, the cells run along the keypoint's direction and then
     * down, and the directions counter-clockwise on the screen. So in the top left cell the last is the strongest. */
    for (int bin = 0; bin < 7; bin++)
        expect(point.descriptor[7] > point.descriptor[bin]);
}

TEST(sift_keeps_the_strongest_and_takes_any_size) {
    cairn_grey image = draw_texture(test, 64, 48, 4, 0);
    cairn_keypoints all = find_sift(test, image, 1000), few = find_sift(test, image, 10);
    expect(all.count > 20 && few.count == 10);
    cairn_keep_strongest(&all, 10);
    for (int i = 0; i < 10; i++)
        expect(all.at[i].score == few.at[i].score && (!i || few.at[i].score <= few.at[i - 1].score));
    for (int side = 1; side < 10; side++)
        expect(find_sift(test, draw_texture(test, side, 10 - side, 1, 0), 10).count < 10 &&
               !find_sift(test, cairn_grey_create(side, 40, &test->arena), 10).count);
}

TEST(superpoint_keeps_what_only_a_suppressed_pixel_outshines) {
    enum { WIDTH = 32, DIM = CAIRN_SUPERPOINT_DIM };
    cairn_superpoint_maps maps = {2, 4, CAIRN_NEW(&test->arena, float, 16 * WIDTH),
                                  CAIRN_NEW(&test->arena, float, 8 * DIM)};
    for (int cell = 0; cell < 8; cell++)
        maps.descriptors[cell * DIM + cell] = 1;
    const struct {
        int x;
        float score;
    } peaks[] = {{1, 0.9F}, {8, 0.5F}, {11, 0.6F}, {14, 0.7F}, {24, 0.004F}};
    for (int i = 0; i < CAIRN_COUNT(peaks); i++)
        maps.scores[8 * WIDTH + peaks[i].x] = peaks[i].score;
    cairn_superpoint_options options = {
        .max_keypoints = 9, .nms_radius = 4, .remove_borders = 4, .keypoint_threshold = 0.005F};
    cairn_keypoints found = cairn_superpoint_pick(&maps, options, &test->arena);
    expect(found.count == 2 && found.at[0].x == 8 && found.at[1].x == 14 && found.at[1].y == 8);
    double right = (8 - 3.5) * 3 / 27.5, down = (8 - 3.5) / 11.5;
    expect_near(found.at[0].descriptor[5] / found.at[0].descriptor[0], right * down / (1 - right) / (1 - down), 1e-5);
    options.max_keypoints = 1;
    found = cairn_superpoint_pick(&maps, options, &test->arena);
    expect(found.count == 1 && found.at[0].x == 14);
}

static void write_superpoint(cairn_test *test, int last_width) {
    const struct {
        const char *name;
        int64_t out, in, kernel;
    } layers[] = {{"1a", 64, 1, 3},    {"1b", 64, 64, 3},   {"2a", 64, 64, 3},   {"2b", 64, 64, 3},
                  {"3a", 128, 64, 3},  {"3b", 128, 128, 3}, {"4a", 128, 128, 3}, {"4b", 128, 128, 3},
                  {"Pa", 256, 128, 3}, {"Pb", 65, 256, 1},  {"Da", 256, 128, 3}, {"Db", last_width, 256, 1}};
    cairn_safetensor tensors[2 * CAIRN_COUNT(layers)];
    cairn_random random = cairn_random_named(0, "weights");
    for (int64_t i = 0; i < CAIRN_COUNT(layers); i++) {
        cairn_shape shape = CAIRN_SHAPE(layers[i].out, layers[i].in, layers[i].kernel, layers[i].kernel);
        float *values = CAIRN_NEW(&test->arena, float, cairn_shape_count(shape));
        double bound = sqrt(6.0 / (double)layers[i].in) / (double)layers[i].kernel;
        for (int64_t k = 0; k < cairn_shape_count(shape); k++)
            values[k] = (float)cairn_random_uniform(&random, -bound, bound);
        tensors[2 * i] =
            (cairn_safetensor){cairn_arena_printf(&test->arena, "conv%s.weight", layers[i].name), shape, values, false};
        tensors[2 * i + 1] = (cairn_safetensor){cairn_arena_printf(&test->arena, "conv%s.bias", layers[i].name),
                                                CAIRN_SHAPE(layers[i].out), values, false};
    }
    expect_ok(test, cairn_safetensors_write(test_path(test, "point.safetensors"), tensors, CAIRN_COUNT(tensors),
                                            (cairn_names){0}, &test->error));
}

#define SUPERPOINT "crop: [35, 44], max_keypoints: 8, features: superpoint, weights: @/point.safetensors"

TEST(superpoint_gives_the_same_batch_on_any_threads) {
    write_superpoint(test, CAIRN_SUPERPOINT_DIM);
    cairn_source *source = open_set(test, "synthetic_matching", SUPERPOINT, CAIRN_SPLIT_TRAIN);
    expect_ok(test, source);
    cairn_fields batches[2];
    for (int i = 0; i < 2; i++) {
        cairn_loader *loader = cairn_loader_train(source, &(cairn_loader_config){.batch_size = 3, .workers = 3 * i}, 0,
                                                  0, NULL, &test->error);
        const cairn_batch *batch = loader ? cairn_loader_next(loader, &test->error) : NULL;
        expect_ok(test, batch);
        batches[i] = batch->fields;
        expect_ok(test, cairn_fields_copy(&batches[i], &test->arena, &test->error));
        cairn_loader_free(loader);
    }
    cairn_source_close(source);
    expect(same_samples(&batches[0], &batches[1]));
    expect(cairn_shape_equal(cairn_fields_find(&batches[0], "descriptors1")->shape, CAIRN_SHAPE(3, 8, 256)));
}

TEST(superpoint_needs_its_own_weights) {
    const char *name = "synthetic_matching";
    expect_error(test, open_set(test, name, "features: superpoint", CAIRN_SPLIT_VAL), "set dataset.weights");
    expect_error(test, open_set(test, name, "weights: a.pth", CAIRN_SPLIT_VAL), "add dataset.features=superpoint");
    expect_error(test, open_set(test, name, SUPERPOINT, CAIRN_SPLIT_VAL), "cannot load SuperPoint: ");
    write_superpoint(test, 128);
    expect_error(test, open_set(test, name, SUPERPOINT, CAIRN_SPLIT_VAL), "convDb.weight");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(shrinking_averages_and_maps_pixel_centres),
        TEST_CASE(sift_finds_a_blob_at_its_centre_with_the_response_that_theory_gives),
        TEST_CASE(sift_keeps_the_strongest_and_takes_any_size),
        TEST_CASE(superpoint_keeps_what_only_a_suppressed_pixel_outshines),
        TEST_CASE(superpoint_gives_the_same_batch_on_any_threads),
        TEST_CASE(superpoint_needs_its_own_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
