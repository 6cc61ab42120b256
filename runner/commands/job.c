#include "runner/commands/job.h"

#include "datasets/join.h"
#include "formats/state_dict.h"
#include "runner/commands/advice.h"
#include "runner/commands/config.h"
#include "runner/commands/join.h"
#include "runner/config/yaml.h"
#include "runner/dist/world.h"
#include "runner/experiment/classes.h"
#include "runner/experiment/ranks.h"
#include "runner/experiment/weights.h"
#include "runner/logdir/log.h"
#include "runner/logdir/logdir.h"
#include "runner/plugins/stamp.h"

#include <string.h>
#include <unistd.h>

bool cairn_job_sort_words(cairn_job *job, int max_paths, cairn_error *error) {
    for (int i = 0; i < job->call->words.count; i++) {
        const char *word = job->call->words.at[i];
        bool exists = max_paths && !access(word, F_OK), is_path = max_paths && !strchr(word, '=') && *word != '~';
        if (!exists && is_path)
            return cairn_refuse_path(job->call->arena, word,
                                     "is no file or folder, and no override of the form key=value", error);
        if (exists && job->paths.count == max_paths)
            return cairn_refuse(error, "%s is one path too many: %s was given already", word, job->paths.at[0]);
        cairn_names *list = exists ? &job->paths : &job->overrides;
        CAIRN_PUSH(job->call->arena, list, word);
    }
    return true;
}

/* Its best checkpoint, else its latest. */
static const char *checkpoint_of(cairn_arena *arena, const char *logdir, cairn_error *error) {
    const char *best = cairn_logdir_best(arena, logdir);
    if (cairn_is_file(best))
        return best;
    cairn_steps steps;
    if (!cairn_logdir_steps(arena, logdir, &steps, error))
        return NULL;
    if (!steps.count) {
        cairn_error_set(error, CAIRN_REFUSED, "%s has no checkpoint yet", logdir);
        return NULL;
    }
    return cairn_logdir_checkpoint(arena, logdir, steps.at[steps.count - 1]);
}

/* A live run may prune a checkpoint between our finding it and opening it. */
static bool open_run(cairn_job *job, const char *path, cairn_error *error) {
    enum { ATTEMPTS = 10 };
    for (int attempt = 1;; attempt++) {
        job->checkpoint = cairn_is_logdir(path) ? checkpoint_of(job->call->arena, path, error) : path;
        if (!job->checkpoint)
            return false;
        cairn_error reason = {0};
        if (cairn_checkpoint_open(&job->source, job->checkpoint, &reason))
            return true;
        if (cairn_is_file(job->checkpoint) || attempt == ATTEMPTS)
            return cairn_refuse(error, "%s", reason.message);
    }
}

static bool read_config(cairn_job *job, cairn_error *error) {
    cairn_arena *arena = job->call->arena;
    cairn_checkpoint_header header;
    if (!cairn_checkpoint_header_of(arena, &job->source, &header, error))
        return false;
    job->step = header.progress.step;
    job->classes = header.classes;
    job->saved =
        cairn_config_parse(arena, header.config, cairn_arena_printf(arena, "%s/config", job->checkpoint), error);
    return job->saved != NULL;
}

/* Taken for an input, a run would leave the model untrained. */
static bool check_inputs(const cairn_job *job, cairn_error *error) {
    const char *first = job->paths.at[0];
    if (cairn_is_folder(first) && cairn_likely_run(job->call->arena, first))
        return cairn_refuse_path(job->call->arena, first, "is no logdir, and no input", error);
    for (int i = 1; i < job->paths.count; i++)
        if (cairn_is_logdir(job->paths.at[i]))
            return cairn_refuse(error, "%s is a run, and must come before the inputs", job->paths.at[i]);
    return true;
}

bool cairn_job_take_run(cairn_job *job, bool takes_inputs, cairn_error *error) {
    job->takes_run = true;
    if (!job->paths.count)
        return true;
    const char *path = job->paths.at[0];
    if (cairn_is_sweep(path))
        return cairn_refuse(error, "%s is a sweep, not a run\n  name the folder of one job; `run ls` marks the best",
                            path);
    bool has_config = cairn_is_logdir(path) || cairn_has_suffix(path, ".h5");
    if (!has_config && !(cairn_is_file(path) && cairn_is_state_dict_name(path)))
        return takes_inputs
                   ? check_inputs(job, error)
                   : cairn_refuse_path(job->call->arena, path,
                                       "is neither a logdir, which has a config.yaml, nor a file of weights", error);
    job->paths = (cairn_names){.at = job->paths.at + 1, .count = job->paths.count - 1};
    if (!has_config) {
        job->checkpoint = path;
        return true;
    }
    if (open_run(job, path, error) && read_config(job, error))
        return true;
    if (job->source.seal != CAIRN_SEAL_SOUND)
        cairn_error_advise(error, "if you wrote or edited it, load its weights with trainer.loadckpt=FILE");
    cairn_hdf5_close(job->source.file);
    job->source.file = NULL;
    error->status = CAIRN_REFUSED; /* as for a bad trainer.loadckpt */
    return false;
}

/* Rank 0 prints them for all. */
static bool heeds_warnings(const cairn_call *call) {
    return !cairn_world_rank() || cairn_call_flag(call, "--strict");
}

/* Those of RUN, or else of the checkpoint that trainer.loadckpt puts in its place. */
static cairn_classes classes_of_weights(const cairn_job *job) {
    const char *other = job->takes_run && !job->checkpoint ? job->experiment.trainer.loadckpt : NULL;
    cairn_checkpoint_header header;
    return other && job->experiment.model->classes_option && cairn_has_suffix(other, ".h5") &&
                   cairn_checkpoint_read_header(job->call->arena, other, &header, &(cairn_error){0})
               ? header.classes
               : job->classes;
}

static bool compose_and_act(cairn_job *job, bool on_ranks, cairn_job_action *action, cairn_error *error) {
    cairn_call *call = job->call;
    cairn_composition composition;
    if (!cairn_call_check_cfg(call, error) || !cairn_check_override_words(job->overrides, error) ||
        !cairn_job_compose(job, &composition, error) ||
        (heeds_warnings(call) && !cairn_call_warn(call, composition.warnings, error)))
        return false;
    if (cairn_call_flag(call, "--cfg"))
        return cairn_call_print_config(call, &composition, error);
    if (!cairn_experiment_bind(call->arena, &composition, &job->experiment, error))
        return false;
    job->experiment.classes = classes_of_weights(job);
    return (!on_ranks || cairn_job_join(job, &composition, error)) && action(job, error);
}

static bool run(cairn_job *job, bool on_ranks, cairn_job_action *action, cairn_error *error) {
    bool ok = compose_and_act(job, on_ranks, action, error);
    cairn_hdf5_close(job->source.file);
    return ok;
}

bool cairn_job_run(cairn_job *job, cairn_job_action *action, cairn_error *error) {
    return run(job, true, action, error);
}

bool cairn_job_run_alone(cairn_job *job, cairn_job_action *action, cairn_error *error) {
    return run(job, false, action, error);
}

const char *cairn_job_weights(const cairn_job *job) {
    return job->checkpoint ? job->checkpoint : job->experiment.trainer.loadckpt;
}

static const char *load_run(const cairn_job *job, cairn_params *params, bool strict, cairn_error *error) {
    cairn_weights_report report;
    return cairn_weights_take(job->call->arena, &job->source, (cairn_weights_rule){.strict = strict}, params, &report,
                              error)
               ? cairn_weights_describe(job->call->arena, job->checkpoint, &report)
               : NULL;
}

/* A saved trainer.strict was about the weights that the run began with. */
static bool is_strict(const cairn_job *job) {
    return job->experiment.trainer.strict ||
           (job->saved && !cairn_experiment_overrides(&job->experiment, "trainer.strict"));
}

bool cairn_job_load_weights(const cairn_job *job, cairn_learner *learner, cairn_error *error) {
    const cairn_experiment *experiment = &job->experiment;
    if (job->checkpoint && experiment->trainer.loadckpt && cairn_experiment_overrides(experiment, "trainer.loadckpt"))
        return cairn_refuse(error, "both %s and trainer.loadckpt name weights\n  give one of them", job->checkpoint);
    const char *weights = cairn_job_weights(job);
    if (cairn_plugins_changed(cairn_config_child(job->saved, CAIRN_STAMPS_KEY),
                              cairn_config_child(experiment->root, CAIRN_STAMPS_KEY)))
        fputs(CAIRN_PLUGINS_WARNING "\n", stderr);
    bool strict = is_strict(job);
    const char *note = job->saved ? load_run(job, learner->params, strict, error)
                                  : cairn_learner_load(learner, weights, strict, error);
    if (note && *note)
        fprintf(stderr, "%s\n", note);
    if (note && !weights)
        fputs("warning: THE MODEL IS UNTRAINED, since neither a RUN nor trainer.loadckpt gives it weights\n", stderr);
    return note != NULL;
}

bool cairn_job_predictor(cairn_job *job, cairn_source_list sets, cairn_learner *learner, cairn_error *error) {
    const cairn_experiment *experiment = &job->experiment;
    cairn_group *group = experiment->group;
    *learner = (cairn_learner){.experiment = experiment, .loads_all = cairn_job_weights(job) && is_strict(job)};
    if (!cairn_ranks_compare_sets(group, sets, error) ||
        !cairn_ranks_start_threads(group, experiment->trainer.threads, &(int){0}, error))
        return false;
    bool ok = cairn_share_classes(&job->experiment, sets, error) && cairn_learner_for_prediction(learner, error) &&
              (!cairn_leads(group) || cairn_job_load_weights(job, learner, error));
    if (!cairn_group_agree(group, ok, error) || !cairn_ranks_share_learner(learner, error))
        return false;
    if (cairn_leads(group))
        fprintf(stderr, "%s\n", cairn_data_text(job->call->arena, cairn_sources_notice(sets, job->call->arena)));
    return true;
}
