/* The dataset `coco`, to its own files. */
#pragma once

#include "datasets/detection/coco_file.h"
#include "datasets/detection/instances.h"

typedef struct {
    const char *root, *train_json, *train_folder, *val_json, *val_folder;
    cairn_ints crop;
    bool augment, skip_empty, skip_unpaired, ids_as_labels;
    int max_instances, val_images;
    double val_fraction;
} cairn_coco_config;

/* Its `files` start with the photo of each image. */
typedef struct {
    cairn_source source;
    const cairn_coco_config *config;
    cairn_split split;
    cairn_coco_file file;
    const int *labels; /* of each category */
    CAIRN_LIST(const cairn_coco_image *) images;
    cairn_detection_benchmark benchmark;
} cairn_coco_source;

/* The source's `read`. */
bool cairn_coco_sample(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                       cairn_fields *sample, cairn_error *error);
