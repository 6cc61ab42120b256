/* The order of a save is what makes a kill harmless at any moment: the metrics are synced, then come best.h5, the
 * step's checkpoint and run.json, and only then are older checkpoints removed.
 *
 * A save copies no tensor. It writes its draft from the live ones while the next step's gradients are computed, and
 * that step's update waits for it. The slow part, syncing and checking the file, comes after. */
#include "runner/train/save.h"

#include "core/clock.h"
#include "core/thread.h"
#include "runner/logdir/logdir.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* While its thread runs, the run's summary belongs to it. */
struct cairn_save {
    cairn_arena arena;
    cairn_run *run;
    const char *best, *checkpoint; /* the files to write; either may be NULL */
    cairn_checkpoint_header header;
    cairn_params params;
    cairn_optimizer optimizer;

    sem_t drafted;
    pthread_t thread;
    atomic_bool done;
    cairn_error error;
};

static bool take_state(cairn_save *save, const cairn_optimizer *live, cairn_error *error) {
    if (!cairn_optimizer_fetch(live, error))
        return false;
    save->params.size = live->params->size;
    for (int i = 0; i < live->params->entries.count; i++)
        CAIRN_PUSH(&save->arena, &save->params.entries,
                   cairn_arena_copy(&save->arena, live->params->entries.at[i], sizeof(cairn_param)));
    save->optimizer = *live;
    save->optimizer.params = &save->params;
    save->optimizer.update = NULL;
    save->params.values = live->params->values;
    return true;
}

static bool publish_checkpoints(cairn_save *save, cairn_hdf5 *draft) {
    if (!cairn_metrics_sync(&save->run->metrics, &save->error) ||
        !cairn_events_sync(&save->run->events, &save->error)) {
        cairn_hdf5_close(draft);
        return false;
    }
    if (!cairn_hdf5_publish(draft, &save->error))
        return false;
    if (!save->checkpoint)
        return true;
    if (save->best && !cairn_publish_link(save->best, save->checkpoint, &(cairn_error){0}) &&
        !cairn_publish_copy(save->best, save->checkpoint, &save->error))
        return false;
    cairn_log_keep(&save->run->log, "saved %s", save->checkpoint);
    return true;
}

static void *write_files(void *untyped) {
    cairn_save *save = untyped;
    cairn_run *run = save->run;
    cairn_error *error = &save->error;
    cairn_hdf5 *draft =
        cairn_lock_check(run->lock, run->logdir, error)
            ? cairn_checkpoint_draft(save->best ? save->best : save->checkpoint, &save->header, &save->optimizer, error)
            : NULL;
    sem_post(&save->drafted);
    if (draft && publish_checkpoints(save, draft) &&
        cairn_summary_write(run->summary, run->logdir, CAIRN_RUN_RUNNING, &save->header.progress, error))
        cairn_logdir_prune(run->logdir, run->experiment->trainer.keep_last, error);
    save->done = true;
    return NULL;
}

static void free_save(cairn_save *save) {
    save->run->learner.saving = NULL;
    sem_destroy(&save->drafted);
    cairn_arena arena = save->arena;
    cairn_arena_free(&arena);
}

/* No later step is saved, since a resume from it would pass over a best that may be lost. */
static void give_up(cairn_run *run) {
    cairn_arena *arena = run->experiment->arena;
    cairn_checkpoint_header best;
    if (!cairn_checkpoint_read_header(arena, cairn_logdir_best(arena, run->logdir), &best, &(cairn_error){0}))
        best.progress = (cairn_progress){0};
    cairn_progress_take_best(&run->progress, &best.progress);
    run->saving.failed = true;
}

static bool await_save(cairn_run *run, cairn_error *error) {
    cairn_save *save = run->saving.current;
    if (!save)
        return true;
    pthread_join(save->thread, NULL);
    bool ok = save->error.status == CAIRN_OK || cairn_fail(error, "%s", save->error.message);
    if (!ok)
        give_up(run);
    run->saving.current = NULL;
    free_save(save);
    return ok;
}

static cairn_save *new_save(cairn_run *run, bool checkpoint) {
    cairn_arena arena = {0};
    cairn_save *save = CAIRN_NEW(&arena, cairn_save, 1);
    save->run = run;
    sem_init(&save->drafted, 0, 0);
    run->learner.saving = &save->drafted;
    save->best = run->saving.owes_best ? cairn_logdir_best(&arena, run->logdir) : NULL;
    save->checkpoint = checkpoint ? cairn_logdir_checkpoint(&arena, run->logdir, run->progress.step) : NULL;
    save->header = (cairn_checkpoint_header){
        .config = run->config_text, .classes = run->experiment->classes, .progress = run->progress};
    save->arena = arena;
    return save;
}

static bool start_thread(cairn_save *save, cairn_error *error) {
    int reason = cairn_thread_start(&save->thread, write_files, save);
    return !reason || cairn_fail(error, "cannot start the thread that saves: %s", strerror(reason));
}

/* Starts on whichever of best.h5 and, if it is wanted, the checkpoint the current step lacks. */
static bool start_save(cairn_run *run, bool checkpoint, cairn_error *error) {
    checkpoint = checkpoint && !run->saved;
    if (!checkpoint && !run->saving.owes_best)
        return true;
    if (!await_save(run, error))
        return false;
    cairn_save *save = new_save(run, checkpoint);
    if (!take_state(save, run->learner.optimizer, error) || !start_thread(save, error)) {
        free_save(save);
        give_up(run);
        return false;
    }
    run->saving.current = save;
    run->saving.owes_best = false;
    if (checkpoint) {
        run->saved = true;
        run->saving.last_time = cairn_seconds();
    }
    return true;
}

/* The baseline competes only if its weights were loaded: `run eval` on a young run should not get random ones. */
static bool is_best(const cairn_run *run, const double *score) {
    const cairn_progress *progress = &run->progress;
    if ((!progress->step && !run->experiment->trainer.loadckpt) || !score || !isfinite(*score))
        return false;
    bool lower = run->experiment->trainer.monitor_mode == CAIRN_MONITOR_MIN;
    return !progress->best_metric || (lower ? *score < progress->best_value : *score > progress->best_value);
}

bool cairn_save_if_best(cairn_run *run, const double *score, bool *best, cairn_error *error) {
    *best = is_best(run, score);
    if (!*best)
        return true;
    run->progress.best_metric = run->experiment->trainer.monitor;
    run->progress.best_value = *score;
    run->progress.best_step = run->progress.step;
    run->saving.owes_best = true;
    /* If the step has its checkpoint already, the line in metrics.jsonl would tell a resume that nothing is owed. */
    return !run->saved || (start_save(run, false, error) && await_save(run, error));
}

/* The clock never makes training wait for a save. */
static bool is_time_to_save(cairn_run *run) {
    double minutes = run->experiment->trainer.save_every_minutes, now = cairn_seconds();
    if (!run->saving.last_time)
        run->saving.last_time = now;
    return minutes && !run->saving.current && now - run->saving.last_time >= 60 * minutes;
}

/* Weights that give NaN may have diverged. Saved, they would push out sound ones, and be what a resume starts from. */
static bool takes_checkpoint(cairn_run *run, bool due) {
    due = is_time_to_save(run) || due || run->saving.owes_checkpoint;
    run->saving.owes_checkpoint = due && run->progress.skipped_in_a_row;
    return due && !run->saving.owes_checkpoint;
}

bool cairn_save_after_step(cairn_run *run, bool due, cairn_error *error) {
    if (run->saving.current && run->saving.current->done && !await_save(run, error))
        return false;
    return cairn_lock_check(run->lock, run->logdir, error) && start_save(run, takes_checkpoint(run, due), error);
}

bool cairn_save_finish(cairn_run *run, bool this_step, cairn_error *error) {
    return !run->saving.failed && start_save(run, this_step, error) && await_save(run, error);
}
