#include "tasks/classes.h"

#include <cJSON.h>
#include <stdlib.h>
#include <string.h>

cairn_class cairn_class_of(cairn_classes classes, int label, cairn_arena *arena) {
    return label >= 1 && label <= classes.count ? classes.at[label - 1]
                                                : (cairn_class){label, cairn_arena_printf(arena, "%d", label)};
}

int cairn_label_named(cairn_classes classes, const char *name) {
    for (int i = 0; i < classes.count; i++)
        if (!strcmp(classes.at[i].name, name))
            return i + 1;
    return 0;
}

static int by_id(const void *first, const void *second) {
    int a = ((const cairn_class *)first)->id, b = ((const cairn_class *)second)->id;
    return (a > b) - (a < b);
}

void cairn_sort_by_id(cairn_classes classes) {
    if (classes.count)
        qsort(classes.at, (size_t)classes.count, sizeof *classes.at, by_id);
}

int cairn_place_of_id(cairn_classes sorted, int id) {
    const cairn_class *found =
        sorted.count ? bsearch(&(cairn_class){.id = id}, sorted.at, (size_t)sorted.count, sizeof *found, by_id) : NULL;
    return found ? (int)(found - sorted.at) : -1;
}

cairn_class cairn_numbered_class(int id, cairn_arena *arena) {
    return (cairn_class){id, cairn_arena_printf(arena, "obj_%06d", id)};
}

const char *cairn_classes_json(cairn_classes classes, cairn_arena *arena) {
    cJSON *list = cJSON_CreateArray();
    for (int i = 0; i < classes.count; i++) {
        cJSON *item = cJSON_CreateObject();
        cJSON_AddNumberToObject(item, "id", classes.at[i].id);
        cJSON_AddStringToObject(item, "name", classes.at[i].name);
        cJSON_AddItemToArray(list, item);
    }
    char *printed = cJSON_PrintUnformatted(list);
    const char *text = cairn_arena_printf(arena, "%s", printed);
    cJSON_free(printed);
    cJSON_Delete(list);
    return text;
}

bool cairn_classes_parse(const char *json, cairn_arena *arena, cairn_classes *classes) {
    *classes = (cairn_classes){0};
    cJSON *list = cJSON_Parse(json);
    bool ok = cJSON_IsArray(list);
    for (const cJSON *item = ok ? list->child : NULL; ok && item; item = item->next) {
        const cJSON *id = cJSON_GetObjectItem(item, "id");
        const char *name = cJSON_GetStringValue(cJSON_GetObjectItem(item, "name"));
        ok = cJSON_IsNumber(id) && name && classes->count < CAIRN_MAX_CLASSES;
        if (ok)
            CAIRN_PUSH(arena, classes, (cairn_class){id->valueint, cairn_arena_printf(arena, "%s", name)});
    }
    cJSON_Delete(list);
    return ok;
}
