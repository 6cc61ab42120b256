#include "tasks/pose/parts.h"

#include "kernels/nn.h"
#include "kernels/render.h"

#include <assert.h>
#include <math.h>

_Static_assert(sizeof(cairn_vertex) == CAIRN_VERTEX_FLOATS * sizeof(float), "a vertex is a row of `vertices`");

static const cairn_field_spec inputs[] = {
    {.name = "image", .dtype = CAIRN_U8, .axes = "HW3"},
    {.name = "K", .dtype = CAIRN_F32, .axes = "3 3"},
    {.name = "points", .dtype = CAIRN_F32, .axes = "P3"},
    {.name = "TCO_input", .dtype = CAIRN_F32, .axes = "4 4", .optional = true},
    {.name = "box", .dtype = CAIRN_F32, .axes = "4", .optional = true},
    {.name = "render", .dtype = CAIRN_U8, .axes = "YX3", .optional = true},
    {.name = "vertices", .dtype = CAIRN_F32, .axes = "V8", .optional = true},
    {.name = "faces", .dtype = CAIRN_I32, .axes = "F3", .optional = true},
    {.name = "texture", .dtype = CAIRN_U8, .axes = "TU3", .optional = true},
    {0},
};

static const cairn_field_spec truth[] = {
    {.name = "TCO", .dtype = CAIRN_F32, .axes = "4 4"},
    {.name = "symmetries", .dtype = CAIRN_F32, .axes = "S4 4"},
    {0},
};

static const cairn_field_spec model_outputs[] = {
    {.name = "TCO_output", .dtype = CAIRN_F32, .axes = "4 4"},
    {.name = "TCO_input", .dtype = CAIRN_F32, .axes = "4 4"},
    {0},
};

static cairn_array field_of(const cairn_fields *sample, const char *name) {
    const cairn_array *field = sample ? cairn_fields_find(sample, name) : NULL;
    return field ? *field : (cairn_array){0};
}

cairn_pose_sample cairn_pose_view(const cairn_fields *sample, const cairn_fields *outputs) {
    cairn_array image = field_of(sample, "image"), points = field_of(sample, "points");
    cairn_array vertices = field_of(sample, "vertices"), faces = field_of(sample, "faces");
    cairn_array symmetries = field_of(sample, "symmetries");
    return (cairn_pose_sample){.height = (int)image.shape.dim[0],
                               .width = (int)image.shape.dim[1],
                               .point_count = (int)points.shape.dim[0],
                               .symmetry_count = (int)symmetries.shape.dim[0],
                               .image = image.data,
                               .K = field_of(sample, "K").data,
                               .points = points.data,
                               .truth = field_of(sample, "TCO").data,
                               .symmetries = symmetries.data,
                               .guess = field_of(outputs ? outputs : sample, "TCO_input").data,
                               .estimate = field_of(outputs, "TCO_output").data,
                               .box = field_of(sample, "box").data,
                               .score = field_of(sample, "score").data,
                               .depth = field_of(sample, "depth").data,
                               .ids = field_of(sample, "ids").data,
                               .mesh = {(int)vertices.shape.dim[0], (int)faces.shape.dim[0], vertices.data, faces.data,
                                        field_of(sample, "texture")}};
}

cairn_fields cairn_pose_shapes(cairn_pose_layout layout) {
    const struct {
        bool present;
        cairn_array field;
    } all[] = {
        {true, {"image", CAIRN_U8, CAIRN_SHAPE(layout.height, layout.width, 3), NULL}},
        {true, {"K", CAIRN_F32, CAIRN_SHAPE(3, 3), NULL}},
        {true, {"points", CAIRN_F32, CAIRN_SHAPE(layout.points, 3), NULL}},
        {layout.guess, {"TCO_input", CAIRN_F32, CAIRN_SHAPE(4, 4), NULL}},
        {layout.box, {"box", CAIRN_F32, CAIRN_SHAPE(4), NULL}},
        {layout.vertices, {"vertices", CAIRN_F32, CAIRN_SHAPE(layout.vertices, CAIRN_VERTEX_FLOATS), NULL}},
        {layout.faces, {"faces", CAIRN_I32, CAIRN_SHAPE(layout.faces, 3), NULL}},
        {layout.texture_side, {"texture", CAIRN_U8, CAIRN_SHAPE(layout.texture_side, layout.texture_side, 3), NULL}},
        {layout.symmetries, {"TCO", CAIRN_F32, CAIRN_SHAPE(4, 4), NULL}},
        {layout.symmetries, {"symmetries", CAIRN_F32, CAIRN_SHAPE(layout.symmetries, 4, 4), NULL}},
        {layout.ids, {"ids", CAIRN_I32, CAIRN_SHAPE(CAIRN_POSE_IDS), NULL}},
        {layout.ids, {"score", CAIRN_F32, {0}, NULL}},
        {layout.depth, {"depth", CAIRN_F32, CAIRN_SHAPE(layout.height, layout.width), NULL}},
    };
    cairn_fields sample = {0};
    for (int i = 0; i < CAIRN_COUNT(all); i++)
        if (all[i].present)
            sample.at[sample.count++] = all[i].field;
    return sample;
}

/* A model's inputs are the batch's fields cast to float32. */
static nn_tensor *as_stored(nn_tensor *input) {
    return input && input->in[0] ? input->in[0] : input;
}

nn_tensor *nn_render_objects(const nn_named *batch, nn_tensor *poses, nn_tensor *intrinsics, int height, int width) {
    nn_meshes meshes = {nn_find(batch, "vertices"), as_stored(nn_find(batch, "faces")),
                        as_stored(nn_find(batch, "texture"))};
    if (!meshes.vertices || !meshes.faces)
        return cairn_graph_fail(poses->graph, "the data has no mesh to render: it lacks vertices or faces");
    return nn_slice(nn_render(meshes, poses, intrinsics, height, width), NN_CHANNELS, 0, 3);
}

float *cairn_pose_render(const cairn_pose_sample *sample, const cairn_mesh *mesh, cairn_pose pose, cairn_arena *arena) {
    float matrix[16];
    cairn_pose_store_whole(pose, matrix);
    return cairn_render_here((cairn_render_args){.vertices = (const float *)mesh->vertices,
                                                 .poses = matrix,
                                                 .intrinsics = sample->K,
                                                 .faces = (const int32_t *)mesh->faces,
                                                 .texture = mesh->texture.data,
                                                 .vertex_count = mesh->vertex_count,
                                                 .face_count = mesh->face_count,
                                                 .texture_height = (int)mesh->texture.shape.dim[0],
                                                 .texture_width = (int)mesh->texture.shape.dim[1],
                                                 .height = sample->height,
                                                 .width = sample->width},
                             arena);
}

static cairn_fields example(void) {
    cairn_pose_layout layout = {24, 32, .points = 8, .vertices = 8, .faces = 12, .symmetries = 1, .box = true};
    return cairn_batch_shapes(cairn_pose_shapes(layout), 1);
}

static bool check_finite(const cairn_array *field, cairn_error *error) {
    const float *values = field->data;
    for (int64_t i = 0; field->dtype == CAIRN_F32 && i < cairn_shape_count(field->shape); i++)
        if (!isfinite(values[i]))
            return cairn_fail(error, "%s holds %g", field->name, values[i]);
    return true;
}

static bool complete(cairn_fields *sample, cairn_arena *arena, cairn_error *error) {
    (void)arena;
    for (int i = 0; i < sample->count; i++)
        if (!check_finite(&sample->at[i], error))
            return false;
    cairn_pose_sample view = cairn_pose_view(sample, NULL);
    assert(view.K);
    for (int face = 0; face < view.mesh.face_count; face++)
        for (int i = 0; i < 3; i++)
            if (view.mesh.faces[face][i] < 0 || view.mesh.faces[face][i] >= view.mesh.vertex_count)
                return cairn_fail(error, "face %d has vertex %d, but there are %d vertices", face,
                                  view.mesh.faces[face][i], view.mesh.vertex_count);
    return (view.K[0] > 0 && view.K[4] > 0) ||
           cairn_fail(error, "K has the focal lengths %g and %g, but both must be positive", view.K[0], view.K[4]);
}

static const char *averaging_text(cairn_averaging averaging) {
    (void)averaging;
    return "each instance weighs the same";
}

/* A dataset that reads meshes opens the inputs itself. */
static cairn_source *open_inputs(const void *options, cairn_names paths, cairn_arena *arena, cairn_error *error) {
    (void)options, (void)paths, (void)arena;
    cairn_error_set(error, CAIRN_REFUSED, "this run's dataset does not read meshes\n  add dataset=synthetic_pose");
    return NULL;
}

static bool check_predict(const void *config, cairn_error *error) {
    const cairn_pose_predict *options = config;
    if (options->detector && options->objects)
        return cairn_refuse(error,
                            "both predict.detector and predict.objects say what the photos show\n  give one of them");
    return options->detector || !options->classes.count ||
           cairn_refuse(error, "predict.classes chooses among a detector's classes\n  add detector=RUN");
}

static const cairn_run_option run_options[] = {
    [CAIRN_POSE_DETECTOR] = {"detector", &cairn_task_detection},
    [CAIRN_POSE_COARSE] = {"coarse", &cairn_task_pose},
    {0},
};

static const cairn_option predict_options[] = {
    CAIRN_OPTIONAL_STRING(cairn_pose_predict, detector,
                          "the logdir or checkpoint of a detector, which finds the boxes"),
    CAIRN_FLOAT(cairn_pose_predict, min_score, 0.3, 0, 1, "the least score of a detection that gets a pose"),
    CAIRN_STRING_LIST(cairn_pose_predict, classes,
                      "the detector's classes to look for, as NAME or NAME:OBJ_ID; none is all"),
    CAIRN_OPTIONAL_STRING(cairn_pose_predict, coarse,
                          "the logdir or checkpoint of a coarse model, which makes the boxes into first poses"),
    CAIRN_OPTIONAL_STRING(cairn_pose_predict, objects,
                          "in place of a detector, a CSV file of obj_id and a box or a pose"),
    CAIRN_OPTIONAL_STRING(cairn_pose_predict, meshes, "a folder with obj_000001.ply and so on"),
    CAIRN_FLOAT(cairn_pose_predict, mesh_unit, 0.001, 1e-9, 1e3, "metres in a unit of those meshes"),
    CAIRN_FLOAT_LIST(cairn_pose_predict, intrinsics, -1e6, 1e6, "the photo's [fx, fy, cx, cy], in pixels"),
    CAIRN_STRING(cairn_pose_predict, results, "poses", "the name of the CSV file of all poses, in BOP's format"),
    CAIRN_BOOL(cairn_pose_predict, picture, true, "draw each photo's objects over it"),
    {0},
};

const cairn_task cairn_task_pose = {
    .name = "pose",
    .inputs = inputs,
    .truth = truth,
    .outputs = model_outputs,
    .scores = cairn_pose_scores,
    .monitor = "add",
    .example = example,
    .complete = complete,
    .tally_start = cairn_pose_tally_start,
    .tally_add = cairn_pose_tally_add,
    .tally_scores = cairn_pose_tally_scores,
    .averaging_text = averaging_text,
    .record_scores = cairn_pose_record_scores,
    .write_picture = cairn_pose_write_picture,
    .predict = {.name = "pose",
                .summary = "What `run predict` needs beside a photo, and what it writes of the poses",
                .options = predict_options,
                .config_size = sizeof(cairn_pose_predict),
                .check = check_predict},
    .run_options = run_options,
    .open_inputs = open_inputs,
    .prepare_prediction = cairn_pose_prepare_prediction,
    .write_prediction = cairn_pose_write_prediction,
    .finish_prediction = cairn_pose_finish_prediction,
};
