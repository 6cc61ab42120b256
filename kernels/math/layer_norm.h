/* Layer norm, without its gain and bias. The rows are the tokens, and one item takes a whole token. */
#pragma once

#include "kernels/math/pack.h"

typedef struct {
    cairn_values out, x, dy;
    int64_t channels;
    float eps;
} cairn_layer_norm_args;

typedef struct {
    int64_t begin, end;
    float mean, scale; /* 1 / the standard deviation */
} cairn_token;

/* Its standardised values from `at` on. The lanes past its end are zero. */
CAIRN_SHARED cairn_pack cairn_token_values(cairn_values x, cairn_token token, int64_t at) {
    int count = cairn_lanes_in(token.end - at);
    cairn_pack values = cairn_load(x, at, count);
    CAIRN_EACH_LANE(i)
        values.at[i] = i < count ? (values.at[i] - token.mean) * token.scale : 0;
    return values;
}

/* The variance takes a second pass, so that a large mean costs it no digits. */
CAIRN_SHARED cairn_token cairn_measure_token(const cairn_layer_norm_args *a, int64_t row) {
    cairn_token token = {row * a->channels, (row + 1) * a->channels, 0, 1};
    cairn_pack sum = cairn_splat(0), squares = cairn_splat(0);
    for (int64_t at = token.begin; at < token.end; at += CAIRN_LANES)
        cairn_add_scaled(&sum, 1, cairn_token_values(a->x, token, at));
    token.mean = cairn_sum_lanes(sum) / (float)a->channels;
    for (int64_t at = token.begin; at < token.end; at += CAIRN_LANES) {
        cairn_pack centred = cairn_token_values(a->x, token, at);
        cairn_add_product(&squares, centred, centred);
    }
    token.scale = 1 / sqrtf(cairn_sum_lanes(squares) / (float)a->channels + a->eps);
    return token;
}

CAIRN_SHARED void cairn_layer_norm_item(const cairn_layer_norm_args *a, cairn_item item) {
    cairn_token token = cairn_measure_token(a, item.row);
    for (int64_t at = token.begin; at < token.end; at += CAIRN_LANES)
        cairn_store(a->out, at, cairn_lanes_in(token.end - at), cairn_token_values(a->x, token, at));
}

/* With y as the result: scale (dy - mean(dy) - y mean(dy y)). */
CAIRN_SHARED void cairn_layer_norm_grad_item(const cairn_layer_norm_args *a, cairn_item item) {
    cairn_token token = cairn_measure_token(a, item.row);
    cairn_pack plain = cairn_splat(0), products = cairn_splat(0);
    for (int64_t at = token.begin; at < token.end; at += CAIRN_LANES) {
        cairn_pack dy = cairn_load(a->dy, at, cairn_lanes_in(token.end - at));
        cairn_add_scaled(&plain, 1, dy);
        cairn_add_product(&products, dy, cairn_token_values(a->x, token, at));
    }
    float mean = cairn_sum_lanes(plain) / (float)a->channels, slope = cairn_sum_lanes(products) / (float)a->channels;
    for (int64_t at = token.begin; at < token.end; at += CAIRN_LANES) {
        int count = cairn_lanes_in(token.end - at);
        cairn_pack dx = cairn_load(a->dy, at, count), y = cairn_token_values(a->x, token, at);
        CAIRN_EACH_LANE(i)
            dx.at[i] = token.scale * (dx.at[i] - mean - y.at[i] * slope);
        cairn_store(a->out, at, count, dx);
    }
}
