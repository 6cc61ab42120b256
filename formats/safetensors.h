/* Reads .safetensors files: a length, a JSON header, and the tensors' little-endian bytes. Errors name the file. */
#pragma once

#include "core/array.h"

#include <stdio.h>

enum { CAIRN_SAFETENSORS_MAX_HEADER = 16 << 20 }; /* bytes: room for over 100,000 tensors */

typedef struct {
    const char *name;
    cairn_shape shape;
    const struct cairn_safetensors_dtype *dtype;
    int64_t begin, end; /* bytes into the data */
} cairn_safetensor;

typedef struct {
    const char *path;
    FILE *stream;
    int64_t data_start, data_bytes;
    CAIRN_LIST(cairn_safetensor) tensors; /* in the order of their data */
} cairn_safetensors;

/* Reads the header, and checks that the tensors' shapes and offsets account for each byte of the file once. The list
 * lives in `arena`. Close the file whatever the result. */
bool cairn_safetensors_open(cairn_arena *arena, const char *path, cairn_safetensors *file, cairn_error *error);

/* Converts one tensor to float32. */
bool cairn_safetensors_read(const cairn_safetensors *file, const cairn_safetensor *tensor, float *into,
                            cairn_error *error);

/* Takes a zeroed one too. */
void cairn_safetensors_close(cairn_safetensors *file);
