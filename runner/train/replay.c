/* Takes a past step of a run again. It holds no lock and opens no file for writing, so the run may be live. */
#include "runner/train/run.h"

#include "datasets/order.h"
#include "runner/logdir/logdir.h"
#include "runner/logdir/restore.h"
#include "runner/train/signals.h"

#include <inttypes.h>
#include <math.h>

static int64_t wanted_step(const cairn_run *run) {
    return run->experiment->trainer.stop_after.value;
}

/* The config is the latest one, which a step before a resume's changes did not have. */
static void warn_of_changes(const cairn_run *run) {
    const cJSON *resume, *change;
    cJSON_ArrayForEach(resume, cJSON_GetObjectItem(run->summary, "resumes")) {
        double step = cJSON_GetNumberValue(cJSON_GetObjectItem(resume, "step"));
        if (step <= (double)run->progress.step)
            continue;
        cJSON_ArrayForEach(change, cJSON_GetObjectItem(resume, "changes")) {
            char *old = cJSON_PrintUnformatted(cJSON_GetObjectItem(change, "old"));
            if (old && change->string && !cairn_experiment_overrides(run->experiment, change->string))
                cairn_log_say(&run->log, "warning: %s was %s up to step %.0f, but the replay uses its present value",
                              change->string, old, step);
            cJSON_free(old);
        }
    }
}

static bool go_back(cairn_run *run, cairn_error *error) {
    const cairn_experiment *experiment = run->experiment;
    if (wanted_step(run) > experiment->schedule.steps)
        return cairn_refuse(error, "%s has no step %" PRId64 ": it ends at step %" PRId64, run->logdir,
                            wanted_step(run), experiment->schedule.steps);
    cairn_restored restored;
    if (!cairn_restore_before(experiment->arena, run->logdir, wanted_step(run), run->learner.optimizer, &restored,
                              error))
        return false;
    for (int i = 0; i < restored.reasons.count; i++)
        cairn_log_say(&run->log, "warning: %s", restored.reasons.at[i]);
    run->progress = restored.progress;
    cairn_log_say(&run->log, "replaying steps %" PRId64 " to %" PRId64 " from %s", run->progress.step + 1,
                  wanted_step(run), restored.path ? restored.path : "the start: no earlier checkpoint is left");
    warn_of_changes(run);
    return restored.path || cairn_run_load_weights(run, error);
}

static bool repeat_step(cairn_run *run, cairn_train_metrics *metrics, cairn_diagnosis *diagnosis, cairn_arena *arena,
                        cairn_error *error) {
    int64_t step = run->progress.step + 1;
    if (cairn_stop_signal())
        return cairn_fail(error, "the replay was stopped before step %" PRId64, step);
    if (step == wanted_step(run))
        run->progress.damaged.count = 0; /* so that those of this step are named */
    cairn_live_line("step %" PRId64 "/%" PRId64, step, wanted_step(run));
    bool ok = cairn_run_step(run, metrics, diagnosis, arena, error);
    cairn_live_line_clear();
    run->progress.step = step;
    return ok;
}

static void print_samples(const cairn_run *run, cairn_arena *arena) {
    const cairn_loader_config *loader = &run->experiment->loader;
    const cairn_source *source = run->train_set;
    int64_t first = (wanted_step(run) - 1) * loader->batch_size;
    for (int i = 0; i < loader->batch_size; i++) {
        cairn_pick pick =
            cairn_training_pick(loader, source->count, (uint64_t)run->experiment->trainer.seed, first + i);
        printf("%s%s", i ? ", " : "samples    ", source->name(source, pick.index, arena));
    }
    putchar('\n');
}

/* What metrics.jsonl says of the loss, for the end of its line. */
static const char *logged_loss(const cairn_run *run, double loss, cairn_arena *arena) {
    cJSON *line = cairn_metrics_find(cairn_logdir_join(arena, run->logdir, "metrics.jsonl"), wanted_step(run));
    if (!line)
        return "; the run logged no line for this step";
    double logged = cJSON_GetNumberValue(cJSON_GetObjectItem(line, "loss"));
    cJSON_Delete(line);
    if (isfinite(loss) ? (float)logged == (float)loss : isnan(logged))
        return ", as the run logged";
    return cairn_arena_printf(arena, ", but the run logged %.9g", logged);
}

static void report(const cairn_run *run, const cairn_train_metrics *metrics, cairn_diagnosis diagnosis,
                   cairn_arena *arena) {
    printf("step       %" PRId64 "\n", wanted_step(run));
    print_samples(run, arena);
    printf("loss       %.9g%s\n", metrics->loss, logged_loss(run, metrics->loss, arena));
    printf("grad_norm  %.9g\nlr         %.9g\n", metrics->grad_norm, metrics->lr);
    if (metrics->outcome != CAIRN_UPDATED)
        printf("skipped    %s\n", cairn_skip_reason(metrics->outcome));
    if (diagnosis.tensor)
        printf("first in   %s (samples: %s)\n", diagnosis.tensor, diagnosis.samples);
}

bool cairn_run_replay(cairn_run *run, const char *logdir, cairn_error *error) {
    run->logdir = logdir;
    run->summary = cairn_summary_read(logdir);
    if (!cairn_run_prepare(run, cairn_run_threads_to_go_on(run), error) || !go_back(run, error) ||
        !cairn_run_begin(run, error))
        return false;
    cairn_arena scratch = {0};
    cairn_train_metrics metrics;
    cairn_diagnosis diagnosis;
    bool ok;
    do {
        cairn_arena_free(&scratch);
        ok = repeat_step(run, &metrics, &diagnosis, &scratch, error);
    } while (ok && run->progress.step < wanted_step(run));
    if (ok)
        report(run, &metrics, diagnosis, &scratch);
    cairn_arena_free(&scratch);
    return ok;
}
