/* A step in parts, on a model that is small enough to follow by hand. */
#include "tests/support/device.h"

#include "core/random.h"
#include "models/network.h"
#include "models/recording.h"
#include "tasks/stereo/stereo.h"

enum { SAMPLES = 5, SIDE = 4, PIXELS = SIDE * SIDE, CHANNELS = 3 };

static void record(cairn_recording *r, const void *config) {
    nn_norm_kind norm = *(const nn_norm_kind *)config;
    nn_tensor *truth = nn_input(r, "disparity"), *valid = nn_input(r, "valid");
    nn_tensor *x = nn_norm(r->root, "norm", nn_scale(nn_input(r, "left"), 1 / 256.0F), norm);
    nn_norm(r->root, "unused", nn_input(r, "right"), norm);
    nn_tensor *y =
        nn_reshape(nn_conv2d(r->root, "head", x, (nn_conv_opts){.out = 1, .kernel = 3, .pad = 1}), truth->shape);
    nn_tensor *difference = nn_sub(y, truth);
    nn_loss(r, nn_dot(nn_mul(difference, difference), valid), valid);
    nn_output(r, "disparity", y);
}

static const cairn_model model = {.component.name = "small", .task = &cairn_task_stereo, .record = record};

/* The first sample has no ground truth, and each later one more. */
static cairn_fields uneven_batch(cairn_test *test) {
    cairn_fields batch = cairn_batch_shapes(cairn_stereo_shapes(SIDE, SIDE), SAMPLES);
    expect_ok(test, cairn_fields_allocate(&batch, &test->arena, &test->error));
    cairn_stereo all = cairn_stereo_view(&batch);
    cairn_random stream = cairn_random_named(0, "batch");
    for (int i = 0; i < SAMPLES * PIXELS * CHANNELS; i++) {
        int pixel = i / CHANNELS;
        all.left[i] = (uint8_t)cairn_random_bits(&stream);
        all.disparity[pixel] = (float)cairn_random_uniform(&stream, 1, 3);
        all.valid[pixel] = pixel % PIXELS < 4 * (pixel / PIXELS);
    }
    return batch;
}

typedef struct {
    cairn_network *network;
    cairn_params *params;
    cairn_optimizer *optimizer;
    cairn_result result;
    double norm;
} trainer;

static trainer start(cairn_test *test, nn_norm_kind norm, int micro, bool invariant) {
    trainer t = {.network = cairn_network_create(&model, cairn_arena_copy(&test->arena, &norm, sizeof norm),
                                                 test_backend(), CAIRN_F32, &test->error)};
    expect_ok(test, t.network);
    t.params = cairn_network_params(t.network);
    cairn_network_divide(t.network, cairn_portion_of(SAMPLES, micro, invariant, 0, 1));
    const cairn_component *sgd = cairn_registry_find(&cairn_optimizers, "sgd");
    void *config = cairn_arena_alloc(&test->arena, sgd->config_size);
    cairn_options_preset(sgd->options, config);
    expect_ok(test, cairn_params_initialise(t.params, 1, &test->error));
    t.optimizer = cairn_optimizer_create((const cairn_optimizer_kind *)sgd, config, t.params, &test->error);
    return t;
}

static void step(cairn_test *test, trainer *t, const cairn_fields *batch) {
    cairn_optimizer_step update = {.lr = 0.05};
    expect_ok(test, cairn_network_start_step(t->network, batch, 0, &update.loss, &test->error) &&
                        cairn_optimizer_start(t->optimizer, update, &test->error) &&
                        cairn_network_finish_step(t->network, &t->result, &test->error) &&
                        cairn_optimizer_fetch(t->optimizer, &test->error));
    t->norm = cairn_optimizer_finish(t->optimizer);
}

static float *values_of(const trainer *t, const char *name) {
    return t->params->values + cairn_params_find(t->params, name)->offset;
}

/* Three steps, so that a GPU also captures and repeats them. */
TEST(micro_batches_give_the_update_of_the_whole_batch) {
    cairn_fields batch = uneven_batch(test);
    for (int i = 0; i < 2 * 3; i++) {
        trainer whole = start(test, NN_FROZEN_BATCH_NORM, 0, false),
                parts = start(test, NN_FROZEN_BATCH_NORM, 1 + i / 2, i % 2);
        for (int steps = 0; steps < 3; steps++) {
            step(test, &whole, &batch);
            step(test, &parts, &batch);
            expect_near(parts.result.loss_count, 4 + 8 + 12 + 16, 0);
            expect_near(parts.result.loss_sum / whole.result.loss_sum, 1, 1e-5);
            expect_near(parts.result.scores.at[0].value / whole.result.scores.at[0].value, 1, 1e-5);
            expect_near(parts.norm / whole.norm, 1, 1e-5);
        }
        expect_near(test_distance(parts.params->values, whole.params->values, whole.params->size), 0, 1e-6);
        cairn_network_free(whole.network);
        cairn_network_free(parts.network);
    }
}

/* The mean and the unbiased variance of one channel of some samples. */
static void statistics(const cairn_fields *batch, int first, int count, int channel, double moments[2]) {
    const uint8_t *left = cairn_fields_range(batch, first, count).at[0].data;
    double sum = 0, squares = 0, n = count * PIXELS;
    for (int i = channel; i < count * PIXELS * CHANNELS; i += CHANNELS) {
        sum += left[i] / 256.0;
        squares += left[i] / 256.0 * left[i] / 256.0;
    }
    moments[0] = sum / n;
    moments[1] = (squares - sum * sum / n) / (n - 1);
}

TEST(running_statistics_move_once_a_step_towards_the_mean_over_micro_batches) {
    cairn_fields batch = uneven_batch(test);
    for (int i = 0; i < 3; i++) {
        int micro = i ? 3 : SAMPLES;
        trainer t = start(test, NN_BATCH_NORM, micro, i == 2);
        step(test, &t, &batch);
        for (int channel = 0; channel < CHANNELS; channel++) {
            double wanted[2] = {0, 0.9}, moments[2];
            for (int first = 0, count = micro; first < SAMPLES; first += count, count = SAMPLES - first) {
                statistics(&batch, first, count, channel, moments);
                for (int k = 0; k < 2; k++)
                    wanted[k] += 0.1 * moments[k] * count / SAMPLES;
            }
            expect_near(values_of(&t, "norm.running_mean")[channel], wanted[0], 1e-7);
            expect_near(values_of(&t, "norm.running_var")[channel], wanted[1], 2e-7);
        }
        step(test, &t, &batch);
        expect_near(*values_of(&t, "norm.num_batches_tracked"), 2, 0);
        expect_near(*values_of(&t, "unused.num_batches_tracked"), 0, 0);
        cairn_network_free(t.network);
    }
}

TEST(a_step_that_is_not_finite_moves_nothing_and_names_its_cause) {
    for (int invariant = 0; invariant < 2; invariant++) {
        cairn_fields batch = uneven_batch(test);
        cairn_stereo_view(&batch).disparity[4 * PIXELS + 1] = 1e30F; /* whose square is too large */
        trainer t = start(test, NN_BATCH_NORM, 2, invariant);
        const float *before = cairn_arena_copy(&test->arena, t.params->values, cairn_params_bytes(t.params));
        step(test, &t, &batch);
        expect(!isfinite(t.norm) && !isfinite(t.result.loss_sum));
        assert_memory_equal(t.params->values, before, cairn_params_bytes(t.params));

        cairn_culprit culprit;
        expect_ok(test, cairn_network_inspect(t.network, &batch, 0, &test->arena, &culprit, &test->error));
        assert_string_equal(culprit.tensor, "mul after head, in the forward pass");
        expect(culprit.part.first == 4 && culprit.part.count == 1);
        cairn_stereo_view(&batch).disparity[2 * PIXELS + 1] = NAN;
        expect_ok(test, cairn_network_inspect(t.network, &batch, 0, &test->arena, &culprit, &test->error));
        assert_string_equal(culprit.tensor, "the batch's disparity");
        expect(culprit.part.first == 2 && culprit.part.count == 2);

        batch = uneven_batch(test);
        step(test, &t, &batch);
        expect(isfinite(t.norm));
        cairn_network_free(t.network);
    }
}

TEST(a_gradient_beyond_the_fixed_point_is_skipped_rather_than_wrapped) {
    cairn_fields batch = uneven_batch(test);
    cairn_stereo_view(&batch).disparity[4 * PIXELS + 1] = 1e9F;
    for (int invariant = 0; invariant < 2; invariant++) {
        trainer t = start(test, NN_NO_NORM, 1, invariant);
        step(test, &t, &batch);
        expect(isfinite(t.result.loss_sum) && (isfinite(t.norm) != 0) == !invariant);
        cairn_network_free(t.network);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(micro_batches_give_the_update_of_the_whole_batch),
        TEST_CASE(running_statistics_move_once_a_step_towards_the_mean_over_micro_batches),
        TEST_CASE(a_step_that_is_not_finite_moves_nothing_and_names_its_cause),
        TEST_CASE(a_gradient_beyond_the_fixed_point_is_skipped_rather_than_wrapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
