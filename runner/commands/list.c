#include "runner/commands/list.h"

#include "core/suggest.h"
#include "datasets/dataset.h"
#include "datasets/loader.h"
#include "models/model.h"
#include "optim/optimizer.h"
#include "optim/scheduler.h"
#include "runner/commands/called.h"
#include "runner/commands/config.h"
#include "runner/config/bind.h"
#include "runner/config/print.h"
#include "runner/dist/options.h"
#include "runner/train/options.h"

#include <stdio.h>
#include <strings.h>

const cairn_listed_group cairn_listed_groups[] = {
    {.registry = &cairn_models},
    {.registry = &cairn_datasets},
    {.registry = &cairn_optimizers},
    {.registry = &cairn_schedulers},
    {.table = &cairn_trainer},
    {.table = &cairn_dataloader},
    {.table = &cairn_dist},
    {.registry = &cairn_predict_options},
    {0},
};

const char *cairn_listed_name(const cairn_listed_group *group) {
    return group->registry ? group->registry->group : group->table ? group->table->name : NULL;
}

static void print_members(cairn_arena *arena, const cairn_listed_group *group) {
    if (!group->registry) {
        printf("%-20s %s\n", group->table->name, group->table->summary);
        return;
    }
    puts(group->registry->group);
    for (const cairn_component *const *member = group->registry->members; *member; member++)
        printf("  %-18s %s\n", (*member)->name, cairn_as_called(arena, (*member)->summary));
}

static void print_options(cairn_arena *arena, const char *group, const cairn_component *component) {
    printf("%s: %s\n", component->name, cairn_as_called(arena, component->summary));
    for (const cairn_option *option = component->options; option->name; option++) {
        if (option->kinds)
            continue;
        const cairn_config *preset = cairn_option_preset(arena, option);
        const char *value = preset->text && *preset->text ? preset->text : cairn_config_json(arena, preset);
        printf("\n  %s.%s=%s  (%s)\n      %s\n", group, option->name,
               preset->kind == CAIRN_CONFIG_MISSING ? "???" : value, cairn_option_describe(arena, option),
               option->help);
    }
    for (const cairn_option *part = component->options; part->name; part++)
        for (int i = 0; part->kinds && part->kinds->members[i]; i++) {
            printf("\n%s=", part->kinds->group);
            print_options(arena, cairn_arena_printf(arena, "%s.%s", group, part->name), part->kinds->members[i]);
        }
}

static const cairn_listed_group *find_group(const char *name, cairn_error *error) {
    cairn_suggestion suggestion = {.word = name};
    for (const cairn_listed_group *group = cairn_listed_groups; cairn_listed_name(group); group++) {
        if (!strcasecmp(cairn_listed_name(group), name))
            return group;
        cairn_suggest(&suggestion, cairn_listed_name(group));
    }
    cairn_error_set(error, CAIRN_REFUSED, "%s is not a group of components", name);
    if (suggestion.best)
        cairn_error_advise(error, "did you mean `run list %s`?", suggestion.best);
    else
        cairn_error_advise(error, "`run list` shows the groups");
    return NULL;
}

static bool list(cairn_call *call, cairn_error *error) {
    cairn_names words = call->words;
    if (!words.count) {
        for (const cairn_listed_group *group = cairn_listed_groups; cairn_listed_name(group); group++)
            print_members(call->arena, group);
        return cairn_call_print_groups(call, error);
    }
    const cairn_listed_group *group = find_group(words.at[0], error);
    if (!group)
        return false;
    int most = group->registry ? 2 : 1;
    if (words.count > most)
        return cairn_refuse(error, "`run list %s%s` takes no further argument, but got %s", cairn_listed_name(group),
                            group->registry ? " NAME" : "", words.at[most]);
    if (words.count < most) {
        print_members(call->arena, group);
        return true;
    }
    const cairn_component *component =
        group->registry ? cairn_bind_member(call->arena, group->registry, words.at[1], error) : group->table;
    if (component)
        print_options(call->arena, cairn_listed_name(group), component);
    return component;
}

const cairn_command cairn_command_list = {
    .name = "list",
    .usage = "[GROUP [NAME]]",
    .summary = "List the components, or the options of one",
    .details = "The defaults are the component's own; `run config` shows what the config files make of them.\n",
    .run = list,
};
