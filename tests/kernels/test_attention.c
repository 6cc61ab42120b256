#include "tests/support/rig.h"

#include "models/blocks/layers.h"

typedef struct {
    int64_t samples, queries, keys, width, value_width; /* the widths are a head's */
    nn_attention_opts opts;
    const float *counts;
} attention_case;

/* The last two take several blocks: of queries, and of matrices. */
static const attention_case cases[] = {
    {1, 1, 1, 1, 1, {1, false}, NULL},
    {2, 5, 19, 3, 2, {1, false}, NULL},
    {4, 7, 37, 17, 17, {4, true}, (const float[]){37, 16, 1, 0}},
    {2, 3, 33, 18, 5, {3, false}, (const float[]){20, 33}},
    {1, 151, 1500, 2, 2, {1, false}, (const float[]){1499}},
    {5, 130, 200, 1, 1, {3, true}, (const float[]){200, 3, 100, 17, 199}},
};

typedef struct {
    nn_tensor *q, *k, *v, *y;
} operands;

static operands record_case(test_rig *rig, const attention_case *c) {
    operands t = {.q = rig_weight(rig, c->samples, c->queries, c->opts.heads * c->width)};
    t.k = rig_weight(rig, c->samples, c->keys, c->opts.heads * c->width);
    t.v = rig_weight(rig, c->samples, c->keys, c->opts.heads * c->value_width);
    t.y = nn_attention(t.q, t.k, t.v, c->counts ? rig_input(rig, CAIRN_SHAPE(c->samples), c->counts) : NULL, c->opts);
    return t;
}

static int64_t place(const attention_case *c, int64_t token, int64_t width, int64_t head, int64_t channel) {
    return token * c->opts.heads * width +
           (c->opts.interleaved ? channel * c->opts.heads + head : head * width + channel);
}

static void attend(const attention_case *c, const float *const qkv[3], int64_t query, int64_t head, float *y) {
    int64_t sample = query / c->queries, keys = c->counts ? (int64_t)c->counts[sample] : c->keys;
    for (int64_t out = 0; keys && out < c->value_width; out++) {
        double sum = 0, total = 0;
        for (int64_t key = sample * c->keys; key < sample * c->keys + keys; key++) {
            double score = 0;
            for (int64_t i = 0; i < c->width; i++)
                score += (double)qkv[0][place(c, query, c->width, head, i)] * qkv[1][place(c, key, c->width, head, i)];
            double weight = exp(score / sqrt((double)c->width));
            total += weight;
            sum += weight * qkv[2][place(c, key, c->value_width, head, out)];
        }
        y[place(c, query, c->value_width, head, out)] = (float)(sum / total);
    }
}

TEST(attention_follows_its_formula_and_matches_differences) {
    for (const attention_case *c = cases; c < cases + CAIRN_COUNT(cases); c++) {
        test_rig *rig = rig_start(test);
        operands t = record_case(rig, c);
        const float *qkv[] = {rig_values(rig, t.q), rig_values(rig, t.k), rig_values(rig, t.v)};
        float *want = CAIRN_NEW(&test->arena, float, nn_count(t.y));
        for (int64_t i = 0; i < c->samples * c->queries * c->opts.heads; i++)
            attend(c, qkv, i / c->opts.heads, i % c->opts.heads, want);
        expect_array(rig, t.y, want, nn_count(t.y));
        expect_gradients_match_differences(rig, t.y);
        rig_end(rig);
    }
}

TEST(huge_scores_pick_one_key) {
    test_rig *rig = rig_start(test);
    nn_tensor *q = rig_input(rig, CAIRN_SHAPE(1, 2, 1), (float[]){1e15F, -1e15F});
    nn_tensor *k = rig_input(rig, CAIRN_SHAPE(1, 3, 1), (float[]){1e15F, 3e15F, 2e15F});
    nn_tensor *v = rig_input(rig, CAIRN_SHAPE(1, 3, 1), (float[]){10, 30, 20});
    expect_values(rig, nn_attention(q, k, v, NULL, (nn_attention_opts){0}), 30, 10);
    rig_end(rig);
}

TEST(the_scores_are_not_stored) {
    const int64_t length = 20000;
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_weight(rig, 1, length, 4), *y = nn_attention(x, x, x, NULL, (nn_attention_opts){0});
    cairn_plan *plan =
        cairn_plan_create(rig_program(rig, y, rig_noise(rig, y->shape, 1)), CAIRN_REUSE_MEMORY, &test->error);
    expect_ok(test, plan);
    expect(plan->workspace_bytes < (size_t)(length * length));
    cairn_plan_release(plan);
    rig_end(rig);
}

TEST(operands_that_do_not_fit_are_named) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_weight(rig, 1, 2, 6);
    nn_attention(x, x, x, NULL, (nn_attention_opts){.heads = 4});
    expect(strstr(rig->graph->error.message, "queries 1x2x6") && strstr(rig->graph->error.message, "4 heads"));
    rig_end(rig);
}

TEST(a_linear_layer_maps_the_last_axis) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_weight(rig, 2, 3, 5);
    nn_tensor *y = nn_linear((nn_scope){.graph = rig->graph, .path = ""}, "fc", x, (nn_linear_opts){.out = 7});
    nn_tensor *weight = cairn_graph_param(rig->graph, (cairn_param){.name = "fc.weight", .shape = CAIRN_SHAPE(7, 5)});
    nn_tensor *bias = cairn_graph_param(rig->graph, (cairn_param){.name = "fc.bias", .shape = CAIRN_SHAPE(7)});
    nn_tensor *product = nn_matmul(nn_reshape(x, CAIRN_SHAPE(6, 5)), weight, (nn_matmul_opts){.transpose_b = true});
    nn_tensor *want = nn_axis_affine(product, NN_CHANNELS, nn_fill(rig->graph, bias->shape, 1), bias);
    expect(cairn_shape_equal(y->shape, CAIRN_SHAPE(2, 3, 7)));
    expect_array(rig, y, rig_values(rig, want), nn_count(want));
    expect_gradients_match_differences(rig, y);
    rig_end(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(attention_follows_its_formula_and_matches_differences),
        TEST_CASE(huge_scores_pick_one_key),
        TEST_CASE(the_scores_are_not_stored),
        TEST_CASE(operands_that_do_not_fit_are_named),
        TEST_CASE(a_linear_layer_maps_the_last_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
