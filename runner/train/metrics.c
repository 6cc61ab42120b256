#include "runner/train/metrics.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *cairn_skip_reason(cairn_step_outcome outcome) {
    if (outcome == CAIRN_OVERFLOW)
        return "the gradient overflowed fp16, so the loss scale is halved";
    return outcome == CAIRN_NO_TRUTH ? "the batch has no ground truth" : "the loss or gradient is not finite";
}

static cJSON *start_line(int64_t step, const char *split) {
    cJSON *line = cJSON_CreateObject();
    cJSON_AddNumberToObject(line, "step", (double)step);
    cJSON_AddStringToObject(line, "split", split);
    return line;
}

static double to_microseconds(double seconds) {
    return round(seconds * 1e6) / 1e6;
}

cJSON *cairn_train_line(const cairn_train_metrics *metrics) {
    cJSON *line = start_line(metrics->step, "train");
    cairn_json_add_float(line, "loss", metrics->loss);
    cairn_json_add_float(line, "lr", metrics->lr);
    cairn_json_add_float(line, "grad_norm", metrics->grad_norm);
    if (metrics->loss_scale)
        cairn_json_add_float(line, "loss_scale", metrics->loss_scale);
    cairn_json_add_scores(line, &metrics->scores);
    if (metrics->outcome != CAIRN_UPDATED)
        cJSON_AddTrueToObject(line, "skipped");
    cairn_json_add_float(line, "data_s", to_microseconds(metrics->data_seconds));
    cairn_json_add_float(line, "step_s", to_microseconds(metrics->step_seconds));
    return line;
}

cJSON *cairn_val_line(const cairn_val_metrics *metrics) {
    cJSON *line = start_line(metrics->step, "val");
    cJSON_AddStringToObject(line, "dataset", metrics->dataset);
    cJSON_AddNumberToObject(line, "samples", (double)metrics->samples);
    cairn_json_add_scores(line, &metrics->scores);
    return line;
}

static bool write_failed(const cairn_metrics_file *metrics, cairn_error *error) {
    return cairn_fail(error, "cannot write %s: %s", metrics->path, strerror(errno));
}

/* The bytes before the first line that is torn or lies after `step`. */
static off_t bytes_up_to(FILE *file, int64_t step, bool *validated) {
    off_t kept = 0;
    char *text = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&text, &capacity, file)) > 0 && text[length - 1] == '\n'; kept += length) {
        cJSON *line = cJSON_Parse(text);
        double its_step = cJSON_GetNumberValue(cJSON_GetObjectItem(line, "step"));
        const char *split = cJSON_GetStringValue(cJSON_GetObjectItem(line, "split"));
        *validated |= its_step == (double)step && split && !strcmp(split, "val");
        cJSON_Delete(line);
        if (its_step > (double)step)
            break;
    }
    free(text);
    return kept;
}

bool cairn_metrics_open(cairn_metrics_file *metrics, const char *path, int64_t step, bool *validated,
                        cairn_error *error) {
    *metrics = (cairn_metrics_file){path, fopen(path, "a+e")};
    *validated = false;
    if (!metrics->file)
        return write_failed(metrics, error);
    off_t kept = bytes_up_to(metrics->file, step, validated);
    if (ferror(metrics->file) || ftruncate(fileno(metrics->file), kept) || fseek(metrics->file, 0, SEEK_END))
        return write_failed(metrics, error);
    return true;
}

bool cairn_metrics_append(cairn_metrics_file *metrics, cJSON *line, cairn_error *error) {
    cairn_json_print_line(line, metrics->file);
    return (!fflush(metrics->file) && !ferror(metrics->file)) || write_failed(metrics, error);
}

bool cairn_metrics_sync(cairn_metrics_file *metrics, cairn_error *error) {
    return (!ferror(metrics->file) && !fsync(fileno(metrics->file))) || write_failed(metrics, error);
}

void cairn_metrics_close(cairn_metrics_file *metrics) {
    if (metrics->file)
        fclose(metrics->file);
    metrics->file = NULL;
}
