#include "runner/config/functions.h"

#include "core/suggest.h"
#include "runner/config/casts.h"
#include "runner/config/print.h"
#include "runner/config/range.h"
#include "runner/config/scalar.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PARAMETERS = 3 };

typedef struct {
    cairn_arena *arena;
    cairn_origin origin;
    size_t *used;
    cairn_error *error;
} evaluation;

typedef struct function_call function_call;

typedef struct {
    const char *name, *usage;
    bool (*apply)(const function_call *c, cairn_value_set *result);
    const char *parameters[MOST_PARAMETERS];
    bool variadic; /* its parameters are given only by name */
    cairn_cast *cast;
} function;

struct function_call {
    const evaluation *e;
    const function *function;
    const cairn_value_set *named[MOST_PARAMETERS]; /* NULL if not given */
    CAIRN_LIST(cairn_value_set) rest;              /* of a variadic function */
};

/* Arguments */

static bool misused(const function_call *c) {
    return cairn_refuse_at(c->e->error, c->e->origin, "%s() is used as %s(%s)", c->function->name, c->function->name,
                           c->function->usage);
}

static cairn_value_set empty(const evaluation *e, cairn_values_kind kind) {
    return (cairn_value_set){.kind = kind, .value = cairn_config_new(e->arena, CAIRN_CONFIG_LIST, e->origin)};
}

static bool check_single(const evaluation *e, const cairn_value_set *values) {
    return values->kind == CAIRN_VALUES_ONE ||
           cairn_refuse_at(e->error, e->origin, "%s cannot stand inside another value",
                           cairn_values_sweep(values) ? "a sweep" : "extend_list()");
}

static bool gather(const function_call *c, cairn_values_kind kind, cairn_value_set *result) {
    *result = empty(c->e, kind);
    for (int i = 0; i < c->rest.count; i++) {
        if (!check_single(c->e, &c->rest.at[i]))
            return false;
        cairn_config_append(c->e->arena, result->value, c->rest.at[i].value);
    }
    return result->value->items.count || misused(c);
}

/* What a function acts on: its one argument, or a choice of its several. */
static bool take_subject(const function_call *c, cairn_value_set *subject) {
    const cairn_value_set *named = c->named[0] ? c->named[0] : c->named[1];
    if (named && (c->rest.count || (c->named[0] && c->named[1])))
        return misused(c);
    if (!named && c->rest.count != 1)
        return gather(c, CAIRN_VALUES_CHOICE, subject);
    *subject = named ? *named : c->rest.at[0];
    return true;
}

static bool add_number(const function_call *c, const cairn_value_set *argument, cairn_value_set *result) {
    if (!argument || argument->kind != CAIRN_VALUES_ONE || !cairn_config_is_number(argument->value) ||
        !isfinite(cairn_config_number(argument->value)))
        return misused(c);
    cairn_config_append(c->e->arena, result->value, argument->value);
    return true;
}

/* Sweeps */

static bool check_bounds(const evaluation *e, const cairn_value_set *values) {
    cairn_config *const *bounds = values->value->items.at;
    if (values->kind == CAIRN_VALUES_RANGE && cairn_config_number(bounds[2]) == 0)
        return cairn_refuse_at(e->error, e->origin, "the step of a range cannot be 0");
    if (values->kind != CAIRN_VALUES_INTERVAL)
        return true;
    double start = cairn_config_number(bounds[0]), end = cairn_config_number(bounds[1]);
    if (start > end || !isfinite(end - start))
        return cairn_refuse_at(e->error, e->origin, "an interval goes from a lower number to a higher one");
    return !values->log || start > 0 || cairn_refuse_at(e->error, e->origin, "a log interval must start above 0");
}

static bool cast_in_place(const function_call *c, cairn_config *node, cairn_cast *cast) {
    bool ok = true;
    for (int i = 0; ok && i < node->items.count; i++)
        ok = cast_in_place(c, node->items.at[i], cast);
    if (cairn_config_is_container(node))
        return ok;
    const cairn_config *result = cast(c->e->arena, node);
    if (!result)
        return cairn_refuse_at(c->e->error, c->e->origin, "%s() cannot convert %s", c->function->name,
                               cairn_config_json(c->e->arena, node));
    cairn_config_replace(node, result);
    return true;
}

static bool apply_cast(const function_call *c, cairn_value_set *result) {
    cairn_cast *cast = c->function->cast;
    if (!take_subject(c, result))
        return false;
    bool bounded = result->kind == CAIRN_VALUES_RANGE || result->kind == CAIRN_VALUES_INTERVAL;
    if (result->kind == CAIRN_VALUES_GLOB || (bounded && cast != cairn_cast_int && cast != cairn_cast_float))
        return cairn_refuse_at(c->e->error, c->e->origin, "%s() cannot convert %s", c->function->name,
                               bounded ? "a range or an interval" : "a glob");
    return cast_in_place(c, result->value, cast) && check_bounds(c->e, result);
}

static bool apply_choice(const function_call *c, cairn_value_set *result) {
    return gather(c, CAIRN_VALUES_CHOICE, result);
}

static bool apply_extend_list(const function_call *c, cairn_value_set *result) {
    return gather(c, CAIRN_VALUES_EXTENSION, result);
}

static bool apply_range(const function_call *c, cairn_value_set *result) {
    cairn_value_set zero = {.value = cairn_config_int(c->e->arena, 0, c->e->origin)};
    cairn_value_set one = {.value = cairn_config_int(c->e->arena, 1, c->e->origin)};
    const cairn_value_set *start = c->named[0], *stop = c->named[1], *step = c->named[2];
    *result = empty(c->e, CAIRN_VALUES_RANGE);
    return add_number(c, start && stop ? start : &zero, result) && add_number(c, stop ? stop : start, result) &&
           add_number(c, step ? step : &one, result) && check_bounds(c->e, result);
}

static bool apply_interval(const function_call *c, cairn_value_set *result) {
    *result = empty(c->e, CAIRN_VALUES_INTERVAL);
    return add_number(c, c->named[0], result) && add_number(c, c->named[1], result) &&
           cast_in_place(c, result->value, cairn_cast_float) && check_bounds(c->e, result);
}

static bool add_patterns(const function_call *c, const cairn_value_set *argument, cairn_config *patterns) {
    if (!argument || argument->kind != CAIRN_VALUES_ONE)
        return misused(c);
    bool several = argument->value->kind == CAIRN_CONFIG_LIST;
    for (int i = 0; i < (several ? argument->value->items.count : 1); i++) {
        const cairn_config *pattern = several ? argument->value->items.at[i] : argument->value;
        if (!pattern->text && pattern->kind != CAIRN_CONFIG_MISSING) /* ??? is a pattern too */
            return misused(c);
        cairn_config_append(c->e->arena, patterns, cairn_config_copy(c->e->arena, pattern));
    }
    return true;
}

static bool apply_glob(const function_call *c, cairn_value_set *result) {
    *result = empty(c->e, CAIRN_VALUES_GLOB);
    result->exclude = cairn_config_new(c->e->arena, CAIRN_CONFIG_LIST, c->e->origin);
    return add_patterns(c, c->named[0], result->value) &&
           (!c->named[1] || add_patterns(c, c->named[1], result->exclude));
}

static bool apply_tag(const function_call *c, cairn_value_set *result) {
    int tags = c->rest.count - !c->named[0];
    if (tags < 0)
        return misused(c);
    *result = c->named[0] ? *c->named[0] : c->rest.at[tags];
    for (int i = 0; i < tags; i++) {
        const char *tag = c->rest.at[i].value->text;
        if (!tag)
            return misused(c);
        if (result->kind == CAIRN_VALUES_INTERVAL && strcmp(tag, "log"))
            return cairn_refuse_at(c->e->error, c->e->origin, "the only tag of an interval is log, not %s", tag);
        result->log = result->log || !strcmp(tag, "log");
        result->grid = result->grid || !strcmp(tag, "grid");
    }
    return cairn_values_sweep(result) ? check_bounds(c->e, result) : misused(c);
}

/* Order */

static bool list_range(const evaluation *e, cairn_value_set *values) {
    if (values->kind != CAIRN_VALUES_RANGE)
        return true;
    values->kind = CAIRN_VALUES_CHOICE;
    values->value = cairn_range_list(e->arena, values->value, CAIRN_MAX_JOBS);
    return values->value ? cairn_config_admit(e->used, values->value, 0, e->origin, e->error)
                         : cairn_refuse_at(e->error, e->origin, "the range has more values than the limit of %d jobs",
                                           CAIRN_MAX_JOBS);
}

/* The subject, with a range turned into a choice. A lone scalar has no items, and so stays as it is. */
static bool take_sequence(const function_call *c, cairn_value_set *sequence) {
    if (!take_subject(c, sequence))
        return false;
    if (sequence->kind == CAIRN_VALUES_INTERVAL || sequence->kind == CAIRN_VALUES_GLOB ||
        sequence->value->kind == CAIRN_CONFIG_MAP)
        return misused(c);
    return list_range(c->e, sequence);
}

static int compare(const void *first, const void *second, void *direction) {
    const cairn_config *a = *(cairn_config *const *)first, *b = *(cairn_config *const *)second;
    int order =
        a->text ? strcmp(a->text, b->text)
                : (cairn_config_number(a) > cairn_config_number(b)) - (cairn_config_number(a) < cairn_config_number(b));
    return *(int *)direction * order;
}

static bool apply_sort(const function_call *c, cairn_value_set *result) {
    const cairn_config *reverse = c->named[2] ? c->named[2]->value : NULL;
    if (reverse && reverse->kind != CAIRN_CONFIG_BOOL)
        return cairn_refuse_at(c->e->error, c->e->origin, "sort() takes reverse=true or reverse=false");
    if (!take_sequence(c, result))
        return false;
    cairn_config *list = result->value;
    for (int i = 0; i < list->items.count; i++)
        if (list->items.at[0]->text ? !list->items.at[i]->text : !cairn_config_is_number(list->items.at[i]))
            return cairn_refuse_at(c->e->error, c->e->origin, "sort() takes a list of only numbers or only text");
    int direction = reverse && reverse->truth ? -1 : 1;
    if (list->items.count)
        qsort_r(list->items.at, (size_t)list->items.count, sizeof(cairn_config *), compare, &direction);
    return true;
}

/* The order follows from the values, so that a dry run shows the jobs as they will be numbered. */
static bool apply_shuffle(const function_call *c, cairn_value_set *result) {
    if (!take_sequence(c, result))
        return false;
    cairn_random stream = cairn_random_named(0, cairn_value_text(c->e->arena, result->value));
    cairn_config **items = result->value->items.at;
    for (int i = result->value->items.count - 1; i > 0; i--) {
        int64_t other = cairn_random_below(&stream, i + 1);
        cairn_config *item = items[i];
        items[i] = items[other];
        items[other] = item;
    }
    return true;
}

/* Evaluation */

static const function functions[] = {
    {"int", "VALUE", apply_cast, {"value"}, true, cairn_cast_int},
    {"float", "VALUE", apply_cast, {"value"}, true, cairn_cast_float},
    {"str", "VALUE", apply_cast, {"value"}, true, cairn_cast_str},
    {"bool", "VALUE", apply_cast, {"value"}, true, cairn_cast_bool},
    {"choice", "VALUE,...", apply_choice, {NULL}, true, NULL},
    {"range", "[START,]STOP[,STEP]", apply_range, {"start", "stop", "step"}, false, NULL},
    {"interval", "START,END", apply_interval, {"start", "end"}, false, NULL},
    {"glob", "PATTERNS[,exclude=PATTERNS]", apply_glob, {"include", "exclude"}, false, NULL},
    {"tag", "NAME,...,SWEEP", apply_tag, {"sweep"}, true, NULL},
    {"sort", "VALUES[,reverse=true]", apply_sort, {"list", "sweep", "reverse"}, true, NULL},
    {"shuffle", "VALUES", apply_shuffle, {"list", "sweep"}, true, NULL},
    {"extend_list", "VALUE,...", apply_extend_list, {NULL}, true, NULL},
};

static const function *find_function(const evaluation *e, const char *name) {
    cairn_suggestion suggestion = {.word = name};
    for (int i = 0; i < CAIRN_COUNT(functions); i++) {
        if (!strcmp(functions[i].name, name))
            return &functions[i];
        cairn_suggest(&suggestion, functions[i].name);
    }
    cairn_origin_error(e->error, e->origin, "%s() is not a function", name);
    if (suggestion.best)
        cairn_error_advise(e->error, "did you mean %s()?", suggestion.best);
    cairn_error_advise(e->error, "text with parentheses needs quotes: \"key='a(b)'\"");
    return NULL;
}

static bool pass_argument(function_call *c, int position, const cairn_config *key, const cairn_value_set *argument) {
    const char *const *parameters = c->function->parameters;
    if (!key && c->function->variadic) {
        CAIRN_PUSH(c->e->arena, &c->rest, *argument);
        return true;
    }
    for (int i = 0; i < MOST_PARAMETERS && parameters[i]; i++) {
        if (key ? strcmp(key->text, parameters[i]) != 0 : i != position)
            continue;
        if (c->named[i])
            return misused(c);
        c->named[i] = argument;
        return true;
    }
    return key ? cairn_refuse_at(c->e->error, c->e->origin, "%s() has no parameter %s", c->function->name, key->text)
               : misused(c);
}

static bool evaluate(const evaluation *e, const cairn_expression *expression, cairn_value_set *result);

static bool call(const evaluation *e, const char *name, const cairn_expression *expression, cairn_value_set *result) {
    function_call c = {.e = e, .function = find_function(e, name)};
    cairn_value_set *arguments = CAIRN_NEW(e->arena, cairn_value_set, expression->parts.count);
    bool ok = c.function;
    for (int i = 0; ok && i < expression->parts.count; i++)
        ok = evaluate(e, expression->parts.at[i], &arguments[i]) &&
             pass_argument(&c, i, expression->parts.at[i]->key, &arguments[i]);
    return ok && c.function->apply(&c, result);
}

static bool evaluate(const evaluation *e, const cairn_expression *expression, cairn_value_set *result) {
    if (expression->kind == CAIRN_EXPRESSION_FUNCTION)
        return call(e, expression->name->value->text, expression, result);
    if (expression->kind == CAIRN_EXPRESSION_VALUE) {
        *result = (cairn_value_set){.value = cairn_config_copy(e->arena, expression->value)};
        return true;
    }
    bool map = expression->kind == CAIRN_EXPRESSION_MAP;
    *result =
        (cairn_value_set){.value = cairn_config_new(e->arena, map ? CAIRN_CONFIG_MAP : CAIRN_CONFIG_LIST, e->origin)};
    for (int i = 0; i < expression->parts.count; i++) {
        cairn_value_set item;
        if (!evaluate(e, expression->parts.at[i], &item) || !check_single(e, &item) ||
            (map && !cairn_scalar_put(e->arena, result->value, expression->parts.at[i]->key, item.value, e->error)))
            return false;
        if (!map)
            cairn_config_append(e->arena, result->value, item.value);
    }
    return true;
}

bool cairn_override_values(cairn_arena *arena, const cairn_expression *parsed, cairn_origin origin, size_t *used,
                           cairn_value_set *values, cairn_error *error) {
    evaluation e = {.arena = arena, .origin = origin, .error = error};
    e.used = used;
    if (parsed->parts.count > 1)
        return call(&e, "choice", parsed, values);
    *values = (cairn_value_set){.value = cairn_config_text(arena, "", origin)};
    return !parsed->parts.count || (evaluate(&e, parsed->parts.at[0], values) && list_range(&e, values));
}
