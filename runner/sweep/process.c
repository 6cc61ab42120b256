#include "runner/sweep/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

const char *cairn_own_program(cairn_arena *arena, cairn_error *error) {
    char *path = CAIRN_NEW(arena, char, PATH_MAX);
    if (readlink("/proc/self/exe", path, PATH_MAX - 1) > 0)
        return path;
    cairn_error_set(error, CAIRN_FAILED, "cannot read /proc/self/exe: %s", strerror(errno));
    return NULL;
}

const char *cairn_program_to_repeat(const char *program) {
    return cairn_same_file(program, "/proc/self/exe") ? program : "/proc/self/exe";
}

static char *const *terminated(cairn_arena *arena, cairn_names names) {
    const char **list = CAIRN_NEW(arena, const char *, names.count + 1);
    for (int i = 0; i < names.count; i++)
        list[i] = names.at[i];
    return (char *const *)list;
}

static char *const *environment_with(cairn_arena *arena, const char *variable) {
    if (!variable)
        return environ;
    cairn_names all = {0};
    CAIRN_PUSH(arena, &all, variable);
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, variable, strcspn(variable, "=") + 1))
            CAIRN_PUSH(arena, &all, *entry);
    return terminated(arena, all);
}

/* The parent has threads, so nothing here may allocate or lock. */
static _Noreturn void become(const cairn_command_line *command, char *const *arguments, char *const *environment,
                             int output, pid_t parent) {
    bool tied = !prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == parent;
    if (command->cores)
        sched_setaffinity(0, sizeof *command->cores, command->cores);
    if (tied && (output < 0 || (dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0)))
        execvpe(command->program, arguments, environment);
    _exit(127);
}

static pid_t start(const cairn_command_line *command, int output, cairn_error *error) {
    signal(SIGCHLD, SIG_DFL); /* if whoever started us ignores it, no exit status would be kept */
    cairn_arena arena = {0};
    char *const *arguments = terminated(&arena, command->arguments);
    char *const *environment = environment_with(&arena, command->variable);
    pid_t parent = getpid(), pid = fork();
    if (!pid)
        become(command, arguments, environment, output, parent);
    if (pid < 0)
        cairn_error_set(error, CAIRN_FAILED, "cannot start %s: %s", command->arguments.at[0], strerror(errno));
    cairn_arena_free(&arena);
    return pid;
}

bool cairn_process_start(cairn_process *process, const cairn_command_line *command, cairn_error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return cairn_fail(error, "cannot start %s: %s", command->arguments.at[0], strerror(errno));
    pid_t pid = start(command, ends[1], error);
    if (pid < 0)
        close(ends[0]);
    else
        *process = (cairn_process){.pid = pid, .output = ends[0]};
    close(ends[1]);
    return pid > 0;
}

pid_t cairn_process_start_beside(const cairn_command_line *command, cairn_error *error) {
    return start(command, -1, error);
}

bool cairn_process_read(cairn_process *process, cairn_arena *arena, cairn_names *lines) {
    ssize_t count = read(process->output, process->buffer + process->length, sizeof process->buffer - process->length);
    if (count < 0 && errno == EINTR)
        return true;
    char *start = process->buffer, *end = start + process->length + (count > 0 ? count : 0);
    for (char *newline; (newline = memchr(start, '\n', (size_t)(end - start))); start = newline + 1)
        CAIRN_PUSH(arena, lines, cairn_arena_printf(arena, "%.*s", (int)(newline - start), start));
    process->length = (size_t)(end - start);
    if (process->length && (count <= 0 || process->length == sizeof process->buffer)) {
        CAIRN_PUSH(arena, lines, cairn_arena_printf(arena, "%.*s", (int)process->length, start));
        process->length = 0;
    }
    memmove(process->buffer, start, process->length);
    return count > 0;
}

int cairn_process_wait(cairn_process *process) {
    int status = 0;
    close(process->output);
    while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR) {
    }
    process->pid = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

const char *cairn_process_cause(cairn_arena *arena, int status) {
    return status < 0 ? cairn_arena_printf(arena, "signal %d (%s)", -status, strsignal(-status))
                      : cairn_arena_printf(arena, "exit status %d", status);
}
