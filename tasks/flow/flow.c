#include "tasks/flow/parts.h"

#include "tasks/dense/errors.h"
#include "tasks/dense/pictures.h"

static const cairn_task *const task = &cairn_task_flow;

cairn_flow cairn_flow_view(const cairn_fields *sample) {
    cairn_dense pair = cairn_dense_view(task, sample, NULL);
    return (cairn_flow){pair.height, pair.width, pair.first, pair.second, pair.truth, pair.valid};
}

cairn_fields cairn_flow_shapes(int height, int width) {
    return cairn_dense_shapes(task, height, width);
}

bool cairn_flow_allocate(int height, int width, cairn_arena *arena, cairn_fields *sample, cairn_error *error) {
    *sample = cairn_flow_shapes(height, width);
    return cairn_fields_allocate(sample, arena, error);
}

bool cairn_flow_pad_below(cairn_fields *sample, cairn_arena *arena, cairn_error *error) {
    return cairn_fields_add(sample, arena, CAIRN_FLOW_PAD_BELOW, CAIRN_U8, CAIRN_SHAPE(1), error);
}

bool cairn_flow_read_images(const char *first, const char *second, cairn_arena *arena, cairn_fields *sample,
                            cairn_error *error) {
    return cairn_dense_read_images(task, first, second, arena, sample, error);
}

static cairn_fields example(void) {
    return cairn_batch_shapes(cairn_flow_shapes(64, 128), 1);
}

static bool complete(cairn_fields *sample, cairn_arena *arena, cairn_error *error) {
    const double unknown = 1e9; /* and more, as in a .flo file */
    return cairn_dense_complete(task, unknown, sample, arena, error);
}

static const cairn_field_spec inputs[] = {
    {.name = "image1", .dtype = CAIRN_U8, .axes = "HW3"},
    {.name = "image2", .dtype = CAIRN_U8, .axes = "HW3"},
    {0},
};

static const cairn_field_spec truth[] = {
    {.name = "flow", .dtype = CAIRN_F32, .axes = "HW2"},
    {.name = "valid", .dtype = CAIRN_U8, .axes = "HW", .derived = true},
    {0},
};

static const cairn_field_spec model_outputs[] = {
    {.name = "flow", .dtype = CAIRN_F32, .axes = "HW2"},
    {.name = "valid", .dtype = CAIRN_F32, .axes = "HW", .optional = true},
    {0},
};

const cairn_task cairn_task_flow = {
    .name = "flow",
    .inputs = inputs,
    .truth = truth,
    .outputs = model_outputs,
    .scores = cairn_flow_scores,
    .monitor = "epe",
    .example = example,
    .complete = complete,
    .tally_start = cairn_flow_tally_start,
    .tally_add = cairn_flow_tally_add,
    .tally_scores = cairn_flow_tally_scores,
    .scores_pixels = true,
    .averaging_text = cairn_dense_averaging_text,
    .record_scores = cairn_flow_record_scores,
    .write_picture = cairn_dense_write_picture,
    .predict = {.name = "flow",
                .summary = "The files that `run predict` writes for optical flow",
                .options = cairn_flow_predict_options,
                .config_size = sizeof(cairn_flow_predict),
                .check = cairn_flow_check_predict},
    .open_inputs = cairn_flow_open_inputs,
    .write_prediction = cairn_flow_write_prediction,
};
