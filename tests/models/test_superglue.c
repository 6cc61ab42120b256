#include "tests/support/network.h"

#include "core/random.h"
#include "models/superglue/superglue.h"
#include "tasks/matching/matching.h"

enum { WIDTH = 16, CAPACITY = 21 };

static const cairn_model *model(void) {
    return test_model("SuperGlue");
}

static superglue_config published(void) {
    superglue_config config = {0};
    cairn_options_preset(model()->component.options, &config);
    return config;
}

static superglue_config small(superglue_norm norm) {
    superglue_config config = published();
    config.descriptor_dim = WIDTH;
    config.keypoint_encoder = (cairn_ints){1, {8}};
    config.GNN_layers.count = 2;
    config.sinkhorn_iterations = 5;
    config.match_threshold = 0;
    config.norm = norm;
    return config;
}

static const float *values_of(cairn_network *network, const char *name) {
    return cairn_network_params(network)->values + network_entry(network, name)->offset;
}

/* Pairs whose real keypoints depend only on their counts. */
typedef struct {
    int count;
    const int (*keypoints)[2];
    int capacity;
    float padding, descriptor_size;
} pairs;

static void fill(float *values, int64_t real, int64_t all, cairn_random *stream, double bound, float padding) {
    for (int64_t i = 0; i < all; i++)
        values[i] = i < real ? (float)cairn_random_uniform(stream, 0, bound) : padding;
}

/* Every third keypoint matches its namesake, if there is one. In the padding, the truth claims matches too. */
static void fill_image(const cairn_fields *sample, int image, const int counts[2], pairs p) {
    int32_t *size = cairn_fields_find(sample, image ? "size1" : "size0")->data;
    *(int32_t *)cairn_fields_find(sample, image ? "count1" : "count0")->data = counts[image];
    size[0] = 100 + counts[0];
    size[1] = 120 - counts[1];
    cairn_matching_side side = cairn_matching_view(sample, NULL).side[image];
    cairn_random stream = cairn_random_named((uint64_t)counts[image], image ? "second" : "first");
    int64_t real = side.count, all = side.capacity;
    fill(side.keypoints, 2 * real, 2 * all, &stream, 100, p.padding);
    fill(side.scores, real, all, &stream, 1, p.padding);
    fill(side.descriptors, WIDTH * real, WIDTH * all, &stream, p.descriptor_size, p.padding);
    for (int i = 0; i < side.capacity; i++)
        side.matches[i] = i >= real ? i % 2 - 1 : (i % 3 == 0 && i < counts[!image] ? i : -1 - (i % 7 == 5));
}

static cairn_fields make_batch(cairn_test *test, pairs p) {
    cairn_fields batch = cairn_batch_shapes(cairn_matching_shapes(p.capacity, WIDTH), p.count);
    expect_ok(test, cairn_fields_allocate(&batch, &test->arena, &test->error));
    for (int i = 0; i < 2 * p.count; i++) {
        cairn_fields sample = cairn_fields_sample(&batch, i / 2);
        fill_image(&sample, i % 2, p.keypoints[i / 2], p);
    }
    return batch;
}

typedef struct {
    double loss_sum, loss_count;
    const float *gradients; /* and the buffers' changes */
    cairn_fields outputs;
} outcome;

static outcome run(cairn_test *test, cairn_network *network, pairs p) {
    cairn_fields batch = make_batch(test, p);
    cairn_result result = network_run(test, network, CAIRN_TRAIN, &batch);
    outcome o = {result.loss_sum, result.loss_count, .gradients = network_gradients(test, network)};
    o.outputs = network_run(test, network, CAIRN_PREDICT, &batch).outputs;
    return o;
}

static const void *output(const outcome *o, int sample, const char *name) {
    cairn_fields fields = cairn_fields_sample(&o->outputs, sample);
    return cairn_fields_find(&fields, name)->data;
}

TEST(both_variants_have_the_published_parameters) {
    superglue_config config = published();
    for (int official = 0; official < 2; official++) {
        cairn_network *network = test_network(test, model(), &config, false);
        const cairn_params *params = cairn_network_params(network);
        assert_int_equal(cairn_params_weight_count(params), official ? 12023297 : 3008833);
        assert_string_equal(cairn_shape_text(cairn_params_find(params, "kenc.encoder.0.weight")->shape).text, "32x3x1");
        assert_int_equal(cairn_params_find(params, "gnn.layers.17.mlp.1.running_var") != NULL, official);
        cairn_network_free(network);
        config.descriptor_dim = 256;
        config.keypoint_encoder = (cairn_ints){4, {32, 64, 128, 256}};
        config.norm = SUPERGLUE_BATCH_NORM;
    }
}

TEST(projections_start_as_copies_and_last_biases_at_zero) {
    superglue_config config = small(SUPERGLUE_INSTANCE_NORM);
    cairn_network *network = test_network(test, model(), &config, true);
    const float *merge = values_of(network, "gnn.layers.1.attn.merge.weight"), zeros[WIDTH] = {0};
    assert_memory_equal(values_of(network, "gnn.layers.1.attn.proj.2.weight"), merge, WIDTH * sizeof zeros);
    assert_memory_not_equal(values_of(network, "gnn.layers.0.attn.proj.2.weight"), merge, sizeof zeros);
    assert_memory_equal(values_of(network, "gnn.layers.1.attn.proj.0.bias"),
                        values_of(network, "gnn.layers.1.attn.merge.bias"), sizeof zeros);
    assert_memory_equal(values_of(network, "gnn.layers.1.mlp.3.bias"), zeros, sizeof zeros);
    assert_memory_equal(values_of(network, "kenc.encoder.3.bias"), zeros, sizeof zeros);
    expect(*values_of(network, "bin_score") == 1 && *values_of(network, "gnn.layers.1.mlp.0.bias") != 0);
    cairn_network_free(network);
}

/* Where a row or column of the padded assignment lies in the smaller one; -1 for padding. */
static int unpadded_place(int index, int count, int capacity) {
    return index == CAPACITY ? capacity : (index < count ? index : -1);
}

static void expect_same_prediction(const outcome *padded, int sample, const outcome *alone, pairs pair) {
    const float *got = output(padded, sample, "log_assignment"), *want = output(alone, 0, "log_assignment");
    for (int at = 0; at < (CAPACITY + 1) * (CAPACITY + 1); at++) {
        int row = unpadded_place(at / (CAPACITY + 1), pair.keypoints[0][0], pair.capacity);
        int column = unpadded_place(at % (CAPACITY + 1), pair.keypoints[0][1], pair.capacity);
        expect_near(got[at], row < 0 || column < 0 ? 0 : want[row * (pair.capacity + 1) + column], 1e-4);
    }
    for (int image = 0; image < 2; image++) {
        const char *name = image ? "matches1" : "matches0";
        const int32_t *matches = output(padded, sample, name), *wanted = output(alone, 0, name);
        for (int i = 0; i < CAPACITY; i++)
            assert_int_equal(matches[i], i < pair.keypoints[0][image] ? wanted[i] : CAIRN_UNMATCHED);
    }
}

static const int mixed[][2] = {{CAPACITY, CAPACITY}, {9, 9}, {5, 17}, {16, 16}};
static const float paddings[] = {0, -1e30F, NAN};

TEST(a_padded_batch_gives_what_its_pairs_give_one_at_a_time) {
    superglue_config config = small(SUPERGLUE_INSTANCE_NORM);
    cairn_network *network = test_network(test, model(), &config, true);
    int64_t size = cairn_network_params(network)->size;
    for (int k = 0; k < CAIRN_COUNT(paddings); k++) {
        outcome padded = run(test, network, (pairs){CAIRN_COUNT(mixed), mixed, CAPACITY, paddings[k], 1});
        float *gradients = CAIRN_NEW(&test->arena, float, size);
        double loss = 0;
        for (int i = 0; i < CAIRN_COUNT(mixed); i++) {
            pairs pair = {1, &mixed[i], mixed[i][1], 0, 1};
            outcome alone = run(test, network, pair);
            expect_same_prediction(&padded, i, &alone, pair);
            loss += alone.loss_sum;
            for (int64_t at = 0; at < size; at++)
                gradients[at] += alone.gradients[at];
        }
        expect(padded.loss_count == CAIRN_COUNT(mixed));
        expect_near(padded.loss_sum / loss, 1, 1e-5);
        expect_near(test_distance(padded.gradients, gradients, size), 0, 1e-4);
    }
    cairn_network_free(network);
}

TEST(more_padding_changes_neither_batch_norm_nor_its_running_statistics) {
    superglue_config config = small(SUPERGLUE_BATCH_NORM);
    cairn_network *network = test_network(test, model(), &config, true);
    const int equal[][2] = {{9, 9}, {9, 9}};
    pairs tight = {CAIRN_COUNT(equal), equal, 9, 0, 1};
    outcome want = run(test, network, tight),
            got = run(test, network, (pairs){CAIRN_COUNT(equal), equal, CAPACITY, NAN, 1});
    expect_near(got.loss_sum / want.loss_sum, 1, 1e-5);
    expect_near(test_distance(got.gradients, want.gradients, cairn_network_params(network)->size), 0, 1e-4);
    expect_same_prediction(&got, 1, &want, tight);
    cairn_network_free(network);
}

TEST(extreme_scores_and_too_few_keypoints_leave_everything_finite) {
    const int few[][2] = {{1, 1}, {0, 6}, {6, 0}, {1, 12}, {12, 12}, {0, 0}};
    for (int variant = 0; variant < 4; variant++) {
        superglue_config config = small(variant % 2 ? SUPERGLUE_BATCH_NORM : SUPERGLUE_INSTANCE_NORM);
        cairn_network *network = test_network(test, model(), &config, true);
        for (int first = 0; first < CAIRN_COUNT(few);
             first += CAIRN_COUNT(few) - 1) { /* all, then only the empty pair */
            int count = CAIRN_COUNT(few) - first;
            outcome o = run(test, network, (pairs){count, few + first, 12, NAN, variant < 2 ? 1 : 1000});
            expect(isfinite(o.loss_sum) && o.loss_count == count - 1);
            expect(variant < 2 || first || o.loss_sum > 200); /* far past where a probability underflows */
            expect_finite(o.gradients, cairn_network_params(network)->size);
            expect_finite(o.outputs.at[0].data, cairn_shape_count(o.outputs.at[0].shape));
        }
        cairn_network_free(network);
    }
}

TEST(a_pairs_loss_is_the_mean_over_its_matches_and_dustbins) {
    superglue_config config = small(SUPERGLUE_INSTANCE_NORM);
    cairn_network *network = test_network(test, model(), &config, true);
    outcome o = run(test, network, (pairs){1, (const int[][2]){{6, 2}}, 6, 0, 1});
    const float(*z)[7] = (const float(*)[7])output(&o, 0, "log_assignment");
    /* The first keypoints match, and the sixth is left out. */
    expect_near(o.loss_sum, -(z[0][0] + z[1][6] + z[2][6] + z[3][6] + z[4][6] + z[6][1]) / 6, 1e-5);
    cairn_network_free(network);
}

TEST(the_loss_follows_its_gradient) {
    for (int norm = 0; norm < 2; norm++) {
        superglue_config config = small((superglue_norm)norm);
        cairn_network *network = test_network(test, model(), &config, true);
        cairn_fields batch = make_batch(test, (pairs){CAIRN_COUNT(mixed), mixed, CAPACITY, 0, 1});
        expect_loss_follows_gradient(test, network, &batch, 2e-3);
        cairn_network_free(network);
    }
}

TEST(mixed_precision_follows_float32_and_keeps_it_for_the_assignment) {
    superglue_config config = small(SUPERGLUE_INSTANCE_NORM);
    pairs p = {CAIRN_COUNT(mixed), mixed, CAPACITY, NAN, 1};
    cairn_network *wide = test_network(test, model(), &config, true);
    outcome want = run(test, wide, p);
    const cairn_dtype precisions[] = {CAIRN_BF16, CAIRN_F16};
    for (int i = 0; i < CAIRN_COUNT(precisions); i++) {
        cairn_network *narrow = cairn_network_create(model(), &config, test_backend(), precisions[i], &test->error);
        expect_ok(test, narrow && cairn_params_initialise(cairn_network_params(narrow), 7, &test->error));
        outcome got = run(test, narrow, p);
        expect(got.loss_sum != want.loss_sum);
        expect_near(got.loss_sum / want.loss_sum, 1, 1e-2);
        expect_near(test_distance(got.gradients, want.gradients, cairn_network_params(wide)->size), 0, 0.15);
        cairn_network_free(narrow);
    }
    cairn_network_free(wide);
    cairn_fields batch = make_batch(test, p);
    expect_op_formats(test, model(), &config, &batch,
                      (test_op_formats){.narrow = (const char *[]){"conv", "attention", NULL},
                                        .wide = (const char *[]){"matmul", "sinkhorn_iterate", "sinkhorn",
                                                                 "sinkhorn_grad", "divide", NULL}});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(both_variants_have_the_published_parameters),
        TEST_CASE(projections_start_as_copies_and_last_biases_at_zero),
        TEST_CASE(a_padded_batch_gives_what_its_pairs_give_one_at_a_time),
        TEST_CASE(more_padding_changes_neither_batch_norm_nor_its_running_statistics),
        TEST_CASE(extreme_scores_and_too_few_keypoints_leave_everything_finite),
        TEST_CASE(a_pairs_loss_is_the_mean_over_its_matches_and_dustbins),
        TEST_CASE(the_loss_follows_its_gradient),
        TEST_CASE(mixed_precision_follows_float32_and_keeps_it_for_the_assignment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
