#include "core/suggest.h"
#include "runner/commands/called.h"
#include "runner/commands/config.h"
#include "runner/config/synonyms.h"
#include "runner/dist/ranks.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static void print_help(cairn_arena *arena, FILE *stream) {
    static const char opening[] = "usage: run COMMAND [ARGUMENT...]\n\n"
                                  "Cairn composes an experiment from YAML files and overrides, and runs it:\n"
                                  "  run train model=raftstereo optimizer.lr=2e-4\n\n"
                                  "commands:\n";
    static const char closing[] = "\n`run COMMAND --help` describes one; `run --version` prints the version.\n";
    fputs(cairn_as_called(arena, opening), stream);
    for (const cairn_command *const *command = cairn_commands; *command; command++)
        fprintf(stream, "  %-11s %s\n", (*command)->name, (*command)->summary);
    fputs(cairn_as_called(arena, closing), stream);
}

static const cairn_command *find_command(cairn_arena *arena, const char *name, cairn_error *error) {
    cairn_suggestion suggestion = {.word = name};
    for (const cairn_command *const *command = cairn_commands; *command; command++) {
        if (!strcmp((*command)->name, name))
            return *command;
        cairn_suggest(&suggestion, (*command)->name);
    }
    cairn_error_set(error, CAIRN_REFUSED, "%s is not a command", name);
    if (cairn_advise_synonym(cairn_arena_printf(arena, "run %s", name), error))
        return NULL;
    if (suggestion.best)
        cairn_error_advise(error, "did you mean `run %s`?", suggestion.best);
    else
        cairn_error_advise(error, "the command comes first, as in `run train`; `run --help` lists them");
    return NULL;
}

static bool dispatch(cairn_call *call, int count, char *const arguments[], cairn_error *error) {
    if (count < 1) {
        print_help(call->arena, stderr);
        return cairn_refuse(error, "no command was given");
    }
    if (!strcmp(arguments[0], "--help") || !strcmp(arguments[0], "-h") || !strcmp(arguments[0], "help")) {
        if (count > 1 && *arguments[1] != '-' && strcmp(arguments[1], "help"))
            return dispatch(call, 2, (char *[]){arguments[1], "--help"}, error);
        print_help(call->arena, stdout);
        return true;
    }
    if (!strcmp(arguments[0], "--version")) {
        printf("cairn %s\nback ends: cpu%s\n", CAIRN_VERSION, CAIRN_HAS_CUDA ? ", cuda" : "");
        return true;
    }
    const cairn_command *command = find_command(call->arena, arguments[0], error);
    if (!command || !cairn_call_parse(call, command, count - 1, arguments + 1, error))
        return false;
    if (cairn_call_flag(call, "--help")) {
        cairn_command_print_help(call->arena, command);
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
    cairn_call call = {.arena = &arena, .commands = cairn_commands, .arguments = {(const char **)argv, argc}};
    cairn_error error = {0};
    bool ok = dispatch(&call, argc - 1, argv + 1, &error) && flush_results(&error);
    cairn_ending ending = {.error = ok ? (cairn_error){0} : error, .signal = call.signal};
    cairn_ranks_settle(call.ranks, &ending);
    if (ending.error.status != CAIRN_OK && ending.unheard)
        fprintf(stderr, "error: %s\n", cairn_as_called(&arena, ending.error.message));
    cairn_ranks_close(call.ranks);
    cairn_arena_free(&arena);
    if (ending.error.status != CAIRN_OK)
        return (int)ending.error.status;
    return ending.signal ? 128 + ending.signal : 0;
}
