#include "runner/commands/called.h"

#include "runner/commands/command.h"

#include <errno.h>
#include <string.h>

static bool is_word(const char *text, const char *word) {
    size_t length = strcspn(text, " `\n");
    return length == strlen(word) && !strncmp(text, word, length);
}

/* Whether the "run " at `at` starts a command, and is not the verb. */
static bool starts_command(const char *text, const char *at) {
    if (at > text && at[-1] == '`')
        return true;
    if (at - text < 2 || at[-1] != ' ' || !strchr(" :", at[-2]))
        return false;
    const char *next = at + strlen("run ");
    for (const cairn_command *const *command = cairn_commands; *command; command++)
        if (is_word(next, (*command)->name))
            return true;
    return is_word(next, "COMMAND");
}

char *cairn_as_called(cairn_arena *arena, const char *text) {
    const char *done = "", *rest = text;
    for (const char *at = text; (at = strstr(at, "run ")); at++)
        if (starts_command(text, at)) {
            done = cairn_arena_printf(arena, "%s%.*s%s", done, (int)(at - rest), rest, program_invocation_short_name);
            rest = at + strlen("run");
        }
    return cairn_arena_printf(arena, "%s%s", done, rest);
}
