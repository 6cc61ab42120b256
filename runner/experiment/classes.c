#include "runner/experiment/classes.h"

#include <string.h>

/* NULL if the model has no classes. */
static cairn_optional_int *count_in(const cairn_model *model, const void *config) {
    if (!model->classes_option)
        return NULL;
    const cairn_option *option = cairn_option_find(model->component.options, model->classes_option);
    return (cairn_optional_int *)((char *)config + option->offset);
}

static bool find_classes(const cairn_experiment *experiment, cairn_classes *classes, cairn_error *error) {
    const cairn_optional_int *count = count_in(experiment->model, experiment->model_config);
    *classes = experiment->classes;
    if (classes->count || !count || count->set)
        return true;
    cairn_source *train_set = cairn_experiment_open(experiment, CAIRN_SPLIT_TRAIN, error);
    if (!train_set)
        return false;
    *classes = train_set->classes;
    cairn_source_close(train_set);
    return classes->count || cairn_refuse(error,
                                          "dataset=%s does not say how many classes there are\n"
                                          "  set model.%s to the highest label plus 1",
                                          experiment->dataset->component.name, experiment->model->classes_option);
}

const void *cairn_model_config_with_classes(const cairn_experiment *experiment, cairn_error *error) {
    const cairn_model *model = experiment->model;
    if (!model->classes_option)
        return experiment->model_config;
    cairn_classes classes;
    if (!find_classes(experiment, &classes, error))
        return NULL;
    void *config = cairn_arena_copy(experiment->arena, experiment->model_config, model->component.config_size);
    cairn_optional_int *count = count_in(model, config);
    if (!count->set)
        *count = (cairn_optional_int){.set = true, .value = classes.count + 1};
    if (count->value > classes.count)
        return config;
    cairn_error_set(
        error, CAIRN_REFUSED,
        "model.%s is %d, but there are %d classes and the background\n  set it to null, to have them counted",
        model->classes_option, count->value, classes.count);
    return NULL;
}

bool cairn_share_classes(cairn_experiment *experiment, cairn_source_list sets, cairn_error *error) {
    for (int i = 0; i < sets.count && !experiment->classes.count; i++)
        experiment->classes = sets.at[i]->classes;
    if (!find_classes(experiment, &experiment->classes, error))
        return false;
    for (int i = 0; i < sets.count; i++)
        if (!sets.at[i]->classes.count)
            sets.at[i]->classes = experiment->classes;
    return true;
}

bool cairn_check_same_classes(const cairn_experiment *experiment, cairn_classes saved, const char *checkpoint,
                              cairn_error *error) {
    for (int label = 1; label <= saved.count; label++) {
        const char *then = saved.at[label - 1].name;
        const char *now = cairn_class_of(experiment->classes, label, experiment->arena).name;
        if (strcmp(then, now))
            return cairn_refuse(error,
                                "label %d is %s in %s, but %s in the training set now\n"
                                "  to go on from its weights alone, start a new run with trainer.loadckpt",
                                label, then, checkpoint, now);
    }
    return true;
}
