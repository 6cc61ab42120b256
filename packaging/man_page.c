/* Prints the man page, from the table of commands. The build runs it. */
#include "runner/commands/command.h"

#include <stdio.h>
#include <string.h>

static const char opening[] = ".TH CAIRN 1 \"\" \"Cairn " CAIRN_VERSION "\"\n"
                              ".nh\n.ad l\n"
                              ".SH NAME\n"
                              "cairn, run \\- compose an experiment from YAML files and overrides, and run it\n"
                              ".SH SYNOPSIS\n"
                              ".B cairn\nCOMMAND [ARGUMENT...]\n.br\n"
                              ".B cairn\n[COMMAND] \\-\\-help\n.br\n"
                              ".B cairn\n\\-\\-version\n"
                              ".SH DESCRIPTION\n"
                              "Config files and overrides choose a model, a dataset, an optimizer and a schedule.\n"
                              "Cairn trains them into a numbered log directory that can be stopped and resumed.\n"
                              ".PP\nAn OVERRIDE is GROUP=OPTION or KEY=VALUE, in the grammar of Hydra.\n"
                              "A RUN is a log directory or a checkpoint.\n"
                              "Results go to standard output, and progress and errors to standard error.\n"
                              ".PP\n.B run\nand\n.B cairn\nare the same program.\n"
                              ".SH COMMANDS\n";

static const char closing[] = ".SH EXIT STATUS\n"
                              ".TP\n0\nDone.\n"
                              ".TP\n1\nFailed at run time.\n"
                              ".TP\n2\nA bad command or config; nothing was written.\n"
                              ".TP\n128 + signal\nSaved and stopped on that signal.\n"
                              ".SH FILES\n"
                              "Under the folder that Cairn was installed in:\n"
                              ".TP\n.I share/cairn/configs\nThe config groups.\n"
                              ".TP\n.I share/cairn/experiments\nWhole recipes, chosen with experiment=NAME.\n"
                              ".TP\n.I share/doc/cairn\nThe manual.\n";

/* Troff would print some characters as others, which a shell does not take, and obey a line that starts with a dot. */
static void print_text(const char *text, size_t length) {
    fputs("\\&", stdout);
    for (const char *at = text; at < text + length; at++)
        switch (*at) {
        case '\\':
            fputs("\\e", stdout);
            break;
        case '-':
            fputs("\\-", stdout);
            break;
        case '\'':
            fputs("\\(aq", stdout);
            break;
        case '`':
            fputs("\\(ga", stdout);
            break;
        case '~':
            fputs("\\(ti", stdout);
            break;
        default:
            putchar(*at);
        }
    putchar('\n');
}

static void print_line(const char *text) {
    print_text(text, strlen(text));
}

/* Troff keeps an indented line, which is an example, on a line of its own. */
static void print_details(const char *text) {
    while (text && *text) {
        size_t length = strcspn(text, "\n");
        bool is_example = *text == ' ';
        fputs(is_example ? ".EX\n" : "", stdout);
        print_text(text, length);
        fputs(is_example ? ".EE\n" : "", stdout);
        text += length + (text[length] == '\n');
    }
}

static void print_command(cairn_arena *arena, const cairn_command *command) {
    puts(".SS");
    print_line(cairn_arena_printf(arena, "cairn %s %s", command->name, command->usage));
    print_line(cairn_arena_printf(arena, "%s.", command->summary));
    print_details(command->details);
    for (const cairn_flag *flag = command->flags; flag && flag->name; flag++) {
        puts(".TP\n.B");
        print_line(cairn_flag_synopsis(arena, flag));
        print_line(flag->help);
    }
}

int main(void) {
    cairn_arena arena = {0};
    fputs(opening, stdout);
    for (const cairn_command *const *command = cairn_commands; *command; command++)
        print_command(&arena, *command);
    fputs(closing, stdout);
    cairn_arena_free(&arena);
    return fflush(stdout) != 0;
}
