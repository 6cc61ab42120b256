#include "formats/stored_tensor.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are read in the machine's byte order");

#define READER(name, type, convert)                                                                                    \
    static float name(const char *bytes) {                                                                             \
        type value;                                                                                                    \
        memcpy(&value, bytes, sizeof value);                                                                           \
        return convert(value);                                                                                         \
    }
READER(f64, double, (float))
READER(f32, float, (float))
READER(f16, uint16_t, cairn_from_f16)
READER(bf16, uint16_t, cairn_from_bf16)
READER(i64, int64_t, (float))
READER(i32, int32_t, (float))
READER(i16, int16_t, (float))
READER(i8, int8_t, (float))
READER(u64, uint64_t, (float))
READER(u32, uint32_t, (float))
READER(u16, uint16_t, (float))
READER(u8, uint8_t, (float))

static const cairn_number_type types[] = {
    {"F64", "torch.DoubleStorage", 8, f64},
    {"F32", "torch.FloatStorage", 4, f32},
    {"F16", "torch.HalfStorage", 2, f16},
    {"BF16", "torch.BFloat16Storage", 2, bf16},
    {"I64", "torch.LongStorage", 8, i64},
    {"I32", "torch.IntStorage", 4, i32},
    {"I16", "torch.ShortStorage", 2, i16},
    {"I8", "torch.CharStorage", 1, i8},
    {"U64", NULL, 8, u64},
    {"U32", NULL, 4, u32},
    {"U16", NULL, 2, u16},
    {"U8", "torch.ByteStorage", 1, u8},
    {"BOOL", "torch.BoolStorage", 1, u8},
    /* A file may hold these beside the weights, and their sizes say where the next storage begins. */
    {NULL, "torch.ComplexDoubleStorage", 16, NULL},
    {NULL, "torch.ComplexFloatStorage", 8, NULL},
    {NULL, "torch.QInt32Storage", 4, NULL},
    {NULL, "torch.QInt8Storage", 1, NULL},
    {NULL, "torch.QUInt8Storage", 1, NULL},
    {NULL, "torch.storage.UntypedStorage", 1, NULL},
};

const cairn_number_type *cairn_number_type_named(const char *name) {
    for (int i = 0; i < CAIRN_COUNT(types); i++)
        if (types[i].name && !strcmp(types[i].name, name))
            return &types[i];
    return NULL;
}

const cairn_number_type *cairn_number_type_of_storage(const char *storage) {
    for (int i = 0; i < CAIRN_COUNT(types); i++)
        if (types[i].storage && !strcmp(types[i].storage, storage))
            return &types[i];
    return NULL;
}

static bool is_empty(cairn_shape shape) {
    for (int axis = 0; axis < shape.rank; axis++)
        if (!shape.dim[axis])
            return true;
    return false;
}

bool cairn_stored_tensor_is_inside(const cairn_stored_tensor *tensor) {
    if (is_empty(tensor->shape))
        return true;
    int64_t last = tensor->offset, count = 1, reach;
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        if (__builtin_mul_overflow(count, tensor->shape.dim[axis], &count) ||
            __builtin_mul_overflow(tensor->shape.dim[axis] - 1, tensor->stride[axis], &reach) ||
            __builtin_add_overflow(last, reach, &last))
            return false;
    return last < tensor->storage->bytes / tensor->type->bytes;
}

static float *convert_from(const cairn_stored_tensor *tensor, int axis, const char *storage, int64_t at, float *into) {
    if (axis == tensor->shape.rank) {
        *into = tensor->type->to_float(storage + at * tensor->type->bytes);
        return into + 1;
    }
    for (int64_t i = 0; i < tensor->shape.dim[axis]; i++)
        into = convert_from(tensor, axis + 1, storage, at + i * tensor->stride[axis], into);
    return into;
}

void cairn_stored_tensor_convert(const cairn_stored_tensor *tensor, const char *storage, float *into) {
    if (!is_empty(tensor->shape))
        convert_from(tensor, 0, storage, tensor->offset, into);
}
