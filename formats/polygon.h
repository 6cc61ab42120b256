/* Fills polygons with the pixels that COCO's own tools give them, so that scores agree. */
#pragma once

#include <stdint.h>

enum { CAIRN_MAX_COORDINATE = 10000000 };

/* Sets the inside of the polygon in a mask, u8 [H,W]. `corners` is x, y, x, y..., none beyond that limit in size. */
void cairn_paint_polygon(const double *corners, int count, int height, int width, uint8_t *mask);

/* The same for the pixels whose centres lie in a box: x1, y1, x2, y2. */
void cairn_paint_box(const float box[4], int height, int width, uint8_t *mask);
