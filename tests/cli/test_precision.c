#include "tests/support/cli.h"

#define RECIPE TINY "trainer.val_every=0 trainer.logdir=. scheduler=constant "

static double metric(cairn_test *test, int run, int step, const char *name) {
    return cli_metric(test, cairn_arena_printf(&test->arena, "raftstereo#%d", run), step, name);
}

/* With SGD, since Adam's first steps blow the rounding of a gradient near zero up to a whole step. */
TEST(sixteen_bits_follow_float32_without_being_it) {
    static const char *const precisions[] = {"fp32", "tf32", "bf16", "fp16"};
    static const double tolerances[] = {0, 0, 0x1p-8, 0x1p-11};
    for (int run = 0; run < CAIRN_COUNT(precisions); run++) {
        cli_result result = cli_ok(test,
                                   "train " RECIPE "optimizer=sgd optimizer.lr=0.01 trainer.steps=4 "
                                   "trainer.loss_scale=128 trainer.precision=%s",
                                   precisions[run]);
        expect_contains(result.err, precisions[run]);
        for (int step = 1; step <= 4; step++)
            expect_near(metric(test, run, step, "loss") / metric(test, 0, step, "loss"), 1, tolerances[run]);
        expect_near(metric(test, run, 1, "grad_norm") / metric(test, 0, 1, "grad_norm"), 1, 2 * tolerances[run]);
        expect((metric(test, run, 1, "loss") == metric(test, 0, 1, "loss")) == !tolerances[run]);
        expect(isnan(metric(test, run, 1, "loss_scale")) == (run != 3));
    }
}

/* More than the ten steps in a row that would end a run if the scale were not their cause. */
TEST(overflows_are_skipped_until_the_scale_fits) {
    cli_result result = cli_ok(test,
                               "train " RECIPE "trainer.steps=24 trainer.precision=fp16 trainer.loss_scale=%.0f "
                               "trainer.save_every=1 trainer.keep_last=0",
                               0x1p32);
    expect_contains(result.err, "overflowed fp16");
    expect_near(metric(test, 0, 12, "loss_scale"), 0x1p21, 0);
    expect(isfinite(metric(test, 0, 12, "loss")) && isnan(metric(test, 0, 12, "grad_norm")));
    expect(cli_same_tensors(test, "raftstereo#0/checkpoints/step-00000001.h5",
                            "raftstereo#0/checkpoints/step-00000012.h5", "/model"));
    expect(isfinite(metric(test, 0, 24, "grad_norm")));
}

TEST(a_resume_takes_up_the_scale_and_its_count) {
#define GROWING RECIPE "trainer.steps=6 trainer.precision=fp16 trainer.loss_scale=4 trainer.loss_scale_interval=2 "
    cli_ok(test, "train " GROWING);
    cli_ok(test, "train " GROWING "trainer.stop_after=3");
    cli_refused(test, "cannot change trainer.loss_scale", "resume raftstereo#1 trainer.loss_scale=8");
    cli_ok(test, "resume raftstereo#1");
    for (int step = 1; step <= 6; step++)
        expect_near(metric(test, 1, step, "loss_scale"), 4 << (step - 1) / 2, 0);
    expect(cli_same_tensors(test, "raftstereo#0/checkpoints/step-00000006.h5",
                            "raftstereo#1/checkpoints/step-00000006.h5", "/model"));
}

TEST(a_run_can_change_its_precision) {
    cli_ok(test, "train " RECIPE "trainer.steps=3 trainer.loss_scale=64 trainer.stop_after=1");
    cli_ok(test, "resume raftstereo#0 trainer.precision=fp16 trainer.stop_after=2");
    cli_ok(test, "resume raftstereo#0 trainer.precision=bf16");
    expect_near(metric(test, 0, 2, "loss_scale"), 64, 0);
    expect(isnan(metric(test, 0, 3, "loss_scale")) && isfinite(metric(test, 0, 3, "grad_norm")));
    double narrow = cli_number(cli_ok(test, "eval raftstereo#0 --json").out, "epe");
    double wide = cli_number(cli_ok(test, "eval raftstereo#0 trainer.precision=fp32 --json").out, "epe");
    expect(narrow != wide);
    expect_near(narrow / wide, 1, 0.03);
}

TEST(sixteen_bits_halve_the_workspace) {
#define LARGE "plan dataset.crop=[128,256] model.train_iters=8 --json "
    double wide = cli_number(cli_ok(test, LARGE).out, "bytes.workspace");
    expect_near(cli_number(cli_ok(test, LARGE "trainer.precision=bf16").out, "bytes.workspace") / wide, 0.55, 0.1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(sixteen_bits_follow_float32_without_being_it),
        TEST_CASE(overflows_are_skipped_until_the_scale_fits),
        TEST_CASE(a_resume_takes_up_the_scale_and_its_count),
        TEST_CASE(a_run_can_change_its_precision),
        TEST_CASE(sixteen_bits_halve_the_workspace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
