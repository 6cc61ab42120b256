/* Each op here takes some of the same inputs, in the same places. */
#include "kernels/poses.h"

#include "kernels/launch.h"

enum { POINTS, POSE, CAMERA, BOX, SYMMETRIES, ESTIMATE, DRAWN, INPUTS };

static bool infer(nn_tensor *y) {
    int64_t n = nn_dim(y, NN_BATCH);
    for (int i = 0; i < INPUTS; i++) {
        const nn_tensor *x = y->in[i];
        int64_t count = x ? nn_dim(x, 1) : 0;
        const cairn_shape shapes[] = {[POINTS] = CAIRN_SHAPE(n, count, 3),
                                      [POSE] = CAIRN_SHAPE(n, 4, 4),
                                      [CAMERA] = CAIRN_SHAPE(n, 3, 3),
                                      [BOX] = CAIRN_SHAPE(n, 4),
                                      [SYMMETRIES] = CAIRN_SHAPE(n, count, 4, 4),
                                      [ESTIMATE] = CAIRN_SHAPE(n, 4, 4),
                                      [DRAWN] = CAIRN_SHAPE(n, count)};
        if (x && (x->dtype != CAIRN_F32 || !cairn_shape_equal(x->shape, shapes[i])))
            return cairn_reject(y, "the operands must be float32 poses, points, cameras and boxes of one batch");
    }
    return true;
}

static cairn_pose_args args_of(const cairn_op_call *call) {
    nn_tensor *const *in = call->node->in;
    return (cairn_pose_args){.out = call->out,
                             .pose = call->in[POSE],
                             .points = call->in[POINTS],
                             .camera = call->in[CAMERA],
                             .box = call->in[BOX],
                             .symmetries = call->in[SYMMETRIES],
                             .estimate = call->in[ESTIMATE],
                             .drawn = call->in[DRAWN],
                             .distances = call->scratch,
                             .point_count = in[POINTS] ? nn_dim(in[POINTS], 1) : 0,
                             .symmetry_count = in[SYMMETRIES] ? nn_dim(in[SYMMETRIES], 1) : 0};
}

static int64_t samples_of(const cairn_op_call *call) {
    return nn_dim(call->node, NN_BATCH);
}

#define POSE_OP(op, ...) CAIRN_OP(op, .infer = infer, .stops_gradient = true, .kernel.run = op##_run, __VA_ARGS__)

static void frame_object_run(const cairn_op_call *call) {
    const nn_frame_opts *opts = call->node->attrs;
    cairn_pose_args args = args_of(call);
    args.aspect = opts->aspect;
    args.height = opts->height;
    args.width = opts->width;
    CAIRN_LAUNCH(call->backend, frame_object, samples_of(call), 1, args);
}

POSE_OP(frame_object, .attr_bytes = sizeof(nn_frame_opts));

nn_frame nn_frame_object(nn_tensor *pose, nn_tensor *points, nn_tensor *camera, nn_frame_opts opts) {
    nn_tensor *both = CAIRN_RECORD(frame_object_op, .in = {points, pose, camera}, .attrs = &opts,
                                   .shape = CAIRN_SHAPE(nn_dim(pose, NN_BATCH), CAIRN_CROP));
    return (nn_frame){nn_slice(both, 1, 0, 4), nn_reshape(nn_slice(both, 1, 4, CAIRN_CAMERA), camera->shape)};
}

static void place_object_run(const cairn_op_call *call) {
    cairn_pose_args args = args_of(call);
    args.upright = *(const int *)call->node->attrs;
    CAIRN_LAUNCH(call->backend, place_object, samples_of(call), 1, args);
}

POSE_OP(place_object, .attr_bytes = sizeof(int));

nn_tensor *nn_place_object(nn_tensor *box, nn_tensor *points, nn_tensor *camera, bool upright) {
    return CAIRN_RECORD(place_object_op, .in = {points, [CAMERA] = camera, box}, .attrs = &(int){upright},
                        .shape = CAIRN_SHAPE(nn_dim(box, NN_BATCH), 4, 4));
}

static void disturb_pose_run(const cairn_op_call *call) {
    const nn_pose_noise *noise = call->node->attrs;
    cairn_pose_args args = args_of(call);
    args.angle_noise = noise->degrees;
    args.lateral_noise = noise->lateral;
    args.depth_noise = noise->depth;
    CAIRN_LAUNCH(call->backend, disturb_pose, samples_of(call), 1, args);
}

POSE_OP(disturb_pose, .attr_bytes = sizeof(nn_pose_noise));

nn_tensor *nn_disturb_pose(nn_tensor *pose, nn_tensor *truth, nn_pose_noise noise) {
    nn_tensor *drawn = nn_uniform(pose->graph, "pose noise", CAIRN_SHAPE(nn_dim(pose, NN_BATCH), 2));
    return CAIRN_RECORD(disturb_pose_op, .graph = pose->graph, .in = {[POSE] = pose, [ESTIMATE] = truth, drawn},
                        .attrs = &noise, .shape = pose->shape);
}

static void pick_points_run(const cairn_op_call *call) {
    cairn_pose_args args = args_of(call);
    args.picks = nn_dim(call->node, 1);
    CAIRN_LAUNCH(call->backend, pick_points, samples_of(call), args.picks, args);
}

POSE_OP(pick_points, .attr_bytes = 0);

nn_tensor *nn_pick_points(nn_tensor *points, int64_t count) {
    if (count >= nn_dim(points, 1))
        return points;
    nn_tensor *drawn = nn_uniform(points->graph, "points", CAIRN_SHAPE(nn_dim(points, NN_BATCH), count));
    return CAIRN_RECORD(pick_points_op, .in = {points, [DRAWN] = drawn},
                        .shape = CAIRN_SHAPE(nn_dim(points, NN_BATCH), count, 3));
}

static bool nearest_symmetry_prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    call->scratch_bytes = (size_t)(samples_of(call) * args_of(call).symmetry_count) * sizeof(float);
    return true;
}

static void nearest_symmetry_run(const cairn_op_call *call) {
    cairn_pose_args args = args_of(call);
    CAIRN_LAUNCH(call->backend, symmetry_distances, samples_of(call), args.symmetry_count, args);
    CAIRN_LAUNCH(call->backend, nearest_symmetry, samples_of(call), 1, args);
}

POSE_OP(nearest_symmetry, .kernel.prepare = nearest_symmetry_prepare);

nn_tensor *nn_nearest_symmetry(nn_tensor *estimate, nn_tensor *truth, nn_tensor *symmetries, nn_tensor *points) {
    return CAIRN_RECORD(nearest_symmetry_op, .in = {points, truth, [SYMMETRIES] = symmetries, estimate},
                        .shape = truth->shape);
}
