#include "tests/support/fixtures.h"

#include <png.h>

static void set_palette(png_structp png, png_infop info) {
    png_color palette[16];
    for (int i = 0; i < CAIRN_COUNT(palette); i++)
        palette[i] = (png_color){i, 2 * i, 3 * i};
    png_set_PLTE(png, info, palette, CAIRN_COUNT(palette));
    png_set_tRNS(png, info, (png_byte[]){0}, 1, NULL);
}

const char *test_write_png(cairn_test *test, const char *name, test_png_format format, const void *rows) {
    const char *path = test_write(test, name, "");
    FILE *file = fopen(path, "wb");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    expect(file && info);
    png_init_io(png, file);
    png_set_IHDR(png, info, format.width, format.height, format.bit_depth, format.colour_type,
                 format.interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    if (format.colour_type == PNG_COLOR_TYPE_PALETTE)
        set_palette(png, info);
    png_write_info(png, info);
    for (int passes = png_set_interlace_handling(png); passes > 0; passes--)
        for (int y = 0; y < format.height; y++)
            png_write_row(png, (png_const_bytep)rows + y * png_get_rowbytes(png, info));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    expect(!fclose(file));
    return path;
}

const char *test_write_ramp(cairn_test *test, const char *name, int height, int width, int blue) {
    png_color *pixels = CAIRN_NEW(&test->arena, png_color, (size_t)height * width);
    for (int i = 0; i < height * width; i++)
        pixels[i] = (png_color){i % width, i / width, blue};
    return test_write_png(test, name, (test_png_format){height, width, 8, PNG_COLOR_TYPE_RGB, false}, pixels);
}
