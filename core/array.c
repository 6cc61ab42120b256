#include "core/array.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name;
    size_t bytes;
} dtypes[] = {[CAIRN_F32] = {"f32", 4},
              [CAIRN_U8] = {"u8", 1},
              [CAIRN_I32] = {"i32", 4},
              [CAIRN_BF16] = {"bf16", 2},
              [CAIRN_F16] = {"f16", 2}};

size_t cairn_dtype_bytes(cairn_dtype dtype) {
    return dtypes[dtype].bytes;
}

const char *cairn_dtype_name(cairn_dtype dtype) {
    return dtypes[dtype].name;
}

int64_t cairn_shape_count(cairn_shape shape) {
    int64_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        count *= shape.dim[axis];
    return count;
}

bool cairn_shape_equal(cairn_shape a, cairn_shape b) {
    return a.rank == b.rank && !memcmp(a.dim, b.dim, (size_t)a.rank * sizeof *a.dim);
}

cairn_label cairn_shape_text(cairn_shape shape) {
    cairn_label label = {"scalar"};
    size_t used = 0;
    for (int axis = 0; axis < shape.rank; axis++)
        used += (size_t)snprintf(label.text + used, sizeof label.text - used, "%s%" PRId64, axis ? "x" : "",
                                 shape.dim[axis]);
    return label;
}

cairn_label cairn_bytes_text(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    int unit = 0;
    for (; bytes >= 1000 && unit + 1 < CAIRN_COUNT(units); unit++)
        bytes /= 1024;
    cairn_label label;
    snprintf(label.text, sizeof label.text, "%.3g %s", bytes, units[unit]);
    return label;
}

double cairn_bytes_of_text(const char *text) {
    static const char prefixes[] = "KMGT";
    char *unit;
    double number = strtod(text, &unit);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (!prefix || !(number > 0 && isfinite(number)))
        return NAN;
    double base = !unit[1] || !strcasecmp(unit + 1, "i") || !strcasecmp(unit + 1, "iB") ? 1024 : NAN;
    return number * pow(strcasecmp(unit + 1, "B") ? base : 1000, (double)(prefix - prefixes + 1));
}

size_t cairn_array_bytes(const cairn_array *array) {
    return (size_t)cairn_shape_count(array->shape) * cairn_dtype_bytes(array->dtype);
}

const cairn_array *cairn_fields_find(const cairn_fields *fields, const char *name) {
    for (int i = 0; i < fields->count; i++)
        if (!strcmp(fields->at[i].name, name))
            return &fields->at[i];
    return NULL;
}

void *cairn_fields_add(cairn_fields *fields, cairn_arena *arena, const char *name, cairn_dtype dtype, cairn_shape shape,
                       cairn_error *error) {
    if (fields->count == CAIRN_MAX_FIELDS) {
        cairn_error_set(error, CAIRN_FAILED, "there is no room for the field %s: the limit is %d", name,
                        CAIRN_MAX_FIELDS);
        return NULL;
    }
    cairn_array array = {.name = name, .dtype = dtype, .shape = shape};
    array.data = cairn_arena_buffer(arena, cairn_array_bytes(&array), error);
    if (array.data)
        fields->at[fields->count++] = array;
    return array.data;
}

bool cairn_fields_allocate(cairn_fields *fields, cairn_arena *arena, cairn_error *error) {
    for (int i = 0; i < fields->count; i++) {
        fields->at[i].data = cairn_arena_buffer(arena, cairn_array_bytes(&fields->at[i]), error);
        if (!fields->at[i].data)
            return false;
    }
    return true;
}

bool cairn_fields_alike(const cairn_fields *a, const cairn_fields *b) {
    bool alike = a->count == b->count;
    for (int i = 0; alike && i < a->count; i++)
        alike = !strcmp(a->at[i].name, b->at[i].name) && a->at[i].dtype == b->at[i].dtype &&
                cairn_shape_equal(a->at[i].shape, b->at[i].shape);
    return alike;
}

cairn_fields cairn_fields_range(const cairn_fields *batch, int64_t first, int64_t count) {
    cairn_fields range = *batch, start = cairn_fields_sample(batch, first);
    for (int i = 0; i < range.count; i++) {
        range.at[i].data = start.at[i].data;
        range.at[i].shape.dim[0] = count;
    }
    return range;
}

cairn_fields cairn_fields_sample(const cairn_fields *batch, int64_t index) {
    cairn_fields sample = *batch;
    for (int i = 0; i < sample.count; i++) {
        cairn_array *array = &sample.at[i];
        assert(array->shape.rank > 0 && index < array->shape.dim[0]);
        array->shape = (cairn_shape){.rank = array->shape.rank - 1};
        memcpy(array->shape.dim, batch->at[i].shape.dim + 1, (size_t)array->shape.rank * sizeof(int64_t));
        array->data = (char *)array->data + (size_t)index * cairn_array_bytes(array);
    }
    return sample;
}
