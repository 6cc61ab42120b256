/* The dataset `bop`, to its own files. */
#pragma once

#include "datasets/pose/sightings.h"

typedef struct {
    const char *root, *train_split, *val_split, *models, *backgrounds, *estimates;
    cairn_ints crop;
    bool augment;
    int texture_size, symmetry_steps, val_images;
    double vsd_delta;
} cairn_bop_config;

/* A split, with the objects that it may show. */
typedef struct {
    const cairn_dataset_request *request;
    const cairn_bop_config *config;
    cairn_arena *arena;
    const char *split;
    cairn_bop_images images;
    cairn_catalogue catalogue;
} cairn_bop_set;

cairn_source *cairn_bop_open_training(const cairn_bop_set *set, cairn_error *error);
cairn_source *cairn_bop_open_targets(const cairn_bop_set *set, cairn_error *error); /* to validate or predict on */
