/* Steps through JSON text that is too large to become one tree, which takes ten times the memory. It only finds where
 * values begin and end; cJSON parses, and so checks, those that are wanted. A NUL must follow the text. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>

/* The text of one value. All zeros stands for none. */
typedef struct {
    const char *start, *end;
} cairn_json_span;

/* The value that makes up a whole file, which may have a byte order mark; none if it is cut short or more follows. */
cairn_json_span cairn_json_whole_text(const char *text, size_t size);

typedef struct {
    const char *at, *end;
    bool started, broken;
} cairn_json_walk;

/* Through the items of a list. It is broken from the start if the span is no list. */
cairn_json_walk cairn_json_items(cairn_json_span list);

/* False after the last item, and once the walk is broken. */
bool cairn_json_next(cairn_json_walk *walk, cairn_json_span *item);

/* Gives the object's value for each of `count` keys, or none. False if the span is no object. */
bool cairn_json_pick(cairn_json_span object, const char *const *keys, int count, cairn_json_span *values);

/* NULL if there is no value, or no valid one. Free it with cJSON_Delete. */
cJSON *cairn_json_parse(cairn_json_span value);
