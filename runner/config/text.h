/* Text that grows in an arena. */
#pragma once

#include "core/arena.h"

/* Start it as {0}. */
typedef struct {
    char *data;
    size_t length, capacity;
} cairn_text;

void cairn_text_add_bytes(cairn_arena *arena, cairn_text *text, const char *bytes, size_t count);
void cairn_text_add(cairn_arena *arena, cairn_text *text, const char *more);
void cairn_text_repeat(cairn_arena *arena, cairn_text *text, char character, size_t count);

/* Returns what was added, and starts the text anew. */
const char *cairn_text_take(cairn_text *text);

/* The names, with a separator between them. */
const char *cairn_text_join(cairn_arena *arena, const char *const *names, int count, const char *separator);

/* `text`, with `mark` before each of the `special` characters. */
const char *cairn_text_escape(cairn_arena *arena, const char *text, const char *special, const char *mark);
