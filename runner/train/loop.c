/* After each step come its validation and its checkpoint. A resume enters at that point, and does whichever of the two
 * is due and missing, so a run may be stopped or killed anywhere. */
#include "runner/train/run.h"

#include "core/clock.h"
#include "runner/evaluate/results.h"
#include "runner/evaluate/validate.h"
#include "runner/train/follow.h"
#include "runner/train/save.h"
#include "runner/train/signals.h"

#include <inttypes.h>

enum { MAX_NOT_FINITE_IN_A_ROW = 10 };

static bool at_last_step(const cairn_run *run) {
    return run->progress.step >= run->experiment->schedule.steps;
}

/* For log_every, val_every and save_every. */
static bool is_due(const cairn_run *run, int every) {
    const cairn_experiment *experiment = run->experiment;
    int64_t unit = experiment->trainer.interval == CAIRN_EACH_EPOCH ? experiment->schedule.steps_per_epoch : 1;
    int64_t step = run->progress.step;
    return every && step && (at_last_step(run) || (step % unit == 0 && step / unit % every == 0));
}

static bool owes_validation(const cairn_run *run) {
    const cairn_trainer_config *trainer = &run->experiment->trainer;
    return run->validated < run->val_sets.count &&
           (run->progress.step ? is_due(run, trainer->val_every) : trainer->val_first);
}

bool cairn_run_is_complete(const cairn_run *run) {
    return at_last_step(run) && run->saved && !owes_validation(run);
}

static bool must_stop(const cairn_run *run) {
    cairn_optional_int stop_after = run->experiment->trainer.stop_after;
    return at_last_step(run) || (stop_after.set && run->progress.step >= stop_after.value) || cairn_stop_signal();
}

static void count_time(cairn_run *run) {
    double now = cairn_seconds();
    run->progress.seconds += now - run->clock;
    run->clock = now;
}

/* The line in metrics.jsonl comes last, since it tells a resume that all else is done. Deletes the line. */
static bool record(cairn_run *run, cJSON *line, const char *pictures, cairn_error *error) {
    if (cairn_events_add_line(&run->events, line, pictures, error))
        return cairn_metrics_append(&run->metrics, line, error);
    cJSON_Delete(line);
    return false;
}

/* Several sets may have samples of one name, so each gets a folder. */
static const char *picture_folder(const cairn_run *run, const cairn_source *set, cairn_arena *arena) {
    const char *folder = cairn_arena_printf(arena, "%s/pictures", run->logdir);
    return run->val_sets.count > 1 ? cairn_arena_printf(arena, "%s/%s", folder, set->label) : folder;
}

static bool validate_next_set(cairn_run *run, cairn_arena *scratch, cairn_error *error) {
    const cairn_source *set = run->val_sets.at[run->validated];
    cairn_val_metrics metrics;
    const char *pictures = picture_folder(run, set, scratch);
    if (!cairn_give_order(run, CAIRN_VALIDATE, run->validated, error) ||
        !cairn_validate(&run->learner,
                        &(cairn_validation){.set = set, .step = run->progress.step, .pictures = pictures}, &metrics,
                        error))
        return false;
    count_time(run);
    if (metrics.samples < set->count)
        return true;
    const double *score = cairn_scores_find(&metrics.scores, run->experiment->trainer.monitor);
    bool best;
    if (!cairn_save_if_best(run, set == run->monitored ? score : NULL, &best, error))
        return false;
    cairn_log_say(&run->log, "step %" PRId64 "  validation on %s%s", metrics.step, cairn_val_text(scratch, &metrics),
                  best ? "  (best)" : "");
    run->validated++;
    return cairn_results_append(run->logdir, run->experiment, set, &metrics, error) &&
           record(run, cairn_val_line(&metrics), pictures, error);
}

/* A signal may cut a set short. A resume goes on with that one. */
static bool validate(cairn_run *run, cairn_arena *scratch, cairn_error *error) {
    for (int set = run->validated; set == run->validated && set < run->val_sets.count; set++)
        if (!validate_next_set(run, scratch, error))
            return false;
    return true;
}

static bool count_skip(cairn_run *run, cairn_step_outcome outcome, cairn_diagnosis diagnosis, cairn_arena *scratch,
                       cairn_error *error) {
    cairn_progress *progress = &run->progress;
    progress->skipped_steps++;
    progress->skipped_in_a_row += outcome == CAIRN_NOT_FINITE;
    const char *cause = diagnosis.tensor ? cairn_arena_printf(scratch, ", first in %s", diagnosis.tensor) : "";
    cairn_log_say(&run->log, "step %" PRId64 "  skipped: %s%s (samples: %s)", progress->step,
                  cairn_skip_reason(outcome), cause, diagnosis.samples);
    return progress->skipped_in_a_row < MAX_NOT_FINITE_IN_A_ROW ||
           cairn_fail(error,
                      "the loss or gradient was not finite in %" PRId64 " steps in a row, up to step %" PRId64 "%s\n"
                      "  that step's samples: %s; train.log names the others\n"
                      "  check those samples, or lower optimizer.lr\n"
                      "  if a resume fails at once, its checkpoint has diverged too: move that file out of the logdir",
                      progress->skipped_in_a_row, progress->step, cause, diagnosis.samples);
}

static void advance(cairn_run *run, const cairn_train_metrics *metrics) {
    cairn_progress *progress = &run->progress;
    progress->step++;
    progress->epoch = progress->step / run->experiment->schedule.steps_per_epoch;
    progress->data_position = progress->step * run->experiment->loader.batch_size;
    if (metrics->outcome == CAIRN_UPDATED)
        progress->skipped_in_a_row = 0;
    run->validated = 0;
    run->saved = false;
    count_time(run);
    double seconds = metrics->data_seconds + metrics->step_seconds;
    run->step_seconds = run->step_seconds ? 0.8 * run->step_seconds + 0.2 * seconds : seconds;
}

bool cairn_run_step(cairn_run *run, cairn_train_metrics *metrics, cairn_diagnosis *diagnosis, cairn_arena *arena,
                    cairn_error *error) {
    int64_t step = run->progress.step + 1;
    *diagnosis = (cairn_diagnosis){0};
    return cairn_give_order(run, CAIRN_STEP, step, error) && cairn_take_step(&run->stepper, step, metrics, error) &&
           (metrics->outcome == CAIRN_UPDATED ||
            cairn_learner_diagnose(&run->stepper, metrics, arena, diagnosis, error));
}

static bool train_step(cairn_run *run, cairn_arena *scratch, cairn_error *error) {
    cairn_train_metrics metrics;
    cairn_diagnosis diagnosis;
    if (!cairn_run_step(run, &metrics, &diagnosis, scratch, error))
        return false;
    advance(run, &metrics);

    bool logged = is_due(run, run->experiment->trainer.log_every);
    if (logged && !record(run, cairn_train_line(&metrics), NULL, error))
        return false;
    cairn_announce_step(run, &metrics, logged);
    return metrics.outcome == CAIRN_UPDATED || count_skip(run, metrics.outcome, diagnosis, scratch, error);
}

static bool after_step(cairn_run *run, cairn_arena *scratch, cairn_error *error) {
    return (!owes_validation(run) || validate(run, scratch, error)) &&
           cairn_save_after_step(run, is_due(run, run->experiment->trainer.save_every), error);
}

bool cairn_run_loop(cairn_run *run, cairn_error *error) {
    const cairn_experiment *experiment = run->experiment;
    cairn_arena scratch = {0};
    /* A resume must not depend on the file that the weights came from. */
    bool borrowed_weights = experiment->trainer.loadckpt && !run->progress.step;
    bool ok = (!borrowed_weights || cairn_save_finish(run, true, error)) && after_step(run, &scratch, error);
    if (ok && !must_stop(run))
        ok = cairn_events_add_config(&run->events, run->progress.step + 1, run->config_text, error);
    while (ok && !must_stop(run)) {
        ok = train_step(run, &scratch, error) && after_step(run, &scratch, error);
        cairn_arena_free(&scratch);
    }
    /* An unreadable sample should not cost the steps before it. Diverged weights should not push out sound ones. */
    ok = cairn_save_finish(run, ok || (run->progress.step && !run->progress.skipped_in_a_row && !run->stepper.torn),
                           error) &&
         ok;
    cairn_arena_free(&scratch);
    return ok;
}
