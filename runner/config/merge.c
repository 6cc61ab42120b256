#include "runner/config/merge.h"

#include "runner/config/print.h"
#include "runner/config/synonyms.h"

#include <string.h>

static int depth_of(const cairn_config *node) {
    int depth = 0;
    while ((node = node->place.parent))
        depth++;
    return depth;
}

/* Fills a slot that has had no value. */
static bool fill(cairn_resolver *r, cairn_config *node, const cairn_config *value) {
    if (!cairn_config_admit(&r->used, value, depth_of(node), value->origin, r->error))
        return false;
    cairn_config_replace(node, cairn_config_copy(r->arena, value));
    return true;
}

static bool assign(cairn_resolver *r, cairn_config *node, const cairn_config *value) {
    const cairn_config *replaced = cairn_arena_copy(r->arena, node, sizeof *node);
    bool ok = fill(r, node, value);
    node->replaced = replaced;
    return ok;
}

/* `rest` is the part of a key that `parent` lacks. */
static bool refuse_absent(cairn_resolver *r, const cairn_config *parent, const char *rest, cairn_origin origin) {
    const char *path = cairn_config_path(r->arena, parent), *key = cairn_config_join(r->arena, path, '.', rest);
    cairn_origin_error(r->error, origin, "the config has no key %s", key);
    if (cairn_advise_synonym(key, r->error))
        return false;
    int length = (int)strcspn(rest, ".");
    const char *name = cairn_arena_printf(r->arena, "%.*s", length, rest);
    const char *close = parent->kind == CAIRN_CONFIG_MAP ? cairn_config_in_sections(r->arena, parent, name) : NULL;
    if (!close)
        close = cairn_config_suggest(r->arena, parent, name);
    const cairn_config *target = *path ? cairn_config_child(parent, "_target_") : NULL;
    if (close)
        cairn_error_advise(r->error, "did you mean %s%s?", close, rest + length);
    else if (parent->kind != CAIRN_CONFIG_MAP)
        cairn_error_advise(r->error, "%s is %.200s", path, cairn_config_json(r->arena, parent));
    else if (target && target->text) /* a component takes no key that is added to it */
        cairn_error_advise(r->error, "%s is %.200s here; `run config -p %s` shows its keys", path, target->text, path);
    else
        cairn_error_advise(r->error, "`run config` shows the keys; +%s=... adds one", key);
    return false;
}

/* What a ${...} stands for, if that exists by now. Otherwise, and for any other value, the node itself. */
static const cairn_config *peek(cairn_resolver *r, const cairn_config *node) {
    if (node->kind != CAIRN_CONFIG_TEMPLATE)
        return node;
    cairn_error *error = r->error, unresolved = {0};
    r->error = &unresolved;
    const cairn_config *target = cairn_resolve_shallow(r, node);
    r->error = error;
    return target ? target : node;
}

/* What is merged onto ${other} starts from a copy of `other`. */
static bool expand_link(cairn_resolver *r, cairn_config *link) {
    const cairn_config *target = peek(r, link);
    return !cairn_config_is_container(target) || assign(r, link, target);
}

static bool merge(cairn_resolver *r, cairn_config *into, const cairn_config *from, bool may_add);

static bool merge_items(cairn_resolver *r, cairn_config *into, const cairn_config *from, bool may_add) {
    bool ok = true;
    for (int i = 0; ok && i < from->items.count; i++) {
        const cairn_config *item = from->items.at[i];
        cairn_config *existing = cairn_config_child(into, item->place.key);
        if (!existing && !may_add)
            return refuse_absent(r, into, item->place.key, item->origin);
        if (existing) {
            ok = merge(r, existing, item, may_add);
        } else {
            cairn_config *slot = cairn_config_new(r->arena, CAIRN_CONFIG_NULL, item->origin);
            ok = fill(r, cairn_config_adopt(r->arena, into, item, slot), item);
        }
    }
    return ok;
}

static bool merge(cairn_resolver *r, cairn_config *into, const cairn_config *from, bool may_add) {
    if (from->kind == CAIRN_CONFIG_MISSING && into->kind == CAIRN_CONFIG_NULL) {
        into->required = true;
        into->origin = from->origin;
    }
    if (from->kind == CAIRN_CONFIG_MISSING)
        return true;
    if (into->kind == CAIRN_CONFIG_TEMPLATE && cairn_config_is_container(from) && !expand_link(r, into))
        return false;
    if (cairn_config_is_container(into) && cairn_config_is_container(from) && into->kind != from->kind)
        return cairn_refuse_at(r->error, from->origin, "%s is %s, and %s cannot be merged into it",
                               into->place.parent ? cairn_config_path(r->arena, into) : "the config",
                               cairn_config_kind_name(into), cairn_config_kind_name(from));
    if (into->kind == CAIRN_CONFIG_MAP && from->kind == CAIRN_CONFIG_MAP)
        return merge_items(r, into, from, may_add);
    return assign(r, into, from);
}

bool cairn_config_merge(cairn_resolver *r, cairn_config *into, const cairn_config *from) {
    return merge(r, into, from, true);
}

/* Goes down `*key` as far as the tree has it, and leaves the rest there. */
static cairn_config *descend(cairn_arena *arena, const cairn_config *root, const char **key) {
    cairn_config *node = (cairn_config *)root;
    while (**key) {
        size_t length = strcspn(*key, ".");
        cairn_config *child = cairn_config_child(node, cairn_arena_printf(arena, "%.*s", (int)length, *key));
        if (!child)
            break;
        node = child;
        *key += length + ((*key)[length] == '.');
    }
    return node;
}

bool cairn_config_refuse_absent(cairn_arena *arena, const cairn_config *root, const char *key, cairn_origin origin,
                                cairn_error *error) {
    const cairn_config *parent = descend(arena, root, &key);
    return refuse_absent(&(cairn_resolver){.arena = arena, .error = error}, parent, key, origin);
}

/* As in Hydra, ~key=null names no value to compare. */
static bool delete_key(cairn_resolver *r, cairn_config *root, const cairn_config *node,
                       const cairn_override *override) {
    const cairn_config *value = override->value;
    if (value && value->kind != CAIRN_CONFIG_NULL && !cairn_config_alike(value, node) &&
        !cairn_config_alike(value, peek(r, node)))
        return cairn_refuse_at(r->error, override->origin, "%s is %.200s, so it is not deleted", override->key,
                               cairn_config_json(r->arena, node));
    cairn_config_remove(root, cairn_config_path(r->arena, node));
    return true;
}

static bool is_vacant(cairn_resolver *r, const cairn_config *node) {
    cairn_config_kind kind = peek(r, node)->kind;
    return kind == CAIRN_CONFIG_NULL || kind == CAIRN_CONFIG_MISSING;
}

static bool extend_list(cairn_resolver *r, cairn_config *node, const cairn_override *override) {
    if (node->kind == CAIRN_CONFIG_TEMPLATE && !expand_link(r, node))
        return false;
    if (node->kind != CAIRN_CONFIG_LIST)
        return cairn_refuse_at(r->error, override->origin, "%s is %s, and extend_list() appends only to a list",
                               override->key, cairn_config_kind_name(node));
    cairn_config *longer = cairn_config_copy(r->arena, node);
    longer->origin = override->origin;
    for (int i = 0; i < override->value->items.count; i++)
        cairn_config_append(r->arena, longer, cairn_config_copy(r->arena, override->value->items.at[i]));
    return assign(r, node, longer);
}

static bool change_key(cairn_resolver *r, cairn_config *node, const cairn_override *override) {
    if (override->extends)
        return extend_list(r, node, override);
    const cairn_config *value = override->value;
    if (override->action == CAIRN_OVERRIDE_ADD && !cairn_config_is_container(value) && !is_vacant(r, node)) {
        cairn_origin_error(r->error, override->origin, "the config has %s already", override->key);
        cairn_error_advise(r->error, "to change it, leave out the +: %s", override->argument + 1);
        return false;
    }
    if (cairn_config_is_container(node) && cairn_config_is_container(value))
        return merge(r, node, value, override->action != CAIRN_OVERRIDE_CHANGE);
    return assign(r, node, value);
}

/* The node of `root` that `rest` names on the other side of a ${...}, or NULL. */
static const cairn_config *behind_link(cairn_resolver *r, const cairn_config *root, const cairn_config *link,
                                       const char *rest) {
    const cairn_config *node = link->kind == CAIRN_CONFIG_TEMPLATE ? cairn_config_get(peek(r, link), rest) : NULL;
    return node && cairn_config_get(root, cairn_config_path(r->arena, node)) == node ? node : NULL;
}

static bool refuse_linked(cairn_resolver *r, const cairn_config *link, const cairn_config *target,
                          const cairn_override *override) {
    const char *key = cairn_config_path(r->arena, link);
    return cairn_refuse_at(r->error, override->origin,
                           "%s is only a reference, %.200s\n  set %s itself, or give %s a value of its own", key,
                           link->text, cairn_config_path(r->arena, target), key);
}

bool cairn_config_edit(cairn_resolver *r, cairn_config *root, const cairn_override *override) {
    const char *rest = override->key;
    cairn_config *node = descend(r->arena, root, &rest);
    if (!*rest)
        return override->action == CAIRN_OVERRIDE_DELETE ? delete_key(r, root, node, override)
                                                         : change_key(r, node, override);
    const cairn_config *target = behind_link(r, root, node, rest);
    if (target && override->action == CAIRN_OVERRIDE_DELETE)
        return delete_key(r, root, target, override);
    if (target && override->action != CAIRN_OVERRIDE_FORCE)
        return refuse_linked(r, node, target, override);
    bool adds = override->action == CAIRN_OVERRIDE_ADD || override->action == CAIRN_OVERRIDE_FORCE;
    if (!adds || node->kind == CAIRN_CONFIG_LIST)
        return refuse_absent(r, node, rest, override->origin);
    cairn_config *slot = cairn_config_new(r->arena, CAIRN_CONFIG_NULL, override->origin);
    return fill(r, cairn_config_set(r->arena, node, rest, slot), override->value);
}
