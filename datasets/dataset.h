/* A dataset turns its config into a source of samples for each split. */
#pragma once

#include "core/options.h"
#include "tasks/task.h"

typedef enum {
    CAIRN_SPLIT_TRAIN,   /* cropped and augmented; all samples have one shape */
    CAIRN_SPLIT_VAL,     /* whole samples, whose shapes may differ */
    CAIRN_SPLIT_PREDICT, /* the validation samples, whose ground truth is not read */
} cairn_split;

typedef struct {
    const char *title, *folder;
    cairn_names patterns; /* that were tried in the folder */
    int found, expected;  /* samples; 0 are expected where the published number is not known */
    bool absent;          /* it is optional, and its folders are not there */
} cairn_subset_finding;

typedef struct {
    const char *file, *missing;
} cairn_unpaired;

/* What a dataset found on disk. */
typedef struct {
    CAIRN_LIST(cairn_subset_finding) subsets;
    CAIRN_LIST(cairn_unpaired) unpaired; /* one for each sample that lacks a file */
} cairn_survey;

typedef struct {
    const void *config;     /* the dataset's checked options; it must outlive the source */
    const cairn_task *task; /* the model's */
    cairn_split split;
    uint64_t seed;
    const char *key;    /* of its config, for messages: "dataset" */
    bool not_validated; /* the run only trains on it */
    /* Those that have their labels already, from a checkpoint or another set. A dataset finds its own among them by
     * name. It appends the others for training, and otherwise leaves their instances out. */
    cairn_classes classes;
    cairn_survey *survey; /* if not NULL, a dataset on disk adds to it, even if it then refuses */
} cairn_dataset_request;

typedef struct {
    cairn_component component;
    const cairn_task *task;        /* NULL if it feeds any task */
    const cairn_task *second_task; /* optional: another that it feeds, though not through `open_inputs` */
    cairn_source *(*open)(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error);
    /* In place of `open`, where there may be several validation sets. It gives one source for training. */
    bool (*open_sets)(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                      cairn_error *error);
    /* Optional, in place of the task's, where the dataset's config decides how a file becomes a sample. */
    cairn_source *(*open_inputs)(const cairn_dataset_request *request, const void *options, cairn_names paths,
                                 cairn_arena *arena, cairn_error *error);
    /* Optional: the fields of a training sample, with NULL data, where the config alone fixes their shapes. */
    cairn_fields (*train_shapes)(const void *config);
    /* Optional, and ends with NULL: the options that weights depend on, so a saved run keeps its values of them when
     * this dataset takes the place of its own. */
    const char *const *inherited;
} cairn_dataset;

/* Each member is the `component` of a cairn_dataset. */
extern const cairn_registry cairn_datasets;

/* The task that the dataset serves beside a model: the model's if it can, and otherwise its own. */
const cairn_task *cairn_dataset_task(const cairn_dataset *dataset, const cairn_task *of_model);

/* Lists the split's samples without reading them. Missing, empty or unpaired data, and a dataset that lacks the task's
 * fields, are CAIRN_REFUSED. A training source's notice covers validation too, so a training run adds only the others'
 * warnings. A source that has no label gets the dataset's name. */
bool cairn_dataset_open_sets(const cairn_dataset *dataset, const cairn_dataset_request *request, cairn_arena *arena,
                             cairn_source_list *sets, cairn_error *error);

/* The same as one source. */
cairn_source *cairn_dataset_open(const cairn_dataset *dataset, const cairn_dataset_request *request, cairn_arena *arena,
                                 cairn_error *error);

/* The INPUT arguments of `run predict`, by the dataset's `open_inputs` or else by the task's. */
cairn_source *cairn_dataset_open_inputs(const cairn_dataset *dataset, const cairn_dataset_request *request,
                                        const void *options, cairn_names paths, cairn_arena *arena, cairn_error *error);

/* Those of `train_shapes`; no fields if the config does not fix them. */
cairn_fields cairn_dataset_fixed_shapes(const cairn_dataset *dataset, const void *config);

/* The shapes of a training batch, with NULL data. It touches the disk only where the config does not fix them. */
bool cairn_dataset_batch_shapes(const cairn_dataset *dataset, const cairn_dataset_request *request, int batch_size,
                                cairn_fields *batch, cairn_error *error);
