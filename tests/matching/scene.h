/* Two cameras that see random points. */
#pragma once

#include "core/random.h"
#include "tasks/geometry/pose.h"

#include <math.h>

static inline cairn_vec3 draw_direction(cairn_random *random) {
    double v[3];
    for (int i = 0; i < 3; i++)
        v[i] = cairn_random_normal(random);
    double length = sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
    return (cairn_vec3){v[0] / length, v[1] / length, v[2] / length};
}

static inline cairn_mat3 rotation_about(cairn_vec3 axis, double degrees) {
    cairn_mat3 k = cairn_mat3_crossing(axis), identity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    double angle = degrees * M_PI / 180;
    return cairn_mat3_mix(1, identity, 1, cairn_mat3_mix(sin(angle), k, 1 - cos(angle), cairn_mat3_product(k, k)));
}

static inline cairn_pose draw_pose(cairn_random *random) {
    cairn_vec3 axis = draw_direction(random);
    cairn_mat3 rotation = rotation_about(axis, cairn_random_uniform(random, 0, 30));
    return (cairn_pose){rotation, draw_direction(random)};
}

/* In normalised coordinates, of a point in front of both cameras. */
static inline cairn_point_pair draw_sighting(cairn_pose pose, cairn_random *random) {
    cairn_point from;
    from.x = cairn_random_uniform(random, -0.5, 0.5);
    from.y = cairn_random_uniform(random, -0.5, 0.5);
    double depth = cairn_random_uniform(random, 3, 8);
    cairn_vec3 p = cairn_mat3_apply(pose.rotation, (cairn_vec3){depth * from.x, depth * from.y, depth}),
               t = pose.translation;
    return (cairn_point_pair){from, {(p.x + t.x) / (p.z + t.z), (p.y + t.y) / (p.z + t.z)}};
}
