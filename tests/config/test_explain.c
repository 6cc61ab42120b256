/* Where values come from, and the warnings about those that vanish or do nothing. */
#include "core/files.h"
#include "tests/support/cli.h"

static void write_tree(cairn_test *test) {
    test_write(test, "t/train.yaml", "defaults:\n- _self_\n- a: one\n- b: two\nlr: 1\ntwin: ${lr}\nsizes: [1, 2]\n");
    test_write(test, "t/a/one.yaml", "# @package _global_\nlr: 2\nnet: {act: relu}\n");
    test_write(test, "t/a/default.yaml", "# @package _global_\nlr: 2\n");
    test_write(test, "t/b/two.yaml", "# @package _global_\n\nlr: 3\n");
    test_write(test, "t/b/same.yaml", "# @package _global_\nlr: 2.0\n");
    test_write(test, "t/experiment/mine.yaml", "# @package _global_\ndefaults: [override /b: same]\nlr: 5\n");
}

static const char *explained(cairn_test *test, const char *arguments) {
    write_tree(test);
    return cli_ok(test, "config -cp t --explain %s", arguments).out;
}

TEST(explain_shows_the_winner_and_all_that_it_replaced) {
    assert_string_equal(explained(test, "lr lr=4"), "lr = 4\n"
                                                    "  set by argument lr=4\n"
                                                    "  replaces 3 from t/b/two.yaml:3\n"
                                                    "  replaces 2 from t/a/one.yaml:2\n"
                                                    "  replaces 1 from t/train.yaml:5\n");
    assert_string_equal(explained(test, "twin"), "twin = '${lr}'\n  resolves to 3\n  set by t/train.yaml:6\n");
    expect_contains(explained(test, "sizes sizes.1=9"), "sizes.1 = 9\n  set by argument sizes.1=9\n  replaces 2 from");
    expect_contains(explained(test, "net"), "net.act = relu\n  set by t/a/one.yaml:3\n");
    expect_contains(explained(test, "lr -m lr=7,8"), "job 1: lr=8\nlr = 8\n  set by argument lr=7,8\n");
    cli_refused(test, "did you mean net.act?", "config -cp t lr=0 --explain net.atc");
}

TEST(explain_follows_a_value_past_its_removal) {
    assert_string_equal(explained(test, "net.act ~net"),
                        "net.act is gone\n  deleted by argument ~net\n  was relu from t/a/one.yaml:3\n");
    expect_contains(explained(test, "net.act net=null"),
                    "is gone\n  net was set to null by argument net=null\n  was relu");
    expect_contains(explained(test, "net.act net=null net={act:elu}"), "  replaces relu from t/a/one.yaml:3\n");
}

TEST(explain_shows_who_chose_an_option) {
    assert_string_equal(explained(test, "b +experiment=mine b=two"), "group b = two\n"
                                                                     "  chosen by argument b=two\n"
                                                                     "  replaces same from t/experiment/mine.yaml:2\n"
                                                                     "  replaces two from t/train.yaml:4\n");
}

TEST(sibling_groups_that_disagree_get_a_warning) {
    write_tree(test);
    const char *warning = "warning: t/b/two.yaml:3: lr=3 replaces 2 from t/a/one.yaml:2\n"
                          "  both groups set it, and b is merged after a\n";
    assert_string_equal(cli_ok(test, "config -cp t").err, warning);
    assert_string_equal(cli_ok(test, "config -cp t -m +x=1,2").err, warning);
    cli_refused(test, "--strict makes this warning an error", "config -cp t --strict");
    test_write(test, "t/b/swept.yaml", "# @package _global_\nhydra: {sweeper: {params: {lr: '7,8'}}}\n");
    static const char *const meant[] = {"b=same", "lr=9", "a=default", "~a", "-m b=swept", "+experiment=mine"};
    for (int i = 0; i < CAIRN_COUNT(meant); i++)
        assert_string_equal(cli_ok(test, "config -cp t --strict %s", meant[i]).err, "");
}

TEST(the_shipped_configs_get_no_warning) {
    cli_ok(test, "config --strict -m model=glob(*) dataset=glob(*) optimizer=glob(*) scheduler=glob(*)");
    cairn_names files;
    expect_ok(test, cairn_list_folder(&test->arena, CAIRN_TEST_SOURCE_DIR "/experiments", &files, &test->error));
    for (int i = 0; i < files.count; i++)
        cli_ok(test, "config --strict experiment=%s", cairn_path_stem(&test->arena, files.at[i]));
}

TEST(a_users_value_that_a_shipped_file_replaces_gets_a_warning) {
    test_write(test, "mine/model/own.yaml", "# @package _global_\ndefaults: [raftstereo]\ntrainer: {steps: 7}\n");
    expect_contains(cli_ok(test, "config -cd mine model=own").err, "replaces 7 from mine/model/own.yaml:3");
}

TEST(a_users_file_that_a_shipped_one_hides_gets_a_warning) {
    test_write(test, "mine/optimizer/sgd.yaml", "lr: 1\n");
    expect_contains(cli_ok(test, "config -cd mine optimizer=sgd").err,
                    "mine/optimizer/sgd.yaml: this file is not read");
    cli_ok(test, "config --strict -cd mine");
}

TEST(a_package_line_that_comes_too_late_is_named) {
    test_write(test, "mine/experiments/late.yaml", "---\n# @package _global_\ntrainer: {steps: 7}\nx: 1\n");
    const char *cause = "mine/experiments/late.yaml:2: this `# @package` is ignored";
    expect_contains(cli_run(test, "schedule -cd mine experiment=late").err, cause);
    cli_refused(test, cause, "config -cd mine experiment=late x=2");
}

TEST(settings_that_do_nothing_get_a_warning) {
    expect_contains(cli_ok(test, "config hydra.sweeper.n_trails=2").err, "did you mean hydra.sweeper.n_trials?");
    expect_contains(cli_ok(test, "config hydra.sweeper.params.trainer.seed=1").err, "acts only in a sweep");
    expect_contains(cli_ok(test, "config hydra.sweeper.n_trials=3").err, "acts only in a sweep");
    expect_contains(cli_ok(test, "config -m experiment=choice(lr_grid)").err, "a file that the sweep itself chooses");
    cli_ok(test, "config --strict hydra.run.dir=a hydra.sweep.dir=b hydra.job.name=c hydra/sweeper=basic");
}

TEST(a_key_is_read_by_a_component_or_an_interpolation) {
    cli_ok(test, "schedule +my={n:2,unit:1} trainer.steps=${mul:${my.n},${my.unit}}");
    cli_ok(test, "schedule +name=x hydra.sweep.dir=${name}");
    cli_refused(test, "nothing reads the key my.unit", "schedule +my={n:2,unit:1} trainer.steps=${my.n}");
    cli_refused(test, "did you mean optimizer.lr?", "schedule +lr=1");

    cli_ok(test, "train " TINY "+n=1 trainer.steps=${n} trainer.val_every=0");
    cli_ok(test, "schedule -cp logs/raftstereo#0 -cn config");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(explain_shows_the_winner_and_all_that_it_replaced),
        TEST_CASE(explain_follows_a_value_past_its_removal),
        TEST_CASE(explain_shows_who_chose_an_option),
        TEST_CASE(sibling_groups_that_disagree_get_a_warning),
        TEST_CASE(the_shipped_configs_get_no_warning),
        TEST_CASE(a_users_value_that_a_shipped_file_replaces_gets_a_warning),
        TEST_CASE(a_users_file_that_a_shipped_one_hides_gets_a_warning),
        TEST_CASE(a_package_line_that_comes_too_late_is_named),
        TEST_CASE(settings_that_do_nothing_get_a_warning),
        TEST_CASE(a_key_is_read_by_a_component_or_an_interpolation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
