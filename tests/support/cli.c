#include "tests/support/cli.h"

#include "core/random.h"
#include "formats/hdf5.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool redirect(int stream, const char *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666);
    return file >= 0 && dup2(file, stream) >= 0;
}

static const char *capture_path(cairn_test *test, const cli_process *process, const char *stream) {
    return cairn_arena_printf(&test->arena, "%s.%s", process->capture, stream);
}

static CAIRN_PRINTF(3, 0) void start(cairn_test *test, cli_process *process, const char *format, va_list args) {
    static int count;
    char line[4096], *arguments[128] = {CAIRN_TEST_RUN}, *rest;
    vsnprintf(line, sizeof line, format, args);
    for (int i = 1; (arguments[i] = strtok_r(i == 1 ? line : NULL, " ", &rest)); i++)
        expect(i + 1 < CAIRN_COUNT(arguments));
    process->capture = cairn_arena_printf(&test->arena, "%s/.process%d", test->folder, count++);
    const char *folder = test_path(test, process->folder ? process->folder : ".");
    const char *out = process->out ? process->out : capture_path(test, process, "out");
    const char *err = process->err ? process->err : capture_path(test, process, "err");
    process->pid = fork();
    expect(process->pid >= 0);
    if (process->pid)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a failed test must leave no run behind */
    setenv("OMP_NUM_THREADS", "1", 1);
    setenv("TERM", "xterm", 1);
    if (!chdir(folder) && redirect(STDOUT_FILENO, out) && redirect(STDERR_FILENO, err))
        execv(arguments[0], arguments);
    _exit(127);
}

void cli_start(cairn_test *test, cli_process *process, const char *format, ...) {
    va_list args;
    va_start(args, format);
    start(test, process, format, args);
    va_end(args);
}

cli_result cli_finish(cairn_test *test, const cli_process *process) {
    int status;
    expect(waitpid(process->pid, &status, 0) == process->pid);
    return (cli_result){WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
                        process->out ? "" : test_read(test, capture_path(test, process, "out")),
                        process->err ? "" : test_read(test, capture_path(test, process, "err"))};
}

static CAIRN_PRINTF(2, 0) cli_result run(cairn_test *test, const char *format, va_list args) {
    cli_process process = {0};
    start(test, &process, format, args);
    return cli_finish(test, &process);
}

cli_result cli_run(cairn_test *test, const char *format, ...) {
    va_list args;
    va_start(args, format);
    cli_result result = run(test, format, args);
    va_end(args);
    return result;
}

cli_result cli_ok(cairn_test *test, const char *format, ...) {
    va_list args;
    va_start(args, format);
    cli_result result = run(test, format, args);
    va_end(args);
    expect_that(result.status == 0, "run %s: exit %d\n%s", format, result.status, result.err);
    return result;
}

void cli_refused(cairn_test *test, const char *part, const char *format, ...) {
    va_list args;
    va_start(args, format);
    cli_result result = run(test, format, args);
    va_end(args);
    expect_that(result.status == 2 && !*result.out && strstr(result.err, part),
                "run %s: expected exit 2 with \"%s\", got %d\n%s", format, part, result.status, result.err);
}

bool cli_exists(cairn_test *test, const char *name) {
    return !access(test_path(test, name), F_OK);
}

const char *cli_read(cairn_test *test, const char *name) {
    return test_read(test, test_path(test, name));
}

void cli_expect_running(cairn_test *test, const cli_process *process, const char *until) {
    siginfo_t ended = {0};
    expect(!waitid(P_PID, (id_t)process->pid, &ended, WEXITED | WNOHANG | WNOWAIT));
    expect_that(!ended.si_pid, "the run ended before %s:\n%s", until, cli_finish(test, process).err);
}

void cli_await(cairn_test *test, const cli_process *process, const char *name, const char *part) {
    const char *until = cairn_arena_printf(&test->arena, "%s held \"%s\"", name, part);
    while (!cli_exists(test, name) || !strstr(cli_read(test, name), part)) {
        cli_expect_running(test, process, until);
        usleep(5000);
    }
}

double cli_number(const char *text, const char *path) {
    cJSON *object = cJSON_Parse(text), *item = object;
    expect_that(object, "not JSON: %s", text);
    char keys[128], *rest = keys;
    snprintf(keys, sizeof keys, "%s", path);
    while (rest)
        item = cJSON_GetObjectItem(item, strsep(&rest, "."));
    double number = cJSON_GetNumberValue(item);
    cJSON_Delete(object);
    return number;
}

const char *cli_metric_steps(cairn_test *test, const char *logdir) {
    const char *steps = "";
    for (const char *line = cli_read(test, cairn_arena_printf(&test->arena, "%s/metrics.jsonl", logdir)); *line;) {
        const char *split = isnan(cli_number(line, "samples")) ? "train" : "val";
        steps = cairn_arena_printf(&test->arena, "%s%s:%g ", steps, split, cli_number(line, "step"));
        line = strchr(line, '\n');
        expect(line);
        line++;
    }
    return steps;
}

const char *cli_metrics_without_times(cairn_test *test, const char *logdir) {
    const char *lines = cli_read(test, cairn_arena_printf(&test->arena, "%s/metrics.jsonl", logdir));
    char *text = cairn_arena_printf(&test->arena, "%s", lines);
    for (char *times; (times = strstr(text, ",\"data_s\""));) {
        const char *end = strchrnul(times, '}');
        memmove(times, end, strlen(end) + 1);
    }
    return text;
}

double cli_metric(cairn_test *test, const char *logdir, int step, const char *name) {
    const char *line = strstr(cli_metrics_without_times(test, logdir),
                              cairn_arena_printf(&test->arena, "{\"step\":%d,\"split\":\"train\"", step));
    expect_that(line, "%s has no step %d", logdir, step);
    return cli_number(line, name);
}

static const char *run_named(cairn_test *test, const char *name, int number) {
    return cairn_arena_printf(&test->arena, "%s#%d", name, number);
}

double cli_ratio_to_first_run(cairn_test *test, const char *name, int number, const char *metric) {
    return cli_metric(test, run_named(test, name, number), 1, metric) /
           cli_metric(test, run_named(test, name, 0), 1, metric);
}

void cli_expect_same_runs(cairn_test *test, const char *name, int step) {
    const char *checkpoints[2], *metrics[2];
    for (int i = 0; i < 2; i++) {
        checkpoints[i] =
            cairn_arena_printf(&test->arena, "%s/checkpoints/step-%08d.h5", run_named(test, name, i), step);
        metrics[i] = cli_metrics_without_times(test, run_named(test, name, i));
    }
    expect(cli_same_tensors(test, checkpoints[0], checkpoints[1], "/model"));
    assert_string_equal(metrics[0], metrics[1]);
}

void cli_expect_exact_resume(cairn_test *test, const char *name, const char *overrides) {
    cli_ok(test, "train %s trainer.steps=3", overrides);
    cli_ok(test, "train %s trainer.steps=3 trainer.stop_after=1", overrides);
    cli_ok(test, "resume %s#1", name);
    cli_expect_same_runs(test, name, 3);
}

static void write_pairs(cairn_test *test, const char *name, int count, float disparity, const bool valid[2]) {
    enum { SIDE = 32, PIXELS = SIDE * SIDE };
    uint8_t images[2 * PIXELS * 3], masks[2 * PIXELS];
    float disparities[2 * PIXELS];
    cairn_random random = cairn_random_named(0, "texture");
    for (int i = 0; i < CAIRN_COUNT(images); i++)
        images[i] = (uint8_t)cairn_random_below(&random, 256);
    for (int i = 0; i < CAIRN_COUNT(masks); i++) {
        masks[i] = valid[i / PIXELS];
        disparities[i] = disparity;
    }
    cairn_array arrays[] = {{"left", CAIRN_U8, CAIRN_SHAPE(count, SIDE, SIDE, 3), images},
                            {"right", CAIRN_U8, CAIRN_SHAPE(count, SIDE, SIDE, 3), images},
                            {"disparity", CAIRN_F32, CAIRN_SHAPE(count, SIDE, SIDE), disparities},
                            {"valid", CAIRN_U8, CAIRN_SHAPE(count, SIDE, SIDE), masks}};
    cairn_hdf5 *file = cairn_hdf5_create(test_path(test, name), &test->error);
    expect_ok(test, file);
    for (int i = 0; i < CAIRN_COUNT(arrays); i++)
        expect_ok(test, cairn_hdf5_write(file, arrays[i].name, &arrays[i], &test->error));
    expect_ok(test, cairn_hdf5_publish(file, &test->error));
}

void cli_write_pairs(cairn_test *test, const char *name, float disparity, const bool valid[2]) {
    write_pairs(test, name, 2, disparity, valid);
}

void cli_write_one_pair(cairn_test *test, const char *name) {
    write_pairs(test, name, 1, 2, (bool[]){true, true});
}

static cairn_array read_tensor(cairn_test *test, cairn_arena *arena, cairn_hdf5 *file, const char *object) {
    cairn_hdf5_info info;
    expect_ok(test, cairn_hdf5_describe(file, object, &info, &test->error));
    cairn_array tensor = {.dtype = CAIRN_F32, .shape = info.shape};
    tensor.data = cairn_arena_alloc(arena, cairn_array_bytes(&tensor));
    expect_ok(test, cairn_hdf5_read(file, object, &tensor, &test->error));
    return tensor;
}

bool cli_same_tensors(cairn_test *test, const char *first, const char *second, const char *group) {
    cairn_hdf5 *a = cairn_hdf5_open(test_path(test, first), &test->error);
    cairn_hdf5 *b = cairn_hdf5_open(test_path(test, second), &test->error);
    cairn_names names;
    expect_ok(test, a && b && cairn_hdf5_list(a, group, &test->arena, &names, &test->error));
    expect(names.count > 0);
    bool same = true;
    for (int i = 0; same && i < names.count; i++) {
        cairn_arena arena = {0};
        const char *object = cairn_arena_printf(&arena, "%s/%s", group, names.at[i]);
        cairn_array x = read_tensor(test, &arena, a, object), y = read_tensor(test, &arena, b, object);
        same = cairn_shape_equal(x.shape, y.shape) && !memcmp(x.data, y.data, cairn_array_bytes(&x));
        cairn_arena_free(&arena);
    }
    cairn_hdf5_close(a);
    cairn_hdf5_close(b);
    return same;
}
