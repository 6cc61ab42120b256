#include "runner/config/siblings.h"

#include "runner/config/values.h"

#include <string.h>

typedef struct {
    cairn_arena *arena;
    cairn_composition *composition;
    const cairn_layers *layers;
    cairn_config *positions; /* a file's path -> one of its layers */
} inspection;

/* NULL for a value from the command line. */
static const cairn_scope *scope_of(const inspection *in, const cairn_config *value) {
    const cairn_config *position = cairn_config_child(in->positions, value->origin.source);
    return position ? in->layers->at[position->integer].scope : NULL;
}

static bool includes(const cairn_scope *outer, const cairn_scope *inner) {
    while (inner && inner != outer)
        inner = inner->parent;
    return inner;
}

static bool are_siblings(const cairn_scope *a, const cairn_scope *b) {
    return *a->group && *b->group && !cairn_path_within(a->group, b->group, '/') &&
           !cairn_path_within(b->group, a->group, '/') && !includes(a, b) && !includes(b, a);
}

/* Defaults are there to be replaced, and an experiment or a file that is chosen by ${...} is there to replace. A
 * user's value that a shipped file replaces is news to the user, however that file was chosen. */
static bool is_meant(const inspection *in, const cairn_scope *earlier, const cairn_scope *later) {
    const cairn_search_path *search = &in->composition->search;
    for (const cairn_scope *s = later; s; s = s->parent)
        if (cairn_path_within(s->group, "experiment", '/'))
            return true;
    return cairn_search_ships(search, earlier->file) || cairn_has_suffix(earlier->file, "/default.yaml") ||
           (later->interpolated && !cairn_search_ships(search, later->file));
}

static void inspect(const inspection *in, const cairn_config *node) {
    for (int i = 0; node->kind == CAIRN_CONFIG_MAP && i < node->items.count; i++)
        inspect(in, node->items.at[i]);
    const cairn_config *lost = node->replaced;
    while (lost && cairn_config_alike(lost, node))
        lost = lost->replaced;
    if (in->composition->warnings.count == CAIRN_MAX_WARNINGS || !lost || lost->kind == CAIRN_CONFIG_NULL ||
        lost->kind == CAIRN_CONFIG_MISSING)
        return;
    const cairn_scope *earlier = scope_of(in, lost), *later = scope_of(in, node);
    if (!earlier || !later || !are_siblings(earlier, later) || is_meant(in, earlier, later))
        return;
    const char *key = cairn_config_path(in->arena, node);
    if (!cairn_overrides_find(&in->composition->overrides, key)) /* hydra.sweeper.params has some from a file */
        cairn_composition_warn(in->arena, in->composition, node->origin,
                               "%s=%.100s replaces %.100s from %s:%d\n  both groups set it, and %s is merged after %s",
                               key, cairn_value_text(in->arena, node), cairn_value_text(in->arena, lost),
                               lost->origin.source, lost->origin.line, later->group, earlier->group);
}

void cairn_warn_of_siblings(cairn_arena *arena, cairn_composition *composition, const cairn_layers *layers) {
    cairn_origin origin = composition->root->origin;
    inspection in = {arena, composition, layers, cairn_config_new(arena, CAIRN_CONFIG_MAP, origin)};
    for (int i = 0; i < layers->count; i++)
        cairn_config_put(arena, in.positions, layers->at[i].scope->file, cairn_config_int(arena, i, origin));
    inspect(&in, composition->root);
}
