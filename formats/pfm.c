#include "formats/pfm.h"

#include "formats/decode.h"

#include <assert.h>
#include <ctype.h>
#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    cairn_shape shape;
    bool little_endian;
    const char *pixels;
} header;

static bool parse_header(const char *text, header *head, cairn_error *error) {
    if (text[0] != 'P' || tolower((unsigned char)text[1]) != 'f')
        return cairn_fail(error, "it is not a PFM file");
    char *end;
    int64_t width = strtoll(text + 2, &end, 10), height = strtoll(end, &end, 10);
    double scale = strtod(end, &end);
    if (scale == 0 || !isfinite(scale) || !isspace((unsigned char)*end))
        return cairn_fail(error, "its PFM header lacks a width, a height or a scale");
    const char *line_end = end + strspn(end, " \t\r");
    *head = (header){.shape = text[1] == 'f' ? CAIRN_SHAPE(height, width) : CAIRN_SHAPE(height, width, 3),
                     .little_endian = scale < 0,
                     .pixels = (*line_end == '\n' ? line_end : end) + 1};
    return true;
}

/* Goes from a file's layout to memory's, or back: rows in reverse, and each value in the other's byte order. */
static void convert(char *to, const char *from, cairn_shape shape, bool little_endian) {
    size_t height = (size_t)shape.dim[0], row_bytes = (size_t)cairn_shape_count(shape) / height * sizeof(float);
    for (size_t y = 0; y < height; y++)
        for (size_t at = 0; at < row_bytes; at += sizeof(float)) {
            uint32_t bits;
            memcpy(&bits, from + y * row_bytes + at, sizeof bits);
            bits = little_endian ? le32toh(bits) : be32toh(bits);
            memcpy(to + (height - 1 - y) * row_bytes + at, &bits, sizeof bits);
        }
}

bool cairn_decode_pfm(cairn_bytes bytes, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    header head;
    if (!parse_header(bytes.data, &head, error) || !cairn_check_pixels(head.shape, error))
        return false;
    size_t stored = bytes.size - (size_t)(head.pixels - bytes.data);
    if (!cairn_check_stored("PFM", (size_t)cairn_shape_count(head.shape) * sizeof(float), stored, error) ||
        !cairn_allocate_array(CAIRN_F32, head.shape, arena, values, error))
        return false;
    convert(values->data, head.pixels, head.shape, head.little_endian);
    return true;
}

bool cairn_pfm_read(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    return cairn_decode_file(path, cairn_decode_pfm, arena, values, error);
}

bool cairn_pfm_write(const char *path, const cairn_array *values, cairn_error *error) {
    cairn_shape shape = values->shape;
    assert(values->dtype == CAIRN_F32 && (shape.rank == 2 || (shape.rank == 3 && shape.dim[2] == 3)));
    cairn_arena scratch = {0};
    const char *head = cairn_arena_printf(&scratch, "%s\n%" PRId64 " %" PRId64 "\n-1.0\n",
                                          shape.rank == 2 ? "Pf" : "PF", shape.dim[1], shape.dim[0]);
    size_t size = strlen(head) + cairn_array_bytes(values);
    char *bytes = cairn_arena_buffer(&scratch, size, error);
    if (bytes)
        convert(stpcpy(bytes, head), values->data, shape, true);
    bool ok = bytes && cairn_write_file(path, bytes, size, error);
    cairn_arena_free(&scratch);
    return ok;
}
