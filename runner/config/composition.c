/* What is asked of a config once it is composed. */
#include "runner/config/compose.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const cairn_config *cairn_composition_find(const cairn_composition *composition, const char *key) {
    if (!cairn_path_within(key, "hydra", '.'))
        return cairn_config_get(composition->root, key);
    const char *dot = strchr(key, '.');
    return dot ? cairn_config_get(composition->hydra, dot + 1) : composition->hydra;
}

cairn_resolver cairn_composition_resolver(cairn_arena *arena, const cairn_composition *composition,
                                          cairn_error *error) {
    return (cairn_resolver){.arena = arena,
                            .error = error,
                            .hydra = composition->hydra,
                            .now = composition->now,
                            .referenced = composition->referenced};
}

bool cairn_composition_resolve(cairn_arena *arena, cairn_composition *composition, cairn_error *error) {
    cairn_resolver r = cairn_composition_resolver(arena, composition, error);
    cairn_config *resolved = cairn_resolve(&r, composition->root);
    if (!resolved)
        return false;
    composition->root = resolved;
    composition->hydra->place.parent = resolved;
    return true;
}

static const cairn_config *first_unread(cairn_arena *arena, const cairn_config *referenced, const cairn_config *node) {
    if (cairn_config_child(referenced, cairn_config_path(arena, node)))
        return NULL;
    const cairn_config *unread = node->kind == CAIRN_CONFIG_MAP && node->items.count ? NULL : node;
    for (int i = 0; !unread && i < node->items.count; i++)
        unread = first_unread(arena, referenced, node->items.at[i]);
    return unread;
}

const cairn_config *cairn_composition_unread(cairn_arena *arena, const cairn_composition *composition,
                                             const cairn_config *node) {
    static const char *const settings[] = {"run.dir", "sweep.dir", "sweep.subdir", "launcher", "sweeper"};
    cairn_config *value;
    for (int i = 0; i < CAIRN_COUNT(settings) && first_unread(arena, composition->referenced, node); i++)
        cairn_composition_setting(arena, composition, settings[i], &value, &(cairn_error){0});
    return first_unread(arena, composition->referenced, node);
}

void cairn_composition_warn(cairn_arena *arena, cairn_composition *composition, cairn_origin origin, const char *format,
                            ...) {
    if (composition->warnings.count == CAIRN_MAX_WARNINGS)
        return;
    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    CAIRN_PUSH(arena, &composition->warnings,
               cairn_arena_printf(arena, "%s: %s", cairn_origin_text(arena, origin), message));
}
