#include "runner/config/resolve.h"

#include "runner/config/print.h"
#include "runner/config/scalar.h"
#include "runner/config/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Steps of evaluation are paid for like bytes, which bounds the time as well. */
enum { STEP_COST = 32, MAX_DEPTH = 4 * CAIRN_RESOLVE_MAX_CHAIN };

void *cairn_resolve_refuse(cairn_resolver *r, const cairn_config *from, const char *format, ...) {
    char message[sizeof r->error->message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    cairn_origin_error(r->error, from->origin, "cannot resolve %s: %s", cairn_config_path(r->arena, from), message);
    return NULL;
}

static bool refuse_cycle(cairn_resolver *r, int start, const cairn_config *from) {
    cairn_text keys = {0};
    for (int i = start; i < r->length; i++) {
        cairn_text_add(r->arena, &keys, cairn_config_path(r->arena, r->chain[i]));
        cairn_text_add(r->arena, &keys, " -> ");
    }
    return cairn_resolve_refuse(r, from, "it is part of a cycle: %s%s", cairn_text_take(&keys),
                                cairn_config_path(r->arena, r->chain[start]));
}

/* Puts `next` on the chain. `from` is the value that led to it. */
static bool enter(cairn_resolver *r, const cairn_config *next, const cairn_config *from) {
    for (int i = 0; i < r->length; i++)
        if (r->chain[i] == next)
            return refuse_cycle(r, i, from);
    if (r->length == CAIRN_RESOLVE_MAX_CHAIN)
        return cairn_resolve_refuse(r, from, "references lead through more than the limit of %d values",
                                    CAIRN_RESOLVE_MAX_CHAIN);
    r->chain[r->length++] = next;
    return true;
}

const cairn_config *cairn_resolve_shallow(cairn_resolver *r, const cairn_config *node) {
    if (node->kind != CAIRN_CONFIG_TEMPLATE)
        return node;
    if (!enter(r, node, node))
        return NULL;
    const cairn_config *value = cairn_resolve_expression(r, node, node->expression);
    r->length--;
    return value;
}

static cairn_config *resolve_at(cairn_resolver *r, const cairn_config *node, int depth) {
    const cairn_config *value = cairn_resolve_shallow(r, node);
    if (!value)
        return NULL;
    cairn_config *copy = cairn_config_is_container(value) ? cairn_config_new(r->arena, value->kind, node->origin)
                                                          : cairn_config_copy(r->arena, value);
    copy->origin = node->origin;
    if (!cairn_config_spend(&r->used, node->place.key ? strlen(node->place.key) : 0, node->origin, r->error) ||
        !cairn_config_admit(&r->used, copy, depth, node->origin, r->error))
        return NULL;
    if (!value->items.count)
        return copy;

    if (!enter(r, value, node))
        return NULL;
    bool ok = true;
    for (int i = 0; ok && i < value->items.count; i++) {
        cairn_config *item = resolve_at(r, value->items.at[i], depth + 1);
        ok = item && cairn_config_adopt(r->arena, copy, value->items.at[i], item);
    }
    r->length--;
    return ok ? copy : NULL;
}

cairn_config *cairn_resolve(cairn_resolver *r, const cairn_config *node) {
    return resolve_at(r, node, 0);
}

/* The parts as text, with `separator` between them. If one is ???, so is the whole. */
static const cairn_config *join(cairn_resolver *r, const cairn_config *from, const cairn_expression *whole,
                                const char *separator) {
    cairn_text text = {0};
    for (int i = 0; i < whole->parts.count; i++) {
        const cairn_expression *part = whole->parts.at[i];
        const cairn_config *value = cairn_resolve_expression(r, from, part);
        if (!value || (value->kind == CAIRN_CONFIG_MISSING && part->kind != CAIRN_EXPRESSION_VALUE))
            return value;
        if (!cairn_config_admit(&r->used, value, 0, from->origin, r->error))
            return NULL;
        cairn_text_add(r->arena, &text, i ? separator : "");
        cairn_text_add(r->arena, &text, cairn_config_str(r->arena, value));
    }
    return cairn_config_text(r->arena, cairn_text_take(&text), from->origin);
}

static const cairn_config *refuse_absent(cairn_resolver *r, const cairn_config *from, const cairn_config *parent,
                                         const char *key) {
    const char *path = cairn_config_path(r->arena, parent), *close = cairn_config_suggest(r->arena, parent, key);
    cairn_resolve_refuse(r, from, "there is no key %s", cairn_config_join(r->arena, path, '.', key));
    if (close)
        cairn_error_advise(r->error, "did you mean %s?", close);
    else if (parent->kind != CAIRN_CONFIG_MAP)
        cairn_error_advise(r->error, "%s is %.200s", path, cairn_config_json(r->arena, parent));
    return NULL;
}

/* One dot is the list or map that holds `from`, and each further dot the one above. Without dots it is the root. */
static const cairn_config *starting_point(const cairn_config *from, int dots) {
    const cairn_config *node = from;
    for (int i = 0; node && (dots ? i < dots : node->place.parent != NULL); i++)
        node = node->place.parent;
    return node;
}

/* The key `hydra` is in the root only for the values under it. */
static const cairn_config *step_down(const cairn_resolver *r, const cairn_config *from, const cairn_config *node,
                                     const char *key) {
    if (r->hydra && node == r->hydra->place.parent && !strcmp(key, "hydra"))
        for (; from; from = from->place.parent)
            if (from == r->hydra)
                return from;
    return cairn_config_child(node, key);
}

/* An item of a list stands for the whole list. */
static bool note_referenced(cairn_resolver *r, const cairn_config *from, const cairn_config *node) {
    if (!r->referenced)
        return true;
    for (const cairn_config *above = node; above; above = above->place.parent)
        node = above->kind == CAIRN_CONFIG_LIST ? above : node;
    const char *key = cairn_config_path(r->arena, node);
    cairn_config_put(r->arena, r->referenced, key, cairn_config_new(r->arena, CAIRN_CONFIG_NULL, from->origin));
    return cairn_config_spend(&r->used, strlen(key), from->origin, r->error);
}

static const cairn_config *follow(cairn_resolver *r, const cairn_config *from, const cairn_config *root,
                                  const cairn_expression *reference, const cairn_config *fallback) {
    const cairn_config *node = root ? root : starting_point(from, reference->dots);
    if (!node)
        return fallback ? fallback : cairn_resolve_refuse(r, from, "its dots lead above the top of the config");
    for (int i = 0; node && node->kind != CAIRN_CONFIG_MISSING && i < reference->parts.count; i++) {
        const cairn_config *key = cairn_resolve_expression(r, from, reference->parts.at[i]);
        if (!key || key->kind == CAIRN_CONFIG_MISSING)
            return key;
        if (cairn_config_is_container(key))
            return cairn_resolve_refuse(r, from, "%s cannot be a key", cairn_config_kind_name(key));
        const char *name = cairn_config_str(r->arena, key);
        if (!cairn_config_spend(&r->used, strlen(name), from->origin, r->error))
            return NULL;
        const cairn_config *child = step_down(r, from, node, name);
        if (!child && strchr(name, '.')) /* an interpolated key may be a whole path */
            child = cairn_config_get(node, name);
        if (!child)
            return fallback ? fallback : refuse_absent(r, from, node, name);
        bool is_read = i == reference->parts.count - 1 || child->kind == CAIRN_CONFIG_TEMPLATE;
        node = !is_read || note_referenced(r, from, child) ? cairn_resolve_shallow(r, child) : NULL;
    }
    return node;
}

const cairn_config *cairn_resolve_key(cairn_resolver *r, const cairn_config *from, const cairn_config *root,
                                      const char *key, const cairn_config *fallback) {
    const cairn_expression *reference = cairn_parse_reference(r->arena, key, from->origin, r->error);
    return reference ? follow(r, from, root, reference, fallback) : NULL;
}

static const cairn_config *call(cairn_resolver *r, const cairn_config *from, const cairn_expression *resolver) {
    const cairn_config *name = join(r, from, resolver->name, ".");
    if (!name || name->kind == CAIRN_CONFIG_MISSING)
        return name;
    const cairn_config **arguments = CAIRN_NEW(r->arena, const cairn_config *, resolver->parts.count);
    for (int i = 0; i < resolver->parts.count; i++) {
        arguments[i] = cairn_resolve_expression(r, from, resolver->parts.at[i]);
        if (!arguments[i] ||
            (arguments[i]->kind == CAIRN_CONFIG_MISSING && resolver->parts.at[i]->kind != CAIRN_EXPRESSION_VALUE))
            return arguments[i];
    }
    return cairn_resolver_call(r, from, name->text, arguments, resolver->parts.count);
}

static const cairn_config *collect(cairn_resolver *r, const cairn_config *from, const cairn_expression *whole) {
    bool map = whole->kind == CAIRN_EXPRESSION_MAP;
    cairn_config *result = cairn_config_new(r->arena, map ? CAIRN_CONFIG_MAP : CAIRN_CONFIG_LIST, from->origin);
    for (int i = 0; i < whole->parts.count; i++) {
        const cairn_config *value = cairn_resolve_expression(r, from, whole->parts.at[i]);
        cairn_config *item = value ? cairn_resolve(r, value) : NULL;
        if (!item || (map && !cairn_scalar_put(r->arena, result, whole->parts.at[i]->key, item, r->error)))
            return NULL;
        if (!map)
            cairn_config_append(r->arena, result, item);
    }
    return result;
}

static const cairn_config *evaluate(cairn_resolver *r, const cairn_config *from, const cairn_expression *expression) {
    switch (expression->kind) {
    case CAIRN_EXPRESSION_VALUE:
        return expression->value;
    case CAIRN_EXPRESSION_TEXT:
        return join(r, from, expression, "");
    case CAIRN_EXPRESSION_REFERENCE:
        return follow(r, from, NULL, expression, NULL);
    case CAIRN_EXPRESSION_RESOLVER:
        return call(r, from, expression);
    default:
        return collect(r, from, expression);
    }
}

const cairn_config *cairn_resolve_expression(cairn_resolver *r, const cairn_config *from,
                                             const cairn_expression *expression) {
    if (r->depth == MAX_DEPTH)
        return cairn_resolve_refuse(r, from, "its interpolations are nested past the limit of %d", MAX_DEPTH);
    if (!cairn_config_spend(&r->used, STEP_COST, from->origin, r->error))
        return NULL;
    r->depth++;
    const cairn_config *value = evaluate(r, from, expression);
    r->depth--;
    return value;
}
