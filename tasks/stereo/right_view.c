#include "tasks/stereo/right_view.h"

#include <math.h>
#include <string.h>

static void *mirrored(const cairn_array *array, cairn_arena *arena, cairn_error *error) {
    size_t bytes = cairn_array_bytes(array), height = (size_t)array->shape.dim[0], width = (size_t)array->shape.dim[1];
    size_t pixel = bytes / height / width;
    char *copy = cairn_arena_buffer(arena, bytes, error);
    for (size_t y = 0; copy && y < height; y++)
        for (size_t x = 0; x < width; x++)
            memcpy(copy + (y * width + x) * pixel, (const char *)array->data + ((y + 1) * width - 1 - x) * pixel,
                   pixel);
    return copy;
}

/* In a mirror, the right camera is the left one. */
float *cairn_stereo_right_disparity(cairn_prediction *prediction, cairn_error *error) {
    const cairn_array *left = cairn_fields_find(&prediction->sample, "left"),
                      *right = cairn_fields_find(&prediction->sample, "right");
    cairn_fields pair = {2, {*left, *right}}, outputs;
    pair.at[0].data = mirrored(right, prediction->arena, error);
    pair.at[1].data = mirrored(left, prediction->arena, error);
    if (!pair.at[0].data || !pair.at[1].data || !prediction->run_model(prediction, &pair, &outputs, error))
        return NULL;
    return mirrored(cairn_fields_find(&outputs, "disparity"), prediction->arena, error);
}

void cairn_stereo_consistency(int height, int width, const float *left, const float *right, double tolerance,
                              uint8_t *mask) {
    for (int64_t row = 0; row < (int64_t)height * width; row += width)
        for (int x = 0; x < width; x++) {
            double disparity = left[row + x], column = round(x - disparity);
            bool agrees = column >= 0 && column < width && fabs(right[row + (int)column] - disparity) <= tolerance;
            mask[row + x] = agrees ? UINT8_MAX : 0;
        }
}
