/* TensorBoard's files. check_tensorboard.py reads them with TensorBoard itself. */
#include "formats/tfevents.h"
#include "runner/logdir/events.h"
#include "runner/logdir/logdir.h"
#include "tests/support/cli.h"

#include <inttypes.h>
#include <unistd.h>

static cairn_names event_files(cairn_test *test, const char *logdir) {
    cairn_names names = {0}, paths = {0};
    expect_ok(test, cairn_list_folder(&test->arena, logdir, &names, &test->error));
    for (int i = 0; i < names.count; i++)
        if (cairn_has_suffix(names.at[i], ".cairn"))
            CAIRN_PUSH(&test->arena, &paths, cairn_logdir_join(&test->arena, logdir, names.at[i]));
    expect(paths.count);
    return paths;
}

/* Each event's first tag and its step, as "train/loss:1 ", with a bar after each file. */
static const char *events_in(cairn_test *test, const char *logdir) {
    cairn_names files = event_files(test, logdir);
    const char *text = "";
    for (int i = 0; i < files.count; i++) {
        cairn_bytes rest = test_read_bytes(test, files.at[i]);
        for (cairn_event_label label; cairn_event_take(&rest, &label);)
            if (label.tag.size)
                text = cairn_arena_printf(&test->arena, "%s%.*s:%" PRId64 " ", text, (int)label.tag.size,
                                          label.tag.data, label.step);
        text = cairn_arena_printf(&test->arena, "%s%s| ", text, rest.size ? "torn " : "");
    }
    return text;
}

/* A run that resumes at that point and writes these lines, which end with NULL. */
static void go_on(cairn_test *test, int64_t step, int validated, const char *const lines[]) {
    cairn_events events = {0};
    expect_ok(test, cairn_events_open(&events, &test->arena, test->folder, step, validated, &test->error));
    for (; *lines; lines++) {
        cJSON *line = cJSON_Parse(*lines);
        expect_ok(test, cairn_events_add_line(&events, line, NULL, &test->error));
        cJSON_Delete(line);
    }
    cairn_events_close(&events);
}

#define LINES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TRAIN(step) "{\"step\":" #step ",\"split\":\"train\",\"loss\":1}"
#define VAL(step, set) "{\"step\":" #step ",\"split\":\"val\",\"dataset\":\"" set "\",\"samples\":2,\"loss\":1}"

/* The expected bytes are those that TensorBoard's own writer gives this event, but for its time and last checksum. */
TEST(a_scalar_is_encoded_as_tensorboard_encodes_it) {
    cairn_event event = {.arena = &test->arena, .step = 300};
    cairn_event_add_scalar(&event, "a", 1.5F);
    cairn_bytes record = cairn_event_record(&event);
    expect(record.size == 40);
    assert_memory_equal(record.data, "\x18\x00\x00\x00\x00\x00\x00\x00\xA3\x7F\x4B\x22\x09", 13);
    assert_memory_equal(record.data + 21, "\x10\xAC\x02\x2A\x0A\x0A\x08\x0A\x01\x61\x15\x00\x00\xC0\x3F", 15);
}

TEST(a_resume_drops_later_steps_and_the_sets_that_it_will_validate_again) {
    go_on(test, 0, 0, LINES(TRAIN(1), TRAIN(2), VAL(2, "a"), VAL(2, "b"), TRAIN(3)));
    go_on(test, 2, 1, LINES(VAL(2, "b"), VAL(2, "c"), TRAIN(3)));
    go_on(test, 2, 2, LINES(VAL(2, "c")));
    assert_string_equal(events_in(test, test->folder),
                        "train/loss:1 train/loss:2 val/a/loss:2 | val/b/loss:2 | val/c/loss:2 | ");
    go_on(test, 1, 0, LINES(TRAIN(2)));
    assert_string_equal(events_in(test, test->folder), "train/loss:1 | | | train/loss:2 | ");
}

TEST(a_file_that_is_torn_anywhere_is_cut_back_to_its_whole_events) {
    go_on(test, 0, 0, LINES(TRAIN(1), TRAIN(2)));
    const char *first = event_files(test, test->folder).at[0];
    cairn_bytes whole = test_read_bytes(test, first);
    for (size_t size = 0; size < whole.size; size += 7) {
        test_write_bytes(test, strrchr(first, '/') + 1, whole.data, size);
        go_on(test, 2, 0, LINES(TRAIN(3)));
        const char *events = events_in(test, test->folder);
        expect_that(!strcmp(events, "| train/loss:3 | ") || !strcmp(events, "train/loss:1 | train/loss:3 | "), "%s",
                    events);
        unlink(event_files(test, test->folder).at[1]);
    }
}

TEST(a_new_file_sorts_last_and_other_programs_files_stay) {
    test_write(test, "events.out.tfevents.9000000000.cairn", "");
    const char *foreign = test_write(test, "events.out.tfevents.1700000000.host", "not ours");
    go_on(test, 0, 0, LINES(TRAIN(1)));
    expect(cli_exists(test, "events.out.tfevents.9000000001.cairn"));
    assert_string_equal(test_read(test, foreign), "not ours");
}

TEST(a_tag_is_always_utf8_and_a_set_without_truth_has_its_event) {
    go_on(test, 0, 0, LINES(VAL(0, "caf\xE9"), VAL(0, "café"), "{\"step\":0,\"split\":\"val\",\"dataset\":\"bare\"}"));
    assert_string_equal(events_in(test, test->folder), "val/caf?/loss:0 val/café/loss:0 val/bare/loss:0 | ");
}

TEST(a_run_writes_its_lines_pictures_and_config_once) {
    cli_ok(test, "train " TINY "trainer.steps=3 trainer.val_every=3 trainer.save_every=1 trainer.stop_after=2");
    const char *logdir = test_path(test, "logs/raftstereo#0");
    expect(!unlink(cairn_logdir_checkpoint(&test->arena, logdir, 2)));
    cli_ok(test, "resume optimizer.lr=0.125");
    assert_string_equal(events_in(test, logdir), "val/synthetic_stereo/loss:0 config:1 train/loss:1 | config:2 "
                                                 "train/loss:2 train/loss:3 val/synthetic_stereo/loss:3 | ");
    cairn_bytes events = test_read_bytes(test, event_files(test, logdir).at[1]);
    cairn_bytes png = test_read_bytes(test, test_path(test, "logs/raftstereo#0/pictures/step-00000003-val_000001.png"));
    expect(memmem(events.data, events.size, png.data, png.size));
    expect(memmem(events.data, events.size, "      lr: 0.125\n", 16));

    const char *line = strstr(cli_read(test, "logs/raftstereo#0/metrics.jsonl"), "{\"step\":2");
    double forward = cli_number(line, "forward_s"), backward = cli_number(line, "backward_s");
    double optimizer = cli_number(line, "optimizer_s"), rounding = 2e-6;
    expect(forward > 0 && backward > 0 && optimizer > 0);
    expect(forward + backward + optimizer <= cli_number(line, "step_s") + rounding);
    expect(cli_number(line, "peak_bytes") > 1e6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_scalar_is_encoded_as_tensorboard_encodes_it),
        TEST_CASE(a_resume_drops_later_steps_and_the_sets_that_it_will_validate_again),
        TEST_CASE(a_file_that_is_torn_anywhere_is_cut_back_to_its_whole_events),
        TEST_CASE(a_new_file_sorts_last_and_other_programs_files_stay),
        TEST_CASE(a_tag_is_always_utf8_and_a_set_without_truth_has_its_event),
        TEST_CASE(a_run_writes_its_lines_pictures_and_config_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
