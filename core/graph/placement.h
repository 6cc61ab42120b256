/* Packs buffers with known lifetimes into one workspace. */
#pragma once

#include "core/arena.h"

enum { CAIRN_BUFFER_ALIGNMENT = 256 }; /* what cuBLAS asks of a workspace */

typedef struct {
    size_t bytes;    /* one of no bytes is left where it is */
    int first, last; /* the steps between which it is in use, inclusive */
    size_t offset;   /* the result */
} cairn_buffer;

/* Gives each buffer an offset, so that two that are in use at once never overlap. Returns the workspace's size. */
size_t cairn_place(cairn_buffer *buffers, int count);
