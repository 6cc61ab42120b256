/* Any text either gives a rig that depth can be computed with, or an error that names the file. */
#include "tasks/rig.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const cairn_calibration *file, const char *const cameras[2]) {
    cairn_error error = {0};
    cairn_rig rig;
    bool sound = cairn_rig_of(file, cameras, &rig, &error)
                     ? rig.fx > 0 && rig.fy > 0 && rig.baseline > 0 && isfinite(rig.baseline) && isfinite(rig.doffs)
                     : strstr(error.message, file->path) != NULL;
    if (!sound)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cairn_arena arena = {0};
    cairn_bytes text = {memcpy(cairn_arena_alloc(&arena, size + 1), data, size), size};
    cairn_calibration file;
    if (cairn_calibration_parse("calib.txt", text, &arena, &file, &(cairn_error){0})) {
        check(&file, NULL);
        check(&file, (const char *const[]){"P0", "P1"});
    }
    cairn_arena_free(&arena);
    return 0;
}
