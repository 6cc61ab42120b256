/* A BOP set of two images, in the test's folder. */
#pragma once

#include "datasets/pose/sightings.h"
#include "tests/datasets/on_disk.h"

#define BOP "model=cosypose dataset=bop dataset.root=set dataset.train_split=test dataset.crop=[24,32] "
#define SMALL                                                                                                          \
    "model.backbone_str=efficientnet-b0 model.render_size=[32,32] dataloader.batch_size=2 trainer.steps=1 "            \
    "trainer.logdir=. "
#define CAMERA "{\"cam_K\": [100, 0, 32, 0, 100, 24, 0, 0, 1], \"depth_scale\": 0.1}"
#define POSE(object, x)                                                                                                \
    "{\"obj_id\": " #object ", \"cam_R_m2c\": [0,-1,0, 1,0,0, 0,0,1], \"cam_t_m2c\": [" #x ", 0, 500]}"
#define SEEN(x, share) "{\"bbox_visib\": [" #x ", 14, 20, 20], \"visib_fract\": " #share "}"
#define MESH(count, more)                                                                                              \
    "ply\nformat ascii 1.0\nelement vertex " #count "\nproperty float x\nproperty float y\nproperty float z\n"         \
    "element face 1\nproperty list uchar int vertex_indices\nend_header\n-50 -50 0\n50 -50 0\n0 50 9\n" more           \
    "3 0 1 2\n"
#define PHOTO "set/test/000002/rgb/000003.png"

enum { HEIGHT = 48, WIDTH = 64 };

/* Image 3 shows object 1 twice, and object 2 not at all. Image 10 shows nothing. */
static inline void write_set(cairn_test *test) {
    test_write(test, "set/models/models_info.json",
               "\xEF\xBB\xBF{\"1\": {\"diameter\": 112},\r\n\"2\": {\"diameter\": 112,"
               "\"symmetries_discrete\": [[1,0,0,0, 0,-1,0,0, 0,0,-1,8, 0,0,0,1]],"
               "\"symmetries_continuous\": [{\"axis\": [0,0,1], \"offset\": [10,0,0]}]}}");
    test_write(test, "set/models/obj_000001.ply", MESH(3, ""));
    test_write(test, "set/models/obj_000002.ply", MESH(5, "1 1 1\n2 2 2\n"));
    test_write(test, "set/test/000002/scene_camera.json", "{\"10\": " CAMERA ", \"3\": " CAMERA "}");
    test_write(test, "set/test/000002/scene_gt.json",
               "{\"3\": [" POSE(1, -50) "," POSE(2, 900) "," POSE(1, 50) "], \"10\": []}");
    test_write(test, "set/test/000002/scene_gt_info.json",
               "{\"3\": [" SEEN(12, 0.5) "," SEEN(-1, 0) "," SEEN(32, 1) "], \"10\": []}");
    test_write_ramp(test, PHOTO, HEIGHT, WIDTH, 7);
    test_write_ramp(test, "set/test/000002/rgb/000010.png", HEIGHT, WIDTH, 7);
}

static inline cairn_pose_sample read_view(cairn_test *test, const cairn_source *source, int64_t index, uint64_t seed) {
    cairn_fields sample = {0};
    expect_ok(test,
              source->read(source, index, cairn_random_named(seed, "sample"), &test->arena, &sample, &test->error));
    return cairn_pose_view(&sample, NULL);
}
