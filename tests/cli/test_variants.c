#include "tests/support/cli.h"

#define STAGE "experiment=raftstereo_fusion_stage"

static const char *const variants[] = {
    "disp",      "noctx",          "mast3r",          "depthany",        "depthmatch", "depthfusion",
    "depthbeta", "depthbetanolbp", "depthbetarefine", "depthpostfusion", "metric3d"};

TEST(each_variant_is_listed_and_names_its_logdir) {
    const char *listed = cli_ok(test, "list model").out;
    for (int i = 0; i < CAIRN_COUNT(variants); i++) {
        expect_contains(listed, cairn_arena_printf(&test->arena, "\n  raftstereo%s ", variants[i]));
        expect_contains(cli_ok(test, "config --resolve model=RAFTStereo%s", variants[i]).out,
                        cairn_arena_printf(&test->arena, "logdir_name: raftstereo%s\n", variants[i]));
    }
    const char *options = cli_ok(test, "list model RAFTStereoDepthBetaRefine").out;
    expect_contains(options, "model.lbp_on_disparity=false");
    expect_contains(options, "model.fintune_info=null");
    expect(!strstr(options, "noLBP_hidden_dim"));
    cli_refused(test, "did you mean raftstereodepthbeta?", "list model raftstereodepthbta");
}

TEST(the_published_method_is_planned_without_weights) {
    const char *plan = cli_ok(test, "plan --json " STAGE "3 model.train_iters=1 dataloader.batch_size=1").out;
    expect(cli_number(plan, "parameters") == 346958860 && cli_number(plan, "trained_parameters") == 683475);
}

TEST(mixes_that_cannot_work_are_refused_with_their_cause) {
    static const char *const cases[][2] = {
        {"model/local_fusion=direct", "needs a monocular map, which model/context=base does not give"},
        {"model=raftstereodisp model/global_fusion=joint", "model/global_fusion=joint needs a monocular map"},
        {"model=raftstereodepthany model.n_gru_layers=2", "model/context=depthany needs 3"},
        {"model/features=depthany model.shared_backbone=true", "joins the two base encoders"},
        {"model=raftstereodepthpostfusion model.conf_from_fea=true", "model/local_fusion=none has no Beta"},
        {"model=raftstereodepthbetarefine model.train_refine_mono=true model.fintune_info=tune_raft", "only one of"},
        {"model=raftstereodepthbeta model.lbp_neighbor_offsets=near", "expected 1 to 64 pairs"},
        {"+model.refine_pool=true", "it comes with model/global_fusion=staged or model/global_fusion=joint"},
        {"model=raftstereodepthany +model.target_sise=70", "did you mean model.target_size?"},
        {"model.update=dips", "did you mean disp?"},
        {"model.update=null", "a part, chosen with model/update=NAME"},
    };
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        cli_refused(test, cases[i][1], "train %s", cases[i][0]);
    expect(!cli_exists(test, "logs"));
}

TEST(a_stage_that_ends_early_follows_the_published_schedule) {
    static const char *const whole = "trainer.steps=100000 scheduler.extra_steps=100";
    for (int stage = 1; stage <= 3; stage += 2) {
        const char *own = cli_ok(test, "schedule " STAGE "%d", stage).out;
        expect_contains(own, stage == 1 ? "\n80000\t" : "\n50000\t");
        expect(!strncmp(own, cli_ok(test, "schedule " STAGE "%d %s", stage, whole).out, strlen(own)));
    }
}

TEST(a_shipped_recipe_serves_a_variant_that_lacks_some_of_its_parts) {
    cli_ok(test, "schedule " STAGE "1 model=raftstereodisp trainer.steps=1");
    test_write(test, "own/experiment/own.yaml", "# @package _global_\nmodel:\n  lbp_on_disparity: false\n");
    cli_refused(test, "it comes with model/local_fusion=beta", "schedule -cd own experiment=own model=raftstereodisp");
}

TEST(a_sweep_compares_variants_by_name_and_gives_each_the_options_of_its_parts) {
    cli_result sweep =
        cli_ok(test, "train --strict experiment=raftstereo_variants model=raftstereo,raftstereonoctx "
                     "model.stop_freeze_bn=false dataset=synthetic_stereo " TINY "trainer.precision=fp32 "
                     "dataloader.batch_size=1 trainer.steps=1 trainer.val_first=false");
    expect_contains(sweep.out, "run  state     step  model            best epe\n");
    expect_contains(sweep.out, "1    finished  1/1   raftstereonoctx  ");
    expect(!strstr(cli_read(test, "logs/raftstereo_variants-sweep#0/1/config.yaml"), "encoder"));
    expect(!strstr(cli_read(test, "logs/raftstereo_variants-sweep#0/0/config.yaml"), "stop_freeze_bn"));
    expect_contains(cli_read(test, "logs/raftstereo_variants-sweep#0/1/config.yaml"), "stop_freeze_bn: false");
    cli_ok(test, "train -m --dry-run --strict model=raftstereodisp,raftstereonoctx " TINY);
    expect_contains(cli_ok(test, "train -m --dry-run model/update=base,disp model.target_size=70 " TINY).err,
                    "model.target_size does nothing, since no job has a part that takes it");
    const char *configs = cli_ok(test, "config -m --json model=raftstereo,raftstereodepthany model.target_size=70").out;
    expect(strstr(configs, "target_size") > strchr(configs, '\n'));
    cli_refused(test, "no key model.target_sise", "train -m model/update=base,disp model.target_sise=70 " TINY);

    cli_result next = cli_ok(test, "train model=raftstereodisp " TINY "trainer.steps=1 trainer.val_every=0 "
                                   "trainer.loadckpt=logs/raftstereo_variants-sweep#0/1/best.h5");
    expect_contains(next.err, "the run that saved them had model.update=noctx model.stop_freeze_bn=false\n");
    expect(cli_exists(test, "logs/raftstereodisp#0"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(each_variant_is_listed_and_names_its_logdir),
        TEST_CASE(the_published_method_is_planned_without_weights),
        TEST_CASE(mixes_that_cannot_work_are_refused_with_their_cause),
        TEST_CASE(a_stage_that_ends_early_follows_the_published_schedule),
        TEST_CASE(a_shipped_recipe_serves_a_variant_that_lacks_some_of_its_parts),
        TEST_CASE(a_sweep_compares_variants_by_name_and_gives_each_the_options_of_its_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
