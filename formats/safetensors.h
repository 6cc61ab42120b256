/* .safetensors files: a length, a JSON header, and the tensors' little-endian bytes. Read them through state_dict.h. */
#pragma once

#include "formats/state_dict.h"

enum { CAIRN_SAFETENSORS_MAX_HEADER = 16 << 20 }; /* bytes: room for over 100,000 tensors */

/* Fills dict->tensors from dict->stream, in the order of their data. Their shapes and offsets must account for each
 * byte of the file once. */
bool cairn_safetensors_list(cairn_state_dict *dict, cairn_error *error);

typedef struct {
    const char *name;
    cairn_shape shape;
    const float *values;
    bool as_int64; /* else as float32 */
} cairn_safetensor;

/* Publishes the file by rename. `metadata` is keys and values in turn. */
bool cairn_safetensors_write(const char *path, const cairn_safetensor *tensors, int count, cairn_names metadata,
                             cairn_error *error);
