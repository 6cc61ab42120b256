/* An experiment: a resolved config, checked and bound to the components that it names. */
#pragma once

#include "core/group.h"
#include "datasets/dataset.h"
#include "datasets/loader.h"
#include "models/network.h"
#include "optim/optimizer.h"
#include "optim/scheduler.h"
#include "runner/dist/options.h"
#include "runner/experiment/options.h"
#include "runner/logdir/claim.h"

typedef struct {
    cairn_arena *arena;
    cairn_config *root; /* as a run saves it: see cairn_experiment_bind */
    cairn_overrides overrides;
    cairn_place place; /* of a new run; hydra.run.dir has no say for a job of a sweep */

    const cairn_model *model;
    const cairn_dataset *dataset;
    const cairn_optimizer_kind *optimizer;
    const void *model_config, *dataset_config, *optimizer_config, *predict_config;
    cairn_classes classes; /* that the model's labels stand for, once a checkpoint or the data has told */
    CAIRN_LIST(cairn_config *) data_paths;
    const cairn_config *unset_path; /* the first of them that is ??? or empty: an error only once it is needed */
    cairn_schedule schedule;
    cairn_trainer_config trainer; /* logdir_name and monitor are never NULL, and monitor_mode is not auto */
    cairn_loader_config loader;
    cairn_dist_config dist;
    cairn_group *group; /* never NULL; this process alone until the job has joined its ranks */
} cairn_experiment;

/* Resolves and checks the config, and touches no data. `root` is then the config that repeats the run from any working
 * directory: the paths of data, weights and plug-ins are absolute, and trainer.stop_after and trainer.resume are unset.
 */
bool cairn_experiment_bind(cairn_arena *arena, cairn_composition *composition, cairn_experiment *experiment,
                           cairn_error *error);

/* Whether the command line gave this key a value. */
bool cairn_experiment_overrides(const cairn_experiment *experiment, const char *key);

/* Settles what is counted in epochs, the run's length first, for a training set of this size. */
bool cairn_experiment_count_epochs(cairn_experiment *experiment, int64_t samples, cairn_error *error);

/* Whether the key says where data lies: a dataset's root, say, or a key of it that ends in _list or _file. */
bool cairn_is_data_path(const char *key);

/* Refuses if one of those keys was left as ???, or is empty. */
bool cairn_experiment_has_data_paths(const cairn_experiment *experiment, cairn_error *error);

/* Refuses an option that is null although a file has ??? for it, such as the weights that a recipe fine-tunes. */
bool cairn_experiment_has_required(const cairn_experiment *experiment, cairn_error *error);

cairn_dataset_request cairn_experiment_request(const cairn_experiment *experiment, cairn_split split);

/* Close the source with cairn_source_close. Several validation sets come one after another. */
cairn_source *cairn_experiment_open(const cairn_experiment *experiment, cairn_split split, cairn_error *error);

/* The validation sets, each on its own. Close them with cairn_sources_close. */
bool cairn_experiment_open_val(const cairn_experiment *experiment, cairn_source_list *sets, cairn_error *error);

/* The one of them that picks the best checkpoint: trainer.monitor_dataset, or else the first. */
const cairn_source *cairn_experiment_monitored(const cairn_experiment *experiment, cairn_source_list sets,
                                               cairn_error *error);

/* The shapes of a training batch, with NULL data, checked against the model's task. */
bool cairn_experiment_batch_shapes(const cairn_experiment *experiment, cairn_fields *shapes, cairn_error *error);
