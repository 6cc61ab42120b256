/* The variants with frozen backbones, as a user meets them. */
#include "tests/support/cli.h"

#include "formats/npy.h"
#include "formats/safetensors.h"
#include "models/backbones/depth_anything.h"
#include "tests/support/rig.h"

#include <unistd.h>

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

/* Depth Anything's keys, with zeros but for the last bias, which is then the depth everywhere. */
static const char *write_backbone(cairn_test *test, float depth) {
    test_rig *rig = rig_start(test);
    depth_anything((nn_scope){rig->graph, .path = "net"}, (depth_anything_config){DINOV2_VITS, .target_size = 14},
                   nn_fill(rig->graph, CAIRN_SHAPE(1, 4, 4, 3), 0), 1, 1);
    const float *zeros = cairn_params_buffer(&rig->params, &test->error);
    int count = rig->params.entries.count;
    cairn_safetensor *tensors = CAIRN_NEW(&test->arena, cairn_safetensor, count);
    for (int i = 0; i < count; i++) {
        const cairn_param *param = rig->params.entries.at[i];
        tensors[i] = (cairn_safetensor){param->name + strlen("net."), param->shape,
                                        strstr(param->name, "output_conv2.2.bias") ? &depth : zeros, false};
    }
    const char *path = test_path(test, "backbone.safetensors");
    expect_ok(test, zeros && cairn_safetensors_write(path, tensors, count, (cairn_names){0}, &test->error));
    rig_end(rig);
    return path;
}

TEST(a_run_needs_the_backbones_file_only_to_start_and_leaves_its_weights_alone) {
    const char *file = write_backbone(test, 7);
    cli_result run = cli_ok(test, "train model=raftstereodepthany model.encoder=vits model.target_size=14 " SMALL
                                  "model.depthany_model_dir=backbone.safetensors optimizer.weight_decay=1 "
                                  "trainer.steps=2 trainer.stop_after=1 trainer.val_every=0");
    expect_contains(run.err, "loaded 239 tensors of cnet.depth_anything from backbone.safetensors");
    expect(!unlink(file));
    cli_ok(test, "resume logs/raftstereodepthany#0");
    cli_ok(test, "predict logs/raftstereodepthany#0 predict.mono=true -o out");
    cairn_names names;
    cairn_array mono;
    expect_ok(test, cairn_list_folder(&test->arena, test_path(test, "out/mono"), &names, &test->error));
    expect_ok(test, cairn_npy_read(cairn_arena_printf(&test->arena, "%s/out/mono/%s", test->folder, names.at[0]),
                                   &test->arena, &mono, &test->error));
    assert_string_equal(cairn_shape_text(mono.shape).text, "32x32");
    expect_near(((const float *)mono.data)[500], 7, 1e-6);
}

#define VITS "model.encoder=vits model.target_size=14 model.base_width=8 trainer.steps=1 trainer.val_every=0 " SMALL

TEST(no_file_or_option_lets_training_start_on_random_frozen_weights) {
    write_backbone(test, 1);
    cli_ok(test, "train model=raftstereodepthany model.depthany_model_dir=backbone.safetensors " VITS);
#define LOOSE " trainer.strict=false trainer.loadckpt=logs/raftstereodepthany#0/checkpoints/step-00000001.h5"
    static const char *const cases[][2] = {
        {"model=raftstereodepthpostfusion model.depthany_model_dir=backbone.safetensors", "the stage before"},
        {"-m model=raftstereodepthany,raftstereodepthpostfusion model.depthany_model_dir=backbone.safetensors",
         "the stage before"},
        {"model=raftstereodepthbetarefine" LOOSE, "would stay random: modulater.conv1.0.weight"},
        {"model=raftstereodepthpostfusion model.corr_radius=1" LOOSE, "random: update_block.encoder.convc1.weight"},
        {"model=raftstereodepthany trainer.strict=false trainer.loadckpt=backbone.safetensors",
         "give it as model.depthany_model_dir"},
        {"model=raftstereodepthany model.depthany_model_dir=backbone.safetensors model.encoder=vitb",
         "model.encoder chooses the size"},
        {"model=raftstereodepthany trainer.reinit=[cnet]" LOOSE, "cnet.depth_anything is frozen, but"},
        {"model=raftstereodepthpostfusion trainer.reinit=[fnet]" LOOSE, "would stay random: fnet.conv1.weight"},
        {"model=raftstereodepthmatch" LOOSE, "fnet.depth_anything is frozen, but"},
    };
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        cli_refused(test, cases[i][1], "train " VITS "%s", cases[i][0]);
    expect(!cli_exists(test, "logs/raftstereodepthpostfusion#0"));
    cli_ok(test, "train -m --dry-run model=raftstereodepthpostfusion " VITS LOOSE);
    cli_ok(test, "train -m --dry-run model=raftstereodepthbetarefine model.fintune_info=tune_raft " VITS LOOSE);
}

TEST(the_monocular_map_is_asked_only_of_a_model_that_has_one) {
    cli_refused(test, "this model has no monocular map", "predict -o out predict.mono=true " TINY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_variant_without_weights_says_where_to_get_them_and_writes_nothing),
        TEST_CASE(the_published_sizes_are_planned_without_weights_and_do_not_learn),
        TEST_CASE(sizes_that_a_backbone_cannot_have_are_refused),
        TEST_CASE(a_run_needs_the_backbones_file_only_to_start_and_leaves_its_weights_alone),
        TEST_CASE(no_file_or_option_lets_training_start_on_random_frozen_weights),
        TEST_CASE(the_monocular_map_is_asked_only_of_a_model_that_has_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
