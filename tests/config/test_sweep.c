#include "runner/config/sweep.h"
#include "tests/config/configs.h"

#include <stdlib.h>

static const char plain[] = "defaults: [net: small, _self_, plan: null]\nlr: 0\nbatch: 0\nseed: 0\n";

static bool open_sweep(cairn_test *test, const char *primary, cairn_names arguments, bool multirun,
                       cairn_sweeper *sweeper) {
    test_write(test, "tree/train.yaml", primary);
    test_write(test, "tree/net/small.yaml", "width: 1");
    test_write(test, "tree/net/large.yaml", "width: 2\ndepth: 2");
    test_write(test, "tree/net/larger.yaml", "width: 3\ndepth: 3");
    cairn_config_source source = {.path = test_path(test, "tree")};
    return cairn_sweeper_open(&test->arena, &source, arguments, multirun, sweeper, &test->error);
}

/* The jobs' overrides, with | between jobs; NULL if the sweep is refused. */
static const char *jobs_in(cairn_test *test, const char *primary, cairn_names arguments, bool multirun) {
    cairn_sweeper sweeper;
    if (!open_sweep(test, primary, arguments, multirun, &sweeper))
        return NULL;
    cairn_names lines = {0};
    for (int i = 0; i < sweeper.count; i++) {
        cairn_names overrides = cairn_sweeper_overrides(&test->arena, &sweeper, i);
        CAIRN_PUSH(&test->arena, &lines, cairn_text_join(&test->arena, overrides.at, overrides.count, " "));
    }
    return cairn_text_join(&test->arena, lines.at, lines.count, "|");
}

#define jobs(test, ...) jobs_in(test, plain, WORDS(__VA_ARGS__), true)
#define expect_jobs(test, got, want) assert_string_equal(or_message(test, got), want)

static const char *or_message(const cairn_test *test, const char *text) {
    return text ? text : test->error.message;
}

static const char *with_sweeper(cairn_test *test, const char *settings) {
    return format(test, "%shydra: {sweeper: %s}", plain, settings);
}

static cairn_composition job_of(cairn_test *test, const cairn_sweeper *sweeper, int number) {
    cairn_composition job;
    expect_ok(test, cairn_sweeper_compose(&test->arena, sweeper, number, &job, &test->error));
    return job;
}

static double drawn(const cairn_sweeper *sweeper, int job, int key) {
    return strtod(cairn_sweeper_value(sweeper, job, key), NULL);
}

TEST(a_grid_varies_its_last_key_fastest) {
    expect_jobs(test, jobs(test, "lr=1e-4,2", "seed=7", "+x=a,'b c'"),
                "lr=0.0001 seed=7 +x=a|lr=0.0001 seed=7 +x='b c'|lr=2 seed=7 +x=a|lr=2 seed=7 +x='b c'");
    expect_jobs(test, jobs(test, "lr=1,2", "seed=7", "lr=3"), "lr=3 seed=7");
    expect_jobs(test, jobs(test, "net={width:5}", "net={}"), "net={width:5} net={}");
}

TEST(functions_make_and_order_values) {
    expect_jobs(test, jobs(test, "lr=range(5,0,-2)"), "lr=5|lr=3|lr=1");
    expect_jobs(test, jobs(test, "lr=float(range(2))"), "lr=0.0|lr=1.0");
    expect_jobs(test, jobs(test, "lr=sort(range(1,6,2),reverse=true)"), "lr=5|lr=3|lr=1");
    expect_jobs(test, jobs(test, "lr=str(1,2)"), "lr='1'|lr='2'");
    expect_jobs(test, jobs(test, "lr=bool(null,2)"), "lr=false|lr=true");
    expect_jobs(test, jobs(test, "lr=tag(mine,choice([1,2],{a:b}))"), "lr=[1,2]|lr={a:b}");
    expect_jobs(test, jobs(test, "net=glob(*,exclude=*r)"), "net=large|net=small");
    expect_jobs(test, jobs(test, "net=glob([s?all,?arge])"), "net=large|net=small");
    assert_string_equal(jobs(test, "lr=shuffle(range(9))"), jobs(test, "lr=shuffle(range(9))"));
    assert_string_not_equal(jobs(test, "lr=shuffle(range(9))"), jobs(test, "lr=range(9)"));
    assert_string_equal(jobs(test, "lr=sort(shuffle(range(9)))"), jobs(test, "lr=range(9)"));
}

TEST(a_range_of_floats_has_the_values_that_hydra_gives) {
    expect_jobs(test, jobs(test, "lr=range(0,0.8,0.2)"), "lr=0.0|lr=0.2|lr=0.4|lr=0.6000000000000001");
    expect_jobs(test, jobs(test, "lr=range(0,0.4,0.1)"), "lr=0.0|lr=0.1|lr=0.2|lr=0.3|lr=0.4");
    expect_jobs(test, jobs(test, "lr=range(-0.3,0.1,0.1)"),
                "lr=-0.3|lr=-0.19999999999999998|lr=-0.09999999999999998|lr=2.7755575615655784e-17");
}

TEST(bad_sweeps_are_refused_with_their_cause) {
    expect_error(test, jobs(test, "lr=range(3,1)"), "the sweep of lr has no values");
    expect_error(test, jobs(test, "lr=int(range(0,1,0.5))"), "step of a range cannot be 0");
    expect_error(test, jobs(test, "lr=range(0,inf)"), "range([START,]STOP[,STEP])");
    expect_error(test, jobs(test, "lr=[range(2)]"), "cannot stand inside another value");
    expect_error(test, jobs(test, "net=glob(x*)"), "the choices are large, larger, small");
    expect_error(test, jobs(test, "lr=glob(*)"), "lr is no group");
    expect_error(test, jobs(test, "lr=interval(0,1)"), "hydra.sweeper.n_trials=20");
    expect_error(test, jobs(test, "lr=interval(1,0)"), "from a lower number");
    expect_error(test, jobs(test, "lr=tag(log,interval(0,1))"), "must start above 0");
    expect_error(test, jobs(test, "lr=tag(lgo,interval(1,2))"), "only tag of an interval is log");
    expect_error(test, jobs(test, "hydra.sweep.dir=a,b"), "takes one value");
    expect_error(test, jobs(test, "hydra.mode=many"), "RUN or MULTIRUN");
    expect_error(test, jobs(test, "hydra.sweeper.n_trials=3"), "no key has values to draw from");
    expect_error(test, jobs(test, "hydra.sweeper.n_trials=0"), "an integer from 1 to 100000");
}

TEST(too_many_jobs_are_refused) {
    cairn_sweeper sweeper;
    expect_ok(test, open_sweep(test, plain, WORDS("lr=range(1000)", "seed=range(100)"), true, &sweeper));
    assert_int_equal(sweeper.count, CAIRN_MAX_JOBS);
    expect_error(test, jobs(test, "lr=range(1000)", "seed=range(101)"), "limit of 100000 jobs");
    expect_error(test, jobs(test, "lr=range(9223372036854775807)"), "limit of 100000 jobs");
    expect_error(test, jobs(test, "lr=sort(range(0,1e300,1e-300))"), "limit of 100000 jobs");
}

TEST(a_file_can_hold_the_sweep) {
    test_write(test, "tree/plan/rates.yaml",
               "# @package _global_\nhydra: {mode: MULTIRUN, sweeper: {params: {lr: '1,2', batch: 4}}}");
    expect_jobs(test, jobs_in(test, plain, WORDS("plan=rates"), false),
                "lr=1 batch=4 plan=rates|lr=2 batch=4 plan=rates");
    expect_jobs(test, jobs(test, "plan=rates", "lr=9"), "lr=9 batch=4 plan=rates");
    expect_jobs(test, jobs_in(test, plain, WORDS("plan=rates", "hydra.mode=RUN"), false), "plan=rates hydra.mode=RUN");
    expect_jobs(test, jobs(test, "hydra.sweeper.params.net.width='1,2'"), "net.width=1|net.width=2");
    expect_jobs(
        test, jobs_in(test, "defaults: [net: '?\?\?']\nhydra: {sweeper: {params: {net: 'glob(s*)'}}}", NO_WORDS, true),
        "net=small");
    expect_error(test, jobs_in(test, with_sweeper(test, "{params: {lr: [1, 2]}}"), NO_WORDS, true),
                 "train.yaml:5: hydra.sweeper.params.lr is a list");
    expect_error(test, jobs_in(test, plain, WORDS("lr=1,2"), false), "this is a sweep");
}

TEST(zipped_axes_advance_together) {
    expect_jobs(test, jobs(test, "lr=1,2", "seed=0,1", "+x=3,4", "hydra.sweeper.zip=[x,lr]"),
                "lr=1 seed=0 +x=3|lr=1 seed=1 +x=3|lr=2 seed=0 +x=4|lr=2 seed=1 +x=4");
    expect_jobs(test, jobs(test, "lr=1,2", "seed=0,1", "batch=3,4", "hydra.sweeper.zip=[[seed,batch],[batch,lr]]"),
                "lr=1 seed=0 batch=3|lr=2 seed=1 batch=4");
    expect_jobs(test,
                jobs_in(test, with_sweeper(test, "{list_params: {lr: [1, 2], batch: '3,4'}, grid_params: {seed: [5]}}"),
                        NO_WORDS, true),
                "seed=5 lr=1 batch=3|seed=5 lr=2 batch=4");
    expect_error(test, jobs(test, "lr=1,2", "batch=1,2,3", "hydra.sweeper.zip=[lr,batch]"), "have 2 and 3 values");
    expect_error(test, jobs(test, "lr=1,2", "batch=1,2", "hydra.sweeper.zip=[lr,bacth]"), "did you mean batch?");
}

TEST(combinations_can_be_excluded) {
    expect_jobs(test, jobs(test, "lr=1.0,2.0", "net=small,large", "hydra.sweeper.exclude=[{lr:1,net:large}]"),
                "lr=1.0 net=small|lr=2.0 net=small|lr=2.0 net=large");
    expect_jobs(test, jobs(test, "lr=1,2,3", "hydra.sweeper.exclude=[{lr:1},{lr:3}]"), "lr=2");
    expect_error(test, jobs(test, "lr=1,2", "hydra.sweeper.exclude=[{lr:1},{lr:2}]"), "leaves no job");
    expect_error(test, jobs(test, "lr=1,2", "hydra.sweeper.exclude=[{seed:1}]"), "seed, which is not swept");
    expect_error(test, jobs(test, "lr=1,2", "hydra.sweeper.exclude=[{lr:7}]"), "lr is never 7");
}

TEST(the_command_line_can_narrow_a_files_sweep) {
    const char *file = with_sweeper(
        test, "{params: {lr: '1,2', batch: '3,4', seed: '5,6'}, zip: [lr, batch], exclude: [{lr: 1, seed: 5}]}");
    expect_jobs(test, jobs_in(test, file, WORDS("seed=5"), true), "lr=2 batch=4 seed=5");
    expect_jobs(test, jobs_in(test, file, WORDS("lr=1"), true), "lr=1 batch=3 seed=6|lr=1 batch=4 seed=6");
    expect_jobs(test, jobs_in(test, file, WORDS("seed=choice(7)"), true), "lr=1 batch=3 seed=7|lr=2 batch=4 seed=7");
}

TEST(random_search_draws_evenly_on_its_scale) {
    enum { TRIALS = 2000 };
    cairn_sweeper sweeper;
    expect_ok(test, open_sweep(test, plain,
                               WORDS("lr=tag(log,interval(1e-6,1e-2))", "batch=int(interval(1,4))", "seed=10,20",
                                     "+x=interval(-1,3)", "hydra.sweeper.n_trials=2000"),
                               true, &sweeper));
    assert_int_equal(sweeper.count, TRIALS);
    double small = 0, top = 0, first = 0, negative = 0;
    for (int i = 0; i < TRIALS; i++) {
        double lr = drawn(&sweeper, i, 0), batch = drawn(&sweeper, i, 1);
        expect(lr >= 1e-6 && lr <= 1e-2 && batch >= 1 && batch <= 4 && batch == floor(batch));
        small += lr < 1e-5;
        top += batch == 4;
        first += drawn(&sweeper, i, 2) == 10;
        negative += drawn(&sweeper, i, 3) < 0;
    }
    expect_near(small / TRIALS, 0.25, 0.04);
    expect_near(top / TRIALS, 0.25, 0.04);
    expect_near(first / TRIALS, 0.5, 0.04);
    expect_near(negative / TRIALS, 0.25, 0.04);
}

TEST(random_search_follows_from_its_seed) {
    const char *two = jobs(test, "lr=interval(0,1)", "hydra.sweeper.n_trials=2");
    expect_contains(jobs(test, "lr=interval(0,1)", "hydra.sweeper.n_trials=3"), two);
    const char *seeded = jobs(test, "lr=interval(0,1)", "hydra.sweeper.n_trials=2", "hydra.sweeper.seed=1");
    assert_string_not_equal(seeded, two);
    assert_string_equal(seeded, jobs(test, "lr=interval(0,1)", "hydra.sweeper={n_trials:2,sampler:{seed:1}}"));

    const char *trial = jobs(test, "lr=interval(0,1)", "hydra.sweeper.n_trials=1");
    expect_jobs(test, jobs(test, "seed=tag(grid,range(2))", "lr=interval(0,1)", "hydra.sweeper.n_trials=1"),
                format(test, "seed=0 %s|seed=1 %s", trial, trial));
}

TEST(a_job_fails_alone) {
    cairn_sweeper sweeper;
    expect_ok(test, open_sweep(test, plain, WORDS("net=small,large", "net.depth=9"), true, &sweeper));
    cairn_composition job;
    expect_error(test, cairn_sweeper_compose(&test->arena, &sweeper, 0, &job, &test->error), "no key net.depth");
    expect_json(test, cairn_config_get(job_of(test, &sweeper, 1).root, "net"), "{'width':2,'depth':9}");
}

TEST(jobs_share_their_files_and_their_time) {
    cairn_sweeper sweeper;
    cairn_names arguments = WORDS("seed=4,5", "lr=3", "hydra.sweep.dir=out/${now:%s%f}",
                                  "hydra.sweep.subdir=${hydra.job.num}_${hydra.job.override_dirname}",
                                  "hydra.job.config.override_dirname={kv_sep:-,exclude_keys:[lr]}");
    expect_ok(test, open_sweep(test, plain, arguments, true, &sweeper));
    cairn_composition first = job_of(test, &sweeper, 0);
    test_write(test, "tree/net/small.yaml", "width: 77");
    cairn_composition second = job_of(test, &sweeper, 1);
    expect_json(test, cairn_config_get(second.root, "net.width"), "1");

    const char *folders[3];
    expect_ok(test, cairn_composition_folder(&test->arena, &first, "sweep.dir", &folders[0], &test->error) &&
                        cairn_composition_folder(&test->arena, &second, "sweep.dir", &folders[1], &test->error) &&
                        cairn_composition_folder(&test->arena, &second, "sweep.subdir", &folders[2], &test->error));
    assert_string_equal(folders[0], folders[1]);
    assert_string_equal(folders[2], "1_seed-5");
    expect_contains(cairn_config_get(second.hydra, "runtime.output_dir")->text,
                    format(test, "/%s/1_seed-5", folders[0]));
}

TEST(a_users_file_in_a_hydra_group_gives_settings) {
    test_write(test, "tree/hydra/launcher/mine.yaml", "defaults: [submitit_slurm]\npartition: p${seed}\ncpus: 2");
    cairn_sweeper sweeper;
    const char *primary = "defaults: [override hydra/launcher: mine]\nseed: 3\nhydra: {launcher: {cpus: 4}}";
    expect_ok(test, open_sweep(test, primary, NO_WORDS, true, &sweeper));
    cairn_composition job = job_of(test, &sweeper, 0);
    cairn_config *launcher;
    expect_ok(test, cairn_composition_setting(&test->arena, &job, "launcher", &launcher, &test->error));
    expect_json(test, launcher, "{'partition':'p3','cpus':4}");
    assert_string_equal(cairn_composition_choice(&job, "hydra/launcher"), "mine");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_grid_varies_its_last_key_fastest),
        TEST_CASE(functions_make_and_order_values),
        TEST_CASE(a_range_of_floats_has_the_values_that_hydra_gives),
        TEST_CASE(bad_sweeps_are_refused_with_their_cause),
        TEST_CASE(too_many_jobs_are_refused),
        TEST_CASE(a_file_can_hold_the_sweep),
        TEST_CASE(zipped_axes_advance_together),
        TEST_CASE(combinations_can_be_excluded),
        TEST_CASE(the_command_line_can_narrow_a_files_sweep),
        TEST_CASE(random_search_draws_evenly_on_its_scale),
        TEST_CASE(random_search_follows_from_its_seed),
        TEST_CASE(a_job_fails_alone),
        TEST_CASE(jobs_share_their_files_and_their_time),
        TEST_CASE(a_users_file_in_a_hydra_group_gives_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
