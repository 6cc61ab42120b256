#include "tests/support/cli.h"

TEST(config_prints_yaml_or_json_and_resolves_on_request) {
    test_write(test, "tree/job.yaml", "rate: 1e-5\ntwin: ${rate}\n");
    assert_string_equal(cli_ok(test, "config -cp tree -cn job").out, "rate: 1.0e-05\ntwin: ${rate}\n");
    assert_string_equal(cli_ok(test, "config rate=2 --config-path=tree --config-name=job --resolve --json").out,
                        "{\"rate\":2,\"twin\":2}\n");
}

TEST(a_printed_config_composes_to_itself) {
    const char *first = cli_ok(test, "config --resolve optimizer=sgd trainer.logdir=runs#1").out;
    test_write(test, "saved#0/config.yaml", first);
    assert_string_equal(cli_ok(test, "config -cp saved#0 -cn config").out, first);
}

TEST(a_folder_of_ones_own_adds_to_the_shipped_tree) {
    test_write(test, "mine/experiment/brief.yaml", "# @package _global_\ntrainer: {steps: 7}\n");
    expect(cli_number(cli_ok(test, "config -cd mine experiment=brief --json").out, "trainer.steps") == 7);
    cli_refused(test, "did you mean experiment=brief?", "config -cd mine experiment=Brief");
}

TEST(the_usual_slips_in_a_recipe_get_their_remedy) {
    static const char *const slips[][2] = {
        {"optimizer: {lr: 0.1}", "its first line is `# @package _global_`"},
        {"# @package _global_\ndefaults: [override optimizer: sgd]", "did you mean `override /optimizer`?"},
        {"# @package _global_\ndefaults: [/optimizer: sgd]", "`override /optimizer: OPTION`"},
        {"# @package _global_\noptimizer: sgd", "`- override /optimizer: NAME`"},
        {"# @package _global_\noptimizer:\n  lr:0.1", "`key: value`, with a space"},
        {"# @package _global_\noptimizer.lr: 0.1", "a dot does not nest keys"},
        {"# @package _global_\ntrainer: {logdir: ~/logs}", "slip.yaml:2: trainer.logdir is ~/logs, but only a shell"},
        {"# @package _global_\ntrainer: {loadckpt: $HOME/a.h5}", "write ${oc.env:HOME}/a.h5"},
        {"# @package _global_\nhydra: {run: {dir: ~/out}}", "hydra.run.dir is ~/out"},
    };
    for (int i = 0; i < CAIRN_COUNT(slips); i++) {
        test_write(test, "mine/experiment/slip.yaml", slips[i][0]);
        cli_refused(test, slips[i][1], "schedule -cd mine experiment=slip");
    }
    test_write(test, "mine/experiment/short.yml", "");
    cli_refused(test, "mine/experiment/short.yml is not read", "config -cd mine experiment=short");
}

TEST(config_refuses_mistakes_and_sweeps) {
    cli_refused(test, "optimizer is adamw here; `run config -p optimizer`", "config optimizer.momentum=0.9");
    cli_refused(test, "did you mean optimizer.lr?", "config optimizer.lrr=1");
    cli_refused(test, "did you mean model=raftstereo?", "config model=raftstero");
    cli_refused(test, "did you mean model?", "config modle=x");
    cli_refused(test, "did you mean train?", "config -cn trian");
    cli_refused(test, "takes `run train -m` or `run config -m`", "config optimizer.lr=1,2");
}

TEST(cfg_and_package_choose_what_is_printed) {
    test_write(test, "tree/train.yaml", "a: {b: 1, c: '${.b}'}\nhydra: {run: {dir: 'out${a.b}'}}\n");
    assert_string_equal(cli_ok(test, "train -cp tree -c job -p a --resolve").out, "# @package a\nb: 1\nc: 1\n");
    assert_string_equal(cli_ok(test, "config -cp tree -p hydra.run.dir --resolve --json").out, "\"out1\"\n");
    const char *settings = cli_ok(test, "train -cp tree --cfg hydra").out;
    expect(!strncmp(settings, "hydra:\n  run:\n", strlen("hydra:\n  run:\n")) && !strstr(settings, "b: 1"));
    expect_contains(cli_ok(test, "train -cp tree --cfg all").out, "c: ${.b}\nhydra:\n");
    cli_refused(test, "did you mean a.b?", "config -cp tree -p a.bb");
    cli_refused(test, "--package goes with --cfg", "train -p model");
}

TEST(a_sweep_prints_every_job) {
    test_write(test, "tree/train.yaml", "a: 0\nn: ${hydra:job.num}\n");
    assert_string_equal(cli_ok(test, "config -cp tree -m a=5,6 --json --resolve").out,
                        "{\"a\":5,\"n\":0}\n{\"a\":6,\"n\":1}\n");
    assert_string_equal(cli_ok(test, "config -cp tree -m a=5,6 ~n").out,
                        "--- # job 0: a=5 ~n\na: 5\n--- # job 1: a=6 ~n\na: 6\n");
}

TEST(help_lists_the_groups_of_the_tree_in_use) {
    test_write(test, "mine/site/lab.yaml", "");
    test_write(test, "tree/train.yaml", "hydra: {searchpath: ['file://mine']}");
    expect_contains(cli_ok(test, "train --help").out, "adam, adamw, sgd");
    expect_contains(cli_ok(test, "train -cd mine --help").out, "  site               lab\n");
    const char *own = cli_ok(test, "config -cp tree --help").out;
    expect(strstr(own, "  site ") && !strstr(own, "adamw"));
}

TEST(list_shows_groups_members_and_options) {
    const char *all = cli_ok(test, "list").out;
    expect_contains(all, "\noptimizer\n  adamw ");
    expect_contains(all, "\ndataloader ");
    expect_contains(all, "adam, adamw, sgd");
    expect(!strstr(cli_ok(test, "list scheduler").out, "adamw"));
    expect_contains(cli_ok(test, "list optimizer AdamW").out,
                    "optimizer.betas=[0.9,0.999]  (list of 2 numbers, 0 to 1)");
    expect_contains(cli_ok(test, "list dataset hdf5").out, "dataset.path=???");
    expect_contains(cli_ok(test, "list trainer").out, "trainer.epochs=null");
    cli_refused(test, "did you mean `run list model`?", "list models");
    cli_refused(test, "did you mean sgd?", "list optimizer sdg");
    cli_refused(test, "takes no further argument", "list trainer steps");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(config_prints_yaml_or_json_and_resolves_on_request),
        TEST_CASE(a_printed_config_composes_to_itself),
        TEST_CASE(a_folder_of_ones_own_adds_to_the_shipped_tree),
        TEST_CASE(the_usual_slips_in_a_recipe_get_their_remedy),
        TEST_CASE(config_refuses_mistakes_and_sweeps),
        TEST_CASE(cfg_and_package_choose_what_is_printed),
        TEST_CASE(a_sweep_prints_every_job),
        TEST_CASE(help_lists_the_groups_of_the_tree_in_use),
        TEST_CASE(list_shows_groups_members_and_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
