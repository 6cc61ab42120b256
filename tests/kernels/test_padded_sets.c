#include "tests/support/rig.h"

TEST(clearing_padding_drops_even_what_is_not_finite) {
    test_rig *rig = rig_start(test);
    nn_tensor *w = rig_weight(rig, 3, 5, 19);
    nn_tensor *x = rig_input(rig, CAIRN_SHAPE(4, 2), (float[]){1, NAN, INFINITY, 4, 5, 6, 7, 8});
    expect_values(rig, nn_clear_padding(x, rig_vector(rig, 1, 0, 99, -3)), 1, 0, 0, 0, 5, 6, 0, 0);
    expect_gradients_match_differences(rig, nn_clear_padding(w, rig_vector(rig, 5, 0, 2)));
    rig_end(rig);
}

TEST(norms_take_their_statistics_from_real_members) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_input(rig, CAIRN_SHAPE(3, 3, 1), (float[]){1, 7, NAN, NAN, NAN, NAN, 7, 1, 1e30F});
    nn_tensor *counts = rig_vector(rig, 2, 0, 2);
    expect_values(rig, nn_standardise_padded(x, counts, 1, 16), -0.6F, 0.6F, 0, 0, 0, 0, 0.6F, -0.6F, 0);
    nn_batch_statistics batch = nn_standardise_batch(x, rig_vector(rig, 2, 0, 1), 1);
    expect_values(rig, batch.result, -4.0F / 3, 2.0F / 3, 0, 0, 0, 0, 2.0F / 3, 0, 0);
    expect_values(rig, nn_cat(0, batch.mean, batch.variance, batch.count), 5, 8, 3);
    rig_end(rig);
}

TEST(padded_norms_match_differences) {
    for (int whole_batch = 0; whole_batch < 2; whole_batch++) {
        test_rig *rig = rig_start(test);
        nn_tensor *x = rig_weight(rig, 4, 37, 19), *counts = rig_vector(rig, 37, 0, 33, 1);
        nn_tensor *y =
            whole_batch ? nn_standardise_batch(x, counts, 1e-2F).result : nn_standardise_padded(x, counts, 19, 1e-2F);
        expect_gradients_match_differences(rig, y);
        rig_end(rig);
    }
}

enum { MOST = 40 };

/* Scales each line to a sum of 1, and the dustbin's to the number of others. */
static void balance(double *p, int lines, int line_step, int others, int other_step) {
    for (int line = 0; line <= lines; line++) {
        double sum = 0;
        for (int k = 0; k <= others; k++)
            sum += p[line * line_step + k * other_step];
        for (int k = 0; k <= others; k++)
            p[line * line_step + k * other_step] *= (line < lines ? 1 : others) / sum;
    }
}

/* Plain Sinkhorn on probabilities, for m x n real scores in rows of `columns`. It writes the real part of z. */
static void transport(const float *scores, double dustbin, int m, int n, int rows, int columns, int iterations,
                      float *z) {
    double p[MOST * MOST] = {0};
    for (int i = 0; i <= m; i++)
        for (int j = 0; j <= n; j++)
            p[i * MOST + j] = exp(i < m && j < n ? scores[i * columns + j] : dustbin);
    for (int i = 0; i < iterations; i++) {
        balance(p, m, MOST, n, 1);
        balance(p, n, 1, m, MOST);
    }
    for (int i = 0; i <= m; i++)
        for (int j = 0; j <= n; j++)
            z[(i < m ? i : rows) * (columns + 1) + (j < n ? j : columns)] = (float)log(p[i * MOST + j]);
}

TEST(sinkhorn_follows_its_formula_and_matches_differences) {
    enum { SAMPLES = 3, ROWS = 17, COLUMNS = 35 };
    const float m[SAMPLES] = {ROWS, 1, 15}, n[SAMPLES] = {COLUMNS, 16, 1};
    for (int iterations = 1; iterations < 10; iterations += 4) {
        test_rig *rig = rig_start(test);
        nn_tensor *scores = nn_scale(rig_weight(rig, SAMPLES, ROWS, COLUMNS), 3), *dustbin = rig_weight(rig, 1);
        nn_tensor *counts[] = {rig_input(rig, CAIRN_SHAPE(SAMPLES), m), rig_input(rig, CAIRN_SHAPE(SAMPLES), n)};
        nn_tensor *z = nn_log_sinkhorn(scores, dustbin, counts, iterations);
        const float *values = rig_values(rig, scores);
        float *want = CAIRN_NEW(&test->arena, float, nn_count(z));
        for (int64_t s = 0; s < SAMPLES; s++)
            transport(values + s * ROWS * COLUMNS, *rig_values(rig, dustbin), (int)m[s], (int)n[s], ROWS, COLUMNS,
                      iterations, want + s * (ROWS + 1) * (COLUMNS + 1));
        expect_array(rig, z, want, nn_count(z));
        expect_gradients_match_differences(rig, nn_scale(z, 0.5F));
        rig_end(rig);
    }
}

TEST(sinkhorn_stays_finite_at_extreme_scores_and_on_empty_sets) {
    const float sizes[] = {1, 300, 1e6F, 1e30F};
    for (int i = 0; i < CAIRN_COUNT(sizes); i++) {
        test_rig *rig = rig_start(test);
        nn_tensor *counts[] = {rig_vector(rig, 5, 0, 3, 0), rig_vector(rig, 7, 4, 0, 0)};
        nn_tensor *z = nn_log_sinkhorn(nn_scale(rig_weight(rig, 4, 5, 7), sizes[i]), rig_weight(rig, 1), counts, 20);
        expect_finite(rig_values(rig, z), nn_count(z));
        expect_finite(rig_gradients(rig, z, rig_noise(rig, z->shape, 1), true), rig->params.size);
        rig_end(rig);
    }
}

TEST(beside_an_empty_set_every_member_goes_to_the_dustbin) {
    test_rig *rig = rig_start(test);
    nn_tensor *counts[] = {rig_vector(rig, 0), rig_vector(rig, 2)};
    nn_tensor *z =
        nn_log_sinkhorn(rig_input(rig, CAIRN_SHAPE(1, 1, 2), (float[]){NAN, NAN}), rig_vector(rig, 1), counts, 3);
    expect_values(rig, nn_slice(z, 2, 0, 2), 0, 0, 0, 0);
    rig_end(rig);
}

TEST(more_iterations_store_no_more_matrices) {
    const int64_t length = 1000;
    test_rig *rig = rig_start(test);
    nn_tensor *z = nn_log_sinkhorn(rig_weight(rig, 1, length, length), rig_weight(rig, 1), (nn_tensor *[2]){0}, 100);
    cairn_plan *plan =
        cairn_plan_create(rig_program(rig, z, rig_noise(rig, z->shape, 1)), CAIRN_REUSE_MEMORY, &test->error);
    expect_ok(test, plan);
    expect(plan->workspace_bytes < 10 * (size_t)(length * length) * sizeof(float));
    cairn_plan_release(plan);
    rig_end(rig);
}

TEST(matches_are_mutual_and_above_the_threshold) {
    test_rig *rig = rig_start(test);
    float p[] = {0.1F, 0.7F, 0.1F,  1, 0.9F, /* matches column 1 */
                 0.1F, 0.7F, 0.1F,  1, 0.9F, /* ties with the first row, which wins */
                 0.1F, 0.1F, 0.15F, 1, 0.9F, /* mutual, but unlikely */
                 1,    1,    1,     1, 1,    /* padding, as is column 3 */
                 0.9F, 0.9F, 0.9F,  1, 0.9F};
    for (int i = 0; i < CAIRN_COUNT(p); i++)
        p[i] = logf(p[i]);
    nn_tensor *z = rig_input(rig, CAIRN_SHAPE(1, 5, 5), p), *counts[] = {rig_vector(rig, 3), rig_vector(rig, 3)};
    nn_matches first = nn_mutual_matches(z, counts, 0, 0.2F), second = nn_mutual_matches(z, counts, 1, 0.1F);
    expect_values(rig, first.partners, 1, -1, -1, -1);
    expect_values(rig, first.scores, 0.7F, 0, 0.15F, 0);
    expect_values(rig, second.partners, -1, 0, 2, -1);
    expect_values(rig, second.scores, 0, 0.7F, 0.15F, 0);
    rig_end(rig);
}

TEST(the_true_assignment_leaves_out_padding_and_ignored_members) {
    test_rig *rig = rig_start(test);
    nn_tensor *partners[] = {rig_input(rig, CAIRN_SHAPE(1, 4), (float[]){1, -1, -2, -1}),
                             rig_input(rig, CAIRN_SHAPE(1, 3), (float[]){-1, 0, -1})};
    expect_values(rig, nn_true_assignment(partners, (nn_tensor *[]){rig_vector(rig, 3), rig_vector(rig, 2)}), //
                  0, 1, 0, 0,                                                                                 //
                  0, 0, 0, 1,                                                                                 //
                  0, 0, 0, 0,                                                                                 //
                  0, 0, 0, 0,                                                                                 //
                  1, 0, 0, 0);
    rig_end(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(clearing_padding_drops_even_what_is_not_finite),
        TEST_CASE(norms_take_their_statistics_from_real_members),
        TEST_CASE(padded_norms_match_differences),
        TEST_CASE(sinkhorn_follows_its_formula_and_matches_differences),
        TEST_CASE(sinkhorn_stays_finite_at_extreme_scores_and_on_empty_sets),
        TEST_CASE(beside_an_empty_set_every_member_goes_to_the_dustbin),
        TEST_CASE(more_iterations_store_no_more_matrices),
        TEST_CASE(matches_are_mutual_and_above_the_threshold),
        TEST_CASE(the_true_assignment_leaves_out_padding_and_ignored_members),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
