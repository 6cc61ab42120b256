/* The flat, textured shapes of synthetic scenes. Outline and texture are functions of position, so a view of a shape
 * that has moved can be evaluated exactly at every pixel. A scene's size is its height and width. */
#pragma once

#include "core/random.h"

#include <stdbool.h>

typedef enum { CAIRN_ELLIPSE, CAIRN_RECTANGLE, CAIRN_TRIANGLE, CAIRN_RING, CAIRN_EVERYWHERE } cairn_outline;

typedef struct {
    cairn_outline shape;
    double x, y, reach;   /* its centre, and a radius that holds all of it */
    double to_unit[2][2]; /* from an offset to the outline's own frame */
    float colour[3], contrast, frequency;
    uint32_t octaves, pattern;
} cairn_cutout;

/* These two have no texture yet. */
cairn_cutout cairn_backdrop(const int scene[2]);
cairn_cutout cairn_draw_outline(const int scene[2], cairn_random *random);

/* Colour noise on grids of doubling size. The pairs are ranges to draw from. */
typedef struct {
    double colour[2], contrast[2];
    double grain[2]; /* the spacing of the finest grid, in pixels */
    uint32_t octaves;
} cairn_texture_style;

void cairn_draw_texture(cairn_cutout *face, const cairn_texture_style *style, cairn_random *random);

/* At an offset from its centre. */
bool cairn_cutout_covers(const cairn_cutout *face, double across, double down);

/* Its colour at a place in the scene. */
void cairn_cutout_paint(const cairn_cutout *face, double x, double y, uint8_t *rgb);
