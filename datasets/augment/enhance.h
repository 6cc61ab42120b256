/* CosyPose's colour augmentation: a blur, and then Pillow's four enhancements with strong factors. */
#pragma once

#include "core/array.h"
#include "core/random.h"

typedef enum {
    CAIRN_ENHANCE_SHARPNESS,
    CAIRN_ENHANCE_CONTRAST,
    CAIRN_ENHANCE_BRIGHTNESS,
    CAIRN_ENHANCE_COLOUR,
    CAIRN_ENHANCEMENTS
} cairn_enhancement;

/* Each changes an image, u8 [H,W,3], in place. */

/* Gives base + factor (image - base). The base is the image smoothed, its mean grey, black, or the image in grey. */
void cairn_enhance(const cairn_array *image, cairn_enhancement kind, float factor);

/* Gaussian, with a deviation of 1 to 3 pixels. The edge's pixels extend outwards. */
void cairn_blur(const cairn_array *image, int deviation);

/* Four times in five: a blur, and then each enhancement by chance. */
void cairn_enhance_at_random(const cairn_array *image, cairn_random *random);
