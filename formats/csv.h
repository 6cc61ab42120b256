/* CSV files, as spreadsheets save them. */
#pragma once

#include "core/files.h"

enum { CAIRN_MAX_CSV_BYTES = 1 << 28 };

typedef struct {
    int line;          /* on which it ends */
    cairn_names cells; /* without the spaces around them, and without empty ones at the row's end */
} cairn_csv_row;

typedef CAIRN_LIST(cairn_csv_row) cairn_csv_rows;

/* Gives the header and then the rows that are not blank. The header is the first row with a cell `column`, in any
 * letter case, and decides between commas, semicolons and tabs. Rows above it are passed over. */
bool cairn_csv_read(const char *path, const char *column, cairn_arena *arena, cairn_csv_rows *rows, cairn_error *error);
