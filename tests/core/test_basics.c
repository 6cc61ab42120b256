#include "tests/support/test.h"

#include "core/array.h"
#include "core/files.h"
#include "core/options.h"
#include "core/order.h"
#include "core/random.h"
#include "core/suggest.h"

TEST(an_error_keeps_its_first_cause) {
    cairn_refuse(&test->error, "first");
    cairn_fail(&test->error, "second");
    cairn_error_prefix(&test->error, "%s: ", "where");
    cairn_error_advise(&test->error, "do this");
    assert_int_equal(test->error.status, CAIRN_REFUSED);
    assert_string_equal(test->error.message, "where: first\n  do this");
}

TEST(a_list_keeps_its_items_as_it_grows) {
    CAIRN_LIST(int) list = {0};
    for (int i = 0; i < 50000; i++)
        CAIRN_PUSH(&test->arena, &list, i);
    for (int i = 0; i < 50000; i++)
        assert_int_equal(list.at[i], i);
}

TEST(buffers_are_aligned_and_an_absurd_one_is_an_error) {
    for (size_t bytes = 1; bytes < 1000000; bytes *= 7)
        assert_int_equal((uintptr_t)cairn_arena_buffer(&test->arena, bytes, &test->error) % 64, 0);
    expect_error(test, cairn_arena_buffer(&test->arena, SIZE_MAX, &test->error), "out of memory");
}

TEST(the_meter_sees_memory_that_has_been_freed_again) {
    cairn_arena scratch = {0};
    const cairn_arena_meter *meter = cairn_arena_start_meter();
    cairn_arena_alloc(&scratch, 3000000);
    cairn_arena_alloc(&test->arena, 1000000);
    cairn_arena_free(&scratch);
    expect(meter->peak / 1000 == 4000 && meter->now / 1000 == 1000);
}

TEST(names_are_ordered_by_their_numbers_whatever_the_padding) {
    static const char *const names[] = {"",
                                        "0",
                                        "00",
                                        "f",
                                        "f0.png",
                                        "f01.png",
                                        "f1.png",
                                        "f2.png",
                                        "f003.png",
                                        "f09.png",
                                        "f10.png",
                                        "f010_2.png",
                                        "f10_10.png",
                                        "f011.png",
                                        "f99999999999999999999998",
                                        "f099999999999999999999999",
                                        "g1"};
    for (int a = 0; a < CAIRN_COUNT(names); a++)
        for (int b = 0; b < CAIRN_COUNT(names); b++) {
            int order = cairn_counting_order(names[a], names[b]);
            expect_that((order < 0) == (a < b) && (order > 0) == (a > b), "%s and %s", names[a], names[b]);
        }
}

TEST(a_size_needs_its_unit) {
    expect(cairn_bytes_of_text("8GiB") == 0x1p33 && cairn_bytes_of_text("8g") == 0x1p33);
    expect(cairn_bytes_of_text("8Gi") == 0x1p33 && cairn_bytes_of_text("512Mi") == 0x1p29);
    expect(cairn_bytes_of_text("1.5 mb") == 1.5e6 && cairn_bytes_of_text("2TB") == 2e12);
    static const char *const wrong[] = {"", "8", "GiB", "0G", "-1G", "8GiBs", "8X", "infG", "1,5G"};
    for (int i = 0; i < CAIRN_COUNT(wrong); i++)
        expect_that(isnan(cairn_bytes_of_text(wrong[i])), "%s", wrong[i]);
}

TEST(a_published_file_can_be_copied) {
    const char *first = test_write(test, "first", "text"), *second = test_write(test, "second", "older");
    expect_error(test, cairn_publish_copy(test_path(test, "absent"), second, &test->error), "No such file");
    assert_string_equal(test_read(test, second), "older");
    expect_ok(test, cairn_publish_copy(first, second, &test->error));
    assert_string_equal(test_read(test, second), "text");
}

TEST(draws_follow_from_seed_purpose_and_index) {
    cairn_random streams[] = {cairn_random_named(1, "crop"), cairn_random_named(2, "crop"),
                              cairn_random_named(1, "order"), cairn_random_fork(cairn_random_named(1, "crop"), 0)};
    cairn_random again = cairn_random_named(1, "crop");
    uint64_t first = cairn_random_bits(&again);
    for (int i = 0; i < CAIRN_COUNT(streams); i++)
        assert_int_equal(cairn_random_bits(&streams[i]) == first, i == 0);
}

TEST(normal_draws_have_unit_variance) {
    cairn_random stream = cairn_random_named(0, "normal");
    double sum = 0, squares = 0;
    enum { DRAWS = 100000 };
    for (int i = 0; i < DRAWS; i++) {
        double x = cairn_random_normal(&stream);
        sum += x;
        squares += x * x;
    }
    expect_near(sum / DRAWS, 0, 0.01);
    expect_near(squares / DRAWS, 1, 0.02);
}

static const char *suggest(const char *word) {
    static const char *const names[] = {"train_iters", "valid_iters", "lr", "kitti2015"};
    cairn_suggestion suggestion = {.word = word};
    for (int i = 0; i < CAIRN_COUNT(names); i++)
        cairn_suggest(&suggestion, names[i]);
    return suggestion.best ? suggestion.best : "nothing";
}

TEST(suggestions_are_close_or_absent) {
    assert_string_equal(suggest("train_itres"), "train_iters");
    assert_string_equal(suggest("LRR"), "lr");
    assert_string_equal(suggest("kitti"), "kitti2015");
    assert_string_equal(suggest("momentum"), "nothing");
}

typedef struct {
    int count;
    enum { RED, GREEN } colour;
    cairn_ints crop, milestones;
    cairn_floats betas;
    const char *name;
} example_config;

static const char *const colours[] = {"red", "green", NULL};
static const cairn_option example_options[] = {
    CAIRN_INT(example_config, count, 3, 1, 9, "how many"),
    CAIRN_ENUM(example_config, colour, GREEN, colours, "which colour"),
    CAIRN_INTS(example_config, crop, (320, 720), 1, 8192, "what size"),
    CAIRN_INT_LIST(example_config, milestones, 0, 100, "when"),
    CAIRN_FLOATS(example_config, betas, (0.9, 0.999), 0, 1, "how fast"),
    CAIRN_STRING(example_config, name, "logs", "where"),
    {0},
};

TEST(presets_fill_a_config) {
    example_config config = {.milestones.count = 7};
    cairn_options_preset(example_options, &config);
    expect(config.count == 3 && config.colour == GREEN && config.milestones.count == 0);
    expect(config.crop.count == 2 && config.crop.at[1] == 720 && config.betas.at[1] == 0.999);
    assert_string_equal(config.name, "logs");
}

TEST(a_written_file_leaves_no_draft) {
    expect_ok(test, cairn_make_folders(test_path(test, "a/b"), &test->error));
    const char *path = test_path(test, "a/b/file");
    expect_ok(test, cairn_write_file(path, "text", 4, &test->error));
    assert_string_equal(test_read(test, path), "text");
    expect(!cairn_is_file(cairn_draft_path(&test->arena, path)));
    cairn_bytes bytes;
    expect_error(test, cairn_read_file(&test->arena, path, 3, &bytes, &test->error), "the limit is 3");
    expect_error(test, cairn_write_file(test_path(test, "a/b"), "", 0, &test->error), "cannot write");
    expect_error(test, cairn_make_folders(test_path(test, "a/b/file/c"), &test->error), "cannot make the folder");
}

TEST(a_sample_is_a_view_of_its_batch) {
    cairn_fields batch = {0};
    float *data = cairn_fields_add(&batch, &test->arena, "x", CAIRN_F32, CAIRN_SHAPE(3, 2, 5), &test->error);
    cairn_fields sample = cairn_fields_sample(&batch, 2);
    assert_ptr_equal(sample.at[0].data, data + 20);
    assert_string_equal(cairn_shape_text(sample.at[0].shape).text, "2x5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(an_error_keeps_its_first_cause),
        TEST_CASE(a_list_keeps_its_items_as_it_grows),
        TEST_CASE(buffers_are_aligned_and_an_absurd_one_is_an_error),
        TEST_CASE(the_meter_sees_memory_that_has_been_freed_again),
        TEST_CASE(names_are_ordered_by_their_numbers_whatever_the_padding),
        TEST_CASE(a_size_needs_its_unit),
        TEST_CASE(a_published_file_can_be_copied),
        TEST_CASE(draws_follow_from_seed_purpose_and_index),
        TEST_CASE(normal_draws_have_unit_variance),
        TEST_CASE(suggestions_are_close_or_absent),
        TEST_CASE(presets_fill_a_config),
        TEST_CASE(a_written_file_leaves_no_draft),
        TEST_CASE(a_sample_is_a_view_of_its_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
