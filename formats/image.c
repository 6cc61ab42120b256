#include "formats/decode.h"

#include "core/order.h"

#include <stdlib.h>
#include <string.h>

bool cairn_is_image_name(const char *path) {
    static const char *const suffixes[] = {".png", ".jpg", ".jpeg", ".ppm", ".pgm"};
    for (int i = 0; i < CAIRN_COUNT(suffixes); i++)
        if (cairn_has_suffix(path, suffixes[i]))
            return true;
    return false;
}

bool cairn_list_images(const char *folder, cairn_arena *arena, cairn_names *paths, cairn_error *error) {
    cairn_names names;
    if (!cairn_list_folder(arena, folder, &names, error))
        return false;
    *paths = (cairn_names){0};
    for (int i = 0; i < names.count; i++)
        if (cairn_is_image_name(names.at[i]))
            CAIRN_PUSH(arena, paths, cairn_arena_printf(arena, "%s/%s", folder, names.at[i]));
    if (!paths->count)
        return cairn_refuse(error, "%s holds no .png, .jpg or .ppm file", folder);
    qsort((void *)paths->at, (size_t)paths->count, sizeof *paths->at, cairn_by_counting_order);
    return true;
}

static bool decode_image(cairn_bytes bytes, cairn_arena *arena, cairn_array *image, cairn_error *error) {
    if (!strncmp(bytes.data, "\x89PNG", 4))
        return cairn_decode_png(bytes, arena, image, error);
    if (!strncmp(bytes.data, "\xFF\xD8", 2))
        return cairn_decode_jpeg(bytes, arena, image, error);
    if (!strncmp(bytes.data, "P5", 2) || !strncmp(bytes.data, "P6", 2))
        return cairn_decode_ppm(bytes, arena, image, error);
    return cairn_fail(error, bytes.size ? "it is not a PNG, a JPEG, or a binary PPM or PGM" : "it is empty");
}

bool cairn_image_read(const char *path, cairn_arena *arena, cairn_array *image, cairn_error *error) {
    return cairn_decode_file(path, decode_image, arena, image, error);
}
