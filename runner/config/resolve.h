/* Gives ${...} its value. The tree that is read never changes. Every failure is a refusal; a cycle is shown as a chain.
 */
#pragma once

#include "runner/config/syntax.h"

#include <time.h>

/* How far one value may lead through others, counting the lists and maps around them. */
enum { CAIRN_RESOLVE_MAX_CHAIN = 256 };

/* Start it as {.arena = ..., .error = ...}, with `hydra` if there is one. */
typedef struct {
    cairn_arena *arena;
    cairn_error *error;
    const cairn_config *hydra; /* what ${hydra:...} reads */
    struct timespec now;       /* of every ${now:...} */
    cairn_config *referenced;  /* if not NULL, a map that gains the full key of whatever a reference reads */
    size_t used;
    int depth, length;
    const cairn_config *chain[CAIRN_RESOLVE_MAX_CHAIN]; /* the values that are under way */
} cairn_resolver;

/* A new tree without a TEMPLATE. */
cairn_config *cairn_resolve(cairn_resolver *r, const cairn_config *node);

/* What a TEMPLATE stands for, which may be a list or map that holds further ones. Any other node is itself. */
const cairn_config *cairn_resolve_shallow(cairn_resolver *r, const cairn_config *node);

/* For the resolvers. `from` is the TEMPLATE in which the expression stands. */

const cairn_config *cairn_resolve_expression(cairn_resolver *r, const cairn_config *from,
                                             const cairn_expression *expression);

/* Follows the dotted `key`, from `root` or, if that is NULL, as a reference does. Where it leads nowhere, the result is
 * `fallback`, or a refusal if that is NULL. */
const cairn_config *cairn_resolve_key(cairn_resolver *r, const cairn_config *from, const cairn_config *root,
                                      const char *key, const cairn_config *fallback);

/* Refuses with the origin and key of `from`, and returns NULL. */
void *cairn_resolve_refuse(cairn_resolver *r, const cairn_config *from, const char *format, ...) CAIRN_PRINTF(3, 4);

/* Calls the resolver `name`, as in ${name:arguments}. Defined in resolvers.c. */
const cairn_config *cairn_resolver_call(cairn_resolver *r, const cairn_config *from, const char *name,
                                        const cairn_config *const *arguments, int count);
