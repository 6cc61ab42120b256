#include "runner/dist/children.h"

#include "core/clock.h"
#include "runner/sweep/process.h"
#include "runner/sweep/share.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

bool cairn_children_start(cairn_children *children, cairn_arena *arena, const cairn_world *world, cairn_names arguments,
                          cairn_error *error) {
    const char *program = cairn_own_program(arena, error);
    if (!program)
        return false;
    children->pids = CAIRN_NEW(arena, pid_t, world->size);
    for (int rank = 1; rank < world->size; rank++) {
        cairn_command_line command = {.program = cairn_program_to_repeat(program),
                                      .arguments = arguments,
                                      .variable = cairn_world_variable(arena, world, rank),
                                      .cores = cairn_share_cores(arena, rank, world->size)};
        pid_t pid = cairn_process_start_beside(&command, error);
        if (pid < 0)
            return false;
        children->pids[children->count++] = pid;
    }
    return true;
}

/* It leaves the process to be reaped, so that its id stays its own. */
static bool await_exit(pid_t pid, double deadline, siginfo_t *end) {
    *end = (siginfo_t){0};
    while (!waitid(P_PID, (id_t)pid, end, WEXITED | WNOHANG | WNOWAIT) && !end->si_pid && cairn_seconds() < deadline)
        usleep(2000);
    return end->si_pid;
}

const char *cairn_children_fate(const cairn_children *children, cairn_arena *arena, int rank, double seconds) {
    siginfo_t end;
    if (rank < 1 || rank > children->count || !await_exit(children->pids[rank - 1], cairn_seconds() + seconds, &end))
        return NULL;
    return cairn_process_cause(arena, end.si_code == CLD_EXITED ? end.si_status : -end.si_status);
}

void cairn_children_end(cairn_children *children, double seconds) {
    double deadline = cairn_seconds() + seconds;
    for (int i = 0; i < children->count; i++)
        if (!await_exit(children->pids[i], deadline, &(siginfo_t){0}))
            kill(children->pids[i], SIGKILL);
    for (int i = 0; i < children->count; i++)
        while (waitpid(children->pids[i], NULL, 0) < 0 && errno == EINTR) {
        }
    children->count = 0;
}
