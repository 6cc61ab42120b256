/* A child process, whose output comes back in lines. It is killed when this process ends, however that happens. */
#pragma once

#include "core/files.h"

#include <sched.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    int output; /* its stdout and stderr together, for poll */
    char buffer[4096];
    size_t length;
} cairn_process;

/* The program that this process runs, as an absolute path. */
const char *cairn_own_program(cairn_arena *arena, cairn_error *error);

/* That path; or, if a rebuild has put another program there, a link that still leads to this one. */
const char *cairn_program_to_repeat(const char *program);

typedef struct {
    const char *program;    /* a path, or a name to look for on PATH */
    cairn_names arguments;  /* from argv[0] on */
    const char *variable;   /* "NAME=value" for its environment, or NULL */
    const cpu_set_t *cores; /* or NULL for those of this process */
} cairn_command_line;

/* A program that cannot be run ends with status 127. */
bool cairn_process_start(cairn_process *process, const cairn_command_line *command, cairn_error *error);

/* The same for a process that writes where this one does. It gives the id, or -1. */
pid_t cairn_process_start_beside(const cairn_command_line *command, cairn_error *error);

/* Waits for output, and adds its complete lines to `lines`. It is false once the output has ended. */
bool cairn_process_read(cairn_process *process, cairn_arena *arena, cairn_names *lines);

/* The exit status, or minus the signal that ended it. */
int cairn_process_wait(cairn_process *process);

/* Such a status in words: "signal 9 (Killed)". */
const char *cairn_process_cause(cairn_arena *arena, int status);
