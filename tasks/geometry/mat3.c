#include "tasks/geometry/mat3.h"

double cairn_point_distance2(cairn_point a, cairn_point b) {
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

double cairn_point_turn(cairn_point a, cairn_point b, cairn_point c) {
    return (b.x - a.x) * (c.y - b.y) - (b.y - a.y) * (c.x - b.x);
}

double cairn_vec3_dot(cairn_vec3 a, cairn_vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

cairn_vec3 cairn_vec3_cross(cairn_vec3 a, cairn_vec3 b) {
    return (cairn_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

cairn_vec3 cairn_mat3_row(cairn_mat3 m, int row) {
    return (cairn_vec3){m.at[row][0], m.at[row][1], m.at[row][2]};
}

cairn_mat3 cairn_mat3_transpose(cairn_mat3 m) {
    cairn_mat3 result;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            result.at[i][j] = m.at[j][i];
    return result;
}

cairn_mat3 cairn_mat3_product(cairn_mat3 a, cairn_mat3 b) {
    cairn_mat3 result;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            result.at[i][j] = a.at[i][0] * b.at[0][j] + a.at[i][1] * b.at[1][j] + a.at[i][2] * b.at[2][j];
    return result;
}

cairn_mat3 cairn_mat3_mix(double p, cairn_mat3 a, double q, cairn_mat3 b) {
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            a.at[i][j] = p * a.at[i][j] + q * b.at[i][j];
    return a;
}

double cairn_mat3_dot(cairn_mat3 a, cairn_mat3 b) {
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += cairn_vec3_dot(cairn_mat3_row(a, i), cairn_mat3_row(b, i));
    return sum;
}

cairn_mat3 cairn_mat3_cofactors(cairn_mat3 m) {
    cairn_mat3 result;
    for (int i = 0; i < 3; i++) {
        cairn_vec3 row = cairn_vec3_cross(cairn_mat3_row(m, (i + 1) % 3), cairn_mat3_row(m, (i + 2) % 3));
        result.at[i][0] = row.x;
        result.at[i][1] = row.y;
        result.at[i][2] = row.z;
    }
    return result;
}

double cairn_mat3_determinant(cairn_mat3 m) {
    return cairn_vec3_dot(cairn_mat3_row(m, 0), cairn_vec3_cross(cairn_mat3_row(m, 1), cairn_mat3_row(m, 2)));
}

cairn_mat3 cairn_mat3_inverse(cairn_mat3 m) {
    return cairn_mat3_mix(1 / cairn_mat3_determinant(m), cairn_mat3_transpose(cairn_mat3_cofactors(m)), 0, m);
}

cairn_mat3 cairn_mat3_crossing(cairn_vec3 v) {
    return (cairn_mat3){{{0, -v.z, v.y}, {v.z, 0, -v.x}, {-v.y, v.x, 0}}};
}

cairn_vec3 cairn_mat3_apply(cairn_mat3 m, cairn_vec3 v) {
    return (cairn_vec3){cairn_vec3_dot(cairn_mat3_row(m, 0), v), cairn_vec3_dot(cairn_mat3_row(m, 1), v),
                        cairn_vec3_dot(cairn_mat3_row(m, 2), v)};
}

cairn_point cairn_mat3_map(cairn_mat3 m, cairn_point p) {
    cairn_vec3 image = cairn_mat3_apply(m, (cairn_vec3){p.x, p.y, 1});
    return (cairn_point){image.x / image.z, image.y / image.z};
}

cairn_mat3 cairn_mat3_load(const float *values, int stride) {
    cairn_mat3 m;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            m.at[i][j] = values[i * stride + j];
    return m;
}

void cairn_mat3_store(cairn_mat3 m, float *values, int stride) {
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            values[i * stride + j] = (float)m.at[i][j];
}
