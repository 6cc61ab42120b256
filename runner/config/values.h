/* What stands after an override's "=": one value, or those of a sweep. */
#pragma once

#include "core/random.h"
#include "runner/config/node.h"

enum { CAIRN_MAX_JOBS = 100000 };

typedef enum {
    CAIRN_VALUES_ONE,       /* `value` itself */
    CAIRN_VALUES_EXTENSION, /* the items of `value`, to go on the end of a list */
    CAIRN_VALUES_CHOICE,    /* each item of `value` */
    CAIRN_VALUES_RANGE,     /* `value` is [start, stop, step]; only while functions may still cast it */
    CAIRN_VALUES_INTERVAL,  /* `value` is [start, end], of integers if it was cast to them */
    CAIRN_VALUES_GLOB,      /* a group's options that match a pattern in `value` and none in `exclude` */
} cairn_values_kind;

typedef struct {
    cairn_values_kind kind;
    cairn_config *value, *exclude;
    bool log, grid; /* the tags that mean something */
} cairn_value_set;

bool cairn_values_sweep(const cairn_value_set *values);

/* A random point of an INTERVAL, ends included. With `log`, its logarithm is what is uniform. */
cairn_config *cairn_values_draw(cairn_arena *arena, const cairn_value_set *interval, cairn_random *stream);

/* A value as an override spells it, so that it parses back to the same. */
const char *cairn_value_text(cairn_arena *arena, const cairn_config *value);
