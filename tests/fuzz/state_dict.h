/* The body of the libFuzzer targets for files of weights. */
#pragma once

#include "formats/state_dict.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A stride of 0 lets a small file describe a tensor of any size. The program reads only those that fit its model. */
static bool is_small(cairn_shape shape) {
    double count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        count *= (double)shape.dim[axis] + 1;
    return count < 1 << 16;
}

static int read_as(const char *path, const uint8_t *data, size_t size) {
    FILE *file = fopen(path, "w");
    bool ok = file && fwrite(data, 1, size, file) == size;
    ok = file && !fclose(file) && ok;
    assert(ok);

    cairn_arena arena = {0};
    cairn_error error = {0};
    cairn_state_dict dict;
    ok = cairn_state_dict_open(&arena, path, &dict, &error);
    for (int i = 0; ok && i < dict.tensors.count; i++) {
        const cairn_stored_tensor *tensor = &dict.tensors.at[i];
        if (is_small(tensor->shape))
            ok = cairn_state_dict_read(&dict, tensor, CAIRN_NEW(&arena, float, cairn_shape_count(tensor->shape)),
                                       &error);
    }
    assert(ok || strstr(error.message, path));
    cairn_state_dict_close(&dict);
    cairn_arena_free(&arena);
    return 0;
}
