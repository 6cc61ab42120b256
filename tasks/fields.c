/* The fields of samples and batches, and their check against a task's. */
#include "tasks/task.h"

#include "tasks/plain.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For each capital in a spec's axes, the first field that had it, and its size there. */
typedef struct {
    const cairn_array *field;
    int64_t size;
} binding;

/* A spec's axes as a shape, in which a capital is its negative. */
static cairn_shape axes_of(const cairn_field_spec *spec) {
    cairn_shape axes = {0};
    for (const char *text = spec->axes; *text; text += strspn(text, " ")) {
        char *end;
        long size = strtol(text, &end, 10);
        axes.dim[axes.rank++] = end > text ? size : -*text;
        text = end > text ? end : text + 1;
    }
    return axes;
}

cairn_label cairn_field_axes_text(const cairn_field_spec *spec) {
    cairn_shape axes = axes_of(spec);
    cairn_label label = {"N"};
    size_t used = 1;
    for (int axis = 0; axis < axes.rank; axis++) {
        int size = (int)axes.dim[axis];
        used += (size_t)snprintf(label.text + used, sizeof label.text - used, size < 0 ? "x%c" : "x%d", abs(size));
    }
    return label;
}

cairn_array cairn_field_shaped(const cairn_field_spec *spec, const int *sizes) {
    cairn_shape shape = axes_of(spec);
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dim[axis] < 0)
            shape.dim[axis] = *sizes++;
    return (cairn_array){spec->name, spec->dtype, shape, NULL};
}

static bool has_layout(const cairn_array *field, const cairn_field_spec *spec) {
    cairn_shape axes = axes_of(spec);
    bool has_dtype = field->dtype == spec->dtype || (spec->or_i32 && field->dtype == CAIRN_I32);
    bool fits = has_dtype && field->shape.rank == 1 + axes.rank && cairn_shape_count(field->shape) > 0;
    for (int axis = 0; fits && axis < axes.rank; axis++)
        fits = axes.dim[axis] < 0 || field->shape.dim[axis + 1] == axes.dim[axis];
    return fits;
}

static bool check_field(const cairn_array *field, const cairn_field_spec *spec, binding bound[], cairn_error *error) {
    if (!has_layout(field, spec))
        return cairn_refuse(error, "%s is %s %s, but must be %s %s, for N samples", field->name,
                            cairn_dtype_name(field->dtype), cairn_shape_text(field->shape).text,
                            cairn_dtype_name(spec->dtype), cairn_field_axes_text(spec).text);
    for (int axis = 0; axis < field->shape.rank; axis++) {
        int letter = axis ? (int)-axes_of(spec).dim[axis - 1] : 'N';
        if (letter < 0)
            continue;
        binding *first = &bound[letter - 'A'];
        if (!first->field)
            *first = (binding){field, field->shape.dim[axis]};
        if (first->size != field->shape.dim[axis])
            return cairn_refuse(error, "%s is %s, but %s is %s: they must agree in %c of %s", field->name,
                                cairn_shape_text(field->shape).text, first->field->name,
                                cairn_shape_text(first->field->shape).text, letter, cairn_field_axes_text(spec).text);
    }
    return true;
}

static bool check_fields(const cairn_field_spec *specs, const cairn_fields *batch, binding bound[],
                         cairn_error *error) {
    for (const cairn_field_spec *spec = specs; spec->name; spec++) {
        const cairn_array *field = cairn_fields_find(batch, spec->name);
        if (field && !check_field(field, spec, bound, error))
            return false;
    }
    return true;
}

static void list_missing(const cairn_field_spec *specs, const cairn_fields *batch, cairn_label *missing) {
    for (const cairn_field_spec *spec = specs; spec->name; spec++) {
        size_t used = strlen(missing->text);
        if (!spec->optional && !cairn_fields_find(batch, spec->name))
            snprintf(missing->text + used, sizeof missing->text - used, "%s%s", used ? ", " : "", spec->name);
    }
}

bool cairn_task_check(const cairn_task *task, const cairn_fields *batch, bool with_truth, cairn_error *error) {
    if (cairn_is_plain(task) && (!batch->count || batch->count > CAIRN_MAX_PLAIN_FIELDS))
        return cairn_refuse(error, "a sample has %d fields, but must have 1 to %d", batch->count,
                            CAIRN_MAX_PLAIN_FIELDS);
    cairn_label missing = {""};
    list_missing(task->inputs, batch, &missing);
    if (with_truth)
        list_missing(task->truth, batch, &missing);
    if (missing.text[0])
        return cairn_refuse(error, "the data lacks fields that a model for %s needs: %s", task->name, missing.text);
    binding bound['Z' - 'A' + 1] = {0};
    return check_fields(task->inputs, batch, bound, error) && check_fields(task->truth, batch, bound, error);
}

bool cairn_task_check_outputs(const cairn_task *task, const cairn_fields *batch, const cairn_fields *outputs,
                              cairn_error *error) {
    cairn_label missing = {""};
    list_missing(task->outputs, outputs, &missing);
    if (missing.text[0])
        return cairn_refuse(error, "a model for %s needs an nn_output for each of: %s", task->name, missing.text);
    binding bound['Z' - 'A' + 1] = {0};
    if (!check_fields(task->inputs, batch, bound, error))
        return false;
    if (check_fields(task->outputs, outputs, bound, error))
        return true;
    cairn_error_prefix(error, "the output ");
    return false;
}

void *cairn_fields_data(const cairn_fields *fields, const char *name) {
    const cairn_array *field = fields ? cairn_fields_find(fields, name) : NULL;
    return field ? field->data : NULL;
}

cairn_fields cairn_batch_shapes(cairn_fields sample, int64_t count) {
    for (int i = 0; i < sample.count; i++) {
        cairn_shape *shape = &sample.at[i].shape;
        assert(shape->rank < CAIRN_MAX_RANK);
        memmove(shape->dim + 1, shape->dim, (size_t)shape->rank++ * sizeof *shape->dim);
        shape->dim[0] = count;
        sample.at[i].data = NULL;
    }
    return sample;
}

bool cairn_fields_copy(cairn_fields *fields, cairn_arena *arena, cairn_error *error) {
    cairn_fields original = *fields;
    if (!cairn_fields_allocate(fields, arena, error))
        return false;
    for (int i = 0; i < fields->count; i++) {
        fields->at[i].name = cairn_arena_printf(arena, "%s", original.at[i].name);
        memcpy(fields->at[i].data, original.at[i].data, cairn_array_bytes(&original.at[i]));
    }
    return true;
}
