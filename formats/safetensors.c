#include "formats/safetensors.h"

#include "core/files.h"

#include <cJSON.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are read in the machine's byte order");

typedef union {
    uint64_t bits; /* the bytes past the element's own are zero */
    double f64;
    float f32;
    int64_t i64;
    int32_t i32;
    int16_t i16;
    int8_t i8;
} element;

typedef struct cairn_safetensors_dtype {
    const char *name;
    int bytes;
    enum { F64, F32, F16, BF16, I64, I32, I16, I8, UNSIGNED } encoding;
} dtype;

static const dtype dtypes[] = {
    {"F64", 8, F64},      {"F32", 4, F32},     {"F16", 2, F16},       {"BF16", 2, BF16},    {"I64", 8, I64},
    {"I32", 4, I32},      {"I16", 2, I16},     {"I8", 1, I8},         {"U64", 8, UNSIGNED}, {"U32", 4, UNSIGNED},
    {"U16", 2, UNSIGNED}, {"U8", 1, UNSIGNED}, {"BOOL", 1, UNSIGNED},
};

static float to_float(const dtype *type, const char *bytes) {
    element item = {0};
    memcpy(&item, bytes, (size_t)type->bytes);
    switch (type->encoding) {
    case F64:
        return (float)item.f64;
    case F32:
        return item.f32;
    case F16:
        return cairn_from_f16((uint16_t)item.bits);
    case BF16:
        return cairn_from_bf16((uint16_t)item.bits);
    case I64:
        return (float)item.i64;
    case I32:
        return (float)item.i32;
    case I16:
        return item.i16;
    case I8:
        return item.i8;
    default:
        return (float)item.bits;
    }
}

static const dtype *find_dtype(const char *name) {
    for (int i = 0; name && i < CAIRN_COUNT(dtypes); i++)
        if (!strcmp(dtypes[i].name, name))
            return &dtypes[i];
    return NULL;
}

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

static bool fills_its_bytes(const cairn_safetensor *tensor) {
    int64_t bytes = tensor->dtype->bytes;
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        if (__builtin_mul_overflow(bytes, tensor->shape.dim[axis], &bytes))
            return false;
    return bytes == tensor->end - tensor->begin;
}

static bool describe_tensor(const cJSON *entry, const char *path, cairn_safetensor *tensor, cairn_error *error) {
    const char *name = tensor->name, *type = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(entry, "dtype"));
    tensor->dtype = find_dtype(type);
    if (!tensor->dtype)
        return cairn_fail(error, "%s: %s has the dtype %s, which Cairn does not read\n  save it as F32", path, name,
                          type ? type : "null");
    tensor->shape.rank =
        read_sizes(cJSON_GetObjectItemCaseSensitive(entry, "shape"), tensor->shape.dim, CAIRN_MAX_RANK);
    if (tensor->shape.rank < 0)
        return cairn_fail(error, "%s: the shape of %s is not a list of up to %d sizes", path, name, CAIRN_MAX_RANK);
    int64_t offsets[2];
    if (read_sizes(cJSON_GetObjectItemCaseSensitive(entry, "data_offsets"), offsets, 2) != 2)
        return cairn_fail(error, "%s: the data_offsets of %s are not two byte positions", path, name);
    tensor->begin = offsets[0];
    tensor->end = offsets[1];
    if (!fills_its_bytes(tensor))
        return cairn_fail(error, "%s: %s is %s of shape %s, which does not fit its %" PRId64 " bytes", path, name, type,
                          cairn_shape_text(tensor->shape).text, tensor->end - tensor->begin);
    return true;
}

static bool list_tensors(cairn_arena *arena, const cJSON *header, cairn_safetensors *file, cairn_error *error) {
    if (!header || !cJSON_IsObject(header))
        return cairn_fail(error, "%s is damaged or not a safetensors file: its header is not a JSON object",
                          file->path);
    for (const cJSON *entry = header->child; entry; entry = entry->next) {
        if (!strcmp(entry->string, "__metadata__"))
            continue;
        cairn_safetensor tensor = {.name = cairn_arena_printf(arena, "%s", entry->string)};
        if (!describe_tensor(entry, file->path, &tensor, error))
            return false;
        CAIRN_PUSH(arena, &file->tensors, tensor);
    }
    return true;
}

static int by_position(const void *first, const void *second) {
    const cairn_safetensor *a = first, *b = second;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

static bool check_layout(cairn_safetensors *file, cairn_error *error) {
    if (file->tensors.count)
        qsort(file->tensors.at, (size_t)file->tensors.count, sizeof *file->tensors.at, by_position);
    int64_t end = 0;
    for (int i = 0; i < file->tensors.count; i++) {
        const cairn_safetensor *tensor = &file->tensors.at[i];
        if (tensor->begin != end)
            return cairn_fail(error, "%s is damaged: %s does not begin where the tensor before it ends", file->path,
                              tensor->name);
        end = tensor->end;
    }
    if (end != file->data_bytes)
        return cairn_fail(error, "%s is %s: its header lists %" PRId64 " bytes of data, but it has %" PRId64,
                          file->path, end > file->data_bytes ? "cut short" : "damaged", end, file->data_bytes);
    return true;
}

static bool read_bytes(const cairn_safetensors *file, int64_t position, void *into, size_t size, cairn_error *error) {
    if (!fseeko(file->stream, position, SEEK_SET) && fread(into, 1, size, file->stream) == size)
        return true;
    return cairn_fail(error, "cannot read %s: %s", file->path,
                      feof(file->stream) ? "it is cut short" : strerror(errno));
}

static bool read_header(cairn_arena *arena, cairn_safetensors *file, int64_t file_bytes, cairn_error *error) {
    uint64_t length = 0;
    if (!read_bytes(file, 0, &length, sizeof length, error))
        return false;
    if (length > (uint64_t)file_bytes - sizeof length)
        return cairn_fail(error, "%s is cut short or not a safetensors file: it ends inside its header", file->path);
    if (length > CAIRN_SAFETENSORS_MAX_HEADER)
        return cairn_fail(error, "%s has a header of %" PRIu64 " bytes; the limit is %d", file->path, length,
                          CAIRN_SAFETENSORS_MAX_HEADER);
    file->data_start = (int64_t)(sizeof length + length);
    file->data_bytes = file_bytes - file->data_start;
    char *text = cairn_arena_buffer(arena, length + 1, error);
    if (!text || !read_bytes(file, sizeof length, text, length, error))
        return false;
    cJSON *header = cJSON_ParseWithOpts(text, NULL, true);
    bool ok = list_tensors(arena, header, file, error);
    cJSON_Delete(header);
    return ok;
}

bool cairn_safetensors_open(cairn_arena *arena, const char *path, cairn_safetensors *file, cairn_error *error) {
    *file = (cairn_safetensors){.path = path};
    size_t size;
    if (!cairn_file_size(path, &size, error))
        return false;
    file->stream = fopen(path, "rbe");
    if (!file->stream)
        return cairn_fail(error, "cannot read %s: %s", path, strerror(errno));
    return read_header(arena, file, (int64_t)size, error) && check_layout(file, error);
}

bool cairn_safetensors_read(const cairn_safetensors *file, const cairn_safetensor *tensor, float *into,
                            cairn_error *error) {
    enum { CHUNK = 1 << 16 }; /* a multiple of every element's size */
    char chunk[CHUNK];
    for (int64_t position = tensor->begin; position < tensor->end; position += CHUNK) {
        int64_t size = MIN(CHUNK, tensor->end - position);
        if (!read_bytes(file, file->data_start + position, chunk, (size_t)size, error))
            return false;
        for (int64_t i = 0; i < size; i += tensor->dtype->bytes)
            *into++ = to_float(tensor->dtype, chunk + i);
    }
    return true;
}

void cairn_safetensors_close(cairn_safetensors *file) {
    if (file->stream)
        fclose(file->stream);
    file->stream = NULL;
}
