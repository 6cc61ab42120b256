/* Objects with their meshes. A sample carries its own object, padded to the sizes of the largest. */
#pragma once

#include "datasets/bop/bop.h"

enum { CAIRN_TEXTURE_SIDE = 512 };

typedef struct {
    cairn_known_objects objects;
    cairn_pose_layout layout; /* only the objects' sizes are set */
} cairn_catalogue;

/* Reads the objects' meshes from a folder, in units of `unit` metres. Textures are resized to a square; with a side of
 * 0 they are dropped. */
bool cairn_catalogue_load(cairn_catalogue *catalogue, const char *folder, double unit, int texture_side,
                          cairn_arena *arena, cairn_error *error);

/* NULL if there is none. */
const cairn_known_object *cairn_catalogue_find(const cairn_catalogue *catalogue, int id);

/* Makes a sample of `layout` and of the photo's size, with the photo, its intrinsics and the object filled in. */
bool cairn_object_sample(const cairn_known_object *object, cairn_pose_layout layout, const cairn_array *photo,
                         cairn_mat3 K, cairn_arena *arena, cairn_fields *sample, cairn_error *error);
