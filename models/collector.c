#include "models/collector.h"

#include "kernels/launch.h"

#include <assert.h>
#include <sys/param.h>

/* Scalars on the device. The loss is followed by its count, and the counts of its means come last. */
typedef enum { SEED, PRESENCE, KEEP, UNSCALE, TOO_LARGE, LOSS, DRAWS, COUNTS } control;
#define CONTROL_BYTES ((size_t)COUNTS * CAIRN_TENSOR_ALIGNMENT + (NN_MOST_MEANS + 1) * sizeof(float))

/* In fixed point, a unit is 2^-42 of the gradient of a loss that has all its terms. That leaves 20 bits above 1. */
#define FIXED_ONE 0x1p42
#define FIXED_LIMIT 0x1p62

static cairn_backend *backend_of(const cairn_collector *c) {
    return c->params->backend;
}

static float *address_of(const cairn_collector *c, control which) {
    return (float *)(c->controls.memory + (size_t)which * CAIRN_TENSOR_ALIGNMENT);
}

static void set(const cairn_collector *c, control which, double value) {
    cairn_fill(backend_of(c), cairn_floats_at(address_of(c, which)), 1, (float)value);
}

/* Scaling by a power of two rounds nothing. */
static double batch_terms(const cairn_collector *c) {
    return c->terms * cairn_power_of_two_from(c->portion.global);
}

static void deliver(const cairn_collector *c, const cairn_param *param, const float *value) {
    cairn_collect_args args = {.to = c->params->device_gradients + param->offset,
                               .from = value,
                               .keep = address_of(c, KEEP),
                               .presence = address_of(c, PRESENCE),
                               .unscale = param->tracked ? NULL : address_of(c, UNSCALE),
                               .factor = param->tracked ? (float)c->terms : 1};
    if (!c->portion.invariant) {
        CAIRN_LAUNCH(backend_of(c), collect, 1, param->count, args);
        return;
    }
    int micro_batches = howmany(c->portion.global, c->portion.micro);
    args.to = c->fixed + param->offset;
    args.factor *= (float)(FIXED_ONE / batch_terms(c));
    args.limit = (float)(FIXED_LIMIT / micro_batches);
    args.too_large = address_of(c, TOO_LARGE);
    CAIRN_LAUNCH(backend_of(c), collect_fixed, 1, param->count, args);
}

static void start_bucket(const cairn_collector *c, const cairn_bucket *bucket) {
    cairn_backend *backend = backend_of(c);
    if (c->portion.invariant)
        backend->start_sum(backend, c->fixed + bucket->offset, bucket->count, CAIRN_SUM_I64);
    else
        backend->start_sum(backend, c->params->device_gradients + bucket->offset, bucket->count, CAIRN_SUM_F32);
}

static void after_step(cairn_replay_hooks *hooks, const cairn_step *step, int index) {
    cairn_collector *c = (cairn_collector *)hooks;
    /* The backward pass begins by reading its seed. */
    if (cairn_input_index(step->call.node) == c->planned->batch.count + CAIRN_SEED_INPUT)
        cairn_stopwatch_lap(&c->stopwatch, CAIRN_FORWARD);
    for (int i = 0; i < step->gradient_of.count; i++)
        deliver(c, step->gradient_of.at[i], step->call.out);
    if (!hooks->variant)
        return;
    const cairn_buckets *buckets = &c->planned->buckets;
    for (; c->next_bucket < buckets->count && buckets->at[c->next_bucket].ready == index; c->next_bucket++)
        start_bucket(c, &buckets->at[c->next_bucket]);
    if (index == c->planned->plan->program.order.count - 1)
        backend_of(c)->await_sums(backend_of(c));
}

static int64_t table_floats(const cairn_collector *c) {
    return c->portion.global * c->width + 1; /* and the flag */
}

static int64_t gradient_floats(const cairn_collector *c) {
    return c->params->size - c->params->fixed_size;
}

static bool reserve(cairn_collector *c, cairn_error *error) {
    size_t fixed_bytes = (size_t)gradient_floats(c) * sizeof *c->fixed;
    if (c->portion.invariant && !c->fixed) /* zeroed, since a bucket takes in the gaps between its entries */
        c->fixed = cairn_params_upload(c->params, cairn_arena_buffer(&c->params->arena, fixed_bytes, error),
                                       fixed_bytes, error);
    return (c->fixed || !c->portion.invariant) &&
           cairn_region_reserve(backend_of(c), &c->controls, CONTROL_BYTES, error) &&
           cairn_region_reserve(backend_of(c), &c->table, (size_t)table_floats(c) * sizeof(float), error);
}

/* The gradients of a sum of many terms would overflow fp16, so the scale is for their mean. */
bool cairn_collect_begin(cairn_collector *c, const cairn_planned_mode *planned, double loss_scale, cairn_error *error) {
    c->width = cairn_shape_count(planned->results.at[0].shape);
    if (!reserve(c, error) || !cairn_stopwatch_start(&c->stopwatch, c->params, error))
        return false;
    double seed = loss_scale ? loss_scale / batch_terms(c) : 1;
    set(c, SEED, seed);
    set(c, UNSCALE, 1 / seed);
    if (c->portion.invariant)
        set(c, TOO_LARGE, 0);
    cairn_fill(backend_of(c), cairn_floats_at((float *)c->table.memory), table_floats(c), 0);
    return true;
}

cairn_replay_hooks *cairn_collect_round(cairn_collector *c, const cairn_planned_mode *planned, int round,
                                        cairn_fields *inputs) {
    cairn_micro_batch part = cairn_micro_batch_of(&c->portion, round);
    CAIRN_LAUNCH(backend_of(c), set_draws, 1, 1,
                 {(cairn_draws *)address_of(c, DRAWS), {c->draws_key, c->portion.first + part.first}});
    set(c, PRESENCE, !part.stand_in);
    set(c, KEEP, round > 0);
    assert(inputs->count + CAIRN_STEP_INPUTS <= CAIRN_MAX_FIELDS);
    inputs->at[inputs->count + CAIRN_SEED_INPUT] = (cairn_array){.data = address_of(c, SEED)};
    inputs->at[inputs->count + CAIRN_PRESENCE_INPUT] = (cairn_array){.data = address_of(c, PRESENCE)};
    inputs->at[inputs->count + CAIRN_DRAWS_INPUT] = (cairn_array){.data = address_of(c, DRAWS)};
    inputs->at[inputs->count + CAIRN_COUNTS_INPUT] = (cairn_array){.data = address_of(c, COUNTS)};
    inputs->count += CAIRN_STEP_INPUTS;

    bool sums_buckets = c->portion.ranks > 1 && round == c->portion.rounds - 1;
    c->hooks = (cairn_replay_hooks){after_step, .variant = sums_buckets};
    c->planned = planned;
    c->next_bucket = 0;
    return &c->hooks;
}

void cairn_collect_counts(cairn_collector *c, int round, const float *counts) {
    cairn_backend *backend = backend_of(c);
    int64_t length = nn_count(c->planned->recording.counts);
    CAIRN_LAUNCH(backend, collect, 1, length,
                 {address_of(c, COUNTS), counts, address_of(c, KEEP), address_of(c, PRESENCE), .factor = 1});
    if (c->portion.ranks > 1 && round == c->portion.rounds - 1) {
        backend->start_sum(backend, address_of(c, COUNTS), length, CAIRN_SUM_F32);
        backend->await_sums(backend);
    }
}

void cairn_collect_totals(cairn_collector *c, int round, const void *totals) {
    cairn_micro_batch part = cairn_micro_batch_of(&c->portion, round);
    float *row = (float *)c->table.memory + (c->portion.first + part.first) * c->width;
    if (!part.stand_in)
        backend_of(c)->copy(backend_of(c), row, totals, (size_t)c->width * sizeof *row);
    if (round < c->portion.rounds - 1) /* the last one's time runs on until the end */
        cairn_stopwatch_lap(&c->stopwatch, CAIRN_BACKWARD);
}

cairn_device_loss cairn_collect_end(cairn_collector *c, cairn_array *table) {
    cairn_backend *backend = backend_of(c);
    float *rows = (float *)c->table.memory, *loss = address_of(c, LOSS);
    if (c->portion.invariant)
        backend->copy(backend, rows + table_floats(c) - 1, address_of(c, TOO_LARGE), sizeof *rows);
    if (c->portion.ranks > 1) {
        backend->start_sum(backend, rows, table_floats(c), CAIRN_SUM_F32);
        backend->await_sums(backend);
    }
    if (c->portion.invariant)
        CAIRN_LAUNCH(backend, unfix, 1, gradient_floats(c),
                     {c->params->device_gradients, c->fixed, (float)(batch_terms(c) / FIXED_ONE)});
    CAIRN_LAUNCH(backend, total_loss, 1, 1, {loss, rows, c->portion.global, c->width});
    cairn_stopwatch_lap(&c->stopwatch, CAIRN_BACKWARD);
    *table = (cairn_array){"totals", CAIRN_F32, CAIRN_SHAPE(c->portion.global, c->width), rows};
    return (cairn_device_loss){loss, loss + 1, c->terms * c->portion.global};
}

double cairn_collected(const cairn_collector *c, const cairn_array *table, int column) {
    double sum = 0;
    for (int row = 0; row < c->portion.global; row++)
        sum += ((const float *)table->data)[row * c->width + column];
    return sum;
}

void cairn_collector_free(cairn_collector *c) {
    cairn_region_free(backend_of(c), &c->controls);
    cairn_region_free(backend_of(c), &c->table);
}
