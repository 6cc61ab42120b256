#include "tests/support/cli.h"

#include "models/model.h"

#define UNCHECKED                                                                                                      \
    "trainer.threads=1 trainer.logdir=. trainer.logdir_name=run trainer.log_every=1 trainer.steps=1 "                  \
    "trainer.val_every=0 optimizer=sgd "
#define WIDE TINY UNCHECKED "model.base_width=64 dataset.crop=[64,128] dataloader.batch_size=4 "

static void expect_same_runs(cairn_test *test, int first, int second) {
    expect_contains(cli_ok(test, "diff run#%d run#%d", first, second).out, "tensors are equal");
}

static void expect_recomputing_changes_no_bit(cairn_test *test, const char *overrides, int run) {
    cli_ok(test, "train %s " UNCHECKED, overrides);
    expect_contains(cli_ok(test, "train %s " UNCHECKED "trainer.recompute=true", overrides).err, "with recomputation");
    expect_same_runs(test, run, run + 1);
}

TEST(recomputing_changes_no_bit_of_any_model) {
    for (int i = 0; cairn_models.members[i]; i++) {
        const cairn_model *model = (const cairn_model *)cairn_models.members[i];
        const char *overrides = cairn_arena_printf(&test->arena, "model=%s", model->component.name);
        for (const char *const *word = model->miniature; *word; word++)
            overrides = cairn_arena_printf(&test->arena, "%s %s", overrides, *word);
        expect_recomputing_changes_no_bit(
            test, cairn_arena_printf(&test->arena, "%s dataloader.batch_size=6 trainer.freeze=[]", overrides), 2 * i);
    }
}

/* The ranks have batches of different sizes, and so plans that recompute different things. */
TEST(nor_of_batch_norm_over_ranks_in_half_precision) {
    expect_recomputing_changes_no_bit(
        test,
        TINY "dataset.crop=[64,64] model.freeze_bn=false dataloader.batch_size=3 dist.nproc=2 trainer.precision=bf16",
        0);
}

static double planned_mib(cairn_test *test, const char *overrides) {
    return cli_number(cli_ok(test, "plan " WIDE "%s --json", overrides).out, "peak_bytes") / 0x1p20;
}

static const char *limit_of(cairn_test *test, double mib) {
    return cairn_arena_printf(&test->arena, "trainer.memory_limit=%.2fMiB", mib);
}

TEST(a_limit_takes_recomputation_first_and_then_micro_batches) {
    double whole = planned_mib(test, ""), least = planned_mib(test, "trainer.recompute=true");
    const struct {
        double mib;
        const char *choice;
    } cases[] = {{1.1 * whole, "\"recompute\":false,\"micro_batch_size\":4"},
                 {whole, "\"recompute\":true,\"micro_batch_size\":4"},
                 {least, "\"recompute\":false,\"micro_batch_size\":1"}};
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        const char *plan = cli_ok(test, "plan " WIDE "%s --json", limit_of(test, cases[i].mib)).out;
        expect_contains(plan, cases[i].choice);
        expect(cli_number(plan, "peak_bytes") <= cases[i].mib * 0x1p20);
    }
}

TEST(a_resume_keeps_the_micro_batch_that_was_picked) {
    const char *limit = limit_of(test, planned_mib(test, "trainer.recompute=true"));
    expect_contains(cli_ok(test, "train " WIDE "%s trainer.steps=2", limit).err, "4 micro-batches");
    cli_ok(test, "train " WIDE "%s trainer.steps=2 trainer.stop_after=1", limit);
    expect_contains(cli_ok(test, "resume run#1 trainer.memory_limit=1TiB").err, "4 micro-batches");
    expect_same_runs(test, 0, 1);
}

TEST(a_limit_that_nothing_meets_is_refused_before_the_logdir_is_made) {
    const char *err = cli_run(test, "train " WIDE "trainer.memory_limit=1MB").err, *least = strstr(err, "at least ");
    expect(least);
    cli_ok(test, "train --dry-run " WIDE "trainer.memory_limit=%.*s", (int)strcspn(least + 9, "\n"), least + 9);
    cli_refused(test, "would change the result", "train " WIDE "model.freeze_bn=false trainer.memory_limit=1MB");
    cli_refused(test, "validation needs at least",
                "train " WIDE
                "trainer.val_every=1 dataset.val_samples=64 dataloader.val_batch_size=64 trainer.memory_limit=1MB");
    cli_refused(test, "such as 8GiB", "train trainer.memory_limit=8");
    expect(!cli_exists(test, "run#0") && !cli_exists(test, "logs"));
}

TEST(a_plan_suggests_a_micro_batch_that_fits_the_machine) {
    const char *huge = "plan " TINY "dataset.crop=[128,128] model.n_downsample=0 model.train_iters=8 "
                       "dataloader.batch_size=2048 trainer.val_every=0 --json";
    const char *plan = cli_ok(test, "%s", huge).out;
    double size = cli_number(plan, "suggested_micro_batch_size");
    if (isnan(size) || size == 2048)
        skip(); /* the machine is very small or very large */
    plan = cli_ok(test, "%s trainer.micro_batch_size=%.0f", huge, size).out;
    expect(cli_number(plan, "suggested_micro_batch_size") == size);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(recomputing_changes_no_bit_of_any_model),
        TEST_CASE(nor_of_batch_norm_over_ranks_in_half_precision),
        TEST_CASE(a_limit_takes_recomputation_first_and_then_micro_batches),
        TEST_CASE(a_resume_keeps_the_micro_batch_that_was_picked),
        TEST_CASE(a_limit_that_nothing_meets_is_refused_before_the_logdir_is_made),
        TEST_CASE(a_plan_suggests_a_micro_batch_that_fits_the_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
