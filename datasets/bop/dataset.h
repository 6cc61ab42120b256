/* The dataset `bop`, as its files here and in datasets/pose/ and datasets/detection/ share it. */
#pragma once

#include "datasets/pose/chain.h"

typedef struct {
    const char *root, *train_split, *val_split, *models, *backgrounds, *estimates;
    cairn_ints crop;
    bool augment;
    int texture_size, symmetry_steps, val_images, max_instances;
    double vsd_delta;
} cairn_bop_config;

/* A split, with the objects that it may show. */
typedef struct {
    const cairn_dataset_request *request;
    const cairn_bop_config *config;
    cairn_arena *arena;
    const char *split, *models; /* a name, and a path */
    cairn_bop_images images;
    cairn_catalogue catalogue;
} cairn_bop_set;

/* The pictures to put behind the objects of training images such as `first`; none if that is turned off. */
bool cairn_bop_find_backgrounds(const cairn_bop_set *set, const cairn_bop_image *first, cairn_names *backgrounds,
                                cairn_error *error);

/* Brings the image's photo to the size of `crop`, and augments it. Gives the map from the centres of old pixels to new.
 */
bool cairn_bop_augment(const cairn_bop_config *config, cairn_names backgrounds, const cairn_bop_image *image,
                       cairn_random *random, cairn_arena *arena, cairn_array *photo, cairn_mat3 *map,
                       cairn_error *error);

/* Marks the images that the split's file of targets lists, or all if it has none. */
bool cairn_bop_mark_listed(const cairn_bop_set *set, bool *listed, cairn_error *error);

cairn_source *cairn_bop_open_detection(const cairn_bop_set *set, cairn_error *error); /* it needs no meshes */
cairn_source *cairn_bop_open_training(const cairn_bop_set *set, cairn_error *error);
cairn_source *cairn_bop_open_targets(const cairn_bop_set *set, cairn_error *error); /* to validate or predict on */
