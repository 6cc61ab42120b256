#include "tests/pose/small_set.h"
#include "tests/support/cli.h"

#define COARSE "model.TCO_input_generator=fixed "
#define REFINER "model.TCO_input_generator=gt+noise "
#define PHOTOS "set/test/000002/rgb"
#define WORLD " meshes=set/models intrinsics=[100,100,32,24] "

/* Runs whose answers are known */

typedef struct {
    cairn_link link;
    const char *start; /* the field that it needs */
} known_link;

static bool accepts(const cairn_link *link, cairn_fields sample) {
    return cairn_fields_find(&sample, ((const known_link *)link)->start) != NULL;
}

/* In the first photo, label 2 at 0.9 and label 1 at 0.5 and 0.1. In the others, nothing. */
static bool detect(cairn_link *link, const cairn_source *source, cairn_output_taker *take, void *context,
                   cairn_error *error) {
    (void)link;
    float boxes[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, scores[] = {0.9F, 0.5F, 0.1F}, labels[] = {2, 1, 1};
    float masks[3] = {0}, count = 3;
    cairn_fields outputs = {5,
                            {{"boxes", CAIRN_F32, CAIRN_SHAPE(3, 4), boxes},
                             {"scores", CAIRN_F32, CAIRN_SHAPE(3), scores},
                             {"labels", CAIRN_F32, CAIRN_SHAPE(3), labels},
                             {"mask_probs", CAIRN_F32, CAIRN_SHAPE(3, 1, 1), masks},
                             {"count", CAIRN_F32, {0}, &count}}};
    bool ok = true;
    for (int64_t i = 0; ok && i < source->count; i++) {
        ok = take(context, i, &outputs, error);
        count = 0;
    }
    return ok;
}

/* It puts an object as many metres away as its box's x1. */
static bool place(cairn_link *link, const cairn_source *source, cairn_output_taker *take, void *context,
                  cairn_error *error) {
    (void)link;
    cairn_arena arena = {0};
    float pose[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};
    cairn_fields outputs = {1, {{"TCO_output", CAIRN_F32, CAIRN_SHAPE(4, 4), pose}}};
    bool ok = true;
    for (int64_t i = 0; ok && i < source->count; i++) {
        cairn_fields sample = {0};
        ok = source->read(source, i, (cairn_random){0}, &arena, &sample, error);
        pose[11] = ok ? *cairn_pose_view(&sample, NULL).box : 0;
        ok = ok && take(context, i, &outputs, error);
    }
    cairn_arena_free(&arena);
    return ok;
}

/* The detector has two classes. With no `photos`, it opens the dataset. */
static cairn_source *try_chain(cairn_test *test, const char *first, const char *second, const char *photos,
                               const char *overrides) {
    cairn_classes classes = {(cairn_class[]){{1, first}, {2, second}}, 2, 2};
    known_link detector = {{"the detector", classes, accepts, detect}, "image"};
    known_link coarse = {{"the coarse model", {0}, accepts, place}, "box"};
    known_link refiner = {{"the refiner", {0}, accepts, NULL}, "TCO_input"};
    cairn_experiment experiment;
    expect_ok(test, try_bind(test, TEXT("%s predict.detector=any", overrides), &experiment));
    cairn_chain chain = {experiment.predict_config, (cairn_link *[]){&detector.link, &coarse.link}, &refiner.link};
    cairn_dataset_request request = cairn_experiment_request(&experiment, CAIRN_SPLIT_PREDICT);
    request.chain = &chain;
    return photos ? cairn_dataset_open_inputs(experiment.dataset, &request, chain.options,
                                              (cairn_names){.at = &photos, .count = 1}, &test->arena, &test->error)
                  : cairn_dataset_open(experiment.dataset, &request, &test->arena, &test->error);
}

static cairn_source *try_photos(cairn_test *test, const char *first, const char *second, const char *override) {
    return try_chain(test, first, second, PHOTOS,
                     TEXT("model=cosypose predict.meshes=set/models predict.intrinsics=[100,100,32,24] %s", override));
}

/* Samples as "OBJECT:SCORE@DISTANCE ". */
static const char *found_in(cairn_test *test, const cairn_source *source) {
    expect_ok(test, source);
    const char *text = "";
    for (int64_t i = 0; i < source->count; i++) {
        cairn_pose_sample view = read_view(test, source, i, 0);
        expect(!view.truth && view.box[0] == view.guess[11]);
        text = TEXT("%s%d:%g@%g ", text, view.ids[CAIRN_OBJECT_ID], *view.score, view.guess[11]);
    }
    return text;
}

TEST(a_detection_reaches_the_refiner_with_its_mesh_its_score_and_its_coarse_pose) {
    write_set(test);
    const cairn_source *source = try_photos(test, "obj_000002", "1", "predict.picture=true");
    assert_string_equal(found_in(test, source), "1:0.9@1 2:0.5@5 ");
    assert_string_equal(names_of(test, source), "000003 000003+1 ");
    assert_string_equal(names_of(test, source->blanks), "000010 ");
    expect_contains(source->notice, "detections: 2, and 1 more below min_score=0.3");
    assert_string_equal(found_in(test, try_photos(test, "2", "1", "predict.min_score=0")), "1:0.9@1 2:0.5@5 2:0.1@9 ");
}

TEST(every_class_that_is_looked_for_needs_a_mesh) {
    write_set(test);
    expect_error(test, try_photos(test, "mug", "1", "predict.classes=[]"), "class mug of the detector names no mesh");
    expect_error(test, try_photos(test, "7", "1", "predict.classes=[]"), "set/models lacks obj_000007.ply");
    expect_error(test, try_photos(test, "mug", "1", "predict.classes=[mugs:2]"), "one of its classes is mug");
    assert_string_equal(found_in(test, try_photos(test, "mug", "cup", "predict.classes=[mug:2]")), "2:0.5@5 ");
    assert_string_equal(found_in(test, try_photos(test, "7", "1", "predict.classes=[\"1\"]")), "1:0.9@1 ");
    expect_error(test, try_photos(test, "2", "1", "predict.mesh_unit=1"), "reaches 50 m from its origin");
}

TEST(a_detector_searches_a_splits_listed_images_without_ground_truth) {
    write_set(test);
    expect(!unlink(test_path(test, "set/test/000002/scene_gt.json")));
    const cairn_source *source = try_chain(test, "1", "2", NULL, BOP "dataset.val_split=test");
    assert_string_equal(found_in(test, source), "2:0.9@1 1:0.5@5 ");
    assert_string_equal(names_of(test, source->blanks), "000002_000010 ");
    test_write(test, "set/test_targets_bop19.json",
               "[{\"scene_id\": 2, \"im_id\": 10, \"obj_id\": 1, \"inst_count\": 1}]");
    source = try_chain(test, "1", "2", NULL, BOP "dataset.val_split=test");
    expect_ok(test, source);
    expect(!source->blanks->count && read_view(test, source, 0, 0).ids[CAIRN_IMAGE_ID] == 10);
    expect_error(test, try_chain(test, "1", "2", NULL, BOP "dataset.estimates=e.csv"), "give one of them");
    expect_error(test, try_chain(test, "1", "2", NULL, BOP "predict.meshes=set/models"), "no photo is named");
}

TEST(a_mix_keeps_the_photos_in_which_nothing_was_found) {
    write_set(test);
    const cairn_source *source =
        try_chain(test, "1", "2", NULL, "model=cosypose dataset=mix +dataset.members.a={_target_:bop,root:set}");
    assert_string_equal(found_in(test, source), "2:0.9@1 1:0.5@5 ");
    assert_string_equal(names_of(test, source->blanks), "a-000002_000010 ");
}

TEST(a_chain_sees_the_synthetic_validation_scenes) {
    const char *overrides = "model=cosypose dataset.val_samples=3";
    const cairn_source *source = try_chain(test, "1", "4", NULL, overrides);
    assert_string_equal(found_in(test, source), "4:0.9@1 1:0.5@5 ");
    cairn_pose_sample scene = read_view(test, open_split(test, CAIRN_SPLIT_VAL, overrides), 2, 0);
    expect(!memcmp(read_view(test, source->blanks, 1, 0).image, scene.image, (size_t)3 * scene.height * scene.width));
}

/* The program */

static void train_both(cairn_test *test) {
    write_set(test);
    cli_ok(test, "train " BOP SMALL COARSE "trainer.logdir_name=coarse trainer.val_first=false");
    cli_ok(test, "train " BOP SMALL REFINER "trainer.logdir_name=refiner trainer.val_every=0 trainer.seed=1");
    expect(cli_exists(test, "coarse#0/pictures/step-00000001-000002_000003.png"));
    test_write(test, "boxes.csv", "im_id,obj_id,score,x1,y1,x2,y2\n1,2,0.5,12,14,32,34\n1,1,1,32,14,52,34\n");
}

static cairn_sightings read_poses(cairn_test *test, const char *name) {
    cairn_sightings rows;
    expect_ok(test, cairn_sightings_read(test_path(test, name), &test->arena, &rows, &test->error));
    return rows;
}

static void expect_what_two_commands_give(cairn_test *test) {
    cli_ok(test, "predict coarse#0 " PHOTOS WORLD "objects=boxes.csv -o first");
    cli_ok(test, "predict refiner#0 " PHOTOS WORLD "objects=first/poses.csv -o second");
    cli_ok(test, "predict refiner#0 " PHOTOS WORLD "objects=boxes.csv coarse=coarse#0 -o both dist.nproc=2");
    expect_contains(cli_read(test, "both/poses.csv"), "scene_id,im_id,obj_id,score,R,t,time\n0,1,2,0.5,");
    cairn_sightings apart = read_poses(test, "second/poses.csv"), chained = read_poses(test, "both/poses.csv");
    expect(apart.list.count == 2 && chained.list.count == 2);
    expect_near(chained.list.at[1].pose.translation.x / apart.list.at[1].pose.translation.x, 1, 1e-3);

    cJSON *document = cJSON_Parse(cli_read(test, "both/000010.json"));
    const cJSON *second = cJSON_GetArrayItem(cJSON_GetObjectItem(document, "objects"), 1);
    double z = cJSON_GetNumberValue(cJSON_GetArrayItem(cJSON_GetObjectItem(second, "t"), 2));
    cJSON_Delete(document);
    expect_near(z / chained.list.at[1].pose.translation.z, 1, 1e-6);
    expect_contains(cli_read(test, "both/000010.json"), "[32, 14, 52, 34]");
    expect(cli_exists(test, "both/000010.png") && cli_exists(test, "both/000003.png"));
}

static void expect_an_empty_result_of_no_boxes(cairn_test *test) {
    test_write(test, "none.csv", "obj_id,x1,y1,x2,y2\n");
    cli_result result = cli_ok(test, "predict refiner#0 " PHOTO WORLD "objects=none.csv coarse=coarse#0 -o none");
    expect_contains(result.err, "000003: no object was found");
    assert_string_equal(cli_read(test, "none/poses.csv"), "scene_id,im_id,obj_id,score,R,t,time\n");
    expect_contains(cli_read(test, "none/000003.json"), "\"objects\":\t[]");
}

static void expect_a_pose_for_each_detection(cairn_test *test) {
    cli_ok(test, "train model=maskrcnn dataset.objects=2 model.box_detections_per_img=2 dataloader.batch_size=1 "
                 "trainer.steps=1 trainer.val_every=0 trainer.logdir=.");
    const char *chain = "predict refiner#0 detector=maskrcnn#0 coarse=coarse#0";
    cli_ok(test, "%s " PHOTOS WORLD "min_score=0 -o all", chain);
    cairn_sightings rows = read_poses(test, "all/poses.csv");
    expect(rows.list.count == 4 && rows.list.at[2].ids[CAIRN_IMAGE_ID] == 1 && rows.list.at[0].score < 1);
    cli_ok(test, "%s min_score=1 -o split", chain);
    expect(!read_poses(test, "split/poses.csv").list.count && cli_exists(test, "split/000002_000010.json"));
}

static void expect_refusals(cairn_test *test) {
    static const char *const refusals[][2] = {
        {"refiner#0 objects=boxes.csv", "is a refiner, which starts from poses"},
        {"coarse#0 objects=boxes.csv coarse=refiner#0", "predict.coarse=refiner#0 is a refiner"},
        {"coarse#0 objects=boxes.csv coarse=coarse#0", "is a coarse model, and cannot refine"},
        {"refiner#0 objects=first/poses.csv coarse=coarse#0", "there are poses already"},
        {"refiner#0 detector=coarse#0", "its model, cosypose, is for pose, but must be for detection"},
        {"refiner#0 detector=coarse#1", "predict.detector=coarse#1: there is no such file"},
        {"refiner#0 detector=boxes.csv", "neither a logdir nor a checkpoint"},
        {"refiner#0 coarse#0", "coarse#0 is a run, but only the first path may be one"},
        {"refiner#0", "add detector=RUN, or objects=FILE.csv"},
    };
    for (int i = 0; i < CAIRN_COUNT(refusals); i++)
        cli_refused(test, refusals[i][1], "predict %s " PHOTOS WORLD "-o out", refusals[i][0]);
    cli_refused(test, "add 'intrinsics=[FX,FY,CX,CY]'", "predict refiner#0 " PHOTO " -o out");
    expect(!cli_exists(test, "out"));
    cli_refused(test, "could overwrite the input first/poses.csv",
                "predict refiner#0 " PHOTOS WORLD "objects=first/poses.csv -o first");
}

/* One test, so that the runs are trained once. */
TEST(one_command_chains_runs_in_their_roles) {
    train_both(test);
    expect_what_two_commands_give(test);
    expect_an_empty_result_of_no_boxes(test);
    expect_a_pose_for_each_detection(test);
    expect_refusals(test);
    expect(!strstr(cli_ok(test, "eval coarse#0 --worst 0").out, "mask:"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_detection_reaches_the_refiner_with_its_mesh_its_score_and_its_coarse_pose),
        TEST_CASE(every_class_that_is_looked_for_needs_a_mesh),
        TEST_CASE(a_detector_searches_a_splits_listed_images_without_ground_truth),
        TEST_CASE(a_mix_keeps_the_photos_in_which_nothing_was_found),
        TEST_CASE(a_chain_sees_the_synthetic_validation_scenes),
        TEST_CASE(one_command_chains_runs_in_their_roles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
