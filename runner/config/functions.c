#include "runner/config/functions.h"

#include "core/suggest.h"
#include "runner/config/print.h"
#include "runner/config/scalar.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    cairn_arena *arena;
    cairn_origin origin;
    cairn_error *error;
} evaluation;

/* A cast gives NULL for a scalar that it cannot convert. */
typedef cairn_config *cast_function(cairn_arena *arena, const cairn_config *scalar);

/* Text is read as a number first, and a boolean counts as 0 or 1. */
static cairn_config *as_number(cairn_arena *arena, const cairn_config *scalar) {
    if (scalar->kind == CAIRN_CONFIG_BOOL)
        return cairn_config_int(arena, scalar->truth, scalar->origin);
    cairn_error too_large = {0};
    cairn_config *number = scalar->text
                               ? cairn_scalar(arena, CAIRN_WORDS_OVERRIDE, scalar->text, scalar->origin, &too_large)
                               : cairn_config_copy(arena, scalar);
    return number && cairn_config_is_number(number) ? number : NULL;
}

static cairn_config *cast_int(cairn_arena *arena, const cairn_config *scalar) {
    cairn_config *number = as_number(arena, scalar);
    if (!number || number->kind == CAIRN_CONFIG_INT)
        return number;
    bool fits = !scalar->text && fabs(number->real) < 0x1p63;
    return fits ? cairn_config_int(arena, (int64_t)number->real, scalar->origin) : NULL;
}

static cairn_config *cast_float(cairn_arena *arena, const cairn_config *scalar) {
    const cairn_config *number = as_number(arena, scalar);
    return number ? cairn_config_float(arena, cairn_config_number(number), scalar->origin) : NULL;
}

static cairn_config *cast_str(cairn_arena *arena, const cairn_config *scalar) {
    if (scalar->text)
        return cairn_config_copy(arena, scalar);
    const char *text = (scalar->kind == CAIRN_CONFIG_BOOL ? cairn_config_json : cairn_config_str)(arena, scalar);
    return cairn_config_text(arena, text, scalar->origin);
}

static cairn_config *cast_bool(cairn_arena *arena, const cairn_config *scalar) {
    if (scalar->text) {
        bool truth = !strcasecmp(scalar->text, "true");
        return truth || !strcasecmp(scalar->text, "false") ? cairn_config_bool(arena, truth, scalar->origin) : NULL;
    }
    const cairn_config *number = as_number(arena, scalar);
    return number ? cairn_config_bool(arena, cairn_config_number(number) != 0, scalar->origin) : NULL;
}

static bool cast_in_place(const evaluation *e, cairn_config *node, const char *name, cast_function *cast) {
    bool ok = true;
    for (int i = 0; ok && i < node->items.count; i++)
        ok = cast_in_place(e, node->items.at[i], name, cast);
    if (cairn_config_is_container(node))
        return ok;
    const cairn_config *result = cast(e->arena, node);
    if (!result)
        return cairn_refuse_at(e->error, e->origin, "%s() cannot convert %s", name, cairn_config_json(e->arena, node));
    cairn_config_replace(node, result);
    return true;
}

static int compare(const void *first, const void *second, void *direction) {
    const cairn_config *a = *(cairn_config *const *)first, *b = *(cairn_config *const *)second;
    int order =
        a->text ? strcmp(a->text, b->text)
                : (cairn_config_number(a) > cairn_config_number(b)) - (cairn_config_number(a) < cairn_config_number(b));
    return *(int *)direction * order;
}

static bool sort_in_place(const evaluation *e, cairn_config *list, const cairn_config *reverse) {
    if (reverse && reverse->kind != CAIRN_CONFIG_BOOL)
        return cairn_refuse_at(e->error, e->origin, "sort() takes reverse=true or reverse=false");
    for (int i = 0; i < list->items.count; i++) {
        const cairn_config *item = list->items.at[i];
        if (list->items.at[0]->text ? !item->text : !cairn_config_is_number(item))
            return cairn_refuse_at(e->error, e->origin, "sort() takes a list of only numbers or only text");
    }
    int direction = reverse && reverse->truth ? -1 : 1;
    if (list->kind == CAIRN_CONFIG_LIST && list->items.count)
        qsort_r(list->items.at, (size_t)list->items.count, sizeof(cairn_config *), compare, &direction);
    return true;
}

static const struct {
    const char *name;
    const char *parameter; /* the name of its one argument; NULL if it makes a sweep */
    cast_function *cast;
} functions[] = {
    {"int", "value", cast_int}, {"float", "value", cast_float},
    {"str", "value", cast_str}, {"bool", "value", cast_bool},
    {"sort", "list", NULL},     {"choice", NULL, NULL},
    {"range", NULL, NULL},      {"interval", NULL, NULL},
    {"glob", NULL, NULL},       {"shuffle", NULL, NULL},
    {"tag", NULL, NULL},
};

static int find_function(const evaluation *e, const char *name) {
    cairn_suggestion suggestion = {.word = name};
    for (int i = 0; i < CAIRN_COUNT(functions); i++) {
        if (!strcmp(functions[i].name, name))
            return i;
        cairn_suggest(&suggestion, functions[i].name);
    }
    cairn_origin_error(e->error, e->origin, "%s() is not a function", name);
    if (suggestion.best)
        cairn_error_advise(e->error, "did you mean %s()?", suggestion.best);
    cairn_error_advise(e->error, "text with parentheses needs quotes: \"key='a(b)'\"");
    return -1;
}

static bool refuse_sweep(cairn_origin origin, cairn_error *error) {
    cairn_origin_error(error, origin, "this is a sweep over several values, and Cairn runs one job at a time");
    cairn_error_advise(error, "a list is written key=[1,2], and text with a comma \"key='a,b'\"");
    return false;
}

static cairn_config *evaluate(const evaluation *e, const cairn_expression *expression);

static cairn_config *call(const evaluation *e, const cairn_expression *expression) {
    const char *name = expression->name->value->text;
    int found = find_function(e, name);
    if (found < 0 || (!functions[found].parameter && !refuse_sweep(e->origin, e->error)))
        return NULL;
    cast_function *cast = functions[found].cast;
    cairn_config *subject = NULL, *reverse = NULL;
    for (int i = 0; i < expression->parts.count; i++) {
        const cairn_config *key = expression->parts.at[i]->key;
        bool is_reverse = key && !cast && !strcmp(key->text, "reverse");
        cairn_config **argument = is_reverse ? &reverse : &subject;
        if (key && !is_reverse && strcmp(key->text, functions[found].parameter))
            cairn_origin_error(e->error, e->origin, "%s() has no parameter %s", name, key->text);
        else if (*argument)
            refuse_sweep(e->origin, e->error);
        else if ((*argument = evaluate(e, expression->parts.at[i])))
            continue;
        return NULL;
    }
    bool ok = !subject ? cairn_refuse_at(e->error, e->origin, "%s() needs a value", name)
              : cast   ? cast_in_place(e, subject, name, cast)
                       : sort_in_place(e, subject, reverse);
    return ok ? subject : NULL;
}

static cairn_config *evaluate(const evaluation *e, const cairn_expression *expression) {
    if (expression->kind == CAIRN_EXPRESSION_VALUE)
        return cairn_config_copy(e->arena, expression->value);
    if (expression->kind == CAIRN_EXPRESSION_FUNCTION)
        return call(e, expression);
    bool map = expression->kind == CAIRN_EXPRESSION_MAP;
    cairn_config *whole = cairn_config_new(e->arena, map ? CAIRN_CONFIG_MAP : CAIRN_CONFIG_LIST, e->origin);
    for (int i = 0; i < expression->parts.count; i++) {
        cairn_config *item = evaluate(e, expression->parts.at[i]);
        if (!item || (map && !cairn_scalar_put(e->arena, whole, expression->parts.at[i]->key, item, e->error)))
            return NULL;
        if (!map)
            cairn_config_append(e->arena, whole, item);
    }
    return whole;
}

cairn_config *cairn_override_value(cairn_arena *arena, const cairn_expression *values, cairn_origin origin,
                                   cairn_error *error) {
    if (!values->parts.count)
        return cairn_config_text(arena, "", origin);
    if (values->parts.count > 1 && !refuse_sweep(origin, error))
        return NULL;
    return evaluate(&(evaluation){arena, origin, error}, values->parts.at[0]);
}
