#include "runner/train/run.h"

#include "core/clock.h"
#include "runner/config/print.h"
#include "runner/evaluate/results.h"
#include "runner/experiment/ranks.h"
#include "runner/logdir/logdir.h"
#include "runner/train/follow.h"
#include "runner/train/signals.h"

#include <string.h>

static bool prepare_alone(cairn_run *run, cairn_error *error) {
    cairn_experiment *experiment = run->experiment;
    if (!cairn_experiment_has_required(experiment, error))
        return false;
    run->train_set = cairn_experiment_open(experiment, CAIRN_SPLIT_TRAIN, error);
    if (!run->train_set || !cairn_experiment_count_epochs(experiment, run->train_set->count, error))
        return false;
    experiment->classes = run->train_set->classes;
    if (experiment->trainer.val_every) {
        if (!cairn_experiment_open_val(experiment, &run->val_sets, error))
            return false;
        run->monitored = cairn_experiment_monitored(experiment, run->val_sets, error);
        if (!run->monitored)
            return false;
    }
    run->config_text = cairn_config_yaml(experiment->arena, experiment->root, error);
    run->learner =
        (cairn_learner){.experiment = experiment, .loads_all = cairn_trainer_loads_all(&experiment->trainer)};
    if (experiment->trainer.memory_limit)
        run->learner.needs = cairn_needs_of(experiment, run->train_set, run->val_sets);
    return run->config_text && cairn_learner_for_training(&run->learner, error);
}

/* The size decides the order of the sums, so a run goes on with the one that trainer.memory_limit picked for it. */
static bool keep_micro_batch(const cairn_run *run, cairn_error *error) {
    cairn_experiment *experiment = run->experiment;
    cairn_optional_int *size = &experiment->trainer.micro_batch_size;
    int saved = cairn_summary_samples(run->summary, "micro_batch_size");
    if (saved && !size->set && !cairn_experiment_overrides(experiment, "trainer.micro_batch_size") &&
        !experiment->trainer.invariant && cairn_summary_ranks(run->summary) == experiment->group->size)
        *size = (cairn_optional_int){.set = true, .value = saved};
    return experiment->group->broadcast(experiment->group, size, sizeof *size, error);
}

bool cairn_run_prepare(cairn_run *run, int threads, cairn_error *error) {
    cairn_group *group = run->experiment->group;
    if (!cairn_give_order(run, CAIRN_PREPARE, threads, error) ||
        !cairn_ranks_start_threads(group, threads, &threads, error) || !keep_micro_batch(run, error))
        return false;
    run->progress.threads = threads;
    return cairn_group_agree(group, prepare_alone(run, error), error) &&
           cairn_ranks_compare_data(group, run->train_set, error) &&
           cairn_ranks_compare_sets(group, run->val_sets, error);
}

bool cairn_run_begin(cairn_run *run, cairn_error *error) {
    if (!cairn_give_order(run, CAIRN_BEGIN, run->progress.step, error) ||
        !cairn_ranks_share_learner(&run->learner, error))
        return false;
    run->stepper =
        (cairn_stepper){.learner = &run->learner,
                        .progress = &run->progress,
                        .log = &run->log,
                        .loader = cairn_learner_loader(&run->learner, run->train_set, run->progress.step, error)};
    return cairn_group_agree(run->experiment->group, run->stepper.loader != NULL, error);
}

/* A pretrained module that has no file, and leaves weights at their random values. NULL if there is none. */
static const cairn_pretrained *half_random_part(const cairn_params *params) {
    for (int i = 0; i < params->entries.count; i++) {
        const cairn_param *param = params->entries.at[i];
        if (param->pretrained && !param->pretrained->path && param->kind == CAIRN_WEIGHT && !param->alias_of &&
            !param->trained)
            return param->pretrained;
    }
    return NULL;
}

bool cairn_run_load_weights(cairn_run *run, cairn_error *error) {
    const char *note = cairn_learner_load_start(&run->learner, error);
    if (note && *note)
        CAIRN_PUSH(run->experiment->arena, &run->notes, note);
    const cairn_pretrained *part = run->experiment->trainer.loadckpt ? NULL : half_random_part(run->learner.params);
    if (part)
        CAIRN_PUSH(run->experiment->arena, &run->notes,
                   cairn_arena_printf(run->experiment->arena,
                                      "warning: %s starts from random values, and not all of it learns; set %s",
                                      part->module, part->option));
    return note != NULL;
}

static const char *path_in(const cairn_run *run, const char *name) {
    return cairn_logdir_join(run->experiment->arena, run->logdir, name);
}

/* run.json comes first, so that no kill leaves a changed config unrecorded, or a longer run marked as finished. */
static bool open_files(cairn_run *run, cairn_error *error) {
    cairn_logdir_remove_drafts(run->logdir);
    return cairn_summary_write(run->summary, run->logdir, CAIRN_RUN_RUNNING, &run->progress, error) &&
           cairn_write_file(path_in(run, "config.yaml"), run->config_text, strlen(run->config_text), error) &&
           cairn_make_folders(path_in(run, "checkpoints"), error) &&
           cairn_log_open(&run->log, path_in(run, "train.log"), error) &&
           cairn_metrics_open(&run->metrics, path_in(run, "metrics.jsonl"), run->progress.step, &run->validated,
                              error) &&
           cairn_results_rewind(run->logdir, run->progress.step, run->validated, error) &&
           cairn_events_open(&run->events, run->experiment->arena, run->logdir, run->progress.step, run->validated,
                             error);
}

bool cairn_run_go(cairn_run *run, cairn_error *error) {
    run->clock = cairn_seconds();
    cairn_summary_set_ranks(run->summary, run->experiment->group->size, cairn_device_name(run->learner.backend));
    cairn_summary_set_samples(run->summary, "micro_batch_size", run->learner.portion.micro);
    cairn_summary_set_samples(run->summary, "train_samples", run->train_set->count);
    if (run->monitored)
        cairn_summary_set_samples(run->summary, "val_samples", run->monitored->count);
    if (!open_files(run, error))
        return false;
    cairn_announce_start(run);
    __atomic_store_n(&run->experiment->group->logdir, run->logdir, __ATOMIC_RELEASE);
    bool ok = cairn_run_loop(run, error);
    __atomic_store_n(&run->experiment->group->logdir, NULL, __ATOMIC_RELEASE);
    cairn_run_state state = !ok                          ? CAIRN_RUN_FAILED
                            : cairn_run_is_complete(run) ? CAIRN_RUN_FINISHED
                                                         : CAIRN_RUN_STOPPED;
    if (!ok)
        cairn_log_keep(&run->log, "error: %s", error->message);
    ok = cairn_lock_check(run->lock, run->logdir, error) &&
         cairn_summary_write(run->summary, run->logdir, state, &run->progress, error) && ok;
    cairn_announce_end(run, state);
    return ok;
}

const char *cairn_overrides_yaml(cairn_arena *arena, cairn_names arguments, cairn_error *error) {
    cairn_origin origin = {"the command line", 0};
    cairn_config *list = cairn_config_new(arena, CAIRN_CONFIG_LIST, origin);
    for (int i = 0; i < arguments.count; i++)
        cairn_config_append(arena, list, cairn_config_text(arena, arguments.at[i], origin));
    return cairn_config_yaml(arena, list, error);
}

bool cairn_run_train(cairn_run *run, cairn_error *error) {
    const cairn_experiment *experiment = run->experiment;
    cairn_names arguments = {0};
    for (int i = 0; i < experiment->overrides.count; i++)
        CAIRN_PUSH(experiment->arena, &arguments, experiment->overrides.at[i].argument);
    const char *overrides = cairn_overrides_yaml(experiment->arena, arguments, error);
    if (!overrides || !cairn_run_prepare(run, experiment->trainer.threads, error) ||
        !cairn_run_load_weights(run, error) || !cairn_run_begin(run, error))
        return false;
    cairn_signals_catch();
    const cairn_first_file files[] = {{"overrides.yaml", overrides}, {"config.yaml", run->config_text}, {0}};
    run->logdir = cairn_claim(experiment->arena, &experiment->place, files, (cairn_names){0}, &run->lock, error);
    run->summary = cairn_summary_create();
    return run->logdir && cairn_run_go(run, error);
}

void cairn_run_close(cairn_run *run) {
    cairn_metrics_close(&run->metrics);
    cairn_events_close(&run->events);
    cairn_log_close(&run->log);
    cairn_lock_release(run->lock);
    cJSON_Delete(run->summary);
    cairn_learner_free(&run->learner);
    cairn_loader_free(run->stepper.loader);
    cairn_source_close(run->train_set);
    cairn_sources_close(run->val_sets);
}
