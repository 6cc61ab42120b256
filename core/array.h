/* Shapes and arrays, beyond what cairn.h offers. */
#pragma once

#include "cairn/array.h"
#include "core/arena.h"
#include "core/dtype.h"

/* Short text that is returned by value: printf("%s", cairn_shape_text(shape).text). */
typedef struct {
    char text[136];
} cairn_label;

size_t cairn_dtype_bytes(cairn_dtype dtype);
const char *cairn_dtype_name(cairn_dtype dtype); /* "f32", "u8", "i32", "bf16", "f16" */

bool cairn_shape_equal(cairn_shape a, cairn_shape b);
cairn_label cairn_shape_text(cairn_shape shape); /* "96x64x3x3", "scalar" */
cairn_label cairn_bytes_text(double bytes);      /* "1.25 GiB" */

/* From "8GiB", "1.5 gb" or "500M". A letter alone is a power of 1024, as in Slurm. NaN for any other text. */
double cairn_bytes_of_text(const char *text);

/* Whether names, dtypes and shapes agree, in order. */
bool cairn_fields_alike(const cairn_fields *a, const cairn_fields *b);

/* A view of some samples of a batch. */
cairn_fields cairn_fields_range(const cairn_fields *batch, int64_t first, int64_t count);

/* A view of one sample of a batch. */
cairn_fields cairn_fields_sample(const cairn_fields *batch, int64_t index);
