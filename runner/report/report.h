/* Runs as one HTML page that needs no other file. The page's own files, in page/, draw all from one JSON object. */
#pragma once

#include "runner/sweep/table.h"

/* Of a filled table with at least one row. The text lives in the table's arena. */
const char *cairn_report_page(const cairn_table *table, const char *title);

/* Whether the file is such a page. */
bool cairn_is_report(const char *path);
