/* DINOv2 (Oquab et al., 2023): the vision transformer with a class token, a table of positions and layer scales. */
#pragma once

#include "models/blocks/layers.h"

enum { DINOV2_PATCH = 14 };

typedef enum { DINOV2_VITS, DINOV2_VITB, DINOV2_VITL } dinov2_size;
extern const char *const dinov2_size_names[];
