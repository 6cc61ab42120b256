/* Resizing as Pillow's bilinear filter does it, and so torchvision. */
#include "formats/image.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { WEIGHT_BITS = 22, HALF = 1 << (WEIGHT_BITS - 1) };

/* The pixels that make one new pixel. */
typedef struct {
    int64_t first, count;
    int32_t *weights;
} taps;

static double tent(double offset) {
    return fmax(1 - fabs(offset), 0);
}

static taps *plan_axis(int64_t from, int64_t to, cairn_arena *arena) {
    double step = (double)from / (double)to, reach = fmax(step, 1);
    taps *all = CAIRN_NEW(arena, taps, to);
    for (int64_t i = 0; i < to; i++) {
        double centre = ((double)i + 0.5) * step, total = 0;
        int64_t first = MAX((int64_t)(centre - reach + 0.5), 0),
                count = MIN((int64_t)(centre + reach + 0.5), from) - first;
        all[i] = (taps){first, count, CAIRN_NEW(arena, int32_t, count)};
        for (int64_t k = 0; k < count; k++)
            total += tent(((double)(first + k) + 0.5 - centre) / reach);
        for (int64_t k = 0; k < count; k++)
            all[i].weights[k] =
                (int32_t)lround(tent(((double)(first + k) + 0.5 - centre) / reach) / total * (1 << WEIGHT_BITS));
    }
    return all;
}

static uint8_t to_byte(int32_t sum) {
    return (uint8_t)MIN((sum + HALF) >> WEIGHT_BITS, 255);
}

static void resize_row(const uint8_t *row, const taps *columns, int64_t width, uint8_t *out) {
    for (const taps *column = columns; column < columns + width; column++) {
        int32_t sum[3] = {0};
        for (int64_t k = 0; k < column->count; k++)
            for (int c = 0; c < 3; c++)
                sum[c] += column->weights[k] * row[3 * (column->first + k) + c];
        for (int c = 0; c < 3; c++)
            *out++ = to_byte(sum[c]);
    }
}

static void mix_rows(const uint8_t *rows, taps row, int64_t length, int32_t *restrict sums, uint8_t *restrict out) {
    memset(sums, 0, (size_t)length * sizeof *sums);
    for (int64_t k = 0; k < row.count; k++)
        for (int64_t i = 0; i < length; i++)
            sums[i] += row.weights[k] * rows[(row.first + k) * length + i];
    for (int64_t i = 0; i < length; i++)
        out[i] = to_byte(sums[i]);
}

bool cairn_resize_image(const cairn_array *image, const cairn_array *into, cairn_error *error) {
    const int64_t *whole = image->shape.dim, *size = into->shape.dim, height = whole[0], length = 3 * size[1];
    if (cairn_shape_equal(image->shape, into->shape)) {
        memcpy(into->data, image->data, cairn_array_bytes(into));
        return true;
    }
    cairn_arena arena = {0};
    const taps *columns = plan_axis(whole[1], size[1], &arena), *rows = plan_axis(height, size[0], &arena);
    int32_t *sums = CAIRN_NEW(&arena, int32_t, length);
    uint8_t *narrowed = cairn_arena_buffer(&arena, (size_t)(height * length), error);
    for (int64_t y = 0; narrowed && y < height; y++)
        resize_row((const uint8_t *)image->data + 3 * y * whole[1], columns, size[1], narrowed + y * length);
    for (int64_t y = 0; narrowed && y < size[0]; y++)
        mix_rows(narrowed, rows[y], length, sums, (uint8_t *)into->data + y * length);
    cairn_arena_free(&arena);
    return narrowed != NULL;
}
