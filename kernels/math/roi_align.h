/* RoIAlign, in its "unaligned" form. */
#pragma once

#include "kernels/math/resample.h"
#include "kernels/math/select.h"

typedef struct {
    cairn_values out, x; /* the bins and the map; in the gradient, the other way round */
    cairn_values others; /* optional: the bins of the boxes whose area is out of range. It may be `out` */
    const float *boxes;  /* x1, y1, x2, y2 */
    int64_t map_height, map_width, channels, map_size, boxes_per_sample;
    int height, width, samples;
    float scale, least_area, area_limit;
} cairn_roi_args;

CAIRN_SHARED bool cairn_is_for_other_level(const cairn_roi_args *a, const float *box) {
    float area = (box[2] - box[0]) * (box[3] - box[1]);
    return area < a->least_area || area >= a->area_limit;
}

/* A box along one axis, in the map's pixels. */
typedef struct {
    float start, size;
} cairn_box_side;

CAIRN_SHARED cairn_box_side cairn_box_along(const float *box, int axis, float scale) {
    float size = (box[axis + 2] - box[axis]) * scale;
    cairn_box_side side = {box[axis] * scale, size > 1 ? size : 1};
    return side;
}

/* One axis of a bin: where its first sample lies, and the step to the next. */
typedef struct {
    float first, step;
} cairn_bin_axis;

CAIRN_SHARED cairn_bin_axis cairn_bin_along(cairn_box_side side, int64_t bin, int bins, int samples) {
    float size = side.size / (float)bins, step = size / (float)samples;
    cairn_bin_axis axis = {side.start + size * (float)bin + step / 2, step};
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
    return cairn_load(a->x, at, cairn_lanes_in(a->map_size - at));
}

/* The rows are the bins, and the columns the channels. */
CAIRN_SHARED void cairn_roi_align_item(const cairn_roi_args *a, cairn_item item) {
    int64_t line = item.row / a->width, index = line / a->height, top = index / a->boxes_per_sample * a->map_height;
    const float *box = a->boxes + 4 * index;
    int64_t at = item.row * a->channels + item.column;
    if (cairn_is_for_other_level(a, box)) {
        if (a->others.data != a->out.data)
            cairn_store(a->out, at, item.count, cairn_load_or(a->others, at, item.count, 0));
        return;
    }
    cairn_bin_axis across =
        cairn_bin_along(cairn_box_along(box, 0, a->scale), item.row % a->width, a->width, a->samples);
    cairn_bin_axis down = cairn_bin_along(cairn_box_along(box, 1, a->scale), line % a->height, a->height, a->samples);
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
    cairn_store(a->out, at, item.count, mean);
}

/* The share of a row of the map in a bin's mean along that axis. */
CAIRN_SHARED float cairn_share_in_bin(const cairn_roi_args *a, cairn_bin_axis down, int64_t row) {
    float weight = 0;
    for (int j = 0; j < a->samples; j++) {
        cairn_bin_taps y = cairn_taps_of(down, j, a->map_height);
        weight += (y.low == row ? y.low_weight : 0) + (y.high == row ? y.high_weight : 0);
    }
    return weight / (float)a->samples;
}

/* The result is float32. */
CAIRN_SHARED void cairn_add_to_pixel(const cairn_roi_args *a, cairn_item item, int64_t column, int64_t bin,
                                     float weight) {
    cairn_values pixel = cairn_floats_at((float *)a->out.data + (item.row * a->map_width + column) * a->channels);
    for (int64_t at = item.column, end = at + item.count; weight != 0 && at < end; at += CAIRN_LANES) {
        int count = cairn_lanes_in(end - at);
        cairn_pack sum = cairn_load(pixel, at, count);
        cairn_add_scaled(&sum, weight, cairn_load(a->x, bin * a->channels + at, count));
        cairn_store(pixel, at, count, sum);
    }
}

CAIRN_SHARED void cairn_return_bins(const cairn_roi_args *a, cairn_item item, const float *box, int64_t line,
                                    float weight) {
    for (int bin = 0; bin < a->width; bin++) {
        cairn_bin_axis across = cairn_bin_along(cairn_box_along(box, 0, a->scale), bin, a->width, a->samples);
        for (int i = 0; i < a->samples;) {
            cairn_bin_taps x = cairn_next_taps(across, &i, a->samples, a->map_width);
            cairn_add_to_pixel(a, item, x.low, line * a->width + bin, weight * x.low_weight);
            cairn_add_to_pixel(a, item, x.high, line * a->width + bin, weight * x.high_weight);
        }
    }
}

/* An item owns some channels of one row of the map, and adds to them what each of its sample's boxes owes, in order. */
CAIRN_SHARED void cairn_roi_align_grad_item(const cairn_roi_args *a, cairn_item item) {
    int64_t row = item.row % a->map_height, first = item.row / a->map_height * a->boxes_per_sample;
    for (int64_t index = first; index < first + a->boxes_per_sample; index++) {
        const float *box = a->boxes + 4 * index;
        cairn_box_side side = cairn_box_along(box, 1, a->scale);
        if (cairn_is_for_other_level(a, box) || (float)row < side.start - 1 || (float)row > side.start + side.size + 1)
            continue;
        for (int bin = 0; bin < a->height; bin++) {
            float share = cairn_share_in_bin(a, cairn_bin_along(side, bin, a->height, a->samples), row);
            if (share != 0)
                cairn_return_bins(a, item, box, index * a->height + bin, share / (float)a->samples);
        }
    }
}

/* Of masks that are read as if they had been resized to the nearest pixel. The rows and columns are the crops'. */
typedef struct {
    float *out;
    cairn_values masks;
    const float *indices, *boxes;
    int64_t masks_per_sample, stored_height, stored_width, boxes_per_sample;
    int height, width, side;
} cairn_crop_masks_args;

/* One for each pixel of a bin. The limit keeps an absurd box from taking for ever. */
CAIRN_SHARED int cairn_samples_for(cairn_box_side side, int bins) {
    const float most = 256, wanted = ceilf(side.size / (float)bins);
    return (int)(wanted < most ? wanted : most);
}

CAIRN_SHARED float cairn_mask_between(const cairn_crop_masks_args *a, int64_t mask, int64_t row, cairn_bin_taps x) {
    int64_t start = (mask * a->stored_height + row * a->stored_height / a->height) * a->stored_width;
    return x.low_weight * cairn_get(a->masks, start + x.low * a->stored_width / a->width) +
           x.high_weight * cairn_get(a->masks, start + x.high * a->stored_width / a->width);
}

CAIRN_SHARED void cairn_crop_masks_item(const cairn_crop_masks_args *a, cairn_item item) {
    int64_t index = item.row / a->side;
    int64_t mask = cairn_picked(a->indices[index], index / a->boxes_per_sample, a->masks_per_sample);
    cairn_box_side wide = cairn_box_along(a->boxes + 4 * index, 0, 1),
                   high = cairn_box_along(a->boxes + 4 * index, 1, 1);
    int columns = cairn_samples_for(wide, a->side), rows = cairn_samples_for(high, a->side);
    cairn_bin_axis across = cairn_bin_along(wide, item.column, a->side, columns);
    cairn_bin_axis down = cairn_bin_along(high, item.row % a->side, a->side, rows);
    float sum = 0;
    for (int j = 0; mask >= 0 && j < rows; j++) {
        cairn_bin_taps y = cairn_taps_of(down, j, a->height);
        for (int i = 0; i < columns; i++) {
            cairn_bin_taps x = cairn_taps_of(across, i, a->width);
            sum += y.low_weight * cairn_mask_between(a, mask, y.low, x) +
                   y.high_weight * cairn_mask_between(a, mask, y.high, x);
        }
    }
    a->out[item.row * a->side + item.column] = sum / (float)(rows * columns);
}
