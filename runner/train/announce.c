#include "runner/train/run.h"

#include "datasets/join.h"
#include "runner/experiment/memory.h"
#include "runner/logdir/logdir.h"
#include "runner/train/signals.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

static const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

/* A published warm-up stays as long when a run is cut short. */
static void announce_warmup(const cairn_run *run) {
    const cairn_schedule *schedule = &run->experiment->schedule;
    const cairn_warmup *warmup = schedule->config;
    int64_t steps = cairn_schedule_warmup(schedule);
    if (steps > schedule->steps)
        cairn_log_say(&run->log,
                      "warning: the run ends within its warm-up of %" PRId64
                      " steps, short of the peak; see scheduler.%s",
                      steps, warmup->warmup_epochs.set ? "warmup_epochs" : "warmup_steps");
}

static void announce_device(const cairn_run *run) {
    const cairn_backend *backend = run->learner.backend;
    const char *precision = cairn_precision_names[run->experiment->trainer.precision];
    if (backend->on_host)
        cairn_log_say(&run->log, "device: %" PRId64 " CPU thread%s, %s", run->progress.threads,
                      plural(run->progress.threads), precision);
    else
        cairn_log_say(&run->log, "device: %s, %s", backend->hardware, precision);
    cairn_precision chosen = run->experiment->trainer.precision;
    if (backend->on_host && (chosen == CAIRN_PRECISION_BF16 || chosen == CAIRN_PRECISION_FP16))
        cairn_log_say(&run->log, "        a CPU emulates %s, to save memory; trainer.precision=fp32 is faster",
                      precision);
}

static void announce_portions(const cairn_run *run) {
    const cairn_portion *p = &run->learner.portion;
    if (p->ranks > 1 || p->rounds > 1 || p->invariant)
        cairn_log_say(&run->log, "batch:  %d rank%s taking %d micro-batch%s of up to %d sample%s%s", p->ranks,
                      p->ranks > 1 ? "s, each" : "", p->rounds, p->rounds > 1 ? "es" : "", p->micro, plural(p->micro),
                      p->invariant ? ", invariant" : "");
    int together = p->invariant ? p->micro : MIN(p->micro * p->ranks, p->global);
    if (run->learner.cost.mixes_samples && together < p->global)
        cairn_log_say(&run->log,
                      "warning: this model's batch norm or loss takes statistics over up to %d sample%s at a time, "
                      "so the result differs from that of whole batches of %d",
                      together, plural(together), p->global);
    int busy = p->invariant ? howmany(p->global, p->micro) : p->global;
    if (busy < p->ranks)
        cairn_log_say(&run->log, "warning: a batch has work for only %d of the %d ranks", busy, p->ranks);
}

static void announce_memory(const cairn_run *run) {
    const char *limit = run->experiment->trainer.memory_limit;
    if (limit || run->learner.cost.recomputes)
        cairn_log_say(&run->log, "memory: %s%s%s, %s recomputation",
                      cairn_bytes_text(cairn_training_memory(&run->learner).peak).text, limit ? " of " : "",
                      limit ? limit : "", run->learner.cost.recomputes ? "with" : "without");
}

/* Validation may read other files than training does, and lack others. */
static void announce_val_warnings(const cairn_run *run) {
    cairn_arena *arena = run->experiment->arena;
    char *lines = cairn_arena_printf(arena, "%s", cairn_sources_notice(run->val_sets, arena));
    for (const char *line; (line = strsep(&lines, "\n"));)
        if (strstr(line, "warning: ") == line && !strstr(run->train_set->notice, line))
            cairn_log_say(&run->log, "        %s", line);
}

static void announce_val_sets(const cairn_run *run) {
    for (int i = 0; i < run->val_sets.count; i++) {
        const cairn_source *set = run->val_sets.at[i];
        cairn_log_say(&run->log, "%-7s %s%s", i ? "" : "val:", cairn_set_text(run->experiment->arena, set),
                      run->val_sets.count > 1 && set == run->monitored ? "; it picks the best checkpoint" : "");
    }
    if (run->val_sets.count)
        announce_val_warnings(run);
}

void cairn_announce_start(const cairn_run *run) {
    const cairn_experiment *experiment = run->experiment;
    const cairn_log *log = &run->log;
    int64_t parameters = cairn_params_weight_count(run->learner.params);
    int64_t trained = cairn_learner_trained_count(&run->learner);
    const char *part = experiment->trainer.freeze.count
                           ? cairn_arena_printf(experiment->arena, ", %.2f M of them trained", (double)trained / 1e6)
                           : "";
    cairn_log_say(log, "model:  %s, %.2f M parameters%s", experiment->model->component.name, (double)parameters / 1e6,
                  part);
    cairn_log_say(log, "%s", cairn_data_text(experiment->arena, run->train_set->notice));
    announce_val_sets(run);
    cairn_log_say(log, "recipe: %" PRId64 " step%s of batch %d, %s with peak lr %g, %s schedule",
                  experiment->schedule.steps, plural(experiment->schedule.steps), experiment->loader.batch_size,
                  experiment->optimizer->component.name, experiment->schedule.peak,
                  experiment->schedule.scheduler->component.name);
    announce_warmup(run);
    announce_device(run);
    announce_portions(run);
    announce_memory(run);
    cairn_log_say(log, "logdir: %s", run->logdir);
    for (int i = 0; i < run->notes.count; i++)
        cairn_log_say(log, "%s", run->notes.at[i]);
}

void cairn_announce_step(const cairn_run *run, const cairn_train_metrics *metrics, bool logged) {
    cairn_arena arena = {0};
    int64_t steps = run->experiment->schedule.steps;
    const char *line = cairn_arena_printf(
        &arena, "step %" PRId64 "/%" PRId64 "  loss %.4g  lr %.3g  %.1f samples/s  %s left", metrics->step, steps,
        metrics->loss, metrics->lr, run->experiment->loader.batch_size / run->step_seconds,
        cairn_duration_text((double)(steps - metrics->step) * run->step_seconds).text);
    if (logged)
        (cairn_has_live_line() ? cairn_log_keep : cairn_log_say)(&run->log, "%s", line);
    cairn_live_line("%s", line);
    cairn_arena_free(&arena);
}

static void announce_results(const cairn_run *run) {
    cairn_arena *arena = run->experiment->arena;
    const cairn_progress *progress = &run->progress;
    if (progress->skipped_steps)
        cairn_log_say(&run->log, "warning: %" PRId64 " of %" PRId64 " steps made no update; train.log says why",
                      progress->skipped_steps, progress->step);
    if (progress->damaged.count)
        cairn_log_say(&run->log, "warning: %d damaged sample%s replaced in %" PRId64 " draw%s; train.log has the names",
                      progress->damaged.count, progress->damaged.count == 1 ? " was" : "s were",
                      progress->replaced_samples, plural(progress->replaced_samples));
    if (progress->best_metric)
        cairn_log_say(&run->log, "best %s: %.4g at step %" PRId64 ", in %s", progress->best_metric,
                      progress->best_value, progress->best_step, cairn_logdir_best(arena, run->logdir));
    if (progress->best_metric && !progress->best_step && progress->step)
        cairn_log_say(&run->log, "warning: no validation has beaten the starting weights, so best.h5 holds those");
    cairn_log_say(&run->log, "results are in %s: metrics.jsonl, checkpoints/%s", run->logdir,
                  run->val_sets.count ? ", pictures/" : "");
}

void cairn_announce_end(const cairn_run *run, cairn_run_state state) {
    cairn_arena *arena = run->experiment->arena;
    const cairn_log *log = &run->log;
    const char *program = cairn_shell_path(arena, program_invocation_name);
    const char *logdir = cairn_shell_path(arena, run->logdir);
    int64_t step = run->progress.step, steps = run->experiment->schedule.steps;
    if (state == CAIRN_RUN_FINISHED) {
        cairn_log_say(log, "finished %" PRId64 " step%s in %s", step, plural(step),
                      cairn_duration_text(run->progress.seconds).text);
        announce_results(run);
        cairn_log_say(log, "next:\n  %s eval %s\n  %s predict %s -o predictions", program, logdir, program, logdir);
    } else if (state == CAIRN_RUN_STOPPED) {
        cairn_log_say(log, "stopped and saved after step %" PRId64 " of %" PRId64 " (%s)", step, steps,
                      cairn_stop_signal() ? strsignal(cairn_stop_signal()) : "trainer.stop_after");
        announce_results(run);
        cairn_log_say(log, "to go on:\n  %s resume %s", program, logdir);
    } else
        cairn_log_say(log, "failed after step %" PRId64 " of %" PRId64 "; once the cause is gone:\n  %s resume %s",
                      step, steps, program, logdir);
}
