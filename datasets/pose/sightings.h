/* Objects that were seen in photographs, each with a box or a pose to start from: the samples outside training. */
#pragma once

#include "datasets/dataset.h"
#include "datasets/pose/catalogue.h"

typedef struct {
    const cairn_bop_image *image;
    const char *name;
    const cairn_source *scenes; /* if the image has no file: its number is that of a sample here */
} cairn_photo;

typedef CAIRN_LIST(cairn_photo) cairn_photos; /* by scene, then by image */

typedef struct {
    int32_t ids[CAIRN_POSE_IDS];
    double score, box[4];
    cairn_pose pose;
    int line;          /* of its file */
    cairn_photo photo; /* the rest is not from the file */
    const cairn_bop_instance *truth;
} cairn_sighting;

typedef struct {
    CAIRN_LIST(cairn_sighting) list; /* by scene, then by image */
    bool posed;                      /* they have poses to start from, and otherwise boxes */
    bool keeps_boxes;                /* the poses were made of boxes, which the samples carry on */
    bool numbered;                   /* the file has the column im_id */
} cairn_sightings;

/* A CSV file with obj_id, and either R and t as in BOP's results or x1, y1, x2 and y2. The columns scene_id, im_id and
 * score are optional. */
bool cairn_sightings_read(const char *path, cairn_arena *arena, cairn_sightings *sightings, cairn_error *error);

/* Each must have its photo, and its object must be in the catalogue. Either all have a `truth` or none has. A photo's
 * first sample has the photo's name. */
cairn_source *cairn_sightings_open(cairn_sightings sightings, const cairn_catalogue *catalogue, bool depth,
                                   cairn_arena *arena);

/* Samples with only `image` and `ids`. */
cairn_source *cairn_photos_open(cairn_photos photos, cairn_arena *arena);

/* For a dataset's `open_inputs`: photographs, with the objects, meshes and intrinsics that predict.* gives. */
cairn_source *cairn_pose_open_photos(const cairn_dataset_request *request, const void *options, cairn_names paths,
                                     cairn_arena *arena, cairn_error *error);
