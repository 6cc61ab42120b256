#include "formats/csv.h"

#include "formats/lines.h"

#include <csv.h>
#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { MAX_COLUMNS = 16384, MAX_TITLE_LINES = 100 };

typedef struct {
    cairn_arena *arena;
    const char *column;
    cairn_csv_rows rows;
    cairn_csv_row row; /* so far */
    int empty_cells;   /* since its last one */
    bool is_header;
} reader;

static void end_cell(void *data, size_t length, void *context) {
    reader *r = context;
    const char *text = data;
    for (; length && isspace((unsigned char)*text); length--)
        text++;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    if (!length || r->row.cells.count + r->empty_cells >= MAX_COLUMNS) {
        r->empty_cells++;
        return;
    }
    for (; r->empty_cells; r->empty_cells--)
        CAIRN_PUSH(r->arena, &r->row.cells, "");
    const char *cell = cairn_arena_printf(r->arena, "%.*s", (int)length, text);
    CAIRN_PUSH(r->arena, &r->row.cells, cell);
    r->is_header |= !strcasecmp(cell, r->column);
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    reader *r = context;
    if (r->row.cells.count && (r->rows.count || r->is_header))
        CAIRN_PUSH(r->arena, &r->rows, r->row);
    r->row.cells = (cairn_names){0};
    r->empty_cells = 0;
}

/* A line at a time, to know their numbers. It gives no rows if it finds no header, and is false if a quote is open. */
static bool parse(reader *r, const char *text, unsigned char delimiter) {
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, delimiter);
    while (*text && (r->rows.count || r->row.line < MAX_TITLE_LINES)) {
        size_t length = strcspn(text, "\r\n");
        length += text[length] == '\r' && text[length + 1] == '\n' ? 2 : text[length] != '\0';
        r->row.line++;
        csv_parse(&parser, text, length, end_cell, end_row, r);
        text += length;
    }
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    bool closed = !csv_fini(&parser, end_cell, end_row, r);
    csv_free(&parser);
    return closed;
}

bool cairn_csv_read(const char *path, const char *column, cairn_arena *arena, cairn_csv_rows *rows,
                    cairn_error *error) {
    cairn_bytes file;
    cairn_lines lines;
    if (!cairn_read_file(arena, path, CAIRN_MAX_CSV_BYTES, &file, error) ||
        !cairn_lines_start(path, file, &lines, error))
        return false;
    for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
        reader r = {.arena = arena, .column = column};
        bool closed = parse(&r, lines.rest, (unsigned char)*delimiter);
        *rows = r.rows;
        if (rows->count)
            return closed || cairn_fail(error, "%s has a quote that is never closed, after line %d", path,
                                        rows->at[rows->count - 1].line);
    }
    return cairn_fail(error, "%s has no header with the column %s in its first %d lines", path, column,
                      MAX_TITLE_LINES);
}
