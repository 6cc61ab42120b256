/* Boxes, as x1, y1, x2, y2 in float32: anchors, deltas, matching and suppression. */
#pragma once

#include "kernels/math/padding.h"
#include "kernels/math/pointwise.h"

enum {
    CAIRN_BOX = 4,
    CAIRN_OVERLAP_BLOCK = 256, /* candidates that one item compares with a true box */
    CAIRN_WORD_BITS = 32,
    CAIRN_NEGATIVE_MATCH = -1,
    CAIRN_IGNORED_MATCH = -2,
};

/* The anchors of one shape, which is one of the `shapes` that each cell has. The rows and columns are the grid's. */
typedef struct {
    float *out; /* the first cell's */
    int64_t rows, columns, shapes;
    float stride_x, stride_y, half_width, half_height;
} cairn_anchor_args;

CAIRN_SHARED void cairn_anchors_item(const cairn_anchor_args *a, cairn_item item) {
    float *box = a->out + (item.row * a->columns + item.column) * a->shapes * CAIRN_BOX;
    float x = (float)item.column * a->stride_x, y = (float)(item.row % a->rows) * a->stride_y;
    box[0] = x - a->half_width;
    box[1] = y - a->half_height;
    box[2] = x + a->half_width;
    box[3] = y + a->half_height;
}

/* The rows are the references, and the columns the boxes or deltas of each. */
typedef struct {
    float *out;
    const float *x, *references;
    int64_t each;
    float centre_weight, size_weight, width, height;
} cairn_coding_args;

CAIRN_SHARED void cairn_encode_boxes_item(const cairn_coding_args *a, cairn_item item) {
    int64_t at = (item.row * a->each + item.column) * CAIRN_BOX;
    const float *box = a->x + at, *reference = a->references + item.row * CAIRN_BOX;
    for (int axis = 0; axis < 2; axis++) {
        float size = box[axis + 2] - box[axis], unit = reference[axis + 2] - reference[axis];
        float shift = box[axis] + size / 2 - (reference[axis] + unit / 2);
        bool empty = size <= 0 || unit <= 0;
        a->out[at + axis] = empty ? 0 : a->centre_weight * shift / unit;
        a->out[at + axis + 2] = empty ? 0 : a->size_weight * cairn_ln(size / unit);
    }
}

CAIRN_SHARED void cairn_decode_boxes_item(const cairn_coding_args *a, cairn_item item) {
    const float most_growth = 4.13516656F; /* ln(1000 / 16) */
    int64_t at = (item.row * a->each + item.column) * CAIRN_BOX;
    const float *deltas = a->x + at, *reference = a->references + item.row * CAIRN_BOX;
    for (int axis = 0; axis < 2; axis++) {
        float unit = reference[axis + 2] - reference[axis], limit = axis ? a->height : a->width;
        float centre = deltas[axis] / a->centre_weight * unit + (reference[axis] + unit / 2);
        float reach = cairn_exp(cairn_clamped(deltas[axis + 2] / a->size_weight, -INFINITY, most_growth)) * unit / 2;
        a->out[at + axis] = cairn_clamped(centre - reach, 0, limit);
        a->out[at + axis + 2] = cairn_clamped(centre + reach, 0, limit);
    }
}

/* The IoU of a box with a pack of a set's boxes. Those lie coordinate by coordinate, as [4, length]. */
CAIRN_SHARED cairn_pack cairn_overlaps(const float *box, const float *set, int64_t length, int64_t first) {
    float left = box[0], top = box[1], right = box[2], bottom = box[3], area = (right - left) * (bottom - top);
    cairn_pack x1 = cairn_load_real(set, first, length, 0), y1 = cairn_load_real(set + length, first, length, 0);
    cairn_pack x2 = cairn_load_real(set + 2 * length, first, length, 0);
    cairn_pack y2 = cairn_load_real(set + 3 * length, first, length, 0), overlaps;
    CAIRN_EACH_LANE(i) {
        float width = (x2.at[i] < right ? x2.at[i] : right) - (x1.at[i] > left ? x1.at[i] : left);
        float height = (y2.at[i] < bottom ? y2.at[i] : bottom) - (y1.at[i] > top ? y1.at[i] : top);
        float shared = cairn_relu(width) * cairn_relu(height);
        float both = area + (x2.at[i] - x1.at[i]) * (y2.at[i] - y1.at[i]);
        overlaps.at[i] = shared > 0 ? shared / (both - shared) : 0;
    }
    return overlaps;
}

/* Each overlap is computed once and stored, since many tie exactly for a true box's highest. */
typedef struct {
    float *out;
    const float *candidates, *truth, *counts;
    float *overlaps, *highest; /* for each true box: of each candidate; and in each block, then of all in the first */
    int64_t length, instances, blocks;
    float positive, negative;
    bool best_too;
} cairn_match_args;

CAIRN_SHARED bool cairn_is_instance(const cairn_match_args *a, int64_t row) {
    return row % a->instances < cairn_real_count(a->counts, row / a->instances, a->instances);
}

/* The rows are the true boxes, and the columns the candidates. */
CAIRN_SHARED void cairn_measure_overlaps_item(const cairn_match_args *a, cairn_item item) {
    if (!cairn_is_instance(a, item.row))
        return;
    const float *set = a->candidates + item.row / a->instances * CAIRN_BOX * a->length;
    cairn_pack highest = cairn_splat(0);
    for (int64_t at = item.column; at < item.column + item.count; at += CAIRN_LANES) {
        cairn_pack overlaps = cairn_overlaps(a->truth + item.row * CAIRN_BOX, set, a->length, at);
        cairn_store(cairn_floats_at(a->overlaps), item.row * a->length + at, cairn_lanes_in(a->length - at), overlaps);
        cairn_keep_larger(&highest, overlaps);
    }
    a->highest[item.row * a->blocks + item.column / CAIRN_OVERLAP_BLOCK] = cairn_largest_lane(highest);
}

CAIRN_SHARED void cairn_highest_overlap_item(const cairn_match_args *a, cairn_item item) {
    if (cairn_is_instance(a, item.row))
        a->highest[item.row * a->blocks] = cairn_largest_in_row(a->highest + item.row * a->blocks, a->blocks);
}

/* The rows are the samples, and the columns the candidates. */
CAIRN_SHARED void cairn_match_boxes_item(const cairn_match_args *a, cairn_item item) {
    cairn_pack best = cairn_splat(-1), match = cairn_splat(CAIRN_NEGATIVE_MATCH), is_highest = cairn_splat(0);
    for (int64_t k = 0; k < cairn_real_count(a->counts, item.row, a->instances); k++) {
        int64_t row = item.row * a->instances + k;
        cairn_pack overlaps = cairn_load(cairn_floats_at(a->overlaps), row * a->length + item.column, item.count);
        float highest = a->best_too ? a->highest[row * a->blocks] : -1, index = (float)k;
        CAIRN_EACH_LANE(i) {
            match.at[i] = overlaps.at[i] > best.at[i] ? index : match.at[i];
            is_highest.at[i] = overlaps.at[i] == highest ? 1 : is_highest.at[i];
        }
        cairn_keep_larger(&best, overlaps);
    }
    CAIRN_EACH_LANE(i) {
        float unmatched = (float)(best.at[i] < a->negative ? CAIRN_NEGATIVE_MATCH : CAIRN_IGNORED_MATCH);
        match.at[i] = best.at[i] >= a->positive || is_highest.at[i] != 0 ? match.at[i] : unmatched;
    }
    cairn_store(cairn_floats_at(a->out), item.row * a->length + item.column, item.count, match);
}

/* Suppression first finds, all at once, the later boxes that each would suppress, as a row of bits. */
typedef struct {
    float *out;
    const float *boxes, *planes, *eligible; /* the planes are the boxes, coordinate by coordinate */
    uint32_t *rivals, *suppressed;          /* a row of words for each box, and for each group */
    int64_t length, words;
    float threshold;
} cairn_suppress_args;

/* The rows are the boxes, and the columns the words. */
CAIRN_SHARED void cairn_find_rivals_item(const cairn_suppress_args *a, cairn_item item) {
    if (item.column < item.row % a->length / CAIRN_WORD_BITS || a->eligible[item.row] == 0)
        return;
    const float *set = a->planes + item.row / a->length * CAIRN_BOX * a->length;
    uint32_t word = 0;
    for (int bit = 0; bit < CAIRN_WORD_BITS; bit += CAIRN_LANES) {
        cairn_pack overlaps =
            cairn_overlaps(a->boxes + item.row * CAIRN_BOX, set, a->length, item.column * CAIRN_WORD_BITS + bit);
        CAIRN_EACH_SINGLE_LANE(i)
            word |= (uint32_t)(overlaps.at[i] > a->threshold) << (bit + i);
    }
    a->rivals[item.row * a->words + item.column] = word;
}

/* An item goes through a group in order. */
CAIRN_SHARED void cairn_suppress_item(const cairn_suppress_args *a, cairn_item item) {
    uint32_t *suppressed = a->suppressed + item.row * a->words;
    for (int64_t word = 0; word < a->words; word++)
        suppressed[word] = 0;
    for (int64_t i = 0, box = item.row * a->length; i < a->length; i++, box++) {
        bool kept = a->eligible[box] != 0 && !(suppressed[i / CAIRN_WORD_BITS] >> i % CAIRN_WORD_BITS & 1);
        a->out[box] = kept;
        for (int64_t word = i / CAIRN_WORD_BITS; kept && word < a->words; word++)
            suppressed[word] |= a->rivals[box * a->words + word];
    }
}
