/* A shell's script only passes the line on to `run completion --line`, so it never has to change. `run` is a common
 * name, so the script first makes sure that the line's command is this program. */
#include "runner/commands/candidates.h"
#include "runner/train/log.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wordexp.h>

/* Bash replaces only what follows the last = or : of a word, and completes a file's name if it is given nothing. */
static const char bash[] = "_cairn_complete() {\n"
                           "    COMPREPLY=()\n"
                           "    [[ $(type -P -- \"${1/#\\~/$HOME}\") -ef $_cairn_program ]] || return 0\n"
                           "    local line=${COMP_LINE:0:COMP_POINT} word\n"
                           "    local kept=${line##*[[:space:]]}\n"
                           "    kept=${kept%\"$2\"}\n"
                           "    while IFS= read -r word; do\n"
                           "        [[ $word != *[=.] ]] || compopt -o nospace\n"
                           "        word=${word#\"$kept\"}\n"
                           "        [[ $word != *[^[:alnum:]_=.,/@+~[-]* ]] || printf -v word %q \"$word\"\n"
                           "        COMPREPLY+=(\"$word\")\n"
                           "    done < <(\"$_cairn_program\" completion --line \"$line\" 2>/dev/null)\n"
                           "}\n"
                           "complete -o default -F _cairn_complete run\n";

static const char zsh[] =
    "_cairn_complete() {\n"
    "    local program=${${(Q)words[1]}/#\\~/$HOME}\n"
    "    local -a found\n"
    "    [[ ${program:c} -ef $_cairn_program ]] &&\n"
    "        found=(${(f)\"$(\"$_cairn_program\" completion --line \"${words[1,CURRENT-1]} $PREFIX\" 2>/dev/null)\"})\n"
    "    compset -P '*[=,[]'\n"
    "    (($#found)) || { _files; return; }\n"
    "    found=(${found#\"${(Q)IPREFIX}\"})\n"
    "    compadd -S '' -- ${(M)found:#*[=.]}\n"
    "    compadd -- ${found:#*[=.]}\n"
    "}\n"
    "(($+functions[compdef])) || { autoload -Uz compinit && compinit; }\n"
    "compdef _cairn_complete run\n";

static bool print_script(cairn_arena *arena, const char *script, cairn_error *error) {
    char program[PATH_MAX];
    const char *called = strchr(program_invocation_name, '/') ? program_invocation_name : "/proc/self/exe";
    if (!realpath(called, program))
        return cairn_fail(error, "cannot find %s: %s", called, strerror(errno));
    printf("_cairn_program=%s\n%s", cairn_shell_path(arena, program), script);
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
    const char *line = cairn_call_flag(call, "--line"), *shell = call->words.count == 1 ? call->words.at[0] : "";
    if (line) {
        print_candidates(call, line);
        return true;
    }
    const char *script = !strcmp(shell, "bash") ? bash : !strcmp(shell, "zsh") ? zsh : NULL;
    return script ? print_script(call->arena, script, error)
                  : cairn_refuse(error, "`run completion` takes the name of a shell: bash or zsh");
}

const cairn_command cairn_command_completion = {
    .name = "completion",
    .usage = "bash|zsh",
    .summary = "Print a script that makes the Tab key complete commands, flags and overrides",
    .details = "Run it in a shell, or from the shell's start-up file with the full path of `run`:\n"
               "  eval \"$(./run completion bash)\"\n",
    .flags = (const cairn_flag[]){{"--line", NULL, "TEXT", "print what the last word of this line may become"}, {0}},
    .run = complete,
};
