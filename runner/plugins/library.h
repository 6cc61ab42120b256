/* One plug-in's shared library. Once opened it stays, with all that describes it, until the process ends. */
#pragma once

#include "core/arena.h"
#include "core/options.h"

enum { CAIRN_MAX_NAME = 64 };

typedef struct {
    cairn_registry *registry;
    const cairn_component *component;
} cairn_offered;

typedef struct {
    const char *path; /* absolute, without links */
    const char *stamp;
    CAIRN_LIST(cairn_offered) offered;
} cairn_library;

/* Runs the library's code, and checks its descriptors. Every failure is a refusal. */
const cairn_library *cairn_library_open(const char *path, cairn_error *error);

/* Refuses a name that could not stand in a config, on a command line and in a path as it is. */
bool cairn_check_plain_name(const char *what, const char *name, cairn_error *error);
