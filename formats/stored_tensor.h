/* A tensor as a file holds it: a strided view of little-endian numbers. */
#pragma once

#include "core/array.h"

typedef struct {
    const char *name;    /* in a safetensors header; NULL if Cairn cannot convert it */
    const char *storage; /* PyTorch's class for a storage of it, or NULL */
    int bytes;
    float (*to_float)(const char *bytes);
} cairn_number_type;

/* Each is NULL for a name that it does not know. */
const cairn_number_type *cairn_number_type_named(const char *name);
const cairn_number_type *cairn_number_type_of_storage(const char *storage);

/* A run of bytes in the file, or an entry of its archive. */
typedef struct {
    int64_t position, bytes;
    const struct cairn_zip_entry *entry;
    int viewers;      /* how many tensors */
    const char *kept; /* its bytes, if they have been read and will be needed again */
} cairn_storage;

/* One in an HDF5 file has only a name and a shape. */
typedef struct {
    const char *name;
    cairn_shape shape;
    const cairn_number_type *type;
    cairn_storage *storage;
    int64_t offset, stride[CAIRN_MAX_RANK]; /* in numbers; none is negative */
} cairn_stored_tensor;

/* Whether every number of the view lies within its storage. */
bool cairn_stored_tensor_is_inside(const cairn_stored_tensor *tensor);

/* From the bytes of its storage to dense, row-major float32. */
void cairn_stored_tensor_convert(const cairn_stored_tensor *tensor, const char *storage, float *into);
