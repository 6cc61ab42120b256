#include "tests/support/safetensors.h"

#include "runner/experiment/weights.h"

/* A tensor of one axis, filled with one value. */
typedef struct {
    const char *name;
    int count;
    float value;
} tensor;

typedef struct {
    float weight, bias, counter; /* the first value of each; they start as -1 */
    cairn_weights_report report;
} outcome;

static const char *write_tensors(cairn_test *test, const tensor *tensors) {
    const char *entries = "'__metadata__':{}";
    float data[32] = {0};
    int used = 0;
    for (const tensor *t = tensors; t->name; t++) {
        entries = cairn_arena_printf(&test->arena, "%s,'%s':{'dtype':'F32','shape':[%d],'data_offsets':[%d,%d]}",
                                     entries, t->name, t->count, 4 * used, 4 * (used + t->count));
        for (int i = 0; i < t->count; i++)
            data[used++] = t->value;
    }
    return test_write_safetensors(test, "w.SafeTensors", cairn_arena_printf(&test->arena, "{%s}", entries), data,
                                  (size_t)used * sizeof *data);
}

#define FILE_OF(...) write_tensors(test, (tensor[]){__VA_ARGS__, {0}})

/* Loads into a model of weight[3], its alias twin, bias[2] and a counter. */
static bool load(cairn_test *test, const char *path, bool strict, outcome *result) {
    cairn_params params = {0};
    cairn_init init = {CAIRN_INIT_CONSTANT, -1};
    cairn_param *weight =
        cairn_params_add(&params, (cairn_param){.name = "weight", .shape = CAIRN_SHAPE(3), .init = init});
    cairn_params_add(&params, (cairn_param){.name = "twin", .shape = weight->shape, .alias_of = weight});
    cairn_param *bias = cairn_params_add(&params, (cairn_param){.name = "bias", .shape = CAIRN_SHAPE(2), .init = init});
    cairn_param *counter =
        cairn_params_add(&params, (cairn_param){.name = "counter", .kind = CAIRN_COUNTER, .init = init});
    expect_ok(test, cairn_params_initialise(&params, 0, &test->error));
    bool ok = cairn_weights_load(&test->arena, path, (cairn_weights_rule){.strict = strict}, &params, &result->report,
                                 &test->error);
    result->weight = params.values[weight->offset];
    result->bias = params.values[bias->offset];
    result->counter = params.values[counter->offset];
    cairn_params_free(&params);
    return ok;
}

static void expect_refused(cairn_test *test, const char *path, bool strict, const char *part) {
    expect(!load(test, path, strict, &(outcome){0}));
    assert_int_equal(test->error.status, CAIRN_REFUSED);
    expect_contains(test->error.message, path);
    expect_error(test, false, part);
}

TEST(weights_load_by_name_without_the_module_prefix) {
    outcome got;
    const char *path =
        FILE_OF({"module.counter", 1, 9}, {"module.bias", 2, 5}, {"module.twin", 3, 4}, {"module.weight", 3, 4});
    expect_ok(test, load(test, path, true, &got));
    expect(got.weight == 4 && got.bias == 5 && got.counter == 9 && got.report.loaded.count == 4);
}

TEST(one_name_of_a_shared_tensor_is_enough_and_counters_may_be_absent) {
    outcome got;
    expect_ok(test, load(test, FILE_OF({"weight", 3, 4}, {"bias", 2, 5}), true, &got));
    expect(got.weight == 4 && got.counter == -1);
    expect_ok(test, load(test, FILE_OF({"twin", 3, 6}, {"bias", 2, 5}), true, &got));
    expect(got.weight == 6);
}

TEST(strict_loading_names_what_does_not_match) {
    expect_refused(test, FILE_OF({"weight", 3, 4}), true, "not in the file: bias");
    expect_refused(test, FILE_OF({"weight", 3, 4}), true, "trainer.strict=false");
    expect_refused(test, FILE_OF({"weight", 3, 4}, {"bias", 2, 5}, {"head", 1, 0}), true, "not in the model: head");
    expect_refused(test, FILE_OF({"weight", 4, 4}, {"bias", 2, 5}), true, "weight has shape 3, but");
}

TEST(loose_loading_takes_what_matches_and_reports_the_rest) {
    outcome got;
    const char *path = FILE_OF({"counter", 1, 9}, {"bias", 4, 5}, {"head", 1, 0});
    expect_ok(test, load(test, path, false, &got));
    expect(got.weight == -1 && got.bias == -1 && got.counter == 9);
    const char *text = cairn_weights_describe(&test->arena, path, &got.report);
    expect_contains(text, "\n  loaded: 1 of counter\n  not in the file: weight\n  not in the model: head\n  skipped: "
                          "bias has shape 2, but");
}

TEST(a_file_with_nothing_that_matches_is_always_refused) {
    expect_refused(test,
                   FILE_OF({"a", 1, 0}, {"b", 1, 0}, {"c", 1, 0}, {"d", 1, 0}, {"e", 1, 0}, {"f", 1, 0}, {"g", 1, 0}),
                   false, "not in the model: 2 more");
    expect_refused(test, FILE_OF({"weight", 1, 0}, {"bias", 1, 0}), false, "shapes differ in 2 tensors");
    expect_refused(test, FILE_OF({0}), false, "has none of this model's keys");
}

TEST(values_that_are_not_finite_are_refused_by_name) {
    expect_refused(test, FILE_OF({"weight", 3, 4}, {"bias", 2, NAN}), true, "bias holds a value that is not");
    expect_refused(test, FILE_OF({"weight", 3, -INFINITY}), false, "weight holds a value that is not");
}

TEST(two_values_for_one_tensor_are_refused) {
    expect_refused(test, FILE_OF({"weight", 3, 4}, {"twin", 3, 5}), false, "weight and twin name one tensor");
    expect_refused(test, FILE_OF({"bias", 2, 4}, {"module.bias", 2, 5}), false, "bias and module.bias name one");
}

TEST(other_files_get_advice) {
    expect_refused(test, test_write(test, "model.PTH", ""), true, "is not a file that torch.save wrote");
    expect_refused(test, test_write(test, "model.pth.tar", "<html>"), true, "download it again");
    expect_refused(test, test_write(test, "model.onnx", ""), true, "name a .h5 or .safetensors file");
    expect_refused(test, test_path(test, "absent.safetensors"), true, "No such file");
    expect_refused(test, test_path(test, "absent.h5"), true, "no such file");
}

TEST(the_holder_of_a_lightning_checkpoint_is_dropped) {
    outcome got;
    expect_ok(test, load(test, FILE_OF({"model.bias", 2, 5}, {"model._orig_mod.weight", 3, 4}), true, &got));
    expect(got.weight == 4 && got.bias == 5);
}

TEST(a_logdir_is_refused_with_the_file_to_name) {
    test_write(test, "run/config.yaml", "");
    expect_refused(test, test_path(test, "run"), true, "run/best.h5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(weights_load_by_name_without_the_module_prefix),
        TEST_CASE(one_name_of_a_shared_tensor_is_enough_and_counters_may_be_absent),
        TEST_CASE(strict_loading_names_what_does_not_match),
        TEST_CASE(loose_loading_takes_what_matches_and_reports_the_rest),
        TEST_CASE(a_file_with_nothing_that_matches_is_always_refused),
        TEST_CASE(values_that_are_not_finite_are_refused_by_name),
        TEST_CASE(two_values_for_one_tensor_are_refused),
        TEST_CASE(other_files_get_advice),
        TEST_CASE(the_holder_of_a_lightning_checkpoint_is_dropped),
        TEST_CASE(a_logdir_is_refused_with_the_file_to_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
