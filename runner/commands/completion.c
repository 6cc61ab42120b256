/* A shell's script only passes the line on to `run completion --line`, so it never has to change. `run` is a common
 * name, so the script first makes sure that the line's command is this program: the one that printed the script,
 * or an installed one, which has the name `cairn` too. */
#include "runner/commands/candidates.h"
#include "runner/logdir/log.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wordexp.h>

/* The files in completion/, which the build turns into these texts. */
extern const unsigned char cairn_bash_script[], cairn_zsh_script[], cairn_fish_script[];

typedef struct {
    const char *name;
    const char *assignment; /* of the program's path, which follows */
    const unsigned char *script;
} shell;

static const shell shells[] = {
    {"bash", "_cairn_program=", cairn_bash_script},
    {"zsh", "_cairn_program=", cairn_zsh_script},
    {"fish", "set -g _cairn_program ", cairn_fish_script},
};

static bool print_script(cairn_arena *arena, const shell *chosen, cairn_error *error) {
    char program[PATH_MAX];
    const char *called = strchr(program_invocation_name, '/') ? program_invocation_name : "/proc/self/exe";
    if (!realpath(called, program))
        return cairn_fail(error, "cannot find %s: %s", called, strerror(errno));
    printf("%s%s\n%s", chosen->assignment, cairn_shell_path(arena, program), chosen->script);
    return true;
}

/* The shell's own splitting, with quotes and ~ but without running anything. */
static void print_candidates(const cairn_call *call, const char *line) {
    const char *blank = strrchr(line, ' ');
    wordexp_t split;
    if (!blank || wordexp(cairn_arena_printf(call->arena, "%.*s", (int)(blank - line), line), &split, WRDE_NOCMD))
        return;
    cairn_names words = {0};
    for (size_t i = 1; i < split.we_wordc; i++)
        CAIRN_PUSH(call->arena, &words, split.we_wordv[i]);
    CAIRN_PUSH(call->arena, &words, blank + 1 + strspn(blank + 1, "'\""));
    cairn_names found = cairn_candidates(call->arena, call->commands, words);
    for (int i = 0; i < found.count; i++)
        puts(found.at[i]);
    wordfree(&split);
}

static bool complete(cairn_call *call, cairn_error *error) {
    const char *line = cairn_call_flag(call, "--line"), *name = call->words.count == 1 ? call->words.at[0] : "";
    if (line) {
        print_candidates(call, line);
        return true;
    }
    for (int i = 0; i < CAIRN_COUNT(shells); i++)
        if (!strcmp(name, shells[i].name))
            return print_script(call->arena, &shells[i], error);
    return cairn_refuse(error, "`run completion` takes the name of a shell: bash, zsh or fish");
}

const cairn_command cairn_command_completion = {
    .name = "completion",
    .usage = "bash|zsh|fish",
    .summary = "Print a script that makes the Tab key complete commands, flags and overrides",
    .details = "An installed Cairn brings these scripts along. In a checkout, have the shell read one:\n"
               "  eval \"$(./run completion bash)\"\n"
               "  ./run completion fish | source\n",
    .flags = (const cairn_flag[]){{"--line", NULL, "TEXT", "print what the last word of this line may become"}, {0}},
    .run = complete,
};
