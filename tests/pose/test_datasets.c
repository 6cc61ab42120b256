#include "formats/image.h"
#include "tests/pose/small_set.h"

static cairn_array blank(cairn_test *test, cairn_dtype dtype) {
    return (cairn_array){"", dtype, CAIRN_SHAPE(HEIGHT, WIDTH), CAIRN_NEW(&test->arena, float, HEIGHT *WIDTH)};
}

TEST(training_draws_visible_instances_in_metres_and_resizes_the_camera_with_the_photo) {
    write_set(test);
    const cairn_source *source =
        open_split(test, CAIRN_SPLIT_TRAIN, BOP "dataset.crop=[16,32] dataset.symmetry_steps=4");
    assert_string_equal(names_of(test, source), "000002_000003 ");
    int on_the_right = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        cairn_pose_sample view = read_view(test, source, 0, seed);
        on_the_right += view.truth[3] > 0;
        expect(view.height == 16 && view.K[0] == 50 && view.K[2] == 15.75 && view.K[5] == 7.75);
        expect(fabsf(view.truth[3]) == 0.05F && view.truth[1] == -1 &&
               view.box[0] == (view.truth[3] > 0 ? 15.75 : 5.75));
        expect(view.point_count == 5 && fabsf(view.points[13]) == 0.05F && view.symmetry_count == 8 &&
               view.symmetries[7 * 16 + 5] == 1);
    }
    expect(on_the_right > 3 && on_the_right < 17);
}

TEST(symmetries_are_each_turn_after_each_discrete_one) {
    write_set(test);
    cairn_known_objects objects;
    expect_ok(test, cairn_bop_read_objects(test_path(test, "set/models"), 4, &test->arena, &objects, &test->error));
    cairn_vec3 moved = cairn_pose_apply(&objects.at[1].symmetries.at[5], (cairn_vec3){0.03, 0.01, 0});
    expect_near(moved.x, 0.02, 1e-12);
    expect_near(moved.y, 0.02, 1e-12);
    expect_near(moved.z, 0.008, 1e-12);
}

TEST(a_background_replaces_all_but_the_objects) {
    write_set(test);
    cairn_array black = blank(test, CAIRN_U8), mask = blank(test, CAIRN_U8);
    expect_ok(test, cairn_png_write(test_write(test, "voc/a.png", ""), &black, &test->error));
    const char *overrides = BOP "dataset.crop=[48,64] dataset.backgrounds=voc";
    expect_error(test, try_open(test, CAIRN_SPLIT_TRAIN, overrides), "needs the objects' masks");
    for (int i = 0; i < 3; i++) {
        memset(mask.data, i == 2 ? 255 : 0, HEIGHT * WIDTH / 2);
        const char *path = test_write(test, TEXT("set/test/000002/mask_visib/000003_%06d.png", i), "");
        expect_ok(test, cairn_png_write(path, &mask, &test->error));
    }
    const cairn_source *source = open_split(test, CAIRN_SPLIT_TRAIN, overrides);
    int replaced = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        const uint8_t *last_kept = read_view(test, source, 0, seed).image + 3 * (ptrdiff_t)(HEIGHT * WIDTH / 2 - 1);
        replaced += last_kept[2] == 7 && last_kept[5] == 0 && last_kept[3 * WIDTH + 2] == 0;
    }
    expect_that(replaced > 4 && replaced < 25, "%d", replaced); /* of three in ten, a fifth keep their colours */
}

TEST(validation_takes_the_listed_targets_and_depth_where_there_is_some) {
    write_set(test);
    const cairn_source *source = open_split(test, CAIRN_SPLIT_VAL, BOP "dataset.val_split=test");
    assert_string_equal(names_of(test, source), "000002_000003 000002_000003+1 ");
    expect_contains(source->notice, "there is no VSD");
    test_write(test, "set/test_targets_bop19.json",
               "[{\"scene_id\": 2, \"im_id\": 3, \"obj_id\": 1, \"inst_count\": 1}]");
    cairn_array depth = blank(test, CAIRN_F32);
    *(float *)depth.data = 5000;
    expect_ok(test, cairn_png_write16(test_write(test, "set/test/000002/depth/000003.png", ""), &depth, &test->error));
    source = open_split(test, CAIRN_SPLIT_VAL, BOP "dataset.val_split=test");
    cairn_pose_sample view = read_view(test, source, 0, 0);
    expect(source->count == 1 && view.height == HEIGHT && view.box[0] == 32 && view.box[2] == 52 &&
           view.depth[0] == 0.5);
}

TEST(val_images_thins_the_targets_too) {
    write_set(test);
    test_write(test, "set/test/000002/scene_gt.json", "{\"3\": [" POSE(1, 0) "], \"10\": [" POSE(2, 0) "]}");
    test_write(test, "set/test/000002/scene_gt_info.json", "{\"3\": [" SEEN(1, 1) "], \"10\": [" SEEN(1, 1) "]}");
    expect(open_split(test, CAIRN_SPLIT_VAL, BOP "dataset.val_images=2")->count == 2);
    const cairn_source *source = open_split(test, CAIRN_SPLIT_VAL, BOP "dataset.val_images=1");
    expect(source->count == 1 && ((const cairn_pose_benchmark *)source->protocol.benchmark)->targets.count == 1);
}

TEST(a_synthetic_scene_shows_its_own_mesh_at_its_true_pose_within_its_box) {
    cairn_pose_sample view = read_view(test, open_split(test, CAIRN_SPLIT_VAL, "model=cosypose"), 3, 0);
    const float *rendered = cairn_pose_render(&view, &view.mesh, cairn_pose_load(view.truth), &test->arena);
    int covered = 0;
    for (int64_t i = 0; i < (int64_t)view.height * view.width; i++) {
        if (!rendered[4 * i + 3])
            continue;
        covered++;
        float x = (float)(i % view.width);
        expect(x >= view.box[0] && x <= view.box[2]);
        expect_near(view.image[3 * i + 1], 255 * rendered[4 * i + 1], 1);
    }
    expect(covered > 400);
}

TEST(estimates_stand_in_for_the_true_boxes) {
    write_set(test);
    test_write(test, "e.csv",
               "\xEF\xBB\xBFScene_ID,im_id,obj_id,score,R,t,time\r\n2,10,1,1,1 0 0 0 1 0 0 0 1,0 0 1,-1\r\n\r\n"
               "2,3,1,0.25,1 0 0 0 1 0 0 0 1,-40 0 600,-1\r\n");
    const cairn_source *source = open_split(test, CAIRN_SPLIT_VAL, BOP "dataset.estimates=e.csv");
    cairn_pose_sample view = read_view(test, source, 0, 0);
    expect(source->count == 1 && !view.box && view.guess[11] == 0.6F && *view.score == 0.25 && view.truth[3] == -0.05F);
    expect(!unlink("set/test/000002/scene_gt.json"));
    assert_string_equal(names_of(test, open_split(test, CAIRN_SPLIT_PREDICT, BOP "dataset.estimates=e.csv")),
                        "000002_000003 000002_000010 ");
}

TEST(a_fault_is_told_with_its_file) {
    static const char *const faults[][3] = {
        {"set/test/000002/scene_gt.json", "{\n\"3\": [,", "scene_gt.json:2: this is not valid JSON"},
        {"set/test/000002/scene_gt.json", "{\"3\": [{\"obj_id\": 1}]}", "image 3: cam_R_m2c must be a list of 9"},
        {"set/test/000002/scene_gt_info.json", "{\"3\": []}", "0 instances, but 3 in scene_gt.json"},
        {"set/test/000002/scene_camera.json", "{\"4\": " CAMERA "}", "neither rgb/ nor gray/ has 000004.png"},
        {"set/models/models_info.json", "{\"1\": {\"diameter\": 1}}", "object 2 is not in"},
        {"e.csv", "obj_id,x1,y1\n1,2,3\n", "e.csv needs the columns R and t"},
        {"e.csv", "obj_id,x1,y1,x2,y2\n1,20,30,5,5\n", "e.csv:2: x2 and y2 must be the box's far corner"},
        {"e.csv", "obj_id,R,t\n1,1 0 0,0 0 1\n", "e.csv:2: R is \"1 0 0\", but must be 9 numbers"},
        {"e.csv", "obj_id,x1,y1,x2,y2\n1,2,3,5,5\n", "e.csv:2: set/test has no image 0 in scene 0"},
    };
    for (int i = 0; i < CAIRN_COUNT(faults); i++) {
        write_set(test);
        test_write(test, faults[i][0], faults[i][1]);
        expect_error(test, try_open(test, CAIRN_SPLIT_VAL, BOP "dataset.estimates=e.csv"), faults[i][2]);
    }
    expect_error(test, try_open(test, CAIRN_SPLIT_TRAIN, BOP "dataset.train_split=pbr"), "one of its folders: test");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(training_draws_visible_instances_in_metres_and_resizes_the_camera_with_the_photo),
        TEST_CASE(symmetries_are_each_turn_after_each_discrete_one),
        TEST_CASE(a_background_replaces_all_but_the_objects),
        TEST_CASE(validation_takes_the_listed_targets_and_depth_where_there_is_some),
        TEST_CASE(val_images_thins_the_targets_too),
        TEST_CASE(a_synthetic_scene_shows_its_own_mesh_at_its_true_pose_within_its_box),
        TEST_CASE(estimates_stand_in_for_the_true_boxes),
        TEST_CASE(a_fault_is_told_with_its_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
