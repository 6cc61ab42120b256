/* Any text either gives geometry that can be computed with, or an error that names the file. */
#include "datasets/matching/geometry_files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static cairn_bytes copy(const uint8_t *data, size_t size, cairn_arena *arena) {
    return (cairn_bytes){memcpy(cairn_arena_alloc(arena, size + 1), data, size), size};
}

static void require(bool sound) {
    if (!sound)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cairn_arena arena = {0};
    cairn_error error = {0};
    cairn_mat3 homography;
    require(cairn_homography_parse("H_1_2", copy(data, size, &arena), &homography, &error)
                ? isnormal(cairn_mat3_determinant(homography))
                : strstr(error.message, "H_1_2") != NULL);

    error = (cairn_error){0};
    cairn_file_pairs pairs;
    bool ok = cairn_pair_list_parse("pairs.txt", copy(data, size, &arena), &arena, &pairs, &error);
    require(ok ? pairs.count > 0 : strstr(error.message, "pairs.txt") != NULL);
    for (int i = 0; ok && i < 2 * pairs.count; i++) {
        const cairn_file_pair *pair = &pairs.at[i / 2];
        require(*pair->files[i % 2] && pair->turns[i % 2] >= 0 && pair->turns[i % 2] < 4);
        require(cairn_pose_error(pair->pose, pair->pose) < 10);
    }
    cairn_arena_free(&arena);
    return 0;
}
