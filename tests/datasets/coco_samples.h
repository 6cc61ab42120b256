/* For check_samples: a file of COCO's annotations as arrays. A list is one row. */
#pragma once

#include "datasets/detection/coco_file.h"
#include "formats/decode.h"

/* For each annotation, in the file's order: its area, the width of its box and its category's id. */
static inline bool read_coco_annotations(const char *path, cairn_arena *arena, cairn_array *values,
                                         cairn_error *error) {
    cairn_coco_file file;
    if (!cairn_coco_read(path, arena, &file, error) ||
        !cairn_allocate_array(CAIRN_F32, CAIRN_SHAPE(1, file.annotation_count, 3), arena, values, error))
        return false;
    for (const cairn_coco_image *image = file.images.at; image < file.images.at + file.images.count; image++)
        for (const cairn_coco_annotation *one = image->annotations; one < image->annotations + image->count; one++) {
            float *row = ((float(*)[3])values->data)[one->place];
            row[0] = one->area;
            row[1] = one->bbox[2];
            row[2] = (float)file.categories.at[one->category].id;
        }
    return true;
}

/* The mask of the file's first crowd. */
static inline bool read_coco_crowd(const char *path, cairn_arena *arena, cairn_array *mask, cairn_error *error) {
    cairn_coco_file file;
    if (!cairn_coco_read(path, arena, &file, error))
        return false;
    for (const cairn_coco_image *image = file.images.at; image < file.images.at + file.images.count; image++)
        for (const cairn_coco_annotation *one = image->annotations; one < image->annotations + image->count; one++)
            if (one->crowd)
                return cairn_allocate_array(CAIRN_U8, CAIRN_SHAPE(image->height, image->width), arena, mask, error) &&
                       cairn_coco_paint(&file, one, image->height, image->width, mask->data, error);
    return cairn_fail(error, "it has no crowd");
}
