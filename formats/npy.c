#include "formats/npy.h"

#include "formats/decode.h"
#include "formats/zip.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are written as they lie in memory");

#define MAGIC "\x93NUMPY"

enum { MAGIC_BYTES = 6, LENGTH_AT = 8, MAX_HEADER_BYTES = 10000, ALIGNMENT = 64 };

typedef struct {
    char kind; /* NumPy's letter: f, i, u or b */
    size_t item_bytes;
    bool big_endian, fortran_order;
    cairn_shape shape;
} header;

static uint64_t load_bits(const char *bytes, size_t count, bool big_endian) {
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits = bits << 8 | (uint8_t)bytes[big_endian ? i : count - 1 - i];
    return bits;
}

/* The header is a Python dict. Gives the text after a key's colon, or "". */
static const char *value_of(const char *dict, const char *key) {
    const char *found = strstr(dict, key), *colon = found ? strchr(found, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

static bool parse_type(const char *text, header *head, cairn_error *error) {
    char order, size, quote;
    if (sscanf(text, "%*1['\"]%c%c%c%c", &order, &head->kind, &size, &quote) != 4 || quote != text[0] ||
        !strchr("fiub", head->kind) || !strchr(head->kind == 'f' ? "248" : "1248", size))
        return cairn_fail(error, "it does not hold plain numbers; save an array of floats or integers");
    head->item_bytes = (size_t)(size - '0');
    head->big_endian = order == '>';
    return true;
}

static bool parse_shape(const char *text, header *head, cairn_error *error) {
    if (*text++ != '(')
        return cairn_fail(error, "damaged NPY: its header has no shape");
    double most_values = 1; /* an axis of 0 counts as 1, so that no product of the others overflows */
    while (*text != ')') {
        char *end;
        int64_t size = strtoll(text, &end, 10);
        if (end == text || size < 0)
            return cairn_fail(error, "damaged NPY: its shape is not a list of sizes");
        most_values *= size ? (double)size : 1;
        if (head->shape.rank == CAIRN_MAX_RANK || most_values > INT32_MAX)
            return cairn_fail(error, "its shape is past the limits of %d axes and %d values", CAIRN_MAX_RANK,
                              INT32_MAX);
        head->shape.dim[head->shape.rank++] = size;
        text = end + strspn(end, "L, "); /* Python 2 wrote 3L */
    }
    return true;
}

/* Leaves the values in `bytes`. */
static bool parse_header(cairn_bytes *bytes, header *head, cairn_error *error) {
    if (bytes->size < LENGTH_AT + 4 || memcmp(bytes->data, MAGIC, MAGIC_BYTES) != 0)
        return cairn_fail(error, "it is not an NPY file");
    size_t length_bytes = bytes->data[MAGIC_BYTES] == 1 ? 2 : 4, start = LENGTH_AT + length_bytes;
    size_t length = load_bits(bytes->data + LENGTH_AT, length_bytes, false);
    if (length > MAX_HEADER_BYTES || length > bytes->size - start)
        return cairn_fail(error, "damaged NPY: its header is cut short, or longer than %d bytes", MAX_HEADER_BYTES);
    char dict[MAX_HEADER_BYTES + 1] = {0};
    memcpy(dict, bytes->data + start, length);
    *bytes = (cairn_bytes){bytes->data + start + length, bytes->size - start - length};
    *head = (header){.fortran_order = *value_of(dict, "fortran_order") == 'T'};
    return parse_type(value_of(dict, "descr"), head, error) && parse_shape(value_of(dict, "shape"), head, error);
}

static float load_value(const char *item, const header *head) {
    union {
        uint64_t bits;
        double wide;
    } value = {load_bits(item, head->item_bytes, head->big_endian)};
    size_t spare_bits = 64 - 8 * head->item_bytes;
    if (head->kind != 'f')
        return head->kind == 'i' ? (float)((int64_t)(value.bits << spare_bits) >> spare_bits) : (float)value.bits;
    if (head->item_bytes == sizeof(double))
        return (float)value.wide;
    return head->item_bytes == 2 ? cairn_from_f16((uint16_t)value.bits) : cairn_float_of((uint32_t)value.bits);
}

/* Where the value at `index` of a row-major array lies when the first axis runs fastest. */
static int64_t column_major(int64_t index, const cairn_shape *shape) {
    int64_t place = 0;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        place = place * shape->dim[axis] + index % shape->dim[axis];
        index /= shape->dim[axis];
    }
    return place;
}

bool cairn_decode_npy(cairn_bytes bytes, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    header head;
    if (!parse_header(&bytes, &head, error))
        return false;
    int64_t count = cairn_shape_count(head.shape);
    if (!cairn_check_stored("NPY", (size_t)count * head.item_bytes, bytes.size, error) ||
        !cairn_allocate_array(CAIRN_F32, head.shape, arena, values, error))
        return false;
    for (int64_t i = 0; i < count; i++) {
        size_t place = (size_t)(head.fortran_order ? column_major(i, &head.shape) : i);
        ((float *)values->data)[i] = load_value(bytes.data + place * head.item_bytes, &head);
    }
    return true;
}

bool cairn_npy_read(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    return cairn_decode_file(path, cairn_decode_npy, arena, values, error);
}

static bool unpack(const char *path, const char *name, cairn_arena *arena, cairn_bytes *bytes, cairn_error *error) {
    cairn_zip *zip = cairn_zip_open(arena, path, error);
    const cairn_zip_entry *entry = zip ? cairn_zip_find(zip, cairn_arena_printf(arena, "%s.npy", name)) : NULL;
    bool ok = zip && (entry || cairn_fail(error, "%s holds no array named %s", path, name));
    ok = ok &&
         (entry->bytes <= INT32_MAX || cairn_fail(error, "%s: its array %s is past the limit of 2 GiB", path, name));
    if (ok) {
        *bytes = (cairn_bytes){cairn_arena_buffer(arena, (size_t)entry->bytes + 1, error), (size_t)entry->bytes};
        ok = bytes->data && cairn_zip_read(zip, entry, bytes->data, error);
    }
    cairn_zip_close(zip);
    return ok;
}

bool cairn_npz_read(const char *path, const char *name, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    cairn_arena scratch = {0};
    cairn_bytes bytes;
    bool ok = unpack(path, name, &scratch, &bytes, error);
    if (ok && !cairn_decode_npy(bytes, arena, values, error)) {
        cairn_error_prefix(error, "cannot read %s in %s: ", name, path);
        ok = false;
    }
    cairn_arena_free(&scratch);
    return ok;
}

bool cairn_npy_write(const char *path, const cairn_array *values, cairn_error *error) {
    assert(values->dtype != CAIRN_BF16);
    cairn_arena scratch = {0};
    const char *sizes = "";
    for (int axis = 0; axis < values->shape.rank; axis++)
        sizes = cairn_arena_printf(&scratch, "%s%" PRId64 ", ", sizes, values->shape.dim[axis]);
    const char *dict = cairn_arena_printf(&scratch, "{'descr': '<%c%zu', 'fortran_order': False, 'shape': (%s)}",
                                          cairn_dtype_name(values->dtype)[0], cairn_dtype_bytes(values->dtype), sizes);
    int start = LENGTH_AT + 2, size = (start + (int)strlen(dict) + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
    int length = size - start;
    const char *head =
        cairn_arena_printf(&scratch, MAGIC "\1%c%c%c%-*s\n", 0, length % 256, length / 256, length - 1, dict);
    bool ok = cairn_write_values(path, head, (size_t)size, values, error);
    cairn_arena_free(&scratch);
    return ok;
}
