/* What each released format wrote must open and resume for ever. write_format.sh makes the folders. The numbers are
 * compared within a tolerance, since the last digits depend on the processor. */
#include "tests/support/cli.h"

#include "formats/hdf5.h"
#include "runner/logdir/checkpoint.h"

#define TEXT(...) cairn_arena_printf(&test->arena, __VA_ARGS__)
#define EACH_FORMAT(version) for (int version = 1; version <= CAIRN_FORMAT_VERSION; version++)

static void copy(cairn_test *test, const char *from, const char *to) {
    cairn_names names = {0};
    cairn_bytes bytes;
    if (cairn_is_folder(from)) {
        expect_ok(test, cairn_list_folder(&test->arena, from, &names, &test->error));
    } else {
        expect_ok(test, cairn_read_file(&test->arena, from, 1 << 20, &bytes, &test->error));
        test_write_bytes(test, to, bytes.data, bytes.size);
    }
    for (int i = 0; i < names.count; i++)
        copy(test, TEXT("%s/%s", from, names.at[i]), TEXT("%s/%s", to, names.at[i]));
}

/* Returns the name of the copy. */
static const char *take_format(cairn_test *test, int version) {
    const char *name = TEXT("format-%d", version), *kept = TEXT(CAIRN_TEST_SOURCE_DIR "/tests/released/%s", name);
    expect_that(cairn_is_folder(kept), "there is no %s; write_format.sh beside it makes that", kept);
    copy(test, kept, name);
    return name;
}

/* A number of the run that was never stopped. */
static double unbroken(cairn_test *test, const char *folder, int step, const char *split, const char *name) {
    const char *line =
        strstr(cli_read(test, TEXT("%s/unbroken.jsonl", folder)), TEXT("{\"step\":%d,\"split\":\"%s\"", step, split));
    expect(line);
    return cli_number(line, name);
}

static void expect_unbroken_steps(cairn_test *test, const char *folder, const char *logdir) {
    static const char *const names[] = {"loss", "lr", "grad_norm"};
    for (int step = 1; step <= 5; step++)
        for (int i = 0; i < CAIRN_COUNT(names); i++)
            expect_near(cli_metric(test, TEXT("%s/%s", folder, logdir), step, names[i]),
                        unbroken(test, folder, step, "train", names[i]), 1e-4);
}

static void replace(cairn_test *test, const char *name, const char *old, const char *new) {
    const char *text = cli_read(test, name), *at = strstr(text, old);
    expect_that(at, "%s has no %s", name, old);
    test_write(test, name, TEXT("%.*s%s%s", (int)(at - text), text, new, at + strlen(old)));
}

TEST(each_format_is_listed_reported_and_read_whole) {
    EACH_FORMAT(version) {
        const char *folder = take_format(test, version);
        const char *table = cli_ok(test, "ls --csv %s", folder).out;
        expect_contains(table, "run,stopped,2,");
        expect_contains(table, "sweep/0,stopped,2,");
        expect_contains(table, "sweep/1,pending,0,");
        expect(!strstr(cli_ok(test, "report %s -o page.html", folder).err, "warning"));
        expect_contains(cli_read(test, "page.html"), "data:image/jpeg");
        expect_contains(cli_ok(test, "verify %s", folder).out, "sweep/0/checkpoints/step-00000002.h5, step 2");
        expect_contains(cli_ok(test, "diff %s/run/best.h5 %s/sweep/0", folder, folder).out, "tensors are equal");
    }
}

TEST(each_format_is_evaluated_and_exported) {
    EACH_FORMAT(version) {
        const char *folder = take_format(test, version), *data = TEXT("dataset.path=%s/keypoints.h5", folder);
        double loss = unbroken(test, folder, 2, "val", "loss");
        expect_near(cli_number(cli_ok(test, "eval %s/run %s --json", folder, data).out, "loss"), loss, 1e-4);
        cli_ok(test, "predict %s/run/best.h5 %s -o %s/matches.h5", folder, data, folder);
        cli_ok(test, "export %s/run -o %s/weights.safetensors", folder, folder);
        cli_result exported =
            cli_ok(test, "eval %s/weights.safetensors -cp %s/run -cn config %s --json", folder, folder, data);
        expect_near(cli_number(exported.out, "loss"), loss, 1e-4);
    }
}

TEST(each_format_resumes_as_if_it_had_not_stopped) {
    EACH_FORMAT(version) {
        const char *folder = take_format(test, version), *data = TEXT("dataset.path=%s/keypoints.h5", folder);
        expect(!strstr(cli_ok(test, "resume %s/run %s", folder, data).err, "warning"));
        expect_unbroken_steps(test, folder, "run");
        assert_string_equal(cli_metric_steps(test, TEXT("%s/run", folder)),
                            "val:0 train:1 train:2 val:2 train:3 train:4 val:4 train:5 val:5 ");

        cli_ok(test, "resume %s/sweep %s trainer.stop_after=null", folder, data);
        expect_unbroken_steps(test, folder, "sweep/0");
        expect_contains(cli_read(test, TEXT("%s/sweep/summary.csv", folder)), "1,finished,5,");
    }
}

#define SMALL_RUN                                                                                                      \
    "train model=superglue model.descriptor_dim=4 model.GNN_layers=[] dataset=hdf5 "                                   \
    "dataset.path=format-1/keypoints.h5 trainer.steps=4 trainer.val_every=0 "

TEST(an_option_that_a_saved_config_lacks_has_its_default) {
    take_format(test, 1);
    cli_ok(test, SMALL_RUN "trainer.stop_after=1");
    const char *config = "logs/superglue#0/config.yaml";
    replace(test, config, "  recompute: false\n", "");
    replace(test, config, "  match_threshold: 0.2\n", "");
    expect(!strstr(cli_ok(test, "resume trainer.stop_after=2").err, "changed"));
    expect_contains(cli_ok(test, "resume trainer.recompute=true --cfg job").out, "recompute: true");
    cli_refused(test, "has no key trainer.recomputed", "resume trainer.recomputed=true");
    expect_contains(cli_ok(test, SMALL_RUN "trainer.resume=true").err, "resuming after step 2");

    replace(test, config, "  match_threshold: 0.2\n", "");
    replace(test, config, "  recompute: false\n", "");
    cli_ok(test, SMALL_RUN "trainer.resume=true model.match_threshold=0.5");
    expect_contains(cli_ok(test, "ls --csv").out, "step,model.match_threshold,metric");
}

TEST(a_saved_key_is_known_by_its_former_name) {
    take_format(test, 1);
    replace(test, "format-1/run/config.yaml", "picture: true", "colour: false");
    assert_string_equal(cli_ok(test, "resume format-1/run --cfg job -p predict.picture").out, "false\n");
}

TEST(a_requeued_sweep_finds_its_jobs_though_they_lack_an_option) {
    take_format(test, 1);
    cli_ok(test, SMALL_RUN "-m trainer.seed=1 trainer.stop_after=1");
    replace(test, "logs/superglue-sweep#0/sweep.json", "  recompute: false\\n", "");
    cli_ok(test, SMALL_RUN "-m trainer.seed=1 trainer.stop_after=1 trainer.resume=true");
    expect(!cli_exists(test, "logs/superglue-sweep#1"));
}

TEST(a_newer_format_is_refused_before_its_unknown_keys) {
    take_format(test, 1);
    replace(test, "format-1/run/config.yaml", "trainer:\n", "trainer:\n  invented_later: 1\n");
    replace(test, "format-1/run/run.json", "\"format_version\":\t1", "\"format_version\":\t999");
    cli_refused(test, "run has format 999, but this Cairn reads only up to", "resume format-1/run");
    replace(test, "format-1/sweep/sweep.json", "\"format_version\":\t1", "\"format_version\":\t999");
    cli_refused(test, "written by a newer Cairn", "resume format-1/sweep");

    cairn_hdf5 *file = cairn_hdf5_create_sealed(test_path(test, "newer.h5"), &test->error);
    expect_ok(test, file && cairn_hdf5_write_attribute(file, "format_version", 999, &test->error) &&
                        cairn_hdf5_publish(file, &test->error));
    cli_refused(test, "newer.h5 has checkpoint format 999", "eval newer.h5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(each_format_is_listed_reported_and_read_whole),
        TEST_CASE(each_format_is_evaluated_and_exported),
        TEST_CASE(each_format_resumes_as_if_it_had_not_stopped),
        TEST_CASE(an_option_that_a_saved_config_lacks_has_its_default),
        TEST_CASE(a_saved_key_is_known_by_its_former_name),
        TEST_CASE(a_requeued_sweep_finds_its_jobs_though_they_lack_an_option),
        TEST_CASE(a_newer_format_is_refused_before_its_unknown_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
