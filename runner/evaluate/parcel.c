/* The structs go as they are, and then what each of their pointers leads to. */
#include "runner/evaluate/parcel.h"

#include <string.h>
#include <sys/param.h>

enum { ALIGNMENT = 16 };

static bool put(cairn_parcel *parcel, const void *data, size_t size, cairn_error *error) {
    cairn_bytes *bytes = &parcel->bytes;
    size_t end = bytes->size + roundup(size, ALIGNMENT);
    if (end > parcel->capacity) {
        char *larger = cairn_arena_buffer(parcel->arena, 2 * end, error);
        if (!larger)
            return false;
        bytes->data = bytes->size ? memcpy(larger, bytes->data, bytes->size) : larger;
        parcel->capacity = 2 * end;
    }
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size = end;
    return true;
}

static void *take(cairn_bytes *bytes, size_t size) {
    char *data = bytes->data;
    *bytes = (cairn_bytes){data + roundup(size, ALIGNMENT), bytes->size - roundup(size, ALIGNMENT)};
    return data;
}

static bool put_text(cairn_parcel *parcel, const char *text, cairn_error *error) {
    return put(parcel, text, strlen(text) + 1, error);
}

static const char *take_text(cairn_bytes *bytes) {
    return take(bytes, strlen(bytes->data) + 1);
}

static bool put_arrays(cairn_parcel *parcel, const cairn_fields *fields, cairn_error *error) {
    for (const cairn_array *array = fields->at; array < fields->at + fields->count; array++)
        if (!put_text(parcel, array->name, error) || !put(parcel, array->data, cairn_array_bytes(array), error))
            return false;
    return true;
}

static void take_arrays(cairn_bytes *bytes, cairn_fields *fields) {
    for (cairn_array *array = fields->at; array < fields->at + fields->count; array++) {
        array->name = take_text(bytes);
        array->data = take(bytes, cairn_array_bytes(array));
    }
}

bool cairn_parcel_add(cairn_parcel *parcel, const cairn_batch *batch, const cairn_result *result, cairn_error *error) {
    bool ok = put(parcel, batch, sizeof *batch, error) && put(parcel, result, sizeof *result, error) &&
              put(parcel, batch->names, (size_t)batch->size * sizeof(char *), error);
    for (int i = 0; ok && i < batch->size; i++)
        ok = put_text(parcel, batch->names[i], error);
    return ok && put_arrays(parcel, &batch->fields, error) && put_arrays(parcel, &result->outputs, error);
}

void cairn_parcel_take(cairn_bytes *bytes, cairn_batch *batch, cairn_result *result) {
    memcpy(batch, take(bytes, sizeof *batch), sizeof *batch);
    memcpy(result, take(bytes, sizeof *result), sizeof *result);
    result->scores.count = 0;
    batch->names = take(bytes, (size_t)batch->size * sizeof(char *));
    for (int i = 0; i < batch->size; i++)
        batch->names[i] = take_text(bytes);
    take_arrays(bytes, &batch->fields);
    take_arrays(bytes, &result->outputs);
}
