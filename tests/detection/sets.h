/* Small data sets for detection in the test's folder. */
#pragma once

#include "datasets/detection/instances.h"
#include "formats/image.h"
#include "formats/polygon.h"
#include "tests/datasets/on_disk.h"

#define COCO                                                                                                           \
    "dataset=coco dataset.root=set dataset.train_json=a.json dataset.train_folder=images dataset.val_json=a.json "     \
    "dataset.val_folder=images "
#define BOP "dataset=bop dataset.root=set dataset.train_split=test "

#define CATEGORIES "\"categories\": [{\"id\": 90, \"name\": \"cup \\\"[\"}, {\"id\": 3, \"name\": \"cat\"}]"
#define IMAGES                                                                                                         \
    "\"images\": [{\"id\": 4294967301, \"file_name\": \"wide.png\", \"height\": 48, \"width\": 64},"                   \
    "{\"id\": 2, \"file_name\": \"tall.png\", \"height\": 64, \"width\": 32}, {\"id\": 7, \"file_name\": "             \
    "\"bare.png\"}]"

/* The wide image has a crowd of cats and a cup in two parts, the tall one a cat, and the bare one nothing. */
#define ANNOTATIONS                                                                                                    \
    "\"annotations\": ["                                                                                               \
    "{\"image_id\": 4294967301, \"category_id\": 3, \"iscrowd\": 1, \"area\": 99, \"bbox\": [1, 0, 1, 10],"            \
    " \"segmentation\": {\"size\": [48, 64], \"counts\": [48, 10, 3014]}},"                                            \
    "{\"image_id\": 2, \"category_id\": 3, \"bbox\": [4, 20, 10, 24], \"segmentation\": [4, 20, 14, 20, 14, 44, 4, "   \
    "44]},"                                                                                                            \
    "{\"image_id\": 4294967301, \"category_id\": 90, \"iscrowd\": false, \"bbox\": [8, 4, 20, 12],"                    \
    " \"segmentation\": [[8, 4, 16, 4, 16, 16, 8, 16], [20, 4, 28, 4, 28, 16, 20, 16]]}]"

static inline void write_coco(cairn_test *test, const char *json) {
    test_write(test, "set/a.json", json);
    test_write_ramp(test, "set/images/wide.png", 48, 64, 7);
    test_write_ramp(test, "set/images/tall.png", 64, 32, 7);
    test_write_ramp(test, "set/images/bare.png", 48, 64, 7);
}

static inline void write_bop_mask(cairn_test *test, const char *name, const float box[4]) {
    cairn_array mask = {"", CAIRN_U8, CAIRN_SHAPE(48, 64), cairn_arena_alloc(&test->arena, sizeof(uint8_t[48][64]))};
    cairn_paint_box(box, 48, 64, mask.data);
    expect_ok(test, cairn_png_write(test_write(test, TEXT("set/test/000002/%s.png", name), ""), &mask, &test->error));
}

#define CAMERA "{\"cam_K\": [100, 0, 32, 0, 100, 24, 0, 0, 1]}"
#define OBJECT(id) "{\"obj_id\": " #id ", \"cam_R_m2c\": [1,0,0, 0,1,0, 0,0,1], \"cam_t_m2c\": [0, 0, 500]}"

/* Image 3 shows half of object 12, a speck of object 5 and none of another; image 10 shows nothing. No meshes. */
static inline void write_bop(cairn_test *test, bool masks) {
    test_write(test, "set/models/models_info.json", "{\"12\": {\"diameter\": 1}, \"5\": {\"diameter\": 1}}");
    test_write(test, "set/test/000002/scene_camera.json", "{\"10\": " CAMERA ", \"3\": " CAMERA "}");
    test_write(test, "set/test/000002/scene_gt.json",
               "{\"3\": [" OBJECT(5) "," OBJECT(5) "," OBJECT(12) "], \"10\": []}");
    test_write(
        test, "set/test/000002/scene_gt_info.json",
        "{\"10\": [], \"3\": [{\"bbox_visib\": [2, 2, 4, 4], \"bbox_obj\": [-9, 2, 20, 20], \"visib_fract\": 0.04},"
        "{\"bbox_visib\": [-1, -1, -1, -1], \"bbox_obj\": [-1, -1, -1, -1], \"visib_fract\": 0},"
        "{\"bbox_visib\": [20, 12, 20, 20], \"bbox_obj\": [20, 12, 39, 19], \"visib_fract\": 0.5}]}");
    test_write_ramp(test, "set/test/000002/rgb/000003.png", 48, 64, 7);
    test_write_ramp(test, "set/test/000002/rgb/000010.png", 48, 64, 7);
    if (!masks)
        return;
    write_bop_mask(test, "mask_visib/000003_000000", (float[]){2, 2, 6, 6});
    write_bop_mask(test, "mask_visib/000003_000002", (float[]){20, 12, 40, 30});
    write_bop_mask(test, "mask/000003_000002", (float[]){20, 12, 60, 32});
}

static inline cairn_source *try_with_classes(cairn_test *test, cairn_split split, cairn_classes known,
                                             const char *overrides) {
    cairn_experiment experiment;
    expect_ok(test, try_bind(test, overrides, &experiment));
    cairn_dataset_request request = cairn_experiment_request(&experiment, split);
    request.task = &cairn_task_detection;
    request.classes = known;
    return cairn_dataset_open(experiment.dataset, &request, &test->arena, &test->error);
}

static inline cairn_source *open_set(cairn_test *test, cairn_split split, const char *overrides) {
    cairn_source *source = try_with_classes(test, split, (cairn_classes){0}, overrides);
    expect_ok(test, source);
    return source;
}

static inline cairn_fields read_fields(cairn_test *test, const cairn_source *source, int64_t index, uint64_t seed) {
    cairn_fields sample = {0};
    expect_ok(test, source->read(source, index, cairn_random_named(seed, ""), &test->arena, &sample, &test->error));
    return sample;
}
