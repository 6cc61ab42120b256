/* HDF5 files. This is the one owner of libhdf5, whose usual builds are not thread-safe: every call here takes the same
 * lock, so any thread may use any file. Errors name the file and the object. An object is a path inside the file,
 * such as "/model/conv1.weight". Files hold no timestamps and are never locked. */
#pragma once

#include "core/array.h"
#include "core/files.h"

typedef struct cairn_hdf5 cairn_hdf5;

/* For reading. */
cairn_hdf5 *cairn_hdf5_open(const char *path, cairn_error *error);

/* For writing. The file is a hidden draft until it is published. */
cairn_hdf5 *cairn_hdf5_create(const char *path, cairn_error *error);
cairn_hdf5 *cairn_hdf5_create_sealed(const char *path, cairn_error *error); /* with a checksum: see seal.h */

/* Completes a created file, renames it to its path and frees `file`, whatever the result. After a failure the draft
 * is gone and an older file at the path is as it was. */
bool cairn_hdf5_publish(cairn_hdf5 *file, cairn_error *error);

/* Frees `file`, and removes the draft of a created one. Takes NULL too. */
void cairn_hdf5_close(cairn_hdf5 *file);

/* Reading */

/* What a dataset holds. Booleans and other enumerations count as integers. */
typedef struct {
    enum { CAIRN_HDF5_FLOAT, CAIRN_HDF5_INTEGER, CAIRN_HDF5_STRING, CAIRN_HDF5_OTHER } kind;
    size_t item_bytes;
    cairn_shape shape;
} cairn_hdf5_info;

/* Whether there is a group or a dataset at `object`. */
bool cairn_hdf5_has(cairn_hdf5 *file, const char *object);

/* The names of the datasets, or of the groups, directly under a group, sorted by byte value. */
bool cairn_hdf5_list(cairn_hdf5 *file, const char *group, cairn_arena *arena, cairn_names *names, cairn_error *error);
bool cairn_hdf5_list_groups(cairn_hdf5 *file, const char *group, cairn_arena *arena, cairn_names *names,
                            cairn_error *error);

bool cairn_hdf5_describe(cairn_hdf5 *file, const char *object, cairn_hdf5_info *info, cairn_error *error);

/* Fill into->data with a whole dataset, or with one index of its first axis. Numbers of any type are converted to
 * into->dtype; a value that u8 or i32 cannot hold is an error, and so is a shape other than into->shape. */
bool cairn_hdf5_read(cairn_hdf5 *file, const char *object, const cairn_array *into, cairn_error *error);
bool cairn_hdf5_read_sample(cairn_hdf5 *file, const char *object, int64_t index, const cairn_array *into,
                            cairn_error *error);

/* Datasets of one value. A string may have a fixed or a variable length; it lives in `arena`. */
bool cairn_hdf5_read_int(cairn_hdf5 *file, const char *object, int64_t *value, cairn_error *error);
bool cairn_hdf5_read_double(cairn_hdf5 *file, const char *object, double *value, cairn_error *error);
const char *cairn_hdf5_read_string(cairn_hdf5 *file, const char *object, cairn_arena *arena, cairn_error *error);

/* A dataset of one axis, which must have `count` numbers. */
bool cairn_hdf5_read_ints(cairn_hdf5 *file, const char *object, int64_t *values, int64_t count, cairn_error *error);

/* An integer attribute of the root. */
bool cairn_hdf5_read_attribute(cairn_hdf5 *file, const char *name, int64_t *value, cairn_error *error);

/* Writing. Each call makes the groups above its object. The array's own name is not used. */

bool cairn_hdf5_write(cairn_hdf5 *file, const char *object, const cairn_array *array, cairn_error *error);

/* Adds `samples` along the first axis, making the dataset at the first call. The other axes must stay the same. */
bool cairn_hdf5_append(cairn_hdf5 *file, const char *object, const cairn_array *samples, cairn_error *error);

bool cairn_hdf5_write_int(cairn_hdf5 *file, const char *object, int64_t value, cairn_error *error);
bool cairn_hdf5_write_ints(cairn_hdf5 *file, const char *object, const int64_t *values, int64_t count,
                           cairn_error *error);
bool cairn_hdf5_write_double(cairn_hdf5 *file, const char *object, double value, cairn_error *error);
bool cairn_hdf5_write_string(cairn_hdf5 *file, const char *object, const char *text, cairn_error *error); /* UTF-8 */
bool cairn_hdf5_write_attribute(cairn_hdf5 *file, const char *name, int64_t value, cairn_error *error);

/* Gives the dataset at `object` a second name, as a hard link. */
bool cairn_hdf5_link(cairn_hdf5 *file, const char *object, const char *alias, cairn_error *error);
