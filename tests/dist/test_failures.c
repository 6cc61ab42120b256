/* Ranks that are killed, stopped or interrupted while they train. */
#include "tests/dist/ranks.h"

#include "core/files.h"

#include <sys/prctl.h>
#include <sys/wait.h>

typedef struct {
    cli_process leader;
    pid_t pids[3];
} run;

static run start(cairn_test *test, const char *overrides) {
    run r = {0};
    cli_start(test, &r.leader, "train " LONG_RUN "dist.nproc=3 %s", overrides);
    await_first_step(test, &r.leader);
    for (int rank = 0; rank < 3; rank++)
        r.pids[rank] = rank ? pid_of_rank(test, &r.leader, rank) : r.leader.pid;
    return r;
}

static void signal_all(const run *r, int number) {
    for (int rank = 0; rank < 3; rank++)
        kill(r->pids[rank], number);
}

static cli_result finish(cairn_test *test, const run *r, int status, const char *state) {
    cli_result result = cli_finish(test, &r->leader);
    expect_that(result.status == status, "exit %d\n%s", result.status, result.err);
    expect(is_gone(r->pids[1]) && is_gone(r->pids[2]));
    expect_contains(cli_read(test, LOGDIR "/run.json"), state);
    assert_int_equal(count_of(result.err, "error: "), status == 1);
    return result;
}

TEST(a_killed_rank_ends_the_run_and_is_named) {
    run r = start(test, "");
    kill(r.pids[2], SIGKILL);
    const char *said = finish(test, &r, 1, "\"failed\"").err;
    expect_contains(said, cairn_arena_printf(&test->arena, "error: rank 2 (process %d on ", r.pids[2]));
    expect_contains(said, ") died at step ");
    expect_contains(said, ", with signal 9 (Killed)");
    expect_contains(cli_read(test, LOGDIR "/train.log"), "error: rank 2 (process");
}

TEST(a_signal_to_any_one_rank_saves_and_stops_them_all) {
    static const int signals[] = {SIGUSR1, SIGINT, SIGTERM};
    for (int rank = 0; rank < 3; rank++) {
        run r = start(test, "");
        kill(r.pids[rank], signals[rank]);
        expect_contains(finish(test, &r, 128 + signals[rank], "\"stopped\"").err, strsignal(signals[rank]));
        int step = (int)cli_number(cli_read(test, LOGDIR "/run.json"), "step");
        expect(cli_exists(test, cairn_arena_printf(&test->arena, LOGDIR "/checkpoints/step-%08d.h5", step)));
        expect(!rename(test_path(test, "logs"), test_path(test, strsignal(signals[rank]))));
    }
}

TEST(the_others_end_and_say_why_when_rank_0_is_killed) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    run r = start(test, "");
    kill(r.pids[2], SIGSTOP); /* not even such a one may be left */
    kill(r.pids[0], SIGKILL);
    for (int rank = 1, status; rank < 3; rank++) {
        expect(!waitid(P_PID, (id_t)r.pids[0], &(siginfo_t){0}, WEXITED | WNOWAIT));
        expect(waitpid(r.pids[rank], &status, 0) == r.pids[rank] && WIFEXITED(status) && WEXITSTATUS(status) == 1);
    }
    const char *said = cli_finish(test, &r.leader).err;
    assert_int_equal(count_of(said, "error: "), 1);
    expect_contains(said, cairn_arena_printf(&test->arena, "error: rank 0 (process %d on ", r.pids[0]));
}

TEST(a_stopped_rank_trips_the_time_out) {
    run r = start(test, "dist.timeout=4");
    kill(r.pids[1], SIGSTOP);
    const char *said = finish(test, &r, 1, "\"failed\"").err;
    expect_contains(said, "error: rank 1 (process ");
    expect_contains(said, "it is stopped or cut off");
}

TEST(the_others_give_up_on_a_stopped_rank_0) {
    cli_process leader = launch(test, 0, "train " LONG_RUN "dist.timeout=4");
    cli_process follower = launch(test, 1, "train " LONG_RUN "dist.timeout=4");
    await_first_step(test, &leader);
    kill(leader.pid, SIGSTOP);
    cli_result results[2] = {cli_finish(test, &follower)};
    kill(leader.pid, SIGCONT);
    results[1] = cli_finish(test, &leader);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(results[i].status, 1);
        expect_contains(results[i].err, "error: rank 0 (process ");
    }
}

TEST(a_run_that_is_suspended_as_a_whole_goes_on_and_one_ctrl_c_saves_it) {
    run r = start(test, "dist.timeout=4");
    signal_all(&r, SIGSTOP);
    sleep(5);
    signal_all(&r, SIGCONT);
    signal_all(&r, SIGINT);
    finish(test, &r, 128 + SIGINT, "\"stopped\"");
}

/* Whether the line of /proc/net/tcp is of a socket of that process. */
static bool belongs_to(cairn_test *test, pid_t pid, const char *inode) {
    const char *folder = cairn_arena_printf(&test->arena, "/proc/%d/fd", pid);
    const char *wanted = cairn_arena_printf(&test->arena, "socket:[%s]", inode);
    cairn_names files;
    expect_ok(test, cairn_list_folder(&test->arena, folder, &files, &test->error));
    for (int i = 0; i < files.count; i++) {
        char target[64] = "";
        if (readlink(cairn_arena_printf(&test->arena, "%s/%s", folder, files.at[i]), target, sizeof target - 1) > 0 &&
            !strcmp(target, wanted))
            return true;
    }
    return false;
}

static int count_loopback_sockets(cairn_test *test, const run *r, const char *table) {
    FILE *file = fopen(table, "re");
    int count = 0;
    for (char line[256], address[64], inode[32]; file && fgets(line, sizeof line, file);) {
        expect(sscanf(line, "%*s %63s %*s %*s %*s %*s %*s %*s %*s %31s", address, inode) == 2);
        for (int rank = 0; rank < 3; rank++)
            if (belongs_to(test, r->pids[rank], inode)) {
                expect_that(!strncmp(address, "0100007F:", 9), "rank %d has %s", rank, line);
                count++;
            }
    }
    if (file)
        fclose(file);
    return count;
}

TEST(ranks_on_one_machine_use_only_loopback) {
    run r = start(test, "");
    expect(count_loopback_sockets(test, &r, "/proc/net/tcp") >= 6);
    assert_int_equal(count_loopback_sockets(test, &r, "/proc/net/tcp6"), 0);
    kill(r.pids[1], SIGTERM);
    finish(test, &r, 128 + SIGTERM, "\"stopped\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_killed_rank_ends_the_run_and_is_named),
        TEST_CASE(a_signal_to_any_one_rank_saves_and_stops_them_all),
        TEST_CASE(the_others_end_and_say_why_when_rank_0_is_killed),
        TEST_CASE(a_stopped_rank_trips_the_time_out),
        TEST_CASE(the_others_give_up_on_a_stopped_rank_0),
        TEST_CASE(a_run_that_is_suspended_as_a_whole_goes_on_and_one_ctrl_c_saves_it),
        TEST_CASE(ranks_on_one_machine_use_only_loopback),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
