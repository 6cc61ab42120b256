/* A variant is a file of a group that is named after no component: it sets one up in a certain way. */
#pragma once

#include "core/arena.h"
#include "core/options.h"

/* The registry's members, and after them the shipped variants. Each of those has only a name and, as its summary, its
 * file's first comment. */
cairn_registry cairn_with_variants(cairn_arena *arena, const cairn_registry *registry);
