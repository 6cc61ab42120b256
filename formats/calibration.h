/* Calibration files: Middlebury's and ETH3D's `key=[1 2; 3 4]` lines, and KITTI's `key: 1 2 3 4` lines. */
#pragma once

#include "core/files.h"

enum { CAIRN_MAX_CALIBRATION_BYTES = 1 << 20 };

typedef struct {
    const char *key, *value;
    int line;
} cairn_calibration_entry;

typedef struct {
    const char *path;
    CAIRN_LIST(cairn_calibration_entry) entries;
} cairn_calibration;

/* Other lines are ignored, and a value is parsed only when it is asked for. Keys ignore letter case. */
bool cairn_calibration_read(const char *path, cairn_arena *arena, cairn_calibration *file, cairn_error *error);
bool cairn_calibration_parse(const char *path, cairn_bytes text, cairn_arena *arena, cairn_calibration *file,
                             cairn_error *error);

bool cairn_calibration_has(const cairn_calibration *file, const char *key);

/* Fails unless the key stands once, with exactly `count` finite numbers. */
bool cairn_calibration_numbers(const cairn_calibration *file, const char *key, int count, double *numbers,
                               cairn_error *error);
