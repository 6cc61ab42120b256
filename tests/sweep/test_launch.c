#include "tests/sweep/sweeps.h"

#include "runner/sweep/share.h"

#include <stdlib.h>

TEST(a_sweep_gives_each_job_the_bits_of_a_single_run) {
    cli_result result =
        cli_ok(test, "train -m -j2 " TINY "trainer.steps=1 trainer.val_first=false optimizer.lr=0.5,1e-3");
    expect_contains(result.out, "run  state     step  optimizer.lr  best epe\n0    finished  1/1   0.5 ");
    expect_contains(result.err, "job 1 starts: optimizer.lr=0.001\n");
    expect_contains(result.err, "[1] finished 1 step");
    assert_string_equal(cli_read(test, SWEEP "/summary.csv"), cli_ok(test, "ls --csv " SWEEP).out);
    expect_contains(cli_read(test, SWEEP "/1/overrides.yaml"), "optimizer.lr=0.001");
    expect(!strstr(cli_read(test, SWEEP "/1/train.log"), "resuming"));
    expect_contains(cli_ok(test, "resume --dry-run " SWEEP).err, "no job would run");
    cli_refused(test, "is a sweep, not a run", "eval " SWEEP);
    cli_refused(test, "is a sweep, not a run", "predict " SWEEP " -o out");

    cli_ok(test, "train " TINY "trainer.steps=1 trainer.val_first=false optimizer.lr=1e-3");
    expect(cli_same_tensors(test, SWEEP "/1/best.h5", "logs/raftstereo#0/best.h5", "/model"));
    expect(!cli_same_tensors(test, SWEEP "/0/best.h5", "logs/raftstereo#0/best.h5", "/model"));
}

TEST(a_dry_run_lists_the_jobs_and_writes_nothing) {
    assert_string_equal(cli_ok(test, "train -m --dry-run " TINY "scheduler=onecycle,cosine trainer.seed=range(2)").out,
                        "0  scheduler=onecycle trainer.seed=0\n1  scheduler=onecycle trainer.seed=1\n"
                        "2  scheduler=cosine trainer.seed=0\n3  scheduler=cosine trainer.seed=1\n");
    expect_contains(cli_ok(test, "train -m --dry-run --json " TINY "trainer.seed=4,5").out,
                    "{\"job\":1,\"subdir\":\"1\",\"swept\":[\"trainer.seed=5\"]}\n");
    expect_contains(cli_ok(test, "train -m --dry-run " TINY "optimizer.lr=range(100) trainer.seed=range(10)").out,
                    "\n999  optimizer.lr=99 trainer.seed=9\n");
    cli_ok(test, "train --dry-run " TINY);
    cli_refused(test, "/dev/null is not a folder", "train --dry-run " TINY "trainer.logdir=/dev/null");
    cli_refused(test, "/dev/null is not a folder", "train -m --dry-run " TINY "hydra.sweep.dir=/dev/null/a/b");
    cli_refused(test, "matches no parameter", "train --dry-run " TINY "trainer.freeze=[fnot]");
    expect(!cli_exists(test, "logs"));
}

TEST(every_bad_job_is_reported_before_any_starts) {
    const char *axes = "optimizer.lr=1e-4,abc trainer.freeze=[],[fnot] trainer.loadckpt=null,lost.h5";
    for (int dry = 0; dry < 2; dry++) {
        cli_result result = cli_run(test, "train -m %s " TINY "%s", dry ? "--dry-run" : "", axes);
        assert_int_equal(result.status, 2);
        expect_contains(result.err, "job 1: cannot read lost.h5");
        expect_contains(result.err, "jobs 2-3: trainer.freeze: fnot matches no parameter");
        expect_contains(result.err, "jobs 4-7: ");
        expect_contains(result.err, "7 of 8 jobs cannot run");
    }
    cli_write_pairs(test, "pairs.h5", 2, (bool[]){true, true});
    cli_refused(test, "job 1: cannot read lost.h5",
                "train -m " TINY_MODEL "dataset=hdf5 dataloader.batch_size=1 dataset.path=pairs.h5,lost.h5");
    cli_refused(test, "job 1: trainer.epochs is", "train -m " TINY "trainer.epochs=1,1000000000");
    cli_refused(test, "job 1: training on batches of",
                "train -m " TINY "dataset.crop=[32,32],[8192,8192] dataloader.batch_size=512");
    cli_refused(test, "jobs 0-1: ", "train -m optimizer.lrr=1,2");
    expect(!cli_exists(test, "logs"));
}

TEST(flags_that_cannot_apply_are_refused) {
    cli_refused(test, "--jobs is for a sweep: add -m", "train -j 2");
    cli_refused(test, "--jobs takes a whole number from 1 to 512, not 0", "train -m -j 0 trainer.seed=0,1");
    cli_refused(test, "--launcher takes local or slurm", "train -m --launcher ray trainer.seed=0,1");
    cli_refused(test, "--retry-failed is for an earlier sweep", "train -m --retry-failed " TINY "trainer.seed=0,1");
    expect(!cli_exists(test, "logs"));
}

TEST(what_would_go_unheeded_gets_a_warning_that_strict_refuses) {
    static const char *const cases[][2] = {
        {"-m hydra.launcher.partition=gpu", "hydra.launcher.partition without --launcher slurm"},
        {"-m hydra/launcher=ray", "does not act on hydra/launcher=ray"},
        {"-m --launcher slurm hydra.launcher.submitit_folder=x", "does not act on hydra.launcher.submitit_folder"},
        {"hydra/launcher=submitit_slurm", "the launcher acts only in a sweep"},
        {"hydra.launcher.n_jobs=2", "the launcher acts only in a sweep"},
        {"-m trainer.logdir=a,b", "all go to the first job's"},
        {"-m trainer.logdir_name=a,b", "all go to the first job's"},
        {"-m trainer.seed=0,1 hydra.sweep.dir=out${trainer.seed}", "all go to the first job's"},
        {"-m trainer.seed=0,1,0,1", "repeat an earlier job's config, seed and all: 2-3"},
    };
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        expect_contains(cli_ok(test, "train --dry-run " TINY "%s", cases[i][0]).err, cases[i][1]);
        cli_refused(test, cases[i][1], "train --strict " TINY "%s", cases[i][0]);
    }
    cli_ok(test, "train --dry-run --strict -m " TINY "trainer.seed=0,1 hydra.sweep.dir=out/${now:%%f}");
    expect(!cli_exists(test, "logs"));
}

TEST(hydras_folders_are_honoured_and_never_shared) {
    const char *sweep = "train -m " QUICK "trainer.steps=1 +label=a,b trainer.logdir_name=${label} hydra.sweep.dir=out";
    test_write(test, "out/a/notes.txt", "mine");
    expect_contains(cli_ok(test, "%s hydra.sweep.subdir=${label}/run", sweep).out, "b/run");
    expect(cli_exists(test, "out/a/run/run.json") && cli_exists(test, "out/b/run/run.json"));
    expect_contains(cli_ok(test, "%s", sweep).err, "out is taken, so the results go to out#1");
    expect(cli_exists(test, "out#1/1/run.json") && !cli_exists(test, "out/0"));

    cli_refused(test, "job 1 is same, which would mix", "%s hydra.sweep.subdir=same", sweep);
    cli_refused(test, "not a plain path inside", "%s hydra.sweep.subdir=../${label}", sweep);
    cli_refused(test, "a name that the sweep itself uses", "%s hydra.sweep.subdir=slurm/${label}", sweep);
    expect(!cli_exists(test, "out#2") && !cli_exists(test, "logs"));
}

TEST(a_requeued_command_finds_its_run_in_a_folder_named_by_the_time) {
    const char *train = "train " QUICK "trainer.steps=2 trainer.resume=true";
    cli_ok(test, "%s trainer.stop_after=1 hydra.run.dir='out[1]/1999/00-00'", train);
    expect_contains(cli_ok(test, "%s hydra.run.dir='out[1]/${now:%%Y}/${now:%%M-%%S}'", train).err,
                    "resuming after step 1 from out[1]/1999/00-00/");
    expect(!strstr(cli_ok(test, "%s hydra.run.dir='out[1]/1999/other'", train).err, "is finished"));
}

TEST(the_shipped_sweeps_can_run) {
    expect_contains(cli_ok(test, "train --dry-run " TINY "experiment=lr_grid").err, " 18 ");
    expect_contains(cli_ok(test, "train --dry-run " TINY "experiment=batch_scaling").err, " 6 ");
    expect_contains(cli_ok(test, "train --dry-run " TINY "experiment=random_search").err, " 20 ");
}

TEST(jobs_share_the_cores_and_the_visible_gpus) {
    unsetenv("OMP_NUM_THREADS");
    int cores = cairn_share_core_count();
    assert_int_equal(cairn_share_threads(1), cores);
    assert_int_equal(cairn_share_threads(2), cores > 1 ? cores / 2 : 1);
    assert_int_equal(cairn_share_threads(cores + 1), 1);

    unsetenv("CUDA_VISIBLE_DEVICES");
    assert_string_equal(cairn_share_gpus(&test->arena, 2).at[1], "1");
    setenv("CUDA_VISIBLE_DEVICES", "3,GPU-8f2c,-1,0", 1);
    cairn_names gpus = cairn_share_gpus(&test->arena, 2);
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    assert_int_equal(gpus.count, 2);
    assert_string_equal(gpus.at[0], "3");
    assert_string_equal(gpus.at[1], "GPU-8f2c");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_sweep_gives_each_job_the_bits_of_a_single_run),
        TEST_CASE(a_dry_run_lists_the_jobs_and_writes_nothing),
        TEST_CASE(every_bad_job_is_reported_before_any_starts),
        TEST_CASE(flags_that_cannot_apply_are_refused),
        TEST_CASE(what_would_go_unheeded_gets_a_warning_that_strict_refuses),
        TEST_CASE(hydras_folders_are_honoured_and_never_shared),
        TEST_CASE(a_requeued_command_finds_its_run_in_a_folder_named_by_the_time),
        TEST_CASE(the_shipped_sweeps_can_run),
        TEST_CASE(jobs_share_the_cores_and_the_visible_gpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
