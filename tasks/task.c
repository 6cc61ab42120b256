#include "tasks/task.h"

#include <libgen.h>
#include <string.h>

const char *cairn_prediction_path(const cairn_prediction *prediction, const char *extension) {
    return cairn_arena_printf(prediction->arena, "%s/%s.%s", prediction->folder, prediction->name, extension);
}

bool cairn_prediction_below(const cairn_prediction *prediction, const char *subfolder, cairn_prediction *below,
                            cairn_error *error) {
    *below = *prediction;
    below->folder = cairn_arena_printf(prediction->arena, "%s/%s", prediction->folder, subfolder);
    for (int i = 0; i < prediction->input_files.count; i++) {
        const char *input = prediction->input_files.at[i];
        if (cairn_same_file(below->folder, dirname(cairn_arena_printf(prediction->arena, "%s", input))))
            return cairn_refuse(error,
                                "%s would get outputs, but it holds the input %s\n  choose another folder for -o",
                                below->folder, input);
    }
    return cairn_make_folders(below->folder, error);
}

bool cairn_higher_is_better(const cairn_task *task, const char *score) {
    for (const cairn_score_spec *spec = task->scores; spec->name; spec++)
        if (!strcmp(spec->name, score))
            return spec->higher_is_better;
    return false;
}

const double *cairn_scores_find(const cairn_scores *scores, const char *name) {
    for (int i = 0; i < scores->count; i++)
        if (!strcmp(scores->at[i].name, name))
            return &scores->at[i].value;
    return NULL;
}
