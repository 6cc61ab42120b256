/* A command of `run`: its descriptor, and the parsing of flags that all commands share. */
#pragma once

#include "core/files.h"

typedef struct {
    const char *name;  /* "--output" */
    const char *alias; /* "-o", or NULL */
    const char *value; /* what it takes, as the help shows it ("OUT"); NULL for a switch */
    const char *help;
} cairn_flag;

/* Rows for the table of a command that composes a config. */
// clang-format off
#define CAIRN_CONFIG_FLAGS                                                                                             \
    {"--config-path", "-cp", "DIR", "compose from this folder in place of Cairn's configs/"},                          \
    {"--config-name", "-cn", "NAME", "the primary config (default: train)"},                                           \
    {"--config-dir", "-cd", "DIR", "a further folder to look for configs in"},                                         \
    {"--cfg", "-c", "job|hydra|all", "print the config, Hydra's settings or both, and do nothing else"},               \
    {"--package", "-p", "KEY", "print only what lies under this key"},                                                 \
    {"--resolve", NULL, NULL, "print each ${...} as its value"},                                                       \
    {"--strict", NULL, NULL, "refuse a config that draws a warning"}
// clang-format on

typedef struct {
    const cairn_flag *flag;
    const char *value; /* "" for a switch */
} cairn_given_flag;

/* One run of a command. */
typedef struct {
    cairn_arena *arena;                          /* lives until the process ends */
    const struct cairn_command *const *commands; /* all that there are; ends with NULL */
    cairn_names arguments;                       /* of the process, from argv[0] on */
    cairn_names words;                           /* all that is not a flag, in order */
    CAIRN_LIST(cairn_given_flag) flags;
    cairn_names warned;        /* the warnings that were printed */
    int signal;                /* a command that stopped cleanly on a signal sets it; the process exits with 128 + it */
    struct cairn_ranks *ranks; /* that a job has joined, or NULL; main ends them */
} cairn_call;

typedef struct cairn_command {
    const char *name;
    const char *usage;       /* the arguments after the name: "[RUN] [OVERRIDE...]" */
    const char *summary;     /* one line, for the list of commands */
    const char *details;     /* further lines for --help, each ending in a newline; may be NULL */
    const cairn_flag *flags; /* ends with {0}; may be NULL. Every command also takes --help. */
    /* Results go to stdout, which main flushes and checks, and all else to stderr. */
    bool (*run)(cairn_call *call, cairn_error *error);
} cairn_command;

/* Sorts the arguments that follow the command's name into flags and words. A flag may stand anywhere, with its value
 * as the next argument or after "=". All that follows "--" is words. */
bool cairn_call_parse(cairn_call *call, const cairn_command *command, int count, char *const arguments[],
                      cairn_error *error);

/* The value of the flag with this long name, "" for a switch, or NULL if it was not given. */
const char *cairn_call_flag(const cairn_call *call, const char *name);

/* The flag of that name or alias, or NULL. */
const cairn_flag *cairn_command_flag(const cairn_command *command, const char *name);

/* "-o, --output OUT" */
const char *cairn_flag_synopsis(cairn_arena *arena, const cairn_flag *flag);

void cairn_command_print_help(cairn_arena *arena, const cairn_command *command);

/* In the order of the help; ends with NULL. */
extern const cairn_command *const cairn_commands[];

/* Each is defined in the file of its name, and listed in table.c. */
extern const cairn_command cairn_command_train, cairn_command_resume, cairn_command_eval, cairn_command_predict,
    cairn_command_config, cairn_command_list, cairn_command_completion, cairn_command_schedule, cairn_command_plan,
    cairn_command_bench, cairn_command_ls, cairn_command_report, cairn_command_verify, cairn_command_diff,
    cairn_command_replay, cairn_command_export, cairn_command_data, cairn_command_new, cairn_command_doctor;
