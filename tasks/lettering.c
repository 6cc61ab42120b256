#include "tasks/lettering.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum { COLUMNS = 5, ROWS = 7, MOST_LETTERS = 64 };

/* A byte for each row, from the top. Its low five bits are the dots, from the left. */
static const uint64_t glyphs[256] = {
    ['?'] = 0x0E110102040004, ['-'] = 0x0000000E000000, ['_'] = 0x0000000000001F,  ['.'] = 0x00000000000004,
    [','] = 0x00000000000408, [':'] = 0x00000400000400, ['\''] = 0x04040000000000, ['/'] = 0x01010204081010,
    ['('] = 0x02040808080402, [')'] = 0x08040202020408, ['+'] = 0x0004041F040400,  ['#'] = 0x0A0A1F0A1F0A0A,
    ['0'] = 0x0E11131519110E, ['1'] = 0x040C040404040E, ['2'] = 0x0E11010204081F,  ['3'] = 0x1E01010E01011E,
    ['4'] = 0x02060A121F0202, ['5'] = 0x1F101E0101110E, ['6'] = 0x0E10101E11110E,  ['7'] = 0x1F010204040404,
    ['8'] = 0x0E11110E11110E, ['9'] = 0x0E11110F01010E, ['A'] = 0x0E11111F111111,  ['B'] = 0x1E11111E11111E,
    ['C'] = 0x0E11101010110E, ['D'] = 0x1E11111111111E, ['E'] = 0x1F10101E10101F,  ['F'] = 0x1F10101E101010,
    ['G'] = 0x0E11101711110E, ['H'] = 0x1111111F111111, ['I'] = 0x0E04040404040E,  ['J'] = 0x0101010101110E,
    ['K'] = 0x11121418141211, ['L'] = 0x1010101010101F, ['M'] = 0x111B1515111111,  ['N'] = 0x11191915131311,
    ['O'] = 0x0E11111111110E, ['P'] = 0x1E11111E101010, ['Q'] = 0x0E11111115120D,  ['R'] = 0x1E11111E141211,
    ['S'] = 0x0F10100E01011E, ['T'] = 0x1F040404040404, ['U'] = 0x1111111111110E,  ['V'] = 0x111111110A0A04,
    ['W'] = 0x11111115151B11, ['X'] = 0x11110A040A1111, ['Y'] = 0x11110A04040404,  ['Z'] = 0x1F01020408101F,
};

static bool has_glyph(char letter) {
    return letter == ' ' || glyphs[toupper((unsigned char)letter)];
}

bool cairn_can_letter(const char *text) {
    while (*text && has_glyph(*text))
        text++;
    return !*text;
}

/* The strip has a margin of one dot, and there is one between letters. */
static bool is_inked(const char *text, int across, int down) {
    int column = across % (COLUMNS + 1) - 1, row = down - 1;
    if (column < 0 || row < 0 || row >= ROWS)
        return false;
    char letter = text[across / (COLUMNS + 1)];
    uint64_t glyph = glyphs[has_glyph(letter) ? toupper((unsigned char)letter) : '?'];
    return glyph >> (8 * (ROWS - 1 - row) + COLUMNS - 1 - column) & 1;
}

void cairn_draw_caption(const cairn_array *image, int x, int y, int zoom, cairn_colour colour, const char *text) {
    int height = (int)image->shape.dim[0], width = (int)image->shape.dim[1];
    int wide = MIN(zoom * ((COLUMNS + 1) * (int)strnlen(text, MOST_LETTERS) + 1), width);
    int tall = MIN(zoom * (ROWS + 2), height);
    int64_t left = MIN(MAX(x, 0), width - wide), top = MIN(MAX(y - tall, 0), height - tall);
    for (int down = 0; down < tall; down++)
        for (int across = 0; across < wide; across++) {
            cairn_colour dot = is_inked(text, across / zoom, down / zoom) ? (cairn_colour){{0}} : colour;
            memcpy((uint8_t *)image->data + 3 * ((top + down) * width + left + across), dot.rgb, sizeof dot.rgb);
        }
}
