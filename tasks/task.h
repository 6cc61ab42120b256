/* A task is what its models and datasets agree on: fields, metrics, pictures and output files. It is all that the
 * runner knows of stereo, flow or detection. */
#pragma once

#include "cairn/task.h"
#include "core/graph/graph.h"
#include "core/options.h"
#include "tasks/chain.h"

enum { CAIRN_MAX_SCORES = 32 };

typedef struct {
    const char *name;
    const char *axes; /* of one sample: a capital for a size that the fields share, or a number: "HW3", "48 16" */
    cairn_dtype dtype;
    bool derived;  /* the task's `complete` can make it from the other fields */
    bool optional; /* a batch may lack it */
    bool or_i32;   /* it may be i32 in place of its dtype */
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

/* What a picture shows: one sample, beside its outputs or, if those are NULL, as a dataset gives it. */
typedef struct {
    const cairn_task *task;
    const cairn_fields *sample, *outputs;
    cairn_classes classes;
} cairn_subject;

/* One sample of `run predict`, on its way into files. */
typedef struct cairn_prediction cairn_prediction;
struct cairn_prediction {
    const char *folder, *name;    /* the folder exists */
    cairn_names input_files;      /* none if the source has no files for each sample */
    cairn_fields sample, outputs; /* no outputs for one of the source's `blanks` */
    cairn_classes classes;
    cairn_arena *arena;   /* freed after this sample */
    cairn_names warnings; /* each is printed after the sample's name */
    /* Gives the outputs for another sample, such as this one mirrored, in the arena. */
    bool (*run_model)(cairn_prediction *prediction, const cairn_fields *sample, cairn_fields *outputs,
                      cairn_error *error);
};

struct cairn_task {
    const char *name;
    const cairn_field_spec *inputs, *truth, *outputs; /* each ends with {0} */
    const cairn_score_spec *scores;                   /* of a set; ends with {0} */
    const char *monitor;                              /* the one that picks the best checkpoint by default */
    bool scores_pixels;                               /* its results always say which of them count */

    /* The shapes of a small valid batch of one sample, with every field. The data pointers are NULL. */
    cairn_fields (*example)(void);

    /* For datasets: brings a sample from a user's arrays to the task's conventions, and adds its derived fields. */
    bool (*complete)(cairn_fields *sample, cairn_arena *arena, cairn_error *error);

    /* Validation: start, add each sample with its outputs, read. The tally may keep `arena` and grow in it.
     * Adding gives the sample's own scores, which need not be those of a set. The first ranks the samples; lower is
     * better unless `scores` says otherwise. Without ground truth, a sample or a set has no scores. */
    cairn_tally *(*tally_start)(cairn_protocol protocol, cairn_arena *arena);
    cairn_scores (*tally_add)(cairn_tally *tally, const cairn_fields *sample, const cairn_fields *outputs);
    cairn_scores (*tally_scores)(const cairn_tally *tally);
    const char *(*averaging_text)(cairn_averaging averaging); /* how samples make a set's scores, in a few words */

    /* Optional: the few cheap scores of a training line. They are in the step's graph, so that the outputs can stay on
     * the device. */
    nn_ratios (*record_scores)(const nn_named *batch, const nn_named *outputs);

    bool (*write_picture)(const char *path, cairn_subject subject, cairn_error *error); /* a PNG */

    /* The options of `run predict`, under the task's name. A model's config chooses them with `override /predict:
     * NAME`, which is a file in configs/predict/. The three functions below get them, checked. */
    cairn_component predict;
    const cairn_run_option *run_options; /* optional; ends with {0} */

    /* The INPUT arguments, as samples without ground truth. Bad arguments are CAIRN_REFUSED. */
    cairn_source *(*open_inputs)(const void *options, cairn_names paths, cairn_arena *arena, cairn_error *error);

    /* Optional: reads the files that the options name. write_prediction then gets its result in their place. */
    const void *(*prepare_prediction)(const void *options, cairn_arena *arena, cairn_error *error);

    /* Writes one sample's files, each at a cairn_prediction_path. */
    bool (*write_prediction)(const void *options, cairn_prediction *prediction, cairn_error *error);

    /* Optional, after the last sample: writes the files that span several. If not `complete`, it only cleans up. */
    bool (*finish_prediction)(const void *options, const char *folder, bool complete, cairn_error *error);
};

/* Each member is the `predict` of a cairn_task. */
extern const cairn_registry cairn_predict_options;

const char *cairn_prediction_path(const cairn_prediction *prediction,
                                  const char *extension); /* FOLDER/NAME.EXTENSION */

/* Makes a subfolder, and `below` a copy whose paths lie there. Files lie at most two such folders deep. It refuses the
 * folder of an input. */
bool cairn_prediction_below(const cairn_prediction *prediction, const char *subfolder, cairn_prediction *below,
                            cairn_error *error);

#define cairn_prediction_warn(prediction, ...)                                                                         \
    CAIRN_PUSH((prediction)->arena, &(prediction)->warnings, cairn_arena_printf((prediction)->arena, __VA_ARGS__))

/* False for a name that is not among the task's scores, such as the loss. */
bool cairn_higher_is_better(const cairn_task *task, const char *score);

/* Refuses a batch that lacks an input or, `with_truth`, a field of the ground truth, or in which a field has another
 * dtype or shape than the task's. It reads no data. */
bool cairn_task_check(const cairn_task *task, const cairn_fields *batch, bool with_truth, cairn_error *error);

/* The same for a model's outputs, whose sizes must also agree with those of the batch's inputs. */
bool cairn_task_check_outputs(const cairn_task *task, const cairn_fields *batch, const cairn_fields *outputs,
                              cairn_error *error);

/* NULL if there is none of that name. */
const double *cairn_scores_find(const cairn_scores *scores, const char *name);

/* NULL if there is no field of that name, or if `fields` is NULL. */
void *cairn_fields_data(const cairn_fields *fields, const char *name);

/* A field with NULL data, whose capitals have the sizes in `sizes`, in their order. */
cairn_array cairn_field_shaped(const cairn_field_spec *spec, const int *sizes);

/* The fields of a batch of `count` samples like this one, with NULL data. */
cairn_fields cairn_batch_shapes(cairn_fields sample, int64_t count);

/* Gives every field a copy of its name and data from the arena. */
bool cairn_fields_copy(cairn_fields *fields, cairn_arena *arena, cairn_error *error);
