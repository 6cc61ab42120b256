/* What the targets of the pixel and array formats share. */
#pragma once

#include "formats/decode.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A decoder gives an array that can be read to its end, or a reason. */
static inline int decode_with(cairn_decoder *decode, const uint8_t *data, size_t size) {
    cairn_arena arena = {0};
    cairn_error error = {0};
    cairn_bytes bytes = {memcpy(cairn_arena_alloc(&arena, size + 1), data, size), size};
    cairn_array array;
    if (decode(bytes, &arena, &array, &error))
        cairn_arena_copy(&arena, array.data, cairn_array_bytes(&array));
    else
        assert(error.message[0]);
    cairn_arena_free(&arena);
    return 0;
}
