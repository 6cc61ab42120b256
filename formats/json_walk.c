#include "formats/json_walk.h"

#include <string.h>

static const char *after_blanks(const char *text) {
    return text + strspn(text, " \t\r\n");
}

/* Both give NULL if the text ends first. */
static const char *after_string(const char *quote) {
    const char *at = quote + 1;
    while (*(at += strcspn(at, "\"\\")) == '\\' && at[1])
        at += 2;
    return *at == '"' ? at + 1 : NULL;
}

static const char *after_brackets(const char *at) {
    for (size_t depth = 0; at && *(at += strcspn(at, "\"[]{}"));) {
        if (*at == '"')
            at = after_string(at);
        else if (*at == '[' || *at == '{')
            depth++, at++;
        else if (at++, !--depth)
            return at;
    }
    return NULL;
}

static cairn_json_span value_at(const char *text) {
    const char *start = after_blanks(text);
    const char *end = *start == '"'                    ? after_string(start)
                      : *start == '[' || *start == '{' ? after_brackets(start)
                                                       : start + strcspn(start, " \t\r\n,:\"[]{}");
    return end && end > start ? (cairn_json_span){start, end} : (cairn_json_span){0};
}

cairn_json_span cairn_json_whole_text(const char *text, size_t size) {
    static const char mark[] = "\xEF\xBB\xBF";
    cairn_json_span value = value_at(strncmp(text, mark, strlen(mark)) ? text : text + strlen(mark));
    return value.start && after_blanks(value.end) == text + size ? value : (cairn_json_span){0};
}

static cairn_json_walk enter(cairn_json_span span, const char brackets[2]) {
    if (!span.start || *span.start != brackets[0] || span.end[-1] != brackets[1])
        return (cairn_json_walk){.broken = true};
    return (cairn_json_walk){.at = span.start + 1, .end = span.end - 1};
}

cairn_json_walk cairn_json_items(cairn_json_span list) {
    return enter(list, "[]");
}

/* The first value has no separator before it. */
static bool take(cairn_json_walk *walk, char separator, cairn_json_span *value) {
    const char *at = after_blanks(walk->at);
    *value = !walk->started ? value_at(at) : *at == separator ? value_at(at + 1) : (cairn_json_span){0};
    *walk = (cairn_json_walk){value->end, walk->end, .started = true, .broken = !value->start};
    return !walk->broken;
}

bool cairn_json_next(cairn_json_walk *walk, cairn_json_span *item) {
    return !walk->broken && after_blanks(walk->at) != walk->end && take(walk, ',', item);
}

bool cairn_json_pick(cairn_json_span object, const char *const *keys, int count, cairn_json_span *values) {
    memset(values, 0, (size_t)count * sizeof *values);
    cairn_json_walk walk = enter(object, "{}");
    for (cairn_json_span key, value; cairn_json_next(&walk, &key);) {
        if (*key.start != '"' || !take(&walk, ':', &value))
            return false;
        size_t length = (size_t)(key.end - key.start) - 2;
        for (int i = 0; i < count; i++)
            if (!strncmp(keys[i], key.start + 1, length) && !keys[i][length])
                values[i] = value;
    }
    return !walk.broken;
}

cJSON *cairn_json_parse(cairn_json_span value) {
    const char *stop = NULL;
    cJSON *parsed =
        value.start ? cJSON_ParseWithLengthOpts(value.start, (size_t)(value.end - value.start), &stop, false) : NULL;
    if (stop == value.end)
        return parsed;
    cJSON_Delete(parsed);
    return NULL;
}
