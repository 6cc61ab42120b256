/* The ways in which flow is stored. */
#pragma once

#include "core/array.h"

/* Whether the name ends in one of the extensions below, in any letter case. */
bool cairn_is_flow_name(const char *path);

/* Gives f32 [H,W,2] in pixels, not finite where unknown. The extension decides the format: .flo; .png as KITTI stores
 * it; .pfm, whose third channel is unused; .npy of [H,W,2]; .npz of the arrays u and v. */
bool cairn_flow_truth_read(const char *path, cairn_arena *arena, cairn_array *flow, cairn_error *error);
