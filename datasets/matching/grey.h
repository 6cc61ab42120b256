/* The 8-bit grey images in which keypoints are found. New ones live in the arena. */
#pragma once

#include "core/arena.h"
#include "tasks/geometry/mat3.h"

#include <stdint.h>

typedef struct {
    int width, height;
    uint8_t *pixels;
} cairn_grey;

static inline size_t cairn_grey_bytes(const cairn_grey *image) {
    return (size_t)image->width * (size_t)image->height;
}

/* Black. Its size must be within CAIRN_MAX_MATCHING_SIDE. */
cairn_grey cairn_grey_create(int width, int height, cairn_arena *arena);

/* From u8 [H,W,3], whose memory it takes over. */
cairn_grey cairn_grey_from_rgb(int width, int height, uint8_t *rgb);
bool cairn_grey_read(const char *path, cairn_arena *arena, cairn_grey *image, cairn_error *error);

/* A part of an image, in pixels from its top left edge. */
typedef struct {
    double left, top, width, height;
} cairn_grey_part;

/* Fills `into` with that part. It is bilinear, and averages where it shrinks. Gives the map from the pixels of `into`
 * to those of the image. */
cairn_mat3 cairn_grey_resample(const cairn_grey *image, cairn_grey_part part, const cairn_grey *into);

/* Fills `into` bilinearly, with black from outside the image. `to_image` takes its pixels to those of the image. */
void cairn_grey_warp(const cairn_grey *image, cairn_mat3 to_image, const cairn_grey *into);
