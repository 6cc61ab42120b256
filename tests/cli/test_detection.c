#include "tests/detection/sets.h"
#include "tests/support/cli.h"

#define SMALL                                                                                                          \
    "model=maskrcnn model.backbone_blocks=[1,1,1,1] model.backbone_width=4 model.fpn_channels=8 "                      \
    "model.representation_size=16 model.min_size=48 model.max_size=64 model.rpn_pre_nms_top_n_train=16 "               \
    "model.rpn_pre_nms_top_n_test=8 model.box_batch_size_per_image=8 model.box_detections_per_img=5 "                  \
    "model.box_score_thresh=0 dataset.crop=[48,64] dataset.max_instances=4 dataloader.batch_size=2 "                   \
    "trainer.log_every=1 trainer.val_first=false trainer.logdir=. "

TEST(a_detector_resumes_exactly_and_its_checkpoint_alone_names_the_classes) {
    write_coco(test, "{" IMAGES "," CATEGORIES "," ANNOTATIONS "}");
    cli_ok(test, "train " SMALL COCO "trainer.steps=3");
    cli_ok(test, "train " SMALL COCO "trainer.steps=3 trainer.stop_after=1");
    test_write(test, "set/a.json",
               "{" IMAGES "," ANNOTATIONS
               ", \"categories\": [{\"id\": 3, \"name\": \"dog\"}, {\"id\": 90, \"name\": \"cat\"}]}");
    cli_refused(test, "label 1 is cat in", "resume maskrcnn#1");
    cli_result renamed = cli_ok(test, "eval maskrcnn#0 --json");
    expect_contains(renamed.err, "classes that the model does not have, such as dog");
    expect(cli_number(renamed.out, "samples") == 3 && cli_number(renamed.out, "mask_ap") >= 0);

    write_coco(test, "{" IMAGES "," CATEGORIES "," ANNOTATIONS "}");
    cli_ok(test, "resume maskrcnn#1");
    cli_expect_same_runs(test, "maskrcnn", 3);

    expect(!unlink(test_path(test, "set/a.json")));
    cli_ok(test, "predict maskrcnn#0 set/images/wide.png model.box_detections_per_img=100 -o out");
    expect_contains(cli_read(test, "out/wide.json"), "\"category_id\":3,\"name\":\"cat\"");
    expect(cli_exists(test, "out/wide.png") && cli_exists(test, "out/detections.json"));
    cli_ok(test, "export maskrcnn#0 -o weights.safetensors");
    cairn_bytes exported;
    expect_ok(test,
              cairn_read_file(&test->arena, test_path(test, "weights.safetensors"), SIZE_MAX, &exported, &test->error));
    const char *first_class = "\"classes\":\"[{\\\"id\\\":3,\\\"name\\\":\\\"cat";
    expect(memmem(exported.data, exported.size, first_class, strlen(first_class)));
}

#define ONE_STEP "train " SMALL COCO "trainer.steps=1 trainer.val_every=0 "
#define TUNE ONE_STEP "trainer.loadckpt=maskrcnn#0/checkpoints/step-00000001.h5 "

TEST(the_predictors_start_anew_for_other_classes_while_all_else_must_match) {
    write_coco(test, "{" IMAGES "," CATEGORIES "," ANNOTATIONS "}");
    const char *said = cli_ok(test, ONE_STEP).err;
    expect_contains(said, "backbone.body starts from random values, and not all of it learns");
    expect_contains(said, "the run ends within its warm-up of 125000 steps");

    cli_refused(test, "bbox_pred.bias has shape 364", TUNE "dataset.ids_as_labels=true");
    said =
        cli_ok(test, TUNE "dataset.ids_as_labels=true trainer.reinit=[roi_heads.*_predictor] scheduler.warmup_epochs=0")
            .err;
    expect_contains(said, "loaded 119 tensors");
    expect(!strstr(said, "random values") && !strstr(said, "warm-up"));
    expect_contains(cli_ok(test, "eval maskrcnn#1").err, "loaded 127 tensors");

    cli_refused(test, "fc6.bias has shape 8",
                TUNE "trainer.reinit=[roi_heads.*_predictor] model.representation_size=8");
    cli_refused(test, "did you mean roi_heads.box_predictor?", TUNE "trainer.reinit=[roi_heads.box_predicter]");
}

TEST(what_starts_anew_gets_the_values_of_a_fresh_run) {
    write_coco(test, "{" IMAGES "," CATEGORIES "," ANNOTATIONS "}");
    cli_ok(test, ONE_STEP "trainer.seed=1");
    cli_ok(test, ONE_STEP "trainer.logdir_name=same");
    cli_ok(test, TUNE "trainer.logdir_name=same trainer.reinit=[*.weight,*.bias,*.running_var]");
    cli_expect_same_runs(test, "same", 1);
}

TEST(two_ranks_score_and_predict_on_bop_as_one_does) {
    write_bop(test, true);
    cli_ok(test, "train " SMALL BOP "trainer.steps=1 trainer.val_every=0");
    const char *one = cli_ok(test, "eval maskrcnn#0 --json trainer.threads=1").out;
    assert_string_equal(cli_ok(test, "eval maskrcnn#0 --json trainer.threads=1 dist.nproc=2").out, one);
    cli_ok(test, "predict maskrcnn#0 dist.nproc=2 -o out");
    expect_contains(cli_read(test, "out/detections.json"), "{\"scene_id\":2,\"image_id\":10,");
    cli_refused(test, "model.num_classes is 2, but there are 2 classes and the background",
                "train " SMALL BOP "model.num_classes=2");
}

TEST(the_published_recipes_have_their_schedules) {
    write_bop(test, true);
    const char *rates = cli_ok(test, "schedule experiment=cosypose_detector " BOP).out;
    expect_contains(rates, "\n3950\t0.04\n");
    expect_contains(rates, "\n19750\t0.04\n19751\t0.004");
    const char *config = cli_ok(test, "config --json --resolve experiment=maskrcnn_coco").out;
    expect(cli_number(config, "model.max_size") == 1333 && cli_number(config, "scheduler.warmup_steps") == 1000);
    config = cli_ok(test, "config --json --resolve experiment=cosypose_detector_tless_real").out;
    expect(cli_number(config, "model.min_size") == 540 && cli_number(config, "dataset.members.rendered.repeat") == 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_detector_resumes_exactly_and_its_checkpoint_alone_names_the_classes),
        TEST_CASE(the_predictors_start_anew_for_other_classes_while_all_else_must_match),
        TEST_CASE(what_starts_anew_gets_the_values_of_a_fresh_run),
        TEST_CASE(two_ranks_score_and_predict_on_bop_as_one_does),
        TEST_CASE(the_published_recipes_have_their_schedules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
