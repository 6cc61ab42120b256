#include "tests/support/safetensors.h"

#include "formats/safetensors.h"

#include <unistd.h>

/* Reads every tensor, in order, into `values`. */
static bool read_all(cairn_test *test, const char *path, float *values) {
    cairn_state_dict file;
    bool ok = cairn_state_dict_open(&test->arena, path, &file, &test->error);
    for (int i = 0; ok && i < file.tensors.count; i++) {
        ok = cairn_state_dict_read(&file, &file.tensors.at[i], values, &test->error);
        values += cairn_shape_count(file.tensors.at[i].shape);
    }
    cairn_state_dict_close(&file);
    return ok;
}

static void expect_converts(cairn_test *test, const char *dtype, const void *data, size_t size, const float *want,
                            int count) {
    const char *header = cairn_arena_printf(&test->arena, "{'x':{'dtype':'%s','shape':[%d],'data_offsets':[0,%zu]}}",
                                            dtype, count, size);
    float *got = CAIRN_NEW(&test->arena, float, count);
    expect_ok(test, read_all(test, test_write_safetensors(test, "x.safetensors", header, data, size), got));
    for (int i = 0; i < count; i++)
        expect_that(got[i] == want[i] || (isnan(got[i]) && isnan(want[i])), "%s: got %g, not %g", dtype, got[i],
                    want[i]);
}

#define expect_pair(test, dtype, type, a, b, want_a, want_b)                                                           \
    expect_converts(test, dtype, (type[]){a, b}, sizeof(type[2]), (float[]){want_a, want_b}, 2)

TEST(every_dtype_becomes_float32) {
    expect_pair(test, "F32", float, 1.5f, -3e30f, 1.5f, -3e30f);
    expect_pair(test, "F64", double, 0.1, -2, 0.1f, -2);
    expect_pair(test, "BF16", uint16_t, 0x3f80, 0xc049, 1, -3.140625f);
    expect_pair(test, "F16", uint16_t, 0x3c00, 0xfbff, 1, -65504);
    expect_pair(test, "F16", uint16_t, 0x0001, 0x0400, 0x1p-24f, 0x1p-14f);
    expect_pair(test, "F16", uint16_t, 0xfc00, 0x7e00, -INFINITY, NAN);
    expect_pair(test, "I64", int64_t, -7, 1LL << 40, -7, 0x1p40f);
    expect_pair(test, "I32", int32_t, -7, 70000, -7, 70000);
    expect_pair(test, "I16", int16_t, -7, 300, -7, 300);
    expect_pair(test, "I8", int8_t, -128, 127, -128, 127);
    expect_pair(test, "U64", uint64_t, 1ULL << 63, 1, 0x1p63f, 1);
    expect_pair(test, "U32", uint32_t, 1U << 31, 1, 0x1p31f, 1);
    expect_pair(test, "U16", uint16_t, 65535, 1, 65535, 1);
    expect_pair(test, "U8", uint8_t, 255, 1, 255, 1);
    expect_pair(test, "BOOL", uint8_t, 0, 1, 0, 1);
}

TEST(a_large_tensor_is_read_whole) {
    enum { COUNT = 50001 };
    float *values = CAIRN_NEW(&test->arena, float, COUNT);
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)i;
    expect_converts(test, "F32", values, sizeof(float[COUNT]), values, COUNT);
}

static const char *write_mixed(cairn_test *test) {
    return test_write_safetensors(test, "mixed.safetensors",
                                  "{'__metadata__':{'format':'pt'},"
                                  "'last':{'dtype':'F32','shape':[1,2],'data_offsets':[4,12]},"
                                  "'empty':{'dtype':'F32','shape':[0,3],'data_offsets':[4,4]},"
                                  "'scalar':{'dtype':'F32','shape':[],'data_offsets':[0,4]}}   ",
                                  (float[]){1, 2, 3}, 12);
}

TEST(metadata_padding_scalars_and_empty_tensors_are_understood) {
    float values[3] = {0};
    expect_ok(test, read_all(test, write_mixed(test), values));
    expect(values[0] == 1 && values[1] == 2 && values[2] == 3);
}

TEST(a_file_cut_anywhere_is_named) {
    const char *path = write_mixed(test);
    size_t whole;
    expect_ok(test, cairn_file_size(path, &whole, &test->error));
    for (int64_t size = (int64_t)whole - 1; size >= 0; size--) {
        expect(!truncate(path, size));
        expect(!read_all(test, path, (float[3]){0}));
        expect_contains(test->error.message, "cut short");
        expect_error(test, false, path);
    }
}

TEST(a_header_that_does_not_describe_the_data_is_refused) {
    static const char *const cases[][2] = {
        {"[1]", "not a JSON object"},
        {"{'x':", "not a JSON object"},
        {"{'x':3}", "x has the dtype null"},
        {"{'x':{'dtype':'C64','shape':[1],'data_offsets':[0,8]}}", "x has the dtype C64"},
        {"{'x':{'dtype':'F32','shape':[-2],'data_offsets':[0,8]}}", "the shape of x"},
        {"{'x':{'dtype':'F32','shape':[2.5],'data_offsets':[0,8]}}", "the shape of x"},
        {"{'x':{'dtype':'F32','shape':['2'],'data_offsets':[0,8]}}", "the shape of x"},
        {"{'x':{'dtype':'F32','shape':[1,1,1,1,1,1,2],'data_offsets':[0,8]}}", "up to 6 sizes"},
        {"{'x':{'dtype':'F32','shape':[2],'data_offsets':[8]}}", "the data_offsets of x"},
        {"{'x':{'dtype':'F32','shape':[2],'data_offsets':[0,1e300]}}", "the data_offsets of x"},
        {"{'x':{'dtype':'F32','shape':[2],'data_offsets':[8,0]}}", "does not fit"},
        {"{'x':{'dtype':'F32','shape':[3],'data_offsets':[0,8]}}", "does not fit its 8 bytes"},
        {"{'x':{'dtype':'U8','shape':[4294967296,4294967296],'data_offsets':[0,0]}}", "does not fit"},
        {"{'x':{'dtype':'F32','shape':[1],'data_offsets':[4,8]}}", "x does not begin where"},
        {"{'x':{'dtype':'F32','shape':[2],'data_offsets':[0,8]},'y':{'dtype':'F32','shape':[1],'data_offsets':[4,8]}}",
         "y does not begin where"},
        {"{'x':{'dtype':'F32','shape':[1],'data_offsets':[0,4]}}", "lists 4 bytes of data, but it has 8"},
    };
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        const char *path = test_write_safetensors(test, "bad.safetensors", cases[i][0], (float[2]){0}, 8);
        expect_error(test, read_all(test, path, (float[4]){0}), cases[i][1]);
    }
}

TEST(what_is_not_a_safetensors_file_is_refused) {
    float values[1];
    expect_error(test, read_all(test, test_path(test, "absent.safetensors"), values), "No such file");
    test_write(test, "folder.safetensors/file", "");
    expect_error(test, read_all(test, test_path(test, "folder.safetensors"), values), "not a regular file");
    expect_error(test, read_all(test, test_write(test, "page.safetensors", "<!DOCTYPE html><html>"), values),
                 "not a safetensors");
    const char *huge = test_write_bytes(test, "huge.safetensors", &(uint64_t){CAIRN_SAFETENSORS_MAX_HEADER + 1}, 8);
    expect(!truncate(huge, 2L * CAIRN_SAFETENSORS_MAX_HEADER));
    expect_error(test, read_all(test, huge, values), "the limit is");
}

TEST(a_written_file_is_aligned_and_reads_back) {
    const char *path = test_path(test, "out.safetensors");
    cairn_safetensor tensors[] = {{"odd", CAIRN_SHAPE(3, 1), (float[]){1, 2, 3}, false},
                                  {"count", {0}, (float[]){7}, true}};
    expect_ok(test, cairn_safetensors_write(path, tensors, 2,
                                            (cairn_names){.at = (const char *[]){"a", "b"}, .count = 2}, &test->error));
    cairn_state_dict file;
    float odd[3], count;
    expect_ok(test, cairn_state_dict_open(&test->arena, path, &file, &test->error) &&
                        cairn_state_dict_get(&file, "odd", CAIRN_SHAPE(3, 1), odd, &test->error) &&
                        cairn_state_dict_get(&file, "count", (cairn_shape){0}, &count, &test->error));
    expect(odd[0] == 1 && odd[2] == 3 && count == 7);
    expect(!strcmp(file.tensors.at[0].type->name, "I64") && file.tensors.at[0].storage->position % 8 == 0);
    expect_error(test, cairn_state_dict_get(&file, "odd", CAIRN_SHAPE(3), odd, &test->error), "holds 3x1");
    expect_error(test, cairn_state_dict_get(&file, "even", CAIRN_SHAPE(3), odd, &test->error), "has no tensor even");
    cairn_state_dict_close(&file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(every_dtype_becomes_float32),
        TEST_CASE(a_large_tensor_is_read_whole),
        TEST_CASE(metadata_padding_scalars_and_empty_tensors_are_understood),
        TEST_CASE(a_file_cut_anywhere_is_named),
        TEST_CASE(a_header_that_does_not_describe_the_data_is_refused),
        TEST_CASE(what_is_not_a_safetensors_file_is_refused),
        TEST_CASE(a_written_file_is_aligned_and_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
