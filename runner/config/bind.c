#include "runner/config/bind.h"

#include "core/files.h"
#include "core/suggest.h"
#include "runner/config/print.h"
#include "runner/config/scalar.h"
#include "runner/config/text.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#define TARGET "_target_"

/* One value of any option, or one item of a list option. */
typedef enum { BOOLEAN, INTEGER, NUMBER, NAME, TEXT } item_type;

static const struct {
    item_type item;
    bool list, nullable;
    const char *noun;
    size_t item_bytes, items_offset; /* where in the field its value or values lie */
} types[] = {
    [CAIRN_OPTION_BOOL] = {BOOLEAN, false, false, "true or false", sizeof(bool), 0},
    [CAIRN_OPTION_INT] = {INTEGER, false, false, "integer", sizeof(int), 0},
    [CAIRN_OPTION_OPTIONAL_INT] = {INTEGER, false, true, "integer", sizeof(int), offsetof(cairn_optional_int, value)},
    [CAIRN_OPTION_FLOAT] = {NUMBER, false, false, "number", sizeof(double), 0},
    [CAIRN_OPTION_ENUM] = {NAME, false, false, "", sizeof(unsigned), 0},
    [CAIRN_OPTION_STRING] = {TEXT, false, false, "text", sizeof(char *), 0},
    [CAIRN_OPTION_OPTIONAL_STRING] = {TEXT, false, true, "text", sizeof(char *), 0},
    [CAIRN_OPTION_INTS] = {INTEGER, true, false, "integers", sizeof(int), offsetof(cairn_ints, at)},
    [CAIRN_OPTION_FLOATS] = {NUMBER, true, false, "numbers", sizeof(double), offsetof(cairn_floats, at)},
    [CAIRN_OPTION_STRINGS] = {TEXT, true, false, "texts", sizeof(char *), offsetof(cairn_strings, at)},
};

static size_t item_offset(const cairn_option *option, int index) {
    return types[option->type].items_offset + (size_t)index * types[option->type].item_bytes;
}

/* Describing */

static const char *describe_range(cairn_arena *arena, const cairn_option *option) {
    double widest = types[option->type].item == INTEGER ? INT_MAX : FLT_MAX;
    bool low = option->min > -widest, high = option->max < widest;
    if (low && high)
        return cairn_arena_printf(arena, ", %.10g to %.10g", option->min, option->max);
    if (low || high)
        return cairn_arena_printf(arena, ", at %s %.10g", low ? "least" : "most", low ? option->min : option->max);
    return "";
}

const char *cairn_option_describe(cairn_arena *arena, const cairn_option *option) {
    if (option->kinds)
        return cairn_arena_printf(arena, "map, chosen with %s=NAME", option->kinds->group);
    if (option->membership)
        return cairn_arena_printf(arena, "map of up to %d %ss", CAIRN_MAX_ITEMS, option->membership->registry->group);
    item_type item = types[option->type].item;
    if (option->choices) {
        int count = 0;
        while (option->choices[count])
            count++;
        return cairn_text_join(arena, option->choices, count, "|");
    }
    const char *list = "";
    if (types[option->type].list)
        list = cairn_arena_printf(arena, "list of %s%d ", option->min_count < option->max_count ? "up to " : "",
                                  option->max_count);
    return cairn_arena_printf(arena, "%s%s%s%s", list, types[option->type].noun,
                              item == INTEGER || item == NUMBER ? describe_range(arena, option) : "",
                              types[option->type].nullable ? ", or null" : "");
}

static cairn_config *preset_item(cairn_arena *arena, const cairn_option *option, int index, cairn_origin origin) {
    const void *item = (const char *)option->preset + item_offset(option, index);
    switch (types[option->type].item) {
    case BOOLEAN:
        return cairn_config_bool(arena, *(const bool *)item, origin);
    case INTEGER:
        return cairn_config_int(arena, *(const int *)item, origin);
    case NUMBER:
        return cairn_config_float(arena, *(const double *)item, origin);
    case NAME:
        return cairn_config_text(arena, option->choices[*(const unsigned *)item], origin);
    default:
        return cairn_config_text(arena, *(const char *const *)item ? *(const char *const *)item : "???", origin);
    }
}

static cairn_config *preset_part(cairn_arena *arena, const cairn_component *kind, cairn_origin origin) {
    cairn_config *map = cairn_config_new(arena, CAIRN_CONFIG_MAP, origin);
    cairn_config_put(arena, map, TARGET, cairn_config_text(arena, kind->name, origin));
    for (const cairn_option *option = kind->options; option->name; option++)
        cairn_config_put(arena, map, option->name, cairn_option_preset(arena, option));
    return map;
}

cairn_config *cairn_option_preset(cairn_arena *arena, const cairn_option *option) {
    cairn_origin origin = {"the option's default", 0};
    if (option->kinds)
        return preset_part(arena, option->kinds->members[0], origin);
    if (option->membership)
        return cairn_config_new(arena, CAIRN_CONFIG_MAP, origin);
    if (!types[option->type].list)
        return option->preset ? preset_item(arena, option, 0, origin)
                              : cairn_config_new(arena, CAIRN_CONFIG_NULL, origin);
    cairn_config *list = cairn_config_new(arena, CAIRN_CONFIG_LIST, origin);
    for (int i = 0; option->preset && i < *(const int *)option->preset;
         i++) /* each kind of list starts with its count */
        cairn_config_append(arena, list, preset_item(arena, option, i, origin));
    return list;
}

/* Filling */

static bool store_name(const cairn_option *option, const char *name, unsigned *item) {
    for (unsigned i = 0; option->choices[i]; i++)
        if (!strcasecmp(option->choices[i], name)) {
            *item = i;
            return true;
        }
    return false;
}

/* The folder 2011_09_26 is not 20110926. The node changes too, so that a saved config keeps the text. */
static void turn_into_text(cairn_arena *arena, cairn_config *number) {
    const char *text = number->spelling ? number->spelling : cairn_config_str(arena, number);
    cairn_config_replace(number, cairn_config_text(arena, text, number->origin));
}

/* False if the value does not suit the option. */
static bool store_item(cairn_arena *arena, const cairn_option *option, cairn_config *value, void *item) {
    double number = cairn_config_is_number(value) ? cairn_config_number(value) : NAN;
    bool in_range = number >= option->min && number <= option->max;
    bool wordlike = value->kind == CAIRN_CONFIG_TEXT || cairn_config_is_number(value);
    switch (types[option->type].item) {
    case BOOLEAN:
        *(bool *)item = value->truth;
        return value->kind == CAIRN_CONFIG_BOOL;
    case INTEGER:
        if (!in_range || number != floor(number) || number < INT_MIN || number > INT_MAX)
            return false;
        *(int *)item = (int)number;
        return true;
    case NUMBER:
        *(double *)item = number;
        return in_range;
    case NAME:
        return wordlike && store_name(option, cairn_config_str(arena, value), item);
    default:
        if (cairn_config_is_number(value))
            turn_into_text(arena, value);
        *(const char **)item = value->text;
        return wordlike;
    }
}

static void advise_option(cairn_arena *arena, const char *lead, const cairn_option *option, cairn_error *error) {
    cairn_error_advise(error, "%s (%s: %s)", lead, cairn_option_describe(arena, option), option->help);
}

static bool refuse_unset(cairn_arena *arena, const cairn_option *option, const char *key, cairn_origin origin,
                         cairn_error *error) {
    cairn_origin_error(error, origin, "%s needs a value", key);
    advise_option(arena, cairn_arena_printf(arena, "give it as %s=...", key), option, error);
    return false;
}

static bool refuse_value(cairn_arena *arena, const cairn_option *option, const cairn_config *value,
                         cairn_error *error) {
    const char *key = cairn_config_path(arena, value);
    if (value->kind == CAIRN_CONFIG_MISSING)
        return refuse_unset(arena, option, key, value->origin, error);
    cairn_origin_error(error, value->origin, "%s cannot be %.200s", key, cairn_config_json(arena, value));
    cairn_suggestion suggestion = {.word = value->text};
    for (int i = 0; value->text && option->choices && option->choices[i]; i++)
        if (!strncasecmp(value->text, option->choices[i], 1)) /* whoever wrote gpu did not mean cpu */
            cairn_suggest(&suggestion, option->choices[i]);
    if (suggestion.best)
        advise_option(arena, cairn_arena_printf(arena, "did you mean %s?", suggestion.best), option, error);
    else
        cairn_error_advise(error, "expected %s: %s", cairn_option_describe(arena, option), option->help);
    return false;
}

static bool store(cairn_arena *arena, const cairn_option *option, cairn_config *value, char *field,
                  cairn_error *error) {
    memset(field, 0, option->bytes);
    if (types[option->type].nullable && value->kind == CAIRN_CONFIG_NULL)
        return true;
    if (types[option->type].item == TEXT && !cairn_check_no_home(cairn_config_path(arena, value), value, error))
        return false;
    if (option->type == CAIRN_OPTION_OPTIONAL_INT)
        ((cairn_optional_int *)field)->set = true;
    if (!types[option->type].list)
        return store_item(arena, option, value, field + item_offset(option, 0)) ||
               refuse_value(arena, option, value, error);

    int count = value->items.count;
    if (value->kind != CAIRN_CONFIG_LIST || count < option->min_count || count > option->max_count)
        return refuse_value(arena, option, value, error);
    *(int *)field = count;
    for (int i = 0; i < count; i++)
        if (!store_item(arena, option, value->items.at[i], field + item_offset(option, i)))
            return refuse_value(arena, option, value->items.at[i], error);
    return true;
}

/* A map, and the table that it is held to. */
typedef struct binding {
    const char *key;
    const cairn_option *options;
    const cairn_component *target;    /* what its `_target_` names, if it has one */
    const char *group;                /* of that target */
    const cairn_option *role_options; /* of a member: a second table, which fills `role` */
    char *role;
    const struct binding *whole; /* of a part: the map that it lies in */
} binding;

static const cairn_option *role_option(const binding *b, const char *name) {
    return b->role_options ? cairn_option_find(b->role_options, name) : NULL;
}

static const cairn_option *find_in(const binding *b, const char *name) {
    return role_option(b, name) ? role_option(b, name) : cairn_option_find(b->options, name);
}

/* The arguments with which `run list` shows a map's options. */
static const char *listed_as(cairn_arena *arena, const binding *b) {
    while (b->whole)
        b = b->whole;
    return b->target ? cairn_config_join(arena, b->group, ' ', b->target->name) : b->key;
}

static bool refuse_unknown(cairn_arena *arena, const binding *b, const cairn_config *item, cairn_error *error) {
    cairn_origin_error(error, item->origin, "%s is not an option of %s", cairn_config_path(arena, item),
                       b->target ? b->target->name : b->key);
    cairn_suggestion suggestion = {.word = item->place.key};
    for (const cairn_option *option = b->options; option->name; option++)
        cairn_suggest(&suggestion, option->name);
    for (const cairn_option *option = b->role_options; option && option->name; option++)
        cairn_suggest(&suggestion, option->name);
    if (suggestion.best)
        advise_option(arena, cairn_arena_printf(arena, "did you mean %s.%s?", b->key, suggestion.best),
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
        return (b->target && !strcmp(item->place.key, TARGET)) || refuse_unknown(arena, b, item, error);
    char *field = (role_option(b, item->place.key) ? b->role : config) + option->offset;
    if (option->kinds)
        return store_part(arena, root, b, option, item, field, error);
    return option->membership ? store_members(arena, root, option, item, (cairn_components *)field, error)
                              : store(arena, option, item, field, error);
}

static bool fill(cairn_arena *arena, cairn_config *root, const binding *b, void *config, cairn_error *error) {
    const cairn_config *map = cairn_config_get(root, b->key);
    if (map && !expect_map(map, b->key, error))
        return false;
    cairn_options_preset(b->options, config);
    for (int i = 0; map && i < map->items.count; i++)
        if (!fill_item(arena, root, b, map->items.at[i], config, error))
            return false;
    for (const cairn_option *option = b->options; option->name; option++)
        if (option->type == CAIRN_OPTION_STRING && !*(const char **)((char *)config + option->offset))
            return refuse_unset(arena, option, cairn_config_join(arena, b->key, '.', option->name),
                                (map ? map : root)->origin, error);
    return true;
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
    const cairn_config *map = cairn_config_get(root, key), *target = cairn_config_child(map, TARGET);
    if (map && !expect_map(map, key, error))
        return NULL;
    if (!target || !target->text) {
        cairn_origin_error(error,
                           (target ? target
                            : map  ? map
                                   : root)
                               ->origin,
                           "%s." TARGET " must name the %s", key, registry->group);
        cairn_error_advise(error, "choose one with %s=NAME; `run list %s` shows them", registry->group,
                           registry->group);
        return NULL;
    }
    cairn_error unknown = {0};
    const cairn_component *component = cairn_bind_member(arena, registry, target->text, &unknown);
    if (!component)
        cairn_origin_error(error, target->origin, "%s." TARGET ": %s", key, unknown.message);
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
           (!component->check || component->check(bound->config, error));
}

static bool store_part(cairn_arena *arena, cairn_config *root, const binding *whole, const cairn_option *option,
                       const cairn_config *map, char *part, cairn_error *error) {
    if (map->kind != CAIRN_CONFIG_MAP)
        return refuse_value(arena, option, map, error);
    const char *key = cairn_config_path(arena, map);
    const cairn_config *target = cairn_config_child(map, TARGET);
    if (target && !target->text)
        return refuse_value(arena, option, target, error);
    const cairn_component *kind =
        target ? find_target(arena, root, key, option->kinds, error) : option->kinds->members[0];
    if (!kind)
        return false;
    memset(part, 0, option->bytes);
    *(const cairn_component **)part = kind;
    return fill(arena, root, &(binding){.key = key, .options = kind->options, .target = kind, .whole = whole}, part,
                error) &&
           (!kind->check || kind->check(part, error));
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
    bool named_by_key = !cairn_config_child(node, TARGET);
    if (named_by_key)
        cairn_config_put(arena, node, TARGET, cairn_config_text(arena, name, node->origin));
    const cairn_component *component = find_target(arena, root, key, membership->registry, error);
    if (!component) {
        if (named_by_key)
            cairn_error_advise(error, "a member may have any name if +%s." TARGET "=NAME says what it is", key);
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
    if (!component->check || component->check(member->config, error))
        return true;
    cairn_error_prefix(error, "in %s: ", key);
    return false;
}

static bool store_members(cairn_arena *arena, cairn_config *root, const cairn_option *option, const cairn_config *map,
                          cairn_components *members, cairn_error *error) {
    if (map->kind != CAIRN_CONFIG_MAP || map->items.count > CAIRN_MAX_ITEMS)
        return refuse_value(arena, option, map, error);
    members->count = map->items.count;
    for (int i = 0; i < members->count; i++)
        if (!bind_member(arena, root, option->membership, map->items.at[i], &members->at[i], error))
            return false;
    return true;
}
