#include "tasks/matching/parts.h"

#include <assert.h>

static const cairn_field_spec inputs[] = {
    {.name = "keypoints0", .dtype = CAIRN_F32, .axes = "M2"},
    {.name = "keypoints1", .dtype = CAIRN_F32, .axes = "K2"},
    {.name = "scores0", .dtype = CAIRN_F32, .axes = "M"},
    {.name = "scores1", .dtype = CAIRN_F32, .axes = "K"},
    {.name = "descriptors0", .dtype = CAIRN_F32, .axes = "MD"},
    {.name = "descriptors1", .dtype = CAIRN_F32, .axes = "KD"},
    {.name = "size0", .dtype = CAIRN_I32, .axes = "2"},
    {.name = "size1", .dtype = CAIRN_I32, .axes = "2"},
    {.name = "count0", .dtype = CAIRN_I32, .axes = ""},
    {.name = "count1", .dtype = CAIRN_I32, .axes = ""},
    {0},
};

static const cairn_field_spec truth[] = {
    {.name = "matches0", .dtype = CAIRN_I32, .axes = "M"},
    {.name = "matches1", .dtype = CAIRN_I32, .axes = "K"},
    {0},
};

static const cairn_field_spec model_outputs[] = {
    {.name = "matches0", .dtype = CAIRN_I32, .axes = "M"},
    {.name = "matching_scores0", .dtype = CAIRN_F32, .axes = "M"},
    {0},
};

static cairn_matching_side view_side(const cairn_fields *sample, bool second) {
    const cairn_array *scores = cairn_fields_find(sample, second ? "scores1" : "scores0");
    const int32_t *size = cairn_fields_data(sample, second ? "size1" : "size0");
    const int32_t *count = cairn_fields_data(sample, second ? "count1" : "count0");
    assert(size && count);
    return (cairn_matching_side){.capacity = (int)scores->shape.dim[0],
                                 .count = *count,
                                 .width = size[0],
                                 .height = size[1],
                                 .keypoints = cairn_fields_data(sample, second ? "keypoints1" : "keypoints0"),
                                 .scores = scores->data,
                                 .descriptors = cairn_fields_data(sample, second ? "descriptors1" : "descriptors0"),
                                 .matches = cairn_fields_data(sample, second ? "matches1" : "matches0"),
                                 .image = cairn_fields_data(sample, second ? "image1" : "image0")};
}

cairn_matching cairn_matching_view(const cairn_fields *sample, const cairn_fields *outputs) {
    return (cairn_matching){.side = {view_side(sample, false), view_side(sample, true)},
                            .descriptor_dim = (int)cairn_fields_find(sample, "descriptors0")->shape.dim[1],
                            .homography = cairn_fields_data(sample, "homography"),
                            .intrinsics = cairn_fields_data(sample, "intrinsics"),
                            .pose = cairn_fields_data(sample, "pose"),
                            .to_files = cairn_fields_data(sample, "to_files"),
                            .predicted = cairn_fields_data(outputs, "matches0"),
                            .confidence = cairn_fields_data(outputs, "matching_scores0")};
}

static void add_shapes(cairn_fields *sample, const cairn_field_spec *specs, int capacity, int descriptor_dim) {
    for (const cairn_field_spec *spec = specs; spec->name; spec++) {
        cairn_shape shape = {0};
        for (const char *axis = spec->axes; *axis; axis++)
            shape.dim[shape.rank++] = *axis == '2' ? 2 : (*axis == 'D' ? descriptor_dim : capacity);
        sample->at[sample->count++] = (cairn_array){spec->name, spec->dtype, shape, NULL};
    }
}

cairn_fields cairn_matching_shapes(int capacity, int descriptor_dim) {
    cairn_fields sample = {0};
    add_shapes(&sample, inputs, capacity, descriptor_dim);
    add_shapes(&sample, truth, capacity, descriptor_dim);
    return sample;
}

static cairn_fields example(void) {
    return cairn_batch_shapes(cairn_matching_shapes(16, 128), 1);
}

static const char *averaging_text(cairn_averaging averaging) {
    (void)averaging;
    return "each pair weighs the same";
}

/* A dataset that finds keypoints opens the inputs itself. */
static cairn_source *open_inputs(const void *options, cairn_names paths, cairn_arena *arena, cairn_error *error) {
    (void)options, (void)paths, (void)arena;
    cairn_error_set(
        error, CAIRN_REFUSED,
        "this run's dataset does not say how to find keypoints in an image\n"
        "  add dataset=synthetic_matching, with the dataset.features and dataset.max_keypoints that suit the "
        "weights");
    return NULL;
}

static const cairn_option predict_options[] = {
    CAIRN_RESIZE_OPTION(cairn_matching_predict, (640)),
    CAIRN_BOOL(cairn_matching_predict, picture, true, "draw the matches into NAME.png, beside their list in NAME.csv"),
    {0},
};

const cairn_task cairn_task_matching = {
    .name = "matching",
    .inputs = inputs,
    .truth = truth,
    .outputs = model_outputs,
    .scores = cairn_matching_scores,
    .monitor = "recall",
    .example = example,
    .complete = cairn_matching_complete,
    .tally_start = cairn_matching_tally_start,
    .tally_add = cairn_matching_tally_add,
    .tally_scores = cairn_matching_tally_scores,
    .averaging_text = averaging_text,
    .record_scores = cairn_matching_record_scores,
    .write_picture = cairn_matching_write_picture,
    .predict = {.name = "matching",
                .summary = "How `run predict` reads two images, and what it writes of their matches",
                .options = predict_options,
                .config_size = sizeof(cairn_matching_predict)},
    .open_inputs = open_inputs,
    .write_prediction = cairn_matching_write_prediction,
};
