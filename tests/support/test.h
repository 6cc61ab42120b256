/* What every test includes: cmocka, and a few expectations of our own. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/files.h"

#include <math.h>
#include <string.h>

/* A test's own memory, error and empty folder. All three go away when it ends. */
typedef struct {
    cairn_arena arena;
    cairn_error error;
    const char *folder;
} cairn_test;

/* Defines a test, whose body sees `cairn_test *test`. List it in main as TEST_CASE(name). */
#define TEST(name)                                                                                                     \
    static void name##_body(cairn_test *test);                                                                         \
    static void name(void **state) {                                                                                   \
        name##_body(*state);                                                                                           \
    }                                                                                                                  \
    static void name##_body(cairn_test *test __attribute__((unused)))
#define TEST_CASE(name) cmocka_unit_test_setup_teardown(name, test_setup, test_teardown)

int test_setup(void **state);
int test_teardown(void **state);

/* The path of `name` in the test's folder. */
const char *test_path(cairn_test *test, const char *name);

/* Writes a file there, with the folders above it, and returns its path. */
const char *test_write(cairn_test *test, const char *name, const char *text);
const char *test_write_bytes(cairn_test *test, const char *name, const void *data, size_t size);

const char *test_read(cairn_test *test, const char *path);
cairn_bytes test_read_bytes(cairn_test *test, const char *path);

/* Ends the test. Unlike cmocka's own fail_msg, it is known not to return. */
_Noreturn void test_fail_at(const char *file, int line, const char *format, ...) CAIRN_PRINTF(3, 4);
#define expect_that(condition, ...) ((condition) ? (void)0 : test_fail_at(__FILE__, __LINE__, __VA_ARGS__))
#define expect(condition) expect_that(condition, "expected %s", #condition)

/* `call` succeeds (is true or not NULL); if not, the test ends with the message in test->error. */
#define expect_ok(test, call) expect_that(call, "%s", (test)->error.message)

/* `call` fails with `part` in its message. The error is cleared for the next call. */
#define expect_error(test, call, part) test_expect_error(test, !(call), part, __FILE__, __LINE__)
#define expect_contains(text, part) test_expect_contains(text, part, __FILE__, __LINE__)
#define expect_near(got, want, tolerance) test_expect_near(got, want, tolerance, __FILE__, __LINE__)

void expect_finite(const float *values, int64_t count);

/* The length of a - b, relative to that of b. */
double test_distance(const float *a, const float *b, int64_t count);

void test_expect_error(cairn_test *test, bool failed, const char *part, const char *file, int line);
void test_expect_contains(const char *text, const char *part, const char *file, int line);
void test_expect_near(double got, double want, double tolerance, const char *file, int line);
