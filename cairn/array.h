/* Shapes, and the named host arrays that pass between datasets, models and tasks. All are dense and row-major. */
#pragma once

#include "cairn/arena.h"
#include "cairn/dtype.h"

#include <stdint.h>

enum { CAIRN_MAX_RANK = 6, CAIRN_MAX_FIELDS = 16 };

/* Sizes past the rank are zero. Rank 0 is a scalar. */
typedef struct {
    int rank;
    int64_t dim[CAIRN_MAX_RANK];
} cairn_shape;

#define CAIRN_SHAPE(...) ((cairn_shape){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})

int64_t cairn_shape_count(cairn_shape shape);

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

/* Gives every field zeroed data from the arena. */
bool cairn_fields_allocate(cairn_fields *fields, cairn_arena *arena, cairn_error *error);
