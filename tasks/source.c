#include "tasks/source.h"

#include <inttypes.h>

/* What is wrong with a field, or NULL. */
static const char *fault_of(const cairn_fields *sample, const cairn_array *field) {
    if (cairn_fields_find(sample, field->name) != field)
        return "is given twice";
    if (field->dtype != CAIRN_F32 && field->dtype != CAIRN_U8 && field->dtype != CAIRN_I32)
        return "is not f32, u8 or i32";
    if (field->shape.rank >= CAIRN_MAX_RANK)
        return "leaves no axis for the batch";
    return field->data || !cairn_array_bytes(field) ? NULL : "has no data";
}

static bool check_sample(const cairn_fields *sample, cairn_error *error) {
    for (int i = 0; i < sample->count; i++) {
        if (!sample->at[i].name)
            return cairn_fail(error, "field %d has no name", i);
        const char *fault = fault_of(sample, &sample->at[i]);
        if (fault)
            return cairn_fail(error, "the field %s %s", sample->at[i].name, fault);
    }
    return sample->count || cairn_fail(error, "it has no fields");
}

bool cairn_source_read(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                       cairn_fields *sample, cairn_error *error) {
    const char *label = source->label ? source->label : "the dataset";
    if (!source->read(source, index, random, arena, sample, error))
        return cairn_fail(error, "cannot read sample %" PRId64 " of %s, whose `read` gave no reason", index, label);
    if (check_sample(sample, error))
        return true;
    cairn_error_prefix(error, "cannot use sample %" PRId64 " of %s: ", index, label);
    return false;
}
