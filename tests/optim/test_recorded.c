/* Optimizers that record their update, as those of plug-ins do. */
#include "tests/support/device.h"

#include "core/random.h"
#include "optim/adam.h"

static const cairn_adam_config config = {.betas = {2, {0.9, 0.99}}, .eps = 1e-6};

/* The running mean of a slot, without its bias towards the zeros that it starts as. */
static nn_tensor *follow(nn_update *update, int slot, nn_tensor *value) {
    float beta = (float)config.betas.at[slot];
    update->slots[slot] = nn_add(nn_scale(update->slots[slot], beta), nn_scale(value, 1 - beta));
    return nn_divide(update->slots[slot], nn_scale_shift(nn_exp(nn_scale(update->number, logf(beta))), -1, 1));
}

static void record_adam(nn_update *update, const void *options) {
    (void)options;
    nn_tensor *mean = follow(update, 0, update->gradient);
    nn_tensor *root = nn_sqrt(follow(update, 1, nn_mul(update->gradient, update->gradient)));
    nn_tensor *step = nn_divide(mean, nn_scale_shift(root, 1, (float)config.eps));
    update->weight = nn_sub(update->weight, nn_mul(update->lr, step));
}

static void record_swap(nn_update *update, const void *options) {
    (void)options;
    nn_tensor *weight = update->weight;
    update->weight = update->slots[0];
    update->slots[0] = weight;
}

static cairn_optimizer *start(cairn_test *test, const cairn_optimizer_kind *kind) {
    cairn_params *params = CAIRN_NEW(&test->arena, cairn_params, 1);
    params->backend = test_backend();
    const cairn_shape shapes[] = {CAIRN_SHAPE(5, 7), CAIRN_SHAPE(5, 7), {0}, CAIRN_SHAPE(33), CAIRN_SHAPE(4)};
    for (int i = 0; i < CAIRN_COUNT(shapes); i++) {
        cairn_param entry = {cairn_arena_printf(&test->arena, "w%d", i), shapes[i], .init = {CAIRN_INIT_UNIFORM, 1}};
        cairn_params_add(params, entry)->trained = i != 3;
    }
    expect_ok(test, cairn_params_initialise(params, 1, &test->error));
    cairn_optimizer *optimizer = cairn_optimizer_create(kind, &config, params, &test->error);
    expect_ok(test, optimizer);
    return optimizer;
}

static void end(cairn_optimizer *optimizer) {
    cairn_optimizer_release(optimizer);
    cairn_params_free(optimizer->params);
}

TEST(a_recorded_adam_follows_the_built_in_one_through_clipped_and_skipped_steps) {
    static const cairn_optimizer_kind recorded = {.name_slots = cairn_adam_name_slots, .record = record_adam};
    cairn_optimizer *ours = start(test, &recorded);
    cairn_optimizer *theirs = start(test, (const cairn_optimizer_kind *)cairn_registry_find(&cairn_optimizers, "adam"));
    int64_t size = ours->params->size;
    float *gradients = CAIRN_NEW(&test->arena, float, size);
    cairn_random stream = cairn_random_named(1, "gradients");
    for (int step = 1; step <= 6; step++) {
        for (int64_t i = 0; i < size; i++)
            gradients[i] = (float)cairn_random_normal(&stream);
        test_step how = {.lr = 0.1 / step, .max_norm = step % 2, .loss = step == 3 ? NAN : 1, .divisor = 2};
        test_optimizer_step(test, ours, gradients, how);
        test_optimizer_step(test, theirs, gradients, how);
        expect(test_distance(ours->params->values, theirs->params->values, size) < 1e-5);
        expect(test_distance(ours->slots[1], theirs->slots[1], size) < 1e-5);
    }
    expect(ours->updates == 5);
    end(ours);
    end(theirs);
}

TEST(every_new_value_is_made_from_the_old_ones) {
    static const cairn_optimizer_kind swap = {.name_slots = cairn_adam_name_slots, .record = record_swap};
    cairn_optimizer *optimizer = start(test, &swap);
    float first = optimizer->params->values[0];
    test_optimizer_step(test, optimizer, CAIRN_NEW(&test->arena, float, optimizer->params->size), (test_step){0});
    expect(first != 0 && optimizer->slots[0][0] == first && optimizer->params->values[0] == 0);
    end(optimizer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_recorded_adam_follows_the_built_in_one_through_clipped_and_skipped_steps),
        TEST_CASE(every_new_value_is_made_from_the_old_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
