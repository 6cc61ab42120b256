/* A model describes its forward pass and its loss by recording them. The engine does the rest. */
#pragma once

#include "cairn/layers.h"
#include "cairn/options.h"
#include "cairn/task.h"

typedef enum {
    CAIRN_TRAIN,    /* outputs, loss and gradients */
    CAIRN_EVALUATE, /* outputs and loss, as the published model predicts */
    CAIRN_PREDICT,  /* outputs alone; the batch needs no ground truth */
} cairn_mode;

typedef struct cairn_recording cairn_recording;

nn_scope nn_root(const cairn_recording *recording);
cairn_mode nn_mode(const cairn_recording *recording);

/* A field of the batch, as float32. */
nn_tensor *nn_input(cairn_recording *recording, const char *name);

/* `name` must be static, and the tensor must have the samples along its first axis. It leaves as float32, unless it
 * was cast to i32. */
void nn_output(cairn_recording *recording, const char *name, nn_tensor *tensor);

/* The loss is the scalar `sum` over the sum of `terms`, which is a constant with 1 for each term that counts, and else
 * 0. Both are added over the parts of a batch before dividing. */
void nn_loss(cairn_recording *recording, nn_tensor *sum, nn_tensor *terms);

/* One of the model's `scores`: the mean of `values`, which has the samples along its first axis. */
void nn_score(cairn_recording *recording, const char *name, nn_tensor *values);

typedef struct {
    cairn_component component;
    /* A plug-in may give no task. Its fields are then the dataset's, and its scores those listed here, up to {0}. The
     * first of them, or else the loss, picks the best checkpoint. */
    const cairn_task *task;
    const cairn_score_spec *scores;
    const char *dataset; /* optional, for a plug-in: the one that choosing this model brings */
    /* Reads the batch, and gives the outputs and, unless the mode is CAIRN_PREDICT, the loss. */
    void (*record)(cairn_recording *recording, const void *config);
    /* Optional, for options that fix a size which the task leaves open: what stands in for the task's example, and the
     * refusal of a batch that suits the task but not them. */
    cairn_fields (*example)(const void *config);
    bool (*check_batch)(const void *config, const cairn_fields *batch, cairn_error *error);
    /* Optional: a setting that would help a batch that is too large, in a line of advice; NULL if none would. */
    const char *(*memory_advice)(const void *config);
    /* Optional: the name of its CAIRN_OPTIONAL_INT option that counts the classes with the background. Where that is
     * null, it is set from the checkpoint or the data before the model sees it. */
    const char *classes_option;
    /* For Cairn's own models: overrides, up to NULL, with which a training step of `run doctor` takes a moment. */
    const char *const *miniature;
} cairn_model;
