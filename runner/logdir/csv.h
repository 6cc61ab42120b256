/* CSV files, as spreadsheets read them. */
#pragma once

#include "runner/config/text.h"

#include <stdint.h>

/* Start it as {.arena = arena}, and end with cairn_text_take(&csv.text). */
typedef struct {
    cairn_arena *arena;
    cairn_text text;
    bool within_line;
} cairn_csv;

void cairn_csv_plain(cairn_csv *out, const char *field); /* as it is, so never a user's text */
void cairn_csv_text(cairn_csv *out, const char *text);
void cairn_csv_int(cairn_csv *out, int64_t value);
void cairn_csv_end_line(cairn_csv *out);
