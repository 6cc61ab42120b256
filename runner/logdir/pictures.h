/* The pictures that a run's validations have drawn. */
#pragma once

#include "core/files.h"

#include <stdint.h>

typedef struct {
    int64_t step;
    const char *name; /* of the sample, after its set's folder if it has one; the same at every step */
    const char *path;
} cairn_picture;

typedef CAIRN_LIST(cairn_picture) cairn_pictures;

/* Those in a folder and in the sets' folders within it, by step and then by name. One that is still being written is
 * not among them. */
cairn_pictures cairn_pictures_in(cairn_arena *arena, const char *folder);
