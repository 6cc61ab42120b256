#include "datasets/stereo_crop.h"

#include <math.h>
#include <string.h>

/* Where the crop lies in the scaled pair. */
typedef struct {
    double scale;
    int64_t top, left;
} window;

static window draw_window(const cairn_stereo *from, const cairn_stereo *to, cairn_random random) {
    window place = {.scale = 1};
    if (to->height > from->height || to->width > from->width) /* the spare pixel keeps rounding from falling short */
        place.scale = fmax((to->height + 1.0) / from->height, (to->width + 1.0) / from->width);
    place.top = cairn_random_below(&random, (int64_t)(from->height * place.scale) - to->height + 1);
    place.left = cairn_random_below(&random, (int64_t)(from->width * place.scale) - to->width + 1);
    return place;
}

static void copy_window(const cairn_array *from, const cairn_array *to, window place) {
    size_t height = (size_t)to->shape.dim[0], row_bytes = cairn_array_bytes(to) / height;
    size_t pixel_bytes = row_bytes / (size_t)to->shape.dim[1], stride = (size_t)from->shape.dim[1] * pixel_bytes;
    const char *corner = (const char *)from->data + (size_t)place.top * stride + (size_t)place.left * pixel_bytes;
    for (size_t y = 0; y < height; y++)
        memcpy((char *)to->data + y * row_bytes, corner + y * stride, row_bytes);
}

/* The two source pixels around a scaled pixel's centre, and the second one's share. */
typedef struct {
    int64_t first, second;
    double share;
} neighbours;

static neighbours find_neighbours(int64_t scaled, double scale, int64_t size) {
    double at = fmin(fmax(((double)scaled + 0.5) / scale - 0.5, 0), (double)(size - 1));
    return (neighbours){(int64_t)at, (int64_t)ceil(at), at - floor(at)};
}

static double blend_row(const uint8_t *row, neighbours across) {
    return (1 - across.share) * row[3 * across.first] + across.share * row[3 * across.second];
}

static void scale_image(const cairn_array *from, const cairn_array *to, window place) {
    int64_t height = from->shape.dim[0], width = from->shape.dim[1];
    uint8_t *out = to->data;
    for (int64_t y = 0; y < to->shape.dim[0]; y++) {
        neighbours down = find_neighbours(place.top + y, place.scale, height);
        const uint8_t *upper = (const uint8_t *)from->data + 3 * width * down.first;
        const uint8_t *lower = (const uint8_t *)from->data + 3 * width * down.second;
        for (int64_t x = 0; x < to->shape.dim[1]; x++) {
            neighbours across = find_neighbours(place.left + x, place.scale, width);
            for (int c = 0; c < 3; c++)
                *out++ = (uint8_t)lrint((1 - down.share) * blend_row(upper + c, across) +
                                        down.share * blend_row(lower + c, across));
        }
    }
}

static void scatter_truth(const cairn_stereo *from, const cairn_stereo *to, window place) {
    for (int y = 0; y < from->height; y++) {
        int64_t row = (int64_t)((y + 0.5) * place.scale) - place.top;
        for (int x = 0; row >= 0 && row < to->height && x < from->width; x++) {
            int64_t column = (int64_t)((x + 0.5) * place.scale) - place.left, i = (int64_t)y * from->width + x;
            if (!from->valid[i] || column < 0 || column >= to->width)
                continue;
            to->disparity[row * to->width + column] = (float)(from->disparity[i] * place.scale);
            to->valid[row * to->width + column] = 1;
        }
    }
}

bool cairn_stereo_crop(const cairn_fields *whole, int height, int width, cairn_random random, cairn_arena *arena,
                       cairn_fields *crop, cairn_error *error) {
    if (!cairn_stereo_allocate(height, width, arena, crop, error))
        return false;
    cairn_stereo from = cairn_stereo_view(whole), to = cairn_stereo_view(crop);
    window place = draw_window(&from, &to, random);
    if (place.scale == 1) {
        for (int i = 0; i < crop->count; i++)
            copy_window(cairn_fields_find(whole, crop->at[i].name), &crop->at[i], place);
        return true;
    }
    scale_image(cairn_fields_find(whole, "left"), cairn_fields_find(crop, "left"), place);
    scale_image(cairn_fields_find(whole, "right"), cairn_fields_find(crop, "right"), place);
    scatter_truth(&from, &to, place);
    return true;
}
