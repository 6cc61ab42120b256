#include "datasets/bop/json.h"

#include "core/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 1 << 28, MOST_DIGITS = 9 };

static int line_at(const char *text, const char *place) {
    int line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

static cJSON *parse(const char *path, const char *text, int type, cairn_error *error) {
    const char *stop = text;
    cJSON *top = cJSON_ParseWithOpts(text, &stop, true);
    if (top && top->type == type)
        return top;
    if (top)
        cairn_error_set(error, CAIRN_FAILED, "%s must hold %s", path, type == cJSON_Array ? "a list" : "an object");
    else
        cairn_error_set(error, CAIRN_FAILED, "%s:%d: this is not valid JSON", path, line_at(text, stop));
    cJSON_Delete(top);
    return NULL;
}

cJSON *cairn_json_read(const char *path, int type, cairn_error *error) {
    cairn_arena scratch = {0};
    cairn_bytes text;
    cJSON *top =
        cairn_read_file(&scratch, path, MAX_FILE_BYTES, &text, error) ? parse(path, text.data, type, error) : NULL;
    cairn_arena_free(&scratch);
    return top;
}

bool cairn_json_list(const cJSON *list, const char *name, int count, double *values, cairn_error *error) {
    const cJSON *item = cJSON_IsArray(list) ? list->child : NULL;
    int found = 0;
    for (; item && found < count && isfinite(cJSON_GetNumberValue(item)); item = item->next)
        values[found++] = item->valuedouble;
    return (found == count && !item) || cairn_fail(error, "%s must be a list of %d numbers", name, count);
}

bool cairn_json_numbers(const cJSON *object, const char *key, int count, double *values, cairn_error *error) {
    return cairn_json_list(cJSON_GetObjectItem(object, key), key, count, values, error);
}

bool cairn_json_number(const cJSON *object, const char *key, double *value, cairn_error *error) {
    *value = cJSON_GetNumberValue(cJSON_GetObjectItem(object, key));
    return isfinite(*value) || cairn_fail(error, "%s must be a number", key);
}

bool cairn_json_whole(const cJSON *object, const char *key, int *value, cairn_error *error) {
    double number = cJSON_GetNumberValue(cJSON_GetObjectItem(object, key));
    if (!(number >= 0 && number < 1e9 && number == floor(number)))
        return cairn_fail(error, "%s must be a whole number", key);
    *value = (int)number;
    return true;
}

int cairn_number_in_name(const char *name) {
    size_t digits = strspn(name, "0123456789");
    return digits && digits <= MOST_DIGITS && !name[digits] ? (int)strtol(name, NULL, 10) : -1;
}
