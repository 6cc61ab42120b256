#include "tests/sweep/sweeps.h"

#include "runner/logdir/lock.h"

static void write_run(cairn_test *test, const char *name, const char *config, const char *state, const char *metric,
                      double best) {
    cairn_arena *arena = &test->arena;
    test_write(test, cairn_arena_printf(arena, "logs/%s/config.yaml", name), config);
    const char *score =
        metric ? cairn_arena_printf(arena, "{\"metric\": \"%s\", \"value\": %g, \"step\": 5}", metric, best) : "null";
    test_write(
        test, cairn_arena_printf(arena, "logs/%s/run.json", name),
        cairn_arena_printf(arena, "{\"state\": \"%s\", \"step\": 10, \"best\": %s, \"resumes\": []}", state, score));
}

#define SEEDED(lr, seed)                                                                                               \
    "trainer: {steps: 10, seed: " #seed ", logdir: at" #seed "}\noptimizer: {lr: " #lr ", eps: 1}\n"

static void write_grid(cairn_test *test) {
    write_run(test, "a#1", SEEDED(1, 0), "finished", "epe", 1);
    write_run(test, "a#2", SEEDED(1.0, 1), "finished", "epe", 5);
    write_run(test, "a#3", SEEDED(1, 2), "finished", "epe", 3);
    write_run(test, "a#10", SEEDED(2e-4, 0), "finished", "epe", 2.5);
    write_run(test, "a#11", SEEDED(2e-4, 1), "stopped", "epe", 9);
}

TEST(the_table_has_the_keys_that_differ_and_the_mean_over_finished_seeds) {
    write_grid(test);
    assert_string_equal(cli_ok(test, "ls").out, "run   state     step   optimizer.lr  trainer.seed  best epe\n"
                                                "a#1   finished  10/10  1             0             1         *\n"
                                                "a#2   finished  10/10  1.0           1             5\n"
                                                "a#3   finished  10/10  1             2             3\n"
                                                "a#10  finished  10/10  0.0002        0             2.5\n"
                                                "a#11  stopped   10/10  0.0002        1             9\n"
                                                "\n"
                                                "optimizer.lr  seeds   best epe, mean ± std\n"
                                                "1             3       3 ± 2\n"
                                                "0.0002        1 of 2  2.5                   *\n");
    expect_contains(cli_ok(test, "ls --csv").out,
                    "run,state,step,optimizer.lr,trainer.seed,metric,best,best_step,is_best,seeds,mean,std\n"
                    "a#1,finished,10,1,0,epe,1.0,5,true,3,3.0,2.0\n");
}

TEST(json_has_the_same_figures_and_a_repeated_seed_counts_once) {
    write_grid(test);
    write_run(test, "b#0", SEEDED(1, 2), "finished", "epe", 3);
    cJSON *table = cJSON_Parse(cli_ok(test, "ls logs --json").out);
    char *group = cJSON_PrintUnformatted(cJSON_GetArrayItem(cJSON_GetObjectItem(table, "groups"), 0));
    const char *text = cairn_arena_printf(&test->arena, "%s", group);
    cJSON_free(group);
    cJSON_Delete(table);
    assert_string_equal(text, "{\"config\":{\"optimizer.lr\":1},\"seeds\":3,\"mean\":3,\"std\":2,\"is_best\":false}");
}

TEST(a_component_stands_for_its_own_options_and_each_metric_has_its_best) {
    write_run(test, "a", "scheduler: {_target_: step, gamma: 0.1}\ntrainer: {monitor_mode: max}", "finished", "iou",
              0.25);
    write_run(test, "b", "scheduler: {_target_: cosine, eta_min: 0}\ntrainer: {monitor_mode: max}", "finished", "iou",
              0.5);
    write_run(test, "c", "scheduler: {_target_: cosine, eta_min: 0}\ntrainer: {monitor_mode: min}", "failed", "loss",
              7);
    assert_string_equal(cli_ok(test, "ls").out, "run  state     step  scheduler  trainer.monitor_mode  best\n"
                                                "a    finished  10    step       max                   iou 0.25\n"
                                                "b    finished  10    cosine     max                   iou 0.5   *\n"
                                                "c    failed    10    cosine     min                   loss 7    *\n");
}

TEST(a_run_is_running_only_while_a_process_holds_it) {
    write_run(test, "day/time", "a: 1", "running", NULL, 0);
    assert_string_equal(states_of(test, "logs"), "killed ");
    cairn_lock *lock = cairn_lock_folder(test_path(test, "logs/day/time"), &test->error);
    expect_ok(test, lock);
    assert_string_equal(states_of(test, "logs/day/time"), "running ");
    cairn_lock_release(lock);
}

TEST(users_text_stays_text) {
    write_run(test, "=1+1", "{path: '=HYPERLINK(\"x\",\"y\")', shift: -1, crop: [1, 2]}", "finished", NULL, 0);
    write_run(test, "café", "{path: \" @a\\n\\e[2J\", shift: '-2', crop: [3, 4]}", "finished", NULL, 0);
    assert_string_equal(strchr(cli_ok(test, "ls --csv").out, '\n'),
                        "\n'=1+1,finished,10,\"'=HYPERLINK(\"\"x\"\",\"\"y\"\")\",-1,\"[1,2]\",,,,false,0,,\n"
                        "café,finished,10,\"' @a\n\033[2J\",'-2,\"[3,4]\",,,,false,0,,\n");
    expect_contains(cli_ok(test, "ls").out, "\ncafé  finished  10     @a\\x0a\\x1b[2J ");
}

TEST(a_damaged_run_keeps_its_row) {
    write_grid(test);
    test_write(test, "logs/a#2/config.yaml", "a: [");
    test_write(test, "logs/a#3/run.json", "{\"sta");
    test_write(test, "logs/conf/config.yaml", "no: run");
    cli_result result = cli_ok(test, "ls");
    expect_contains(result.err, "the keys of logs/a#2 are left out");
    expect_contains(result.out, "step   optimizer.lr  trainer.seed  best epe\n");
    assert_string_equal(states_of(test, "logs"), "finished finished pending finished stopped ");
}

TEST(nothing_to_list_is_no_error_but_a_wrong_folder_is) {
    expect_contains(cli_ok(test, "ls").err, "there is no run under logs");
    cli_refused(test, "lgos is not a folder", "ls lgos");
    cli_refused(test, "not both", "ls --json --csv");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(the_table_has_the_keys_that_differ_and_the_mean_over_finished_seeds),
        TEST_CASE(json_has_the_same_figures_and_a_repeated_seed_counts_once),
        TEST_CASE(a_component_stands_for_its_own_options_and_each_metric_has_its_best),
        TEST_CASE(a_run_is_running_only_while_a_process_holds_it),
        TEST_CASE(users_text_stays_text),
        TEST_CASE(a_damaged_run_keeps_its_row),
        TEST_CASE(nothing_to_list_is_no_error_but_a_wrong_folder_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
