#include "formats/safetensors.h"
#include "kernels/cpu/parallel.h"
#include "runner/commands/job.h"
#include "runner/config/print.h"
#include "tasks/classes.h"

#include <libgen.h>

static bool check_files(const char *weights, const char *out, cairn_error *error) {
    if (!weights)
        return cairn_refuse(error, "`run export` needs weights\n  run export RUN -o FILE.safetensors");
    if (!out || !cairn_has_suffix(out, ".safetensors") || cairn_is_folder(out))
        return cairn_refuse(error, "`run export` writes one .safetensors file\n  add -o FILE.safetensors");
    return !cairn_same_file(out, weights) ||
           cairn_refuse(error, "-o %s would overwrite the weights that it is made from\n  choose another name", out);
}

/* Every entry goes out, as PyTorch's strict loading asks: second names, counters, and modules that nothing uses. */
static bool write_weights(const cairn_experiment *experiment, const cairn_params *params, const char *out,
                          cairn_error *error) {
    cairn_arena *arena = experiment->arena;
    cairn_safetensor *tensors = CAIRN_NEW(arena, cairn_safetensor, params->entries.count);
    for (int i = 0; i < params->entries.count; i++) {
        const cairn_param *param = params->entries.at[i];
        tensors[i] = (cairn_safetensor){param->name, param->shape, params->values + param->offset,
                                        .as_int64 = param->kind == CAIRN_COUNTER};
    }
    const char *metadata[] = {"format",  "pt",
                              "model",   cairn_config_json(arena, cairn_config_get(experiment->root, "model")),
                              "classes", cairn_classes_json(experiment->classes, arena)};
    int words = CAIRN_COUNT(metadata) - (experiment->classes.count ? 0 : 2);
    if (!cairn_make_folders(dirname(cairn_arena_printf(arena, "%s", out)), error) ||
        !cairn_safetensors_write(out, tensors, params->entries.count, (cairn_names){.at = metadata, .count = words},
                                 error))
        return false;
    fprintf(stderr, "wrote %d tensors to %s\n", params->entries.count, out);
    return true;
}

static bool export_weights(cairn_job *job, cairn_error *error) {
    const char *out = cairn_call_flag(job->call, "--output");
    if (!check_files(cairn_job_weights(job), out, error))
        return false;
    job->experiment.trainer.device = CAIRN_DEVICE_CPU; /* a run from a GPU is exported anywhere */
    cairn_cpu_start(job->experiment.trainer.threads);
    cairn_learner learner = {.experiment = &job->experiment};
    bool ok = cairn_learner_for_prediction(&learner, error) && cairn_job_load_weights(job, &learner, error) &&
              write_weights(&job->experiment, learner.params, out, error);
    cairn_learner_free(&learner);
    return ok;
}

static bool start(cairn_call *call, cairn_error *error) {
    cairn_job job = {.call = call};
    return cairn_job_sort_words(&job, 1, error) && cairn_job_take_run(&job, false, error) &&
           cairn_job_run_alone(&job, export_weights, error);
}

const cairn_command cairn_command_export = {
    .name = "export",
    .usage = "RUN [OVERRIDE...] -o FILE.safetensors",
    .summary = "Write a run's weights under the published model's keys",
    .details = "RUN is a logdir (its best checkpoint, else its latest), a checkpoint or a file of weights.\n"
               "  run export 'logs/raftstereo#0' -o raftstereo.safetensors\n",
    .flags = (const cairn_flag[]){{"--output", "-o", "FILE", "a .safetensors file"}, CAIRN_JOB_FLAGS, {0}},
    .run = start,
};
