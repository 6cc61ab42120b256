/* Pastes the first mask of a parity case's predictions, and compares it with the case's own.
 * usage: check_pasting OUTPUTS.h5 */
#include "formats/decode.h"
#include "formats/hdf5.h"
#include "tasks/detection/masks.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool read_array(cairn_hdf5 *file, const char *object, cairn_arena *arena, cairn_array *array,
                       cairn_error *error) {
    cairn_hdf5_info info;
    return cairn_hdf5_describe(file, object, &info, error) &&
           cairn_allocate_array(CAIRN_F32, info.shape, arena, array, error) &&
           cairn_hdf5_read(file, object, array, error);
}

static bool check(cairn_hdf5 *file, cairn_arena *arena, cairn_error *error) {
    cairn_array boxes, masks, expected;
    if (!read_array(file, "predict/boxes", arena, &boxes, error) ||
        !read_array(file, "predict/mask_probs", arena, &masks, error) ||
        !read_array(file, "stages/first_pasted_mask", arena, &expected, error))
        return false;
    cairn_detection first = {.side = (int)masks.shape.dim[2], .probabilities = masks.data};
    memcpy(first.box, boxes.data, sizeof first.box);
    int height = (int)expected.shape.dim[0], width = (int)expected.shape.dim[1];
    cairn_extent at;
    const float *pasted = cairn_paste_probabilities(&first, height, width, arena, &at);
    float *difference = expected.data, largest = 0;
    for (int y = at.top; y < at.bottom; y++)
        for (int x = at.left; x < at.right; x++)
            difference[y * width + x] -= *pasted++;
    for (int i = 0; i < height * width; i++)
        largest = fabsf(difference[i]) <= largest ? largest : fabsf(difference[i]);
    printf("first_pasted_mask: the largest difference is %.2g\n", largest);
    return largest < 1e-5 || cairn_fail(error, "that is too much");
}

int main(int count, char **arguments) {
    cairn_arena arena = {0};
    cairn_error error = {0};
    cairn_hdf5 *file = count == 2 ? cairn_hdf5_open(arguments[1], &error) : NULL;
    bool ok = file && check(file, &arena, &error);
    if (!ok)
        fprintf(stderr, "error: %s\n", count == 2 ? error.message : "usage: check_pasting OUTPUTS.h5");
    cairn_hdf5_close(file);
    cairn_arena_free(&arena);
    return !ok;
}
