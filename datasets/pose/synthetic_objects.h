/* The world of the synthetic scenes for pose and for detection: lumpy objects some 10 cm across, before dim shapes. An
 * object's stripes tell which it is, and its other colours follow its own axes, so they tell how it is turned. */
#pragma once

#include "datasets/synthetic.h"
#include "tasks/pose/pose.h"

enum { CAIRN_OBJECT_VERTICES = 176, CAIRN_OBJECT_FACES = 320 };

/* Fills a mesh of those sizes. Ids count from 1. An object is the same for every seed, so that a model meets its own
 * objects in any run. */
void cairn_shape_object(int id, const cairn_mesh *mesh);
cairn_mesh cairn_new_object(int id, cairn_arena *arena); /* the same, in memory of its own */

cairn_mat3 cairn_draw_attitude(cairn_random *random);

/* Sets the view's K, which starts as zeros, from its size. */
void cairn_synthetic_camera(const cairn_pose_sample *view);

void cairn_paint_background(const cairn_scenes *scenes, const cairn_pose_sample *view, cairn_random *random,
                            cairn_arena *arena);
