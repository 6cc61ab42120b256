/* An optimizer's step over flat buffers: the gradients' norm, a verdict on it, and the update. The verdict stays on the
 * device, so the host need not wait for it. */
#pragma once

#include "kernels/math/sums.h"

enum { CAIRN_SPAN_FLOATS = CAIRN_SUM_ROWS * CAIRN_SUM_WIDTH };

/* A piece of a trained weight, of at most CAIRN_SPAN_FLOATS. The spans are the rows of every loop here. */
typedef struct {
    int64_t offset, count;
} cairn_span;

typedef struct {
    double norm;          /* of the loss's gradient, before clipping; if it is not finite, nothing is updated */
    float gradient_scale; /* turns a gradient in the buffer into the clipped one */
} cairn_verdict;

typedef struct {
    const cairn_span *spans;
    float *weights;
    const float *gradients;
    float *slots[3]; /* one that is not in use is NULL */
    cairn_verdict *verdict;
} cairn_update_buffers;

typedef struct {
    cairn_update_buffers buffers;
    double *sums; /* CAIRN_SUM_WIDTH for each span */
} cairn_squares_args;

CAIRN_SHARED void cairn_sum_squares_item(const cairn_squares_args *a, cairn_item item) {
    cairn_span span = a->buffers.spans[item.row];
    cairn_values gradients = cairn_floats_at(a->buffers.gradients + span.offset);
    cairn_store_sums(a->sums + item.row * CAIRN_SUM_WIDTH + item.column, item.count,
                     cairn_sum_rows(gradients, gradients, 0, span.count, CAIRN_SUM_WIDTH, item));
}

/* It has one item. The gradients are `divisor` times those of the loss. */
typedef struct {
    cairn_verdict *verdict;
    const double *square_sum;
    const float *loss, *divisor;
    double max_norm;
} cairn_judge_args;

CAIRN_SHARED void cairn_judge_item(const cairn_judge_args *a, cairn_item item) {
    (void)item;
    double scale = 1.0 / *a->divisor;
    double norm = isfinite(*a->loss) ? scale * sqrt(*a->square_sum) : NAN;
    if (a->max_norm > 0)
        scale *= fmin(1.0, a->max_norm / (norm + 1e-6)); /* as PyTorch's clip_grad_norm_ */
    a->verdict->norm = norm;
    a->verdict->gradient_scale = (float)scale;
}

/* Applies the changes of buffers, such as running statistics. The spans are theirs. */
typedef struct {
    cairn_update_buffers buffers;
    float divisor;
} cairn_track_args;

CAIRN_SHARED void cairn_track_item(const cairn_track_args *a, cairn_item item) {
    cairn_span span = a->buffers.spans[item.row];
    if (item.column >= span.count || !isfinite(a->buffers.verdict->norm))
        return;
    int64_t at = span.offset + item.column;
    float value = a->buffers.weights[at] + a->buffers.gradients[at] / a->divisor;
    if (isfinite(value))
        a->buffers.weights[at] = value;
}

/* An item's share of the buffers. */
typedef struct {
    int64_t at;
    int count;
    cairn_pack weight, gradient; /* clipped, and with the L2 penalty */
} cairn_update_share;

/* False if there is nothing to do. */
CAIRN_SHARED bool cairn_take_share(const cairn_update_buffers *b, cairn_item item, float l2, cairn_update_share *s) {
    cairn_span span = b->spans[item.row];
    cairn_verdict verdict = *b->verdict;
    if (item.column >= span.count || !isfinite(verdict.norm))
        return false;
    s->at = span.offset + item.column;
    s->count = cairn_lanes_in(span.count - item.column);
    s->weight = cairn_load(cairn_floats_at(b->weights), s->at, s->count);
    s->gradient = cairn_load(cairn_floats_at(b->gradients), s->at, s->count);
    CAIRN_EACH_LANE(i)
        s->gradient.at[i] = verdict.gradient_scale * s->gradient.at[i] + l2 * s->weight.at[i];
    return true;
}

CAIRN_SHARED cairn_pack cairn_load_share(const float *buffer, const cairn_update_share *s) {
    return cairn_load(cairn_floats_at(buffer), s->at, s->count);
}

CAIRN_SHARED void cairn_store_share(const float *buffer, const cairn_update_share *s, cairn_pack pack) {
    cairn_store(cairn_floats_at(buffer), s->at, s->count, pack);
}

/* The slots are the mean, the mean square and, for AMSGrad, its running maximum. */
typedef struct {
    cairn_update_buffers buffers;
    float l2;     /* Adam's weight decay, which joins the gradient */
    float shrink; /* AdamW's, which multiplies the weight */
    float one_minus_beta1, beta2, one_minus_beta2;
    float step_size;       /* lr / (1 - beta1^t) */
    float root_correction; /* 1 / sqrt(1 - beta2^t) */
    float eps;
} cairn_adam_args;

CAIRN_SHARED void cairn_adam_item(const cairn_adam_args *k, cairn_item item) {
    float *const *slots = k->buffers.slots;
    cairn_update_share s;
    if (!cairn_take_share(&k->buffers, item, k->l2, &s))
        return;
    cairn_pack mean = cairn_load_share(slots[0], &s), square = cairn_load_share(slots[1], &s);
    CAIRN_EACH_LANE(i) {
        float g = s.gradient.at[i];
        mean.at[i] += k->one_minus_beta1 * (g - mean.at[i]);
        square.at[i] = k->beta2 * square.at[i] + k->one_minus_beta2 * g * g;
    }
    cairn_store_share(slots[0], &s, mean);
    cairn_store_share(slots[1], &s, square);
    if (slots[2]) {
        cairn_pack largest = cairn_load_share(slots[2], &s);
        CAIRN_EACH_LANE(i)
            square.at[i] = square.at[i] > largest.at[i] ? square.at[i] : largest.at[i];
        cairn_store_share(slots[2], &s, square);
    }
    CAIRN_EACH_LANE(i) {
        float root = sqrtf(square.at[i]) * k->root_correction + k->eps;
        s.weight.at[i] = k->shrink * s.weight.at[i] - k->step_size * mean.at[i] / root;
    }
    cairn_store_share(k->buffers.weights, &s, s.weight);
}

/* With momentum, the slot is the velocity, which starts as 0. */
typedef struct {
    cairn_update_buffers buffers;
    float l2, lr, momentum;
    float intake; /* the gradient's weight in the velocity: 1 - dampening, but 1 in the first step */
    bool nesterov;
} cairn_sgd_args;

CAIRN_SHARED void cairn_sgd_item(const cairn_sgd_args *k, cairn_item item) {
    cairn_update_share s;
    if (!cairn_take_share(&k->buffers, item, k->l2, &s))
        return;
    if (k->buffers.slots[0]) {
        cairn_pack velocity = cairn_load_share(k->buffers.slots[0], &s);
        CAIRN_EACH_LANE(i)
            velocity.at[i] = k->momentum * velocity.at[i] + k->intake * s.gradient.at[i];
        cairn_store_share(k->buffers.slots[0], &s, velocity);
        if (k->nesterov)
            cairn_add_scaled(&s.gradient, k->momentum, velocity);
        else
            s.gradient = velocity;
    }
    cairn_add_scaled(&s.weight, -k->lr, s.gradient);
    cairn_store_share(k->buffers.weights, &s, s.weight);
}
