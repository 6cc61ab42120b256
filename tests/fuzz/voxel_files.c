/* Any text either gives rows or a pose that can be used, or an error that names the file. */
#include "datasets/occupancy/text_files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool list_is_sound(cairn_bytes text, cairn_arena *arena) {
    cairn_error error = {0};
    cairn_voxel_rows rows;
    if (!cairn_voxel_list_parse("list.txt", text, arena, &rows, &error))
        return strstr(error.message, "list.txt");
    bool sound = rows.count > 0;
    for (int i = 0; i < rows.count; i++)
        sound = sound && *rows.at[i].left && *rows.at[i].right && *rows.at[i].calibration;
    return sound;
}

static bool pose_is_sound(cairn_bytes text) {
    cairn_error error = {0};
    cairn_extrinsics pose;
    if (!cairn_camera_data_parse("camera_data.txt", text, 1, &pose, &error))
        return strstr(error.message, "camera_data.txt");
    return !isnan(pose.rotation[0][0]) && !isnan(pose.translation[0]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cairn_arena arena = {0};
    char *text = memcpy(cairn_arena_alloc(&arena, size + 1), data, size);
    if (!list_is_sound((cairn_bytes){cairn_arena_copy(&arena, text, size + 1), size}, &arena) ||
        !pose_is_sound((cairn_bytes){text, size}))
        abort();
    cairn_arena_free(&arena);
    return 0;
}
