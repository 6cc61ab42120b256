#include "tasks/plain.h"

#include "formats/image.h"
#include "formats/npy.h"
#include "tasks/photos.h"

typedef struct {
    cairn_scores sums;
    int64_t samples;
} plain_tally;

cairn_tally *cairn_plain_tally(const cairn_task *task, cairn_arena *arena) {
    plain_tally *tally = CAIRN_NEW(arena, plain_tally, 1);
    for (const cairn_score_spec *spec = task->scores; spec->name; spec++)
        tally->sums.at[tally->sums.count++].name = spec->name;
    return (cairn_tally *)tally;
}

static cairn_scores tally_add(cairn_tally *tally, const cairn_fields *sample, const cairn_fields *outputs) {
    (void)sample;
    plain_tally *self = (plain_tally *)tally;
    cairn_scores own = self->sums;
    for (int i = 0; i < own.count; i++) {
        own.at[i].value = *(const float *)cairn_fields_data(outputs, own.at[i].name);
        self->sums.at[i].value += own.at[i].value;
    }
    self->samples++;
    return own;
}

static cairn_scores tally_scores(const cairn_tally *tally) {
    const plain_tally *self = (const plain_tally *)tally;
    cairn_scores means = self->samples ? self->sums : (cairn_scores){0};
    for (int i = 0; i < means.count; i++)
        means.at[i].value /= (double)self->samples;
    return means;
}

static const char *averaging_text(cairn_averaging averaging) {
    (void)averaging;
    return "over samples";
}

static bool complete(cairn_fields *sample, cairn_arena *arena, cairn_error *error) {
    (void)sample, (void)arena, (void)error;
    return true;
}

/* A sample's picture is its first photo, if it has one. */
static bool write_picture(const char *path, cairn_subject subject, cairn_error *error) {
    const cairn_fields *sample = subject.sample;
    for (int i = 0; i < sample->count; i++)
        if (cairn_is_photo(&sample->at[i]))
            return cairn_png_write(path, &sample->at[i], error);
    return true;
}

static bool write_prediction(const void *options, cairn_prediction *prediction, cairn_error *error) {
    (void)options;
    for (int i = 0; i < prediction->outputs.count; i++) {
        const cairn_array *output = &prediction->outputs.at[i];
        cairn_prediction below;
        if (!cairn_prediction_below(prediction, output->name, &below, error) ||
            !cairn_npy_write(cairn_prediction_path(&below, "npy"), output, error))
            return false;
    }
    return true;
}

cairn_task cairn_plain_task(const cairn_score_spec *scores) {
    static const cairn_field_spec no_fields[] = {{0}};
    static const cairn_score_spec no_scores[] = {{0}};
    static const cairn_option no_options[] = {{0}};
    return (cairn_task){
        .name = "plain",
        .inputs = no_fields,
        .truth = no_fields,
        .outputs = no_fields,
        .scores = scores ? scores : no_scores,
        .monitor = scores && scores->name ? scores->name : "loss",
        .complete = complete,
        .tally_add = tally_add,
        .tally_scores = tally_scores,
        .averaging_text = averaging_text,
        .write_picture = write_picture,
        .predict = {.name = "plain", .summary = "An .npy file for each output", .options = no_options},
        .open_inputs = cairn_open_photos,
        .write_prediction = write_prediction,
    };
}
