#include "tests/support/cli.h"

#define SMALL                                                                                                          \
    "model=odtformer model/backbone=enb0fpn model.backbone.feat_dim=16 model.num_decoder_layers=[1] "                  \
    "model.decoder_layer.num_points=2 dataset.crop=[40,64] dataset.val_samples=2 trainer.log_every=1 "                 \
    "trainer.val_every=0 trainer.logdir=. "

TEST(a_resumed_run_drops_the_same_values_and_ends_with_the_same_weights) {
    cli_ok(test, "train " SMALL "trainer.steps=2");
    cli_ok(test, "train " SMALL "trainer.steps=2 trainer.stop_after=1");
    cli_ok(test, "resume odtformer#1");
    expect_contains(cli_ok(test, "diff odtformer#0 odtformer#1").out, "tensors are equal");
}

TEST(ranks_share_the_sums_of_the_loss_and_micro_batches_warn_that_they_do_not) {
    cli_ok(test, "train " SMALL "trainer.steps=1 dataloader.batch_size=3");
    cli_result ranks = cli_ok(test, "train " SMALL "trainer.steps=1 dataloader.batch_size=3 dist.nproc=2");
    expect(!strstr(ranks.err, "the result differs"));
    expect_near(cli_metric(test, "odtformer#1", 1, "loss"), cli_metric(test, "odtformer#0", 1, "loss"), 1e-5);
    expect_near(cli_ratio_to_first_run(test, "odtformer", 1, "grad_norm"), 1, 1e-2);
    expect_contains(cli_ok(test, "train " SMALL "trainer.steps=1 trainer.micro_batch_size=1").err,
                    "the result differs");
}

TEST(the_decoder_and_the_labels_follow_the_options_that_they_are_tied_to) {
    const char *config =
        cli_ok(test, "config --resolve --json " SMALL "model.backbone.trx_ff_dim=40 model.roi_scale=[-9,9,-3,3,0,30]")
            .out;
    expect(cli_number(config, "model.decoder_layer.d_model") == 16 &&
           cli_number(config, "model.decoder_layer.ff_dim") == 40);
    expect(!strstr(config, "-8.0"));
    expect_contains(cli_ok(test, "list model odtformer").out, "model.decoder_layer.num_heads=8");
}

TEST(options_that_do_not_fit_the_network_are_refused) {
    cli_refused(test, "d_model follows it", "train " SMALL "model.decoder_layer.d_model=32");
    cli_refused(test, "a multiple of model.decoder_layer.num_heads", "train " SMALL "model.decoder_layer.num_heads=3");
    cli_refused(test, "model.voxel_sizes must be", "train " SMALL "model.voxel_sizes=[2,1,0.5,0.25]");
    cli_refused(test, "model.roi_scale runs from 0 to 40", "train " SMALL "model.roi_scale=[-8,10,-3,3,0,40]");
    cli_refused(test, "enb0fpn", "train model=odtformer model/backbone=res18fpn");
}

TEST(labels_of_another_region_are_refused) {
    cli_refused(test, "starts at (-8, -3, 0), but the data's region at (-8, -3, 1)",
                "train " SMALL "trainer.steps=1 dataset.roi_scale=[-8,10,-3,3,1,31]");
}

TEST(a_key_of_the_published_script_is_answered_with_cairns) {
    cli_refused(test, "use dataset=drivingstereo_voxel", "train model=odtformer dataloader=ds_dataloader");
    cli_refused(test, "use dataset=NAME", "train model=odtformer dataloader/dataset=driving_voxel");
    cli_refused(test, "use dataset.root", "train model=odtformer dataloader.dataset.ds_filepath=data");
    cli_refused(test, "use scheduler=cosine", "train model=odtformer trainer.lr_scheduler=cos");
    cli_refused(test, "did you mean model.loss_weights?", "train model=odtformer trainer.loss_weights=1");
    cli_refused(test, "did you mean dataset.depth_range?",
                "eval model=odtformer dataset=kitti_voxel depth_range=[1,1]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_resumed_run_drops_the_same_values_and_ends_with_the_same_weights),
        TEST_CASE(ranks_share_the_sums_of_the_loss_and_micro_batches_warn_that_they_do_not),
        TEST_CASE(the_decoder_and_the_labels_follow_the_options_that_they_are_tied_to),
        TEST_CASE(options_that_do_not_fit_the_network_are_refused),
        TEST_CASE(labels_of_another_region_are_refused),
        TEST_CASE(a_key_of_the_published_script_is_answered_with_cairns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
