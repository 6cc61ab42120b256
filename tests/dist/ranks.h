/* What the tests of runs with several ranks share. */
#pragma once

#include "tests/support/cli.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LOGDIR "logs/raftstereo#0"
#define SHORT_RUN TINY "dataloader.batch_size=4 dataloader.workers=1 trainer.val_every=0 "
#define LONG_RUN SHORT_RUN "trainer.steps=100000 "

static inline void await_first_step(cairn_test *test, const cli_process *leader) {
    cli_await(test, leader, LOGDIR "/metrics.jsonl", "\"step\":1,");
}

/* Of a rank that `leader` has started. The kernel lists children in the order of their birth. */
static inline pid_t pid_of_rank(cairn_test *test, const cli_process *leader, int rank) {
    FILE *file = fopen(cairn_arena_printf(&test->arena, "/proc/%d/task/%d/children", leader->pid, leader->pid), "re");
    char line[256] = "", *rest = line;
    expect(file && fgets(line, sizeof line, file));
    fclose(file);
    long pid = 0;
    while (rank--)
        pid = strtol(rest, &rest, 10);
    expect(pid > 1);
    return (pid_t)pid;
}

static inline bool is_gone(pid_t pid) {
    return kill(pid, 0) != 0;
}

static inline int count_of(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* Starts one of two ranks in the environment that torchrun gives them. */
static inline cli_process launch_in(cairn_test *test, const char *folder, int rank, const char *arguments) {
    static const char *const names[] = {"RANK",        "LOCAL_RANK",  "WORLD_SIZE",
                                        "MASTER_ADDR", "MASTER_PORT", "TORCHELASTIC_RUN_ID"};
    const char *values[] = {rank ? "1" : "0", rank ? "1" : "0", "2", "127.0.0.1", "29500", test->folder};
    for (int i = 0; i < CAIRN_COUNT(names); i++)
        setenv(names[i], values[i], 1);
    cli_process process = {.folder = folder};
    cli_start(test, &process, "%s", arguments);
    for (int i = 0; i < CAIRN_COUNT(names); i++)
        unsetenv(names[i]);
    return process;
}

static inline cli_process launch(cairn_test *test, int rank, const char *arguments) {
    return launch_in(test, NULL, rank, arguments);
}

/* Rank 0's result. Rank 1 must end with the same status, and print nothing. */
static inline cli_result launch_both(cairn_test *test, const char *first, const char *second) {
    cli_process leader = launch(test, 0, first), follower = launch(test, 1, second);
    cli_result led = cli_finish(test, &leader), followed = cli_finish(test, &follower);
    expect_that(followed.status == led.status && !*followed.out && !*followed.err, "rank 0: %d\n%s\nrank 1: %d\n%s%s",
                led.status, led.err, followed.status, followed.out, followed.err);
    return led;
}
