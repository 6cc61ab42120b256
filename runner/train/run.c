#include "runner/train/run.h"

#include "core/clock.h"
#include "kernels/cpu/parallel.h"
#include "runner/config/print.h"
#include "runner/train/logdir.h"
#include "runner/train/signals.h"

#include <string.h>

bool cairn_run_prepare(cairn_run *run, int threads, cairn_error *error) {
    cairn_experiment *experiment = run->experiment;
    run->progress.threads = cairn_cpu_start(threads);
    run->train_set = cairn_experiment_open(experiment, CAIRN_SPLIT_TRAIN, error);
    if (!run->train_set || !cairn_experiment_count_epochs(experiment, run->train_set->count, error))
        return false;
    if (experiment->trainer.val_every) {
        run->val_set = cairn_experiment_open(experiment, CAIRN_SPLIT_VAL, error);
        if (!run->val_set)
            return false;
    }
    run->config_text = cairn_config_yaml(experiment->arena, experiment->root, error);
    run->learner = (cairn_learner){.experiment = experiment};
    return run->config_text && cairn_learner_for_training(&run->learner, error);
}

bool cairn_run_load_weights(cairn_run *run, cairn_error *error) {
    const cairn_trainer_config *trainer = &run->experiment->trainer;
    if (!trainer->loadckpt)
        return true;
    const char *note = cairn_learner_load(&run->learner, trainer->loadckpt, trainer->strict, error);
    if (note)
        CAIRN_PUSH(run->experiment->arena, &run->notes, note);
    return note != NULL;
}

static const char *path_in(const cairn_run *run, const char *name) {
    return cairn_arena_printf(run->experiment->arena, "%s/%s", run->logdir, name);
}

static bool write_text(const char *path, const char *text, cairn_error *error) {
    return cairn_write_file(path, text, strlen(text), error);
}

/* The config comes first: with it alone, a run that is killed now can be resumed. */
static bool open_files(cairn_run *run, cairn_error *error) {
    return write_text(cairn_logdir_config(run->experiment->arena, run->logdir), run->config_text, error) &&
           (!run->overrides_text || write_text(path_in(run, "overrides.yaml"), run->overrides_text, error)) &&
           cairn_summary_write(run->summary, run->logdir, CAIRN_RUN_RUNNING, &run->progress, error) &&
           cairn_make_folders(path_in(run, "checkpoints"), error) &&
           cairn_log_open(&run->log, path_in(run, "train.log"), error) &&
           cairn_metrics_open(&run->metrics, path_in(run, "metrics.jsonl"), run->progress.step, &run->validated, error);
}

bool cairn_run_go(cairn_run *run, cairn_error *error) {
    run->clock = cairn_seconds();
    if (!open_files(run, error))
        return false;
    cairn_announce_start(run);
    bool ok = cairn_run_loop(run, error);
    cairn_run_state state = !ok                          ? CAIRN_RUN_FAILED
                            : cairn_run_is_complete(run) ? CAIRN_RUN_FINISHED
                                                         : CAIRN_RUN_STOPPED;
    if (!ok)
        cairn_log_keep(&run->log, "error: %s", error->message);
    ok = cairn_summary_write(run->summary, run->logdir, state, &run->progress, error) && ok;
    cairn_announce_end(run, state);
    return ok;
}

static const char *overrides_yaml(const cairn_experiment *experiment, cairn_error *error) {
    cairn_arena *arena = experiment->arena;
    cairn_config *list = cairn_config_new(arena, CAIRN_CONFIG_LIST, (cairn_origin){"the command line", 0});
    for (int i = 0; i < experiment->overrides.count; i++) {
        const cairn_override *override = &experiment->overrides.at[i];
        cairn_config_append(arena, list, cairn_config_text(arena, override->argument, override->origin));
    }
    return cairn_config_yaml(arena, list, error);
}

bool cairn_run_train(cairn_run *run, cairn_error *error) {
    const cairn_experiment *experiment = run->experiment;
    const cairn_trainer_config *trainer = &experiment->trainer;
    run->overrides_text = overrides_yaml(experiment, error);
    if (!run->overrides_text || !cairn_run_prepare(run, trainer->threads, error) || !cairn_run_load_weights(run, error))
        return false;
    cairn_signals_catch();
    run->logdir = cairn_logdir_claim(experiment->arena, trainer->logdir, trainer->logdir_name, error);
    if (!run->logdir)
        return false;
    run->lock = cairn_logdir_lock(run->logdir, error);
    run->summary = cairn_summary_create();
    return run->lock && cairn_run_go(run, error);
}

void cairn_run_close(cairn_run *run) {
    cairn_metrics_close(&run->metrics);
    cairn_log_close(&run->log);
    if (run->lock)
        fclose(run->lock);
    cJSON_Delete(run->summary);
    cairn_learner_free(&run->learner);
    cairn_source_close(run->train_set);
    cairn_source_close(run->val_set);
}
