#include "tests/support/test.h"

#include "runner/logdir/claim.h"
#include "runner/logdir/log.h"
#include "runner/logdir/logdir.h"
#include "runner/logdir/metrics.h"
#include "runner/train/signals.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const cairn_first_file files[] = {{"config.yaml", "first: 1\n"}, {0}};

static const char *claim(cairn_test *test, cairn_place place) {
    cairn_lock *lock;
    const char *path = cairn_claim(&test->arena, &place, files, (cairn_names){0}, &lock, &test->error);
    cairn_lock_release(lock);
    return path;
}

TEST(a_logdir_is_numbered_one_above_the_highest) {
    cairn_place place = {.parent = test_path(test, "a/logs"), .name = "net"};
    assert_string_equal(claim(test, place), test_path(test, "a/logs/net#0"));
    test_write(test, "a/logs/net#9/config.yaml", "");
    test_write(test, "a/logs/net#12.zip", "");
    test_write(test, "a/logs/network#30/config.yaml", "");
    assert_string_equal(claim(test, place), test_path(test, "a/logs/net#10"));
}

TEST(a_named_folder_is_used_unless_it_holds_earlier_work) {
    cairn_place place = {.wanted = test_path(test, "a/out/")};
    assert_string_equal(claim(test, place), test_path(test, "a/out"));
    test_write(test, "a/out/config.yaml", "earlier");
    assert_string_equal(claim(test, place), test_path(test, "a/out#1"));
    assert_string_equal(test_read(test, test_path(test, "a/out/config.yaml")), "earlier");
    test_write(test, "a/other/config.yaml", "");
    cairn_names earlier;
    expect_ok(test, cairn_claimed(&test->arena, &place, &earlier, &test->error));
    assert_int_equal(earlier.count, 2);

    test_write(test, "here/notes.txt", "mine");
    place.wanted = test_path(test, "here/.");
    assert_string_equal(claim(test, place), place.wanted);
    expect(cairn_is_logdir(place.wanted) && cairn_is_file(test_path(test, "here/notes.txt")));
    expect_error(test, claim(test, place), "would replace or mix with");
}

static void expect_different_folders(cairn_test *test, cairn_place place, const char *parent) {
    enum { PROCESSES = 64 };
    int gate[2];
    expect(!pipe(gate));
    for (int i = 0; i < PROCESSES; i++)
        if (!fork()) {
            close(gate[1]);
            _exit(read(gate[0], (char[1]){0}, 1) || !freopen("/dev/null", "w", stderr) || !claim(test, place));
        }
    close(gate[1]);
    close(gate[0]);
    for (int i = 0, status; i < PROCESSES; i++)
        expect(wait(&status) > 0 && status == 0);
    cairn_names logdirs;
    expect_ok(test, cairn_logdir_list(&test->arena, test_path(test, parent), &logdirs, &test->error));
    assert_int_equal(logdirs.count, PROCESSES);
}

TEST(processes_that_claim_at_once_get_different_logdirs) {
    expect_different_folders(test, (cairn_place){.parent = test_path(test, "a"), .name = "net"}, "a");
    expect_different_folders(test, (cairn_place){.wanted = test_path(test, "b/12-00-00")}, "b");
    test_write(test, "c/out/notes.txt", "");
    expect_different_folders(test, (cairn_place){.wanted = test_path(test, "c/out")}, "c");
}

TEST(a_kill_during_a_claim_leaves_no_logdir) {
    cairn_place place = {.parent = test->folder, .name = "net"};
    if (!fork()) {
        char text[4096] = {0};
        memset(text, 'x', sizeof text - 1);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){1024, 1024}); /* the signal comes in the middle of the config */
        signal(SIGXFSZ, SIG_DFL);
        cairn_claim(&test->arena, &place, (cairn_first_file[]){{"config.yaml", text}, {0}}, (cairn_names){0},
                    &(cairn_lock *){0}, &test->error);
        _exit(0);
    }
    int status;
    expect(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
    assert_string_equal(claim(test, place), test_path(test, "net#0"));
}

TEST(pruning_keeps_the_latest_checkpoints_and_the_files_of_others) {
    static const char *const names[] = {"step-00000009.h5", "step-99999999.h5", "step-100000000.h5",
                                        "step-7.h5",        "mine.h5",          ".step-00000011.h5.draft"};
    for (int i = 0; i < CAIRN_COUNT(names); i++)
        test_write(test, cairn_arena_printf(&test->arena, "checkpoints/%s", names[i]), "");
    expect_ok(test, cairn_logdir_prune(test->folder, 0, &test->error));
    expect(cairn_is_file(test_path(test, "checkpoints/step-00000009.h5")));
    expect_ok(test, cairn_logdir_prune(test->folder, 1, &test->error));
    cairn_logdir_remove_drafts(test->folder);
    for (int i = 0; i < CAIRN_COUNT(names); i++)
        assert_int_equal(cairn_is_file(cairn_arena_printf(&test->arena, "%s/checkpoints/%s", test->folder, names[i])),
                         i >= 2 && i <= 4);
}

#define KEPT "{\"step\":1,\"split\":\"train\"}\n{\"step\":1,\"split\":\"val\"}\n{\"step\":2,\"split\":\"train\"}\n"

static void expect_reopened(cairn_test *test, const char *tail, const char *kept_tail, int validated) {
    const char *path = test_write(test, "metrics.jsonl", cairn_arena_printf(&test->arena, KEPT "%s", tail));
    cairn_metrics_file file;
    int found;
    expect_ok(test, cairn_metrics_open(&file, path, 2, &found, &test->error));
    expect_ok(test, cairn_metrics_append(&file, cJSON_CreateObject(), &test->error));
    cairn_metrics_close(&file);
    assert_string_equal(test_read(test, path), cairn_arena_printf(&test->arena, KEPT "%s{}\n", kept_tail));
    assert_int_equal(found, validated);
}

TEST(reopened_metrics_lose_later_steps_and_a_torn_line) {
    const char *val = "{\"step\":2,\"split\":\"val\"}\n";
    expect_reopened(test, "", "", 0);
    expect_reopened(test, val, val, 1);
    expect_reopened(test, "{\"step\":2,\"split\":\"val\"}", "", 0);
    expect_reopened(test, "{\"step\":3,\"split\":\"train\"}\n{\"step\":3,\"spl", "", 0);
}

TEST(a_metrics_line_keeps_every_digit_and_stays_json) {
    cairn_train_metrics metrics = {.step = 1000000000,
                                   .loss = 0.1 + 0.2,
                                   .lr = 8e-6,
                                   .grad_norm = INFINITY,
                                   .scores = {1, {{"epe", NAN}}},
                                   .outcome = CAIRN_NOT_FINITE,
                                   .data_seconds = 0.0010000004,
                                   .step_seconds = 0.9,
                                   .phase_seconds = {0.25, 0.5, 0.125},
                                   .peak_bytes = 0x1p33};
    cairn_metrics_file file;
    const char *path = test_path(test, "metrics.jsonl");
    expect_ok(test, cairn_metrics_open(&file, path, 0, &(int){0}, &test->error));
    expect_ok(test, cairn_metrics_append(&file, cairn_train_line(&metrics), &test->error));
    cairn_metrics_close(&file);
    assert_string_equal(test_read(test, path),
                        "{\"step\":1000000000,\"split\":\"train\",\"loss\":0.30000000000000004,\"lr\":8e-06,"
                        "\"grad_norm\":null,\"epe\":null,\"skipped\":true,\"data_s\":0.001,\"step_s\":0.9,"
                        "\"forward_s\":0.25,\"backward_s\":0.5,\"optimizer_s\":0.125,\"peak_bytes\":8589934592}\n");
}

TEST(a_path_in_a_suggested_command_stays_one_argument) {
    assert_string_equal(cairn_shell_path(&test->arena, "./run"), "./run");
    assert_string_equal(cairn_shell_path(&test->arena, "-logs/a"), "./-logs/a");
    assert_string_equal(cairn_shell_path(&test->arena, "Bo's $(logs)/a#0"), "'Bo'\\''s $(logs)/a#0'");
}

TEST(a_duration_shows_its_two_largest_units) {
    assert_string_equal(cairn_duration_text(41.7).text, "42s");
    assert_string_equal(cairn_duration_text(59.9).text, "1m00s");
    assert_string_equal(cairn_duration_text(7620).text, "2h07m");
    assert_string_equal(cairn_duration_text(76 * 3600).text, "3d04h");
}

TEST(the_first_ctrl_c_is_noted_and_a_second_ends_the_process) {
    pid_t child = fork();
    if (!child) {
        cairn_signals_catch();
        raise(SIGINT);
        raise(SIGTERM);
        if (cairn_stop_signal() != SIGINT)
            _exit(1);
        usleep(200000); /* longer than an echo of the first */
        raise(SIGINT);
        _exit(2);
    }
    int status;
    expect(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
}

/* The history is a hole in the file, far too long to read. */
TEST(reopening_the_metrics_reads_only_their_end) {
    const off_t history = (off_t)1 << 38;
    const char *path = test_write(test, "metrics.jsonl", "");
    expect(!truncate(path, history));
    FILE *file = fopen(path, "a");
    expect(file && fputs("\n" KEPT "{\"step\":3,\"split\":\"train\"}\n", file) >= 0 && !fclose(file));
    cairn_metrics_file metrics;
    int validated;
    size_t size;
    expect_ok(test, cairn_metrics_open(&metrics, path, 2, &validated, &test->error) &&
                        cairn_file_size(path, &size, &test->error));
    cairn_metrics_close(&metrics);
    expect(size == history + strlen("\n" KEPT) && !validated);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_logdir_is_numbered_one_above_the_highest),
        TEST_CASE(a_named_folder_is_used_unless_it_holds_earlier_work),
        TEST_CASE(processes_that_claim_at_once_get_different_logdirs),
        TEST_CASE(a_kill_during_a_claim_leaves_no_logdir),
        TEST_CASE(pruning_keeps_the_latest_checkpoints_and_the_files_of_others),
        TEST_CASE(reopened_metrics_lose_later_steps_and_a_torn_line),
        TEST_CASE(a_metrics_line_keeps_every_digit_and_stays_json),
        TEST_CASE(a_path_in_a_suggested_command_stays_one_argument),
        TEST_CASE(a_duration_shows_its_two_largest_units),
        TEST_CASE(the_first_ctrl_c_is_noted_and_a_second_ends_the_process),
        TEST_CASE(reopening_the_metrics_reads_only_their_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
