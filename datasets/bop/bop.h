/* The files of a data set in the BOP format (Hodan et al., 2018), for any task. They hold millimetres; all here is in
 * metres. */
#pragma once

#include "tasks/pose/pose.h"

typedef struct {
    int object;
    cairn_pose pose;
    double box[4];       /* x1, y1, x2, y2 of the visible part */
    double whole_box[4]; /* the same of all of it, which may reach beyond the image */
    double visible_share;
    bool visible; /* it has a pixel, and its box has no negative coordinate */
} cairn_bop_instance;

typedef struct {
    int scene, id;
    const char *folder, *photo; /* the scene's, and the path of the image */
    cairn_mat3 K;
    double depth_scale;                       /* metres in a step of its depth image */
    CAIRN_LIST(cairn_bop_instance) instances; /* in the files' order, which numbers the masks */
} cairn_bop_image;

typedef CAIRN_LIST(cairn_bop_image) cairn_bop_images;

/* The images of a split's folder, by scene and then by number. Without `truth` they have no instances. */
bool cairn_bop_read_split(const char *folder, bool truth, cairn_arena *arena, cairn_bop_images *images,
                          cairn_error *error);

/* NULL if there is none. */
const cairn_bop_image *cairn_bop_find_image(cairn_bop_images images, int scene, int id);

const char *cairn_bop_image_name(const cairn_bop_image *image, cairn_arena *arena); /* SCENE_IMAGE */
const char *cairn_bop_depth_path(const cairn_bop_image *image, cairn_arena *arena);
const char *cairn_bop_mask_path(const cairn_bop_image *image, int instance,
                                cairn_arena *arena); /* of what is visible */

const char *cairn_bop_whole_mask_path(const cairn_bop_image *image, int instance, cairn_arena *arena);

/* Gives u8 of the photo's shape, [H,W,3]. Another size is an error. */
bool cairn_bop_read_mask(const char *path, cairn_shape photo, cairn_arena *arena, cairn_array *mask,
                         cairn_error *error);

/* Gives f32 [H,W], with 0 where the depth is unknown. */
bool cairn_bop_read_depth(const cairn_bop_image *image, cairn_arena *arena, cairn_array *depth, cairn_error *error);

typedef CAIRN_LIST(cairn_known_object) cairn_known_objects;

/* The objects of a folder's models_info.json, without their meshes. A continuous symmetry becomes `steps` turns. */
bool cairn_bop_read_objects(const char *folder, int steps, cairn_arena *arena, cairn_known_objects *objects,
                            cairn_error *error);

const char *cairn_bop_mesh_path(const char *folder, int object, cairn_arena *arena);

/* A row of test_targets_bop19.json. */
typedef struct {
    int scene, image, object, instances;
} cairn_bop_target;

typedef CAIRN_LIST(cairn_bop_target) cairn_bop_targets;

bool cairn_bop_read_targets(const char *path, cairn_arena *arena, cairn_bop_targets *targets, cairn_error *error);
