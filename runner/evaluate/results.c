#include "runner/evaluate/results.h"

#include "runner/config/bind.h"
#include "runner/config/print.h"
#include "runner/config/text.h"
#include "runner/evaluate/validate.h"
#include "runner/logdir/logdir.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define START "step "

const char *cairn_result_note(cairn_arena *arena, const char *topic, const char *text) {
    return text ? cairn_arena_printf(arena, "  %-11s %s\n", topic, text) : "";
}

static const char *mask_text(cairn_arena *arena, const cairn_task *task, const cairn_protocol *protocol) {
    if (!protocol->mask && !task->scores_pixels)
        return NULL;
    const char *mask = protocol->mask ? protocol->mask : "all that has ground truth";
    return protocol->limit > 0 ? cairn_arena_printf(arena, "%s, where that is under %g px", mask, protocol->limit)
                               : mask;
}

/* A config of the user's own may leave an option to its default. */
static const char *options_text(cairn_arena *arena, const cairn_experiment *experiment, const cairn_option *options) {
    const char *text = "";
    for (const cairn_option *option = options; option && option->name; option++) {
        const cairn_config *value = cairn_config_child(cairn_config_child(experiment->root, "model"), option->name);
        const cairn_option *of_part = option->slot ? cairn_slot_part(option, experiment->model_config)->options : NULL;
        text = cairn_arena_printf(arena, "%s %s=%s%s", text, option->name,
                                  cairn_config_json(arena, value ? value : cairn_option_preset(arena, option)),
                                  options_text(arena, experiment, of_part));
    }
    return text;
}

static const char *model_text(cairn_arena *arena, const cairn_experiment *experiment) {
    const cairn_component *model = &experiment->model->component;
    return cairn_arena_printf(arena, "%s in %s:%s", model->name, cairn_precision_names[experiment->trainer.precision],
                              options_text(arena, experiment, model->options));
}

const char *cairn_result_text(cairn_arena *arena, const cairn_experiment *experiment, const cairn_source *set,
                              const cairn_val_metrics *metrics) {
    const char *lines[] = {
        cairn_arena_printf(arena, START "%" PRId64 "  %s\n", metrics->step, cairn_val_text(arena, metrics)),
        cairn_result_note(arena, "headline:", set->protocol.headline),
        cairn_result_note(arena, "mask:", mask_text(arena, experiment->model->task, &set->protocol)),
        cairn_result_note(arena, "averaging:", experiment->model->task->averaging_text(set->protocol.averaging)),
        cairn_result_note(arena, "resolution:", *metrics->resolution.text ? metrics->resolution.text : NULL),
        cairn_result_note(arena, "model:", model_text(arena, experiment)),
    };
    return cairn_text_join(arena, lines, CAIRN_COUNT(lines), "");
}

const char *cairn_results_legend(cairn_arena *arena, const cairn_task *task, const cairn_scores *shown) {
    const char *text = "";
    for (const cairn_score_spec *score = task->scores; score->name; score++)
        if (!shown || cairn_scores_find(shown, score->name))
            text = cairn_arena_printf(arena, "%s%s: %s\n", text, score->name, score->meaning);
    return text;
}

/* The bytes before the first result that is too new, with the blank line in front of it. */
static off_t bytes_to_keep(FILE *file, int64_t step, int validated) {
    off_t kept = 0, seen = 0;
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0 && line[length - 1] == '\n';) {
        int64_t its_step = strncmp(line, START, strlen(START)) ? -1 : strtoll(line + strlen(START), NULL, 10);
        if (its_step > step || (its_step == step && !validated--))
            break;
        seen += length;
        kept = length > 1 ? seen : kept;
    }
    free(line);
    return kept;
}

/* Closes the file, if it was opened. */
static bool finish(FILE *file, bool ok, const char *path, cairn_error *error) {
    if (!ok)
        cairn_error_set(error, CAIRN_FAILED, "cannot write %s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    return ok;
}

bool cairn_results_rewind(const char *logdir, int64_t step, int validated, cairn_error *error) {
    cairn_arena arena = {0};
    const char *path = cairn_logdir_join(&arena, logdir, CAIRN_RESULTS_FILE);
    FILE *file = fopen(path, "r+e");
    bool ok = finish(file, file ? !ftruncate(fileno(file), bytes_to_keep(file, step, validated)) : errno == ENOENT,
                     path, error);
    cairn_arena_free(&arena);
    return ok;
}

bool cairn_results_append(const char *logdir, const cairn_experiment *experiment, const cairn_source *set,
                          const cairn_val_metrics *metrics, cairn_error *error) {
    cairn_arena arena = {0};
    const char *path = cairn_logdir_join(&arena, logdir, CAIRN_RESULTS_FILE);
    const char *legend = cairn_results_legend(&arena, experiment->model->task, NULL);
    const char *result = cairn_result_text(&arena, experiment, set, metrics);
    FILE *file = fopen(path, "ae");
    bool ok = finish(file, file && fprintf(file, "%s\n%s", ftello(file) ? "" : legend, result) > 0 && !fflush(file),
                     path, error);
    cairn_arena_free(&arena);
    return ok;
}
