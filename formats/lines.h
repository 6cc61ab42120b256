/* The lines of a text file as users save it: with or without a byte order mark, and ended by LF, CRLF or CR. */
#pragma once

#include "core/files.h"

typedef struct {
    char *rest;
    int number; /* of the last line given, from 1 */
} cairn_lines;

/* The lines will overwrite the text. It fails for text that holds a NUL, as UTF-16 does. `path` is for that message. */
bool cairn_lines_start(const char *path, cairn_bytes text, cairn_lines *lines, cairn_error *error);

/* Without its end; NULL after the last. */
char *cairn_lines_next(cairn_lines *lines);
