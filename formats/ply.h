/* Point clouds, as binary PLY files. */
#pragma once

#include "core/error.h"

#include <stdint.h>

typedef struct {
    float position[3];
    uint8_t rgb[3];
} cairn_ply_point;

bool cairn_ply_write(const char *path, const cairn_ply_point *points, int64_t count, cairn_error *error);
