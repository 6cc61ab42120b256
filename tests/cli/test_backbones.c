/* The variants with frozen backbones, as a user meets them. */
#include "tests/support/cli.h"

#define SMALL                                                                                                          \
    "model.train_iters=1 model.valid_iters=1 model.hidden_dims=[8,8,8] dataset.crop=[32,32] dataset.max_disparity=4 "  \
    "dataset.val_samples=1 dataloader.batch_size=1 "

TEST(a_variant_without_weights_says_where_to_get_them_and_writes_nothing) {
    static const struct {
        const char *command, *advice;
    } cases[] = {
        {"train model=raftstereodepthany model.encoder=vits",
         "get depth_anything_v2_vits.pth from https://huggingface.co/depth-anything/Depth-Anything-V2-Small, under "
         "Apache-2.0"},
        {"train -m model=raftstereodisp,raftstereodepthany", "CC BY-NC 4.0"},
        {"train model=raftstereodepthany model.depthany_model_dir=.", "there is no file"},
        {"eval model=raftstereomast3r", "CC BY-NC-SA 4.0"},
        {"predict -o out model=raftstereometric3d", "get metric_depth_vit_large_800k.pth"},
    };
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        cli_refused(test, cases[i].advice, "%s " SMALL, cases[i].command);
    expect(!cli_exists(test, "logs") && !cli_exists(test, "out"));
}

TEST(the_published_sizes_are_planned_without_weights_and_do_not_learn) {
    static const struct {
        const char *model, *parameters;
    } cases[] = {
        {"raftstereodepthany", "345981041 (10665392 trained)"},
        {"raftstereomast3r", "699453048 (10814192 trained)"},
        {"raftstereometric3d", "432540958 (19271811 trained)"},
    };
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        expect_contains(cli_ok(test, "plan model=%s model.train_iters=1", cases[i].model).out, cases[i].parameters);
}

TEST(sizes_that_a_backbone_cannot_have_are_refused) {
    cli_refused(test, "multiple of 4 times model.dec_num_heads", "plan model=raftstereomast3r model.dec_num_heads=7");
    cli_refused(test, "multiples of 28", "plan model=raftstereometric3d model.crop_size=[70,140]");
    cli_refused(test, "needs 2", "plan model=raftstereometric3d model.n_downsample=3");
    cli_refused(test, "Metric3D does not have", "plan model=raftstereometric3d model.encoder=vitb");
}

TEST(the_monocular_map_is_asked_only_of_a_model_that_has_one) {
    cli_refused(test, "this model has no monocular map", "predict -o out predict.mono=true " TINY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_variant_without_weights_says_where_to_get_them_and_writes_nothing),
        TEST_CASE(the_published_sizes_are_planned_without_weights_and_do_not_learn),
        TEST_CASE(sizes_that_a_backbone_cannot_have_are_refused),
        TEST_CASE(the_monocular_map_is_asked_only_of_a_model_that_has_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
