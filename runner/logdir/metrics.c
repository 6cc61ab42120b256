#include "runner/logdir/metrics.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *const phase_keys[CAIRN_PHASES] = {"forward_s", "backward_s", "optimizer_s"};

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
    for (int phase = 0; phase < CAIRN_PHASES; phase++)
        cairn_json_add_float(line, phase_keys[phase], to_microseconds(metrics->phase_seconds[phase]));
    cJSON_AddNumberToObject(line, "peak_bytes", metrics->peak_bytes);
    return line;
}

bool cairn_is_cost_key(const char *key) {
    for (int phase = 0; phase < CAIRN_PHASES; phase++)
        if (!strcmp(key, phase_keys[phase]))
            return true;
    return !strcmp(key, "data_s") || !strcmp(key, "step_s") || !strcmp(key, "peak_bytes");
}

cJSON *cairn_val_line(const cairn_val_metrics *metrics) {
    cJSON *line = start_line(metrics->step, "val");
    cJSON_AddStringToObject(line, "dataset", metrics->dataset);
    cJSON_AddNumberToObject(line, "samples", (double)metrics->samples);
    cairn_json_add_scores(line, &metrics->scores);
    return line;
}

bool cairn_metric_value(const cJSON *item, double *value) {
    if (cJSON_IsRaw(item))
        *value = strcmp(item->valuestring, "null") ? strtod(item->valuestring, NULL) : NAN;
    else if (cJSON_IsNumber(item) || cJSON_IsNull(item) || cJSON_IsTrue(item))
        *value = cJSON_IsTrue(item) ? 1 : cJSON_GetNumberValue(item);
    else
        return false;
    return strcmp(item->string, "step") && strcmp(item->string, "samples");
}

cJSON *cairn_metrics_find(const char *path, int64_t step) {
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char start[64], *text = NULL;
    snprintf(start, sizeof start, "{\"step\":%" PRId64 ",\"split\":\"train\"", step);
    cJSON *line = NULL;
    for (size_t capacity = 0; !line && getline(&text, &capacity, file) > 0;)
        if (!strncmp(text, start, strlen(start)))
            line = cJSON_Parse(text);
    free(text);
    fclose(file);
    return line;
}

static bool write_failed(const cairn_metrics_file *metrics, cairn_error *error) {
    return cairn_fail(error, "cannot write %s: %s", metrics->path, strerror(errno));
}

/* The bytes before the first line that is torn or lies after `step`. It reads from the end, and no further than that
 * step's lines, so a long history costs nothing. */
static size_t bytes_up_to(const char *text, size_t size, int64_t step, int *validated) {
    const char *end = memrchr(text, '\n', size);
    size_t kept = end ? (size_t)(end - text) + 1 : 0;
    for (double its_step = NAN; end && !(its_step < (double)step);) {
        const char *before = memrchr(text, '\n', (size_t)(end - text)), *start = before ? before + 1 : text;
        cJSON *line = cJSON_ParseWithLength(start, (size_t)(end - start));
        its_step = cJSON_GetNumberValue(cJSON_GetObjectItem(line, "step"));
        const char *split = cJSON_GetStringValue(cJSON_GetObjectItem(line, "split"));
        *validated += its_step == (double)step && split && !strcmp(split, "val");
        cJSON_Delete(line);
        if (its_step > (double)step)
            kept = (size_t)(start - text);
        end = before;
    }
    return kept;
}

static bool cut_after(int file, int64_t step, int *validated) {
    off_t size = lseek(file, 0, SEEK_END);
    if (size <= 0)
        return !size;
    char *text = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file, 0);
    if (text == MAP_FAILED)
        return false;
    size_t kept = bytes_up_to(text, (size_t)size, step, validated);
    munmap(text, (size_t)size);
    return !ftruncate(file, (off_t)kept);
}

bool cairn_metrics_open(cairn_metrics_file *metrics, const char *path, int64_t step, int *validated,
                        cairn_error *error) {
    *metrics = (cairn_metrics_file){path, fopen(path, "a+e")};
    *validated = 0;
    return (metrics->file && cut_after(fileno(metrics->file), step, validated)) || write_failed(metrics, error);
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
