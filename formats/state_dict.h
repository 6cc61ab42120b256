/* Named tensors in a file of weights: PyTorch's (.pth, .pt, .ckpt, .tar, .bin), .safetensors, or the /model group of an
 * HDF5 file (.h5, .hdf5). Every error names the file. */
#pragma once

#include "formats/hdf5.h"
#include "formats/stored_tensor.h"
#include "formats/zip.h"

#include <stdio.h>

typedef struct {
    cairn_arena *arena;
    const char *path;
    CAIRN_LIST(cairn_stored_tensor) tensors;

    /* Where the values lie. */
    FILE *stream;
    int64_t stream_bytes;
    cairn_zip *zip;
    cairn_hdf5 *hdf5;
    bool owns_hdf5;
    cairn_arena shared; /* the storages that were read and that several tensors view */
} cairn_state_dict;

/* Whether the path has one of the suffixes above, in any letter case. */
bool cairn_is_state_dict_name(const char *path);
bool cairn_is_hdf5_name(const char *path);

/* Lists the tensors, in `arena`, and reads no values yet. Close it whatever the result. */
bool cairn_state_dict_open(cairn_arena *arena, const char *path, cairn_state_dict *dict, cairn_error *error);

/* The same for an HDF5 file that is open, and stays so. */
bool cairn_state_dict_of_hdf5(cairn_arena *arena, const char *path, cairn_hdf5 *file, cairn_state_dict *dict,
                              cairn_error *error);

/* A tensor's name without what PyTorch's wrappers put before it: `module.` and `_orig_mod.`. */
const char *cairn_state_dict_key(const char *name);

/* Converts a tensor to dense, row-major float32. */
bool cairn_state_dict_read(cairn_state_dict *dict, const cairn_stored_tensor *tensor, float *into, cairn_error *error);

/* The same for a reader that knows what it needs: the tensor of that key must be there, and have that shape. */
bool cairn_state_dict_get(cairn_state_dict *dict, const char *key, cairn_shape shape, float *into, cairn_error *error);

/* For the formats' readers: bytes of `stream`. */
bool cairn_state_dict_bytes(const cairn_state_dict *dict, int64_t position, void *into, size_t size,
                            cairn_error *error);

/* Takes a zeroed one too. */
void cairn_state_dict_close(cairn_state_dict *dict);
