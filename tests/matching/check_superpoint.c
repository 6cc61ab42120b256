/* Holds SuperPoint, and the true matches of its keypoints, to a reference case of the published model.
 * usage: check_superpoint FOLDER, which holds superpoint.tsv, superpoint.h5 and batch.h5 */
#include "tests/support/test.h"

#include "datasets/matching/features.h"
#include "formats/lines.h"
#include "formats/safetensors.h"

#include <stdio.h>
#include <stdlib.h>

static const char *folder;

static const char *case_path(cairn_test *test, const char *name) {
    return cairn_arena_printf(&test->arena, "%s/%s", folder, name);
}

/* A row is a name, a shape, a kind, an offset and a scale. The values follow from the name: FNV-1a seeds SplitMix64. */
static cairn_safetensor tensor_of(cairn_test *test, char *row) {
    cairn_safetensor tensor = {.name = strsep(&row, "\t")};
    for (char *sizes = strsep(&row, "\t"); sizes;)
        tensor.shape.dim[tensor.shape.rank++] = strtol(strsep(&sizes, "x"), NULL, 10);
    expect(strsep(&row, "\t") && row);
    float offset = strtof(row, &row), scale = strtof(row, NULL);
    float *values = CAIRN_NEW(&test->arena, float, cairn_shape_count(tensor.shape));
    cairn_random stream = {.key = 0xCBF29CE484222325};
    for (const char *letter = tensor.name; *letter; letter++)
        stream.key = (stream.key ^ (uint8_t)*letter) * 0x100000001B3;
    for (int64_t i = 0; i < cairn_shape_count(tensor.shape); i++)
        values[i] = offset + scale * ((float)(cairn_random_bits(&stream) >> 40) / 0x1p23F - 1);
    tensor.values = values;
    return tensor;
}

static const char *write_weights(cairn_test *test) {
    const char *table = case_path(test, "superpoint.tsv"), *path = test_path(test, "superpoint.safetensors");
    cairn_bytes text;
    cairn_lines rows;
    expect_ok(test, cairn_read_file(&test->arena, table, 1 << 16, &text, &test->error) &&
                        cairn_lines_start(table, text, &rows, &test->error) && cairn_lines_next(&rows));
    CAIRN_LIST(cairn_safetensor) tensors = {0};
    for (char *row; (row = cairn_lines_next(&rows));)
        CAIRN_PUSH(&test->arena, &tensors, tensor_of(test, row));
    expect_ok(test, cairn_safetensors_write(path, tensors.at, tensors.count, (cairn_names){0}, &test->error));
    return path;
}

static cairn_array read_stored(cairn_test *test, const char *name, const char *array, cairn_dtype dtype, int index) {
    cairn_hdf5 *file = cairn_hdf5_open(case_path(test, name), &test->error);
    cairn_hdf5_info info;
    expect_ok(test, file && cairn_hdf5_describe(file, array, &info, &test->error));
    cairn_fields all = {1, {{array, dtype, info.shape, NULL}}};
    expect_ok(test, cairn_fields_allocate(&all, &test->arena, &test->error) &&
                        cairn_hdf5_read(file, array, all.at, &test->error));
    cairn_hdf5_close(file);
    return cairn_fields_sample(&all, index).at[0];
}

static cairn_view check_view(cairn_test *test, const cairn_feature_source *source, int index, bool second) {
    cairn_array rgb = read_stored(test, "superpoint.h5", second ? "image1" : "image0", CAIRN_U8, index);
    cairn_array scores = read_stored(test, "superpoint.h5", second ? "score_map1" : "score_map0", CAIRN_F32, index);
    cairn_view view = {.image = cairn_grey_from_rgb((int)rgb.shape.dim[1], (int)rgb.shape.dim[0], rgb.data)};
    cairn_superpoint_maps maps;
    expect_ok(test, cairn_superpoint_run(source->superpoint, &view.image, &test->arena, &maps, &test->error) &&
                        cairn_features_find(source, &view, &test->arena, &test->error));
    double distance = test_distance(maps.scores, scores.data, cairn_shape_count(scores.shape));
    printf("pair %d, image %d: the score map is off by %.1e of its size\n", index, second, distance);
    expect(distance < 2e-5);
    return view;
}

/* Some scores are all but equal, so keypoints are paired by their place. */
static int twin_of(const cairn_matching_side *side, int index, const cairn_matching_side *other) {
    int twin = 0;
    while (twin < other->count &&
           cairn_point_distance2(cairn_keypoint_at(side, index), cairn_keypoint_at(other, twin)) > 0)
        twin++;
    expect_that(twin < other->count, "the reference lacks keypoint %d", index);
    return twin;
}

static void compare_side(const cairn_matching *got, const cairn_matching *want, int number) {
    const cairn_matching_side *ours = &got->side[number], *theirs = &want->side[number];
    assert_int_equal(ours->count, theirs->count);
    for (int i = 0; i < ours->count; i++) {
        int64_t twin = twin_of(ours, i, theirs), dim = got->descriptor_dim;
        expect_near(ours->scores[i] / theirs->scores[twin], 1, 5e-5);
        expect_near(test_distance(ours->descriptors + i * dim, theirs->descriptors + twin * dim, dim), 0, 2e-5);
        int partner = ours->matches[i];
        assert_int_equal(partner < 0 ? partner : twin_of(&got->side[!number], partner, &want->side[!number]),
                         theirs->matches[twin]);
    }
}

TEST(superpoint_gives_the_references_maps_keypoints_descriptors_and_matches) {
    cairn_features_config config = {0};
    cairn_options_preset((const cairn_option[]){CAIRN_FEATURE_OPTIONS(48), {0}}, &config);
    config.features = CAIRN_SUPERPOINT;
    config.weights = write_weights(test);
    cairn_feature_source source = {0};
    expect_ok(test,
              cairn_features_open(&source, &(cairn_dataset_request){.config = &config}, &test->arena, &test->error));
    for (int index = 0; index < 2; index++) {
        cairn_view views[] = {check_view(test, &source, index, false), check_view(test, &source, index, true)};
        cairn_mat3 homography =
            cairn_mat3_load(read_stored(test, "superpoint.h5", "homography", CAIRN_F32, index).data, 3);
        cairn_fields sample, stored = cairn_features_shapes(&config);
        expect_ok(test, cairn_features_sample(&source, views, &homography, &test->arena, &sample, &test->error));
        for (cairn_array *field = stored.at; field < stored.at + stored.count; field++)
            *field = read_stored(test, "batch.h5", field->name, field->dtype, index);
        expect(cairn_fields_alike(&sample, &stored));
        cairn_matching got = cairn_matching_view(&sample, NULL), want = cairn_matching_view(&stored, NULL);
        compare_side(&got, &want, 0);
        compare_side(&got, &want, 1);
    }
    cairn_source_close(&source.source);
}

int main(int count, char **arguments) {
    if (count != 2) {
        fputs("usage: check_superpoint FOLDER\n", stderr);
        return 2;
    }
    folder = arguments[1];
    const struct CMUnitTest tests[] = {
        TEST_CASE(superpoint_gives_the_references_maps_keypoints_descriptors_and_matches)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
