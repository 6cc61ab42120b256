/* The CPU's own convolutions, at sizes that take several blocks and each way of sharing them among threads. */
#include "tests/support/rig.h"

#include "core/random.h"
#include "kernels/cpu/isa.h"
#include "kernels/cpu/parallel.h"

#include <sys/param.h>

typedef struct {
    int64_t batch, height, width, in, out, kernel;
    int stride, pad;
} conv_case;

/* Each result, in double precision. */
typedef struct {
    double *y, *dx, *dweight;
} exact;

static void add_pixel(conv_case c, const float *const values[3], exact *e, const int64_t place[3], int64_t pixel) {
    const float *x = values[0], *weight = values[1], *dy = values[2];
    for (int64_t tap = 0; tap < c.kernel * c.kernel; tap++) {
        int64_t row = place[1] * c.stride - c.pad + tap / c.kernel,
                column = place[2] * c.stride - c.pad + tap % c.kernel;
        if (row < 0 || row >= c.height || column < 0 || column >= c.width)
            continue;
        for (int64_t out = 0; out < c.out; out++)
            for (int64_t in = 0; in < c.in; in++) {
                int64_t from = ((place[0] * c.height + row) * c.width + column) * c.in + in, to = pixel * c.out + out;
                int64_t by = (out * c.in + in) * c.kernel * c.kernel + tap;
                e->y[to] += (double)x[from] * weight[by];
                e->dx[from] += (double)dy[to] * weight[by];
                e->dweight[by] += (double)dy[to] * x[from];
            }
    }
}

/* Winograd's rounding errors follow the size of a tile's values, not that of each one. */
static void expect_near_all(const char *what, const float *got, const double *want, int64_t count) {
    double squares = 0, worst = 0;
    for (int64_t i = 0; i < count; i++) {
        squares += want[i] * want[i];
        worst = fabs(got[i] - want[i]) <= worst ? worst : fabs(got[i] - want[i]);
        expect_that(isfinite(got[i]), "%s: element %lld is not finite", what, (long long)i);
    }
    expect_that(worst <= 3e-5 * sqrt(squares / (double)count), "%s is off by %g", what, worst);
}

/* All but the first few pixels of each sample. */
static nn_tensor *mostly_zeros(nn_tensor *map, float kept) {
    nn_tensor *pixels =
        nn_reshape(map, CAIRN_SHAPE(nn_dim(map, NN_BATCH), nn_dim(map, NN_ROWS) * nn_dim(map, NN_COLUMNS),
                                    nn_dim(map, NN_CHANNELS)));
    return nn_reshape(nn_clear_padding(pixels, nn_fill(map->graph, CAIRN_SHAPE(nn_dim(map, NN_BATCH)), kept)),
                      map->shape);
}

static void check(cairn_test *test, conv_case c, float gradient_pixels) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_weight(rig, c.batch, c.height, c.width, c.in);
    nn_tensor *weight = rig_weight(rig, c.out, c.in, c.kernel, c.kernel);
    nn_tensor *y = nn_convolve(x, weight, NULL, c.stride, c.pad),
              *dy = mostly_zeros(rig_noise(rig, y->shape, 1), gradient_pixels);
    const float *values[] = {rig_run(rig, x, false), rig_run(rig, weight, false), rig_run(rig, dy, false)};
    exact e = {CAIRN_NEW(&test->arena, double, nn_count(y)), CAIRN_NEW(&test->arena, double, nn_count(x)),
               CAIRN_NEW(&test->arena, double, nn_count(weight))};
    int64_t rows = nn_dim(y, NN_ROWS), columns = nn_dim(y, NN_COLUMNS);
    for (int64_t pixel = 0; pixel < c.batch * rows * columns; pixel++)
        add_pixel(c, values, &e, (int64_t[]){pixel / (rows * columns), pixel / columns % rows, pixel % columns}, pixel);

    for (int threads = 1; threads <= 3; threads++) {
        cairn_cpu_start(threads);
        expect_near_all("the result", rig_run(rig, y, true), e.y, nn_count(y));
        const float *gradients = rig_gradients(rig, y, dy, true);
        expect_near_all("dx", gradients + cairn_param_of(x)->offset, e.dx, nn_count(x));
        expect_near_all("dweight", gradients + cairn_param_of(weight)->offset, e.dweight, nn_count(weight));
    }
    cairn_cpu_start(1);
    rig_end(rig);
}

TEST(every_pass_matches_a_plain_loop_on_any_number_of_threads) {
    static const conv_case cases[] = {
        {2, 21, 30, 19, 35, 3, 1, 1},   {3, 9, 7, 33, 2, 3, 1, 0},   {1, 5, 6, 1, 70, 3, 1, 2},
        {140, 1, 1, 177, 170, 3, 1, 1}, {2, 23, 18, 3, 50, 7, 1, 3}, {2, 17, 30, 21, 17, 3, 2, 1},
        {1, 2, 3, 3, 5, 8, 4, 3},       {1, 3, 1, 18, 4, 3, 2, 2},   {2, 15, 13, 259, 21, 1, 1, 0},
        {1, 3, 5, 7, 515, 1, 1, 0},
    };
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        check(test, cases[i], INFINITY);
}

TEST(so_does_a_strided_1x1_convolution_of_a_few_channels) {
    for (int in = 48; in > 0; in -= 4) {
        check(test, (conv_case){4, 32, 32, in, 16, 1, 2, 0}, INFINITY);
        check(test, (conv_case){3, 9, 14, in + 1, 5, 1, 3, 0}, INFINITY);
    }
}

TEST(skipping_the_zeros_of_a_sparse_gradient_changes_no_result) {
    static const conv_case cases[] = {{2, 21, 30, 17, 19, 3, 1, 1}, {2, 15, 13, 5, 257, 1, 1, 0}};
    for (int i = 0; i < 2 * CAIRN_COUNT(cases); i++)
        check(test, cases[i / 2], i % 2 ? 0 : 100);
}

TEST(a_skipped_pixel_still_gets_its_bias_sum_and_activation) {
    for (int kernel = 1; kernel <= 3; kernel += 2) {
        test_rig *rig = rig_start(test);
        int64_t out = kernel == 1 ? 257 : 17;
        nn_tensor *x = mostly_zeros(rig_noise(rig, CAIRN_SHAPE(1, 13, 5, 3), 1), 2), *bias = rig_weight(rig, out);
        nn_tensor *y = nn_convolve(x, rig_weight(rig, out, 3, kernel, kernel), bias, 1, kernel / 2),
                  *sum = rig_noise(rig, y->shape, 1);
        nn_tensor *wanted = nn_relu(nn_axis_affine(sum, NN_CHANNELS, nn_fill(rig->graph, bias->shape, 1), bias));
        expect_array(rig, nn_slice(nn_relu(nn_add(y, sum)), NN_ROWS, 2, 11),
                     rig_values(rig, nn_slice(wanted, NN_ROWS, 2, 11)), out * 11 * 5);
        rig_end(rig);
    }
}

static bool has_tiled_kernels(void) {
    return test_backend()->on_host && cairn_cpu_isa() != CAIRN_PLAIN_ISA;
}

TEST(a_recurrent_layer_needs_no_copy_mirror_or_sum_of_its_own) {
    test_rig *rig = rig_start(test);
    nn_tensor *h = rig_weight(rig, 1, 5, 6, 17), *a = rig_weight(rig, 1, 5, 6, 3), *b = rig_weight(rig, 1, 5, 6, 9);
    nn_tensor *weight = nn_scale(rig_weight(rig, 17, 29, 3, 3), 0.1F);
    for (int i = 0; i < 3; i++)
        h = nn_tanh(nn_convolve(nn_cat(NN_CHANNELS, a, h, b), weight, NULL, 1, 1));
    cairn_program program = rig_program(rig, h, rig_noise(rig, h->shape, 1));
    int extra =
        count_ops(&program, "cat") + count_ops(&program, "conv_mirror") + count_ops(&program, "conv_add_packed");
    assert_int_equal(extra, has_tiled_kernels() ? 0 : 6);
    rig_values(rig, h);
    expect_gradients_match_differences(rig, h);
    rig_end(rig);
}

TEST(more_parts_than_a_convolution_takes_are_joined_first) {
    test_rig *rig = rig_start(test);
    nn_tensor *a = rig_weight(rig, 1, 3, 5, 5), *b = rig_weight(rig, 1, 3, 5, 4);
    nn_tensor *four =
        nn_convolve(nn_cat(NN_CHANNELS, a, b, b, a), nn_scale(rig_weight(rig, 5, 18, 3, 3), 0.2F), NULL, 1, 1);
    nn_tensor *y = nn_convolve(nn_cat(NN_CHANNELS, four, b), nn_scale(rig_weight(rig, 4, 9, 3, 3), 0.2F), NULL, 2, 1);
    rig_values(rig, y);
    expect_gradients_match_differences(rig, y);
    rig_end(rig);
}

TEST(the_gradient_of_an_input_passes_its_relu_in_the_same_op) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = nn_relu(rig_weight(rig, 1, 5, 7, 19));
    nn_tensor *y = nn_add(nn_convolve(x, nn_scale(rig_weight(rig, 19, 19, 3, 3), 0.1F), NULL, 1, 1), x);
    cairn_program program = rig_program(rig, y, rig_noise(rig, y->shape, 1));
    assert_int_equal(count_ops(&program, "relu_grad"), !has_tiled_kernels());
    expect_gradients_match_differences(rig, y);
    rig_end(rig);
}

enum { GUARD_BYTES = 4096, GUARD = 0xFF /* in all its bytes, a float is NaN */ };

static size_t with_guard(size_t bytes) {
    return roundup(bytes, CAIRN_BUFFER_ALIGNMENT) + GUARD_BYTES;
}

/* A sanitizer cannot see inside the workspace, so each buffer gets a place of its own, between guards. */
static char *guarded_workspace(cairn_test *test, cairn_plan *plan) {
    size_t bytes = GUARD_BYTES;
    for (int i = 0; i < plan->buffers.count; i++) {
        plan->buffers.at[i].offset = bytes;
        bytes += with_guard(plan->buffers.at[i].bytes);
    }
    char *workspace = cairn_arena_buffer(&test->arena, bytes, &test->error);
    expect_ok(test, workspace);
    return memset(workspace, GUARD, bytes);
}

static void expect_whole_guards(const cairn_plan *plan, const char *workspace) {
    for (int i = 0; i < plan->buffers.count; i++) {
        const cairn_buffer *buffer = &plan->buffers.at[i];
        for (size_t at = buffer->bytes; at < with_guard(buffer->bytes); at++)
            expect_that(workspace[buffer->offset + at] == (char)GUARD, "%s's buffer of %zu bytes was written at %zu",
                        plan->program.order.at[buffer->first]->op->name, buffer->bytes, at);
    }
}

static int between(cairn_random *random, int least, int most) {
    return least + (int)cairn_random_below(random, most - least + 1);
}

static nn_tensor *random_filter(test_rig *rig, int64_t out, int64_t in, int kernel) {
    return nn_scale(rig_weight(rig, out, in, kernel, kernel), 1 / sqrtf((float)(in * kernel * kernel)));
}

/* Two turns of a cell give parts, a residual, a gate and a running sum. Wide 1x1 layers may follow, and then any
 * other convolution. */
static nn_tensor *random_layers(test_rig *rig, cairn_random *random) {
    int64_t batch = between(random, 1, 3), height = between(random, 1, 20), width = between(random, 1, 20);
    nn_tensor *parts[CAIRN_MAX_INPUTS] = {0};
    int count = between(random, 1, 4), state = between(random, 0, count - 1);
    for (int i = 0; i < count; i++)
        parts[i] = nn_relu(rig_weight(rig, batch, height, width, between(random, 1, 35)));
    int64_t channels = nn_dim(parts[state], NN_CHANNELS);
    nn_tensor *weight = random_filter(rig, channels, nn_dim(nn_cat_all(NN_CHANNELS, parts), NN_CHANNELS), 3);
    nn_tensor *bias = rig_weight(rig, channels);
    for (int turn = 0; turn < 2; turn++)
        parts[state] = nn_tanh(nn_add(nn_convolve(nn_cat_all(NN_CHANNELS, parts), weight, bias, 1, 1), parts[state]));
    if (!between(random, 0, 2)) {
        nn_tensor *wide =
            nn_relu(nn_convolve(parts[state], random_filter(rig, between(random, 256, 300), channels, 1), NULL, 1, 0));
        parts[state] = nn_convolve(wide, random_filter(rig, channels, nn_dim(wide, NN_CHANNELS), 1), bias, 1, 0);
    }
    int kernel = between(random, 0, 1) ? 3 : between(random, 2, 5), stride = between(random, 1, 2);
    int pad = between(random, (int)MAX(kernel - MIN(height, width) + 1, 0) / 2, kernel - 1);
    return nn_convolve(parts[state], random_filter(rig, between(random, 1, 70), channels, kernel), NULL, stride, pad);
}

static void expect_like_plain(const float *got, const float *plain, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        expect_near(got[i], plain[i], 1e-4 * fmaxf(1, fabsf(plain[i])));
}

/* Plans and runs on random numbers of threads. */
static void expect_guarded_run(test_rig *rig, cairn_program program, const float *want, cairn_random *random) {
    cairn_test *test = rig->test;
    cairn_cpu_start(between(random, 1, 3));
    cairn_plan *plan = cairn_plan_create(program, CAIRN_REUSE_MEMORY, &test->error);
    expect_ok(test, plan);
    cairn_replay replay = {guarded_workspace(test, plan), .batch = &rig->batch};
    cairn_cpu_start(between(random, 1, 3));
    expect_ok(test, cairn_plan_replay(plan, &replay, &test->error));
    cairn_cpu_start(1);

    expect_whole_guards(plan, replay.workspace);
    expect_like_plain(cairn_plan_result(plan, &replay, 0), want, nn_count(program.goals.at[0].tensor));
    cairn_plan_release(plan);
}

static void try_random_layers(cairn_test *test, cairn_random random) {
    test_rig *rig = rig_start(test);
    nn_tensor *y = random_layers(rig, &random), *dy = rig_noise(rig, y->shape, 1);
    const float *values = rig_run(rig, y, false), *gradients = rig_gradients(rig, y, dy, false);
    expect_guarded_run(rig, rig_program(rig, y, dy), values, &random);
    expect_like_plain(rig->params.device_gradients, gradients, rig->params.size);
    rig_end(rig);
}

TEST(lowered_layers_stay_in_their_buffers_on_other_threads_than_they_were_planned_for) {
    if (!has_tiled_kernels())
        skip();
    for (uint64_t seed = 0; seed < 40; seed++)
        try_random_layers(test, cairn_random_named(seed, "layers"));
}

static nn_tensor *fixed_linear(test_rig *rig, nn_tensor *x, int64_t out) {
    int64_t in = nn_dim(x, NN_CHANNELS);
    return nn_convolve(x, rig_noise(rig, CAIRN_SHAPE(out, in, 1, 1), 2 / sqrt((double)in)),
                       rig_noise(rig, CAIRN_SHAPE(out), 1), 1, 0);
}

TEST(a_frozen_linear_layer_copies_no_weight_and_takes_in_what_follows) {
    static const struct {
        int64_t rows, in, hidden, out;
    } cases[] = {{1, 128, 128, 1}, {7, 144, 1040, 67}, {203, 128, 2064, 17}, {1283, 128, 144, 130}};
    if (!has_tiled_kernels())
        skip();
    cairn_random random = cairn_random_named(0, "linear");
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        test_rig *rig = rig_start(test);
        nn_tensor *x = rig_weight(rig, 1, 1, cases[i].rows, cases[i].in);
        nn_tensor *y = fixed_linear(rig, nn_gelu(fixed_linear(rig, x, cases[i].hidden)), cases[i].out);
        y = nn_axis_affine(y, NN_CHANNELS, rig_noise(rig, CAIRN_SHAPE(cases[i].out), 1), NULL);
        y = nn_relu(nn_add(nn_abs(rig_noise(rig, y->shape, 1)), y));
        cairn_program program = rig_program(rig, y, NULL);
        assert_int_equal(count_ops(&program, "conv_pack") + count_ops(&program, "gelu") + count_ops(&program, "add"),
                         0);
        assert_int_equal(count_ops(&program, "axis_affine"), 1); /* of the bias */
        expect_guarded_run(rig, program, rig_run(rig, y, false), &random);
        rig_end(rig);
    }
}

/* Counts, even of all keys, leave it to the general kernel. */
TEST(attention_in_panels_matches_the_general_kernel) {
    static const struct {
        int64_t queries, keys, width;
        float size; /* of the queries; at 30 a later block of keys may outweigh all before it */
    } cases[] = {{32, 1, 16, 1}, {65, 49, 64, 30}, {131, 203, 48, 3}, {47, 96, 128, 1}};
    if (!has_tiled_kernels())
        skip();
    cairn_random random = cairn_random_named(0, "attention");
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        test_rig *rig = rig_start(test);
        nn_attention_opts opts = {.heads = 3};
        nn_tensor *q = nn_scale(rig_weight(rig, 2, cases[i].queries, 3 * cases[i].width), cases[i].size);
        nn_tensor *k = rig_weight(rig, 2, cases[i].keys, 3 * cases[i].width), *v = rig_weight_of(rig, k->shape);
        nn_tensor *all = nn_fill(rig->graph, CAIRN_SHAPE(2), (float)cases[i].keys);
        const float *want = rig_run(rig, nn_attention(q, k, v, all, opts), false);
        nn_tensor *y = nn_attention(q, k, v, NULL, opts);
        expect(cairn_special_kernel(y->in[0]));
        expect_guarded_run(rig, rig_program(rig, y, NULL), want, &random);
        rig_end(rig);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(every_pass_matches_a_plain_loop_on_any_number_of_threads),
        TEST_CASE(so_does_a_strided_1x1_convolution_of_a_few_channels),
        TEST_CASE(skipping_the_zeros_of_a_sparse_gradient_changes_no_result),
        TEST_CASE(a_skipped_pixel_still_gets_its_bias_sum_and_activation),
        TEST_CASE(a_recurrent_layer_needs_no_copy_mirror_or_sum_of_its_own),
        TEST_CASE(more_parts_than_a_convolution_takes_are_joined_first),
        TEST_CASE(the_gradient_of_an_input_passes_its_relu_in_the_same_op),
        TEST_CASE(lowered_layers_stay_in_their_buffers_on_other_threads_than_they_were_planned_for),
        TEST_CASE(a_frozen_linear_layer_copies_no_weight_and_takes_in_what_follows),
        TEST_CASE(attention_in_panels_matches_the_general_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
