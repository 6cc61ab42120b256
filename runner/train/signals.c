#include "runner/train/signals.h"

#include "core/clock.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

/* `timeout` and some launchers signal a process and then its group. Within this time the two count as one. */
enum { ECHO_MS = 100 };

/* Atomic, since a handler may run on any thread. */
static atomic_int noted;
static atomic_llong noted_ms;

static void note(int number) {
    long long now_ms = (long long)(1e3 * cairn_seconds()), never = 0;
    if (atomic_compare_exchange_strong(&noted_ms, &never, now_ms))
        noted = number;
    else if (number == SIGINT && now_ms - noted_ms > ECHO_MS) {
        sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        raise(SIGINT);
    }
}

void cairn_signals_catch(void) {
    struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    struct sigaction hangup;
    if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN) /* nohup asks to go on */
        sigaction(SIGHUP, &action, NULL);
    /* Ctrl-C also ends the `tee` of a pipeline, and the next line of progress must not end us before the save. */
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

int cairn_stop_signal(void) {
    return noted;
}

bool cairn_signals_share(cairn_group *group, bool *stop, cairn_error *error) {
    int64_t ranks_with[NSIG] = {0};
    ranks_with[noted] = 1;
    if (!group->sum(group, ranks_with, NSIG, CAIRN_SUM_I64, error))
        return false;
    *stop = ranks_with[0] < group->size;
    for (int number = 1; number < NSIG && !noted; number++)
        if (ranks_with[number])
            noted = number;
    return true;
}
