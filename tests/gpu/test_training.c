/* Training on the simulated GPU. */
#include "tests/gpu/simulated.h"

/* A plan is captured at its second replay, and the validations in between share its memory. */
#define RECIPE TINY "trainer.steps=5 trainer.val_first=false trainer.val_every=3 trainer.logdir=. "
enum { STEPS = 5 };

static cli_result train(cairn_test *test, const char *name, const char *overrides) {
    return cli_ok(test, "train " RECIPE "trainer.logdir_name=%s %s", name, overrides);
}

static const char *metrics_of(cairn_test *test, const char *name) {
    return cli_read(test, cairn_arena_printf(&test->arena, "%s#0/metrics.jsonl", name));
}

/* Rounding alone parts two float32 runs by 1e-7, but by 3e-4 once it has tipped a ReLU or the sign of a gradient. */
#define ROUNDING 2e-6
#define DRIFT 2e-3

static double gap_between(const char *key, const char *line, const char *other) {
    double gap = fabs(cli_number(other, key) / cli_number(line, key) - 1);
    expect_that(isfinite(gap), "a %s is no number:\n%s\n%s", key, line, other);
    return gap;
}

static double first_gap(cairn_test *test, const char *key, const char *first, const char *second) {
    return gap_between(key, metrics_of(test, first), metrics_of(test, second));
}

/* Of the losses in training and validation. */
static double largest_gap(cairn_test *test, const char *first, const char *second) {
    const char *a = metrics_of(test, first), *b = metrics_of(test, second);
    double gap = 0;
    int lines = 0;
    for (; *a && *b; a = strchr(a, '\n') + 1, b = strchr(b, '\n') + 1, lines++)
        gap = fmax(gap, gap_between("loss", a, b));
    expect(!*a && !*b && lines > STEPS);
    return gap;
}

static bool same_bits(cairn_test *test, const char *first, const char *second) {
    const char *a = cairn_arena_printf(&test->arena, "%s#0/checkpoints/step-%08d.h5", first, STEPS);
    const char *b = cairn_arena_printf(&test->arena, "%s#0/checkpoints/step-%08d.h5", second, STEPS);
    return cli_same_tensors(test, a, b, "/model") && cli_same_tensors(test, a, b, "/optimizer/exp_avg_sq") &&
           largest_gap(test, first, second) == 0;
}

TEST(each_precision_follows_the_cpus_losses) {
    simulate();
    train(test, "cpu", "trainer.device=cpu");
    expect_contains(train(test, "fp32", "trainer.device=cuda").err, "Simulated GPU");
    train(test, "tf32", "trainer.device=cuda trainer.precision=tf32");
    train(test, "bf16", "trainer.device=cuda trainer.precision=bf16");
    expect_near(first_gap(test, "loss", "cpu", "fp32"), 0, ROUNDING);
    expect_near(largest_gap(test, "cpu", "fp32"), 0, DRIFT);
    /* Each precision must take effect. TF32's errors can cancel in the loss, which is a mean of signed ones. */
    expect(first_gap(test, "grad_norm", "fp32", "tf32") > 10 * ROUNDING);
    expect(first_gap(test, "loss", "fp32", "bf16") > ROUNDING);
    expect_near(largest_gap(test, "fp32", "tf32"), 0, 1e-2);
    expect_near(largest_gap(test, "fp32", "bf16"), 0, 3e-2);
}

TEST(a_checkpoint_moves_between_devices) {
    simulate();
    train(test, "cpu", "trainer.device=cpu");
    train(test, "moved", "trainer.device=cpu trainer.stop_after=1");
    expect_contains(cli_ok(test, "resume moved#0 trainer.device=cuda trainer.stop_after=4").err, "Simulated GPU");
    expect(!strstr(cli_ok(test, "resume moved#0 trainer.device=cpu").err, "on Simulated GPU"));
    expect_near(largest_gap(test, "cpu", "moved"), 0, DRIFT);
}

/* The simulator's seed decides the order of threads, what atomics give, and which algorithm is timed as fastest. */
static void expect_repeatable(cairn_test *test, const char *precision) {
    const char *gpu = cairn_arena_printf(&test->arena, "trainer.device=cuda trainer.precision=%s", precision);
    simulate();
    train(test, "first", gpu);
    simulate_with("CAIRN_SIM_SEED", "1");
    train(test, "plain", cairn_arena_printf(&test->arena, "%s trainer.cuda_graph=false", gpu));
    expect(same_bits(test, "first", "plain"));
    simulate_with("CAIRN_SIM_SEED", "2");
    train(test, "resumed", cairn_arena_printf(&test->arena, "%s trainer.stop_after=2", gpu));
    cli_ok(test, "resume resumed#0");
    expect(same_bits(test, "first", "resumed"));
}

TEST(neither_graphs_nor_a_resume_change_a_bit) {
    expect_repeatable(test, "fp32");
}

TEST(nor_do_they_with_a_loss_scale) {
    expect_repeatable(test, "fp16");
}

/* With frozen batch norm, images this small would leave nothing to gain. */
TEST(nor_does_recomputing) {
    simulate();
    train(test, "kept", "trainer.device=cuda model.freeze_bn=false");
    expect_contains(train(test, "again", "trainer.device=cuda model.freeze_bn=false trainer.recompute=true").err,
                    "with recomputation");
    expect(same_bits(test, "kept", "again"));
}

TEST(without_determinism_only_the_last_bits_differ) {
    simulate();
    train(test, "first", "trainer.device=cuda trainer.deterministic=false");
    simulate_with("CAIRN_SIM_SEED", "1");
    train(test, "second", "trainer.device=cuda trainer.deterministic=false");
    expect(!same_bits(test, "first", "second"));
    expect_near(largest_gap(test, "first", "second"), 0, DRIFT);
}

static const char *counts_after(cairn_test *test, int steps, const char *overrides) {
    simulate_with("CAIRN_SIM_COUNT", "1");
    const char *err = cli_ok(test, "train " TINY "trainer.val_every=0 trainer.steps=%d %s", steps, overrides).err;
    expect_contains(err, "simulated GPU counted");
    return strchr(strstr(err, "simulated GPU counted"), '{');
}

static int in_last_step(const char *shorter, const char *longer, const char *name) {
    return (int)(cli_number(longer, name) - cli_number(shorter, name));
}

TEST(a_step_is_one_graph_launch_and_one_wait) {
    const char *gpu = "trainer.device=cuda trainer.precision=fp16 trainer.clip_grad_norm=1";
    const char *three = counts_after(test, 3, gpu), *four = counts_after(test, 4, gpu);
    assert_int_equal(in_last_step(three, four, "graph_launches"), 1);
    assert_int_equal(in_last_step(three, four, "waits"), 1);
    /* Of a step's hundreds of loops, only those that set its scalars, total the loss and update stay outside. */
    assert_in_range(in_last_step(three, four, "launches"), 1, 16);
    assert_int_equal(in_last_step(three, four, "captures"), 0);
    assert_int_equal(in_last_step(three, four, "allocations"), 0);
    assert_int_equal(in_last_step(three, four, "pageable_copies"), 0);
    expect(cli_number(counts_after(test, 3, "trainer.device=cuda trainer.cuda_graph=false"), "captures") == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(each_precision_follows_the_cpus_losses),
        TEST_CASE(a_checkpoint_moves_between_devices),
        TEST_CASE(neither_graphs_nor_a_resume_change_a_bit),
        TEST_CASE(nor_do_they_with_a_loss_scale),
        TEST_CASE(nor_does_recomputing),
        TEST_CASE(without_determinism_only_the_last_bits_differ),
        TEST_CASE(a_step_is_one_graph_launch_and_one_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
