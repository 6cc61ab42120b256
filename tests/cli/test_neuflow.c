#include "tests/support/cli.h"

#define NARROW                                                                                                         \
    "model=neuflow model.feature_dim_s16=8 model.feature_dim_s8=8 model.feature_dim_s1=8 model.context_dim_s16=8 "     \
    "model.context_dim_s8=8 dataloader.batch_size=2 trainer.log_every=1 trainer.logdir=. "
#define SMALL NARROW "dataset.crop=[32,32] dataset.val_samples=2 "

TEST(a_resumed_run_ends_with_the_same_weights_and_running_statistics) {
    cli_expect_exact_resume(test, "neuflow", SMALL);
}

TEST(two_ranks_share_their_batch_norm) {
    cli_ok(test, "train " SMALL "trainer.steps=1 trainer.val_every=0");
    cli_ok(test, "train " SMALL "trainer.steps=1 trainer.val_every=0 dist.nproc=2");
    expect_near(cli_ratio_to_first_run(test, "neuflow", 1, "loss"), 1, 1e-4);
    expect_near(cli_ratio_to_first_run(test, "neuflow", 1, "grad_norm"), 1, 1e-2);
}

TEST(a_split_file_is_saved_by_its_absolute_path_though_a_members_root_is_not) {
    cli_ok(test, "train " NARROW "trainer.steps=1 trainer.val_every=0 dataset=mix dataset.root=. "
                 "+dataset.members={synthetic_flow:{crop:[32,32]},"
                 "flyingchairs:{root:chairs,split_file:split.txt,repeat:0,validate:false}}");
    const char *config = cli_read(test, "neuflow#0/config.yaml");
    expect_contains(config, "split_file: /");
    expect_contains(config, "root: chairs\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_resumed_run_ends_with_the_same_weights_and_running_statistics),
        TEST_CASE(two_ranks_share_their_batch_norm),
        TEST_CASE(a_split_file_is_saved_by_its_absolute_path_though_a_members_root_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
