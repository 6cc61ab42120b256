/* ODTFormer: a query for each coarse voxel reads the two images where its points fall, and a 3-D decoder refines the
 * queries' grid three times. Axes are x right, y down and z ahead, in metres. */
#pragma once

#include "models/blocks/layers.h"
#include "tasks/occupancy/occupancy.h"

enum { ODT_VIEWS = 2, ODT_SCALES = 4, ODT_AXES = 3 };

#define ODT_LEAST_DEPTH 0.001F /* of a point that a camera sees */

/* The queries' grid, with z fastest, and a voxel's edge in it. */
enum { ODT_X = 6, ODT_Y = 2, ODT_Z = 10, ODT_QUERIES = ODT_X * ODT_Y * ODT_Z, ODT_EDGE = 3 };

typedef struct {
    const cairn_component *kind;
    int feat_dim, trx_ff_dim, num_levels;
    unsigned layer;
    double stochastic_depth_prob;
} odt_backbone_config;

typedef struct {
    const cairn_component *kind;
    int d_model, ff_dim, num_cams, num_levels, num_heads, num_points;
    double dropout, cross_attn_dropout;
} odt_layer_config;

typedef enum { ODT_IOU_LOSS, ODT_BCE_LOSS } odt_loss;

typedef struct {
    cairn_floats roi_scale, voxel_sizes, loss_weights;
    cairn_ints num_decoder_layers;
    bool use_ooi_embed;
    odt_loss loss;
    odt_backbone_config backbone;
    odt_layer_config decoder_layer;
} odt_config;

extern const cairn_option odt_options[];
bool odt_check_options(const void *options, cairn_error *error);
bool odt_check_region(const void *options, const cairn_fields *batch, cairn_error *error);

/* geometry.c */

typedef struct {
    nn_tensor *image;      /* [N, H, W, 3] */
    nn_tensor *intrinsics; /* [N, 6]: W, H, fx, fy, cx, cy */
    nn_tensor *pose;       /* [N, 12]: R by rows and t, from the world to the camera */
} odt_view;

/* For x and y of one feature map, each [N]. */
typedef struct {
    nn_tensor *focal[2], *centre[2];
} odt_camera;

/* Coordinates in tensors of their own, of one shape, with the samples first. */
typedef struct {
    nn_tensor *at[ODT_AXES];
} odt_points;

nn_tensor *odt_query_indices(cairn_graph *graph, int axis);       /* [queries] */
nn_tensor *odt_query_sines(cairn_graph *graph, int64_t per_axis); /* [queries, 3 per_axis] */
odt_points odt_coordinates(nn_tensor *points, cairn_shape each);  /* from xyz along the last axis */

odt_camera odt_camera_for(const odt_view *view, const nn_tensor *map);
nn_tensor *odt_project(odt_camera camera, odt_points points, int axis, float shift); /* columns or rows, plus `shift` */

/* Points along each pixel's ray, as logits of their place in the region: [N, h, w, 192]. */
nn_tensor *odt_ray_numbers(const odt_config *config, const odt_view *view, const nn_tensor *map);

/* A point for each query, spread over the region up to its faces, in the camera's frame: each [N, queries, 1, 1]. */
odt_points odt_anchors(const odt_config *config, const odt_view *view);

/* tokens.c */

typedef struct {
    nn_tensor *map; /* [N, h, w, feat_dim] */
    odt_camera camera;
} odt_scale;

typedef struct {
    odt_scale at[ODT_VIEWS][ODT_SCALES]; /* finest first */
} odt_tokens;

odt_tokens odt_tokenise(nn_scope m, const odt_config *config, const odt_view views[ODT_VIEWS]);

/* transformer.c: the queries after the last layer, [N, queries, d_model]. */
nn_tensor *odt_decode_queries(nn_scope m, const odt_config *config, const odt_view views[ODT_VIEWS],
                              const odt_tokens *tokens);

/* cross_attention.c */
nn_tensor *odt_cross_attention(nn_scope m, const odt_config *config, nn_tensor *x, const odt_tokens *tokens);
