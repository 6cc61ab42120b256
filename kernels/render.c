#include "kernels/render.h"

#include "kernels/launch.h"
#include "kernels/nn.h"

enum { VERTICES, FACES, TEXTURE, POSES, INTRINSICS };

/* A band's list has room for every face, so the bands are few. */
enum { SMALLEST_TILE = 8, MOST_BANDS = 32 };

static void cut_into_tiles(cairn_render_args *a) {
    a->tile = (int)cairn_max(SMALLEST_TILE, (a->height + MOST_BANDS - 1) / MOST_BANDS);
    a->bands = (a->height + a->tile - 1) / a->tile;
}

static int tiles_in_band(const cairn_render_args *a) {
    return (a->width + a->tile - 1) / a->tile;
}

static size_t scratch_bytes(const cairn_render_args *a, int64_t samples) {
    size_t faces = (size_t)a->face_count, numbers = (size_t)a->bands * (1 + faces) + (size_t)a->height * a->width;
    return (size_t)samples *
           (faces * sizeof *a->boxes + (size_t)a->vertex_count * sizeof *a->placed + numbers * sizeof(int32_t));
}

static void share_scratch(cairn_render_args *a, int64_t samples, void *scratch) {
    a->boxes = scratch;
    a->placed = (cairn_xyz *)(a->boxes + samples * a->face_count);
    a->band_faces = (int32_t *)(a->placed + samples * a->vertex_count);
    a->nearest = a->band_faces + samples * a->bands * (1 + a->face_count);
}

static cairn_render_args arguments(const cairn_op_call *call) {
    const nn_tensor *y = call->node, *texture = y->in[TEXTURE];
    cairn_render_args a = {.out = call->out,
                           .vertices = call->in[VERTICES],
                           .poses = call->in[POSES],
                           .intrinsics = call->in[INTRINSICS],
                           .faces = call->in[FACES],
                           .texture = call->in[TEXTURE],
                           .vertex_count = (int)nn_dim(y->in[VERTICES], 1),
                           .face_count = (int)nn_dim(y->in[FACES], 1),
                           .texture_height = texture ? (int)nn_dim(texture, NN_ROWS) : 0,
                           .texture_width = texture ? (int)nn_dim(texture, NN_COLUMNS) : 0,
                           .height = (int)nn_dim(y, NN_ROWS),
                           .width = (int)nn_dim(y, NN_COLUMNS)};
    cut_into_tiles(&a);
    return a;
}

static bool render_prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    cairn_render_args a = arguments(call);
    call->scratch_bytes = scratch_bytes(&a, nn_dim(call->node, NN_BATCH));
    return true;
}

static void render_run(const cairn_op_call *call) {
    int64_t samples = nn_dim(call->node, NN_BATCH);
    cairn_render_args a = arguments(call);
    share_scratch(&a, samples, call->scratch);
    CAIRN_LAUNCH(call->backend, place_vertices, samples, a.vertex_count, a);
    CAIRN_LAUNCH(call->backend, bound_faces, samples, a.face_count, a);
    CAIRN_LAUNCH(call->backend, sort_faces, samples * a.bands, a.face_count, a);
    CAIRN_LAUNCH(call->backend, draw_tiles, samples * a.bands, tiles_in_band(&a), a);
    CAIRN_LAUNCH(call->backend, shade, samples * a.height, a.width, a);
}

static bool is(const nn_tensor *x, cairn_dtype dtype, cairn_shape shape) {
    return x->dtype == dtype && cairn_shape_equal(x->shape, shape) && nn_count(x) > 0;
}

static bool render_infer(nn_tensor *y) {
    nn_tensor *const *in = y->in, *texture = in[TEXTURE];
    const int *size = y->attrs;
    int64_t samples = nn_dim(in[VERTICES], NN_BATCH);
    if (!is(in[VERTICES], CAIRN_F32, CAIRN_SHAPE(samples, nn_dim(in[VERTICES], 1), CAIRN_VERTEX_FLOATS)) ||
        !is(in[FACES], CAIRN_I32, CAIRN_SHAPE(samples, nn_dim(in[FACES], 1), 3)) ||
        (texture && !is(texture, CAIRN_U8, CAIRN_SHAPE(samples, nn_dim(texture, 1), nn_dim(texture, 2), 3))))
        return cairn_reject(y, "a mesh must be f32 [N,V,8], i32 [N,F,3] and, if textured, u8 [N,T,U,3]");
    if (!is(in[POSES], CAIRN_F32, CAIRN_SHAPE(samples, 4, 4)) ||
        !is(in[INTRINSICS], CAIRN_F32, CAIRN_SHAPE(samples, 3, 3)) || size[0] < 1 || size[1] < 1)
        return cairn_reject(y, "each mesh needs a 4x4 pose, 3x3 intrinsics and a picture of at least one pixel");
    y->dtype = CAIRN_F32;
    y->shape = CAIRN_SHAPE(samples, size[0], size[1], CAIRN_RENDERED_FLOATS);
    return true;
}

CAIRN_OP(render, .attr_bytes = 2 * sizeof(int), .any_dtype = true, .infer = render_infer, .stops_gradient = true,
         .kernel = {.prepare = render_prepare, .run = render_run});

nn_tensor *nn_render(nn_meshes meshes, nn_tensor *poses, nn_tensor *intrinsics, int height, int width) {
    const int size[] = {height, width};
    return CAIRN_RECORD(render_op,
                        .in = {meshes.vertices, meshes.faces, meshes.texture, nn_float(poses), nn_float(intrinsics)},
                        .attrs = size);
}

static void run_here(void (*item)(const cairn_render_args *, cairn_item), const cairn_render_args *a, int rows,
                     int columns) {
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            item(a, (cairn_item){row, column, 1});
}

float *cairn_render_here(cairn_render_args args, cairn_arena *arena) {
    cairn_arena scratch = {0};
    args.out = CAIRN_NEW(arena, float, (size_t)args.height *args.width *CAIRN_RENDERED_FLOATS);
    cut_into_tiles(&args);
    share_scratch(&args, 1, cairn_arena_alloc(&scratch, scratch_bytes(&args, 1)));
    run_here(cairn_place_vertices_item, &args, 1, args.vertex_count);
    run_here(cairn_bound_faces_item, &args, 1, args.face_count);
    run_here(cairn_sort_faces_item, &args, args.bands, 1);
    run_here(cairn_draw_tiles_item, &args, args.bands, tiles_in_band(&args));
    run_here(cairn_shade_item, &args, args.height, args.width);
    cairn_arena_free(&scratch);
    return args.out;
}
