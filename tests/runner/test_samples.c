#include "tests/support/test.h"

#include "runner/evaluate/samples.h"

static bool write_picture(const char *path, cairn_subject subject, cairn_error *error) {
    return cairn_write_file(path, subject.sample->at[0].data, 1, error);
}

static const cairn_task task = {.scores = (const cairn_score_spec[]){{.name = "recall", .higher_is_better = true}, {0}},
                                .write_picture = write_picture};

/* A sample's data is the last letter of its name, in memory that the next one reuses. */
static void add(cairn_test *test, cairn_samples *samples, const char *name, cairn_scores scores) {
    static char letter;
    letter = name[strlen(name) - 1];
    cairn_fields sample = {1, {{"letter", CAIRN_U8, CAIRN_SHAPE(1), &letter}}};
    expect_ok(test, cairn_samples_add(samples, &(cairn_scored_sample){.name = name, .scores = scores}, &sample, &sample,
                                      &test->error));
}

TEST(the_worst_follow_the_scores_direction_and_names_stay_text) {
    cairn_samples samples = {.task = &task, .worst_count = 3};
    add(test, &samples, "=1+a", (cairn_scores){0});
    add(test, &samples, "x,\"b", (cairn_scores){1, {{"recall", 50}}});
    add(test, &samples, "c", (cairn_scores){2, {{"recall", 90}, {"error", 0.5}}});
    add(test, &samples, "d", (cairn_scores){1, {{"recall", 10}}});
    add(test, &samples, "e", (cairn_scores){1, {{"recall", NAN}}});
    add(test, &samples, "f", (cairn_scores){1, {{"recall", 50}}});
    assert_string_equal(cairn_samples_worst_text(&samples, &test->arena),
                        "1. e (recall nan), 2. d (recall 10), 3. x,\"b (recall 50)");
    expect_ok(test, cairn_samples_write(&samples, test_path(test, "set"), &test->error));
    cairn_samples_free(&samples);
    assert_string_equal(test_read(test, test_path(test, "set-samples.csv")),
                        "sample,recall,error\n'=1+a,,\n\"x,\"\"b\",50.0,\nc,90.0,0.5\nd,10.0,\ne,nan,\nf,50.0,\n");
    assert_string_equal(test_read(test, test_path(test, "set-worst-3.png")), "b");
    expect(!cairn_is_file(test_path(test, "set-worst-4.png")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(the_worst_follow_the_scores_direction_and_names_stay_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
