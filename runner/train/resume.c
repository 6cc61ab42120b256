#include "runner/train/run.h"

#include "runner/config/print.h"
#include "runner/config/yaml.h"
#include "runner/experiment/classes.h"
#include "runner/logdir/lock.h"
#include "runner/logdir/logdir.h"
#include "runner/logdir/restore.h"
#include "runner/plugins/stamp.h"
#include "runner/train/signals.h"

#include <inttypes.h>
#include <string.h>

/* Keys that a resume cannot change. Any other takes effect from the next step. */
static const struct {
    const char *key, *reason;
} fixed_keys[] = {
    {"model._target_", "the checkpoint holds the saved model's weights"},
    {"optimizer._target_", "the checkpoint holds the saved optimizer's state"},
    {"dataset._target_", "the place in the data and the best score belong to the saved dataset"},
    {"dataloader.batch_size", "the place in the data follows from it"},
    {"dataloader.shuffle", "the place in the data follows from it"},
    {"dataloader.epoch_size", "the place in the data follows from it"},
    {"trainer.seed", "the initial weights and the order of the data follow from it"},
    {"trainer.loadckpt", "the weights come from the checkpoint"},
    {"trainer.strict", "the weights come from the checkpoint"},
    {"trainer.reinit", "the weights come from the checkpoint"},
    {"trainer.freeze", "the optimizer's state belongs to the parameters trained so far"},
    {"trainer.loss_scale", "it is only where the scale began; the checkpoint holds the current one"},
    {"trainer.val_first", "the run has begun"},
    {"trainer.monitor", "best.h5 was chosen by it"},
    {"trainer.monitor_dataset", "best.h5 was chosen by it"},
    {"trainer.monitor_mode", "best.h5 was chosen by it"},
    {"trainer.logdir_name", "a run continues in its own folder, which may be renamed"},
};

/* How the experiment differs from the config saved in `logdir`. */
static bool find_changes(const cairn_experiment *experiment, const char *logdir, cairn_changes *changes,
                         cairn_error *error) {
    cairn_arena *arena = experiment->arena;
    cairn_config *text = cairn_config_load(arena, cairn_logdir_config(arena, logdir), error);
    cairn_composition saved;
    if (!text || !cairn_recompose(arena, &(cairn_config_source){0}, text, (cairn_names){0}, &saved, error) ||
        !cairn_composition_resolve(arena, &saved, error))
        return false;
    *changes = cairn_saved_changes(arena, saved.root, experiment->root);
    return true;
}

/* Where a run and its plug-ins lie and on which ranks are no part of what it is, and neither are steps that follow from
 * its epochs. */
static bool is_incidental(const cairn_experiment *experiment, const char *key) {
    return !strcmp(key, "trainer.logdir") || !strcmp(key, CAIRN_PLUGINS_KEY) || !strcmp(key, CAIRN_STAMPS_KEY) ||
           cairn_path_within(key, "dist", '.') || (!strcmp(key, "trainer.steps") && experiment->trainer.epochs.set);
}

static cairn_changes essential(const cairn_experiment *experiment, cairn_changes changes) {
    cairn_changes kept = {0};
    for (int i = 0; i < changes.count; i++)
        if (!is_incidental(experiment, changes.at[i].key))
            CAIRN_PUSH(experiment->arena, &kept, changes.at[i]);
    return kept;
}

bool cairn_run_find_alike(const cairn_experiment *experiment, const char **logdir, cairn_error *error) {
    cairn_names logdirs;
    if (!cairn_claimed(experiment->arena, &experiment->place, &logdirs, error))
        return false;
    *logdir = NULL;
    for (int i = 0; !*logdir && i < logdirs.count; i++) {
        cairn_changes changes;
        if (find_changes(experiment, logdirs.at[i], &changes, &(cairn_error){0}) &&
            !essential(experiment, changes).count)
            *logdir = logdirs.at[i];
    }
    return true;
}

static const char *change_text(cairn_arena *arena, const cairn_change *change) {
    return cairn_arena_printf(arena, "%s from %s to %s", change->key,
                              change->before ? cairn_config_json(arena, change->before) : "nothing",
                              change->after ? cairn_config_json(arena, change->after) : "nothing");
}

static bool check_changes(const cairn_run *run, const cairn_changes *changes, cairn_error *error) {
    cairn_arena *arena = run->experiment->arena;
    for (int k = 0; k < CAIRN_COUNT(fixed_keys); k++)
        for (int i = 0; i < changes->count; i++)
            if (!strcmp(changes->at[i].key, fixed_keys[k].key))
                return cairn_refuse(error,
                                    "a resume cannot change %s: %s\n"
                                    "  to go on from its weights in a new run, use `run train trainer.loadckpt=FILE`",
                                    change_text(arena, &changes->at[i]), fixed_keys[k].reason);
    return true;
}

/* Refuses overrides that no further step would heed. */
static bool check_length(const cairn_run *run, const cairn_changes *changes, cairn_error *error) {
    const cairn_experiment *experiment = run->experiment;
    int64_t step = run->progress.step, steps = experiment->schedule.steps;
    cairn_optional_int stop_after = experiment->trainer.stop_after;
    if (steps < step)
        return cairn_refuse(error, "trainer.%s ends the run at step %" PRId64 ", but %s is at step %" PRId64,
                            experiment->trainer.epochs.set ? "epochs" : "steps", steps, run->logdir, step);
    if (steps == step && changes->count && step == cairn_summary_finished_at(run->summary))
        return cairn_refuse(error,
                            "%s has taken all of its %" PRId64 " steps, so none would heed the change of %s\n"
                            "  add a higher trainer.steps to make the run longer",
                            run->logdir, steps, change_text(experiment->arena, &changes->at[0]));
    if (stop_after.set && stop_after.value <= step && step < steps)
        return cairn_refuse(error, "trainer.stop_after is %d, but %s is at step %" PRId64, stop_after.value,
                            run->logdir, step);
    return true;
}

/* A finished run that has lost its last checkpoint takes those steps again. */
static bool is_finished(const cairn_run *run) {
    cairn_arena *arena = run->experiment->arena;
    int last_step = cairn_summary_finished_at(run->summary);
    cairn_checkpoint_header header;
    return last_step && cairn_checkpoint_read_header(arena, cairn_logdir_checkpoint(arena, run->logdir, last_step),
                                                     &header, &(cairn_error){0});
}

static void add_schedule_note(cairn_run *run, const cairn_changes *changes) {
    cairn_arena *arena = run->experiment->arena;
    const cairn_schedule *schedule = &run->experiment->schedule;
    bool new_length = false;
    for (int i = 0; i < changes->count; i++)
        new_length |= !strcmp(changes->at[i].key, "trainer.steps") || !strcmp(changes->at[i].key, "trainer.epochs");
    if (new_length && !schedule->hold_after)
        CAIRN_PUSH(arena, &run->notes,
                   cairn_arena_printf(arena,
                                      "the schedule is stretched over %" PRId64 " steps, so the next lr is %.3g\n"
                                      "  trainer.hold_after=STEP would end it at that step and hold its last rate",
                                      schedule->steps, cairn_schedule_lr(schedule, run->progress.step)));
}

static void add_notes(cairn_run *run, const char *checkpoint, int saved_threads, const cairn_changes *changes) {
    cairn_arena *arena = run->experiment->arena;
    CAIRN_PUSH(arena, &run->notes,
               checkpoint ? cairn_arena_printf(arena, "resuming after step %" PRId64 " from %s", run->progress.step,
                                               checkpoint)
                          : "resuming from the start: there is no checkpoint yet");
    for (int i = 0; i < changes->count; i++)
        CAIRN_PUSH(arena, &run->notes, cairn_arena_printf(arena, "changed %s", change_text(arena, &changes->at[i])));
    add_schedule_note(run, changes);
    if (saved_threads && saved_threads != run->progress.threads)
        CAIRN_PUSH(arena, &run->notes,
                   cairn_arena_printf(arena,
                                      "warning: the thread count was %d and is now %" PRId64
                                      ", so the weights may differ from an unbroken run's in their last bits",
                                      saved_threads, run->progress.threads));
}

static void add_ranks_note(cairn_run *run, int saved_ranks) {
    const cairn_experiment *experiment = run->experiment;
    if (saved_ranks && saved_ranks != experiment->group->size)
        CAIRN_PUSH(experiment->arena, &run->notes,
                   cairn_arena_printf(
                       experiment->arena, "the number of ranks was %d and is now %d; the batches stay the same%s",
                       saved_ranks, experiment->group->size,
                       experiment->trainer.invariant ? "" : ", but their sums may differ in the last bits"));
}

static void add_micro_batch_note(cairn_run *run) {
    int saved = cairn_summary_samples(run->summary, "micro_batch_size"), size = run->learner.portion.micro;
    if (saved && saved != size && cairn_summary_ranks(run->summary) == run->experiment->group->size)
        CAIRN_PUSH(run->experiment->arena, &run->notes,
                   cairn_arena_printf(run->experiment->arena,
                                      "warning: a micro-batch's size was %d and is now %d, so the weights may differ "
                                      "from an unbroken run's",
                                      saved, size));
}

static void add_data_notes(cairn_run *run) {
    const struct {
        const cairn_source *source;
        const char *key, *name, *effect;
    } sets[] = {{run->train_set, "train_samples", "training", "the batches differ from an unbroken run's"},
                {run->monitored, "val_samples", "validation", "its scores do not compare with the best so far"}};
    cairn_arena *arena = run->experiment->arena;
    for (int i = 0; i < CAIRN_COUNT(sets); i++) {
        int saved = cairn_summary_samples(run->summary, sets[i].key);
        if (saved && sets[i].source && saved != sets[i].source->count)
            CAIRN_PUSH(arena, &run->notes,
                       cairn_arena_printf(arena, "warning: the %s set's size was %d and is now %" PRId64 ", so %s",
                                          sets[i].name, saved, sets[i].source->count, sets[i].effect));
    }
}

static bool restore(cairn_run *run, cairn_restored *restored, cairn_error *error) {
    cairn_arena *arena = run->experiment->arena;
    if (!cairn_restore_latest(arena, run->logdir, run->learner.optimizer, restored, error))
        return false;
    restored->progress.threads = run->progress.threads;
    run->progress = restored->progress;
    if (!restored->path)
        return cairn_run_load_weights(run, error);
    run->saved = !strcmp(restored->path, cairn_logdir_checkpoint(arena, run->logdir, run->progress.step));
    return cairn_check_same_classes(run->experiment, restored->classes, restored->path, error);
}

/* On other ranks only an invariant run can keep its bits; any other shares out the cores anew. */
static bool keeps_bits(const cairn_run *run) {
    int saved_ranks = cairn_summary_ranks(run->summary);
    return !saved_ranks || saved_ranks == run->experiment->group->size || run->experiment->trainer.invariant;
}

int cairn_run_threads_to_go_on(const cairn_run *run) {
    const cairn_experiment *experiment = run->experiment;
    bool new_threads =
        !keeps_bits(run) || experiment->trainer.threads || cairn_experiment_overrides(experiment, "trainer.threads");
    return new_threads ? experiment->trainer.threads : cairn_summary_threads(run->summary);
}

static bool take_up(cairn_run *run, const cairn_changes *changes, cairn_error *error) {
    const cairn_experiment *experiment = run->experiment;
    int saved_threads = cairn_summary_threads(run->summary);
    cairn_restored restored;
    if (!cairn_run_prepare(run, cairn_run_threads_to_go_on(run), error) || !restore(run, &restored, error) ||
        !check_length(run, changes, error) || !cairn_run_begin(run, error) ||
        !cairn_restore_set_aside(experiment->arena, &restored, &run->notes, error))
        return false;
    cairn_signals_catch();
    if (restored.path || saved_threads ||
        changes->count) { /* a sweep starts its jobs this way too, with none of these */
        add_notes(run, restored.path, keeps_bits(run) ? saved_threads : 0, changes);
        add_ranks_note(run, cairn_summary_ranks(run->summary));
        add_micro_batch_note(run);
        add_data_notes(run);
        cairn_summary_add_resume(run->summary, &run->progress, &experiment->overrides, changes);
    }
    return cairn_run_go(run, error);
}

static void note_changed_plugins(cairn_run *run, const cairn_changes *changes) {
    for (const cairn_change *change = changes->at; change < changes->at + changes->count; change++)
        if (!strcmp(change->key, CAIRN_STAMPS_KEY) && cairn_plugins_changed(change->before, change->after))
            CAIRN_PUSH(run->experiment->arena, &run->notes, CAIRN_PLUGINS_WARNING);
}

bool cairn_run_resume(cairn_run *run, const char *logdir, cairn_error *error) {
    run->logdir = logdir;
    run->lock = cairn_lock_folder(logdir, error);
    cairn_changes changes;
    if (!run->lock || !cairn_summary_check_format(logdir, error) ||
        !find_changes(run->experiment, logdir, &changes, error))
        return false;
    note_changed_plugins(run, &changes);
    changes = essential(run->experiment, changes);
    if (!check_changes(run, &changes, error))
        return false;
    run->summary = cairn_summary_read(logdir);
    if (changes.count || !is_finished(run))
        return take_up(run, &changes, error);
    cairn_log_say(&run->log, "%s is finished; to make it longer, resume it with a higher trainer.steps", logdir);
    return true;
}
