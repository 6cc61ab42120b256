#include "formats/exif.h"

#include <libexif/exif-data.h>
#include <string.h>

/* How to find a shown pixel among the stored ones: swap its column and row, then count either from the far end. */
typedef struct {
    bool swap, from_right, from_bottom;
} turn;

static const turn turns[] = {
    [2] = {.from_right = true},
    [3] = {.from_right = true, .from_bottom = true},
    [4] = {.from_bottom = true},
    [5] = {.swap = true},
    [6] = {.swap = true, .from_bottom = true},
    [7] = {.swap = true, .from_right = true, .from_bottom = true},
    [8] = {.swap = true, .from_right = true},
};

static int orientation_in(const uint8_t *exif, size_t size, cairn_arena *arena) {
    enum { MAX_BYTES = UINT16_MAX }; /* libexif reads no further, since a JPEG's segment holds no more */
    uint8_t *tagged = cairn_arena_alloc(arena, sizeof CAIRN_EXIF_TAG + MAX_BYTES);
    size = size < MAX_BYTES ? size : MAX_BYTES;
    memcpy(mempcpy(tagged, CAIRN_EXIF_TAG, sizeof CAIRN_EXIF_TAG), exif, size);
    ExifData *data = exif_data_new_from_data(tagged, (unsigned)(sizeof CAIRN_EXIF_TAG + size));
    const ExifEntry *entry = data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : NULL;
    bool usable = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= sizeof(ExifShort);
    int orientation = usable ? exif_get_short(entry->data, exif_data_get_byte_order(data)) : 1;
    exif_data_unref(data);
    return orientation;
}

static bool apply_turn(turn how, cairn_array *image, cairn_arena *arena, cairn_error *error) {
    uint8_t *stored = cairn_arena_buffer(arena, cairn_array_bytes(image), error), *shown = image->data;
    if (!stored)
        return false;
    memcpy(stored, shown, cairn_array_bytes(image));
    int64_t height = image->shape.dim[0], width = image->shape.dim[1];
    if (how.swap)
        image->shape = CAIRN_SHAPE(width, height, 3);
    for (int64_t y = 0; y < image->shape.dim[0]; y++)
        for (int64_t x = 0; x < image->shape.dim[1]; x++, shown += 3) {
            int64_t column = how.swap ? y : x, row = how.swap ? x : y;
            column = how.from_right ? width - 1 - column : column;
            row = how.from_bottom ? height - 1 - row : row;
            memcpy(shown, stored + 3 * (row * width + column), 3);
        }
    return true;
}

bool cairn_exif_orient(const uint8_t *exif, size_t size, cairn_array *image, cairn_error *error) {
    cairn_arena scratch = {0};
    int orientation = orientation_in(exif, size, &scratch);
    bool ok =
        orientation < 2 || orientation >= CAIRN_COUNT(turns) || apply_turn(turns[orientation], image, &scratch, error);
    cairn_arena_free(&scratch);
    return ok;
}
