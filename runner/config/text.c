#include "runner/config/text.h"

#include <string.h>

/* Room for `count` more bytes, with a NUL after them. */
static char *extend(cairn_arena *arena, cairn_text *text, size_t count) {
    if (!text->data || text->length + count >= text->capacity) {
        text->capacity = 2 * text->length + count + 1;
        char *larger = cairn_arena_alloc(arena, text->capacity);
        text->data = text->data ? memcpy(larger, text->data, text->length) : larger;
    }
    text->length += count;
    return text->data + text->length - count;
}

void cairn_text_add_bytes(cairn_arena *arena, cairn_text *text, const char *bytes, size_t count) {
    memcpy(extend(arena, text, count), bytes, count);
}

void cairn_text_add(cairn_arena *arena, cairn_text *text, const char *more) {
    cairn_text_add_bytes(arena, text, more, strlen(more));
}

void cairn_text_repeat(cairn_arena *arena, cairn_text *text, char character, size_t count) {
    memset(extend(arena, text, count), character, count);
}

const char *cairn_text_take(cairn_text *text) {
    const char *data = text->data ? text->data : "";
    *text = (cairn_text){0};
    return data;
}

const char *cairn_text_join(cairn_arena *arena, const char *const *names, int count, const char *separator) {
    cairn_text text = {0};
    for (int i = 0; i < count; i++) {
        cairn_text_add(arena, &text, i ? separator : "");
        cairn_text_add(arena, &text, names[i]);
    }
    return cairn_text_take(&text);
}

const char *cairn_text_escape(cairn_arena *arena, const char *text, const char *special, const char *mark) {
    cairn_text result = {0};
    for (; *text; text++) {
        cairn_text_add(arena, &result, strchr(special, *text) ? mark : "");
        cairn_text_add_bytes(arena, &result, text, 1);
    }
    return cairn_text_take(&result);
}
