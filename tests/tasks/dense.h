/* What the tests of stereo and flow share. */
#pragma once

#include "tests/support/rig.h"

#include "formats/image.h"
#include "kernels/nn.h"
#include "tasks/task.h"

typedef struct {
    cairn_fields batch, outputs;
} scored;

static inline cairn_scores tally(cairn_test *test, const cairn_task *task, cairn_averaging averaging,
                                 const scored *made) {
    cairn_tally *totals = task->tally_start((cairn_protocol){.averaging = averaging}, &test->arena);
    for (int i = 0; i < made->batch.at[0].shape.dim[0]; i++) {
        cairn_fields sample = cairn_fields_sample(&made->batch, i), outputs = cairn_fields_sample(&made->outputs, i);
        task->tally_add(totals, &sample, &outputs);
    }
    return task->tally_scores(totals);
}

static inline double score(cairn_scores scores, const char *name) {
    const double *value = cairn_scores_find(&scores, name);
    expect_that(value, "no score named %s", name);
    return *value;
}

static inline nn_named as_inputs(test_rig *rig, const cairn_fields *fields) {
    nn_named named = {0};
    for (const cairn_array *field = fields->at; field < fields->at + fields->count; field++) {
        nn_name(&named, field->name,
                nn_float(cairn_graph_input(rig->graph, rig->batch.count, field->dtype, field->shape)));
        rig->batch.at[rig->batch.count++] = *field;
    }
    return named;
}

static inline double training_epe(cairn_test *test, const cairn_task *task, const scored *made) {
    test_rig *rig = rig_start(test);
    nn_named batch = as_inputs(rig, &made->batch), outputs = as_inputs(rig, &made->outputs);
    nn_ratios scores = task->record_scores(&batch, &outputs);
    double epe = *rig_values(rig, nn_divide(scores.at[0].sum, scores.at[0].count));
    rig_end(rig);
    return epe;
}

static inline cairn_array read_image(cairn_test *test, const char *name) {
    cairn_array image;
    expect_ok(test, cairn_image_read(test_path(test, name), &test->arena, &image, &test->error));
    return image;
}

static inline const uint8_t *pixel(const cairn_array *image, int64_t x, int64_t y) {
    return (const uint8_t *)image->data + 3 * (y * image->shape.dim[1] + x);
}

typedef bool array_reader(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error);

static inline const float *read_floats(cairn_test *test, array_reader *read, const char *name) {
    cairn_array values;
    expect_ok(test, read(test_path(test, name), &test->arena, &values, &test->error));
    return values.data;
}
