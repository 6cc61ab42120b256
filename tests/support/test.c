#include "tests/support/test.h"

#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

int test_setup(void **state) {
    cairn_test *test = calloc(1, sizeof *test);
    if (!test)
        return -1;
    *state = test;
    const char *base = getenv("TMPDIR");
    test->folder = mkdtemp(cairn_arena_printf(&test->arena, "%s/cairn-test-XXXXXX", base ? base : "/tmp"));
    return test->folder ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int test_teardown(void **state) {
    cairn_test *test = *state;
    int failed = nftw(test->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    cairn_arena_free(&test->arena);
    free(test);
    return failed;
}

const char *test_path(cairn_test *test, const char *name) {
    return cairn_arena_printf(&test->arena, "%s/%s", test->folder, name);
}

const char *test_write_bytes(cairn_test *test, const char *name, const void *data, size_t size) {
    const char *path = test_path(test, name);
    expect_ok(test, cairn_make_folders(dirname(cairn_arena_printf(&test->arena, "%s", path)), &test->error));
    FILE *file = fopen(path, "wb");
    expect_that(file && fwrite(data, 1, size, file) == size && !fclose(file), "cannot write %s", path);
    return path;
}

const char *test_write(cairn_test *test, const char *name, const char *text) {
    return test_write_bytes(test, name, text, strlen(text));
}

cairn_bytes test_read_bytes(cairn_test *test, const char *path) {
    cairn_bytes bytes;
    expect_ok(test, cairn_read_file(&test->arena, path, SIZE_MAX, &bytes, &test->error));
    return bytes;
}

const char *test_read(cairn_test *test, const char *path) {
    return test_read_bytes(test, path).data;
}

void test_fail_at(const char *file, int line, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
    _fail(file, line);
    abort();
}

void test_expect_contains(const char *text, const char *part, const char *file, int line) {
    if (!strstr(text, part))
        test_fail_at(file, line, "expected \"%s\" in:\n%s", part, text);
}

void test_expect_error(cairn_test *test, bool failed, const char *part, const char *file, int line) {
    if (!failed || test->error.status == CAIRN_OK)
        test_fail_at(file, line, "expected an error with \"%s\"", part);
    test_expect_contains(test->error.message, part, file, line);
    test->error = (cairn_error){0};
}

void test_expect_near(double got, double want, double tolerance, const char *file, int line) {
    if (!(fabs(got - want) <= tolerance))
        test_fail_at(file, line, "got %.9g, expected %.9g within %.2g", got, want, tolerance);
}

void expect_finite(const float *values, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        expect_that(isfinite(values[i]), "element %lld is %g", (long long)i, values[i]);
}

double test_distance(const float *a, const float *b, int64_t count) {
    double differences = 0, squares = 0;
    for (int64_t i = 0; i < count; i++) {
        differences += ((double)a[i] - b[i]) * ((double)a[i] - b[i]);
        squares += (double)b[i] * b[i];
    }
    return sqrt(differences / squares);
}
