#include "tests/support/cli.h"

#include "formats/hdf5.h"

#define TRAIN                                                                                                          \
    "train " TINY "dataloader.batch_size=1 scheduler=constant trainer.steps=4 trainer.save_every=1 "                   \
    "trainer.keep_last=0 trainer.val_every=4 trainer.logdir=. "

static const char *differences(cairn_test *test, const char *arguments) {
    cli_result result = cli_run(test, "diff %s", arguments);
    expect_that(result.status == 1, "exit %d\n%s", result.status, result.err);
    return result.out;
}

TEST(two_runs_agree_until_one_is_changed) {
    cli_ok(test, TRAIN);
    cli_ok(test, TRAIN "trainer.stop_after=2 trainer.log_every=2");
    const char *out = cli_ok(test, "diff raftstereo#0 raftstereo#1").out;
    expect_contains(out, "metrics: equal in the 2 lines that both have, up to step 2\nstep 1: all ");

    cli_ok(test, "resume raftstereo#1 optimizer.lr=0.001 trainer.log_every=1");
    out = differences(test, "raftstereo#0 raftstereo#1");
    expect_contains(out, "metrics: first differ at step 3, where train lr is 0.0002 and 0.001\n");
    expect_contains(out, "tensors are equal\nstep 3: /model/");
    expect(!strstr(out, "step 4"));
    expect_contains(differences(test, "raftstereo#0 raftstereo#1/best.h5"), "step 4: /model/");
    expect_contains(differences(test, "raftstereo#0/best.h5 raftstereo#0/checkpoints/step-00000001.h5"),
                    "steps 4 and 1");
}

static void write_weights(cairn_test *test, const char *name, const char *object, cairn_shape shape, float last) {
    float values[] = {1, NAN, 3, last};
    cairn_hdf5 *file = cairn_hdf5_create(test_path(test, name), &test->error);
    cairn_array array = {.dtype = CAIRN_F32, .shape = shape, .data = values};
    expect_ok(test,
              file && cairn_hdf5_write(file, object, &array, &test->error) && cairn_hdf5_publish(file, &test->error));
}

TEST(files_are_compared_by_name_shape_and_bits) {
    write_weights(test, "a.h5", "/model/w", CAIRN_SHAPE(4), 0);
    expect_contains(cli_ok(test, "diff a.h5 a.h5").out, "weights: all 1 tensors are equal");
    write_weights(test, "b.h5", "/model/w", CAIRN_SHAPE(4), 0.25f);
    expect_contains(differences(test, "a.h5 b.h5"), "/model/w differs in 1 of 4 values, by up to 0.25 (1 of 1 tensors");
    write_weights(test, "b.h5", "/model/w", CAIRN_SHAPE(4), -0.0f);
    expect_contains(differences(test, "a.h5 b.h5"), "by up to 0 ");
    write_weights(test, "b.h5", "/model/w", CAIRN_SHAPE(2, 2), 0);
    expect_contains(differences(test, "a.h5 b.h5"), "/model/w has the shapes 4 and 2x2");
    write_weights(test, "b.h5", "/model/v", CAIRN_SHAPE(4), 0);
    expect_contains(differences(test, "a.h5 b.h5"), "/model/v is not in a.h5");
}

TEST(nothing_to_compare_is_no_agreement) {
    test_write(test, "a/config.yaml", "");
    test_write(test, "a/metrics.jsonl", "{\"step\":1,\"split\":\"train\",\"loss\":1}\n{\"step\":2,\"sp");
    test_write(test, "b/config.yaml", "");
    test_write(test, "b/metrics.jsonl", "{\"step\":2,\"split\":\"train\",\"loss\":1}\n");
    cli_result result = cli_run(test, "diff a b");
    assert_int_equal(result.status, 2);
    expect_contains(result.err, "a and b have no step in common");
    cli_refused(test, "takes two logdirs", "diff a");
    cli_refused(test, "c is neither a logdir", "diff a c");
    cli_refused(test, "a/config.yaml", "diff a/config.yaml b/config.yaml");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(two_runs_agree_until_one_is_changed),
        TEST_CASE(files_are_compared_by_name_shape_and_bits),
        TEST_CASE(nothing_to_compare_is_no_agreement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
