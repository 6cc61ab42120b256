/* Colour jitter as torchvision's ColorJitter defines it, followed by a gamma. */
#pragma once

#include "core/array.h"
#include "core/random.h"

typedef struct {
    double brightness, contrast; /* the factors lie within 1 plus or minus these */
    double hue;                  /* the largest shift, in turns; at most 0.5 */
    double saturation[2], gamma[2];
} cairn_colour_ranges;

typedef enum { CAIRN_BRIGHTNESS, CAIRN_CONTRAST, CAIRN_SATURATION, CAIRN_HUE, CAIRN_COLOUR_STEPS } cairn_colour_step;

typedef struct {
    cairn_colour_step order[CAIRN_COLOUR_STEPS];
    float amount[CAIRN_COLOUR_STEPS]; /* by step */
    float grey;                       /* the level that contrast moves away from */
    bool has_gamma;
    uint8_t gamma[256];
} cairn_colour_jitter;

/* Draws one jitter for `count` images, each u8 [H,W,3]. */
cairn_colour_jitter cairn_colour_draw(const cairn_colour_ranges *ranges, const cairn_array *images, int count,
                                      cairn_random *random);

/* Changes `count` RGB pixels in place. */
void cairn_colour_apply(const cairn_colour_jitter *jitter, uint8_t *pixels, int count);

/* The mean colour that the image will have after the jitter. */
void cairn_colour_mean(const cairn_colour_jitter *jitter, const cairn_array *image, uint8_t mean[3]);
