/* A libFuzzer target for the chunks of a PNG that Cairn reads without libpng. */
#include "formats/png_quick.h"

#include <libdeflate.h>
#include <png.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A mutation would otherwise get no further than the checksum of its chunk. */
static void mend_checksums(uint8_t *chunk, size_t size) {
    while (size >= 12 && png_get_uint_32(chunk) <= size - 12) {
        size_t length = png_get_uint_32(chunk);
        png_save_uint_32(chunk + 8 + length, libdeflate_crc32(0, chunk + 4, 4 + length));
        chunk += 12 + length;
        size -= 12 + length;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cairn_arena arena = {0};
    uint8_t *chunks = cairn_arena_copy(&arena, data, size), pixels[5][3][3];
    mend_checksums(chunks, size);
    for (int channels = 3; channels <= 4; channels++)
        cairn_png_read_quickly((cairn_bytes){(char *)chunks, size}, channels,
                               &(cairn_array){"", CAIRN_U8, CAIRN_SHAPE(5, 3, 3), pixels});
    cairn_arena_free(&arena);
    return 0;
}
