#include "core/files.h"
#include "formats/flo.h"
#include "formats/npy.h"
#include "tests/support/test.h"

#include <stdio.h>

typedef bool reader(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error);

static void expect_array(cairn_test *test, reader *read_file, const char *path, cairn_shape shape, const float *want) {
    cairn_array got;
    expect_ok(test, read_file(path, &test->arena, &got, &test->error));
    expect(got.dtype == CAIRN_F32 && cairn_shape_equal(got.shape, shape));
    assert_memory_equal(got.data, want, cairn_array_bytes(&got));
}

static void expect_every_cut_named(cairn_test *test, reader *read_file, const char *path) {
    cairn_bytes whole;
    cairn_array got;
    expect_ok(test, cairn_read_file(&test->arena, path, 1 << 10, &whole, &test->error));
    for (size_t size = 0; size < whole.size; size++) {
        const char *cut = test_write_bytes(test, "cut", whole.data, size);
        expect_error(test, read_file(cut, &test->arena, &got, &test->error), cut);
    }
}

static const char *write_npy(cairn_test *test, const char *type, const char *order, const char *shape,
                             const void *values, size_t bytes) {
    char file[256] = "\x93NUMPY\1";
    int length = snprintf(file + 10, 128, "{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", type, order, shape);
    file[8] = (char)length;
    memcpy(file + 10 + length, values, bytes);
    return test_write_bytes(test, "a.npy", file, 10 + (size_t)length + bytes);
}

TEST(npy_numbers_of_every_kind_become_floats) {
    static const struct {
        const char *type, *stored;
        size_t bytes;
        float value;
    } kinds[] = {{"'<f4'", "\0\0\x20\xC0", 4, -2.5F},
                 {"'>f4'", "\xC0\x20\0\0", 4, -2.5F},
                 {"'<f2'", "\0\xC1", 2, -2.5F},
                 {"'<f8'", "\0\0\0\0\0\0\4\xC0", 8, -2.5F},
                 {"'|u1'", "\xFE", 1, 254},
                 {"'|i1'", "\xFE", 1, -2},
                 {"'>u2'", "\1\2", 2, 258},
                 {"'<i8'", "\xFD\xFF\xFF\xFF\xFF\xFF\xFF\xFF", 8, -3},
                 {"\"|b1\"", "\1", 1, 1}};
    for (int i = 0; i < CAIRN_COUNT(kinds); i++)
        expect_array(test, cairn_npy_read,
                     write_npy(test, kinds[i].type, "False", "(1,)", kinds[i].stored, kinds[i].bytes), CAIRN_SHAPE(1),
                     &kinds[i].value);
}

TEST(npy_in_fortran_order_becomes_row_major) {
    const char *path = write_npy(test, "'|u1'", "True", "(2L, 3L, 2L)", "\0\6\2\10\4\12\1\7\3\11\5\13", 12);
    expect_array(test, cairn_npy_read, path, CAIRN_SHAPE(2, 3, 2), (float[]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
}

TEST(a_bad_npy_is_named) {
    const char *cases[][3] = {{"'|O'", "(1,)", "a.npy: it does not hold plain numbers"},
                              {"'<f16'", "(1,)", "plain numbers"},
                              {"[('x', '<f4')]", "(1,)", "plain numbers"},
                              {"'<f4'", "(-1,)", "not a list of sizes"},
                              {"'<f4'", "(4294967296, 4294967296)", "past the limits"},
                              {"'<f4'", "(1, 1, 1, 1, 1, 1, 1)", "past the limits of 6 axes"},
                              {"'<f4'", "(30000, 30000)", "calls for 3600000000 bytes of values, but 4 follow"}};
    cairn_array got;
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        const char *path = write_npy(test, cases[i][0], "False", cases[i][1], "abcd", 4);
        expect_error(test, cairn_npy_read(path, &test->arena, &got, &test->error), cases[i][2]);
    }
}

TEST(npy_keeps_every_bit_and_aligns_its_values) {
    float values[] = {1, -2.5F, INFINITY, NAN, 1e-40F, 0};
    const cairn_shape shapes[] = {{0}, CAIRN_SHAPE(6), CAIRN_SHAPE(0, 2), CAIRN_SHAPE(2, 1, 3)};
    const char *path = test_path(test, "a.npy");
    for (int i = 0; i < CAIRN_COUNT(shapes); i++) {
        cairn_array array = {"", CAIRN_F32, shapes[i], values};
        size_t size;
        expect_ok(test, cairn_npy_write(path, &array, &test->error) && cairn_file_size(path, &size, &test->error));
        expect((size - cairn_array_bytes(&array)) % 64 == 0);
        expect_array(test, cairn_npy_read, path, shapes[i], values);
    }
    expect_every_cut_named(test, cairn_npy_read, path);
}

TEST(flo_gives_the_width_first_and_marks_unknown_vectors) {
    float flow[] = {1, -2.5F, 3, 1e10F};
    const char *path = test_path(test, "a.flo");
    expect_ok(test, cairn_flo_write(path, &(cairn_array){"", CAIRN_F32, CAIRN_SHAPE(1, 2, 2), flow}, &test->error));
    assert_memory_equal(test_read(test, path), "PIEH\2\0\0\0\1\0\0\0\0\0\x80\x3F", 16);
    expect_array(test, cairn_flo_read, path, CAIRN_SHAPE(1, 2, 2), (float[]){1, -2.5F, NAN, NAN});
    expect_every_cut_named(test, cairn_flo_read, path);

    cairn_array got;
    path = test_write(test, "huge.flo", "PIEHzzzzzzzz");
    expect_error(test, cairn_flo_read(path, &test->arena, &got, &test->error), "the limits are");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(npy_numbers_of_every_kind_become_floats),
        TEST_CASE(npy_in_fortran_order_becomes_row_major),
        TEST_CASE(a_bad_npy_is_named),
        TEST_CASE(npy_keeps_every_bit_and_aligns_its_values),
        TEST_CASE(flo_gives_the_width_first_and_marks_unknown_vectors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
