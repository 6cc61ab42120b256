#include "runner/commands/outputs.h"

#include "core/order.h"
#include "formats/image.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>

/* Whoever writes -o disparity.pfm expects no folder of that name. */
static bool names_a_file(const char *out) {
    static const char *const suffixes[] = {".pfm", ".npy", ".npz", ".flo", ".ply", ".json", ".csv"};
    bool has_suffix = cairn_is_image_name(out);
    for (int i = 0; i < CAIRN_COUNT(suffixes); i++)
        has_suffix |= cairn_has_suffix(out, suffixes[i]);
    return cairn_is_file(out) || (has_suffix && !cairn_is_folder(out));
}

bool cairn_output_check(const cairn_job *job, const char *out, cairn_error *error) {
    if (!out)
        return cairn_refuse(error, "`run predict` needs a place for its results\n  add -o FOLDER or -o FILE.h5");
    if (!cairn_has_suffix(out, ".h5"))
        return !names_a_file(out) || cairn_refuse(error, "-o %s is a file, but must be a folder or end in .h5", out);
    const cairn_config *data = cairn_config_get(job->experiment.root, "dataset.path");
    const char *weights = cairn_job_weights(job);
    bool is_weights = weights && cairn_same_file(out, weights);
    if (is_weights || (data && data->text && cairn_same_file(out, data->text)))
        return cairn_refuse(error, "-o %s would overwrite the %s\n  choose another name", out,
                            is_weights ? "weights" : "data");
    if (cairn_is_checkpoint(out))
        return cairn_refuse(error, "-o %s would overwrite a checkpoint\n  choose another name", out);
    return !cairn_is_folder(out) || cairn_refuse(error, "-o %s is a folder, but .h5 stands for a file", out);
}

/* Whether the file lies in `out`, or up to two folders below. */
static bool lies_among_outputs(const char *path, const char *out) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    char *above = folder;
    for (int depth = 0; depth <= 2; depth++) {
        above = dirname(above);
        if (cairn_same_file(above, out))
            return true;
    }
    return false;
}

/* A sample's outputs have its name, with one extension or another. Files that span samples may have any name. */
bool cairn_output_spares_inputs(const cairn_job *job, const cairn_source *source, const char *out, cairn_error *error) {
    const cairn_task *task = job->experiment.model->task;
    cairn_arena *arena = job->call->arena;
    if (!source->files.count)
        return true;
    size_t count = (size_t)source->count;
    const char **names = CAIRN_NEW(arena, const char *, count);
    for (int64_t i = 0; i < source->count; i++)
        names[i] = source->name(source, i, arena);
    qsort((void *)names, count, sizeof *names, cairn_by_name_in_any_case);
    for (int i = 0; i < source->files.count; i++) {
        const char *path = source->files.at[i];
        const char *stem = cairn_path_stem(arena, path);
        bool is_namesake = bsearch((void *)&stem, (void *)names, count, sizeof *names, cairn_by_name_in_any_case);
        if (((is_namesake || task->finish_prediction) && lies_among_outputs(path, out)) ||
            (cairn_has_suffix(path, ".h5") && cairn_same_file(path, out)))
            return cairn_refuse(error, "-o %s could overwrite the input %s\n  choose another folder", out, path);
    }
    return true;
}
