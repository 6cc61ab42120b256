#include "datasets/pattern.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef struct {
    cairn_arena *arena;
    cairn_matches *matches;
    bool one_is_enough;
} search;

const char *cairn_find_entry(const char *folder, const char *name, cairn_arena *arena) {
    const char *path = cairn_arena_printf(arena, "%s/%s", folder, name);
    if (!access(path, F_OK))
        return path;
    cairn_arena scratch = {0};
    cairn_names names;
    path = NULL;
    if (cairn_list_folder(&scratch, folder, &names, &(cairn_error){0}))
        for (int i = 0; !path && i < names.count; i++)
            if (!strcasecmp(names.at[i], name))
                path = cairn_arena_printf(arena, "%s/%s", folder, names.at[i]);
    cairn_arena_free(&scratch);
    return path;
}

const char *cairn_enter_folder(const char *folder, const char *name, cairn_arena *arena) {
    const char *inner = cairn_find_entry(folder, name, arena);
    return inner && cairn_is_folder(inner) ? inner : folder;
}

const char *cairn_path_from(const char *folder, const char *path, cairn_arena *arena) {
    return *path == '/' ? path : cairn_arena_printf(arena, "%s/%s", folder, path);
}

/* The key with what the star of `part` stands for in `name`, or NULL if the name does not fit. */
static const char *extend_key(const char *key, const char *part, const char *name, cairn_arena *arena) {
    size_t before = strcspn(part, "*"), fixed = strlen(part) - 1, length = strlen(name);
    if (length <= fixed || strncasecmp(name, part, before) || !cairn_has_suffix(name, part + before + 1))
        return NULL;
    return cairn_arena_printf(arena, "%s%s%.*s", key, *key ? "/" : "", (int)(length - fixed), name + before);
}

static bool descend(const search *s, cairn_match at, const char *const *parts, cairn_error *error) {
    if (!*parts) {
        CAIRN_PUSH(s->arena, s->matches, at);
        return true;
    }
    if (!cairn_is_folder(at.path))
        return true;
    if (!strchr(*parts, '*')) {
        at.path = cairn_find_entry(at.path, *parts, s->arena);
        return !at.path || descend(s, at, parts + 1, error);
    }
    cairn_arena scratch = {0};
    cairn_names names;
    bool ok = cairn_list_folder(&scratch, at.path, &names, error);
    for (int i = 0; ok && i < names.count && !(s->one_is_enough && s->matches->count); i++) {
        const char *key = extend_key(at.key, *parts, names.at[i], s->arena);
        if (key)
            ok = descend(s, (cairn_match){cairn_arena_printf(s->arena, "%s/%s", at.path, names.at[i]), key}, parts + 1,
                         error);
    }
    cairn_arena_free(&scratch);
    return ok;
}

/* The list ends with NULL. */
static const char *const *split(const char *pattern, cairn_arena *arena) {
    cairn_names parts = {0};
    for (char *rest = cairn_arena_printf(arena, "%s", pattern); rest;)
        CAIRN_PUSH(arena, &parts, strsep(&rest, "/"));
    CAIRN_PUSH(arena, &parts, NULL);
    return parts.at;
}

bool cairn_pattern_find(const char *folder, const char *pattern, cairn_arena *arena, cairn_matches *matches,
                        cairn_error *error) {
    return descend(&(search){arena, matches, false}, (cairn_match){folder, ""}, split(pattern, arena), error);
}

bool cairn_pattern_occurs(const char *folder, const char *pattern) {
    cairn_arena arena = {0};
    cairn_matches matches = {0};
    descend(&(search){&arena, &matches, true}, (cairn_match){folder, ""}, split(pattern, &arena), &(cairn_error){0});
    cairn_arena_free(&arena);
    return matches.count > 0;
}

bool cairn_pattern_has_start(const char *folder, const char *pattern) {
    cairn_arena arena = {0};
    for (const char *const *part = split(pattern, &arena); folder && *part && !strchr(*part, '*'); part++)
        folder = cairn_find_entry(folder, *part, &arena);
    bool found = folder && cairn_is_folder(folder);
    cairn_arena_free(&arena);
    return found;
}

const char *cairn_pattern_fill(const char *pattern, const char *key, cairn_arena *arena) {
    char *text = cairn_arena_alloc(arena, strlen(pattern) + strlen(key) + 1), *end = text;
    for (; *pattern; pattern++) {
        if (*pattern != '*') {
            *end++ = *pattern;
            continue;
        }
        size_t length = strcspn(key, "/");
        end = mempcpy(end, key, length);
        key += length + (key[length] == '/');
    }
    return text;
}
