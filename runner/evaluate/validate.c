#include "runner/evaluate/validate.h"

#include "runner/evaluate/pass.h"
#include "runner/logdir/log.h"
#include "tasks/plain.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { PICTURES = 4 };

typedef struct {
    const cairn_task *task;
    const cairn_validation *request;
    cairn_val_metrics *metrics;
    cairn_arena arena;
    cairn_tally *tally;
    double loss_sum, loss_count;
    int64_t min_width, max_width, min_height, max_height;
} validation;

static bool draw(validation *pass, const char *name, const cairn_fields *sample, const cairn_fields *outputs,
                 cairn_error *error) {
    const char *folder = pass->request->pictures;
    const char *path =
        cairn_arena_printf(&pass->arena, "%s/step-%08" PRId64 "-%s.png", folder, pass->metrics->step, name);
    cairn_subject subject = {pass->task, sample, outputs, pass->request->set->classes};
    return cairn_make_folders(folder, error) && pass->task->write_picture(path, subject, error);
}

/* A sample has a size if the task's first input is an image. */
static void measure(validation *pass, const cairn_fields *sample, cairn_scored_sample *scored) {
    const cairn_field_spec *input = &pass->task->inputs[0];
    if (!input->name || strncmp(input->axes, "HW", 2) != 0)
        return;
    cairn_shape shape = cairn_fields_find(sample, input->name)->shape;
    scored->height = shape.dim[0];
    scored->width = shape.dim[1];
    pass->min_height = MIN(pass->min_height, scored->height);
    pass->max_height = MAX(pass->max_height, scored->height);
    pass->min_width = MIN(pass->min_width, scored->width);
    pass->max_width = MAX(pass->max_width, scored->width);
}

static bool add_sample(validation *pass, const char *name, const cairn_fields *sample, const cairn_fields *outputs,
                       cairn_error *error) {
    const cairn_validation *request = pass->request;
    cairn_scored_sample scored = {.name = name, .scores = pass->task->tally_add(pass->tally, sample, outputs)};
    measure(pass, sample, &scored);
    bool drawn = pass->metrics->samples++ < PICTURES && request->pictures;
    return (!drawn || draw(pass, name, sample, outputs, error)) &&
           (!request->samples || cairn_samples_add(request->samples, &scored, sample, outputs, error));
}

static bool add_batch(void *context, const cairn_batch *batch, const cairn_result *result, cairn_error *error) {
    validation *pass = context;
    for (int i = 0; i < batch->size; i++) {
        cairn_fields sample = cairn_fields_sample(&batch->fields, i),
                     outputs = cairn_fields_sample(&result->outputs, i);
        if (!add_sample(pass, batch->names[i], &sample, &outputs, error))
            return false;
    }
    pass->loss_sum += result->loss_sum;
    pass->loss_count += result->loss_count;
    return true;
}

static const char *range_text(cairn_arena *arena, int64_t low, int64_t high) {
    return low < high ? cairn_arena_printf(arena, "%" PRId64 " to %" PRId64, low, high)
                      : cairn_arena_printf(arena, "%" PRId64, low);
}

static cairn_label resolution_text(validation *pass) {
    cairn_label label = {""};
    if (pass->max_width)
        snprintf(label.text, sizeof label.text, "%s wide, %s high",
                 range_text(&pass->arena, pass->min_width, pass->max_width),
                 range_text(&pass->arena, pass->min_height, pass->max_height));
    return label;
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

bool cairn_validate(cairn_learner *learner, const cairn_validation *request, cairn_val_metrics *metrics,
                    cairn_error *error) {
    *metrics = (cairn_val_metrics){.step = request->step, .dataset = request->set->label};
    validation pass = {.task = learner->experiment->model->task,
                       .request = request,
                       .metrics = metrics,
                       .min_width = INT64_MAX,
                       .min_height = INT64_MAX};
    pass.tally = cairn_is_plain(pass.task) ? cairn_plain_tally(pass.task, &pass.arena)
                                           : pass.task->tally_start(request->set->protocol, &pass.arena);
    bool ok = cairn_pass_run(&(cairn_pass){learner, request->set, CAIRN_EVALUATE, add_batch, &pass}, error);
    metrics->scores = final_scores(&pass);
    metrics->resolution = resolution_text(&pass);
    cairn_arena_free(&pass.arena);
    return ok;
}

const char *cairn_val_text(cairn_arena *arena, const cairn_val_metrics *metrics) {
    return cairn_arena_printf(arena, "%s, %" PRId64 " sample%s:%s", metrics->dataset, metrics->samples,
                              metrics->samples == 1 ? "" : "s",
                              metrics->scores.count ? cairn_scores_text(arena, &metrics->scores) : " no ground truth");
}
