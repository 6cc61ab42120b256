/* A model describes its forward pass and its loss by recording them. The engine does the rest. */
#pragma once

#include "core/array.h"
#include "core/options.h"

typedef struct cairn_task cairn_task;
typedef struct cairn_recording cairn_recording;

typedef enum {
    CAIRN_TRAIN,    /* outputs, loss and gradients */
    CAIRN_EVALUATE, /* outputs and loss, as the published model predicts */
    CAIRN_PREDICT,  /* outputs alone; the batch needs no ground truth */
} cairn_mode;

/* Whether training in this precision multiplies its loss, to keep small gradients from vanishing. */
static inline bool cairn_scales_loss(cairn_dtype precision) {
    return precision == CAIRN_F16;
}

typedef struct {
    cairn_component component;
    const cairn_task *task;
    /* See models/recording.h. */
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
    /* Overrides, ending with NULL, with which a training step takes a moment. `run doctor` uses them. */
    const char *const *miniature;
} cairn_model;

/* Each member is the `component` of a cairn_model. */
extern const cairn_registry cairn_models;
