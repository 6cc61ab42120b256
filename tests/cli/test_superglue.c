#include "tests/support/cli.h"

#define SMALL                                                                                                          \
    "model=superglue model.GNN_layers=[self,cross] model.sinkhorn_iterations=3 model.norm=batch dataset.crop=[64,64] " \
    "dataset.val_samples=2 dataloader.batch_size=3 trainer.log_every=1 trainer.logdir=. "

TEST(a_resumed_run_ends_with_the_same_weights_and_running_statistics) {
    cli_expect_exact_resume(test, "superglue", SMALL);
}

TEST(two_ranks_with_unequal_numbers_of_keypoints_share_their_batch_norm) {
    cli_ok(test, "train " SMALL "trainer.steps=1");
    cli_ok(test, "train " SMALL "trainer.steps=1 dist.nproc=2");
    expect_near(cli_ratio_to_first_run(test, "superglue", 1, "loss"), 1, 1e-4);
    expect_near(cli_ratio_to_first_run(test, "superglue", 1, "grad_norm"), 1, 1e-2);
}

TEST(options_that_cannot_work_are_refused_with_their_cause) {
    cli_refused(test, "holds across, but each layer must be self or cross",
                "train model=superglue model.GNN_layers=[self,across]");
    cli_refused(test, "a multiple of the 4 attention heads", "train model=superglue model.descriptor_dim=130");
    cli_refused(test, "model.descriptor_dim is 256, but the data's descriptors have 128",
                "train experiment=superglue_official");
    expect(!cli_exists(test, "logs"));
}

TEST(the_recipes_of_the_paper_train_the_official_variant) {
    const char *const recipes[] = {"homography", "indoor", "outdoor"};
    for (int i = 0; i < CAIRN_COUNT(recipes); i++) {
        const char *config = cli_ok(test, "config --json experiment=superglue_%s", recipes[i]).out;
        expect(cli_number(config, "model.descriptor_dim") == 256 && cli_number(config, "optimizer.lr") == 1e-4);
        expect(cli_number(config, "scheduler.step_size") == 1 && cli_number(config, "trainer.steps") == 900000);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_resumed_run_ends_with_the_same_weights_and_running_statistics),
        TEST_CASE(two_ranks_with_unequal_numbers_of_keypoints_share_their_batch_norm),
        TEST_CASE(options_that_cannot_work_are_refused_with_their_cause),
        TEST_CASE(the_recipes_of_the_paper_train_the_official_variant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
