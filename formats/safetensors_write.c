#include "formats/safetensors.h"

#include <cJSON.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

static int64_t bytes_of(const cairn_safetensor *tensor) {
    return cairn_shape_count(tensor->shape) * (int64_t)(tensor->as_int64 ? sizeof(int64_t) : sizeof(float));
}

/* Where each tensor begins; the last entry is the end. The wider numbers come first, so that all are aligned. */
static int64_t *lay_out(cairn_arena *arena, const cairn_safetensor *tensors, int count) {
    int64_t *begin = CAIRN_NEW(arena, int64_t, count + 1);
    for (int wide = 1; wide >= 0; wide--)
        for (int i = 0; i < count; i++)
            if (tensors[i].as_int64 == wide) {
                begin[i] = begin[count];
                begin[count] += bytes_of(&tensors[i]);
            }
    return begin;
}

static void add_sizes(cJSON *entry, const char *key, const int64_t *sizes, int count) {
    cJSON *list = cJSON_AddArrayToObject(entry, key);
    for (int i = 0; i < count; i++)
        cJSON_AddItemToArray(list, cJSON_CreateNumber((double)sizes[i]));
}

static const char *header_text(cairn_arena *arena, const cairn_safetensor *tensors, int count, const int64_t *begin,
                               cairn_names metadata) {
    cJSON *header = cJSON_CreateObject(), *notes = cJSON_AddObjectToObject(header, "__metadata__");
    for (int i = 0; i + 1 < metadata.count; i += 2)
        cJSON_AddStringToObject(notes, metadata.at[i], metadata.at[i + 1]);
    for (int i = 0; i < count; i++) {
        cJSON *entry = cJSON_AddObjectToObject(header, tensors[i].name);
        cJSON_AddStringToObject(entry, "dtype", tensors[i].as_int64 ? "I64" : "F32");
        add_sizes(entry, "shape", tensors[i].shape.dim, tensors[i].shape.rank);
        add_sizes(entry, "data_offsets", (int64_t[]){begin[i], begin[i] + bytes_of(&tensors[i])}, 2);
    }
    char *printed = cJSON_PrintUnformatted(header);
    const char *padded = cairn_arena_printf(arena, "%-*s", (int)roundup(strlen(printed), sizeof(int64_t)), printed);
    cJSON_free(printed);
    cJSON_Delete(header);
    return padded;
}

static void store(const cairn_safetensor *tensor, char *into) {
    if (!tensor->as_int64) {
        memcpy(into, tensor->values, (size_t)bytes_of(tensor));
        return;
    }
    for (int64_t i = 0; i < cairn_shape_count(tensor->shape); i++)
        memcpy(into + i * sizeof(int64_t), &(int64_t){llroundf(tensor->values[i])}, sizeof(int64_t));
}

bool cairn_safetensors_write(const char *path, const cairn_safetensor *tensors, int count, cairn_names metadata,
                             cairn_error *error) {
    cairn_arena arena = {0};
    const int64_t *begin = lay_out(&arena, tensors, count);
    const char *header = header_text(&arena, tensors, count, begin, metadata);
    uint64_t length = strlen(header), size = sizeof length + length + (uint64_t)begin[count];
    char *file = cairn_arena_buffer(&arena, size, error);
    if (file) {
        char *data = mempcpy(mempcpy(file, &length, sizeof length), header, length);
        for (int i = 0; i < count; i++)
            store(&tensors[i], data + begin[i]);
    }
    bool ok = file && cairn_write_file(path, file, size, error);
    cairn_arena_free(&arena);
    return ok;
}
