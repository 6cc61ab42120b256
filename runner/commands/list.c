#include "core/suggest.h"
#include "runner/commands/advice.h"
#include "runner/commands/called.h"
#include "runner/commands/config.h"
#include "runner/commands/reference.h"
#include "runner/commands/variants.h"
#include "runner/config/bind.h"
#include "runner/config/print.h"
#include "runner/experiment/sections.h"
#include "runner/plugins/plugins.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static void print_members(cairn_arena *arena, const cairn_listed_group *group) {
    if (!group->registry) {
        printf("%-27s %s\n", group->table->name, group->table->summary);
        return;
    }
    puts(group->registry->group);
    for (const cairn_component *const *member = cairn_with_variants(arena, group->registry).members; *member; member++)
        printf("  %-25s %s\n", (*member)->name, cairn_as_called(arena, (*member)->summary));
}

static void print_option(cairn_arena *arena, const char *group, const cairn_option *option, const char *value) {
    printf("\n  %s.%s=%s  (%s)\n      %s\n", group, option->name, value, cairn_option_describe(arena, option),
           option->help);
}

/* With a file as the data, no setting is tuned to a dataset. */
static bool print_variant(cairn_arena *arena, const char *group, const cairn_component *variant, cairn_error *error) {
    const char *words[] = {"dataset=hdf5", cairn_config_join(arena, group, '=', variant->name)};
    cairn_composition composition;
    if (!cairn_compose(arena, &(cairn_config_source){0}, (cairn_names){.at = words, .count = CAIRN_COUNT(words)},
                       &composition, error))
        return false;
    printf("%s: %s\n", variant->name, variant->summary);
    const cairn_config *node = cairn_config_child(composition.root, group);
    for (int i = 0; node && i < node->items.count; i++) {
        const cairn_config *item = node->items.at[i];
        const cairn_option *option = cairn_option_in(node, item->place.key);
        if (option)
            print_option(arena, group, option, item->text ? item->text : cairn_config_json(arena, item));
    }
    return true;
}

static void print_options(cairn_arena *arena, const char *group, const cairn_component *component) {
    printf("%s: %s\n", component->name, cairn_as_called(arena, component->summary));
    for (const cairn_option *option = component->options; option && option->name; option++)
        if (!option->kinds && !option->slot)
            print_option(arena, group, option, cairn_option_default_text(arena, option));
    for (const cairn_option *part = component->options; part && part->name; part++) {
        const cairn_registry *kinds = part->kinds ? part->kinds : part->slot;
        const char *node = part->kinds ? cairn_arena_printf(arena, "%s.%s", group, part->name) : group;
        for (int i = 0; kinds && kinds->members[i]; i++) {
            printf("\n%s=", kinds->group);
            print_options(arena, node, kinds->members[i]);
        }
    }
}

static bool print_member(cairn_arena *arena, const cairn_registry *registry, const char *name, cairn_error *error) {
    cairn_registry all = cairn_with_variants(arena, registry);
    const cairn_component *member = cairn_bind_member(arena, &all, name, error);
    if (member && !cairn_registry_find(registry, name))
        return print_variant(arena, registry->group, member, error);
    if (member)
        print_options(arena, registry->group, member);
    return member;
}

static const cairn_listed_group *find_group(const char *name, cairn_error *error) {
    cairn_suggestion suggestion = {.word = name};
    for (const cairn_listed_group *group = cairn_listed_groups; cairn_listed_name(group); group++) {
        if (!strcasecmp(cairn_listed_name(group), name))
            return group;
        cairn_suggest(&suggestion, cairn_listed_name(group));
    }
    cairn_suggest(&suggestion, "experiment");
    cairn_error_set(error, CAIRN_REFUSED, "%s is not a group of components", name);
    if (cairn_group_of_component(name))
        cairn_error_advise(error, "did you mean `run list %s %s`?", cairn_group_of_component(name), name);
    else if (suggestion.best)
        cairn_error_advise(error, "did you mean `run list %s`?", suggestion.best);
    else
        cairn_error_advise(error, "`run list` shows the groups");
    return NULL;
}

static bool print_experiments(const cairn_call *call, cairn_error *error) {
    if (call->words.count > 1)
        return cairn_refuse(error,
                            "an experiment has no options of its own\n  `run config experiment=%s` shows what it sets",
                            call->words.at[1]);
    cairn_search_path search;
    if (!cairn_search_open(call->arena, &(cairn_config_source){0}, &search, error))
        return false;
    cairn_names names = cairn_search_options(call->arena, &search, "experiment");
    puts("experiment");
    for (int i = 0; i < names.count; i++)
        printf("  %s\n", names.at[i]);
    return true;
}

static bool print_reference(const cairn_call *call, cairn_error *error) {
    if (call->words.count)
        return cairn_refuse(error, "--markdown prints the whole reference, and takes no %s", call->words.at[0]);
    cairn_print_reference(call);
    return true;
}

/* Leaves the other words. */
static bool load_plugins(cairn_call *call, cairn_names *words, cairn_error *error) {
    cairn_names naming = {0};
    for (int i = 0; i < call->words.count; i++) {
        const char *word = call->words.at[i];
        cairn_names *kind = strncmp(word, CAIRN_PLUGINS_KEY "=", strlen(CAIRN_PLUGINS_KEY "=")) ? words : &naming;
        CAIRN_PUSH(call->arena, kind, word);
    }
    cairn_composition composition;
    return !naming.count || (cairn_compose(call->arena, &(cairn_config_source){0}, naming, &composition, error) &&
                             cairn_plugins_load(call->arena, &composition, error));
}

static bool list(cairn_call *call, cairn_error *error) {
    cairn_names words = {0};
    if (!load_plugins(call, &words, error))
        return false;
    if (cairn_call_flag(call, "--markdown"))
        return print_reference(call, error);
    if (words.count && !strcasecmp(words.at[0], "experiment"))
        return print_experiments(call, error);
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
    if (group->registry)
        return print_member(call->arena, group->registry, words.at[1], error);
    print_options(call->arena, group->table->name, group->table);
    return true;
}

const cairn_command cairn_command_list = {
    .name = "list",
    .usage = "[GROUP [NAME]] [plugins=[FILE,...]]",
    .summary = "List the components, or the options of one",
    .details = "The defaults are the component's own; `run config` shows what the config files make of them.\n",
    .flags =
        (const cairn_flag[]){{"--markdown", NULL, NULL, "print every flag and option, as in docs/options.md"}, {0}},
    .run = list,
};
