#include "runner/config/bind.h"

#include "core/files.h"
#include "core/suggest.h"
#include "runner/config/text.h"

#include <string.h>

/* A map, and the table that it is held to. */
typedef struct binding {
    const char *key;
    const cairn_option *options;
    const cairn_component *target;    /* what its `_target_` names, if it has one */
    const char *group;                /* of that target */
    const cairn_option *role_options; /* of a member: a second table, which fills `role` */
    char *role;
    const struct binding *whole; /* of a part: the map that it lies in */
    const void *config;          /* once its slots are filled */
} binding;

static const cairn_option *role_option(const binding *b, const char *name) {
    return b->role_options ? cairn_option_find(b->role_options, name) : NULL;
}

static const cairn_option *find_in(const binding *b, const char *name) {
    const cairn_option *found = role_option(b, name) ? role_option(b, name) : cairn_option_find(b->options, name);
    for (const cairn_option *option = b->options; !found && option->name; option++)
        if (option->slot)
            found = cairn_option_find(cairn_slot_part(option, b->config)->options, name);
    return found;
}

/* The arguments with which `run list` shows a map's options. */
static const char *listed_as(cairn_arena *arena, const binding *b) {
    while (b->whole)
        b = b->whole;
    return b->target ? cairn_config_join(arena, b->group, ' ', b->target->name) : b->key;
}

static void suggest_options(cairn_suggestion *suggestion, const cairn_option *options, const void *config) {
    for (const cairn_option *option = options; option && option->name; option++) {
        cairn_suggest(suggestion, option->name);
        if (option->slot)
            suggest_options(suggestion, cairn_slot_part(option, config)->options, config);
    }
}

/* The choices that would bring an option, as GROUP=NAME. */
static cairn_names parts_with(cairn_arena *arena, const binding *b, const char *name) {
    cairn_names choices = {0};
    for (const cairn_option *option = b->options; option->name; option++)
        for (int i = 0; option->slot && option->slot->members[i]; i++)
            if (cairn_option_find(option->slot->members[i]->options, name))
                CAIRN_PUSH(arena, &choices,
                           cairn_config_join(arena, option->slot->group, '=', option->slot->members[i]->name));
    return choices;
}

static bool refuse_unknown(cairn_arena *arena, const binding *b, const cairn_config *item, cairn_error *error) {
    cairn_names parts = parts_with(arena, b, item->place.key);
    if (parts.count)
        return cairn_refuse_at(error, item->origin, "%s is not an option of the chosen parts\n  it comes with %s",
                               cairn_config_path(arena, item), cairn_text_join(arena, parts.at, parts.count, " or "));
    cairn_origin_error(error, item->origin, "%s is not an option of %s", cairn_config_path(arena, item),
                       b->target ? b->target->name : b->key);
    cairn_suggestion suggestion = {.word = item->place.key};
    suggest_options(&suggestion, b->options, b->config);
    suggest_options(&suggestion, b->role_options, b->role);
    if (suggestion.best)
        cairn_option_advise(arena, cairn_arena_printf(arena, "did you mean %s.%s?", b->key, suggestion.best),
                            find_in(b, suggestion.best), error);
    else
        cairn_error_advise(error, "`run list %s` shows the options", listed_as(arena, b));
    return false;
}

static bool expect_map(const cairn_config *node, const char *key, cairn_error *error) {
    if (node->kind == CAIRN_CONFIG_MAP)
        return true;
    cairn_origin_error(error, node->origin, "%s must be a map of options, not %s", key, cairn_config_kind_name(node));
    if (node->text && node->origin.line)
        cairn_error_advise(error,
                           "an option is `key: value`, with a space; a file is chosen in the defaults list, as "
                           "`- override /%s: NAME`",
                           key);
    else if (node->text)
        cairn_error_advise(error, "%s=%s chooses a file only where the config folder has a group %s", key, node->text,
                           key);
    return false;
}

static bool store_members(cairn_arena *arena, cairn_config *root, const cairn_option *option, const cairn_config *map,
                          cairn_components *members, cairn_error *error);

static bool store_part(cairn_arena *arena, cairn_config *root, const binding *whole, const cairn_option *option,
                       const cairn_config *map, char *part, cairn_error *error);

static bool fill_item(cairn_arena *arena, cairn_config *root, const binding *b, cairn_config *item, char *config,
                      cairn_error *error) {
    const cairn_option *option = find_in(b, item->place.key);
    if (!option)
        return (b->target && !strcmp(item->place.key, CAIRN_TARGET)) || refuse_unknown(arena, b, item, error);
    if (option->slot)
        return true;
    char *field = (role_option(b, item->place.key) ? b->role : config) + option->offset;
    if (option->kinds)
        return store_part(arena, root, b, option, item, field, error);
    return option->membership ? store_members(arena, root, option, item, (cairn_components *)field, error)
                              : cairn_option_store(arena, option, item, field, error);
}

/* They come first, since they decide which other keys there are. */
static bool fill_slots(cairn_arena *arena, const cairn_option *options, const cairn_config *map, void *config,
                       cairn_error *error) {
    for (const cairn_option *option = options; option->name; option++) {
        const cairn_config *name = cairn_config_child(map, option->name);
        if (!option->slot || !name)
            continue;
        if (!name->text)
            return cairn_option_refuse_value(arena, option, name, error);
        cairn_error unknown = {0};
        const cairn_component *part = cairn_bind_member(arena, option->slot, name->text, &unknown);
        if (!part)
            return cairn_refuse_at(error, name->origin, "%s", unknown.message);
        cairn_slot_fill(option, part, config);
    }
    return true;
}

static bool passes_check(const cairn_component *component, const void *config, cairn_error *error) {
    return !component->check || component->check(config, error) ||
           cairn_refuse(error, "%s refuses its options, and gave no reason", component->name);
}

static bool check_slots(const cairn_option *options, const void *config, cairn_error *error) {
    for (const cairn_option *option = options; option->name; option++) {
        const cairn_component *part = option->slot ? cairn_slot_part(option, config) : NULL;
        if (part && !passes_check(part, config, error))
            return false;
    }
    return true;
}

static bool fill(cairn_arena *arena, cairn_config *root, binding *b, void *config, cairn_error *error) {
    const cairn_config *map = cairn_config_get(root, b->key);
    if (map && !expect_map(map, b->key, error))
        return false;
    cairn_options_preset(b->options, config);
    if (!fill_slots(arena, b->options, map, config, error))
        return false;
    b->config = config;
    for (int i = 0; map && i < map->items.count; i++)
        if (!fill_item(arena, root, b, map->items.at[i], config, error))
            return false;
    for (const cairn_option *option = b->options; option->name; option++)
        if (option->type == CAIRN_OPTION_STRING && !*(const char **)((char *)config + option->offset))
            return cairn_option_refuse_unset(arena, option, cairn_config_join(arena, b->key, '.', option->name),
                                             (map ? map : root)->origin, error);
    return check_slots(b->options, config, error);
}

bool cairn_bind(cairn_arena *arena, cairn_config *root, const char *key, const cairn_option *options, void *config,
                cairn_error *error) {
    return fill(arena, root, &(binding){.key = key, .options = options}, config, error);
}

const cairn_component *cairn_bind_member(cairn_arena *arena, const cairn_registry *registry, const char *name,
                                         cairn_error *error) {
    const cairn_component *found = cairn_registry_find(registry, name);
    if (found)
        return found;
    cairn_suggestion suggestion = {.word = name};
    cairn_names names = {0};
    for (const cairn_component *const *member = registry->members; *member; member++) {
        cairn_suggest(&suggestion, (*member)->name);
        CAIRN_PUSH(arena, &names, (*member)->name);
    }
    cairn_error_set(error, CAIRN_REFUSED, "there is no %s %s", registry->group, name);
    if (suggestion.best)
        cairn_error_advise(error, "did you mean %s?", suggestion.best);
    cairn_error_advise(error, "the choices are %s", cairn_text_join(arena, names.at, names.count, ", "));
    return NULL;
}

static const cairn_component *find_target(cairn_arena *arena, const cairn_config *root, const char *key,
                                          const cairn_registry *registry, cairn_error *error) {
    const cairn_config *map = cairn_config_get(root, key), *target = cairn_config_child(map, CAIRN_TARGET);
    if (map && !expect_map(map, key, error))
        return NULL;
    if (!target || !target->text) {
        cairn_origin_error(error,
                           (target ? target
                            : map  ? map
                                   : root)
                               ->origin,
                           "%s." CAIRN_TARGET " must name the %s", key, registry->group);
        cairn_error_advise(error, "choose one with %s=NAME; `run list %s` shows them", registry->group,
                           registry->group);
        return NULL;
    }
    cairn_error unknown = {0};
    const cairn_component *component = cairn_bind_member(arena, registry, target->text, &unknown);
    if (!component)
        cairn_origin_error(error, target->origin, "%s." CAIRN_TARGET ": %s", key, unknown.message);
    return component;
}

bool cairn_bind_component(cairn_arena *arena, cairn_config *root, const char *key, const cairn_registry *registry,
                          cairn_bound *bound, cairn_error *error) {
    const cairn_component *component = find_target(arena, root, key, registry, error);
    if (!component)
        return false;
    *bound = (cairn_bound){component, cairn_arena_alloc(arena, component->config_size)};
    return fill(arena, root,
                &(binding){.key = key, .options = component->options, .target = component, .group = registry->group},
                bound->config, error) &&
           passes_check(component, bound->config, error);
}

static bool store_part(cairn_arena *arena, cairn_config *root, const binding *whole, const cairn_option *option,
                       const cairn_config *map, char *part, cairn_error *error) {
    if (map->kind != CAIRN_CONFIG_MAP)
        return cairn_option_refuse_value(arena, option, map, error);
    const char *key = cairn_config_path(arena, map);
    const cairn_config *target = cairn_config_child(map, CAIRN_TARGET);
    if (target && !target->text)
        return cairn_option_refuse_value(arena, option, target, error);
    const cairn_component *kind =
        target ? find_target(arena, root, key, option->kinds, error) : option->kinds->members[0];
    if (!kind)
        return false;
    memset(part, 0, option->bytes);
    *(const cairn_component **)part = kind;
    return fill(arena, root, &(binding){.key = key, .options = kind->options, .target = kind, .whole = whole}, part,
                error) &&
           passes_check(kind, part, error);
}

/* Members */

static bool bind_member(cairn_arena *arena, cairn_config *root, const cairn_membership *membership, cairn_config *node,
                        cairn_nested *member, cairn_error *error) {
    static const char name_letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const char *name = node->place.key, *key = cairn_config_path(arena, node);
    if (!*name || name[strspn(name, name_letters)])
        return cairn_refuse_at(error, node->origin, "%s: a member's name has only letters, digits and _", key);
    if (node->kind != CAIRN_CONFIG_MAP)
        return cairn_refuse_at(error, node->origin, "%s must be a map of options, not %s", key,
                               cairn_config_kind_name(node));
    bool named_by_key = !cairn_config_child(node, CAIRN_TARGET);
    if (named_by_key)
        cairn_config_put(arena, node, CAIRN_TARGET, cairn_config_text(arena, name, node->origin));
    const cairn_component *component = find_target(arena, root, key, membership->registry, error);
    if (!component) {
        if (named_by_key)
            cairn_error_advise(error, "a member may have any name if +%s." CAIRN_TARGET "=NAME says what it is", key);
        return false;
    }
    *member = (cairn_nested){name, component, cairn_arena_alloc(arena, component->config_size),
                             cairn_arena_alloc(arena, membership->role_size)};
    cairn_options_preset(membership->role_options, member->role);
    binding b = {key,
                 component->options,
                 component,
                 membership->registry->group,
                 membership->role_options,
                 .role = member->role};
    if (!fill(arena, root, &b, member->config, error))
        return false;
    if (passes_check(component, member->config, error))
        return true;
    cairn_error_prefix(error, "in %s: ", key);
    return false;
}

static bool store_members(cairn_arena *arena, cairn_config *root, const cairn_option *option, const cairn_config *map,
                          cairn_components *members, cairn_error *error) {
    if (map->kind != CAIRN_CONFIG_MAP || map->items.count > CAIRN_MAX_ITEMS)
        return cairn_option_refuse_value(arena, option, map, error);
    members->count = map->items.count;
    for (int i = 0; i < members->count; i++)
        if (!bind_member(arena, root, option->membership, map->items.at[i], &members->at[i], error))
            return false;
    return true;
}
