/* The registered datasets, and opening them. */
#pragma once

#include "core/options.h"
#include "tasks/task.h"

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
typedef struct cairn_survey {
    CAIRN_LIST(cairn_subset_finding) subsets;
    CAIRN_LIST(cairn_unpaired) unpaired; /* one for each sample that lacks a file */
} cairn_survey;

/* Each member is the `component` of a cairn_dataset. */
extern cairn_registry cairn_datasets;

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
