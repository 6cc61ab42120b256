/* One config file, taken apart: its `# @package` line, its defaults list and the rest. */
#pragma once

#include "runner/config/node.h"

typedef enum {
    CAIRN_ENTRY_SELF,     /* - _self_ */
    CAIRN_ENTRY_CONFIG,   /* - group/name@package */
    CAIRN_ENTRY_GROUP,    /* - group@package: option */
    CAIRN_ENTRY_OVERRIDE, /* - override group@package: option */
} cairn_entry_kind;

/* An entry of a defaults list. */
typedef struct {
    cairn_entry_kind kind;
    cairn_origin origin;
    const char *path;           /* of the config or group; from the file's own group, unless it starts with / */
    const char *package;        /* NULL if none is given */
    const cairn_config *option; /* text, a list of it, null or ??? */
    bool optional;
} cairn_entry;

typedef struct {
    const char *package;             /* NULL if the file names none */
    CAIRN_LIST(cairn_entry) entries; /* with exactly one _self_ */
    const cairn_config *body;
    size_t file_bytes;
    bool has_defaults;
    cairn_origin ignored_header; /* a `# @package` that comes too late to count; line 0 if there is none */
} cairn_document;

/* The files that were read so far, each parsed once. Start it as {.arena = ...}. */
typedef struct {
    cairn_arena *arena;
    cairn_config *positions; /* a path -> its place in `read` */
    CAIRN_LIST(const struct cairn_reading *) read;
} cairn_documents;

/* Reads a path, unless it has been. Unless `text` is NULL, it stands for the file. */
void cairn_document_add(cairn_documents *documents, const char *path, const char *text);

const cairn_document *cairn_document_load(cairn_documents *documents, const char *path, cairn_error *error);

/* Refuses what cannot be the option of a group. */
bool cairn_check_option(const char *group, const cairn_config *option, cairn_error *error);
