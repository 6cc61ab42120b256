/* A block of a back end's memory that can grow. */
#pragma once

#include "core/graph/backend.h"

/* Start it as {0}, or as {.kind = CAIRN_PINNED_MEMORY}. */
typedef struct {
    cairn_memory_kind kind;
    char *memory;
    size_t bytes;
} cairn_region;

/* Grows it to at least `bytes`, losing its content. More than the device has left is an error that says so. */
bool cairn_region_reserve(cairn_backend *backend, cairn_region *region, size_t bytes, cairn_error *error);
void cairn_region_free(cairn_backend *backend, cairn_region *region);
