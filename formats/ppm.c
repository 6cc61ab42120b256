/* Netpbm's binary colour (P6) and grey (P5) images. */
#include "formats/decode.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Reads the number after any spaces and comments; 0 if there is none. */
static int64_t next_number(char **text) {
    while (isspace((unsigned char)**text) || **text == '#')
        *text += **text == '#' ? strcspn(*text, "\r\n") : 1;
    return strtoll(*text, text, 10);
}

static void scale_to_rgb(const uint8_t *stored, size_t channels, size_t white, const cairn_array *image) {
    uint8_t *rgb = image->data;
    for (size_t i = 0, count = cairn_array_bytes(image); i < count; i++) {
        size_t at = channels == 3 ? i : i / 3;
        size_t sample = white > UINT8_MAX ? (size_t)stored[2 * at] << 8 | stored[2 * at + 1] : stored[at];
        rgb[i] = sample < white ? (uint8_t)((sample * UINT8_MAX + white / 2) / white) : UINT8_MAX;
    }
}

bool cairn_decode_ppm(cairn_bytes bytes, cairn_arena *arena, cairn_array *image, cairn_error *error) {
    if (bytes.data[0] != 'P' || (bytes.data[1] != '5' && bytes.data[1] != '6'))
        return cairn_fail(error, "it is not a binary PPM or PGM");
    char *text = bytes.data + 2;
    int64_t width = next_number(&text), height = next_number(&text), white = next_number(&text);
    if (white < 1 || white > UINT16_MAX || !isspace((unsigned char)*text))
        return cairn_fail(error, "its PPM header lacks a width, a height or a largest value of 1 to 65535");
    cairn_shape shape = CAIRN_SHAPE(height, width, 3);
    if (!cairn_check_pixels(shape, error))
        return false;

    size_t channels = bytes.data[1] == '6' ? 3 : 1;
    size_t wanted = (size_t)(height * width) * channels * (white > UINT8_MAX ? 2 : 1);
    size_t stored = bytes.size - (size_t)(text + 1 - bytes.data);
    bool crlf = text[0] == '\r' && text[1] == '\n' && stored > wanted; /* else that line feed is a sample */
    const uint8_t *samples = (const uint8_t *)text + 1 + crlf;
    if ((stored < wanted && !cairn_check_stored("PPM", wanted, stored, error)) || /* further images may follow */
        !cairn_allocate_array(CAIRN_U8, shape, arena, image, error))
        return false;
    if (channels == 3 && white == UINT8_MAX)
        memcpy(image->data, samples, wanted);
    else
        scale_to_rgb(samples, channels, (size_t)white, image);
    return true;
}
