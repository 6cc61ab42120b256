/* A config is a tree of values in an arena. Every value knows its key, its parent and where it came from. */
#pragma once

#include "core/arena.h"

#include <stdint.h>

/* Limits of one file, and of a config after each of composing and resolving. Each value counts as CAIRN_CONFIG_OVERHEAD
 * bytes plus its key and text. */
enum { CAIRN_CONFIG_MAX_DEPTH = 64, CAIRN_CONFIG_MAX_BYTES = 16 << 20, CAIRN_CONFIG_OVERHEAD = 64 };

/* A file and a line in it, or, with line 0, a description such as "argument optimizer.lr=1". */
typedef struct {
    const char *source;
    int line;
} cairn_origin;

typedef enum {
    CAIRN_CONFIG_NULL,
    CAIRN_CONFIG_MISSING, /* ??? */
    CAIRN_CONFIG_BOOL,
    CAIRN_CONFIG_INT,
    CAIRN_CONFIG_FLOAT,
    CAIRN_CONFIG_TEXT,     /* final: a ${ in it means nothing */
    CAIRN_CONFIG_TEMPLATE, /* text with ${...}; a resolved config has none */
    CAIRN_CONFIG_LIST,
    CAIRN_CONFIG_MAP,
} cairn_config_kind;

/* Read it freely; change a list or a map only through the functions below. */
typedef struct cairn_config cairn_config;
struct cairn_config {
    cairn_config_kind kind;
    bool truth;
    bool required; /* of NULL: a later file has ??? for it, at `origin` */
    union {
        int64_t integer;
        double real;
    };
    const char *spelling;                      /* of an INT or FLOAT that was read from a word */
    const char *text;                          /* of TEXT and TEMPLATE */
    const struct cairn_expression *expression; /* of TEMPLATE */
    CAIRN_LIST(cairn_config *) items;          /* of LIST and MAP, in order */
    cairn_config *index;                       /* of MAP: its items again, as a hash trie */
    cairn_origin origin;
    const cairn_config *replaced; /* the value that a merge or an override put this one in place of */

    struct cairn_config_place {
        cairn_config *parent;
        const char *key; /* in a map */
        bool typed_key;  /* the key is a number or a boolean, not text that looks like one */
        cairn_config *branch[2];
    } place;
};

/* New values. Text is not copied, here or anywhere in this folder: it must live as long as the tree. */
cairn_config *cairn_config_new(cairn_arena *arena, cairn_config_kind kind, cairn_origin origin);
cairn_config *cairn_config_bool(cairn_arena *arena, bool truth, cairn_origin origin);
cairn_config *cairn_config_int(cairn_arena *arena, int64_t integer, cairn_origin origin);
cairn_config *cairn_config_float(cairn_arena *arena, double real, cairn_origin origin);
cairn_config *cairn_config_text(cairn_arena *arena, const char *text, cairn_origin origin);

bool cairn_config_is_container(const cairn_config *node);
bool cairn_config_is_number(const cairn_config *node);
double cairn_config_number(const cairn_config *node); /* of an INT or a FLOAT */

/* A map's item by key or a list's by index. NULL if there is none, or if `node` is NULL or a scalar. */
cairn_config *cairn_config_child(const cairn_config *node, const char *key);

/* The same along a dotted path: "dataset.crop.0". */
cairn_config *cairn_config_get(const cairn_config *node, const char *path);

/* These four move `value` into the tree, so it must not be in one already. A key that exists keeps its position. `put`
 * and `set` return the node that now holds the value. `set` makes a map of whatever else lies along its path. */
void cairn_config_append(cairn_arena *arena, cairn_config *list, cairn_config *value);
cairn_config *cairn_config_put(cairn_arena *arena, cairn_config *map, const char *key, cairn_config *value);
cairn_config *cairn_config_set(cairn_arena *arena, cairn_config *root, const char *path, cairn_config *value);
void cairn_config_replace(cairn_config *node, const cairn_config *value);

/* Appends to a list, or puts into a map under the key that `like` has in its own. */
cairn_config *cairn_config_adopt(cairn_arena *arena, cairn_config *parent, const cairn_config *like,
                                 cairn_config *value);

/* Takes the value at a dotted path out of the tree and returns it, or NULL if there is none. */
cairn_config *cairn_config_remove(cairn_config *root, const char *path);

cairn_config *cairn_config_copy(cairn_arena *arena, const cairn_config *node);

/* Kinds and values agree; origins and the order of keys do not matter, and NaN equals NaN. */
bool cairn_config_equal(const cairn_config *a, const cairn_config *b);

/* The same, but 1 is 1.0 as well. */
bool cairn_config_alike(const cairn_config *a, const cairn_config *b);

/* The key of a map's item as a value: text, a number or a boolean. */
cairn_config cairn_config_key(const cairn_config *item);

/* The node's full key, "optimizer.betas.1"; "" for a root. */
const char *cairn_config_path(cairn_arena *arena, const cairn_config *node);

/* Joins two parts of a path, either of which may be empty. */
const char *cairn_config_join(cairn_arena *arena, const char *first, char separator, const char *second);

/* Whether `path` is `outer`, or lies under it. */
bool cairn_path_within(const char *path, const char *outer, char separator);

/* The full key of the item of `map` that `key` may be a misspelling of, or NULL. */
const char *cairn_config_suggest(cairn_arena *arena, const cairn_config *map, const char *key);

/* The full key of an item called `name` in a top-level map of the tree that has `node`, or NULL: optimizer.lr for lr.
 */
const char *cairn_config_in_sections(cairn_arena *arena, const cairn_config *node, const char *name);

/* "a list", "an integer": for messages. */
const char *cairn_config_kind_name(const cairn_config *node);

/* "configs/train.yaml:4", "argument optimizer.lr=1". */
const char *cairn_origin_text(cairn_arena *arena, cairn_origin origin);

/* Refuses with the origin in front of the message: "configs/train.yaml:4: ...". It is false. */
void cairn_origin_error(cairn_error *error, cairn_origin origin, const char *format, ...) CAIRN_PRINTF(3, 4);
#define cairn_refuse_at(error, origin, ...) (cairn_origin_error(error, origin, __VA_ARGS__), cairn_false())

/* Adds `bytes`, or the size of `node` placed `depth` levels down, to `*used`, and refuses past the limits. */
bool cairn_config_spend(size_t *used, size_t bytes, cairn_origin origin, cairn_error *error);
bool cairn_config_admit(size_t *used, const cairn_config *node, int depth, cairn_origin origin, cairn_error *error);
bool cairn_config_check_depth(int depth, cairn_origin origin, cairn_error *error);
