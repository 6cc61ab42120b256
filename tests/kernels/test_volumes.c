/* Permutations, 3-D convolutions, bilinear reads and probabilities. */
#include "tests/support/rig.h"

#include <math.h>

TEST(permuting_orders_and_reverses_axes) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = nn_reshape(rig_vector(rig, 1, 2, 3, 4, 5, 6), CAIRN_SHAPE(2, 3));
    nn_tensor *turned = nn_permute(x, "rc", "Cr"), *large = nn_permute(rig_weight(rig, 19, 3, 2, 17), "abcd", "cDbA");
    expect(cairn_shape_equal(large->shape, CAIRN_SHAPE(2, 17, 3, 19)));
    expect_values(rig, turned, 3, 6, 2, 5, 1, 4);
    expect_gradients_match_differences(rig, large);
    rig_end(rig);
}

typedef struct {
    int kernel, stride, pad; /* with a stride, it is transposed */
} volume_conv;

enum { SAMPLES = 2, IN = 3, OUT = 5 };

/* The voxel of `to` that a tap links with this one of `from`, or -1. */
static int64_t linked_voxel(const nn_tensor *from, const nn_tensor *to, int64_t voxel, int tap, volume_conv c) {
    int64_t linked = 0, step = 1;
    for (int axis = 3; axis > 0; axis--) {
        int64_t place = voxel % nn_dim(from, axis) * (c.stride ? c.stride : 1) + tap % c.kernel - c.pad;
        if (place < 0 || place >= nn_dim(to, axis))
            return -1;
        linked += place * step;
        step *= nn_dim(to, axis);
        voxel /= nn_dim(from, axis);
        tap /= c.kernel;
    }
    return voxel * step + linked;
}

static void expect_plain_sums(cairn_test *test, volume_conv c) {
    test_rig *rig = rig_start(test);
    int k = c.kernel, taps = k * k * k;
    nn_tensor *x = rig_weight(rig, SAMPLES, 4, 3, 5, IN);
    nn_tensor *weight = c.stride ? rig_weight(rig, IN, OUT, k, k, k) : rig_weight(rig, OUT, IN, k, k, k);
    nn_tensor *y = c.stride ? nn_convolve_transposed_3d(x, weight, c.stride, c.pad) : nn_convolve_3d(x, weight, c.pad);
    assert_int_equal(nn_dim(y, 1), c.stride ? 3 * c.stride + k - 2 * c.pad : 5 + 2 * c.pad - k);
    const float *xs = rig_values(rig, x), *ws = rig_values(rig, weight), *got = rig_values(rig, y);
    double *want = CAIRN_NEW(&test->arena, double, nn_count(y));
    const nn_tensor *from = c.stride ? x : y, *to = c.stride ? y : x;
    for (int64_t voxel = 0; voxel < nn_count(from) / nn_dim(from, -1); voxel++)
        for (int tap = 0; tap < taps; tap++) {
            int64_t other = linked_voxel(from, to, voxel, tap, c);
            for (int64_t pair = 0; other >= 0 && pair < (int64_t)IN * OUT; pair++) {
                int64_t in = c.stride ? voxel * IN + pair / OUT : other * IN + pair % IN;
                want[c.stride ? other * OUT + pair % OUT : voxel * OUT + pair / IN] += xs[in] * ws[pair * taps + tap];
            }
        }
    for (int64_t i = 0; i < nn_count(y); i++)
        expect_that(fabs(got[i] - want[i]) < 1e-4, "kernel %d gives %g, not %g", k, got[i], want[i]);
    rig_end(rig);
}

TEST(volumes_are_convolved_as_by_plain_sums) {
    static const volume_conv cases[] = {{1, 0, 0}, {2, 0, 1}, {2, 0, 0}, {3, 0, 0}, {6, 2, 1}, {3, 3, 0}};
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        expect_plain_sums(test, cases[i]);
}

TEST(volume_convolutions_have_their_gradients) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = nn_convolve_transposed_3d(rig_weight(rig, 2, 2, 1, 3, 3), rig_weight(rig, 3, 2, 6, 6, 6), 2, 1);
    expect_gradients_match_differences(rig, nn_convolve_3d(nn_scale(x, 0.1F), rig_weight(rig, 3, 2, 3, 3, 3), 0));
    rig_end(rig);
}

TEST(a_weight_that_does_not_suit_the_volume_is_refused) {
    test_rig *rig = rig_start(test);
    nn_convolve_transposed_3d(rig_weight(rig, 1, 2, 2, 2, 3), rig_weight(rig, 3, 2, 3, 3, 3), 2, 0);
    expect(strstr(rig->graph->error.message, "does not suit the volume"));
    rig_end(rig);
}

TEST(a_read_blends_its_own_group_and_is_zero_outside) {
    test_rig *rig = rig_start(test);
    nn_tensor *map = nn_reshape(rig_vector(rig, 1, 10, 2, 20, 3, 30, 4, 40), CAIRN_SHAPE(1, 2, 2, 2));
    cairn_shape points = CAIRN_SHAPE(1, 1, 2, 4);
    nn_tensor *columns = rig_input(rig, points, (float[]){1, 0.5F, -0.5F, 1e30F, 0.25F, 1.5F, 0, -INFINITY});
    nn_tensor *rows = rig_input(rig, points, (float[]){0, 0.5F, 1, 0, 1, 1.5F, -1, 0});
    expect_values(rig, nn_read_bilinear(map, columns, rows), 2, 2.5F, 1.5F, 0, 32.5F, 10, 0, 0);
    rig_end(rig);
}

/* Places from -2 to 4, none so near a whole number that a difference would cross a kink. */
static nn_tensor *places(test_rig *rig, cairn_shape shape, int stride) {
    float *cells = CAIRN_NEW(&rig->test->arena, float, cairn_shape_count(shape));
    for (int i = 0; i < cairn_shape_count(shape); i++)
        cells[i] = (float)(i / stride % 6) - 1.5F;
    return nn_add(rig_input(rig, shape, cells), nn_scale(rig_weight_of(rig, shape), 0.4F));
}

TEST(a_read_has_gradients_for_the_map_and_the_place) {
    test_rig *rig = rig_start(test);
    cairn_shape points = CAIRN_SHAPE(2, 3, 2, 7);
    nn_tensor *map = rig_weight(rig, 2, 3, 3, 38), *columns = places(rig, points, 1);
    expect_gradients_match_differences(rig, nn_read_bilinear(map, columns, places(rig, points, 5)));
    rig_end(rig);
}

TEST(softmax_and_cross_entropy_have_their_values_and_gradients) {
    test_rig *rig = rig_start(test);
    nn_tensor *weights = nn_softmax(rig_vector(rig, 1000, 1000, -INFINITY, 1000, 1000));
    nn_tensor *costs = nn_binary_cross_entropy(rig_vector(rig, 0.5F, 0, 1, 1, 0.75F), rig_vector(rig, 1, 1, 0, 1, 0));
    nn_tensor *p = nn_softmax(nn_exp(nn_scale(rig_weight(rig, 3, 19), 0.5F)));
    nn_tensor *loss = nn_binary_cross_entropy(p, nn_below(rig_noise(rig, p->shape, 1), 0));
    expect_values(rig, weights, 0.25F, 0.25F, 0, 0.25F, 0.25F);
    expect_values(rig, costs, logf(2), 100, 100, 0, logf(4));
    expect_gradients_match_differences(rig, loss);
    rig_end(rig);
}

TEST(sines_and_logits_match_the_c_library) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_noise(rig, CAIRN_SHAPE(1001), 1.5), *sine = nn_sine(x), *logit = nn_logit(x, 0.001F);
    const float *xs = rig_values(rig, x), *sines = rig_values(rig, sine), *logits = rig_values(rig, logit);
    for (int i = 0; i < nn_count(x); i++) {
        double n = fmin(fmax(xs[i], 0), 1);
        expect(fabs(sines[i] - sin(2 * M_PI * xs[i])) < 3e-7);
        expect(fabs(logits[i] - log(fmax(n, 0.001) / fmax(1 - n, 0.001))) < 1e-6);
    }
    rig_end(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(permuting_orders_and_reverses_axes),
        TEST_CASE(volumes_are_convolved_as_by_plain_sums),
        TEST_CASE(volume_convolutions_have_their_gradients),
        TEST_CASE(a_weight_that_does_not_suit_the_volume_is_refused),
        TEST_CASE(a_read_blends_its_own_group_and_is_zero_outside),
        TEST_CASE(a_read_has_gradients_for_the_map_and_the_place),
        TEST_CASE(softmax_and_cross_entropy_have_their_values_and_gradients),
        TEST_CASE(sines_and_logits_match_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
