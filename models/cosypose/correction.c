/* From the network's numbers to a pose, and to a loss. A vector here is a column, [N, 3, 1]. */
#include "models/cosypose/cosypose.h"

#include "kernels/poses.h"

enum { ROWS = 1, COLUMNS = 2 };

static nn_tensor *rows(nn_tensor *x, int first, int count) {
    return nn_slice(x, ROWS, first, count);
}

static nn_tensor *entry(nn_tensor *matrix, int row, int column) {
    return nn_slice(rows(matrix, row, 1), COLUMNS, column, 1);
}

/* Each sample times its own number. */
static nn_tensor *times(nn_tensor *x, nn_tensor *factors) {
    return nn_axis_affine(x, NN_BATCH, nn_reshape(factors, CAIRN_SHAPE(nn_dim(x, NN_BATCH))), NULL);
}

static nn_tensor *normalised(nn_tensor *v) {
    return times(v, nn_rsqrt(nn_axis_dot(v, v, NN_BATCH)));
}

static nn_tensor *rolled(nn_tensor *v) {
    return nn_cat(ROWS, rows(v, 1, 2), rows(v, 0, 1));
}

static nn_tensor *cross(nn_tensor *a, nn_tensor *b) {
    return rolled(nn_sub(nn_mul(a, rolled(b)), nn_mul(rolled(a), b)));
}

static nn_tensor *matrix_of_two_axes(nn_tensor *u, nn_tensor *v) {
    nn_tensor *first = normalised(u), *third = normalised(cross(first, v));
    return nn_cat(COLUMNS, first, cross(third, first), third);
}

/* A unit quaternion (v, w) takes e to e + 2 v x (v x e + w e). The columns are what it makes of the axes. */
static nn_tensor *matrix_of_quaternion(nn_tensor *q) {
    nn_tensor *v = rows(q, 0, 3), *w = rows(q, 3, 1), *columns[3];
    nn_tensor *zero = nn_fill(q->graph, w->shape, 0), *e = nn_cat(ROWS, zero, zero, nn_fill(q->graph, w->shape, 1));
    for (int axis = 2; axis >= 0; axis--, e = rolled(e))
        columns[axis] = nn_add(e, nn_scale(cross(v, nn_add(cross(v, e), times(e, w))), 2));
    return nn_cat(COLUMNS, columns[0], columns[1], columns[2]);
}

/* A pose in the parts that the network corrects. */
typedef struct {
    nn_tensor *rotation, *xy, *z;
} parts;

static parts parts_of(nn_tensor *pose) {
    return (parts){nn_slice(rows(pose, 0, 3), COLUMNS, 0, 3), nn_slice(rows(pose, 0, 2), COLUMNS, 3, 1),
                   entry(pose, 2, 3)};
}

static nn_tensor *pose_of(nn_tensor *rotation, nn_tensor *xy, nn_tensor *z) {
    nn_tensor *zeros = nn_fill(z->graph, CAIRN_SHAPE(nn_dim(z, NN_BATCH), 1, 3), 0);
    return nn_cat(ROWS, nn_cat(COLUMNS, rotation, nn_cat(ROWS, xy, z)),
                  nn_cat(COLUMNS, zeros, nn_fill(z->graph, z->shape, 1)));
}

/* Its `xy` is that at a depth of 1. */
static parts corrected_parts(cosypose_correction c) {
    int dims = (int)nn_dim(c.head, 1);
    nn_tensor *head = nn_reshape(c.head, CAIRN_SHAPE(nn_dim(c.head, NN_BATCH), dims, 1));
    nn_tensor *turn = dims == COSYPOSE_QUATERNION_DIMS ? matrix_of_quaternion(normalised(rows(head, 0, 4)))
                                                       : matrix_of_two_axes(rows(head, 0, 3), rows(head, 3, 3));
    nn_tensor *shift = nn_divide(rows(head, dims - 3, 2), nn_cat(ROWS, entry(c.camera, 0, 0), entry(c.camera, 1, 1)));
    parts guess = parts_of(c.guess);
    return (parts){.rotation = nn_matmul(turn, guess.rotation, (nn_matmul_opts){0}),
                   .xy = nn_add(shift, nn_divide(guess.xy, nn_cat(ROWS, guess.z, guess.z))),
                   .z = nn_mul(rows(head, dims - 1, 1), guess.z)};
}

nn_tensor *cosypose_corrected(cosypose_correction correction) {
    parts found = corrected_parts(correction);
    return pose_of(found.rotation, times(found.xy, found.z), found.z);
}

/* The mean over the points and their coordinates. */
static nn_tensor *distance(nn_tensor *a, nn_tensor *b, nn_tensor *points) {
    cairn_shape one_each = CAIRN_SHAPE(nn_dim(points, NN_BATCH), nn_dim(points, 1), 1);
    nn_tensor *homogeneous = nn_cat(COLUMNS, points, nn_fill(points->graph, one_each, 1));
    nn_tensor *gaps = nn_matmul(rows(nn_sub(a, b), 0, 3), homogeneous, (nn_matmul_opts){.transpose_b = true});
    return nn_scale(nn_sum(nn_abs(gaps)), 1 / (3 * (float)nn_dim(points, 1)));
}

static nn_tensor *symmetric_distance(nn_tensor *estimate, cosypose_truth truth) {
    return distance(estimate, nn_nearest_symmetry(estimate, truth.pose, truth.symmetries, truth.points), truth.points);
}

nn_tensor *cosypose_disentangled_loss(cosypose_correction correction, cosypose_truth truth) {
    parts found = corrected_parts(correction), right = parts_of(truth.pose);
    nn_tensor *of_rotation = symmetric_distance(pose_of(found.rotation, right.xy, right.z), truth);
    nn_tensor *of_shift = symmetric_distance(pose_of(right.rotation, times(found.xy, right.z), right.z), truth);
    nn_tensor *of_depth = symmetric_distance(pose_of(right.rotation, right.xy, found.z), truth);
    return nn_add(nn_add(of_rotation, of_shift), of_depth);
}

nn_tensor *cosypose_plain_loss(cosypose_correction correction, cosypose_truth truth) {
    return distance(cosypose_corrected(correction), truth.pose, truth.points);
}
