/* Pixel files for tests. Each function writes `name` in the test's folder, with the folders above it, and returns
 * its path. */
#pragma once

#include "tests/support/test.h"

typedef struct {
    int height, width, bit_depth, colour_type; /* as libpng names them */
    bool interlaced;
} test_png_format;

/* `rows` holds the samples as PNG stores them. Entry i of a palette is (i, 2i, 3i), and entry 0 is transparent. */
const char *test_write_png(cairn_test *test, const char *name, test_png_format format, const void *rows);

/* An RGB PNG whose pixel (x, y) is (x, y, blue). */
const char *test_write_ramp(cairn_test *test, const char *name, int height, int width, int blue);
