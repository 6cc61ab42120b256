#include "formats/safetensors.h"

#include <cJSON.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Reads a list of at most `limit` whole numbers from 0. Returns their count, or -1 for anything else. */
static int read_sizes(const cJSON *list, int64_t *sizes, int limit) {
    if (!cJSON_IsArray(list))
        return -1;
    int count = 0;
    for (const cJSON *item = list->child; item; item = item->next) {
        double size = cJSON_GetNumberValue(item);
        if (count == limit || !(size >= 0 && size < 0x1p53 && size == floor(size)))
            return -1;
        sizes[count++] = (int64_t)size;
    }
    return count;
}

/* Sets the strides of a dense tensor, and says whether it is as large as its storage. */
static bool fills_its_bytes(cairn_stored_tensor *tensor) {
    int64_t count = 1, bytes;
    for (int axis = tensor->shape.rank - 1; axis >= 0; axis--) {
        tensor->stride[axis] = count;
        if (__builtin_mul_overflow(count, tensor->shape.dim[axis], &count))
            return false;
    }
    return !__builtin_mul_overflow(count, tensor->type->bytes, &bytes) && bytes == tensor->storage->bytes;
}

static bool add_tensor(cairn_state_dict *dict, const cJSON *entry, int64_t data_start, cairn_error *error) {
    const char *path = dict->path, *name = cairn_arena_printf(dict->arena, "%s", entry->string);
    const char *type = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(entry, "dtype"));
    cairn_stored_tensor tensor = {.name = name, .type = type ? cairn_number_type_named(type) : NULL};
    if (!tensor.type)
        return cairn_fail(error, "%s: %s has the dtype %s, which Cairn does not read\n  save it as F32", path, name,
                          type ? type : "null");
    tensor.shape.rank = read_sizes(cJSON_GetObjectItemCaseSensitive(entry, "shape"), tensor.shape.dim, CAIRN_MAX_RANK);
    if (tensor.shape.rank < 0)
        return cairn_fail(error, "%s: the shape of %s is not a list of up to %d sizes", path, name, CAIRN_MAX_RANK);
    int64_t offsets[2];
    if (read_sizes(cJSON_GetObjectItemCaseSensitive(entry, "data_offsets"), offsets, 2) != 2)
        return cairn_fail(error, "%s: the data_offsets of %s are not two byte positions", path, name);
    cairn_storage storage = {.position = data_start + offsets[0], .bytes = offsets[1] - offsets[0], .viewers = 1};
    tensor.storage = cairn_arena_copy(dict->arena, &storage, sizeof storage);
    if (!fills_its_bytes(&tensor))
        return cairn_fail(error, "%s: %s is %s of shape %s, which does not fit its %" PRId64 " bytes", path, name, type,
                          cairn_shape_text(tensor.shape).text, storage.bytes);
    CAIRN_PUSH(dict->arena, &dict->tensors, tensor);
    return true;
}

static bool list_tensors(cairn_state_dict *dict, const cJSON *header, int64_t data_start, cairn_error *error) {
    if (!header || !cJSON_IsObject(header))
        return cairn_fail(error, "%s is damaged or not a safetensors file: its header is not a JSON object",
                          dict->path);
    for (const cJSON *entry = header->child; entry; entry = entry->next)
        if (strcmp(entry->string, "__metadata__") && !add_tensor(dict, entry, data_start, error))
            return false;
    return true;
}

static int by_position(const void *first, const void *second) {
    const cairn_storage *a = ((const cairn_stored_tensor *)first)->storage;
    const cairn_storage *b = ((const cairn_stored_tensor *)second)->storage;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static bool check_layout(cairn_state_dict *dict, int64_t data_start, cairn_error *error) {
    if (dict->tensors.count)
        qsort(dict->tensors.at, (size_t)dict->tensors.count, sizeof *dict->tensors.at, by_position);
    int64_t end = data_start;
    for (int i = 0; i < dict->tensors.count; i++) {
        const cairn_stored_tensor *tensor = &dict->tensors.at[i];
        if (tensor->storage->position != end)
            return cairn_fail(error, "%s is damaged: %s does not begin where the tensor before it ends", dict->path,
                              tensor->name);
        end += tensor->storage->bytes;
    }
    if (end != dict->stream_bytes)
        return cairn_fail(error, "%s is %s: its header lists %" PRId64 " bytes of data, but it has %" PRId64,
                          dict->path, end > dict->stream_bytes ? "cut short" : "damaged", end - data_start,
                          dict->stream_bytes - data_start);
    return true;
}

bool cairn_safetensors_list(cairn_state_dict *dict, cairn_error *error) {
    uint64_t length = 0;
    if (!cairn_state_dict_bytes(dict, 0, &length, sizeof length, error))
        return false;
    if (length > (uint64_t)dict->stream_bytes - sizeof length)
        return cairn_fail(error, "%s is cut short or not a safetensors file: it ends inside its header", dict->path);
    if (length > CAIRN_SAFETENSORS_MAX_HEADER)
        return cairn_fail(error, "%s has a header of %" PRIu64 " bytes; the limit is %d", dict->path, length,
                          CAIRN_SAFETENSORS_MAX_HEADER);
    char *text = cairn_arena_buffer(dict->arena, length + 1, error);
    if (!text || !cairn_state_dict_bytes(dict, sizeof length, text, length, error))
        return false;
    int64_t data_start = (int64_t)(sizeof length + length);
    cJSON *header = cJSON_ParseWithOpts(text, NULL, true);
    bool ok = list_tensors(dict, header, data_start, error) && check_layout(dict, data_start, error);
    cJSON_Delete(header);
    return ok;
}
