/* The syntax of an override's value and of text with ${...}. They share lists, maps, quotes and escapes. */
#pragma once

#include "runner/config/node.h"

/* What a backslash makes part of a word without quotes. */
#define CAIRN_ESCAPABLE "\\()[]{}:=, \t"

typedef enum {
    CAIRN_EXPRESSION_VALUE,     /* the scalar `value` */
    CAIRN_EXPRESSION_LIST,      /* [parts] */
    CAIRN_EXPRESSION_MAP,       /* {parts}, each with its `key` */
    CAIRN_EXPRESSION_FUNCTION,  /* name(parts), only in an override; a part passed by name has a `key` */
    CAIRN_EXPRESSION_TEXT,      /* its parts, joined */
    CAIRN_EXPRESSION_REFERENCE, /* ${..a.b}: `dots` leading dots, then a part for each key */
    CAIRN_EXPRESSION_RESOLVER,  /* ${name:parts} */
} cairn_expression_kind;

typedef struct cairn_expression cairn_expression;
struct cairn_expression {
    cairn_expression_kind kind;
    const cairn_config *value, *key;
    const cairn_expression *name;
    int dots;
    CAIRN_LIST(const cairn_expression *) parts;
};

/* Turns TEXT that holds ${ into a TEMPLATE, or refuses its syntax. Any other node stays as it is. */
bool cairn_interpolate(cairn_arena *arena, cairn_config *node, cairn_error *error);

/* What follows an override's "=": a LIST of its comma-separated values, of which a sweep has several. Interpolations
 * are left for later, as TEMPLATE values. */
const cairn_expression *cairn_parse_override_values(cairn_arena *arena, const char *text, cairn_origin origin,
                                                    cairn_error *error);

/* Text read as one argument of a resolver, and as the inside of a reference. */
const cairn_expression *cairn_parse_argument(cairn_arena *arena, const char *text, cairn_origin origin,
                                             cairn_error *error);
const cairn_expression *cairn_parse_reference(cairn_arena *arena, const char *text, cairn_origin origin,
                                              cairn_error *error);
