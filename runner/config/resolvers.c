/* The resolvers that OmegaConf and Hydra register: ${name:arguments}. */
#include "runner/config/arithmetic.h"
#include "runner/config/print.h"
#include "runner/config/resolve.h"
#include "runner/config/scalar.h"
#include "runner/config/text.h"
#include "runner/config/yaml.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    cairn_resolver *r;
    const cairn_config *from;
    const cairn_config *first, *second; /* NULL if there is no second argument */
} resolver_call;

static const cairn_config *null_value(const resolver_call *c) {
    return cairn_config_new(c->r->arena, CAIRN_CONFIG_NULL, c->from->origin);
}

static const cairn_config *text_value(const resolver_call *c, const char *text) {
    return cairn_config_text(c->r->arena, text, c->from->origin);
}

static const cairn_config *oc_env(const resolver_call *c) {
    const char *name = c->first->text, *value = getenv(name);
    if (value) {
        cairn_origin origin = {cairn_arena_printf(c->r->arena, "environment variable %s", name), 0};
        return cairn_check_utf8(value, origin, c->r->error) ? text_value(c, value) : NULL;
    }
    if (c->second)
        return c->second->kind == CAIRN_CONFIG_NULL ? c->second
                                                    : text_value(c, cairn_config_str(c->r->arena, c->second));
    cairn_resolve_refuse(c->r, c->from, "the environment variable %s is not set", name);
    cairn_error_advise(c->r->error, "set it, or give a default: ${oc.env:%s,DEFAULT}", name);
    return NULL;
}

static const cairn_config *oc_select(const resolver_call *c) {
    const cairn_config *fallback = c->second ? c->second : null_value(c);
    const cairn_config *value = cairn_resolve_key(c->r, c->from, NULL, c->first->text, fallback);
    return value && value->kind == CAIRN_CONFIG_MISSING ? fallback : value;
}

static const cairn_config *oc_decode(const resolver_call *c) {
    if (c->first->kind == CAIRN_CONFIG_NULL)
        return c->first;
    if (!c->first->text)
        return cairn_resolve_refuse(c->r, c->from, "oc.decode takes text or null, not %s",
                                    cairn_config_kind_name(c->first));
    const cairn_expression *value = cairn_parse_argument(c->r->arena, c->first->text, c->from->origin, c->r->error);
    return value ? cairn_resolve_expression(c->r, c->from, value) : NULL;
}

static const cairn_config *oc_create(const resolver_call *c) {
    if (!c->first->text)
        return c->first;
    const char *name = cairn_arena_printf(c->r->arena, "oc.create at %s", cairn_config_path(c->r->arena, c->from));
    cairn_config *made = cairn_config_parse(c->r->arena, c->first->text, name, c->r->error);
    if (!made || !cairn_config_admit(&c->r->used, made, 0, c->from->origin, c->r->error))
        return NULL;
    made->place = c->from->place; /* its own references start where the call stands */
    return made;
}

static const cairn_config *oc_deprecated(const resolver_call *c) {
    return cairn_resolve_key(c->r, c->from, NULL, c->first->text, NULL);
}

static const cairn_config *list_map(const resolver_call *c, bool keys) {
    const cairn_config *map = cairn_resolve_key(c->r, c->from, NULL, c->first->text, NULL);
    if (!map || map->kind == CAIRN_CONFIG_MISSING)
        return map;
    if (map->kind != CAIRN_CONFIG_MAP)
        return cairn_resolve_refuse(c->r, c->from, "%s is %s, not a map", c->first->text, cairn_config_kind_name(map));
    cairn_config *list = cairn_config_new(c->r->arena, CAIRN_CONFIG_LIST, c->from->origin);
    for (int i = 0; i < map->items.count; i++) {
        cairn_config key = cairn_config_key(map->items.at[i]);
        cairn_config *item = cairn_resolve(c->r, keys ? &key : map->items.at[i]);
        if (!item)
            return NULL;
        cairn_config_append(c->r->arena, list, item);
    }
    return list;
}

static const cairn_config *oc_dict_keys(const resolver_call *c) {
    return list_map(c, true);
}

static const cairn_config *oc_dict_values(const resolver_call *c) {
    return list_map(c, false);
}

static const cairn_config *hydra(const resolver_call *c) {
    if (!c->r->hydra)
        return cairn_resolve_refuse(c->r, c->from, "${hydra:...} has no value until the config is composed");
    return cairn_resolve_key(c->r, c->from, c->r->hydra, c->first->text, null_value(c));
}

/* Python adds %f, the microseconds, to the formats of strftime. */
static const char *with_microseconds(cairn_arena *arena, const char *format, struct timespec time) {
    cairn_text out = {0};
    for (size_t length; *format; format += length) {
        length = *format == '%' && format[1] ? 2 : 1;
        if (strncmp(format, "%f", 2))
            cairn_text_add_bytes(arena, &out, format, length);
        else
            cairn_text_add(arena, &out, cairn_arena_printf(arena, "%06ld", time.tv_nsec / 1000));
    }
    return cairn_text_take(&out);
}

static const cairn_config *now(const resolver_call *c) {
    const char *format = with_microseconds(c->r->arena, c->first->text, c->r->now);
    struct tm local;
    char text[256];
    if (!strftime(text, sizeof text, format, localtime_r(&c->r->now.tv_sec, &local)))
        return cairn_resolve_refuse(c->r, c->from, "now must give 1 to %zu bytes of text", sizeof text - 1);
    return text_value(c, cairn_arena_printf(c->r->arena, "%s", text));
}

typedef struct {
    const char *name;
    const cairn_config *(*resolve)(const resolver_call *c);
    bool takes_text, takes_second; /* as its first argument; an optional second one */
    const char *usage;
} resolver_row;

static const resolver_row resolvers[] = {
    {"oc.env", oc_env, true, true, "NAME[,DEFAULT]"},
    {"oc.select", oc_select, true, true, "KEY[,DEFAULT]"},
    {"oc.decode", oc_decode, false, false, "TEXT"},
    {"oc.create", oc_create, false, false, "VALUE"},
    {"oc.deprecated", oc_deprecated, true, true, "KEY[,MESSAGE]"},
    {"oc.dict.keys", oc_dict_keys, true, false, "KEY"},
    {"oc.dict.values", oc_dict_values, true, false, "KEY"},
    {"hydra", hydra, true, false, "KEY"},
    {"now", now, true, false, "FORMAT"},
};

static const cairn_config *calculate(cairn_resolver *r, const cairn_config *from, const cairn_operation *operation,
                                     const cairn_config *const *arguments, int count) {
    cairn_config *result = cairn_config_new(r->arena, CAIRN_CONFIG_NULL, from->origin);
    if (cairn_operation_apply(operation, arguments, count, result, r->error))
        return result;
    cairn_error_prefix(r->error, "%s: cannot resolve %s: ", cairn_origin_text(r->arena, from->origin),
                       cairn_config_path(r->arena, from));
    return NULL;
}

static const cairn_config *call_row(cairn_resolver *r, const cairn_config *from, const resolver_row *row,
                                    const cairn_config *const *arguments, int count) {
    if (count < 1 || count > 1 + row->takes_second || (row->takes_text && !arguments[0]->text))
        return cairn_resolve_refuse(r, from, "%s is used as ${%s:%s}", row->name, row->name, row->usage);
    return row->resolve(&(resolver_call){r, from, arguments[0], count > 1 ? arguments[1] : NULL});
}

const cairn_config *cairn_resolver_call(cairn_resolver *r, const cairn_config *from, const char *name,
                                        const cairn_config *const *arguments, int count) {
    for (int i = 0; i < count; i++)
        if (!cairn_config_admit(&r->used, arguments[i], 0, from->origin, r->error))
            return NULL;
    for (int i = 0; i < CAIRN_COUNT(resolvers); i++)
        if (!strcmp(resolvers[i].name, name))
            return call_row(r, from, &resolvers[i], arguments, count);
    cairn_suggestion suggestion = {.word = name};
    const cairn_operation *operation = cairn_operation_find(name, &suggestion);
    if (operation)
        return calculate(r, from, operation, arguments, count);
    for (int i = 0; i < CAIRN_COUNT(resolvers); i++)
        cairn_suggest(&suggestion, resolvers[i].name);
    cairn_resolve_refuse(r, from, "there is no resolver %s", name);
    if (suggestion.best)
        cairn_error_advise(r->error, "did you mean %s?", suggestion.best);
    return NULL;
}
