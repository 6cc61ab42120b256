#include "tests/support/cli.h"

#define SMALL                                                                                                          \
    "model=cosypose model.backbone_str=efficientnet-b0 model.render_size=[32,48] model.drop_connect_rate=0.5 "         \
    "model.n_points_loss=50 dataset.val_samples=1 dataloader.batch_size=4 trainer.log_every=1 "                        \
    "trainer.val_first=false trainer.logdir=. "

TEST(a_resumed_run_draws_what_it_would_have_drawn) {
    cli_expect_exact_resume(test, "cosypose", SMALL);
}

TEST(two_ranks_that_recompute_draw_what_one_does) {
    cli_ok(test, "train " SMALL "trainer.steps=1");
    cli_ok(test, "train " SMALL "trainer.steps=1 dist.nproc=2 trainer.recompute=true");
    expect_near(cli_ratio_to_first_run(test, "cosypose", 1, "loss"), 1, 1e-3);
    expect_near(cli_ratio_to_first_run(test, "cosypose", 1, "grad_norm"), 1, 1e-2);
}

TEST(a_coarse_model_draws_by_its_samples_place_whichever_rank_takes_it) {
    const char *coarse = "model.TCO_input_generator=fixed+trans_noise model.init_method=z-up+auto-depth "
                         "model.n_iterations=2 model.n_pose_dims=7 trainer.invariant=true trainer.micro_batch_size=2";
    cli_ok(test, "train " SMALL "trainer.steps=1 %s", coarse);
    cli_ok(test, "train " SMALL "trainer.steps=1 %s dist.nproc=2", coarse);
    expect(cli_ratio_to_first_run(test, "cosypose", 1, "loss") == 1 &&
           cli_ratio_to_first_run(test, "cosypose", 1, "grad_norm") == 1);
}

TEST(the_published_recipe_drops_its_rate_at_epoch_550) {
    const char *config = cli_ok(test, "config --json experiment=cosypose_refiner").out;
    expect(cli_number(config, "scheduler.delay") + cli_number(config, "scheduler.step_size") == 550);
    expect(cli_number(config, "scheduler.warmup_epochs") == 50 && cli_number(config, "optimizer.lr") == 3e-4);
    expect(cli_number(config, "dataloader.epoch_size") == 115200 && cli_number(config, "trainer.epochs") == 700);
}

TEST(options_that_cannot_work_are_refused_with_their_cause) {
    cli_refused(test, "must be 9, for two axes, or 7, for a quaternion", "train model=cosypose model.n_pose_dims=8");
    cli_refused(test, "set model.n_iterations=1", "train model=cosypose model.renderer=given model.n_iterations=2");
    cli_refused(test, "needs the fields render and TCO_input", "train model=cosypose model.renderer=given");
    expect(!cli_exists(test, "logs"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_resumed_run_draws_what_it_would_have_drawn),
        TEST_CASE(two_ranks_that_recompute_draw_what_one_does),
        TEST_CASE(a_coarse_model_draws_by_its_samples_place_whichever_rank_takes_it),
        TEST_CASE(the_published_recipe_drops_its_rate_at_epoch_550),
        TEST_CASE(options_that_cannot_work_are_refused_with_their_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
