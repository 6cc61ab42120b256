/* Points, 3-vectors and 3x3 matrices, as values. */
#pragma once

typedef struct {
    double x, y;
} cairn_point;

typedef struct {
    double x, y, z;
} cairn_vec3;

typedef struct {
    double at[3][3];
} cairn_mat3;

double cairn_point_distance2(cairn_point a, cairn_point b); /* squared */

/* Positive if the path turns clockwise in an image, and 0 if it is straight. */
double cairn_point_turn(cairn_point a, cairn_point b, cairn_point c);

double cairn_vec3_dot(cairn_vec3 a, cairn_vec3 b);
cairn_vec3 cairn_vec3_cross(cairn_vec3 a, cairn_vec3 b);

cairn_vec3 cairn_mat3_row(cairn_mat3 m, int row);
cairn_mat3 cairn_mat3_transpose(cairn_mat3 m);
cairn_mat3 cairn_mat3_product(cairn_mat3 a, cairn_mat3 b);
cairn_mat3 cairn_mat3_mix(double p, cairn_mat3 a, double q, cairn_mat3 b); /* p a + q b */
double cairn_mat3_dot(cairn_mat3 a, cairn_mat3 b);                         /* the sum of the entries' products */
cairn_mat3 cairn_mat3_cofactors(cairn_mat3 m);
double cairn_mat3_determinant(cairn_mat3 m);
cairn_mat3 cairn_mat3_inverse(cairn_mat3 m);
cairn_mat3 cairn_mat3_crossing(cairn_vec3 v); /* the matrix that takes w to v x w */

cairn_vec3 cairn_mat3_apply(cairn_mat3 m, cairn_vec3 v);
cairn_point cairn_mat3_map(cairn_mat3 m, cairn_point p); /* as a homography */

/* From and to the fields of a sample, whose rows are `stride` floats apart. */
cairn_mat3 cairn_mat3_load(const float *values, int stride);
void cairn_mat3_store(cairn_mat3 m, float *values, int stride);
