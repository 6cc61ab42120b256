/* Kills a run again and again, and holds what is left to an unbroken run. The seed decides when each kill is sent;
 * where it lands also depends on the machine, so nothing that is asserted depends on that. usage: cli_kills [KILLS
 * [SEED]] */
#include "tests/support/cli.h"

#include "core/clock.h"
#include "core/random.h"
#include "runner/logdir/logdir.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Five samples in batches of two, so that most kills fall inside an epoch. */
#define TRAIN                                                                                                          \
    "train " TINY "dataset.train_samples=5 dataloader.batch_size=2 trainer.steps=20000 trainer.save_every=1 "          \
    "trainer.val_every=2 trainer.logdir=. trainer.resume=true trainer.logdir_name="
#define KILLED "killed#0"

static int kills = 8;
static uint64_t seed;

typedef struct {
    int in_checkpoint, in_best, in_summary, dumped;
} tally;

/* Waits until the run has made, closed, renamed or removed so many files. */
static void await_changes(cairn_test *test, const cli_process *process, int count) {
    int watch = inotify_init1(IN_CLOEXEC);
    uint32_t changes = IN_CREATE | IN_CLOSE_WRITE | IN_MOVED_TO | IN_DELETE;
    expect(watch >= 0 && inotify_add_watch(watch, test_path(test, KILLED), changes) >= 0 &&
           inotify_add_watch(watch, test_path(test, KILLED "/checkpoints"), changes) >= 0);
    while (count > 0) {
        _Alignas(struct inotify_event) char events[sizeof(struct inotify_event) + NAME_MAX + 1];
        bool any = poll(&(struct pollfd){.fd = watch, .events = POLLIN}, 1, 100) > 0;
        ssize_t size = any ? read(watch, events, sizeof events) : 0;
        for (const char *at = events; at < events + size; count--)
            at += sizeof(struct inotify_event) + ((const struct inotify_event *)at)->len;
        cli_expect_running(test, process, "it was killed");
    }
    close(watch);
}

/* A third of the kills come at any moment from the start on. The rest follow some change of a file by 0 to 50 ms. */
static void kill_once(cairn_test *test, cairn_random *random, double short_run_seconds) {
    bool by_clock = !cairn_random_below(random, 3);
    int changes = 1 + (int)cairn_random_below(random, 50);
    double share = (double)cairn_random_below(random, 1000) / 1000;
    cli_process process = {0};
    cli_start(test, &process, TRAIN "killed");
    if (by_clock || !cli_exists(test, KILLED "/checkpoints")) {
        usleep((useconds_t)(1e6 * short_run_seconds * share));
    } else {
        await_changes(test, &process, changes);
        usleep((useconds_t)(5e4 * share * share));
    }
    kill(process.pid, SIGKILL);
    cli_result result = cli_finish(test, &process);
    expect_that(result.status == -SIGKILL && !strstr(result.err, "damaged"), "exit %d\n%s", result.status, result.err);
}

static cairn_names files_like(cairn_test *test, const char *pattern) {
    glob_t found = {0};
    glob(test_path(test, pattern), 0, NULL, &found);
    cairn_names paths = {0};
    for (size_t i = 0; i < found.gl_pathc; i++)
        CAIRN_PUSH(&test->arena, &paths, cairn_arena_printf(&test->arena, "%s", found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

static bool left_draft(cairn_test *test, const char *pattern, struct timespec since) {
    cairn_names drafts = files_like(test, pattern);
    struct stat status;
    return drafts.count && !stat(drafts.at[drafts.count - 1], &status) &&
           (status.st_ctim.tv_sec == since.tv_sec ? status.st_ctim.tv_nsec >= since.tv_nsec
                                                  : status.st_ctim.tv_sec > since.tv_sec);
}

/* Returns how many it opened, which is none where h5dump is not installed. */
static int dump_all(cairn_test *test, const char *pattern) {
    cairn_names paths = files_like(test, pattern);
    for (int i = 0; i < paths.count; i++) {
        char *arguments[] = {"h5dump", "--header", "--ddl=/dev/null", (char *)paths.at[i], NULL};
        pid_t process;
        int status, reason = posix_spawnp(&process, arguments[0], NULL, NULL, arguments, environ);
        if (reason == ENOENT)
            return 0;
        expect_that(!reason && waitpid(process, &status, 0) == process && !status, "h5dump fails on %s", paths.at[i]);
    }
    return paths.count;
}

static void inspect(cairn_test *test, struct timespec since, tally *hits) {
    hits->in_checkpoint += left_draft(test, KILLED "/checkpoints/.*.draft", since);
    hits->in_best += left_draft(test, KILLED "/.best.h5.draft", since);
    hits->in_summary += left_draft(test, KILLED "/.run.json.draft", since);
    hits->dumped += dump_all(test, KILLED "/checkpoints/*.h5") + dump_all(test, KILLED "/best.h5");
    int checkpoints = files_like(test, KILLED "/checkpoints/*.h5").count;
    if (checkpoints)
        cli_ok(test, "verify " KILLED);
    if (cli_exists(test, KILLED "/run.json")) {
        const char *summary = cli_read(test, KILLED "/run.json");
        expect(cli_number(summary, "step") == 0 || checkpoints);
        expect(isnan(cli_number(summary, "best.step")) || cli_exists(test, KILLED "/best.h5"));
    }
}

TEST(a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one) {
    double start = cairn_seconds();
    cli_ok(test, TRAIN "timed trainer.stop_after=2");
    double short_run_seconds = cairn_seconds() - start;
    cairn_random random = cairn_random_named(seed, "kills");
    tally hits = {0};
    for (int i = 0; i < kills; i++) {
        struct timespec since;
        clock_gettime(CLOCK_REALTIME_COARSE, &since);
        kill_once(test, &random, short_run_seconds);
        inspect(test, since, &hits);
    }

    cairn_steps saved;
    expect_ok(test, cairn_logdir_steps(&test->arena, test_path(test, KILLED), &saved, &test->error));
    int last = 3 + (saved.count ? (int)saved.at[saved.count - 1] : 0);
    cli_ok(test, TRAIN "killed trainer.stop_after=%d", last);
    cli_ok(test, TRAIN "unbroken trainer.stop_after=%d", last);
    assert_string_equal(cli_metric_steps(test, KILLED), cli_metric_steps(test, "unbroken#0"));
    expect_contains(cli_ok(test, "diff unbroken#0 " KILLED).out,
                    cairn_arena_printf(&test->arena, "step %d: all", last));
    cli_ok(test, "diff unbroken#0/best.h5 " KILLED "/best.h5");
    expect(cli_number(cli_read(test, KILLED "/run.json"), "best.step") ==
           cli_number(cli_read(test, "unbroken#0/run.json"), "best.step"));
    expect(files_like(test, "killed*").count == 1 && files_like(test, KILLED "/checkpoints/*").count == 2);
    expect(!files_like(test, KILLED "/.*.draft").count && !files_like(test, KILLED "/checkpoints/.*.draft").count);
    print_message(
        "%d kills in %d steps: %d while writing a checkpoint, %d best.h5, %d run.json; h5dump opened %d files\n", kills,
        last, hits.in_checkpoint, hits.in_best, hits.in_summary, hits.dumped);
}

int main(int argc, char *argv[]) {
    kills = argc > 1 ? (int)strtol(argv[1], NULL, 10) : kills;
    seed = argc > 2 ? strtoull(argv[2], NULL, 10) : seed;
    const struct CMUnitTest tests[] = {TEST_CASE(a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
