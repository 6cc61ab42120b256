#include "core/suggest.h"
#include "runner/commands/config.h"
#include "runner/dist/ranks.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static const cairn_command *const commands[] = {
    &cairn_command_train,
    &cairn_command_resume,
    &cairn_command_eval,
    &cairn_command_predict,
    &cairn_command_export,
    &cairn_command_data,
    &cairn_command_config,
    &cairn_command_list,
    &cairn_command_schedule,
    &cairn_command_plan,
    &cairn_command_bench,
    &cairn_command_ls,
    &cairn_command_report,
    &cairn_command_verify,
    &cairn_command_diff,
    &cairn_command_replay,
    &cairn_command_doctor,
    &cairn_command_completion,
    NULL,
};

static void print_help(FILE *stream) {
    fputs("usage: run COMMAND [ARGUMENT...]\n\n"
          "Cairn composes an experiment from YAML files and overrides, and runs it:\n"
          "  run train model=raftstereo optimizer.lr=2e-4\n\n"
          "commands:\n",
          stream);
    for (const cairn_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-11s %s\n", (*command)->name, (*command)->summary);
    fputs("\n`run COMMAND --help` describes one; `run --version` prints the version.\n", stream);
}

static const cairn_command *find_command(const char *name, cairn_error *error) {
    cairn_suggestion suggestion = {.word = name};
    for (const cairn_command *const *command = commands; *command; command++) {
        if (!strcmp((*command)->name, name))
            return *command;
        cairn_suggest(&suggestion, (*command)->name);
    }
    cairn_error_set(error, CAIRN_REFUSED, "%s is not a command", name);
    if (suggestion.best)
        cairn_error_advise(error, "did you mean `run %s`?", suggestion.best);
    else
        cairn_error_advise(error, "the command comes first, as in `run train`; `run --help` lists them");
    return NULL;
}

static bool dispatch(cairn_call *call, int count, char *const arguments[], cairn_error *error) {
    if (count < 1) {
        print_help(stderr);
        return cairn_refuse(error, "no command was given");
    }
    if (!strcmp(arguments[0], "--help") || !strcmp(arguments[0], "-h")) {
        print_help(stdout);
        return true;
    }
    if (!strcmp(arguments[0], "--version")) {
        puts("cairn " CAIRN_VERSION);
        return true;
    }
    const cairn_command *command = find_command(arguments[0], error);
    if (!command || !cairn_call_parse(call, command, count - 1, arguments + 1, error))
        return false;
    if (cairn_call_flag(call, "--help")) {
        cairn_command_print_help(command);
        return !cairn_command_flag(command, "--config-path") || cairn_call_print_groups(call, error);
    }
    return command->run(call, error);
}

static bool flush_results(cairn_error *error) {
    return (!fflush(stdout) && !ferror(stdout)) ||
           cairn_fail(error, "cannot write to standard output: %s", strerror(errno));
}

int main(int argc, char *argv[]) {
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size fails the write, with a message, as a full disk does */
    cairn_arena arena = {0};
    cairn_call call = {.arena = &arena, .commands = commands, .arguments = {(const char **)argv, argc}};
    cairn_error error = {0};
    bool ok = dispatch(&call, argc - 1, argv + 1, &error) && flush_results(&error);
    cairn_ending ending = {.error = ok ? (cairn_error){0} : error, .signal = call.signal};
    cairn_ranks_settle(call.ranks, &ending);
    if (ending.error.status != CAIRN_OK && ending.unheard)
        fprintf(stderr, "error: %s\n", ending.error.message);
    cairn_ranks_close(call.ranks);
    cairn_arena_free(&arena);
    if (ending.error.status != CAIRN_OK)
        return (int)ending.error.status;
    return ending.signal ? 128 + ending.signal : 0;
}
