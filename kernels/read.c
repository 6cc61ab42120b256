/* Bilinear reads. All three ops take (columns, rows, map, dy) or those of them that they need, and their attribute is
 * the sizes. */
#include "kernels/launch.h"
#include "kernels/nn.h"

enum { COLUMNS, ROWS, MAP, DY };

typedef struct {
    int64_t height, width, groups, depth, queries, points;
} read_sizes;

static cairn_read_args args_of(const cairn_op_call *call) {
    const read_sizes *s = call->node->attrs;
    return (cairn_read_args){cairn_out(call),   cairn_in(call, MAP), cairn_in(call, DY),
                             call->in[COLUMNS], call->in[ROWS],      s->height,
                             s->width,          s->groups,           s->depth,
                             s->queries,        s->points,           .count = nn_count(call->node->in[ROWS])};
}

/* Each band goes through all points, which only a GPU has the threads for. */
static void map_grad_run(const cairn_op_call *call) {
    cairn_read_args args = args_of(call);
    args.bands = call->backend->on_host ? 1 : args.height;
    cairn_fill(call->backend, args.out, nn_count(call->node), 0);
    CAIRN_LAUNCH(call->backend, read_map_grad, nn_dim(call->node, NN_BATCH) * args.groups * args.bands,
                 args.queries * args.points, args);
}

static void place_grad_run(const cairn_op_call *call) {
    cairn_read_args args = args_of(call);
    CAIRN_LAUNCH(call->backend, read_place_grad, args.count / args.points, 1, args);
}

CAIRN_OP(read_map_grad, .attr_bytes = sizeof(read_sizes), .kernel.run = map_grad_run);
CAIRN_OP(read_place_grad, .attr_bytes = sizeof(read_sizes), .kernel.run = place_grad_run);

static void read_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    nn_tensor *map = y->in[MAP], *columns = y->in[COLUMNS], *rows = y->in[ROWS];
    din[MAP] = CAIRN_RECORD(read_map_grad_op, .in = {columns, rows, [DY] = dy}, .attrs = y->attrs, .shape = map->shape);
    nn_tensor *both = CAIRN_RECORD(read_place_grad_op, .in = {columns, rows, map, dy}, .attrs = y->attrs,
                                   .shape = CAIRN_SHAPE(2, nn_count(rows)));
    din[COLUMNS] = nn_reshape(nn_chunk(both, 0, 0, 2), rows->shape);
    din[ROWS] = nn_reshape(nn_chunk(both, 0, 1, 2), rows->shape);
}

static bool read_infer(nn_tensor *y) {
    const read_sizes *s = y->attrs;
    const nn_tensor *map = y->in[MAP];
    cairn_shape points = CAIRN_SHAPE(nn_dim(map, NN_BATCH), s->queries, s->groups, s->points);
    y->shape = CAIRN_SHAPE(points.dim[0], s->queries, s->groups, s->points, s->depth);
    y->dtype = map->dtype;
    if (map->shape.rank != 4 || s->groups * s->depth != nn_dim(map, NN_CHANNELS))
        return cairn_reject(y, "the map's channels do not divide into the groups");
    return (cairn_shape_equal(y->in[COLUMNS]->shape, points) && cairn_shape_equal(y->in[ROWS]->shape, points)) ||
           cairn_reject(y, "columns and rows must both be [samples, queries, groups, points]");
}

static void read_run(const cairn_op_call *call) {
    cairn_read_args args = args_of(call);
    CAIRN_LAUNCH(call->backend, read, args.count / args.points, args.depth, args);
}

CAIRN_OP(read, .attr_bytes = sizeof(read_sizes), .infer = read_infer, .grad = read_grad, .kernel.run = read_run);

nn_tensor *nn_read_bilinear(nn_tensor *map, nn_tensor *columns, nn_tensor *rows) {
    int64_t groups = nn_dim(rows, 2);
    read_sizes sizes = {nn_dim(map, NN_ROWS), nn_dim(map, NN_COLUMNS), groups, nn_dim(map, NN_CHANNELS) / groups,
                        nn_dim(rows, 1),      nn_dim(rows, 3)};
    return CAIRN_RECORD(read_op, .in = {nn_float(columns), nn_float(rows), map}, .attrs = &sizes);
}
