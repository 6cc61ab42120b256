/* RAFT's convex upsampling. The rows are the coarse pixels, each of which covers a patch of factor^2 fine ones. The
 * softmax is computed again for each gradient, which costs less than storing it. */
#pragma once

#include "kernels/math/pointwise.h"

enum { CAIRN_NEIGHBOURS = 9 };

typedef struct {
    cairn_values out, x, logits, dy;
    float *owed; /* [pixels, channels, neighbours] */
    int64_t height, width, channels;
    int factor, patch;
} cairn_convex_args;

#define CAIRN_EACH_NEIGHBOUR(k) CAIRN_UNROLL for (int k = 0; k < CAIRN_NEIGHBOURS; k++)

/* A pack for each neighbour. */
typedef struct {
    cairn_pack of[CAIRN_NEIGHBOURS];
} cairn_mix;

/* The pixel that is neighbour k of this one; -1 outside the image. */
CAIRN_SHARED int64_t cairn_neighbour(const cairn_convex_args *a, int64_t pixel, int k) {
    int64_t down = k / 3 - 1, across = k % 3 - 1;
    int64_t row = pixel / a->width % a->height + down, column = pixel % a->width + across;
    return row >= 0 && row < a->height && column >= 0 && column < a->width ? pixel + down * a->width + across : -1;
}

CAIRN_SHARED float cairn_neighbour_value(const cairn_convex_args *a, int64_t pixel, int64_t channel, int k) {
    int64_t at = cairn_neighbour(a, pixel, k);
    return at < 0 ? 0 : cairn_get(a->x, at * a->channels + channel);
}

CAIRN_SHARED int64_t cairn_logits_at(const cairn_convex_args *a, cairn_item item, int k) {
    return (item.row * CAIRN_NEIGHBOURS + k) * a->patch + item.column;
}

/* Where a lane of the item lies in the fine image. */
CAIRN_SHARED int64_t cairn_fine_at(const cairn_convex_args *a, cairn_item item, int lane, int64_t channel) {
    int place = (int)item.column + lane;
    int64_t row = item.row / a->width * a->factor + place / a->factor;
    return ((row * a->width + item.row % a->width) * a->factor + place % a->factor) * a->channels + channel;
}

CAIRN_SHARED cairn_pack cairn_fine_grad(const cairn_convex_args *a, cairn_item item, int64_t channel) {
    cairn_pack dy;
    CAIRN_EACH_SINGLE_LANE(i)
        dy.at[i] = i < item.count ? cairn_get(a->dy, cairn_fine_at(a, item, i, channel)) : 0;
    return dy;
}

CAIRN_SHARED void cairn_softmax(const cairn_convex_args *a, cairn_item item, cairn_mix *mix) {
    cairn_pack top = cairn_splat(-INFINITY), total = cairn_splat(0);
    CAIRN_EACH_NEIGHBOUR(k) {
        mix->of[k] = cairn_load(a->logits, cairn_logits_at(a, item, k), item.count);
        CAIRN_EACH_LANE(i)
            top.at[i] = mix->of[k].at[i] > top.at[i] ? mix->of[k].at[i] : top.at[i];
    }
    CAIRN_EACH_NEIGHBOUR(k) {
        CAIRN_EACH_LANE(i)
            total.at[i] += mix->of[k].at[i] = cairn_exp(mix->of[k].at[i] - top.at[i]);
    }
    CAIRN_EACH_LANE(i)
        total.at[i] = 1 / total.at[i];
    CAIRN_EACH_NEIGHBOUR(k) {
        CAIRN_EACH_LANE(i)
            mix->of[k].at[i] *= total.at[i];
    }
}

CAIRN_SHARED cairn_pack cairn_blend(const cairn_convex_args *a, int64_t pixel, int64_t channel, const cairn_mix *mix) {
    cairn_pack y = cairn_splat(0);
    CAIRN_EACH_NEIGHBOUR(k)
        cairn_add_scaled(&y, cairn_neighbour_value(a, pixel, channel, k), mix->of[k]);
    return y;
}

/* In these two, the columns are the places in a patch. */
CAIRN_SHARED void cairn_convex_upsample_item(const cairn_convex_args *a, cairn_item item) {
    cairn_mix mix;
    cairn_softmax(a, item, &mix);
    for (int64_t channel = 0; channel < a->channels; channel++) {
        cairn_pack y = cairn_blend(a, item.row, channel, &mix);
        CAIRN_EACH_SINGLE_LANE(i)
            if (i < item.count)
                cairn_set(a->out, cairn_fine_at(a, item, i, channel), y.at[i]);
    }
}

CAIRN_SHARED void cairn_convex_logits_grad_item(const cairn_convex_args *a, cairn_item item) {
    cairn_mix mix, sums;
    cairn_softmax(a, item, &mix);
    CAIRN_EACH_NEIGHBOUR(k)
        sums.of[k] = cairn_splat(0);
    for (int64_t channel = 0; channel < a->channels; channel++) {
        cairn_pack y = cairn_blend(a, item.row, channel, &mix), dy = cairn_fine_grad(a, item, channel);
        CAIRN_EACH_NEIGHBOUR(k) {
            float value = cairn_neighbour_value(a, item.row, channel, k);
            CAIRN_EACH_LANE(i)
                sums.of[k].at[i] += mix.of[k].at[i] * dy.at[i] * (value - y.at[i]);
        }
    }
    CAIRN_EACH_NEIGHBOUR(k)
        cairn_store(a->out, cairn_logits_at(a, item, k), item.count, sums.of[k]);
}

/* The gradient of x takes two loops over the channels, so that no two items add to one place: each pixel notes what it
 * owes its neighbours, then each collects. */
CAIRN_SHARED void cairn_convex_owe_item(const cairn_convex_args *a, cairn_item item) {
    float owed[CAIRN_NEIGHBOURS] = {0};
    for (int place = 0; place < a->patch; place += CAIRN_LANES) {
        cairn_item part = {item.row, place, cairn_lanes_in(a->patch - place)};
        cairn_mix mix;
        cairn_softmax(a, part, &mix);
        cairn_pack dy = cairn_fine_grad(a, part, item.column);
        CAIRN_EACH_NEIGHBOUR(k) {
            CAIRN_EACH_LANE(i)
                mix.of[k].at[i] *= dy.at[i];
            owed[k] += cairn_sum_lanes(mix.of[k]);
        }
    }
    CAIRN_EACH_NEIGHBOUR(k)
        a->owed[(item.row * a->channels + item.column) * CAIRN_NEIGHBOURS + k] = owed[k];
}

CAIRN_SHARED void cairn_convex_collect_item(const cairn_convex_args *a, cairn_item item) {
    float sum = 0;
    CAIRN_EACH_NEIGHBOUR(k) {
        int64_t from = cairn_neighbour(a, item.row, k); /* which sees this pixel on the opposite side */
        if (from >= 0)
            sum += a->owed[(from * a->channels + item.column) * CAIRN_NEIGHBOURS + CAIRN_NEIGHBOURS - 1 - k];
    }
    cairn_set(a->out, item.row * a->channels + item.column, sum);
}
