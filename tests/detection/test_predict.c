#include "tests/detection/outputs.h"
#include "tests/detection/sets.h"

#include "formats/rle.h"
#include "tasks/detection/parts.h"

#include <cJSON.h>

static const cairn_task *const task = &cairn_task_detection;

/* Every sample gets the same two detections. */
static bool predict(cairn_test *test, const cairn_source *source, const char *results) {
    cairn_detection_predict options = {results, 0.5, 0.3, true};
    const void *writer = task->prepare_prediction(&options, &test->arena, &test->error);
    bool ok = writer && cairn_make_folders("out", &test->error);
    for (int64_t i = 0; ok && i < source->count; i++) {
        cairn_prediction prediction = {
            "out",
            source->name(source, i, &test->arena),
            .sample = read_fields(test, source, i, 0),
            .outputs = outputs_of(test, (found[]){{2, {2, 10, 28, 28}, 0.75F}, {1, {0, 40, 8, 8}, 0.25F}, {0}}),
            .classes = source->classes,
            .arena = &test->arena};
        ok = task->write_prediction(writer, &prediction, &test->error);
    }
    return writer && task->finish_prediction(writer, "out", ok, &test->error) && ok;
}

static int rows_in(cairn_test *test, const char *path) {
    cJSON *list = cJSON_Parse(test_read(test, path));
    int count = cJSON_GetArraySize(list);
    cJSON_Delete(list);
    return count;
}

static cairn_patch first_mask_in(cairn_test *test, const char *path, int height, int width) {
    cJSON *list = cJSON_Parse(test_read(test, path));
    const cJSON *counts = cJSON_GetObjectItem(cJSON_GetObjectItem(list->child, "segmentation"), "counts");
    cairn_runs runs;
    uint8_t *mask = CAIRN_NEW(&test->arena, uint8_t, height * width);
    expect_ok(test, cairn_runs_parse(counts->valuestring, &test->arena, &runs, &test->error) &&
                        cairn_runs_paint(runs, height, width, mask, &test->error));
    cJSON_Delete(list);
    return cairn_patch_of(mask, height, width);
}

TEST(results_for_coco_have_its_ids_and_compressed_masks) {
    write_coco(test, "{" IMAGES "," CATEGORIES "}");
    expect_ok(test, predict(test, open_set(test, CAIRN_SPLIT_PREDICT, COCO "trainer.seed=0"), "all"));
    expect(rows_in(test, "out/all.json") == 6 && rows_in(test, "out/7_bare.json") == 2);
    expect_contains(
        test_read(test, "out/all.json"),
        "{\"image_id\":4294967301,\"category_id\":90,\"name\":\"cup \\\"[\",\"score\":0.75,\"bbox\":[2,10,28,28],"
        "\"segmentation\":{\"size\":[48,64],\"counts\":\"");
    cairn_patch mask = first_mask_in(test, "out/7_bare.json", 48, 64);
    expect(mask.region.left == 2 && mask.region.top == 10 && mask.region.right == 31 && mask.area > 800);

    cairn_array picture; /* 8 times as large */
    expect_ok(test, cairn_image_read("out/7_bare.png", &test->arena, &picture, &test->error));
    const uint8_t(*pixels)[512][3] = picture.data;
    expect(picture.shape.dim[1] == 512 && pixels[160][160][2] != 7 && pixels[350][30][2] == 7);
}

TEST(results_for_bop_have_scenes_and_plain_run_lengths) {
    write_bop(test, false);
    expect_ok(test, predict(test, open_set(test, CAIRN_SPLIT_PREDICT, BOP "trainer.seed=0"), "all"));
    const char *text = test_read(test, "out/all.json");
    expect_contains(text, "{\"scene_id\":2,\"image_id\":10,\"category_id\":12,");
    expect_contains(text, "\"counts\":[10");
    expect_contains(text, "\"time\":-1}");
}

TEST(photos_with_one_name_are_numbered_and_none_may_have_that_of_the_results) {
    expect(!chdir(test->folder));
    const char *paths[] = {test_write_ramp(test, "a/x.png", 48, 64, 0), "b"};
    test_write_ramp(test, "b/X.PNG", 48, 64, 0);
    const cairn_source *both =
        task->open_inputs(NULL, (cairn_names){.at = paths, .count = 2}, &test->arena, &test->error);
    expect_ok(test, both && predict(test, both, "all"));
    expect_contains(test_read(test, "out/000001_X.json"), "{\"image_id\":1,\"category_id\":2,\"name\":\"2\"");
    expect_error(test, predict(test, both, "000001_x"), "set predict.results");
    expect(!cairn_is_file("out/000001_x.json") && !cairn_is_file(cairn_draft_path(&test->arena, "out/000001_x.json")));
    expect_error(test, predict(test, both, "../all"), "with no folder");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(results_for_coco_have_its_ids_and_compressed_masks),
        TEST_CASE(results_for_bop_have_scenes_and_plain_run_lengths),
        TEST_CASE(photos_with_one_name_are_numbered_and_none_may_have_that_of_the_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
