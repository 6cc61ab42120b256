#include "formats/png_quick.h"

#include <libdeflate.h>
#include <png.h>
#include <string.h>

enum { CHUNK_OVERHEAD = 12 }; /* a length, a name and a checksum */

/* Joins the contents of the IDAT chunks, and gives their size; 0 if a chunk is damaged or the end is missing. */
static size_t join_chunks(cairn_bytes chunks, uint8_t *joined) {
    size_t size = 0;
    for (size_t at = 0; chunks.size - at >= CHUNK_OVERHEAD;) {
        const uint8_t *chunk = (const uint8_t *)chunks.data + at, *name = chunk + 4, *contents = chunk + 8;
        size_t length = png_get_uint_32(chunk);
        if (length > chunks.size - at - CHUNK_OVERHEAD ||
            libdeflate_crc32(0, name, 4 + length) != png_get_uint_32(contents + length))
            return 0;
        if (!memcmp(name, "IEND", 4))
            return size;
        if (!memcmp(name, "IDAT", 4)) {
            memcpy(joined + size, contents, length);
            size += length;
        }
        at += CHUNK_OVERHEAD + length;
    }
    return 0;
}

static bool inflate_chunks(cairn_bytes chunks, uint8_t *rows, size_t size) {
    cairn_arena scratch = {0};
    uint8_t *joined = cairn_arena_buffer(&scratch, chunks.size, &(cairn_error){0});
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool ok = joined && inflater &&
              libdeflate_zlib_decompress(inflater, joined, join_chunks(chunks, joined), rows, size, NULL) ==
                  LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    cairn_arena_free(&scratch);
    return ok;
}

/* Red, green, blue and a lane whose value is never used. A comparison gives a mask, of all ones where it holds. */
typedef int16_t pixel __attribute__((vector_size(4 * sizeof(int16_t))));

static pixel pixel_at(const int16_t *samples) {
    pixel loaded;
    memcpy(&loaded, samples, sizeof loaded);
    return loaded;
}

static pixel size_of(pixel value) {
    pixel negative = value < 0;
    return (value ^ negative) - negative;
}

static pixel choose(pixel mask, pixel chosen, pixel otherwise) {
    return (chosen & mask) | (otherwise & ~mask);
}

/* The neighbour that is nearest to left + above - corner. */
static pixel paeth(pixel left, pixel above, pixel corner) {
    pixel to_left = size_of(above - corner), to_above = size_of(left - corner);
    pixel to_corner = size_of(left + (above - corner - corner));
    return choose((to_left > to_above) | (to_left > to_corner), choose(to_above > to_corner, corner, above), left);
}

static pixel predict(int filter, pixel left, pixel above, pixel corner) {
    switch (filter) {
    case PNG_FILTER_VALUE_SUB:
        return left;
    case PNG_FILTER_VALUE_UP:
        return above;
    case PNG_FILTER_VALUE_AVG:
        return (left + above) >> 1;
    case PNG_FILTER_VALUE_PAETH:
        return paeth(left, above, corner);
    default:
        return (pixel){0};
    }
}

/* No filter mixes channels, so alpha is passed over. Every row has a spare sample at its end, for the fourth lane. */
static void unfilter(int filter, const int16_t *stored, size_t channels, size_t width, const int16_t *previous,
                     int16_t *row) {
    pixel left = {0}, corner = {0};
    for (size_t x = 0; x < width; x++) {
        pixel above = pixel_at(previous + 3 * x);
        left = (pixel_at(stored + channels * x) + predict(filter, left, above, corner)) & UINT8_MAX;
        memcpy(row + 3 * x, &left, sizeof left);
        corner = above;
    }
}

static bool unfilter_rows(const uint8_t *rows, size_t channels, const cairn_array *image, cairn_arena *arena) {
    size_t height = (size_t)image->shape.dim[0], width = (size_t)image->shape.dim[1];
    int16_t *stored = CAIRN_NEW(arena, int16_t, channels * width + 1);
    int16_t *rgb[] = {CAIRN_NEW(arena, int16_t, 3 * width + 1), CAIRN_NEW(arena, int16_t, 3 * width + 1)};
    uint8_t *out = image->data;
    for (size_t y = 0; y < height; y++, rows += 1 + channels * width, out += 3 * width) {
        if (rows[0] >= PNG_FILTER_VALUE_LAST)
            return false;
        int16_t *row = rgb[y % 2];
        for (size_t i = 0; i < channels * width; i++)
            stored[i] = rows[1 + i];
        unfilter(rows[0], stored, channels, width, rgb[1 - y % 2], row);
        for (size_t i = 0; i < 3 * width; i++)
            out[i] = (uint8_t)row[i];
    }
    return true;
}

bool cairn_png_read_quickly(cairn_bytes chunks, int channels, const cairn_array *image) {
    cairn_arena scratch = {0};
    size_t size = (size_t)(image->shape.dim[0] * (1 + channels * image->shape.dim[1]));
    uint8_t *rows = cairn_arena_buffer(&scratch, size, &(cairn_error){0});
    bool ok = rows && inflate_chunks(chunks, rows, size) && unfilter_rows(rows, (size_t)channels, image, &scratch);
    cairn_arena_free(&scratch);
    return ok;
}
