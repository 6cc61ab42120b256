#include "runner/logdir/json.h"

#include "runner/config/print.h"

#include <math.h>
#include <stdlib.h>

void cairn_json_add_float(cJSON *object, const char *name, double value) {
    cJSON_AddRawToObject(object, name, isfinite(value) ? cairn_float_text(value).text : "null");
}

void cairn_json_add_scores(cJSON *object, const cairn_scores *scores) {
    for (int i = 0; i < scores->count; i++)
        cairn_json_add_float(object, scores->at[i].name, scores->at[i].value);
}

cJSON *cairn_json_names(cairn_names names) {
    return names.count ? cJSON_CreateStringArray(names.at, names.count) : cJSON_CreateArray();
}

const char *cairn_json_text(cairn_arena *arena, const cJSON *object) {
    char *printed = cJSON_Print(object);
    if (!printed)
        abort(); /* out of memory for bookkeeping, as in an arena */
    const char *text = cairn_arena_printf(arena, "%s\n", printed);
    cJSON_free(printed);
    return text;
}

void cairn_json_print_line(cJSON *object, FILE *stream) {
    char *text = cJSON_PrintUnformatted(object);
    if (!text)
        abort(); /* out of memory for bookkeeping, as in an arena */
    fprintf(stream, "%s\n", text);
    cJSON_free(text);
    cJSON_Delete(object);
}
