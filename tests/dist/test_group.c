/* The group between real processes, each of which plays a part in a scene. */
#include "tests/support/test.h"

#include "kernels/device.h"
#include "runner/dist/ranks.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RANKS = 3 };

typedef bool scene(cairn_group *group, cairn_error *error);

typedef struct {
    scene *scene;
    double timeout, join_timeout;
    pid_t pids[RANKS];
} play;

static cairn_world world_of(cairn_test *test, int rank) {
    return (cairn_world){CAIRN_LAUNCHER, "the test", rank, RANKS, .local_rank = -1, .name = test->folder};
}

/* As main does. */
static int act(const play *p, const cairn_world *world) {
    cairn_dist_config config = {.timeout = p->timeout ? p->timeout : 60,
                                .join_timeout = p->join_timeout ? p->join_timeout : 60};
    cairn_ranks *ranks;
    cairn_ending ending = {0};
    cairn_group *group = cairn_ranks_join(&ranks, world, &config, (cairn_names){0}, &ending.error);
    if (group && !p->scene(group, &ending.error))
        cairn_error_set(&ending.error, CAIRN_FAILED, "a wrong result");
    cairn_ranks_settle(ranks, &ending);
    if (ending.error.status != CAIRN_OK && ending.unheard)
        fprintf(stderr, "error: %s\n", ending.error.message);
    cairn_ranks_close(ranks);
    return (int)ending.error.status;
}

static pid_t start_as(cairn_test *test, const play *p, cairn_world world) {
    fflush(NULL);
    pid_t pid = fork();
    if (pid)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!freopen(test_path(test, "said"), "a", stderr))
        abort();
    int status = act(p, &world);
    fflush(stderr);
    _exit(status);
}

static void start(cairn_test *test, play *p, int first, int last) {
    for (int rank = first; rank <= last; rank++)
        p->pids[rank] = start_as(test, p, world_of(test, rank));
}

/* Each rank's exit status, and then all that they said. */
static const char *finish(cairn_test *test, const play *p) {
    const char *text = "";
    for (int rank = 0, status; rank < RANKS; rank++)
        if (p->pids[rank] && waitpid(p->pids[rank], &status, 0) > 0)
            text = cairn_arena_printf(&test->arena, "%s%d ", text,
                                      WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
    return cairn_arena_printf(&test->arena, "%s%s", text, test_read(test, test_path(test, "said")));
}

static const char *perform(cairn_test *test, play p) {
    start(test, &p, 0, RANKS - 1);
    return finish(test, &p);
}

static bool meet(cairn_group *group, cairn_error *error) {
    return cairn_group_agree(group, true, error);
}

static bool sums_in_the_background(cairn_group *group, cairn_error *error) {
    enum { BUCKETS = 40, COUNT = 1000 };
    static int64_t values[BUCKETS * COUNT];
    cairn_backend *cpu = cairn_cpu_backend();
    bool ok = group->local_rank == group->rank && group->local_size == RANKS && cpu->join(cpu, group, error);
    for (int i = 0; i < BUCKETS * COUNT; i++) {
        values[i] = group->rank ? INT64_MAX : i; /* the total wraps around to i - 2 */
        if ((i + 1) % COUNT == 0)
            cpu->start_sum(cpu, &values[i + 1 - COUNT], COUNT, CAIRN_SUM_I64);
    }
    cpu->await_sums(cpu);
    for (int i = 0; i < BUCKETS * COUNT; i++)
        ok = ok && values[i] == i - 2;
    return cpu->wait(cpu, error) && ok;
}

TEST(the_cpu_sums_many_buckets_in_order) {
    assert_string_equal(perform(test, (play){.scene = sums_in_the_background}), "0 0 0 ");
}

static bool two_refuse(cairn_group *group, cairn_error *error) {
    return cairn_group_agree(group, !group->rank || cairn_refuse(error, "fault %d", group->rank), error);
}

static bool one_fails_alone(cairn_group *group, cairn_error *error) {
    return group->rank == 2 ? cairn_fail(error, "its own fault") : meet(group, error);
}

static bool one_fails_last(cairn_group *group, cairn_error *error) {
    return meet(group, error) && (group->rank != 1 || cairn_fail(error, "a late fault"));
}

TEST(an_agreed_error_is_printed_once_and_is_every_ranks_status) {
    assert_string_equal(perform(test, (play){.scene = two_refuse}), "2 2 2 error: rank 1: fault 1\n");
}

TEST(an_error_of_one_rank_ends_all_and_names_it) {
    assert_string_equal(perform(test, (play){.scene = one_fails_alone}), "1 1 1 error: rank 2: its own fault\n");
}

TEST(rank_0_fails_for_an_error_after_the_last_collective) {
    assert_string_equal(perform(test, (play){.scene = one_fails_last}), "1 1 1 error: rank 1: a late fault\n");
}

static bool one_dies_in_a_sum(cairn_group *group, cairn_error *error) {
    cairn_backend *cpu = cairn_cpu_backend();
    group->step = 7;
    if (!cpu->join(cpu, group, error) || !meet(group, error) || !meet(group, error))
        return false;
    if (group->rank == 2)
        raise(SIGKILL);
    float value = 1;
    cpu->start_sum(cpu, &value, 1, CAIRN_SUM_F32);
    cpu->await_sums(cpu);
    return cpu->wait(cpu, error);
}

TEST(a_wait_fails_after_a_sum_with_a_dead_rank) {
    const char *said = perform(test, (play){.scene = one_dies_in_a_sum});
    expect_contains(said, "1 1 -9 error: rank 2 (process ");
    expect_contains(said, "died at step 7\n");
}

static bool never_ends(cairn_group *group, cairn_error *error) {
    if (meet(group, error) && group->rank == 1) {
        usleep(200000); /* for the others to leave the collective */
        raise(SIGKILL);
    }
    while (error->status == CAIRN_OK)
        pause();
    return false;
}

TEST(a_death_ends_ranks_that_are_in_an_endless_step) {
    expect_contains(perform(test, (play){.scene = never_ends}), "1 -9 1 error: rank 1 (process ");
}

static bool one_hangs(cairn_group *group, cairn_error *error) {
    if (group->rank != 2)
        return meet(group, error);
    for (;;)
        pause();
}

TEST(a_rank_that_lives_but_never_arrives_is_named) {
    const char *said = perform(test, (play){.scene = one_hangs, .timeout = 3});
    expect_contains(said, "1 1 1 error: rank 2 (process ");
    expect_contains(said, "stalled: it is running, but has kept the others waiting for 3 s");
}

static int connect_as_a_stray(cairn_test *test) {
    cairn_world world = world_of(test, 1);
    const char *obstacle;
    int link;
    while ((link = cairn_link_connect(&world, 0, &obstacle)) < 0)
        usleep(5000);
    return link;
}

TEST(stray_connections_neither_join_nor_hold_up_a_run) {
    play p = {.scene = meet};
    start(test, &p, 0, 1);
    int strays[100];
    char noise[500];
    memset(noise, 1, sizeof noise);
    for (int i = 0; i < CAIRN_COUNT(strays); i++) {
        strays[i] = connect_as_a_stray(test);
        send(strays[i], noise, (size_t)(i % 3 == 0 ? 0 : i % 3 == 1 ? 5 : sizeof noise), MSG_NOSIGNAL);
    }
    start(test, &p, 2, 2);
    assert_string_equal(finish(test, &p), "0 0 0 ");
    for (int i = 0; i < CAIRN_COUNT(strays); i++)
        close(strays[i]);
}

TEST(a_rank_that_never_comes_is_named) {
    play p = {.scene = meet, .join_timeout = 1};
    start(test, &p, 0, 0);
    expect_contains(finish(test, &p), "1 error: ranks 1, 2 of the 3 from the test did not join within 1 s");
}

TEST(two_processes_cannot_be_one_rank) {
    play p = {.scene = meet};
    start(test, &p, 0, 1);
    p.pids[2] = start_as(test, &p, world_of(test, 1));
    expect_contains(finish(test, &p), "2 2 2 error: two processes were started as rank 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(the_cpu_sums_many_buckets_in_order),
        TEST_CASE(an_agreed_error_is_printed_once_and_is_every_ranks_status),
        TEST_CASE(an_error_of_one_rank_ends_all_and_names_it),
        TEST_CASE(rank_0_fails_for_an_error_after_the_last_collective),
        TEST_CASE(a_wait_fails_after_a_sum_with_a_dead_rank),
        TEST_CASE(a_death_ends_ranks_that_are_in_an_endless_step),
        TEST_CASE(a_rank_that_lives_but_never_arrives_is_named),
        TEST_CASE(stray_connections_neither_join_nor_hold_up_a_run),
        TEST_CASE(a_rank_that_never_comes_is_named),
        TEST_CASE(two_processes_cannot_be_one_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
