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
        TEST_CASE(two_ranks_score_and_predict_on_bop_as_one_does),
        TEST_CASE(the_published_recipes_have_their_schedules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
