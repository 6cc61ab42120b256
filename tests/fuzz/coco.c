/* Any text gives either annotations whose masks can be painted, or an error that names the file. */
#include "datasets/detection/coco_file.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { HEIGHT = 6, WIDTH = 8 };

static void paint_all(const cairn_coco_file *file, const cairn_coco_image *image) {
    for (const cairn_coco_annotation *one = image->annotations; one < image->annotations + image->count; one++) {
        uint8_t mask[HEIGHT * WIDTH] = {0};
        cairn_error error = {0};
        if (one->category < 0 || one->category >= file->categories.count ||
            (!cairn_coco_paint(file, one, HEIGHT, WIDTH, mask, &error) && !strstr(error.message, file->path)))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cairn_arena arena = {0};
    cairn_error error = {0};
    cairn_bytes text = {memcpy(cairn_arena_alloc(&arena, size + 1), data, size), size};
    cairn_coco_file file;
    bool ok = cairn_coco_parse("instances.json", text, &arena, &file, &error);
    if (!ok && !strstr(error.message, "instances.json"))
        abort();
    for (int i = 0; ok && i < file.images.count; i++)
        paint_all(&file, &file.images.at[i]);
    cairn_arena_free(&arena);
    return 0;
}
