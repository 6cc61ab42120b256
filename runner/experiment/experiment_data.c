/* Opens the data of an experiment that is bound. */
#include "runner/experiment/experiment.h"

#include "runner/config/text.h"

#include <string.h>

cairn_dataset_request cairn_experiment_request(const cairn_experiment *experiment, cairn_split split) {
    return (cairn_dataset_request){.config = experiment->dataset_config,
                                   .task = experiment->model->task,
                                   .split = split,
                                   .seed = (uint64_t)experiment->trainer.seed,
                                   .key = "dataset",
                                   .classes = split == CAIRN_SPLIT_TRAIN ? (cairn_classes){0} : experiment->classes,
                                   .not_validated = !experiment->trainer.val_every};
}

bool cairn_experiment_has_data_paths(const cairn_experiment *experiment, cairn_error *error) {
    if (!experiment->unset_path)
        return true;
    const char *key = cairn_config_path(experiment->arena, experiment->unset_path);
    return cairn_refuse_at(error, experiment->unset_path->origin, "%s has no value\n  say where the data lies: %s=PATH",
                           key, key);
}

cairn_source *cairn_experiment_open(const cairn_experiment *experiment, cairn_split split, cairn_error *error) {
    if (!cairn_experiment_has_data_paths(experiment, error))
        return NULL;
    cairn_dataset_request request = cairn_experiment_request(experiment, split);
    return cairn_dataset_open(experiment->dataset, &request, experiment->arena, error);
}

bool cairn_experiment_open_val(const cairn_experiment *experiment, cairn_source_list *sets, cairn_error *error) {
    *sets = (cairn_source_list){0};
    cairn_dataset_request request = cairn_experiment_request(experiment, CAIRN_SPLIT_VAL);
    return cairn_experiment_has_data_paths(experiment, error) &&
           cairn_dataset_open_sets(experiment->dataset, &request, experiment->arena, sets, error);
}

const cairn_source *cairn_experiment_monitored(const cairn_experiment *experiment, cairn_source_list sets,
                                               cairn_error *error) {
    const char *wanted = experiment->trainer.monitor_dataset;
    cairn_names labels = {0};
    for (int i = 0; i < sets.count; i++) {
        if (!wanted || !strcmp(wanted, sets.at[i]->label))
            return sets.at[i];
        CAIRN_PUSH(experiment->arena, &labels, sets.at[i]->label);
    }
    cairn_origin_error(error, cairn_config_get(experiment->root, "trainer.monitor_dataset")->origin,
                       "trainer.monitor_dataset is %s, but the run has no such validation set", wanted);
    cairn_error_advise(error, "the sets are: %s", cairn_text_join(experiment->arena, labels.at, labels.count, ", "));
    return NULL;
}

bool cairn_experiment_batch_shapes(const cairn_experiment *experiment, cairn_fields *shapes, cairn_error *error) {
    if (!cairn_dataset_fixed_shapes(experiment->dataset, experiment->dataset_config).count &&
        !cairn_experiment_has_data_paths(experiment, error))
        return false;
    cairn_dataset_request request = cairn_experiment_request(experiment, CAIRN_SPLIT_TRAIN);
    return cairn_dataset_batch_shapes(experiment->dataset, &request, experiment->loader.batch_size, shapes, error) &&
           cairn_task_check(experiment->model->task, shapes, true, error);
}
