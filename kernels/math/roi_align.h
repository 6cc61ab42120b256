/* RoIAlign, in its "unaligned" form. The rows are the bins, and the columns the channels. */
#pragma once

#include "kernels/math/pack.h"

typedef struct {
    cairn_values out, map;
    const float *boxes; /* x1, y1, x2, y2 */
    int64_t map_height, map_width, channels, map_size, boxes_per_sample;
    int height, width, samples;
    float scale;
} cairn_roi_args;

/* One axis of a bin: where its first sample lies, and the step to the next. */
typedef struct {
    float first, step;
} cairn_bin_axis;

CAIRN_SHARED cairn_bin_axis cairn_bin_along(const cairn_roi_args *a, float low, float high, int bin, int bins) {
    float extent = (high - low) * a->scale, size = (extent > 1 ? extent : 1) / (float)bins;
    float step = size / (float)a->samples;
    cairn_bin_axis axis = {low * a->scale + size * (float)bin + step / 2, step};
    return axis;
}

/* The two pixels that a sample lies between. One that is over a pixel outside, or is not a number, has no weight. */
typedef struct {
    int64_t low, high;
    float low_weight, high_weight;
} cairn_bin_taps;

CAIRN_SHARED cairn_bin_taps cairn_taps_of(cairn_bin_axis axis, int sample, int64_t size) {
    float place = axis.first + axis.step * (float)sample, last = (float)(size - 1);
    cairn_bin_taps taps = {0, 0, 0, 0};
    if (place >= -1 && place <= (float)size) {
        place = place < 0 ? 0 : (place > last ? last : place);
        taps.low = (int64_t)place;
        taps.high = cairn_min(taps.low + 1, size - 1);
        taps.high_weight = place - (float)taps.low;
        taps.low_weight = 1 - taps.high_weight;
    }
    return taps;
}

/* The taps of the next samples that lie between the same two pixels, added up. In a small bin that is most of them. */
CAIRN_SHARED cairn_bin_taps cairn_next_taps(cairn_bin_axis axis, int *sample, int samples, int64_t size) {
    cairn_bin_taps sum = cairn_taps_of(axis, *sample, size);
    for (++*sample; *sample < samples; ++*sample) {
        cairn_bin_taps taps = cairn_taps_of(axis, *sample, size);
        if (taps.low != sum.low || taps.high != sum.high)
            break;
        sum.low_weight += taps.low_weight;
        sum.high_weight += taps.high_weight;
    }
    return sum;
}

/* It reads a whole pack where it can, which is quicker than an image's three channels. The surplus is never stored. */
CAIRN_SHARED cairn_pack cairn_roi_pixel(const cairn_roi_args *a, int64_t row, int64_t column, cairn_item item) {
    int64_t at = (row * a->map_width + column) * a->channels + item.column;
    return cairn_load(a->map, at, cairn_lanes_in(a->map_size - at));
}

CAIRN_SHARED void cairn_roi_align_item(const cairn_roi_args *a, cairn_item item) {
    int64_t line = item.row / a->width, index = line / a->height, top = index / a->boxes_per_sample * a->map_height;
    const float *box = a->boxes + 4 * index;
    cairn_bin_axis across = cairn_bin_along(a, box[0], box[2], (int)(item.row % a->width), a->width);
    cairn_bin_axis down = cairn_bin_along(a, box[1], box[3], (int)(line % a->height), a->height);
    float share = 1 / (float)(a->samples * a->samples);
    cairn_pack mean = cairn_splat(0);
    for (int j = 0; j < a->samples;) {
        cairn_bin_taps y = cairn_next_taps(down, &j, a->samples, a->map_height);
        cairn_pack above = cairn_splat(0), below = cairn_splat(0);
        for (int i = 0; i < a->samples;) {
            cairn_bin_taps x = cairn_next_taps(across, &i, a->samples, a->map_width);
            cairn_add_scaled(&above, x.low_weight, cairn_roi_pixel(a, top + y.low, x.low, item));
            cairn_add_scaled(&below, x.low_weight, cairn_roi_pixel(a, top + y.high, x.low, item));
            cairn_add_scaled(&above, x.high_weight, cairn_roi_pixel(a, top + y.low, x.high, item));
            cairn_add_scaled(&below, x.high_weight, cairn_roi_pixel(a, top + y.high, x.high, item));
        }
        cairn_add_scaled(&mean, share * y.low_weight, above);
        cairn_add_scaled(&mean, share * y.high_weight, below);
    }
    cairn_store(a->out, item.row * a->channels + item.column, item.count, mean);
}
