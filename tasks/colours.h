/* Colour maps for pictures. A number that is not finite is bright green, which the maps of numbers do not use. */
#pragma once

#include <stdint.h>

typedef struct {
    uint8_t rgb[3];
} cairn_colour;

typedef struct {
    float low, high;
} cairn_colour_range;

/* The range of the finite values where `mask` (optional) is set, less the outermost 0.5% at each end. */
cairn_colour_range cairn_colour_range_of(const float *values, const uint8_t *mask, int64_t count);

/* From indigo through red to pale yellow, growing steadily lighter. */
cairn_colour cairn_value_colour(float value, cairn_colour_range range);

/* One fixed scale, so that pictures compare: dark blue at 0 px, white at 2 px, dark red from 8 px. */
cairn_colour cairn_error_colour(float pixels);

/* The colour wheel of Baker et al. (2011). The hue is the direction: red to the right, yellow down, blue to the left,
 * violet up. It fades to white at rest, and is darker beyond `longest`. A vector that is not finite is black. */
cairn_colour cairn_flow_colour(float x, float y, float longest);
