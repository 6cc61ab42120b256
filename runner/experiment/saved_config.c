#include "runner/experiment/saved_config.h"

#include "runner/config/option.h"
#include "runner/config/override.h"
#include "runner/experiment/sections.h"

#include <string.h>

bool cairn_is_default(cairn_arena *arena, const cairn_config *node) {
    const cairn_option *option = cairn_option_in(node->place.parent, node->place.key);
    if (option && !option->kinds)
        return cairn_config_alike(node, cairn_option_preset(arena, option));
    if (node->kind != CAIRN_CONFIG_MAP) /* a list at the root has no table, and is empty by default */
        return node->kind == CAIRN_CONFIG_LIST && !node->items.count;
    for (int i = 0; i < node->items.count; i++) {
        const cairn_config *item = node->items.at[i];
        bool names_default_kind = option && item->text && !strcmp(item->place.key, CAIRN_TARGET) &&
                                  cairn_registry_find(option->kinds, item->text) == option->kinds->members[0];
        if (!names_default_kind && !cairn_is_default(arena, item))
            return false;
    }
    return true;
}

static void compare(cairn_arena *arena, const cairn_config *before, const cairn_config *after, cairn_changes *changes) {
    if (!before || !after || before->kind != CAIRN_CONFIG_MAP || after->kind != CAIRN_CONFIG_MAP) {
        const cairn_config *either = after ? after : before;
        if (either && !(before && after ? cairn_config_equal(before, after) : cairn_is_default(arena, either)))
            CAIRN_PUSH(arena, changes, (cairn_change){cairn_config_path(arena, either), before, after});
        return;
    }
    for (int i = 0; i < after->items.count; i++)
        compare(arena, cairn_config_child(before, after->items.at[i]->place.key), after->items.at[i], changes);
    for (int i = 0; i < before->items.count; i++)
        if (!cairn_config_child(after, before->items.at[i]->place.key))
            compare(arena, before->items.at[i], NULL, changes);
}

cairn_changes cairn_saved_changes(cairn_arena *arena, const cairn_config *before, const cairn_config *after) {
    cairn_changes changes = {0};
    compare(arena, before, after, &changes);
    return changes;
}

static void add_option(cairn_arena *arena, cairn_config *root, const char *key) {
    const char *dot = strrchr(key, '.');
    if (!dot || cairn_config_get(root, key))
        return;
    const cairn_config *map = cairn_config_get(root, cairn_arena_printf(arena, "%.*s", (int)(dot - key), key));
    const cairn_option *option = map && map->kind == CAIRN_CONFIG_MAP ? cairn_option_in(map, dot + 1) : NULL;
    if (option)
        cairn_config_set(arena, root, key, cairn_option_preset(arena, option));
}

cairn_config *cairn_saved_extend(cairn_arena *arena, const cairn_config *saved, cairn_names arguments) {
    cairn_config *root = cairn_config_copy(arena, saved);
    cairn_overrides overrides;
    if (cairn_overrides_parse(arena, arguments, &overrides, &(cairn_error){0})) /* composing reports a fault */
        for (int i = 0; i < overrides.count; i++)
            if (overrides.at[i].action == CAIRN_OVERRIDE_CHANGE)
                add_option(arena, root, overrides.at[i].key);
    return root;
}
