#include "formats/thumbnail.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include <jpeglib.h>

enum { QUALITY = 85, CHANNELS = 3 };

/* Each pixel is the mean of those that it covers. */
static void shrink_row(const cairn_array *image, int64_t y, int64_t height, int64_t width, uint8_t *row) {
    int64_t full_height = image->shape.dim[0], full_width = image->shape.dim[1];
    int64_t top = y * full_height / height, bottom = (y + 1) * full_height / height;
    for (int64_t i = 0; i < width * CHANNELS; i++) {
        int64_t left = i / CHANNELS * full_width / width, right = (i / CHANNELS + 1) * full_width / width, sum = 0;
        for (int64_t down = top; down < bottom; down++)
            for (int64_t across = left; across < right; across++)
                sum += ((const uint8_t *)image->data)[(down * full_width + across) * CHANNELS + i % CHANNELS];
        row[i] = (uint8_t)(sum / MAX((bottom - top) * (right - left), 1));
    }
}

/* With such an image libjpeg can only run out of memory, on which it ends the process as an arena does. */
cairn_bytes cairn_thumbnail(cairn_arena *arena, const cairn_array *image, int side) {
    const int64_t *dim = image->shape.dim;
    int64_t longest = MAX(MAX(dim[0], dim[1]), side);
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    unsigned char *file = NULL;
    unsigned long size = 0;
    jpeg_mem_dest(&jpeg, &file, &size);
    jpeg.image_height = (JDIMENSION)MAX(dim[0] * side / longest, 1);
    jpeg.image_width = (JDIMENSION)MAX(dim[1] * side / longest, 1);
    jpeg.input_components = CHANNELS;
    jpeg.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, QUALITY, true);
    jpeg.optimize_coding = true;

    jpeg_start_compress(&jpeg, true);
    JSAMPROW row = cairn_arena_alloc(arena, (size_t)jpeg.image_width * CHANNELS);
    while (jpeg.next_scanline < jpeg.image_height) {
        shrink_row(image, jpeg.next_scanline, jpeg.image_height, jpeg.image_width, row);
        jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);

    cairn_bytes bytes = {cairn_arena_alloc(arena, size + 1), size};
    memcpy(bytes.data, file, size);
    free(file);
    return bytes;
}
