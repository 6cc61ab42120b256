#include "tasks/pose/pose.h"

#include <math.h>
#include <string.h>

cairn_vec3 cairn_pose_apply(const cairn_pose *pose, cairn_vec3 point) {
    cairn_vec3 turned = cairn_mat3_apply(pose->rotation, point), shift = pose->translation;
    return (cairn_vec3){turned.x + shift.x, turned.y + shift.y, turned.z + shift.z};
}

cairn_pose cairn_pose_product(cairn_pose outer, cairn_pose inner) {
    return (cairn_pose){cairn_mat3_product(outer.rotation, inner.rotation),
                        cairn_pose_apply(&outer, inner.translation)};
}

/* Rodrigues' formula. */
cairn_mat3 cairn_rotation_about(cairn_vec3 axis, double angle) {
    const cairn_mat3 identity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, cross = cairn_mat3_crossing(axis);
    double length2 = cairn_vec3_dot(axis, axis);
    return cairn_mat3_mix(1, cairn_mat3_mix(1, identity, sin(angle) / sqrt(length2), cross), (1 - cos(angle)) / length2,
                          cairn_mat3_product(cross, cross));
}

void cairn_pose_store_whole(cairn_pose pose, float values[16]) {
    static const float last_row[] = {0, 0, 0, 1};
    cairn_pose_store(pose, values);
    memcpy(values + 12, last_row, sizeof last_row);
}
