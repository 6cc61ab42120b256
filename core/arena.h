/* Arenas, beyond what cairn.h offers. */
#pragma once

#include "cairn/arena.h"
#include "core/error.h"

size_t cairn_arena_bytes(const cairn_arena *arena); /* that it has taken */

/* The bytes that the calling thread's arenas have taken, less those freed, since it last started the meter. */
typedef struct {
    ptrdiff_t now, peak;
} cairn_arena_meter;

cairn_arena_meter *cairn_arena_start_meter(void);
