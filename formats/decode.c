#include "formats/decode.h"

#include <inttypes.h>
#include <string.h>

static const size_t max_file_bytes = (size_t)1 << 31;

bool cairn_decode_file(const char *path, cairn_decoder *decode, cairn_arena *arena, cairn_array *array,
                       cairn_error *error) {
    cairn_arena scratch = {0};
    cairn_bytes bytes;
    bool ok = cairn_read_file(&scratch, path, max_file_bytes, &bytes, error);
    if (ok && !decode(bytes, arena, array, error)) {
        cairn_error_prefix(error, "cannot read %s: ", path);
        ok = false;
    }
    cairn_arena_free(&scratch);
    return ok;
}

bool cairn_check_pixels(cairn_shape shape, cairn_error *error) {
    int64_t height = shape.dim[0], width = shape.dim[1];
    if (height < 1 || width < 1 || height > CAIRN_MAX_IMAGE_SIDE || width > CAIRN_MAX_IMAGE_SIDE ||
        height * width > CAIRN_MAX_IMAGE_PIXELS)
        return cairn_fail(error,
                          "its header gives a width of %" PRId64 " and a height of %" PRId64
                          "; the limits are 1 to %d a side and %d pixels",
                          width, height, CAIRN_MAX_IMAGE_SIDE, CAIRN_MAX_IMAGE_PIXELS);
    return true;
}

bool cairn_check_stored(const char *format, size_t wanted, size_t stored, cairn_error *error) {
    return stored == wanted || cairn_fail(error, "damaged %s: its header calls for %zu bytes of values, but %zu follow",
                                          format, wanted, stored);
}

bool cairn_allocate_array(cairn_dtype dtype, cairn_shape shape, cairn_arena *arena, cairn_array *array,
                          cairn_error *error) {
    *array = (cairn_array){.dtype = dtype, .shape = shape};
    array->data = cairn_arena_buffer(arena, cairn_array_bytes(array), error);
    return array->data;
}

bool cairn_write_values(const char *path, const void *header, size_t header_bytes, const cairn_array *values,
                        cairn_error *error) {
    cairn_arena scratch = {0};
    size_t size = header_bytes + cairn_array_bytes(values);
    char *bytes = cairn_arena_buffer(&scratch, size, error);
    if (bytes)
        memcpy(mempcpy(bytes, header, header_bytes), values->data, size - header_bytes);
    bool ok = bytes && cairn_write_file(path, bytes, size, error);
    cairn_arena_free(&scratch);
    return ok;
}
