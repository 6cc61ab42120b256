/* What the datasets of scenes made on the fly share. A scene follows from the seed, its split and its number. */
#pragma once

#include "datasets/dataset.h"

enum { CAIRN_MAX_SURFACES = 64 };

/* The first member of such a dataset's config. */
typedef struct {
    cairn_ints crop;
    int surfaces, train_samples, val_samples;
} cairn_scenes;

#define CAIRN_SCENE_OPTIONS(height, width)                                                                             \
    CAIRN_INTS(cairn_scenes, crop, (height, width), 1, 8192, "height and width of a scene"),                           \
        CAIRN_INT(cairn_scenes, surfaces, 4, 0, CAIRN_MAX_SURFACES, "shapes in front of the background"),              \
        CAIRN_INT(cairn_scenes, train_samples, 10000, 1, 1e9, "scenes to train on"),                                   \
        CAIRN_INT(cairn_scenes, val_samples, 16, 1, 1e9, "other scenes to validate on")

typedef bool cairn_scene_maker(const void *config, cairn_random random, cairn_arena *arena, cairn_fields *sample,
                               cairn_error *error);

/* The source's notice suggests `real_dataset` in its place. */
cairn_source *cairn_synthetic_open(const cairn_dataset_request *request, cairn_scene_maker *make,
                                   const char *real_dataset, cairn_arena *arena);
