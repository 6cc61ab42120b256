/* What the checks of `run doctor` find. */
#pragma once

#include "core/arena.h"

typedef struct {
    const char *subject; /* an op, a case, an optimizer or a model */
    const char *text;
} cairn_finding;

/* Start it as {.arena = ...}. */
typedef struct {
    cairn_arena *arena;
    CAIRN_LIST(cairn_finding) list;
} cairn_findings;

/* Only a subject's first is kept. */
void cairn_find(cairn_findings *findings, const char *subject, const char *format, ...) CAIRN_PRINTF(3, 4);
