/* `run data`, several validation sets in a run, and the shipped experiments. */
#include "core/files.h"
#include "tests/support/cli.h"
#include "tests/support/fixtures.h"

#include <png.h>
#include <unistd.h>

#define KITTI "dataset=kitti2015 dataset.root=kitti dataset.crop=[8,8] "

static void write_kitti(cairn_test *test, const char *frame) {
    static const char truth[16 * 16 * 2] = {1};
    test_write_ramp(test, cairn_arena_printf(&test->arena, "kitti/image_2/%s_10.png", frame), 16, 16, 0);
    test_write_ramp(test, cairn_arena_printf(&test->arena, "kitti/image_3/%s_10.png", frame), 16, 16, 0);
    test_write_png(test, cairn_arena_printf(&test->arena, "kitti/disp_occ_0/%s_10.png", frame),
                   (test_png_format){16, 16, 16, PNG_COLOR_TYPE_GRAY, false}, truth);
}

TEST(data_tells_what_was_found_and_lists_every_unpaired_file) {
    write_kitti(test, "1");
    const char *said = cli_ok(test, "data " KITTI).out;
    expect_contains(said, "KITTI 2015: found 1 of 200 in kitti\n    image_2/*_10.png\n");
    expect_contains(said, "val:    kitti2015, 1 sample\n");

    test_write(test, "kitti/image_3/2_10.png", "");
    test_write(test, "kitti/image_2/3_10.png", "");
    cli_result refused = cli_run(test, "data --json " KITTI);
    expect(refused.status == 2);
    expect_contains(refused.out, "\"ok\":false");
    expect_contains(refused.out,
                    "\"unpaired\":[{\"file\":\"kitti/image_2/3_10.png\",\"missing\":\"kitti/image_3/3_10.png\"},"
                    "{\"file\":\"kitti/image_3/2_10.png\",\"missing\":\"kitti/image_2/2_10.png\"}]");
    expect(cli_number(cli_ok(test, "data --json dataset.skip_unpaired=true " KITTI).out, "train_samples") == 1);
}

TEST(data_reads_every_sample_on_request_and_names_the_damaged) {
    write_kitti(test, "1");
    write_kitti(test, "2");
    expect_contains(cli_ok(test, "data --read " KITTI).out, "damaged: 0\n");
    test_write(test, "kitti/image_3/2_10.png", "\x89PNG\r\n\x1a\n");
    cli_result result = cli_run(test, "data --read " KITTI);
    expect(result.status == 1);
    expect_contains(result.out, "damaged: 1\n");
    expect_contains(result.out, "kitti/image_3/2_10.png");
}

TEST(data_times_the_loader_on_request) {
    write_kitti(test, "1");
    expect(cli_number(cli_ok(test, "data --time 2 --json " KITTI).out, "samples_per_cpu_s") > 0);
    cli_refused(test, "--time takes a number of batches", "data --time 0 " KITTI);
}

TEST(data_draws_training_samples_of_any_task) {
    write_kitti(test, "1");
    cli_ok(test, "data -o stereo " KITTI);
    expect(cli_exists(test, "stereo/15-1_10.png"));
    cli_ok(test, "data -o flow dataset=synthetic_flow dataloader.shuffle=false");
    expect(cli_exists(test, "flow/00-train_000000.png"));
    cli_refused(test, "must name a folder", "data -o stereo/15-1_10.png " KITTI);
}

#define SCENES "{_target_:synthetic_stereo,crop:[32,32],"
#define TWO_SETS                                                                                                       \
    TINY_MODEL "dataset=mix +dataset.members.near=" SCENES                                                             \
               "max_disparity:9,val_samples:1} +dataset.members.far=" SCENES                                           \
               "max_disparity:2,val_samples:2,repeat:0} dataloader.batch_size=1 trainer.steps=1 trainer.log_every=1 "
#define LOGDIR "logs/raftstereo#0"

static const char *line_of(cairn_test *test, const char *start) {
    const char *line = strstr(cli_read(test, LOGDIR "/metrics.jsonl"), start);
    expect_that(line, "no line starts with %s", start);
    return line;
}

TEST(each_validation_set_has_its_line_and_the_chosen_one_picks_the_best) {
    cli_refused(test, "the sets are: near, far", "train trainer.monitor_dataset=fra " TWO_SETS);
    const char *said = cli_ok(test, "train trainer.monitor_dataset=far " TWO_SETS).err;
    expect_contains(said, "far, 2 samples; it picks the best checkpoint");
    assert_string_equal(cli_metric_steps(test, LOGDIR), "val:0 val:0 train:1 val:1 val:1 ");
    const char *far = line_of(test, "{\"step\":1,\"split\":\"val\",\"dataset\":\"far\"");
    expect(cli_number(cli_read(test, LOGDIR "/run.json"), "best.value") == cli_number(far, "epe"));

    const char *printed = cli_ok(test, "eval --json dist.nproc=2 " LOGDIR).out, *second = strchr(printed, '\n') + 1;
    expect(cli_number(printed, "samples") == 1 && cli_number(second, "samples") == 2);
    expect_near(cli_number(second, "epe"), cli_number(far, "epe"), 1e-4);
    cli_ok(test, "predict -o out " LOGDIR);
    expect(cli_exists(test, "out/near-val_000000.pfm") && cli_exists(test, "out/far-val_000001.pfm"));
}

TEST(a_resume_goes_on_with_the_set_that_was_not_reached) {
    cli_ok(test, "train trainer.val_first=false dist.nproc=2 " TWO_SETS);
    const char *whole = cli_read(test, LOGDIR "/metrics.jsonl");
    const char *last = strstr(whole, "{\"step\":1,\"split\":\"val\",\"dataset\":\"far\"");
    expect(last);
    test_write_bytes(test, LOGDIR "/metrics.jsonl", whole, (size_t)(last - whole));
    unlink(test_path(test, LOGDIR "/run.json"));
    cli_ok(test, "resume " LOGDIR);
    assert_string_equal(cli_read(test, LOGDIR "/metrics.jsonl"), whole);
}

TEST(prediction_spares_the_file_of_a_member) {
    cli_write_one_pair(test, "pairs.h5");
    cli_refused(test, "could overwrite the input",
                "predict -o pairs.h5 dataset=mix +dataset.members.hdf5.path=pairs.h5");
}

/* superglue_official sets only the model, and leaves it to the user to choose data with SuperPoint's features. A
 * detector that has no data must be told how many classes there are. */
static const char *choices_left_by(const char *experiment) {
    if (!strcmp(experiment, "maskrcnn_coco"))
        return " model.num_classes=91";
    return strcmp(experiment, "superglue_official")
               ? ""
               : " dataset=homography dataset.features=superpoint dataset.weights=superpoint_v1.pth";
}

/* Only the shapes of dataset=hdf5, and the sizes of a BOP set's meshes, are unknown until there are files. */
TEST(every_shipped_experiment_composes_and_plans_without_its_data) {
    cairn_names files;
    expect_ok(test, cairn_list_folder(&test->arena, CAIRN_TEST_SOURCE_DIR "/experiments", &files, &test->error));
    expect(files.count > 0);
    for (int i = 0; i < files.count; i++) {
        const char *name = cairn_path_stem(&test->arena, files.at[i]);
        const char *dataset = cli_ok(test, "config -p dataset experiment=%s", name).out;
        if (strstr(dataset, "_target_: hdf5"))
            cli_refused(test, "dataset.path has no value", "plan experiment=%s", name);
        else if (strstr(dataset, "_target_: bop"))
            cli_refused(test, "has no split named train_pbr", "plan experiment=%s dataset.root=.", name);
        else
            expect(cli_number(cli_ok(test, "plan --json experiment=%s%s", name, choices_left_by(name)).out, "flops") >
                   0);
    }
}

TEST(a_recipe_that_fine_tunes_does_not_train_from_scratch_unasked) {
    static const char *const recipes[] = {"raftstereo_kitti", "raftstereo_middlebury", "superglue_outdoor"};
    for (int i = 0; i < CAIRN_COUNT(recipes); i++)
        cli_refused(test, "trainer.loadckpt needs a value", "train experiment=%s", recipes[i]);
    test_write(test, "mine/experiment/tune.yaml", "# @package _global_\ntrainer:\n  loadckpt: ???\n");
    cli_refused(test, "tune.yaml:3: trainer.loadckpt needs", "train -m -cd mine experiment=tune trainer.seed=0,1");
    expect(!cli_exists(test, "logs"));
    cli_ok(test, "train -cd mine experiment=tune trainer.loadckpt=null " TINY "trainer.steps=1 trainer.val_every=0");
}

TEST(an_empty_path_is_not_the_root_of_the_machine) {
    cli_refused(test, "dataset.root has no value", "data dataset=kitti2015 dataset.root=");
}

TEST(a_run_tells_what_only_its_validation_lacks_and_that_a_cpu_is_slow_in_16_bits) {
    write_kitti(test, "0");
    test_write_ramp(test, "kitti/image_2/1_10.png", 16, 16, 0);
    const char *log = cli_ok(test, "train " TINY_MODEL
                                   "trainer.steps=1 trainer.val_first=false trainer.precision=bf16 trainer.device=cpu "
                                   "dataloader.batch_size=1 dataset=mix "
                                   "+dataset.members={synthetic_stereo:{crop:[32,32],validate:false},"
                                   "kitti2015:{root:kitti,repeat:0,skip_unpaired:true}}")
                          .err;
    expect_contains(log, "warning: left out 1 pair");
    expect_contains(log, "trainer.precision=fp32 is faster");
}

TEST(validation_says_that_it_skips_no_damaged_sample) {
    write_kitti(test, "0");
    test_write(test, "kitti/image_3/0_10.png", "cut");
    expect_contains(cli_run(test, "eval " TINY_MODEL KITTI "dataloader.skip_damaged=1").err,
                    "applies only to training");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(data_tells_what_was_found_and_lists_every_unpaired_file),
        TEST_CASE(data_reads_every_sample_on_request_and_names_the_damaged),
        TEST_CASE(data_times_the_loader_on_request),
        TEST_CASE(data_draws_training_samples_of_any_task),
        TEST_CASE(each_validation_set_has_its_line_and_the_chosen_one_picks_the_best),
        TEST_CASE(a_resume_goes_on_with_the_set_that_was_not_reached),
        TEST_CASE(prediction_spares_the_file_of_a_member),
        TEST_CASE(every_shipped_experiment_composes_and_plans_without_its_data),
        TEST_CASE(a_recipe_that_fine_tunes_does_not_train_from_scratch_unasked),
        TEST_CASE(an_empty_path_is_not_the_root_of_the_machine),
        TEST_CASE(a_run_tells_what_only_its_validation_lacks_and_that_a_cpu_is_slow_in_16_bits),
        TEST_CASE(validation_says_that_it_skips_no_damaged_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
