#include "runner/train/validate.h"

#include "runner/train/log.h"
#include "runner/train/pass.h"

#include <assert.h>
#include <inttypes.h>

enum { PICTURES = 4 };

typedef struct {
    const cairn_task *task;
    const char *pictures;
    cairn_val_metrics *metrics;
    cairn_arena arena;
    cairn_tally *tally;
    double loss_sum, loss_count;
} validation;

static bool draw(validation *pass, const cairn_batch *batch, const cairn_fields *outputs, cairn_error *error) {
    for (int i = 0; i < batch->size && pass->metrics->samples + i < PICTURES; i++) {
        cairn_fields sample = cairn_fields_sample(&batch->fields, i), output = cairn_fields_sample(outputs, i);
        const char *path = cairn_arena_printf(&pass->arena, "%s/step-%08" PRId64 "-%s.png", pass->pictures,
                                              pass->metrics->step, batch->names[i]);
        if (!cairn_make_folders(pass->pictures, error) || !pass->task->write_picture(path, &sample, &output, error))
            return false;
    }
    return true;
}

static bool add_batch(void *context, const cairn_batch *batch, const cairn_result *result, cairn_error *error) {
    validation *pass = context;
    if (pass->pictures && !draw(pass, batch, &result->outputs, error))
        return false;
    for (int i = 0; i < batch->size; i++) {
        cairn_fields sample = cairn_fields_sample(&batch->fields, i),
                     outputs = cairn_fields_sample(&result->outputs, i);
        pass->task->tally_add(pass->tally, &sample, &outputs);
    }
    pass->loss_sum += result->loss_sum;
    pass->loss_count += result->loss_count;
    pass->metrics->samples += batch->size;
    return true;
}

static cairn_scores final_scores(const validation *pass) {
    cairn_scores scores = {0}, of_task = pass->task->tally_scores(pass->tally);
    assert(of_task.count < CAIRN_MAX_SCORES);
    if (pass->loss_count)
        scores.at[scores.count++] = (struct cairn_score){"loss", pass->loss_sum / pass->loss_count};
    for (int i = 0; i < of_task.count; i++)
        scores.at[scores.count++] = of_task.at[i];
    return scores;
}

bool cairn_validate(cairn_learner *learner, const cairn_source *source, int64_t step, const char *pictures,
                    cairn_val_metrics *metrics, cairn_error *error) {
    const cairn_experiment *experiment = learner->experiment;
    *metrics = (cairn_val_metrics){.step = step, .dataset = source->label};
    validation pass = {.task = experiment->model->task, .pictures = pictures, .metrics = metrics};
    pass.tally = pass.task->tally_start(source->protocol, &pass.arena);
    bool ok = cairn_pass_run(&(cairn_pass){learner, source, CAIRN_EVALUATE, add_batch, &pass}, error);
    metrics->scores = final_scores(&pass);
    cairn_arena_free(&pass.arena);
    return ok;
}

const char *cairn_val_text(cairn_arena *arena, const cairn_val_metrics *metrics) {
    return cairn_arena_printf(arena, "%s, %" PRId64 " sample%s:%s", metrics->dataset, metrics->samples,
                              metrics->samples == 1 ? "" : "s",
                              metrics->scores.count ? cairn_scores_text(arena, &metrics->scores) : " no ground truth");
}
