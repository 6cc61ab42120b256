/* The one block of memory that all plans of a network take turns in. */
#pragma once

#include "core/error.h"

#include <stddef.h>

/* Start it as {0}. */
typedef struct {
    char *memory;
    size_t bytes;
} cairn_workspace;

/* The memory that this process may use: the machine's, or less where its control group sets a limit. */
size_t cairn_memory_limit(void);

/* Grows it to at least `bytes`, losing its content. More than cairn_memory_limit() is an error. */
bool cairn_workspace_reserve(cairn_workspace *workspace, size_t bytes, cairn_error *error);
void cairn_workspace_free(cairn_workspace *workspace);
