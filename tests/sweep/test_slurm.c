/* Slurm's commands are stand-ins here, which note how they were called. */
#include "tests/sweep/sweeps.h"

#include "runner/sweep/process.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#define SUBMIT "train -m --launcher slurm " QUICK

static void stand_in(cairn_test *test, const char *name, const char *body) {
    const char *script = cairn_arena_printf(&test->arena, "#!/bin/sh\necho \"$*\" >>\"$0.calls\"\n%s\n", body);
    expect(!chmod(test_write(test, cairn_arena_printf(&test->arena, "bin/%s", name), script), 0755));
}

static void install_stand_ins(cairn_test *test) {
    stand_in(test, "sbatch", "echo 'sbatch: a notice' >&2; echo '42;cluster'");
    stand_in(test, "squeue", "exit 1");
    stand_in(test, "scontrol", "");
    setenv("PATH", cairn_arena_printf(&test->arena, "%s/bin:/usr/bin:/bin", test->folder), 1);
}

static cairn_process start_task(cairn_test *test, const char *sweep, int job) {
    const char *words[] = {"bash", test_path(test, cairn_arena_printf(&test->arena, "%s/slurm/submit.sh", sweep))};
    cairn_command_line command = {.program = "bash",
                                  .arguments = {.at = words, .count = CAIRN_COUNT(words)},
                                  .variable = cairn_arena_printf(&test->arena, "SLURM_ARRAY_TASK_ID=%d", job)};
    setenv("SLURM_JOB_ID", "43", 1);
    cairn_process task;
    expect_ok(test, cairn_process_start(&task, &command, &test->error));
    return task;
}

/* Reads its output up to a line with `part`, or with NULL to its end. */
static void follow(cairn_test *test, cairn_process *task, const char *part) {
    cairn_names lines = {0};
    for (int seen = 0; cairn_process_read(task, &test->arena, &lines);)
        for (; seen < lines.count; seen++)
            if (part && strstr(lines.at[seen], part))
                return;
    expect_that(!part, "the task ended before \"%s\": %s", part, lines.count ? lines.at[lines.count - 1] : "");
}

static int finish_task(cairn_test *test, cairn_process *task) {
    follow(test, task, NULL);
    return cairn_process_wait(task);
}

TEST(a_dry_run_shows_the_script_with_the_configs_options) {
    install_stand_ins(test);
    test_write(test, "conf/experiment/cluster.yaml",
               "# @package _global_\nhydra:\n  launcher:\n    partition: gpu\n    timeout_min: 90\n    mem_gb: 32\n"
               "    comment: 'a \"b\" \\c #d'\n    account: null\n    setup: [module load cuda]\n"
               "    additional_parameters: {mail_type: END, exclusive: true}\n");
    const char *script = cli_ok(test, SUBMIT "--dry-run -j 2 -cd conf experiment=cluster trainer.seed=range(3) "
                                             "trainer.device=cuda trainer.threads=4")
                             .out;
    expect(!strncmp(script, "#!/bin/bash\n", strlen("#!/bin/bash\n")));
    expect_contains(script, "#SBATCH --array=0-2%2\n");
    expect_contains(script,
                    "#SBATCH --signal=B:USR1@120\n#SBATCH --requeue\n#SBATCH --cpus-per-task=4\n#SBATCH --gres=gpu:1\n"
                    "#SBATCH --partition=gpu\n#SBATCH --comment=\"a \\\"b\\\" \\\\c #d\"\n#SBATCH --time=90\n"
                    "#SBATCH --mem=32G\n#SBATCH --mail-type=END\n#SBATCH --exclusive\n\n");
    expect_contains(script, "\nmodule load cuda\n");
    expect_contains(cli_ok(test, "train -m --dry-run " QUICK "hydra/launcher=submitit_slurm").out,
                    "#SBATCH --array=0\n");
    expect(!cli_exists(test, "logs") && !cli_exists(test, "bin/sbatch.calls"));
}

TEST(bad_settings_are_refused_before_anything_is_written) {
    install_stand_ins(test);
    test_write(test, "conf/experiment/two_lines.yaml",
               "# @package _global_\nhydra: {launcher: {comment: \"a\\nb\"}}\n");
    cli_refused(test, "one line of text", SUBMIT "-cd conf experiment=two_lines");
    cli_refused(test, "did you mean hydra.launcher.partition?", SUBMIT "hydra.launcher.partiton=gpu");
    cli_refused(test, "mem_gb must be a whole number", SUBMIT "hydra.launcher.mem_gb=lots");
    cli_refused(test, "too little time", SUBMIT "hydra.launcher.timeout_min=3 hydra.launcher.signal_delay_s=120");
    cli_refused(test, "--array itself", SUBMIT "hydra.launcher.additional_parameters.array=1");
    cli_refused(test, "cannot differ in trainer.stop_after", SUBMIT "trainer.stop_after=1,2");
    cli_refused(test, "--fail-fast is for jobs on this machine", SUBMIT "--fail-fast");
    expect(!cli_exists(test, "logs") && !cli_exists(test, "bin/sbatch.calls"));
}

TEST(each_task_runs_its_job_and_a_resume_submits_only_the_rest) {
    const char *sweep = "it's$(false)\"100%\"/s-sweep#0";
    install_stand_ins(test);
    cli_result result = cli_ok(test, SUBMIT "trainer.steps=1 trainer.seed=range(5) hydra.launcher.cpus_per_task=1 "
                                            "trainer.logdir_name=s trainer.logdir='it\\'s$(false)\"100%%\"'");
    expect_contains(result.err, "sbatch: a notice\nsubmitted as Slurm's job array 42");
    const char *path = cairn_arena_printf(&test->arena, "%s/slurm/submit.sh", sweep);
    expect_contains(cli_read(test, path), "\\\"100%%\\\"/s-sweep#0/slurm/%a.out\"\n");
    cairn_process task = start_task(test, sweep, 1);
    assert_int_equal(finish_task(test, &task), 0);
    assert_string_equal(states_of(test, sweep), "pending finished pending pending pending ");
    expect_contains(cli_read(test, cairn_arena_printf(&test->arena, "%s/summary.csv", sweep)), "\n1,finished,");

    stand_in(test, "squeue", "echo 2");
    expect_contains(cli_ok(test, "resume %s hydra.launcher.qos=long", sweep).err, "Slurm has 1 job in its queue");
    expect_contains(cli_read(test, "bin/squeue.calls"), "--jobs=42\n");
    expect_contains(cli_read(test, path), "--array=0,3-4\n");
    expect_contains(cli_ok(test, "resume %s --dry-run", sweep).out, "--qos=long\n#SBATCH --cpus-per-task=1\n");

    stand_in(test, "sbatch", "echo 'sbatch: error: no such partition' >&2; exit 1");
    result = cli_run(test, "resume %s", sweep);
    assert_int_equal(result.status, 1);
    expect_contains(result.err, "no such partition\nerror: sbatch did not accept");
}

TEST(a_task_saves_when_told_and_requeues_itself_only_ahead_of_the_time_limit) {
    install_stand_ins(test);
    cli_ok(test, SUBMIT "trainer.steps=" ENDLESS " trainer.threads=1");
    cairn_process task = start_task(test, SWEEP, 0);
    follow(test, &task, "step 1/");
    kill(task.pid, SIGTERM);
    assert_int_equal(finish_task(test, &task), 128 + SIGTERM);
    expect(!cli_exists(test, "bin/scontrol.calls"));
    assert_string_equal(states_of(test, SWEEP), "stopped ");

    task = start_task(test, SWEEP, 0);
    follow(test, &task, "resuming after step");
    kill(task.pid, SIGUSR1);
    assert_int_equal(finish_task(test, &task), 128 + SIGUSR1);
    assert_string_equal(cli_read(test, "bin/scontrol.calls"), "requeue 43\n");
    assert_string_equal(states_of(test, SWEEP), "stopped ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_dry_run_shows_the_script_with_the_configs_options),
        TEST_CASE(bad_settings_are_refused_before_anything_is_written),
        TEST_CASE(each_task_runs_its_job_and_a_resume_submits_only_the_rest),
        TEST_CASE(a_task_saves_when_told_and_requeues_itself_only_ahead_of_the_time_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
