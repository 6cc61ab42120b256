/* Pose: where a known object lies in a photograph. A sample is one object in one photograph. Lengths are metres. A pose
 * is a 4x4 matrix that takes the object's points to the camera's frame: x to the right, y down and z ahead.
 *
 *   image       u8  [H,W,3]
 *   K           f32 [3,3]    its intrinsics
 *   points      f32 [P,3]    on the object; any number, padded with repeats
 *   TCO         f32 [4,4]    the ground truth
 *   symmetries  f32 [S,4,4]  ground truth too; the first, and the padding, are the identity
 *
 * The rest are optional. A sample has at least one of the first two, unless it has ground truth to start from.
 *
 *   TCO_input   f32 [4,4]    a guess, to be corrected
 *   box         f32 [4]      x1, y1, x2, y2 of what is visible of the object
 *   render      u8  [Y,X,3]  the object at the guess, in place of a mesh
 *   vertices    f32 [V,8]    the mesh, as nn_render takes it
 *   faces       i32 [F,3]
 *   texture     u8  [T,U,3]
 *
 * Scores and predictions also use these where a dataset gives them. A model does not.
 *
 *   ids         i32 [4]      see the enum below
 *   score       f32          the confidence of whatever found the object
 *   depth       f32 [H,W]    measured; 0 where it is unknown
 *
 * A model's outputs include `TCO_output` and the guess that it started from, `TCO_input`: both f32 [N,4,4]. */
#pragma once

#include "formats/mesh.h"
#include "tasks/geometry/pose.h"
#include "tasks/task.h"

enum { CAIRN_SCENE_ID, CAIRN_IMAGE_ID, CAIRN_OBJECT_ID, CAIRN_TARGET_INDEX, CAIRN_POSE_IDS };
enum { CAIRN_POSE_DETECTOR, CAIRN_POSE_COARSE }; /* the earlier links of a chain */

typedef struct {
    const char *detector, *coarse, *objects, *meshes, *results;
    cairn_strings classes;
    cairn_floats intrinsics;
    double min_score, mesh_unit;
    bool picture;
} cairn_pose_predict;

/* For a model: the batch's meshes at the poses [N,4,4] under the intrinsics [N,3,3], as float32 [N,height,width,3]
 * from 0 to 1. It fails the graph if the batch has no meshes. */
nn_tensor *nn_render_objects(const nn_named *batch, nn_tensor *poses, nn_tensor *intrinsics, int height, int width);

/* A sample and its outputs by name. What they lack is NULL. */
typedef struct {
    int height, width, point_count, symmetry_count;
    uint8_t *image;
    float *K, *points, *truth, *symmetries, *guess, *estimate, *box, *score, *depth;
    int32_t *ids;
    cairn_mesh mesh;
} cairn_pose_sample;

/* `outputs` may be NULL. */
cairn_pose_sample cairn_pose_view(const cairn_fields *sample, const cairn_fields *outputs);

/* What a set of samples holds. A field whose size is 0 is left out. */
typedef struct {
    int height, width, points, vertices, faces, texture_side, symmetries; /* the last stands for all the truth */
    bool guess, box, ids, depth;                                          /* `ids` brings `score` */
} cairn_pose_layout;

cairn_fields cairn_pose_shapes(cairn_pose_layout layout); /* with NULL data */

static inline cairn_vec3 cairn_vec3_load(const float *xyz) {
    return (cairn_vec3){xyz[0], xyz[1], xyz[2]};
}

cairn_vec3 cairn_pose_apply(const cairn_pose *pose, cairn_vec3 point);
cairn_pose cairn_pose_product(cairn_pose outer, cairn_pose inner);
cairn_mat3 cairn_rotation_about(cairn_vec3 axis, double angle);
void cairn_pose_store_whole(cairn_pose pose, float values[16]); /* with its last row */

/* A mesh in the sample's camera, on the calling thread: [H,W,4] as nn_render gives it. */
float *cairn_pose_render(const cairn_pose_sample *sample, const cairn_mesh *mesh, cairn_pose pose, cairn_arena *arena);

/* An object as it is scored. */
typedef struct {
    int id;
    cairn_mesh mesh;
    double diameter;
    CAIRN_LIST(cairn_pose) symmetries; /* the first is the identity */
} cairn_known_object;

/* The instances of one object that are to be found in one image. */
typedef struct {
    const cairn_known_object *object;
    CAIRN_LIST(cairn_pose) instances;
} cairn_pose_target;

/* A protocol's `benchmark`. With it, any number of samples may be estimates for one target, and a target that has none
 * is missed. Without it, each sample is scored against its own ground truth. */
typedef struct {
    CAIRN_LIST(cairn_pose_target) targets;
    double vsd_delta; /* how far behind the measured surface a rendered one is still visible */
} cairn_pose_benchmark;
