#include "runner/config/explain.h"

#include "runner/config/merge.h"
#include "runner/config/text.h"

#include <string.h>

typedef struct {
    cairn_arena *arena;
    const cairn_composition *composition;
    cairn_text out;
    bool gone; /* the key has no value any more */
} explanation;

static void add_line(explanation *x, const char *first, const char *second) {
    cairn_text_add(x->arena, &x->out, cairn_arena_printf(x->arena, "%s%s\n", first, second));
}

static void add_replaced(explanation *x, const cairn_config *value) {
    add_line(
        x,
        cairn_arena_printf(x->arena, "  %s %s from ", x->gone ? "was" : "replaces", cairn_value_text(x->arena, value)),
        cairn_origin_text(x->arena, value->origin));
}

/* The values but `current` that `path` has had under `node`, which may itself have replaced a map that held it. */
static void add_history(explanation *x, const cairn_config *node, const char *path, const cairn_config *current) {
    int length = (int)strcspn(path, ".");
    const char *key = cairn_arena_printf(x->arena, "%.*s", length, path);
    for (; node; node = node->replaced)
        if (*path && x->gone && !cairn_config_is_container(node) && cairn_config_get(node->replaced, path))
            add_line(x,
                     cairn_arena_printf(x->arena, "  %s was set to %s by ", cairn_config_path(x->arena, node),
                                        cairn_value_text(x->arena, node)),
                     cairn_origin_text(x->arena, node->origin));
        else if (*path)
            add_history(x, cairn_config_child(node, key), path + length + (path[length] == '.'), current);
        else if (node != current)
            add_replaced(x, node);
}

static void add_deletions(explanation *x, const char *key) {
    for (int i = x->composition->overrides.count - 1; i >= 0; i--) {
        const cairn_override *override = &x->composition->overrides.at[i];
        if (!override->deleted || !cairn_path_within(key, override->key, '.'))
            continue;
        const char *rest = key + strlen(override->key);
        rest += *rest == '.';
        if (*rest && !cairn_config_get(override->deleted, rest))
            continue;
        add_line(x, "  deleted by ", cairn_origin_text(x->arena, override->origin));
        add_history(x, override->deleted, rest, NULL);
    }
}

static void add_resolution(explanation *x, const cairn_config *node) {
    cairn_error error = {0};
    cairn_resolver r = cairn_composition_resolver(x->arena, x->composition, &error);
    const cairn_config *value = cairn_resolve(&r, node);
    add_line(x, value ? "  resolves to " : "  ", value ? cairn_value_text(x->arena, value) : error.message);
}

static void add_value(explanation *x, const cairn_config *node) {
    const char *key = cairn_config_path(x->arena, node);
    add_line(x, cairn_arena_printf(x->arena, "%s = ", key), cairn_value_text(x->arena, node));
    if (node->kind == CAIRN_CONFIG_TEMPLATE)
        add_resolution(x, node);
    add_line(x, "  set by ", cairn_origin_text(x->arena, node->origin));
    add_history(x, node, "", node);
    for (const cairn_config *above = node->place.parent; above && above->place.parent; above = above->place.parent)
        add_history(x, above->replaced, key + strlen(cairn_config_path(x->arena, above)) + 1, NULL);
    add_deletions(x, key);
}

/* A list is one value. Only those of its items that were edited have a story of their own. */
static void add_values(explanation *x, const cairn_config *node, bool in_list) {
    if (in_list ? node->replaced != NULL : node->kind != CAIRN_CONFIG_MAP || !node->items.count)
        add_value(x, node);
    for (int i = 0; i < node->items.count; i++)
        add_values(x, node->items.at[i], in_list || node->kind == CAIRN_CONFIG_LIST);
}

static void add_choice(explanation *x, const char *group) {
    const cairn_config *choice = cairn_config_child(cairn_config_get(x->composition->hydra, "runtime.choices"), group);
    if (!choice)
        return;
    add_line(x, cairn_arena_printf(x->arena, "group %s = ", group), cairn_value_text(x->arena, choice));
    add_line(x, "  chosen by ", cairn_origin_text(x->arena, choice->origin));
    add_history(x, choice, "", choice);
}

const char *cairn_composition_explain(cairn_arena *arena, const cairn_composition *composition, const char *key,
                                      cairn_error *error) {
    explanation x = {.arena = arena, .composition = composition};
    const cairn_config *node = cairn_composition_find(composition, key);
    add_choice(&x, key);
    if (node)
        add_values(&x, node, false);
    if (x.out.length)
        return cairn_text_take(&x.out);
    x.gone = true;
    add_deletions(&x, key);
    add_history(&x, composition->root, key, NULL);
    if (x.out.length)
        return cairn_arena_printf(arena, "%s is gone\n%s", key, cairn_text_take(&x.out));
    cairn_config_refuse_absent(arena, composition->root, key, (cairn_origin){"--explain", 0}, error);
    return NULL;
}
