#include "tests/support/device.h"

#include "core/random.h"
#include "runner/experiment/weights.h"
#include "runner/logdir/checkpoint.h"

#include <stdio.h>
#include <unistd.h>

typedef struct {
    uint64_t seed;
    bool wider, deeper, frozen;
} variant;

/* A small model under AdamW. */
static cairn_optimizer *start(cairn_test *test, cairn_params *params, variant v) {
    cairn_init init = {CAIRN_INIT_NORMAL, 1};
    cairn_param *weight = cairn_params_add(
        params, (cairn_param){.name = "conv.weight", .shape = CAIRN_SHAPE(v.wider ? 5 : 4, 3), .init = init});
    weight->trained = !v.frozen;
    cairn_params_add(params, (cairn_param){.name = "twin.weight", .shape = weight->shape, .alias_of = weight});
    cairn_params_add(params,
                     (cairn_param){.name = "norm.mean", .shape = CAIRN_SHAPE(4), .kind = CAIRN_BUFFER, .init = init});
    cairn_params_add(params, (cairn_param){.name = "norm.batches", .kind = CAIRN_COUNTER, .init = init});
    if (v.deeper)
        cairn_params_add(params, (cairn_param){.name = "head.bias", .shape = CAIRN_SHAPE(2)});
    expect_ok(test, cairn_params_initialise(params, v.seed, &test->error));
    params->backend = test_backend();

    const cairn_component *adamw = cairn_registry_find(&cairn_optimizers, "adamw");
    void *config = cairn_arena_alloc(&test->arena, adamw->config_size);
    cairn_options_preset(adamw->options, config);
    cairn_optimizer *optimizer =
        cairn_optimizer_create((const cairn_optimizer_kind *)adamw, config, params, &test->error);
    expect_ok(test, optimizer);
    return optimizer;
}

static void train(cairn_test *test, cairn_optimizer *optimizer, int steps) {
    float *gradients = CAIRN_NEW(&test->arena, float, optimizer->params->size);
    for (int step = 0; step < steps; step++) {
        cairn_random stream = cairn_random_named((uint64_t)optimizer->updates, "gradients");
        for (int64_t i = 0; i < optimizer->params->size; i++)
            gradients[i] = (float)cairn_random_normal(&stream);
        test_optimizer_step(test, optimizer, gradients, (test_step){.lr = 0.1});
    }
}

static const cairn_checkpoint_header header = {
    .config = "trainer:\n  logdir_name: größe\n",
    .progress = {.step = 3,
                 .epoch = 1,
                 .data_position = 5000000000,
                 .skipped_steps = 4,
                 .skipped_in_a_row = 2,
                 .threads = 7,
                 .seconds = 1.5,
                 .best_metric = "epe",
                 .best_value = 0.1,
                 .best_step = 6},
};

static const char *save_after(cairn_test *test, variant v, int steps, const cairn_checkpoint_header *saved) {
    cairn_params params = {0};
    cairn_optimizer *optimizer = start(test, &params, v);
    train(test, optimizer, steps);
    const char *path = test_path(test, "step.h5");
    expect_ok(test, cairn_optimizer_fetch(optimizer, &test->error));
    cairn_hdf5 *draft = cairn_checkpoint_draft(path, saved, optimizer, &test->error);
    expect_ok(test, draft && cairn_hdf5_publish(draft, &test->error));
    cairn_params_free(&params);
    return path;
}

static bool restore(cairn_test *test, const char *path, variant v) {
    cairn_params params = {0};
    bool ok = cairn_checkpoint_restore(path, start(test, &params, v), &test->error);
    cairn_params_free(&params);
    return ok;
}

TEST(a_restored_run_ends_with_the_bits_of_an_unbroken_one) {
    for (int stop = 0; stop <= 3; stop += 3) {
        cairn_params unbroken = {0}, resumed = {0};
        train(test, start(test, &unbroken, (variant){0}), 5);
        cairn_optimizer *optimizer = start(test, &resumed, (variant){.seed = 9});
        train(test, optimizer, 1);
        expect_ok(test,
                  cairn_checkpoint_restore(save_after(test, (variant){0}, stop, &header), optimizer, &test->error));
        train(test, optimizer, 5 - stop);
        assert_memory_equal(resumed.values, unbroken.values, (size_t)unbroken.size * sizeof(float));
        cairn_params_free(&unbroken);
        cairn_params_free(&resumed);
    }
}

TEST(the_header_comes_back_as_it_was) {
    cairn_checkpoint_header read;
    expect_ok(test, cairn_checkpoint_read_header(&test->arena, save_after(test, (variant){0}, 1, &header), &read,
                                                 &test->error));
    assert_string_equal(read.config, header.config);
    assert_string_equal(read.progress.best_metric, "epe");
    read.progress.best_metric = header.progress.best_metric;
    assert_memory_equal(&read.progress, &header.progress, sizeof read.progress);

    const char *path = save_after(test, (variant){0}, 1, &(cairn_checkpoint_header){.config = "{}"});
    expect_ok(test, cairn_checkpoint_read_header(&test->arena, path, &read, &test->error));
    assert_null(read.progress.best_metric);
}

TEST(the_file_has_every_key_and_state_for_trained_weights_alone) {
    cairn_hdf5 *file = cairn_hdf5_open(save_after(test, (variant){0}, 1, &header), &test->error);
    cairn_names keys = {0}, means = {0};
    int64_t version = 0;
    expect_ok(test, file && cairn_hdf5_list(file, "/model", &test->arena, &keys, &test->error) &&
                        cairn_hdf5_list(file, "/optimizer/exp_avg", &test->arena, &means, &test->error) &&
                        cairn_hdf5_read_attribute(file, "format_version", &version, &test->error));
    expect(keys.count == 4 && means.count == 1 && version == 1);
    expect(cairn_hdf5_has(file, "/model/twin.weight") && cairn_hdf5_has(file, "/optimizer/exp_avg_sq/conv.weight"));
    cairn_hdf5_close(file);
}

TEST(a_checkpoint_serves_as_starting_weights) {
    cairn_params saved = {0}, loaded = {0};
    train(test, start(test, &saved, (variant){0}), 2);
    start(test, &loaded, (variant){.seed = 9});
    const char *path = test_path(test, "BEST.H5");
    expect(!rename(save_after(test, (variant){0}, 2, &header), path));
    cairn_weights_report report;
    expect_ok(test, cairn_weights_load(&test->arena, path, (cairn_weights_rule){.strict = true}, &loaded, &report,
                                       &test->error));
    assert_memory_equal(loaded.values, saved.values, (size_t)saved.size * sizeof(float));
    cairn_params_free(&saved);
    cairn_params_free(&loaded);
}

static void expect_refused(cairn_test *test, variant saved, variant restored, const char *part) {
    expect(!restore(test, save_after(test, saved, 1, &header), restored));
    assert_int_equal(test->error.status, CAIRN_REFUSED);
    expect_error(test, false, part);
}

TEST(a_checkpoint_of_another_setup_is_refused) {
    expect_refused(test, (variant){0}, (variant){.wider = true}, "conv.weight has shape 5x3, but");
    expect_refused(test, (variant){0}, (variant){.deeper = true}, "it holds no head.bias");
    expect_refused(test, (variant){.deeper = true}, (variant){0}, "this one has no head.bias");
    expect_refused(test, (variant){.frozen = true}, (variant){0}, "holds no /optimizer/exp_avg/conv.weight");
}

TEST(a_baseline_saved_before_any_training_plan_can_be_resumed) {
    expect_ok(test, restore(test, save_after(test, (variant){.frozen = true}, 0, &header), (variant){0}));
}

static const char *write_stub(cairn_test *test, int64_t version) {
    const char *path = test_path(test, "stub.h5");
    cairn_hdf5 *file = cairn_hdf5_create_sealed(path, &test->error);
    expect_ok(test, file && cairn_hdf5_write_attribute(file, "format_version", version, &test->error) &&
                        cairn_hdf5_publish(file, &test->error));
    return path;
}

TEST(a_newer_format_is_refused) {
    cairn_checkpoint_header read;
    expect(!cairn_checkpoint_read_header(&test->arena, write_stub(test, 2), &read, &test->error));
    assert_int_equal(test->error.status, CAIRN_REFUSED);
    expect_error(test, false, "stub.h5 has checkpoint format 2");
}

TEST(a_damaged_file_is_named) {
    cairn_checkpoint_header read, negative = {.config = "{}", .progress.step = -1};
    expect_error(test, restore(test, write_stub(test, 1), (variant){0}), "stub.h5 is damaged or not a checkpoint");
    const char *path = save_after(test, (variant){0}, 1, &negative);
    expect_error(test, cairn_checkpoint_read_header(&test->arena, path, &read, &test->error), "its step is -1");

    cairn_bytes bytes;
    expect_ok(test, cairn_read_file(&test->arena, path, SIZE_MAX, &bytes, &test->error));
    for (int64_t size = (int64_t)bytes.size - 1; size >= 0; size -= 997) {
        expect(!truncate(path, size));
        expect(!restore(test, path, (variant){0}));
        assert_int_equal(test->error.status, CAIRN_FAILED);
        expect_error(test, false, path);
    }
}

TEST(a_flipped_bit_anywhere_is_noticed_before_the_file_is_parsed) {
    cairn_bytes bytes;
    expect_ok(test, cairn_read_file(&test->arena, save_after(test, (variant){0}, 1, &header), SIZE_MAX, &bytes,
                                    &test->error));
    for (size_t at = 0; at < bytes.size; at += at < 80 ? 1 : 61) {
        bytes.data[at] ^= 1;
        const char *path = test_write_bytes(test, "flipped.h5", bytes.data, bytes.size);
        expect_error(test, restore(test, path, (variant){0}), "flipped.h5 is damaged or was edited: its checksum");
        bytes.data[at] ^= 1;
    }
}

static const char *load_weights(cairn_test *test, const char *path, float *first) {
    cairn_params params = {0};
    start(test, &params, (variant){.seed = 9});
    cairn_weights_report report;
    expect_ok(test, cairn_weights_load(&test->arena, path, (cairn_weights_rule){.strict = true}, &params, &report,
                                       &test->error));
    *first = params.values[0];
    cairn_params_free(&params);
    return cairn_weights_describe(&test->arena, path, &report);
}

TEST(an_edited_or_foreign_file_serves_as_weights_with_a_word) {
    const char *path = save_after(test, (variant){0}, 1, &header);
    float first, edited = 0.5f;
    expect(!strstr(load_weights(test, path, &first), "checksum"));
    cairn_bytes bytes;
    expect_ok(test, cairn_read_file(&test->arena, path, SIZE_MAX, &bytes, &test->error));

    path = test_write_bytes(test, "bare.h5", bytes.data + CAIRN_SEAL_BYTES, bytes.size - CAIRN_SEAL_BYTES);
    expect_contains(load_weights(test, path, &first), "bare.h5 has no checksum");
    expect_ok(test, restore(test, path, (variant){0}));

    void *stored = memmem(bytes.data, bytes.size, &first, sizeof first);
    expect(stored);
    memcpy(stored, &edited, sizeof edited);
    path = test_write_bytes(test, "edited.h5", bytes.data, bytes.size);
    expect_contains(load_weights(test, path, &first), "edited.h5 does not match: unless you edited it");
    expect(first == edited && cairn_is_checkpoint(path) && !cairn_is_checkpoint(test_write(test, "empty.h5", "")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_restored_run_ends_with_the_bits_of_an_unbroken_one),
        TEST_CASE(the_header_comes_back_as_it_was),
        TEST_CASE(the_file_has_every_key_and_state_for_trained_weights_alone),
        TEST_CASE(a_checkpoint_serves_as_starting_weights),
        TEST_CASE(a_checkpoint_of_another_setup_is_refused),
        TEST_CASE(a_baseline_saved_before_any_training_plan_can_be_resumed),
        TEST_CASE(a_newer_format_is_refused),
        TEST_CASE(a_damaged_file_is_named),
        TEST_CASE(a_flipped_bit_anywhere_is_noticed_before_the_file_is_parsed),
        TEST_CASE(an_edited_or_foreign_file_serves_as_weights_with_a_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
