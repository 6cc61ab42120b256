/* From photographs to the samples of `run predict`: a detector finds boxes, and a coarse model makes poses of them. */
#pragma once

#include "datasets/pose/sightings.h"

typedef struct {
    cairn_photos photos;       /* each gets its outputs, even if nothing is found in it */
    cairn_sightings sightings; /* none where a detector finds them */
    const cairn_catalogue *catalogue;
    const char *meshes, *notice; /* for the user: where the catalogue is from, and the rest */
} cairn_pose_search;

/* These two take NULL, which is no chain. */
bool cairn_chain_detects(const cairn_chain *chain);
cairn_source *cairn_chain_open(const cairn_chain *chain, cairn_pose_search search, cairn_arena *arena,
                               cairn_error *error);

/* For a dataset, which brings its own: refuses the options that describe photos. It takes NULL too. */
bool cairn_chain_suits_dataset(const cairn_chain *chain, cairn_error *error);

enum { CAIRN_NO_OBJECT = -1 };

/* The object for each of the detector's classes, in their order; CAIRN_NO_OBJECT for those that predict.classes leaves
 * out. NULL after an error. */
const int *cairn_detected_objects(const cairn_chain *chain, cairn_arena *arena, cairn_error *error);
