#include "runner/logdir/csv.h"

#include <inttypes.h>
#include <string.h>

void cairn_csv_plain(cairn_csv *out, const char *field) {
    cairn_text_add(out->arena, &out->text, out->within_line ? "," : "");
    cairn_text_add(out->arena, &out->text, field);
    out->within_line = true;
}

/* A spreadsheet would run text that begins as a formula does, quoted or not, unless an apostrophe comes first. */
void cairn_csv_text(cairn_csv *out, const char *text) {
    char first = text[strspn(text, " \t\r\n")];
    const char *quote = strpbrk(text, ",;\"\t\r\n") ? "\"" : "";
    cairn_csv_plain(out, quote);
    cairn_text_add(out->arena, &out->text, first && strchr("=+-@", first) ? "'" : "");
    cairn_text_add(out->arena, &out->text, cairn_text_escape(out->arena, text, "\"", "\""));
    cairn_text_add(out->arena, &out->text, quote);
}

void cairn_csv_int(cairn_csv *out, int64_t value) {
    cairn_csv_plain(out, cairn_arena_printf(out->arena, "%" PRId64, value));
}

void cairn_csv_end_line(cairn_csv *out) {
    cairn_text_add(out->arena, &out->text, "\n");
    out->within_line = false;
}
