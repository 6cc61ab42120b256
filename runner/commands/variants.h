/* A variant is a file of a group that is named after no component: it sets one up in a certain way. */
#pragma once

#include "core/files.h"
#include "core/options.h"

typedef struct {
    const char *name, *summary; /* the latter is its file's first comment */
} cairn_variant;

typedef CAIRN_LIST(cairn_variant) cairn_variants;

/* The shipped ones, by name. */
cairn_variants cairn_variants_of(cairn_arena *arena, const cairn_registry *registry);
