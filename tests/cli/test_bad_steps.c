/* Damaged samples, steps that are not finite, and the replay of a step. */
#include "tests/support/cli.h"

#include "tests/support/fixtures.h"
#include "tests/support/safetensors.h"

#include <png.h>
#include <stdlib.h>
#include <unistd.h>

#define RUN "logs/raftstereo#0"
#define KITTI                                                                                                          \
    "train " TINY_MODEL "dataset=kitti2015 dataset.root=data dataset.crop=[32,32] dataloader.batch_size=2 "            \
    "dataloader.shuffle=false trainer.steps=6 trainer.log_every=1 trainer.val_every=0 "

static const char *image(cairn_test *test, const char *folder, int pair) {
    return cairn_arena_printf(&test->arena, "data/training/%s/%06d_10.png", folder, pair);
}

/* Six pairs, of which the third and the sixth have a truncated image. */
static void write_kitti(cairn_test *test) {
    enum { SIDE = 40 };
    uint8_t disparities[2 * SIDE * SIDE];
    memset(disparities, 2, sizeof disparities);
    for (int pair = 0; pair < 6; pair++) {
        test_write_ramp(test, image(test, "image_2", pair), SIDE, SIDE, 40 * pair);
        const char *right = test_write_ramp(test, image(test, "image_3", pair), SIDE, SIDE, 40 * pair);
        test_write_png(test, image(test, "disp_occ_0", pair),
                       (test_png_format){SIDE, SIDE, 16, PNG_COLOR_TYPE_GRAY, false}, disparities);
        expect(pair % 3 != 2 || !truncate(right, 60));
    }
}

static void expect_failure(cli_result result, const char *part) {
    expect_that(result.status == 1, "exit %d\n%s", result.status, result.err);
    expect_contains(result.err, part);
}

TEST(damaged_samples_are_named_and_skipped_only_up_to_a_limit) {
    write_kitti(test);
    cli_result result = cli_run(test, KITTI);
    expect_failure(result, image(test, "image_3", 2));
    expect_contains(result.err, "dataloader.skip_damaged");
    result = cli_run(test, "resume " RUN " dataloader.skip_damaged=1");
    expect_failure(result, "that makes 2 damaged samples, but dataloader.skip_damaged is 1");
    expect_contains(result.err, image(test, "image_3", 5));
    expect_contains(cli_ok(test, "resume " RUN " dataloader.skip_damaged=2").err,
                    "warning: 2 damaged samples were replaced");

    cli_ok(test, KITTI "dataloader.skip_damaged=2 dataloader.workers=0");
    expect_contains(cli_ok(test, "diff " RUN " logs/raftstereo#1").out, "step 6: all");
    cli_ok(test, KITTI "dataloader.skip_damaged=2 dist.nproc=3");
    double replaced = cli_number(cli_read(test, RUN "/run.json"), "replaced_samples");
    expect(replaced >= 4);
    for (int run = 0; run < 3; run++) {
        const char *summary = cli_read(test, cairn_arena_printf(&test->arena, "logs/raftstereo#%d/run.json", run));
        expect(cli_number(summary, "damaged_samples") == 2 && cli_number(summary, "replaced_samples") == replaced);
    }
    expect_failure(cli_run(test, "eval " RUN), "_10.png");
}

TEST(a_replay_gives_the_logged_loss_and_writes_nothing) {
    cli_ok(test, "train " TINY "dataloader.batch_size=2 trainer.steps=5 trainer.val_every=0 trainer.stop_after=2");
    cli_ok(test, "resume optimizer.lr=0.01");
    const char *summary = cli_read(test, RUN "/run.json"), *log = cli_read(test, RUN "/train.log");
    cli_result result = cli_ok(test, "replay " RUN " --step 5");
    expect_contains(result.err, "replaying steps 3 to 5 from " RUN "/checkpoints/step-00000002.h5");
    expect(strstr(result.out, ", as the run logged") && !strstr(result.err, "warning") &&
           !strstr(result.out, "skipped"));

    result = cli_ok(test, "replay " RUN " --step 2");
    expect_contains(result.err, "warning: optimizer.lr was 0.0002 up to step 2");
    expect_contains(result.out, ", but the run logged");
    expect_contains(cli_ok(test, "replay " RUN " --step 2 optimizer.lr=0.0002").out, ", as the run logged");
    cli_refused(test, "has no step 6", "replay " RUN " --step 6");
    cli_refused(test, "needs --step", "replay " RUN " --step 0");
    cli_refused(test, "needs a logdir", "replay logs --step 1");
    assert_string_equal(cli_read(test, RUN "/run.json"), summary);
    assert_string_equal(cli_read(test, RUN "/train.log"), log);
}

TEST(a_replay_finds_the_op_that_the_run_named) {
    cli_ok(test, "train " TINY "dataloader.batch_size=2 scheduler=constant optimizer.lr=1e6 optimizer.weight_decay=1e6 "
                 "trainer.steps=5 trainer.val_every=0");
    const char *log = cli_read(test, RUN "/train.log"), *cause = strstr(log, ", first in ");
    expect_that(cause, "%s", log);
    const char *line = memrchr(log, '\n', (size_t)(cause - log));
    int step = (int)strtol(strstr(line, "step ") + strlen("step "), NULL, 10);
    cause += strlen(", first in ");
    const char *expected = cairn_arena_printf(&test->arena, "first in   %.*s", (int)strcspn(cause, "\n"), cause);
    expect_contains(cli_ok(test, "replay " RUN " --step %d", step).out, expected);
    expect_contains(cli_ok(test, "replay " RUN " --step %d dist.nproc=2", step).out, "not finite\nfirst in");
}

#define DIVERGING TINY "dataloader.batch_size=1 scheduler=constant trainer.val_every=0 trainer.threads=1 "

TEST(diverged_weights_push_out_no_checkpoint) {
    cli_ok(test, "train " DIVERGING "trainer.steps=14 trainer.save_every=3 trainer.keep_last=1 trainer.stop_after=1");
    expect_failure(cli_run(test, "resume optimizer.lr=1e6 optimizer.weight_decay=1e6"), "10 steps in a row");
    cli_result result = cli_ok(test, "resume optimizer.lr=1e-4 optimizer.weight_decay=0 trainer.stop_after=3");
    expect_contains(result.err, "resuming after step 1 ");
    expect(!strstr(result.err, "skipped"));
}

TEST(a_gradient_too_large_for_an_invariant_run_is_called_that) {
    float weights[2 * 32 * 3 * 3];
    for (int i = 0; i < CAIRN_COUNT(weights); i++)
        weights[i] = 1e12F;
    test_write_safetensors(
        test, "large.safetensors",
        "{'update_block.flow_head.conv2.weight':{'dtype':'F32','shape':[2,32,3,3],'data_offsets':[0,2304]}}", weights,
        sizeof weights);
    cli_result result = cli_ok(test, "train " DIVERGING "trainer.loadckpt=large.safetensors trainer.strict=false "
                                     "trainer.steps=1 trainer.invariant=true");
    expect_contains(result.err, "first in the fixed-point sum of trainer.invariant");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(damaged_samples_are_named_and_skipped_only_up_to_a_limit),
        TEST_CASE(a_replay_gives_the_logged_loss_and_writes_nothing),
        TEST_CASE(a_replay_finds_the_op_that_the_run_named),
        TEST_CASE(diverged_weights_push_out_no_checkpoint),
        TEST_CASE(a_gradient_too_large_for_an_invariant_run_is_called_that),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
