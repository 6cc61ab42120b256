/* DINOv2 (Oquab et al., 2023): the vision transformer with a class token, a table of positions and layer scales. */
#pragma once

#include "models/blocks/layers.h"

enum { DINOV2_PATCH = 14 };

typedef enum { DINOV2_VITS, DINOV2_VITB, DINOV2_VITL } dinov2_size;
extern const char *const dinov2_size_names[];

enum { DINOV2_MOST_BLOCKS = 24 };

typedef struct {
    dinov2_size size;
    int registers;      /* further tokens that belong to no patch */
    const char *blocks; /* the key that the blocks lie under */
} dinov2_opts;

typedef struct {
    nn_tensor *patches; /* [N, rows, columns, width] */
    nn_tensor *extra;   /* the class token and the registers, joined: [N, 1, 1, (1 + registers) width] */
} dinov2_tokens;

/* Each block's tokens, after the one final norm. Those that nothing reads are never computed. */
typedef struct {
    int count;
    dinov2_tokens after[DINOV2_MOST_BLOCKS];
} dinov2_outputs;

int dinov2_width(dinov2_size size);

/* The image is in ImageNet's units, and its sides are whole patches. */
dinov2_outputs dinov2(nn_scope m, nn_tensor *image, dinov2_opts opts);
