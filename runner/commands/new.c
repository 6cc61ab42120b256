#include "core/suggest.h"
#include "runner/commands/called.h"
#include "runner/commands/command.h"
#include "runner/config/search.h"
#include "runner/config/shipped.h"
#include "runner/config/text.h"
#include "runner/logdir/log.h"
#include "runner/plugins/library.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define PLACEHOLDER "@NAME@"

/* The files in runner/templates/, which the build turns into these texts. */
extern const unsigned char cairn_model_template[], cairn_dataset_template[], cairn_optimizer_template[],
    cairn_scheduler_template[], cairn_project_template[];

typedef struct {
    const char *group;
    const unsigned char *code;
} starter;

static const starter starters[] = {
    {"model", cairn_model_template},
    {"dataset", cairn_dataset_template},
    {"optimizer", cairn_optimizer_template},
    {"scheduler", cairn_scheduler_template},
};

static const starter *find_starter(const char *group, cairn_error *error) {
    cairn_suggestion suggestion = {.word = group};
    for (int i = 0; i < CAIRN_COUNT(starters); i++) {
        if (!strcasecmp(group, starters[i].group))
            return &starters[i];
        cairn_suggest(&suggestion, starters[i].group);
    }
    cairn_error_set(error, CAIRN_REFUSED, "`run new` starts a model, a dataset, an optimizer or a scheduler, not a %s",
                    group);
    if (suggestion.best)
        cairn_error_advise(error, "did you mean %s?", suggestion.best);
    return NULL;
}

/* Every component of Cairn's has a file, and so have the variants, which would hide a plug-in's config. */
static bool check_name(cairn_arena *arena, const char *group, const char *name, cairn_error *error) {
    cairn_search_path search;
    if (!cairn_check_plain_name(group, name, error) ||
        !cairn_search_open(arena, &(cairn_config_source){0}, &search, error))
        return false;
    cairn_names taken = cairn_search_options(arena, &search, group);
    for (int i = 0; i < taken.count; i++)
        if (!strcasecmp(taken.at[i], name))
            return cairn_refuse(error, "Cairn has %s=%s already\n  choose another name", group, taken.at[i]);
    return true;
}

static bool write_filled(cairn_arena *arena, const char *path, const unsigned char *code, const char *name,
                         cairn_error *error) {
    cairn_text text = {0};
    const char *rest = (const char *)code;
    for (const char *at; (at = strstr(rest, PLACEHOLDER)); rest = at + strlen(PLACEHOLDER)) {
        cairn_text_add_bytes(arena, &text, rest, (size_t)(at - rest));
        cairn_text_add(arena, &text, name);
    }
    cairn_text_add(arena, &text, rest);
    return cairn_write_file(path, text.data, text.length, error);
}

static bool write_folder(cairn_arena *arena, const starter *chosen, const char *name, cairn_error *error) {
    if (mkdir(name, ACCESSPERMS))
        return errno == EEXIST
                   ? cairn_refuse(error, "./%s exists already\n  choose another name, or another folder to start in",
                                  name)
                   : cairn_fail(error, "cannot make the folder %s: %s", name, strerror(errno));
    const char *source = cairn_arena_printf(arena, "%s/%s.c", name, name);
    if (write_filled(arena, source, chosen->code, name, error) &&
        write_filled(arena, cairn_arena_printf(arena, "%s/CMakeLists.txt", name), cairn_project_template, name, error))
        return true;
    unlink(source);
    rmdir(name);
    return false;
}

static void print_commands(cairn_arena *arena, const char *group, const char *name) {
    fprintf(stderr, "wrote %s/%s.c and %s/CMakeLists.txt. To build it and train:\n", name, name, name);
    printf("  cmake -S %s -B %s/build -DCairn_DIR=%s\n", name, name,
           cairn_shell_path(arena, cairn_package_folder(arena)));
    printf("  cmake --build %s/build\n", name);
    fputs(cairn_as_called(
              arena, cairn_arena_printf(arena, "  run train 'plugins=[%s/build/lib%s.so]' %s=%s trainer.steps=50\n",
                                        name, name, group, name)),
          stdout);
}

static bool start(cairn_call *call, cairn_error *error) {
    if (call->words.count != 2)
        return cairn_refuse(error, "`run new` takes a kind and a name\n  run new model mine");
    const starter *chosen = find_starter(call->words.at[0], error);
    const char *name = call->words.at[1];
    if (!chosen || !check_name(call->arena, chosen->group, name, error) ||
        !write_folder(call->arena, chosen, name, error))
        return false;
    print_commands(call->arena, chosen->group, name);
    return true;
}

const cairn_command cairn_command_new = {
    .name = "new",
    .usage = "model|dataset|optimizer|scheduler NAME",
    .summary = "Start a plug-in with a component of your own",
    .details =
        "It writes the folder NAME, with a C file that works as it is and a CMakeLists.txt, and prints the commands\n"
        "that build it and train with it.\n",
    .run = start,
};
