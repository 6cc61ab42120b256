/* The geometry of rigid poses, all in float32. A pose is a 4x4 matrix, and a camera a 3x3 one. The rows are the
 * samples.
 */
#pragma once

#include "core/random.h"
#include "kernels/math/pointwise.h"

enum { CAIRN_POSE = 16, CAIRN_CAMERA = 9, CAIRN_CROP = 4 + CAIRN_CAMERA };

typedef struct {
    float x, y, z;
} cairn_float3;

/* The upper three rows of a pose. */
typedef struct {
    float at[3][4];
} cairn_motion;

typedef struct {
    float left, top, right, bottom;
} cairn_bounds;

typedef struct {
    float *out;
    const float *pose, *points, *camera, *box, *symmetries, *estimate, *drawn;
    float *distances;                    /* [N, S] */
    int64_t point_count, symmetry_count; /* of a sample */
    int64_t picks;
    float aspect, height, width; /* of the photograph; of the crop */
    int upright;
    float angle_noise, lateral_noise, depth_noise; /* standard deviations */
} cairn_pose_args;

CAIRN_SHARED cairn_motion cairn_motion_at(const float *poses, int64_t index) {
    cairn_motion motion;
    CAIRN_UNROLL
    for (int i = 0; i < 12; i++)
        motion.at[i / 4][i % 4] = poses[index * CAIRN_POSE + i];
    return motion;
}

CAIRN_SHARED void cairn_store_motion(float *poses, int64_t index, cairn_motion motion) {
    CAIRN_UNROLL
    for (int i = 0; i < CAIRN_POSE; i++)
        poses[index * CAIRN_POSE + i] = i < 12 ? motion.at[i / 4 % 3][i % 4] : (float)(i == CAIRN_POSE - 1);
}

CAIRN_SHARED cairn_motion cairn_composed(cairn_motion a, cairn_motion b) {
    cairn_motion product;
    CAIRN_UNROLL
    for (int i = 0; i < 12; i++) {
        int r = i / 4, c = i % 4;
        product.at[r][c] =
            a.at[r][0] * b.at[0][c] + a.at[r][1] * b.at[1][c] + a.at[r][2] * b.at[2][c] + (c == 3 ? a.at[r][3] : 0);
    }
    return product;
}

CAIRN_SHARED cairn_float3 cairn_moved_point(const cairn_pose_args *a, cairn_motion m, int64_t sample, int64_t index) {
    const float *p = a->points + (sample * a->point_count + index) * 3;
    cairn_float3 moved = {m.at[0][0] * p[0] + m.at[0][1] * p[1] + m.at[0][2] * p[2] + m.at[0][3],
                          m.at[1][0] * p[0] + m.at[1][1] * p[1] + m.at[1][2] * p[2] + m.at[1][3],
                          m.at[2][0] * p[0] + m.at[2][1] * p[1] + m.at[2][2] * p[2] + m.at[2][3]};
    return moved;
}

/* What is nearer than 0.1 m is divided by that. */
CAIRN_SHARED cairn_float3 cairn_pixel_of(const float *k, cairn_float3 p) {
    float depth = k[6] * p.x + k[7] * p.y + k[8] * p.z, divisor = depth > 0.1F ? depth : 0.1F;
    cairn_float3 pixel = {(k[0] * p.x + k[1] * p.y + k[2] * p.z) / divisor,
                          (k[3] * p.x + k[4] * p.y + k[5] * p.z) / divisor, depth};
    return pixel;
}

/* Of the moved points' x and y or, given a camera, of their pixels. */
CAIRN_SHARED cairn_bounds cairn_bounds_of(const cairn_pose_args *a, cairn_motion m, int64_t sample, const float *k) {
    cairn_bounds b = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (int64_t i = 0; i < a->point_count; i++) {
        cairn_float3 p = cairn_moved_point(a, m, sample, i);
        p = k ? cairn_pixel_of(k, p) : p;
        b.left = p.x < b.left ? p.x : b.left;
        b.top = p.y < b.top ? p.y : b.top;
        b.right = p.x > b.right ? p.x : b.right;
        b.bottom = p.y > b.bottom ? p.y : b.bottom;
    }
    return b;
}

/* A sample's result is its box, and then its camera. */
CAIRN_SHARED void cairn_frame_object_item(const cairn_pose_args *a, cairn_item item) {
    const float margin = 1.4F, *k = a->camera + item.row * CAIRN_CAMERA;
    cairn_motion pose = cairn_motion_at(a->pose, item.row);
    cairn_bounds b = cairn_bounds_of(a, pose, item.row, k);
    cairn_float3 origin = {pose.at[0][3], pose.at[1][3], pose.at[2][3]}, centre = cairn_pixel_of(k, origin);
    float dx = fmaxf(centre.x - b.left, b.right - centre.x), dy = fmaxf(centre.y - b.top, b.bottom - centre.y);
    float half_width = margin * fmaxf(dx, a->aspect * dy), half_height = half_width / a->aspect;
    float zoom_x = a->width / (2 * half_width), zoom_y = a->height / (2 * half_height);
    float *box = a->out + item.row * CAIRN_CROP, *camera = box + 4;
    box[0] = centre.x - half_width;
    box[1] = centre.y - half_height;
    box[2] = centre.x + half_width;
    box[3] = centre.y + half_height;
    for (int i = 0; i < CAIRN_CAMERA; i++)
        camera[i] = k[i];
    camera[0] = k[0] * zoom_x;
    camera[2] = (a->width - 1) / 2 + (k[2] - centre.x) * zoom_x;
    camera[4] = k[4] * zoom_y;
    camera[5] = (a->height - 1) / 2 + (k[5] - centre.y) * zoom_y;
}

CAIRN_SHARED void cairn_place_object_item(const cairn_pose_args *a, cairn_item item) {
    const float *k = a->camera + item.row * CAIRN_CAMERA, *box = a->box + item.row * 4;
    cairn_motion pose = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    float z = 1;
    if (a->upright) {
        cairn_motion upright = {{{0, 1, 0, 0}, {0, 0, -1, 0}, {-1, 0, 0, 0}}};
        cairn_bounds b = cairn_bounds_of(a, upright, item.row, NULL);
        pose = upright;
        z = (k[0] * (b.right - b.left) / (box[2] - box[0] + 1) + k[4] * (b.bottom - b.top) / (box[3] - box[1] + 1)) / 2;
    }
    pose.at[0][3] = ((box[0] + box[2]) / 2 - k[2]) * z / k[0];
    pose.at[1][3] = ((box[1] + box[3]) / 2 - k[5]) * z / k[4];
    pose.at[2][3] = z;
    cairn_store_motion(a->out, item.row, pose);
}

CAIRN_SHARED float cairn_cosine(float turns) {
    return cairn_sine(turns + 0.25F);
}

/* Box-Muller. */
CAIRN_SHARED float cairn_normal_of(uint64_t key, int index) {
    uint64_t bits = cairn_fork_key(key, (uint64_t)index);
    float radius = sqrtf(-2 * logf((float)(uint32_t)(bits >> 40 | 1) * 0x1p-24F));
    return radius * cairn_sine((float)(uint32_t)(bits & 0xFFFFFF) * 0x1p-24F);
}

CAIRN_SHARED cairn_motion cairn_turn_about(int axis, float turns) {
    cairn_motion turn = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    int from = (axis + 1) % 3, to = (axis + 2) % 3;
    turn.at[from][from] = turn.at[to][to] = cairn_cosine(turns);
    turn.at[to][from] = cairn_sine(turns);
    turn.at[from][to] = -turn.at[to][from];
    return turn;
}

/* The noise follows from a sample's two draws, and from `estimate`'s bits: outside training all samples draw alike. */
CAIRN_SHARED void cairn_disturb_pose_item(const cairn_pose_args *a, cairn_item item) {
    uint64_t key = (uint64_t)cairn_bits_of(a->drawn[2 * item.row]) << 32 | cairn_bits_of(a->drawn[2 * item.row + 1]);
    for (int i = 0; i < CAIRN_POSE; i++)
        key = cairn_fork_key(key, cairn_bits_of(a->estimate[item.row * CAIRN_POSE + i]));
    cairn_motion pose = cairn_motion_at(a->pose, item.row);
    CAIRN_UNROLL
    for (int axis = 2; axis >= 0; axis--) {
        pose = cairn_composed(pose, cairn_turn_about(axis, a->angle_noise / 360 * cairn_normal_of(key, axis)));
        pose.at[axis][3] += (axis == 2 ? a->depth_noise : a->lateral_noise) * cairn_normal_of(key, 3 + axis);
    }
    cairn_store_motion(a->out, item.row, pose);
}

/* The columns are the picks. Each comes from a run of the points of its own, so none comes twice. */
CAIRN_SHARED void cairn_pick_points_item(const cairn_pose_args *a, cairn_item item) {
    int64_t pick = item.row * a->picks + item.column, begin = item.column * a->point_count / a->picks;
    int64_t length = (item.column + 1) * a->point_count / a->picks - begin;
    int64_t index = begin + cairn_min((int64_t)(a->drawn[pick] * (float)length), length - 1);
    for (int axis = 0; axis < 3; axis++)
        a->out[3 * pick + axis] = a->points[(item.row * a->point_count + index) * 3 + axis];
}

CAIRN_SHARED cairn_motion cairn_symmetric_pose(const cairn_pose_args *a, int64_t sample, int64_t symmetry) {
    return cairn_composed(cairn_motion_at(a->pose, sample),
                          cairn_motion_at(a->symmetries, sample * a->symmetry_count + symmetry));
}

/* The columns are the symmetries. */
CAIRN_SHARED void cairn_symmetry_distances_item(const cairn_pose_args *a, cairn_item item) {
    cairn_motion gap = cairn_symmetric_pose(a, item.row, item.column),
                 estimate = cairn_motion_at(a->estimate, item.row);
    CAIRN_UNROLL
    for (int i = 0; i < 12; i++)
        gap.at[i / 4][i % 4] -= estimate.at[i / 4][i % 4];
    double sum = 0;
    for (int64_t i = 0; i < a->point_count; i++) {
        cairn_float3 p = cairn_moved_point(a, gap, item.row, i);
        sum += fabsf(p.x) + fabsf(p.y) + fabsf(p.z);
    }
    a->distances[item.row * a->symmetry_count + item.column] = (float)sum;
}

CAIRN_SHARED void cairn_nearest_symmetry_item(const cairn_pose_args *a, cairn_item item) {
    const float *distances = a->distances + item.row * a->symmetry_count;
    int64_t best = 0;
    for (int64_t i = 1; i < a->symmetry_count; i++)
        best = distances[i] < distances[best] ? i : best;
    cairn_store_motion(a->out, item.row, cairn_symmetric_pose(a, item.row, best));
}
