/* A PLY file's header, and then its numbers one by one. */
#pragma once

#include "core/files.h"

#include <stdint.h>

enum { CAIRN_PLY_MOST_ELEMENTS = 16, CAIRN_PLY_MOST_PROPERTIES = 64 };

typedef struct {
    const char *name, *other_name;
    int bytes;
    bool is_float, is_signed;
} cairn_ply_type;

typedef struct {
    const char *name;
    const cairn_ply_type *type, *length_type; /* the second is NULL unless it is a list */
} cairn_ply_property;

typedef struct {
    const char *name;
    int64_t rows;
    int count;
    cairn_ply_property at[CAIRN_PLY_MOST_PROPERTIES];
} cairn_ply_element;

typedef struct {
    enum { CAIRN_PLY_UNSTATED, CAIRN_PLY_ASCII, CAIRN_PLY_LITTLE_ENDIAN, CAIRN_PLY_BIG_ENDIAN } format;
    const char *texture; /* the first that a comment names, or NULL */
    int texture_count, element_count;
    cairn_ply_element elements[CAIRN_PLY_MOST_ELEMENTS];
    char *next, *end;
} cairn_ply_reader;

/* It overwrites the header's text, and keeps pointers into it. The messages of both do not name the file. */
bool cairn_ply_start(cairn_bytes bytes, cairn_ply_reader *reader, cairn_error *error);
bool cairn_ply_number(cairn_ply_reader *reader, const cairn_ply_type *type, double *value, cairn_error *error);
