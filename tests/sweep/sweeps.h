/* What the tests of sweeps share. */
#pragma once

#include "tests/support/cli.h"

#include "runner/logdir/lock.h"

#include <stdlib.h>

#define SWEEP "logs/raftstereo-sweep#0"
#define QUICK TINY "trainer.val_every=0 "

/* A job of this length is still running whenever the test gets to it. */
#define ENDLESS "100000"

static inline const char *job_file(cairn_test *test, const char *sweep, int job, const char *name) {
    return cairn_arena_printf(&test->arena, "%s/%d/%s", sweep, job, name);
}

/* Of a job of SWEEP that is running. */
static inline pid_t pid_of(cairn_test *test, int job) {
    const char *holder = cairn_lock_holder(&test->arena, test_path(test, job_file(test, SWEEP, job, ".")));
    pid_t pid = (pid_t)strtol(holder + strlen("process "), NULL, 10);
    expect(pid > 1);
    return pid;
}

/* As `run ls` has them: "finished killed pending ". */
static inline const char *states_of(cairn_test *test, const char *folder) {
    cJSON *table = cJSON_Parse(cli_ok(test, "ls --json %s", folder).out), *run;
    const char *states = "";
    cJSON_ArrayForEach(run, cJSON_GetObjectItem(table, "runs")) {
        states =
            cairn_arena_printf(&test->arena, "%s%s ", states, cJSON_GetStringValue(cJSON_GetObjectItem(run, "state")));
    }
    cJSON_Delete(table);
    return states;
}
