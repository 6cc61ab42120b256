/* Cameras, rays and the queries' places. */
#include "models/odtformer/odtformer.h"

#include "models/blocks/maps.h"

#include <math.h>

#define NEAREST_DEPTH 0.05F
#define DEPTH_RATIO 640.0F /* of a ray's last point to its first */
#define LEAST_SHARE 0.001F
#define SLOWEST_WAVE 10000.0F

enum { DEPTHS = 64 };

static nn_tensor *column(nn_tensor *x, int index, cairn_shape shape) {
    return nn_reshape(nn_slice(x, -1, index, 1), shape);
}

/* For each place of an [outer, size, inner] tensor, its index along the middle axis, as a vector. */
static nn_tensor *indices(cairn_graph *graph, int64_t outer, int64_t size, int64_t inner) {
    nn_tensor *pixels = nn_coordinates(nn_fill(graph, CAIRN_SHAPE(outer, size, inner, 1), 0));
    return column(pixels, 1, CAIRN_SHAPE(outer * size * inner));
}

odt_points odt_coordinates(nn_tensor *points, cairn_shape each) {
    points = nn_reshape(points, CAIRN_SHAPE(cairn_shape_count(each), ODT_AXES));
    nn_tensor *by_axis = nn_permute(points, "pa", "ap");
    odt_points result;
    for (int axis = 0; axis < ODT_AXES; axis++)
        result.at[axis] = nn_reshape(nn_slice(by_axis, 0, axis, 1), each);
    return result;
}

/* Queries */

nn_tensor *odt_query_indices(cairn_graph *graph, int axis) {
    int64_t size = cairn_voxels_along(0, axis), inner = (const int[]){ODT_Y * ODT_Z, ODT_Z, 1}[axis];
    return indices(graph, ODT_QUERIES / (size * inner), size, inner);
}

/* From 0 for the first query along the axis to 1 for the last: [queries, 1]. */
static nn_tensor *query_shares(cairn_graph *graph, int axis) {
    nn_tensor *shares = nn_scale(odt_query_indices(graph, axis), 1 / (float)(cairn_voxels_along(0, axis) - 1));
    return nn_reshape(shares, CAIRN_SHAPE(ODT_QUERIES, 1));
}

/* Each rate gives a sine and then, a quarter turn later, a cosine. */
static nn_tensor *waves(nn_tensor *shares, int64_t count) {
    int64_t pairs = count / 2;
    nn_tensor *rates = nn_exp(nn_scale(indices(shares->graph, 1, pairs, 2), -logf(SLOWEST_WAVE) / (float)pairs));
    nn_tensor *across = nn_matmul(shares, nn_fill(shares->graph, CAIRN_SHAPE(1, count), 1), (nn_matmul_opts){0});
    return nn_sine(nn_axis_affine(across, -1, rates, nn_scale(indices(shares->graph, pairs, 2, 1), 0.25F)));
}

nn_tensor *odt_query_sines(cairn_graph *graph, int64_t per_axis) {
    return nn_cat(-1, waves(query_shares(graph, 1), per_axis), waves(query_shares(graph, 0), per_axis),
                  waves(query_shares(graph, 2), per_axis));
}

/* Cameras */

odt_camera odt_camera_for(const odt_view *view, const nn_tensor *map) {
    cairn_shape samples = CAIRN_SHAPE(nn_dim(map, NN_BATCH));
    odt_camera camera;
    for (int axis = 0; axis < 2; axis++) {
        int along = axis ? NN_ROWS : NN_COLUMNS;
        float ratio = (float)nn_dim(map, along) / (float)nn_dim(view->image, along);
        camera.focal[axis] = nn_scale(column(view->intrinsics, 2 + axis, samples), ratio);
        camera.centre[axis] = nn_scale_shift(column(view->intrinsics, 4 + axis, samples), ratio, (ratio - 1) / 2);
    }
    return camera;
}

nn_tensor *odt_project(odt_camera camera, odt_points points, int axis, float shift) {
    nn_tensor *slope = nn_divide(points.at[axis], nn_clamp(points.at[2], ODT_LEAST_DEPTH, INFINITY));
    return nn_axis_affine(slope, NN_BATCH, camera.focal[axis], nn_scale_shift(camera.centre[axis], 1, shift));
}

static nn_tensor *rotation(const odt_view *view) {
    return nn_reshape(nn_slice(view->pose, -1, 0, 9), CAIRN_SHAPE(nn_dim(view->pose, NN_BATCH), ODT_AXES, ODT_AXES));
}

static nn_tensor *translation(const odt_view *view) {
    return nn_reshape(nn_slice(view->pose, -1, 9, ODT_AXES), CAIRN_SHAPE(nn_dim(view->pose, NN_BATCH), 1, ODT_AXES));
}

/* The region's low corner and its extent, each [3]. */
typedef struct {
    nn_tensor *low, *extent;
} region;

static region region_of(cairn_graph *graph, const odt_config *config) {
    float low[ODT_AXES], extent[ODT_AXES];
    for (size_t axis = 0; axis < ODT_AXES; axis++) {
        const double *bounds = &config->roi_scale.at[2 * axis];
        low[axis] = (float)bounds[0];
        extent[axis] = (float)(bounds[1] - bounds[0]);
    }
    return (region){nn_constants(graph, low, ODT_AXES), nn_constants(graph, extent, ODT_AXES)};
}

odt_points odt_anchors(const odt_config *config, const odt_view *view) {
    cairn_graph *graph = view->pose->graph;
    int64_t batch = nn_dim(view->pose, NN_BATCH);
    region r = region_of(graph, config);
    nn_tensor *shares = nn_cat(-1, query_shares(graph, 0), query_shares(graph, 1), query_shares(graph, 2));
    nn_tensor *world =
        nn_cat(-1, nn_axis_affine(shares, -1, r.extent, r.low), nn_fill(graph, CAIRN_SHAPE(ODT_QUERIES, 1), 1));
    nn_tensor *to_camera = nn_cat(1, nn_permute(rotation(view), "nrc", "ncr"), translation(view));
    nn_tensor *seen =
        nn_matmul(nn_tile(world, CAIRN_SHAPE(batch, ODT_QUERIES, ODT_AXES + 1)), to_camera, (nn_matmul_opts){0});
    return odt_coordinates(seen, CAIRN_SHAPE(batch, ODT_QUERIES, 1, 1));
}

/* Rays */

/* Each pixel's (x / z, y / z, 1, 1): [N, pixels, 4]. */
static nn_tensor *rays(odt_camera camera, const nn_tensor *map) {
    int64_t batch = nn_dim(map, NN_BATCH), pixels = nn_dim(map, NN_ROWS) * nn_dim(map, NN_COLUMNS);
    nn_tensor *slopes[2];
    for (int axis = 0; axis < 2; axis++) {
        nn_tensor *step = nn_divide(nn_fill(map->graph, CAIRN_SHAPE(batch), 1), camera.focal[axis]);
        slopes[axis] = nn_axis_affine(column(nn_coordinates(map), axis, CAIRN_SHAPE(batch, pixels, 1)), NN_BATCH, step,
                                      nn_scale(nn_mul(camera.centre[axis], step), -1));
    }
    return nn_cat(-1, slopes[0], slopes[1], nn_fill(map->graph, CAIRN_SHAPE(batch, pixels, 2), 1));
}

/* The matrix that takes such a ray to its points at all depths, with the region as the unit cube: [N, 4, depths x 3].
 */
static nn_tensor *ray_to_points(const odt_config *config, const odt_view *view) {
    cairn_graph *graph = view->pose->graph;
    int64_t batch = nn_dim(view->pose, NN_BATCH);
    region r = region_of(graph, config);
    nn_tensor *unit = nn_divide(nn_fill(graph, r.extent->shape, 1), r.extent), *back = nn_scale(unit, -1);
    nn_tensor *turned = nn_matmul(translation(view), rotation(view), (nn_matmul_opts){0});
    nn_tensor *origin = nn_axis_affine(turned, -1, back, nn_mul(r.low, back));
    nn_tensor *directions = nn_axis_affine(rotation(view), -1, unit, NULL);

    nn_tensor *powers = nn_scale(indices(graph, 1, DEPTHS, 1), logf(DEPTH_RATIO) / (DEPTHS - 1));
    nn_tensor *reaches = nn_axis_affine(nn_tile(directions, CAIRN_SHAPE(DEPTHS, batch, ODT_AXES, ODT_AXES)), 0,
                                        nn_scale(nn_exp(powers), NEAREST_DEPTH), NULL);
    nn_tensor *rows = nn_cat(2, reaches, nn_tile(origin, CAIRN_SHAPE(DEPTHS, batch, 1, ODT_AXES)));
    return nn_reshape(nn_permute(rows, "dnra", "nrda"), CAIRN_SHAPE(batch, ODT_AXES + 1, (int64_t)DEPTHS * ODT_AXES));
}

nn_tensor *odt_ray_numbers(const odt_config *config, const odt_view *view, const nn_tensor *map) {
    nn_tensor *points =
        nn_matmul(rays(odt_camera_for(view, map), map), ray_to_points(config, view), (nn_matmul_opts){0});
    cairn_shape shape = map->shape;
    shape.dim[3] = nn_dim(points, -1);
    return nn_reshape(nn_logit(points, LEAST_SHARE), shape);
}
