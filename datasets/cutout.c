#include "datasets/cutout.h"

#include <math.h>

static double draw(cairn_random *random, double low, double high) {
    return cairn_random_uniform(random, low, high);
}

cairn_cutout cairn_backdrop(const int scene[2]) {
    return (cairn_cutout){.shape = CAIRN_EVERYWHERE, .x = scene[1] / 2.0, .y = scene[0] / 2.0, .reach = INFINITY};
}

cairn_cutout cairn_draw_outline(const int scene[2], cairn_random *random) {
    double height = scene[0], width = scene[1], size = sqrt(height * width);
    cairn_cutout face = {.shape = (cairn_outline)cairn_random_below(random, CAIRN_EVERYWHERE)};
    face.x = draw(random, 0, width);
    face.y = draw(random, 0, height);
    double length = size * draw(random, 0.15, 0.4), breadth = length * draw(random, 0.4, 1);
    double angle = draw(random, 0, 2 * M_PI);
    face.reach = hypot(length, breadth);
    face.to_unit[0][0] = cos(angle) / length;
    face.to_unit[0][1] = sin(angle) / length;
    face.to_unit[1][0] = -sin(angle) / breadth;
    face.to_unit[1][1] = cos(angle) / breadth;
    return face;
}

void cairn_draw_texture(cairn_cutout *face, const cairn_texture_style *style, cairn_random *random) {
    for (int c = 0; c < 3; c++)
        face->colour[c] = (float)draw(random, style->colour[0], style->colour[1]);
    face->contrast = (float)draw(random, style->contrast[0], style->contrast[1]);
    face->frequency = (float)(1 / draw(random, style->grain[0], style->grain[1]));
    face->octaves = style->octaves;
    face->pattern = (uint32_t)cairn_random_bits(random);
}

bool cairn_cutout_covers(const cairn_cutout *face, double across, double down) {
    double u = face->to_unit[0][0] * across + face->to_unit[0][1] * down;
    double v = face->to_unit[1][0] * across + face->to_unit[1][1] * down, squared = u * u + v * v;
    switch (face->shape) {
    case CAIRN_ELLIPSE:
        return squared <= 1;
    case CAIRN_RECTANGLE:
        return fabs(u) <= 1 && fabs(v) <= 1;
    case CAIRN_TRIANGLE:
        return u <= 1 && fabs(v) <= (u + 1) / 2;
    case CAIRN_RING:
        return squared <= 1 && squared >= 0.2;
    default:
        return true;
    }
}

/* Three random bytes for a point of the texture's grid. */
static uint32_t grid_colour(uint32_t pattern, uint32_t x, uint32_t y) {
    uint64_t bits = (((uint64_t)x << 32 | y) ^ pattern) * 0x9E3779B97F4A7C15ULL;
    return (uint32_t)((bits ^ bits >> 32) * 0x9E3779B97F4A7C15ULL >> 40);
}

void cairn_cutout_paint(const cairn_cutout *face, double x, double y, uint8_t *rgb) {
    float sum[3] = {0};
    for (uint32_t octave = 0; octave < face->octaves; octave++) {
        double frequency = face->frequency / (double)(1 << octave);
        const double shift = 65536.37 * (octave + 1); /* keeps coordinates positive, and the grids apart */
        double u = x * frequency + shift, v = y * frequency + shift;
        uint32_t column = (uint32_t)u, row = (uint32_t)v;
        float right = (float)(u - column), lower = (float)(v - row);
        for (uint32_t corner = 0; corner < 4; corner++) {
            float weight = (corner % 2 ? right : 1 - right) * (corner / 2 ? lower : 1 - lower);
            uint32_t colour = grid_colour(face->pattern, column + corner % 2, row + corner / 2);
            for (int c = 0; c < 3; c++)
                sum[c] += weight * (float)(colour >> 8 * c & UINT8_MAX);
        }
    }
    for (int c = 0; c < 3; c++) {
        int value = (int)(face->colour[c] + face->contrast * (sum[c] - (float)face->octaves * 127.5f));
        rgb[c] = value < 0 ? 0 : value > UINT8_MAX ? UINT8_MAX : (uint8_t)value;
    }
}
