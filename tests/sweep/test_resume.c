#include "tests/sweep/sweeps.h"

#include "core/files.h"
#include "runner/logdir/lock.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int last_step(cairn_test *test, int job) {
    const char *last = strrchr(cli_metric_steps(test, job_file(test, SWEEP, job, ".")), ':');
    expect(last);
    return (int)strtol(last + 1, NULL, 10);
}

static const char *checkpoint(cairn_test *test, const char *sweep, int job, int step) {
    return job_file(test, sweep, job, cairn_arena_printf(&test->arena, "checkpoints/step-%08d.h5", step));
}

/* Files are replaced or appended to, so either shows in the inode or the size. */
static const char *stamp_of(cairn_test *test, const char *folder) {
    cairn_names names;
    expect_ok(test, cairn_list_folder(&test->arena, folder, &names, &test->error));
    const char *stamp = "";
    for (int i = 0; i < names.count; i++) {
        const char *path = cairn_arena_printf(&test->arena, "%s/%s", folder, names.at[i]);
        struct stat status;
        expect(!stat(path, &status));
        stamp = cairn_arena_printf(&test->arena, "%s%s %ju %jd (%s) ", stamp, names.at[i], (uintmax_t)status.st_ino,
                                   (intmax_t)status.st_size, cairn_is_folder(path) ? stamp_of(test, path) : "");
    }
    return stamp;
}

static void move(cairn_test *test, const char *from, const char *to) {
    expect(!rename(test_path(test, from), test_path(test, to)));
}

TEST(six_jobs_killed_in_the_third_end_as_an_unbroken_sweep) {
    const char *recipe = "# @package _global_\noptimizer: {lr: 0.001}\n";
    const char *sweep =
        "train -m -cd conf " QUICK "experiment=mine trainer.save_every=2 trainer.seed=0,1 trainer.steps=1,2," ENDLESS;
    test_write(test, "conf/experiment/mine.yaml", recipe);
    expect(!prctl(PR_SET_CHILD_SUBREAPER, 1));
    cli_process process = {0};
    cli_start(test, &process, "%s", sweep);
    cli_await(test, &process, SWEEP "/2/train.log", "step-00000002.h5");
    cli_await(test, &process, SWEEP "/2/metrics.jsonl", "\"step\":3,");
    assert_string_equal(states_of(test, SWEEP), "finished finished running pending pending pending ");
    cli_refused(test, "is in use by process", "resume " SWEEP);
    kill(process.pid, SIGKILL);
    assert_int_equal(cli_finish(test, &process).status, -SIGKILL);
    int status;
    expect(wait(&status) > 0 && WIFSIGNALED(status) && wait(&status) < 0); /* the job went with it */
    assert_string_equal(states_of(test, SWEEP), "finished finished killed pending pending pending ");

    test_write(test, "conf/experiment/mine.yaml", "broken: [");
    const char *before = stamp_of(test, test_path(test, SWEEP "/1"));
    int stop = last_step(test, 2) + 1;
    cli_result resumed = cli_ok(test, "resume -j 2 trainer.stop_after=%d", stop);
    expect_contains(resumed.err, "[2] resuming after step");
    expect(!strstr(resumed.err, "[0]") && !strstr(resumed.err, "[1]"));
    assert_string_equal(stamp_of(test, test_path(test, SWEEP "/1")), before);

    test_write(test, "conf/experiment/mine.yaml", recipe);
    cli_ok(test, "%s -j 2 trainer.stop_after=%d", sweep, stop);
    for (int job = 0; job < 6; job++) {
        int step = job % 3 == 2 ? stop : job % 3 + 1;
        const char *first = checkpoint(test, SWEEP, job, step),
                   *second = checkpoint(test, "logs/raftstereo-sweep#1", job, step);
        expect(cli_same_tensors(test, first, second, "/model"));
        expect(cli_same_tensors(test, first, second, "/optimizer/exp_avg_sq"));
    }
}

TEST(a_signal_stops_every_job_cleanly_and_the_same_command_goes_on) {
    static const int signals[] = {SIGINT, SIGUSR1};
    int steps[2] = {0};
    for (int i = 0; i < CAIRN_COUNT(signals); i++) {
        cli_process process = {0};
        cli_start(test, &process,
                  "train -m -j 2 " QUICK "trainer.steps=" ENDLESS " trainer.seed=0,1,2 trainer.resume=true");
        for (int job = 0; job < 2; job++)
            cli_await(test, &process, job_file(test, SWEEP, job, "metrics.jsonl"),
                      cairn_arena_printf(&test->arena, "\"step\":%d,", steps[job] + 1));
        kill(process.pid, signals[i]);
        assert_int_equal(cli_finish(test, &process).status, 128 + signals[i]);
        assert_string_equal(states_of(test, "logs"), "stopped stopped pending ");
        for (int job = 0; job < 2; job++) {
            steps[job] = last_step(test, job);
            expect(cli_exists(test, checkpoint(test, SWEEP, job, steps[job])));
        }
    }
}

/* It freezes the sweep, and finds no sbatch to run it. */
static void freeze(cairn_test *test, const char *arguments) {
    const char *path = cairn_arena_printf(&test->arena, "%s", getenv("PATH"));
    setenv("PATH", test->folder, 1);
    cli_result result = cli_run(test, "train -m --launcher slurm %s", arguments);
    setenv("PATH", path, 1);
    assert_int_equal(result.status, 1);
    expect_contains(result.err, "cannot run sbatch");
}

TEST(a_failure_is_shown_at_once_and_the_others_go_on) {
    for (int i = 0; i < 2; i++)
        cli_write_pairs(test, i ? "b.h5" : "a.h5", 2, (bool[]){true, true});
    freeze(test, "-j 100 " TINY_MODEL
                 "dataset=hdf5 dataset.path=a.h5,b.h5 dataloader.batch_size=1 trainer.steps=1 trainer.val_every=0");
    move(test, "a.h5", "away.h5");
    cli_result result = cli_run(test, "resume --launcher local --fail-fast");
    assert_int_equal(result.status, 1);
    expect_contains(result.err, "1 job failed, and 1 job did not finish");
    assert_string_equal(states_of(test, SWEEP), "failed pending ");
    expect_contains(cli_read(test, SWEEP "/0/train.log"), "a.h5");

    result = cli_run(test, "resume --retry-failed");
    assert_int_equal(result.status, 1);
    const char *failure = strstr(result.err, "job 0 FAILED");
    expect(failure && strstr(failure, "job 1 starts"));
    expect_contains(result.out, "failed");
    assert_string_equal(states_of(test, SWEEP), "failed finished ");

    move(test, "away.h5", "a.h5");
    result = cli_run(test, "resume");
    expect(result.status == 1 && !strstr(result.err, "starts"));
    expect_contains(result.err, "--retry-failed");
    cli_ok(test, "resume --retry-failed");
    assert_string_equal(states_of(test, SWEEP), "finished finished ");
    cli_refused(test, "every run is finished", "resume");
}

TEST(a_crashed_job_fails_but_a_killed_one_is_only_interrupted) {
    static const int signals[] = {SIGKILL, SIGALRM};
    cli_process process = {0};
    cli_start(test, &process, "train -m " QUICK "trainer.seed=0,1 trainer.steps=" ENDLESS);
    for (int job = 0; job < 2; job++) {
        cli_await(test, &process, job_file(test, SWEEP, job, "metrics.jsonl"), "\"step\":1,");
        kill(pid_of(test, job), signals[job]);
    }
    cli_result result = cli_finish(test, &process);
    assert_int_equal(result.status, 1);
    expect_contains(result.err, "job 0 was KILLED");
    expect_contains(cli_read(test, SWEEP "/1/train.log"), "the job failed with signal");
    assert_string_equal(states_of(test, SWEEP), "killed failed ");
    assert_string_equal(cli_ok(test, "resume --dry-run").out, "0  trainer.seed=0\n");
}

TEST(the_frozen_file_alone_resumes_with_the_threads_of_the_launch) {
    freeze(test, QUICK "trainer.steps=1 trainer.seed=0,1 hydra.launcher.cpus_per_task=2");
    test_write(test, "moved/sweep.json", cli_read(test, SWEEP "/sweep.json")); /* all that a kill is sure to leave */
    test_write(test, "moved/1/config.yaml", "");                               /* and what a power cut may */
    assert_string_equal(states_of(test, "moved"), "pending pending ");
    cli_ok(test, "resume moved -j 2");
    for (int job = 0; job < 2; job++)
        expect(cli_number(cli_read(test, job_file(test, "moved", job, "run.json")), "threads") == 2);

    test_write(test, "moved/sweep.json", "{\"jobs\": [");
    cli_refused(test, "moved/sweep.json is damaged", "resume moved");
    test_write(test, "moved/sweep.json", "{\"format_version\": 2}");
    cli_refused(test, "a newer Cairn", "resume moved");
}

TEST(a_resume_refuses_to_change_what_the_sweep_compares) {
    freeze(test, QUICK "trainer.steps=1 dataloader.workers=0,1");
    cli_refused(test, "cannot change optimizer.lr", "resume --launcher local optimizer.lr=1,2");
    cli_refused(test, "cannot change dataloader.workers", "resume --launcher local dataloader.workers=3");
    cli_refused(test, "trainer.keep_last", "resume --launcher local trainer.keep_last=1,2");
    cli_refused(test, "--only takes a whole number from 0 to 1", "resume --only 2");
    cli_ok(test, "resume --only 1 trainer.keep_last=7");
    expect_contains(cli_read(test, SWEEP "/1/run.json"), "trainer.keep_last=7");
    assert_string_equal(states_of(test, SWEEP), "pending finished ");
    cli_refused(test, "--retry-failed is for a sweep", "resume --retry-failed " SWEEP "/0");
}

TEST(a_job_that_another_process_holds_is_waited_for) {
    freeze(test, QUICK "trainer.steps=1 trainer.seed=0,1");
    cairn_lock *lock = cairn_lock_folder(test_path(test, SWEEP "/0"), &test->error);
    expect_ok(test, lock);
    cli_process process = {.err = test_path(test, "err.txt")};
    cli_start(test, &process, "resume --launcher local");
    cli_await(test, &process, "err.txt", "[1] finished");
    expect_contains(cli_read(test, "err.txt"), "job 0 is in use by process");
    cairn_lock_release(lock);
    assert_int_equal(cli_finish(test, &process).status, 0);
    assert_string_equal(states_of(test, SWEEP), "finished finished ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(six_jobs_killed_in_the_third_end_as_an_unbroken_sweep),
        TEST_CASE(a_signal_stops_every_job_cleanly_and_the_same_command_goes_on),
        TEST_CASE(a_failure_is_shown_at_once_and_the_others_go_on),
        TEST_CASE(a_crashed_job_fails_but_a_killed_one_is_only_interrupted),
        TEST_CASE(the_frozen_file_alone_resumes_with_the_threads_of_the_launch),
        TEST_CASE(a_resume_refuses_to_change_what_the_sweep_compares),
        TEST_CASE(a_job_that_another_process_holds_is_waited_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
