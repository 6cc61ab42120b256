/* A file of instances in COCO's format. Its text stays in memory, and a segmentation is parsed when it is painted. */
#pragma once

#include "core/files.h"
#include "formats/json_walk.h"
#include "tasks/classes.h"

#include <stdint.h>

typedef struct {
    int place;     /* in the file's list of annotations */
    int category;  /* its place among the categories */
    float bbox[4]; /* x, y, width and height */
    float area;    /* -1 if the file has none */
    bool crowd;
    cairn_json_span segmentation; /* none if it has only a box */
} cairn_coco_annotation;

typedef struct {
    int64_t id;
    const char *file_name;
    int height, width; /* 0 where the file has none */
    int count;
    cairn_coco_annotation *annotations; /* in the file's order */
} cairn_coco_image;

typedef struct {
    const char *path;
    cairn_classes categories;            /* by id. Of several with one name, all but the last get their id added */
    CAIRN_LIST(cairn_coco_image) images; /* by id */
    int annotation_count, mask_count;
} cairn_coco_file;

/* Errors name the file. The second takes its text, which must outlive the result. */
bool cairn_coco_read(const char *path, cairn_arena *arena, cairn_coco_file *file, cairn_error *error);
bool cairn_coco_parse(const char *path, cairn_bytes text, cairn_arena *arena, cairn_coco_file *file,
                      cairn_error *error);

/* Its x1, y1, x2, y2. */
void cairn_coco_corners(const cairn_coco_annotation *annotation, float box[4]);

/* Sets the annotation's pixels in a mask, u8 [H,W]: those of its polygons, of its run lengths, or else of its box. */
bool cairn_coco_paint(const cairn_coco_file *file, const cairn_coco_annotation *annotation, int height, int width,
                      uint8_t *mask, cairn_error *error);
