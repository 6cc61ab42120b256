/* Batches and their results as bytes, for another rank of the same program. */
#pragma once

#include "datasets/loader.h"
#include "models/network.h"

/* Start it as {.arena = ...}. */
typedef struct {
    cairn_arena *arena;
    cairn_bytes bytes;
    size_t capacity;
} cairn_parcel;

bool cairn_parcel_add(cairn_parcel *parcel, const cairn_batch *batch, const cairn_result *result, cairn_error *error);

/* Takes the first batch off the bytes, into which it then points. The result has no scores. */
void cairn_parcel_take(cairn_bytes *bytes, cairn_batch *batch, cairn_result *result);
