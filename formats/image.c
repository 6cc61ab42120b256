#include "formats/decode.h"

#include <inttypes.h>
#include <string.h>

static const size_t max_file_bytes = (size_t)1 << 31;

bool cairn_is_image_name(const char *path) {
    return cairn_has_suffix(path, ".png") || cairn_has_suffix(path, ".jpg") || cairn_has_suffix(path, ".jpeg");
}

bool cairn_allocate_pixels(cairn_dtype dtype, cairn_shape shape, cairn_arena *arena, cairn_array *array,
                           cairn_error *error) {
    int64_t height = shape.dim[0], width = shape.dim[1];
    if (height < 1 || width < 1 || height > CAIRN_MAX_IMAGE_SIDE || width > CAIRN_MAX_IMAGE_SIDE ||
        height * width > CAIRN_MAX_IMAGE_PIXELS)
        return cairn_fail(error,
                          "its header gives a width of %" PRId64 " and a height of %" PRId64
                          "; the limits are 1 to %d a side and %d pixels",
                          width, height, CAIRN_MAX_IMAGE_SIDE, CAIRN_MAX_IMAGE_PIXELS);
    *array = (cairn_array){.dtype = dtype, .shape = shape};
    array->data = cairn_arena_buffer(arena, cairn_array_bytes(array), error);
    return array->data;
}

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

static bool decode_image(cairn_bytes bytes, cairn_arena *arena, cairn_array *image, cairn_error *error) {
    if (!strncmp(bytes.data, "\x89PNG", 4))
        return cairn_decode_png(bytes, arena, image, error);
    if (!strncmp(bytes.data, "\xFF\xD8", 2))
        return cairn_decode_jpeg(bytes, arena, image, error);
    return cairn_fail(error, bytes.size ? "it is neither a PNG nor a JPEG" : "it is empty");
}

bool cairn_image_read(const char *path, cairn_arena *arena, cairn_array *image, cairn_error *error) {
    return cairn_decode_file(path, decode_image, arena, image, error);
}
