#include "runner/config/node.h"

#include "core/random.h"
#include "core/suggest.h"
#include "runner/config/text.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cairn_config *cairn_config_new(cairn_arena *arena, cairn_config_kind kind, cairn_origin origin) {
    cairn_config *node = CAIRN_NEW(arena, cairn_config, 1);
    node->kind = kind;
    node->origin = origin;
    return node;
}

cairn_config *cairn_config_bool(cairn_arena *arena, bool truth, cairn_origin origin) {
    cairn_config *node = cairn_config_new(arena, CAIRN_CONFIG_BOOL, origin);
    node->truth = truth;
    return node;
}

cairn_config *cairn_config_int(cairn_arena *arena, int64_t integer, cairn_origin origin) {
    cairn_config *node = cairn_config_new(arena, CAIRN_CONFIG_INT, origin);
    node->integer = integer;
    return node;
}

cairn_config *cairn_config_float(cairn_arena *arena, double real, cairn_origin origin) {
    cairn_config *node = cairn_config_new(arena, CAIRN_CONFIG_FLOAT, origin);
    node->real = real;
    return node;
}

cairn_config *cairn_config_text(cairn_arena *arena, const char *text, cairn_origin origin) {
    if (!strcmp(text, "???"))
        return cairn_config_new(arena, CAIRN_CONFIG_MISSING, origin);
    cairn_config *node = cairn_config_new(arena, CAIRN_CONFIG_TEXT, origin);
    node->text = text;
    return node;
}

bool cairn_config_is_container(const cairn_config *node) {
    return node->kind == CAIRN_CONFIG_LIST || node->kind == CAIRN_CONFIG_MAP;
}

bool cairn_config_is_number(const cairn_config *node) {
    return node->kind == CAIRN_CONFIG_INT || node->kind == CAIRN_CONFIG_FLOAT;
}

double cairn_config_number(const cairn_config *node) {
    return node->kind == CAIRN_CONFIG_INT ? (double)node->integer : node->real;
}

/* The link in a map's trie that holds the key, or would. Each bit of the key's hash picks a branch. */
static cairn_config **find_link(cairn_config **link, const char *key, size_t length) {
    uint64_t hash = cairn_hash(key, length);
    for (; *link && (strncmp((*link)->place.key, key, length) || (*link)->place.key[length]); hash >>= 1)
        link = &(*link)->place.branch[hash & 1];
    return link;
}

static cairn_config *find_child(const cairn_config *node, const char *key, size_t length) {
    if (node && node->kind == CAIRN_CONFIG_MAP) {
        cairn_config *index = node->index;
        return *find_link(&index, key, length);
    }
    if (!node || !length || strspn(key, "0123456789") != length)
        return NULL;
    long long position = strtoll(key, NULL, 10);
    return position < node->items.count ? node->items.at[position] : NULL;
}

cairn_config *cairn_config_child(const cairn_config *node, const char *key) {
    return find_child(node, key, strlen(key));
}

cairn_config *cairn_config_get(const cairn_config *node, const char *path) {
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1)
        node = find_child(node, path, (size_t)(dot - path));
    return cairn_config_child(node, path);
}

void cairn_config_append(cairn_arena *arena, cairn_config *list, cairn_config *value) {
    value->place = (struct cairn_config_place){.parent = list};
    CAIRN_PUSH(arena, &list->items, value);
}

static void index_item(cairn_config *map, cairn_config *item) {
    item->place.branch[0] = item->place.branch[1] = NULL;
    *find_link(&map->index, item->place.key, strlen(item->place.key)) = item;
}

cairn_config *cairn_config_put(cairn_arena *arena, cairn_config *map, const char *key, cairn_config *value) {
    cairn_config *existing = cairn_config_child(map, key);
    if (existing) {
        cairn_config_replace(existing, value);
        return existing;
    }
    assert(map->kind == CAIRN_CONFIG_MAP);
    cairn_config_append(arena, map, value);
    value->place.key = key;
    index_item(map, value);
    return value;
}

cairn_config *cairn_config_set(cairn_arena *arena, cairn_config *root, const char *path, cairn_config *value) {
    cairn_config *node = root;
    while (*path) {
        size_t length = strcspn(path, ".");
        cairn_config *child = find_child(node, path, length);
        if (!child && node->kind != CAIRN_CONFIG_MAP)
            cairn_config_replace(node, cairn_config_new(arena, CAIRN_CONFIG_MAP, value->origin));
        node = child ? child
                     : cairn_config_put(arena, node, cairn_arena_printf(arena, "%.*s", (int)length, path),
                                        cairn_config_new(arena, CAIRN_CONFIG_NULL, value->origin));
        path += length + (path[length] == '.');
    }
    cairn_config_replace(node, value);
    return node;
}

void cairn_config_replace(cairn_config *node, const cairn_config *value) {
    struct cairn_config_place place = node->place;
    *node = *value;
    node->place = place;
    for (int i = 0; i < node->items.count; i++)
        node->items.at[i]->place.parent = node;
}

static int position_of(const cairn_config *node) {
    int position = 0;
    while (node->place.parent->items.at[position] != node)
        position++;
    return position;
}

cairn_config *cairn_config_remove(cairn_config *root, const char *path) {
    cairn_config *node = cairn_config_get(root, path);
    if (!node)
        return NULL;
    cairn_config *parent = node->place.parent;
    for (int i = position_of(node) + 1; i < parent->items.count; i++)
        parent->items.at[i - 1] = parent->items.at[i];
    parent->items.count--;
    parent->index = NULL;
    for (int i = 0; parent->kind == CAIRN_CONFIG_MAP && i < parent->items.count; i++)
        index_item(parent, parent->items.at[i]);
    node->place = (struct cairn_config_place){0};
    return node;
}

cairn_config *cairn_config_adopt(cairn_arena *arena, cairn_config *parent, const cairn_config *like,
                                 cairn_config *value) {
    if (parent->kind == CAIRN_CONFIG_LIST) {
        cairn_config_append(arena, parent, value);
        return value;
    }
    cairn_config *item = cairn_config_put(arena, parent, like->place.key, value);
    item->place.typed_key = like->place.typed_key;
    return item;
}

cairn_config *cairn_config_copy(cairn_arena *arena, const cairn_config *node) {
    cairn_config *copy = cairn_config_new(arena, node->kind, node->origin);
    if (!cairn_config_is_container(node))
        cairn_config_replace(copy, node);
    copy->replaced = NULL;
    for (int i = 0; i < node->items.count; i++)
        cairn_config_adopt(arena, copy, node->items.at[i], cairn_config_copy(arena, node->items.at[i]));
    return copy;
}

static bool items_equal(const cairn_config *a, const cairn_config *b) {
    bool equal = a->items.count == b->items.count;
    for (int i = 0; equal && i < a->items.count; i++) {
        const cairn_config *item = a->items.at[i];
        const cairn_config *other = item->place.key ? cairn_config_child(b, item->place.key) : b->items.at[i];
        equal = other && item->place.typed_key == other->place.typed_key && cairn_config_equal(item, other);
    }
    return equal;
}

bool cairn_config_equal(const cairn_config *a, const cairn_config *b) {
    if (a->kind != b->kind)
        return false;
    switch (a->kind) {
    case CAIRN_CONFIG_BOOL:
        return a->truth == b->truth;
    case CAIRN_CONFIG_INT:
        return a->integer == b->integer;
    case CAIRN_CONFIG_FLOAT:
        return a->real == b->real || (isnan(a->real) && isnan(b->real));
    case CAIRN_CONFIG_TEXT:
    case CAIRN_CONFIG_TEMPLATE:
        return !strcmp(a->text, b->text);
    default:
        return items_equal(a, b);
    }
}

bool cairn_config_alike(const cairn_config *a, const cairn_config *b) {
    return cairn_config_equal(a, b) || (a->kind != b->kind && cairn_config_is_number(a) && cairn_config_is_number(b) &&
                                        cairn_config_number(a) == cairn_config_number(b));
}

cairn_config cairn_config_key(const cairn_config *item) {
    const char *key = item->place.key;
    if (!item->place.typed_key)
        return (cairn_config){.kind = CAIRN_CONFIG_TEXT, .text = key, .origin = item->origin};
    if (*key == 't' || *key == 'f')
        return (cairn_config){.kind = CAIRN_CONFIG_BOOL, .truth = *key == 't', .origin = item->origin};
    if (strpbrk(key, ".eIN")) /* 0.5, 1e-05, Infinity, NaN */
        return (cairn_config){.kind = CAIRN_CONFIG_FLOAT, .real = strtod(key, NULL), .origin = item->origin};
    return (cairn_config){.kind = CAIRN_CONFIG_INT, .integer = strtoll(key, NULL, 10), .origin = item->origin};
}

const char *cairn_config_join(cairn_arena *arena, const char *first, char separator, const char *second) {
    if (!*first || !*second)
        return *first ? first : second;
    return cairn_arena_printf(arena, "%s%c%s", first, separator, second);
}

bool cairn_path_within(const char *path, const char *outer, char separator) {
    size_t length = strlen(outer);
    return !strncmp(path, outer, length) && (!path[length] || path[length] == separator);
}

static void add_path(cairn_arena *arena, cairn_text *path, const cairn_config *node) {
    if (!node->place.parent)
        return;
    add_path(arena, path, node->place.parent);
    cairn_text_add(arena, path, path->length ? "." : "");
    cairn_text_add(arena, path, node->place.key ? node->place.key : cairn_arena_printf(arena, "%d", position_of(node)));
}

const char *cairn_config_path(cairn_arena *arena, const cairn_config *node) {
    cairn_text path = {0};
    add_path(arena, &path, node);
    return cairn_text_take(&path);
}

const char *cairn_config_kind_name(const cairn_config *node) {
    static const char *const names[] = {
        [CAIRN_CONFIG_NULL] = "null",
        [CAIRN_CONFIG_MISSING] = "???",
        [CAIRN_CONFIG_BOOL] = "a boolean",
        [CAIRN_CONFIG_INT] = "an integer",
        [CAIRN_CONFIG_FLOAT] = "a float",
        [CAIRN_CONFIG_TEXT] = "text",
        [CAIRN_CONFIG_TEMPLATE] = "an interpolation",
        [CAIRN_CONFIG_LIST] = "a list",
        [CAIRN_CONFIG_MAP] = "a map",
    };
    return names[node->kind];
}

const char *cairn_config_suggest(cairn_arena *arena, const cairn_config *map, const char *key) {
    cairn_suggestion suggestion = {.word = key};
    for (int i = 0; map->kind == CAIRN_CONFIG_MAP && i < map->items.count; i++)
        cairn_suggest(&suggestion, map->items.at[i]->place.key);
    return suggestion.best ? cairn_config_path(arena, cairn_config_child(map, suggestion.best)) : NULL;
}

const char *cairn_config_in_sections(cairn_arena *arena, const cairn_config *node, const char *name) {
    while (node->place.parent)
        node = node->place.parent;
    for (int i = 0; i < node->items.count; i++) {
        const cairn_config *section = node->items.at[i];
        if (section->kind == CAIRN_CONFIG_MAP && cairn_config_child(section, name))
            return cairn_config_path(arena, cairn_config_child(section, name));
    }
    return NULL;
}

const char *cairn_origin_text(cairn_arena *arena, cairn_origin origin) {
    return origin.line ? cairn_arena_printf(arena, "%s:%d", origin.source, origin.line)
                       : cairn_arena_printf(arena, "%.300s", origin.source);
}

void cairn_origin_error(cairn_error *error, cairn_origin origin, const char *format, ...) {
    char message[sizeof error->message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    cairn_arena scratch = {0};
    cairn_error_set(error, CAIRN_REFUSED, "%s: %s", cairn_origin_text(&scratch, origin), message);
    cairn_arena_free(&scratch);
}

bool cairn_config_spend(size_t *used, size_t bytes, cairn_origin origin, cairn_error *error) {
    *used += bytes;
    return *used <= CAIRN_CONFIG_MAX_BYTES ||
           cairn_refuse_at(error, origin,
                           "the config grows past its limit of %d MiB, at %d bytes a value plus its text",
                           CAIRN_CONFIG_MAX_BYTES >> 20, CAIRN_CONFIG_OVERHEAD);
}

bool cairn_config_check_depth(int depth, cairn_origin origin, cairn_error *error) {
    return depth <= CAIRN_CONFIG_MAX_DEPTH ||
           cairn_refuse_at(error, origin, "values are nested past the limit of %d levels", CAIRN_CONFIG_MAX_DEPTH);
}

bool cairn_config_admit(size_t *used, const cairn_config *node, int depth, cairn_origin origin, cairn_error *error) {
    size_t text = (node->text ? strlen(node->text) : 0) + (node->place.key ? strlen(node->place.key) : 0);
    bool ok = cairn_config_check_depth(depth, origin, error) &&
              cairn_config_spend(used, CAIRN_CONFIG_OVERHEAD + text, origin, error);
    for (int i = 0; ok && i < node->items.count; i++)
        ok = cairn_config_admit(used, node->items.at[i], depth + 1, origin, error);
    return ok;
}
