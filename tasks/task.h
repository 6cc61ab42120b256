/* A task is what its models and datasets agree on: fields, metrics, pictures and output files. It is all that the
 * runner knows of stereo, flow or detection. */
#pragma once

#include "core/graph/graph.h"
#include "tasks/source.h"

enum { CAIRN_MAX_SCORES = 16 };

typedef struct {
    const char *name;
    cairn_dtype dtype;
    const char *axes; /* of one sample: a capital for a size that the fields share, or a digit: "HW3" */
    bool derived;     /* the task's `complete` can make it from the other fields */
} cairn_field_spec;

cairn_label cairn_field_axes_text(const cairn_field_spec *spec); /* of a batch: "NxHxWx3" */

/* Named results, in the order in which to show them. The names are static. */
typedef struct {
    int count;
    struct cairn_score {
        const char *name;
        double value;
    } at[CAIRN_MAX_SCORES];
} cairn_scores;

/* Scores in a graph, each the ratio of two scalars that can be added over the parts of a batch. A count of 0 is no
 * score. */
typedef struct {
    int count;
    struct {
        const char *name;
        nn_tensor *sum, *count;
    } at[CAIRN_MAX_SCORES];
} nn_ratios;

/* A task's running totals over a validation set. */
typedef struct cairn_tally cairn_tally;

typedef struct cairn_task cairn_task;
struct cairn_task {
    const char *name;
    const cairn_field_spec *inputs, *truth; /* each ends with {0} */
    const char *const *scores;              /* the names of a tally's scores; ends with NULL */
    const char *monitor;                    /* the score that picks the best checkpoint by default; lower is better */

    /* The shapes of a small valid batch of one sample, with every field. The data pointers are NULL. */
    cairn_fields (*example)(void);

    /* For datasets: brings a sample from a user's arrays to the task's conventions, and adds its derived fields. */
    bool (*complete)(cairn_fields *sample, cairn_arena *arena, cairn_error *error);

    /* Validation: start, add each batch with the model's outputs, read. The tally lives in `arena`, and its size does
     * not depend on the set. A set with no ground truth at all gives no scores. */
    cairn_tally *(*tally_start)(cairn_averaging averaging, cairn_arena *arena);
    void (*tally_add)(cairn_tally *tally, const cairn_fields *batch, const cairn_fields *outputs);
    cairn_scores (*tally_scores)(const cairn_tally *tally);

    /* The few cheap scores of a training line. They are in the step's graph, so that the outputs can stay on
     * the device. */
    nn_ratios (*record_scores)(const nn_named *batch, const nn_named *outputs);

    /* Writes a PNG of one sample beside its outputs. Get both with cairn_fields_sample. */
    bool (*write_picture)(const char *path, const cairn_fields *sample, const cairn_fields *outputs,
                          cairn_error *error);

    /* The INPUT arguments of `run predict`, as samples without ground truth. Bad arguments are CAIRN_REFUSED. */
    cairn_source *(*open_inputs)(int count, const char *const *paths, cairn_arena *arena, cairn_error *error);

    /* Writes the usual files of one sample's outputs into an existing folder, as NAME.pfm and the like. */
    bool (*write_prediction)(const char *folder, const char *name, const cairn_fields *outputs, cairn_error *error);
};

/* Refuses a batch that lacks an input or, `with_truth`, a field of the ground truth, or in which a field has another
 * dtype or shape than the task's. It reads no data. */
bool cairn_task_check(const cairn_task *task, const cairn_fields *batch, bool with_truth, cairn_error *error);

/* NULL if there is none of that name. */
const double *cairn_scores_find(const cairn_scores *scores, const char *name);

/* The fields of a batch of `count` samples like this one, with NULL data. */
cairn_fields cairn_batch_shapes(cairn_fields sample, int64_t count);

/* Gives every field zeroed data from the arena. */
bool cairn_fields_allocate(cairn_fields *fields, cairn_arena *arena, cairn_error *error);
