#include "runner/commands/command.h"

#include "core/suggest.h"
#include "runner/commands/called.h"
#include "runner/config/synonyms.h"

#include <stdio.h>
#include <string.h>

static const cairn_flag help_flag = {"--help", "-h", NULL, "print this help"};

static bool is_called(const cairn_flag *flag, const char *name) {
    return !strcmp(flag->name, name) || (flag->alias && !strcmp(flag->alias, name));
}

const cairn_flag *cairn_command_flag(const cairn_command *command, const char *name) {
    for (const cairn_flag *flag = command->flags; flag && flag->name; flag++)
        if (is_called(flag, name))
            return flag;
    return is_called(&help_flag, name) ? &help_flag : NULL;
}

static const cairn_flag *find_flag(const cairn_command *command, const char *name, cairn_error *error) {
    const cairn_flag *found = cairn_command_flag(command, name);
    if (found)
        return found;
    cairn_suggestion suggestion = {.word = name};
    for (const cairn_flag *flag = command->flags; flag && flag->name; flag++)
        cairn_suggest(&suggestion, flag->name);
    cairn_error_set(error, CAIRN_REFUSED, "%s is not a flag of `run %s`", name, command->name);
    if (cairn_advise_synonym(name, error))
        return NULL;
    if (!strcmp(name, "-m") || !strcmp(name, "--multirun"))
        cairn_error_advise(error, "the commands that sweep are `run train` and `run config`");
    else if (strchr(name, '.'))
        cairn_error_advise(error, "a key is set without dashes: %s=VALUE", name + strspn(name, "-"));
    else if (suggestion.best)
        cairn_error_advise(error, "did you mean %s?", suggestion.best);
    else if (cairn_command_flag(command, "--cfg"))
        cairn_error_advise(error, "a key is set without dashes, as in optimizer.lr=2e-4; see `run %s --help`",
                           command->name);
    else
        cairn_error_advise(error, "see `run %s --help`", command->name);
    return NULL;
}

/* Takes the flag at arguments[*at], and moves *at on to its value if that is the next argument. */
static bool take_flag(cairn_call *call, const cairn_command *command, int count, char *const arguments[], int *at,
                      cairn_error *error) {
    char *name = cairn_arena_printf(call->arena, "%s", arguments[*at]), *value = strchr(name, '=');
    if (value)
        *value++ = '\0';
    else if (name[1] && name[2] && !name[2 + strspn(name + 2, "0123456789")]) { /* -j4, as make takes it */
        value = arguments[*at] + 2;
        name[2] = '\0';
    }
    const cairn_flag *flag = find_flag(command, name, error);
    if (!flag)
        return false;
    if (!flag->value && value)
        return cairn_refuse(error, "%s takes no value", name);
    if (flag->value && !value && *at + 1 < count)
        value = arguments[++*at];
    if (flag->value && (!value || !*value))
        return cairn_refuse(error, "%s needs a value: %s %s", name, name, flag->value);
    if (flag->value && cairn_call_flag(call, flag->name))
        return cairn_refuse(error, "%s is given twice", name);
    CAIRN_PUSH(call->arena, &call->flags, (cairn_given_flag){flag, value ? value : ""});
    return true;
}

bool cairn_call_parse(cairn_call *call, const cairn_command *command, int count, char *const arguments[],
                      cairn_error *error) {
    bool only_words = false;
    for (int at = 0; at < count; at++) {
        if (only_words || arguments[at][0] != '-')
            CAIRN_PUSH(call->arena, &call->words, arguments[at]);
        else if (!strcmp(arguments[at], "--"))
            only_words = true;
        else if (!take_flag(call, command, count, arguments, &at, error))
            return false;
    }
    return true;
}

const char *cairn_call_flag(const cairn_call *call, const char *name) {
    for (int i = 0; i < call->flags.count; i++)
        if (!strcmp(call->flags.at[i].flag->name, name))
            return call->flags.at[i].value;
    return NULL;
}

const char *cairn_flag_synopsis(cairn_arena *arena, const cairn_flag *flag) {
    return cairn_arena_printf(arena, "%s%s%s%s%s", flag->alias ? flag->alias : "", flag->alias ? ", " : "", flag->name,
                              flag->value ? " " : "", flag->value ? flag->value : "");
}

static void print_flag(cairn_arena *arena, const cairn_flag *flag) {
    printf("  %-25s %s\n", cairn_flag_synopsis(arena, flag), cairn_as_called(arena, flag->help));
}

void cairn_command_print_help(cairn_arena *arena, const cairn_command *command) {
    const char *text = cairn_arena_printf(arena, "usage: run %s %s\n\n%s.\n%s\nflags:", command->name, command->usage,
                                          command->summary, command->details ? command->details : "");
    puts(cairn_as_called(arena, text));
    for (const cairn_flag *flag = command->flags; flag && flag->name; flag++)
        print_flag(arena, flag);
    print_flag(arena, &help_flag);
}
