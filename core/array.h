/* Shapes, and the named host arrays that pass between datasets, models and tasks. All are dense and row-major. */
#pragma once

#include "core/arena.h"
#include "core/dtype.h"

enum { CAIRN_MAX_RANK = 6, CAIRN_MAX_FIELDS = 16 };

/* Sizes past the rank are zero. Rank 0 is a scalar. */
typedef struct {
    int rank;
    int64_t dim[CAIRN_MAX_RANK];
} cairn_shape;

#define CAIRN_SHAPE(...) ((cairn_shape){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})

/* Short text that is returned by value: printf("%s", cairn_shape_text(shape).text). */
typedef struct {
    char text[136];
} cairn_label;

size_t cairn_dtype_bytes(cairn_dtype dtype);
const char *cairn_dtype_name(cairn_dtype dtype); /* "f32", "u8", "i32", "bf16", "f16" */

int64_t cairn_shape_count(cairn_shape shape);
bool cairn_shape_equal(cairn_shape a, cairn_shape b);
cairn_label cairn_shape_text(cairn_shape shape); /* "96x64x3x3", "scalar" */
cairn_label cairn_bytes_text(double bytes);      /* "1.25 GiB" */

/* From "8GiB", "1.5 gb" or "500M". A letter alone is a power of 1024, as in Slurm. NaN for any other text. */
double cairn_bytes_of_text(const char *text);

typedef struct {
    const char *name;
    cairn_dtype dtype;
    cairn_shape shape;
    void *data;
} cairn_array;

size_t cairn_array_bytes(const cairn_array *array);

/* A sample; a batch or a model's outputs, with the samples along a new first axis. It does not own the data. */
typedef struct {
    int count;
    cairn_array at[CAIRN_MAX_FIELDS];
} cairn_fields;

/* NULL if there is none of that name. */
const cairn_array *cairn_fields_find(const cairn_fields *fields, const char *name);

/* Appends a zeroed array from the arena and returns its data. `name` must outlive the fields. */
void *cairn_fields_add(cairn_fields *fields, cairn_arena *arena, const char *name, cairn_dtype dtype, cairn_shape shape,
                       cairn_error *error);

/* Whether names, dtypes and shapes agree, in order. */
bool cairn_fields_alike(const cairn_fields *a, const cairn_fields *b);

/* A view of some samples of a batch. */
cairn_fields cairn_fields_range(const cairn_fields *batch, int64_t first, int64_t count);

/* A view of one sample of a batch. */
cairn_fields cairn_fields_sample(const cairn_fields *batch, int64_t index);
