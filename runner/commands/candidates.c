#include "runner/commands/candidates.h"

#include "runner/commands/config.h"
#include "runner/commands/variants.h"
#include "runner/config/hydra.h"
#include "runner/experiment/sections.h"

#include <string.h>

typedef struct {
    cairn_arena *arena;
    const char *typed; /* the last word */
    int kept;          /* how much of it stays in front of what is offered: "+", "optimizer=adam," */
    cairn_names found;
    cairn_call call;        /* the words before it */
    cairn_composition tree; /* what they compose; with no root if that fails */
} completion;

static void offer(completion *c, const char *word, const char *ending) {
    const char *whole = cairn_arena_printf(c->arena, "%.*s%s%s", c->kept, c->typed, word, ending);
    if (!strncmp(whole, c->typed, strlen(c->typed)))
        CAIRN_PUSH(c->arena, &c->found, whole);
}

static void offer_all(completion *c, cairn_names words, const char *ending) {
    for (int i = 0; i < words.count; i++)
        offer(c, words.at[i], ending);
}

/* The config so far */

/* An unfinished line has mistakes, so only the overrides that parse count, and none if they do not compose. */
static void compose(completion *c) {
    cairn_config_source source = cairn_call_source(&c->call);
    source.offer = NULL; /* the Tab key runs no plug-in */
    cairn_composer composer = cairn_composer_start(c->arena, &source);
    cairn_overrides overrides = {0};
    size_t used = 0;
    for (int i = 0; i < c->call.words.count; i++) {
        const char *word = c->call.words.at[i];
        cairn_override override;
        if (cairn_override_parse(c->arena, word, (cairn_origin){word, 0}, &used, &override, &(cairn_error){0}) &&
            !override.sweep)
            CAIRN_PUSH(c->arena, &overrides, override);
    }
    if (!cairn_composer_run(c->arena, &composer, overrides, CAIRN_OUTLINE, &c->tree, &(cairn_error){0}) &&
        !cairn_composer_run(c->arena, &composer, (cairn_overrides){0}, CAIRN_OUTLINE, &c->tree, &(cairn_error){0}))
        c->tree.root = NULL;
}

static const cairn_listed_group *find_listed(const char *key) {
    for (const cairn_listed_group *group = cairn_listed_groups; cairn_listed_name(group); group++)
        if (cairn_path_within(key, cairn_listed_name(group), '.'))
            return group;
    return NULL;
}

static const cairn_option *find_option(const completion *c, const char *key) {
    const char *dot = strrchr(key, '.');
    if (!dot)
        return NULL;
    const char *parent = cairn_arena_printf(c->arena, "%.*s", (int)(dot - key), key);
    return cairn_option_in(cairn_config_get(c->tree.root, parent), dot + 1);
}

/* Keys and values */

/* One level at a time: a map ends in a dot, and any other value in `ending`. */
static void offer_keys(completion *c, const char *ending) {
    const char *key = c->typed + c->kept, *dot = strrchr(key, '.');
    const char *parent = cairn_arena_printf(c->arena, "%.*s", dot ? (int)(dot - key) : 0, key);
    const cairn_config *map = dot ? cairn_config_get(c->tree.root, parent) : c->tree.root;
    for (int i = 0; map && map->kind == CAIRN_CONFIG_MAP && i < map->items.count; i++) {
        const cairn_config *item = map->items.at[i];
        offer(c, cairn_config_path(c->arena, item), item->kind == CAIRN_CONFIG_MAP && item->items.count ? "." : ending);
    }
    if (!dot)
        offer(c, "hydra", ".");
    for (const char *const *setting = cairn_hydra_settings; dot && *setting; setting++)
        offer(c, *setting, ending);
}

static void offer_groups(completion *c, const char *ending) {
    cairn_names groups = cairn_search_groups(c->arena, &c->tree.search);
    for (int i = 0; i < groups.count; i++)
        if (cairn_search_options(c->arena, &c->tree.search, groups.at[i]).count)
            offer(c, groups.at[i], ending);
}

static void offer_values(completion *c, const char *key) {
    offer_all(c, cairn_search_options(c->arena, &c->tree.search, key), "");
    const cairn_option *option = find_option(c, key);
    for (const char *const *choice = option ? option->choices : NULL; choice && *choice; choice++)
        offer(c, *choice, "");
    const cairn_config *value = cairn_config_get(c->tree.root, key);
    if (value && value->kind == CAIRN_CONFIG_BOOL) {
        offer(c, "true", "");
        offer(c, "false", "");
    }
}

static void offer_override(completion *c) {
    compose(c);
    c->kept = (int)strspn(c->typed, "+~");
    const char *key = c->typed + c->kept, *equals = strchr(key, '=');
    if (!equals) {
        const char *ending = *c->typed == '~' ? "" : "=";
        offer_groups(c, ending);
        offer_keys(c, ending);
        return;
    }
    for (const char *at = equals; *at; at++)
        if (at == equals || *at == ',' || *at == '[')
            c->kept = (int)(at + 1 - c->typed);
    offer_values(c, cairn_arena_printf(c->arena, "%.*s", (int)strcspn(key, "@="), key));
}

/* Flags and commands */

/* What a flag takes is read from its help: KEY, or words with | between them. */
static void offer_flag_values(completion *c, const cairn_flag *flag) {
    if (strchr(flag->value, '|')) {
        char *rest = cairn_arena_printf(c->arena, "%s", flag->value);
        while (rest)
            offer(c, strsep(&rest, "|"), "");
    } else if (!strcmp(flag->value, "KEY")) {
        compose(c);
        offer_keys(c, "");
    } else if (!strcmp(flag->name, "--config-name")) {
        compose(c);
        offer_all(c, cairn_search_options(c->arena, &c->tree.search, ""), "");
    }
}

static void offer_flags(completion *c, const cairn_command *command) {
    c->kept = (int)strcspn(c->typed, "=");
    const cairn_flag *given = cairn_command_flag(command, cairn_arena_printf(c->arena, "%.*s", c->kept, c->typed));
    if (c->typed[c->kept++] && given && given->value) {
        offer_flag_values(c, given);
        return;
    }
    c->kept = 0;
    for (const cairn_flag *flag = command->flags; flag && flag->name; flag++) {
        offer(c, flag->name, "");
        if (flag->alias && c->typed[1])
            offer(c, flag->alias, "");
    }
    offer(c, "--help", "");
}

static void offer_components(completion *c) {
    for (const cairn_listed_group *group = cairn_listed_groups; !c->call.words.count && cairn_listed_name(group);
         group++)
        offer(c, cairn_listed_name(group), "");
    const cairn_listed_group *group = c->call.words.count == 1 ? find_listed(c->call.words.at[0]) : NULL;
    if (!group || !group->registry)
        return;
    for (const cairn_component *const *member = cairn_with_variants(c->arena, group->registry).members; *member;
         member++)
        offer(c, (*member)->name, "");
}

static void offer_arguments(completion *c, const cairn_command *command, const char **before, int count) {
    const cairn_flag *flag = count ? cairn_command_flag(command, before[count - 1]) : NULL;
    bool is_value = flag && flag->value;
    cairn_call_parse(&c->call, command, count - is_value, (char *const *)before, &(cairn_error){0});
    if (is_value) {
        offer_flag_values(c, flag);
    } else if (*c->typed == '-') {
        offer_flags(c, command);
    } else if (command == &cairn_command_list) {
        offer_components(c);
    } else if (command == &cairn_command_completion) {
        offer(c, "bash", "");
        offer(c, "fish", "");
        offer(c, "zsh", "");
    } else if (cairn_command_flag(command, "--config-path")) {
        offer_override(c);
    }
}

cairn_names cairn_candidates(cairn_arena *arena, const cairn_command *const *commands, cairn_names words) {
    completion c = {.arena = arena, .typed = words.at[words.count - 1], .call = {.arena = arena}};
    for (; *commands; commands++)
        if (words.count == 1)
            offer(&c, (*commands)->name, "");
        else if (!strcmp((*commands)->name, words.at[0]))
            offer_arguments(&c, *commands, words.at + 1, words.count - 2);
    if (words.count == 1 && *c.typed == '-') {
        offer(&c, "--help", "");
        offer(&c, "--version", "");
    }
    return cairn_sorted_set(c.found);
}
