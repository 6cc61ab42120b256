/* ODTFormer's lists of pairs, and SceneFlow's camera_data.txt. Both parsers overwrite the text. `path` is for messages.
 */
#pragma once

#include "tasks/occupancy/occupancy.h"

enum { CAIRN_MAX_VOXEL_LIST_BYTES = 1 << 28, CAIRN_MAX_CAMERA_DATA_BYTES = 1 << 24 };

typedef struct {
    const char *left, *right, *calibration;
    const char *truth, *lens; /* each may be NULL; a lens is "15mm" or "35mm" */
    int line;
} cairn_voxel_row;

typedef CAIRN_LIST(cairn_voxel_row) cairn_voxel_rows;

/* A row is LEFT RIGHT [TRUTH] [LABELS.pt] [LENS] CALIBRATION. Stored labels, blank lines and lines that start with #
 * are passed over. It fails if there is no row. */
bool cairn_voxel_list_parse(const char *path, cairn_bytes text, cairn_arena *arena, cairn_voxel_rows *rows,
                            cairn_error *error);

/* The frame's matrix R times the inverse of its matrix L. */
bool cairn_camera_data_parse(const char *path, cairn_bytes text, long frame, cairn_extrinsics *pose,
                             cairn_error *error);
