#pragma once

#include "tests/support/test.h"

#include "core/array.h"
#include "core/random.h"

static inline cairn_fields random_batch(cairn_test *test, int64_t samples, int64_t height, int64_t width) {
    cairn_fields batch = {0};
    cairn_shape image = CAIRN_SHAPE(samples, height, width, 3), map = CAIRN_SHAPE(samples, height, width);
    uint8_t *left = cairn_fields_add(&batch, &test->arena, "left", CAIRN_U8, image, &test->error);
    uint8_t *right = cairn_fields_add(&batch, &test->arena, "right", CAIRN_U8, image, &test->error);
    float *disparity = cairn_fields_add(&batch, &test->arena, "disparity", CAIRN_F32, map, &test->error);
    uint8_t *valid = cairn_fields_add(&batch, &test->arena, "valid", CAIRN_U8, map, &test->error);
    cairn_random stream = cairn_random_named(0, "batch");
    for (int64_t i = 0; i < cairn_shape_count(image); i++) {
        left[i] = (uint8_t)cairn_random_bits(&stream);
        right[i] = (uint8_t)cairn_random_bits(&stream);
        disparity[i / 3] = (float)cairn_random_uniform(&stream, 20, 30);
        valid[i / 3] = i / 3 % 4 != 1;
    }
    return batch;
}
