#include "tests/support/device.h"

#include "core/random.h"
#include "kernels/cpu/parallel.h"
#include "kernels/math/update.h"

/* Every option of every optimizer. Each is written to the config if the optimizer has it. */
typedef struct {
    const char *name;
    double beta1, beta2, eps, weight_decay, momentum, dampening;
    bool amsgrad, nesterov;
} recipe;

static void set_option(const cairn_component *component, void *config, const char *name, const void *value) {
    for (const cairn_option *option = component->options; option->name; option++)
        if (!strcmp(option->name, name))
            memcpy((char *)config + option->offset, value, option->bytes);
}

static const cairn_optimizer_kind *kind_of(recipe r) {
    return (const cairn_optimizer_kind *)cairn_registry_find(&cairn_optimizers, r.name);
}

static void *config_of(cairn_test *test, recipe r) {
    const cairn_component *component = &kind_of(r)->component;
    void *config = cairn_arena_alloc(&test->arena, component->config_size);
    cairn_options_preset(component->options, config);
    set_option(component, config, "betas", &(cairn_floats){2, {r.beta1, r.beta2}});
    set_option(component, config, "eps", &r.eps);
    set_option(component, config, "weight_decay", &r.weight_decay);
    set_option(component, config, "momentum", &r.momentum);
    set_option(component, config, "dampening", &r.dampening);
    set_option(component, config, "amsgrad", &r.amsgrad);
    set_option(component, config, "nesterov", &r.nesterov);
    return config;
}

static void add_weight(cairn_params *params, const char *name, int64_t count, bool trained) {
    cairn_param entry = {.name = name, .shape = CAIRN_SHAPE(count), .init = {CAIRN_INIT_UNIFORM, 1}};
    cairn_params_add(params, entry)->trained = trained;
}

/* A trained weight of `count` values at offset 0, then an untrained one. */
static cairn_optimizer *start(cairn_test *test, cairn_params *params, recipe r, int64_t count) {
    params->backend = test_backend();
    add_weight(params, "trained", count, true);
    add_weight(params, "untrained", 5, false);
    expect_ok(test, cairn_params_initialise(params, 1, &test->error));
    cairn_optimizer *optimizer = cairn_optimizer_create(kind_of(r), config_of(test, r), params, &test->error);
    expect_ok(test, optimizer);
    return optimizer;
}

static float *draw_gradients(cairn_test *test, const cairn_params *params, uint64_t seed, double scale) {
    float *gradients = CAIRN_NEW(&test->arena, float, params->size);
    cairn_random stream = cairn_random_named(seed, "gradients");
    for (int64_t i = 0; i < params->size; i++)
        gradients[i] = (float)(scale * cairn_random_normal(&stream));
    return gradients;
}

typedef struct {
    double weight, mean, square, largest, velocity;
} reference;

static void reference_sgd(recipe r, reference *x, double g, int t, double lr) {
    g += r.weight_decay * x->weight;
    if (r.momentum > 0) {
        x->velocity = t == 1 ? g : r.momentum * x->velocity + (1 - r.dampening) * g;
        g = r.nesterov ? g + r.momentum * x->velocity : x->velocity;
    }
    x->weight -= lr * g;
}

static void reference_adam(recipe r, reference *x, double g, int t, double lr) {
    if (!strcmp(r.name, "adamw"))
        x->weight -= lr * r.weight_decay * x->weight;
    else
        g += r.weight_decay * x->weight;
    x->mean = r.beta1 * x->mean + (1 - r.beta1) * g;
    x->square = r.beta2 * x->square + (1 - r.beta2) * g * g;
    x->largest = fmax(x->largest, x->square);
    double square = (r.amsgrad ? x->largest : x->square) / (1 - pow(r.beta2, t));
    x->weight -= lr * x->mean / (1 - pow(r.beta1, t)) / (sqrt(square) + r.eps);
}

static const recipe recipes[] = {
    {"adamw", .beta1 = 0.9, .beta2 = 0.999, .eps = 1e-8, .weight_decay = 0.2},
    {"adam", .beta1 = 0.5, .beta2 = 0.6, .eps = 1e-8, .weight_decay = 0.2, .amsgrad = true},
    {"sgd", .momentum = 0.8, .dampening = 0.25, .weight_decay = 0.2},
    {"sgd", .momentum = 0.8, .nesterov = true},
    {"sgd", .weight_decay = 0.1},
    {"adam", .beta1 = 0, .beta2 = 0.9, .eps = 1e-2},
    {"adamw", .beta1 = 0.8, .beta2 = 0.5, .eps = 1e-3, .amsgrad = true},
};

enum { SEVERAL_SPANS = 3 * CAIRN_SPAN_FLOATS + 21 };
enum { SMALL_BUFFER = 32 }; /* floats, with a trained weight of up to 16 */

static void expect_follows_reference(cairn_test *test, recipe r) {
    cairn_params params = {0};
    cairn_optimizer *optimizer = start(test, &params, r, SEVERAL_SPANS);
    reference *x = CAIRN_NEW(&test->arena, reference, SEVERAL_SPANS);
    for (int i = 0; i < SEVERAL_SPANS; i++)
        x[i].weight = params.values[i];
    for (int t = 1; t <= 5; t++) {
        test_step step = {.lr = 0.01 * t, .divisor = 4, .max_norm = 200}; /* only odd steps are clipped */
        const float *gradients = draw_gradients(test, &params, (uint64_t)t, t % 2 ? 10 : 1);
        double norm = 0;
        for (int i = 0; i < SEVERAL_SPANS; i++)
            norm = hypot(norm, gradients[i] / step.divisor);
        expect_near(test_optimizer_step(test, optimizer, gradients, step), norm, 1e-9);
        double scale = fmin(1, step.max_norm / (norm + 1e-6)) / step.divisor;
        for (int i = 0; i < SEVERAL_SPANS; i++) {
            (strcmp(r.name, "sgd") ? reference_adam : reference_sgd)(r, &x[i], scale * gradients[i], t, step.lr);
            expect_near(params.values[i], x[i].weight, 2e-6);
        }
    }
    cairn_params_free(&params);
}

TEST(updates_follow_the_formulas_in_double) {
    for (int i = 0; i < CAIRN_COUNT(recipes); i++)
        expect_follows_reference(test, recipes[i]);
}

TEST(three_clipped_steps_end_where_pytorch_does) {
    static const float gradients[][SMALL_BUFFER] = {{3, -4}, {0.1f, 0.2f}, {-0.5f, 0.05f}};
    static const double pytorch[][2] = {{0.871401081, -1.84212559},
                                        {0.915068901, -1.90631295},
                                        {0.822170466, -1.73212566},
                                        {0.855680035, -1.79274005}}; /* the first recipes */
    for (int i = 0; i < CAIRN_COUNT(pytorch); i++) {
        cairn_params params = {0};
        cairn_optimizer *optimizer = start(test, &params, recipes[i], 2);
        memcpy(params.values, (float[]){1, -2}, sizeof(float[2]));
        for (int t = 0; t < CAIRN_COUNT(gradients); t++)
            test_optimizer_step(test, optimizer, gradients[t], (test_step){.lr = 0.05, .max_norm = 2});
        expect_near(params.values[0], pytorch[i][0], 5e-7);
        expect_near(params.values[1], pytorch[i][1], 5e-7);
        cairn_params_free(&params);
    }
}

TEST(the_first_momentum_buffer_is_the_scaled_clipped_gradient) {
    cairn_params params = {0};
    cairn_optimizer *optimizer = start(test, &params, (recipe){"sgd", .momentum = 0.9, .dampening = 0.5}, 2);
    const float gradients[SMALL_BUFFER] = {30, -40};
    expect_near(test_optimizer_step(test, optimizer, gradients, (test_step){.lr = 1, .divisor = 10, .max_norm = 1}), 5,
                1e-12);
    assert_string_equal(optimizer->slot_names[0], "momentum_buffer");
    expect_near(optimizer->slots[0][0], 0.6, 1e-6);
    expect_near(optimizer->slots[0][1], -0.8, 1e-6);
    expect_near(*test_download(test, params.device_gradients, 1), 30, 0);
    cairn_params_free(&params);
}

TEST(an_untrained_weight_neither_counts_nor_decays) {
    cairn_params params = {0};
    cairn_optimizer *optimizer = start(test, &params, recipes[0], 1);
    int64_t untrained = cairn_params_find(&params, "untrained")->offset;
    float before = params.values[untrained];
    float gradients[SMALL_BUFFER] = {2};
    gradients[untrained] = NAN;
    expect_near(test_optimizer_step(test, optimizer, gradients, (test_step){.lr = 1}), 2, 0);
    expect_near(params.values[untrained], before, 0);
    cairn_params_free(&params);
}

TEST(a_loss_or_gradient_that_is_not_finite_changes_nothing) {
    cairn_params params = {0};
    cairn_optimizer *optimizer = start(test, &params, recipes[0], 40);
    float before = params.values[0];
    for (int i = 0; i < 4; i++) {
        float *gradients = draw_gradients(test, &params, 1, 1);
        test_step step = {.lr = 1, .max_norm = 1};
        *(i < 2 ? &gradients[39] : &step.loss) = i % 2 ? NAN : INFINITY;
        expect(!isfinite(test_optimizer_step(test, optimizer, gradients, step)));
    }
    expect(params.values[0] == before && optimizer->slots[0][0] == 0 && optimizer->updates == 0);
    cairn_params_free(&params);
}

TEST(the_number_of_threads_changes_no_bit) {
    cairn_params params[2] = {0};
    double norms[2];
    for (int i = 0; i < 2; i++) {
        cairn_cpu_start(i ? 1 : 3);
        cairn_optimizer *optimizer = start(test, &params[i], recipes[0], SEVERAL_SPANS);
        norms[i] = test_optimizer_step(test, optimizer, draw_gradients(test, &params[i], 1, 1),
                                       (test_step){.lr = 0.1, .max_norm = 1});
    }
    expect_near(norms[0], norms[1], 0);
    assert_memory_equal(params[0].values, params[1].values, sizeof(float[SEVERAL_SPANS]));
    cairn_params_free(&params[0]);
    cairn_params_free(&params[1]);
}

static bool check(cairn_test *test, recipe r) {
    return kind_of(r)->component.check(config_of(test, r), &test->error);
}

TEST(options_that_pytorch_refuses_are_refused) {
    for (int i = 0; i < CAIRN_COUNT(recipes); i++)
        expect_ok(test, check(test, recipes[i]));
    expect_error(test, check(test, (recipe){"adam", .beta1 = 1}), "optimizer.betas");
    expect_error(test, check(test, (recipe){"adamw", .beta2 = 1}), "optimizer.betas");
    expect_error(test, check(test, (recipe){"sgd", .nesterov = true}), "optimizer.momentum");
    expect_error(test, check(test, (recipe){"sgd", .momentum = 0.9, .dampening = 0.1, .nesterov = true}), "dampening");
}

TEST(only_the_slots_in_use_take_memory) {
    static const int slots[] = {2, 3, 1, 1, 0};
    for (int i = 0; i < CAIRN_COUNT(slots); i++)
        assert_int_equal(cairn_optimizer_slot_count(kind_of(recipes[i]), config_of(test, recipes[i])), slots[i]);
}

TEST(every_config_begins_with_the_peak_rate) {
    for (const cairn_component *const *member = cairn_optimizers.members; *member; member++) {
        void *config = config_of(test, (recipe){.name = (*member)->name});
        set_option(*member, config, "lr", &(double){0.125});
        expect_near(cairn_optimizer_peak_lr(config), 0.125, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(updates_follow_the_formulas_in_double),
        TEST_CASE(three_clipped_steps_end_where_pytorch_does),
        TEST_CASE(the_first_momentum_buffer_is_the_scaled_clipped_gradient),
        TEST_CASE(an_untrained_weight_neither_counts_nor_decays),
        TEST_CASE(a_loss_or_gradient_that_is_not_finite_changes_nothing),
        TEST_CASE(the_number_of_threads_changes_no_bit),
        TEST_CASE(options_that_pytorch_refuses_are_refused),
        TEST_CASE(only_the_slots_in_use_take_memory),
        TEST_CASE(every_config_begins_with_the_peak_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
