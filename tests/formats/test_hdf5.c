#include "formats/hdf5.h"
#include "tests/support/test.h"

#include <hdf5.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

static float values[] = {0, 1, 2, 3, 4, 255};
static const cairn_array matrix = {.dtype = CAIRN_F32, .shape = {2, {2, 3}}, .data = values};

static bool write_example(const char *path, cairn_error *error) {
    cairn_hdf5 *file = cairn_hdf5_create(path, error);
    if (file && cairn_hdf5_write(file, "/model/b.weight", &matrix, error) &&
        cairn_hdf5_link(file, "/model/b.weight", "/model/a.weight", error) &&
        cairn_hdf5_write_int(file, "/model/inner/count", INT64_MAX, error) &&
        cairn_hdf5_write_double(file, "/state/best", 0.1, error) &&
        cairn_hdf5_write_string(file, "/config", "name: café\n", error) &&
        cairn_hdf5_append(file, "/grown", &matrix, error) && cairn_hdf5_append(file, "/grown", &matrix, error) &&
        cairn_hdf5_write_attribute(file, "step", 7, error))
        return cairn_hdf5_publish(file, error);
    cairn_hdf5_close(file);
    return false;
}

static cairn_hdf5 *open_example(cairn_test *test) {
    expect_ok(test, write_example(test_path(test, "a.h5"), &test->error));
    cairn_hdf5 *file = cairn_hdf5_open(test_path(test, "a.h5"), &test->error);
    expect_ok(test, file);
    return file;
}

static void expect_same_files(cairn_test *test, const char *first, const char *second) {
    cairn_bytes a = test_read_bytes(test, test_path(test, first)), b = test_read_bytes(test, test_path(test, second));
    expect(a.size == b.size && !memcmp(a.data, b.data, a.size));
}

TEST(what_is_written_is_read_back) {
    cairn_hdf5 *file = open_example(test);
    float got[6];
    expect_ok(test,
              cairn_hdf5_read(file, "/model/a.weight", &(cairn_array){"", CAIRN_F32, matrix.shape, got}, &test->error));
    assert_memory_equal(got, values, sizeof got);
    int64_t count, step;
    double best;
    expect_ok(test, cairn_hdf5_read_int(file, "/model/inner/count", &count, &test->error));
    expect_ok(test, cairn_hdf5_read_double(file, "/state/best", &best, &test->error));
    expect_ok(test, cairn_hdf5_read_attribute(file, "step", &step, &test->error));
    expect(count == INT64_MAX && best == 0.1 && step == 7);
    assert_string_equal(cairn_hdf5_read_string(file, "/config", &test->arena, &test->error), "name: café\n");

    cairn_names names;
    expect_ok(test, cairn_hdf5_list(file, "/model", &test->arena, &names, &test->error));
    expect(names.count == 2 && !strcmp(names.at[0], "a.weight") && !strcmp(names.at[1], "b.weight"));
    expect(cairn_hdf5_has(file, "/model/inner") && !cairn_hdf5_has(file, "/no/such/thing"));
    cairn_hdf5_close(file);
}

TEST(appended_samples_are_read_one_at_a_time_with_conversion) {
    cairn_hdf5 *file = open_example(test);
    cairn_hdf5_info info;
    expect_ok(test, cairn_hdf5_describe(file, "/grown", &info, &test->error));
    expect(info.kind == CAIRN_HDF5_FLOAT && info.item_bytes == 4 && cairn_shape_equal(info.shape, CAIRN_SHAPE(4, 3)));
    uint8_t row[3];
    cairn_array into = {"", CAIRN_U8, CAIRN_SHAPE(3), row};
    expect_ok(test, cairn_hdf5_read_sample(file, "/grown", 3, &into, &test->error));
    expect(row[0] == 3 && row[1] == 4 && row[2] == 255);
    expect_error(test, cairn_hdf5_read_sample(file, "/grown", 4, &into, &test->error), "no sample 4");
    cairn_hdf5_close(file);
}

TEST(int32_keeps_every_digit_and_takes_whole_numbers_of_any_type) {
    const char *path = test_path(test, "ints.h5");
    cairn_error *error = &test->error;
    int32_t written[] = {-2, INT32_MAX, 16777217}, read[3];
    cairn_hdf5 *file = cairn_hdf5_create(path, error);
    expect_ok(test,
              file && cairn_hdf5_write(file, "narrow", &(cairn_array){"", CAIRN_I32, CAIRN_SHAPE(3), written}, error) &&
                  cairn_hdf5_write_ints(file, "wide", (int64_t[]){-2, INT32_MAX, 16777217}, 3, error) &&
                  cairn_hdf5_write_ints(file, "huge", (int64_t[]){0, 0, 1LL << 31}, 3, error) &&
                  cairn_hdf5_publish(file, error));

    file = cairn_hdf5_open(path, error);
    cairn_array into = {"", CAIRN_I32, CAIRN_SHAPE(3), read};
    expect_ok(test, cairn_hdf5_read(file, "narrow", &into, error));
    expect(!memcmp(read, written, sizeof read));
    memset(read, 0, sizeof read);
    expect_ok(test, cairn_hdf5_read(file, "wide", &into, error));
    expect(!memcmp(read, written, sizeof read));
    expect_error(test, cairn_hdf5_read(file, "huge", &into, error), "whole numbers from -2147483648 to 2147483647");
    cairn_hdf5_close(file);
}

TEST(a_compression_that_the_library_lacks_is_named) {
    const char *path = test_path(test, "packed.h5");
    hid_t raw = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), properties = H5Pcreate(H5P_DATASET_CREATE);
    hid_t space = H5Screate_simple(1, (hsize_t[]){4}, NULL);
    H5Pset_chunk(properties, 1, (hsize_t[]){4});
    H5Pset_filter(properties, 300, H5Z_FLAG_OPTIONAL, 0, NULL); /* 256 to 511 are kept for testing */
    expect(H5Dclose(H5Dcreate2(raw, "left", H5T_NATIVE_UINT8, space, H5P_DEFAULT, properties, H5P_DEFAULT)) >= 0);
    expect(H5Sclose(space) >= 0 && H5Pclose(properties) >= 0 && H5Fclose(raw) >= 0);

    cairn_hdf5 *file = cairn_hdf5_open(path, &test->error);
    expect_ok(test, file);
    cairn_hdf5_info info;
    expect_error(test, cairn_hdf5_describe(file, "left", &info, &test->error), "stored with the filter 300");
    cairn_hdf5_close(file);
}

TEST(errors_name_the_file_and_the_object) {
    cairn_hdf5 *file = open_example(test);
    cairn_error *error = &test->error;
    uint8_t byte;
    int64_t number;
    cairn_array into = {.dtype = CAIRN_U8, .data = &byte};
    expect_error(test, cairn_hdf5_read(file, "/absent", &into, error),
                 cairn_arena_printf(&test->arena, "cannot read /absent in %s", test_path(test, "a.h5")));
    expect_error(test, cairn_hdf5_read(file, "/grown", &into, error), "has shape 4x3, not scalar");
    expect_error(test, cairn_hdf5_read(file, "/state/best", &into, error), "holds 0.1, but must hold whole numbers");
    expect_error(test, cairn_hdf5_read_int(file, "/config", &number, error), "does not hold numbers");
    expect_error(test, cairn_hdf5_read_int(file, "/grown", &number, error), "has shape 4x3");
    expect_error(test, cairn_hdf5_read_string(file, "/state/best", &test->arena, error), "is not a string");
    expect_error(test, cairn_hdf5_read_attribute(file, "epoch", &number, error), "the attribute epoch");
    cairn_hdf5_close(file);

    cairn_bytes whole = test_read_bytes(test, test_path(test, "a.h5"));
    expect_error(test, cairn_hdf5_open(test_write_bytes(test, "cut.h5", whole.data, whole.size / 2), error),
                 "cut.h5: truncated");
    expect_error(test, cairn_hdf5_open(test_write(test, "text.h5", "words"), error), "text.h5");
    expect_error(test, cairn_hdf5_create(test_path(test, "no/b.h5"), error), "b.h5: No such file");
}

TEST(an_unpublished_file_leaves_nothing) {
    const char *path = test_path(test, "a.h5");
    cairn_hdf5 *file = cairn_hdf5_create(path, &test->error);
    expect_ok(test, file && cairn_hdf5_append(file, "/x", &matrix, &test->error));
    expect_error(test,
                 cairn_hdf5_append(file, "/x", &(cairn_array){"", CAIRN_F32, CAIRN_SHAPE(3, 2), values}, &test->error),
                 "cannot add 3x2 to the 2x3 of /x");
    cairn_hdf5_close(file);
    expect(!cairn_is_file(path) && !cairn_is_file(cairn_draft_path(&test->arena, path)));
}

TEST(files_hold_no_timestamps) {
    uint32_t first = (uint32_t)time(NULL);
    expect_ok(test, write_example(test_path(test, "a.h5"), &test->error));
    cairn_bytes bytes = test_read_bytes(test, test_path(test, "a.h5"));
    for (uint32_t second = first; second <= (uint32_t)time(NULL); second++)
        expect(!memmem(bytes.data, bytes.size, &second, sizeof second));
}

/* A limit on file size fails writes as a full disk does. */
TEST(a_full_disk_at_any_point_is_an_error_that_keeps_the_older_file) {
    const char *path = test_write(test, "a.h5", "older");
    expect_ok(test, write_example(test_path(test, "whole.h5"), &test->error));
    size_t needed = test_read_bytes(test, test_path(test, "whole.h5")).size;
    struct rlimit usual;
    expect(!getrlimit(RLIMIT_FSIZE, &usual) && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    for (rlim_t room = 0; room < needed; room += 251) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, usual.rlim_max});
        bool written = write_example(path, &test->error);
        setrlimit(RLIMIT_FSIZE, &usual);
        expect_error(test, written, "a.h5: File too large");
        assert_string_equal(test_read(test, path), "older");
        expect(!cairn_is_file(cairn_draft_path(&test->arena, path)));
    }
    expect_ok(test, write_example(path, &test->error));
    expect_same_files(test, "a.h5", "whole.h5");
}

static void *write_often(void *path) {
    bool ok = true;
    for (int i = 0; ok && i < 5; i++)
        ok = write_example(path, &(cairn_error){0});
    return ok ? path : NULL;
}

TEST(threads_write_the_same_bytes_at_once) {
    expect_ok(test, write_example(test_path(test, "alone.h5"), &test->error));
    const char *names[] = {"0.h5", "1.h5", "2.h5"};
    pthread_t threads[CAIRN_COUNT(names)];
    for (int i = 0; i < CAIRN_COUNT(names); i++)
        expect(!pthread_create(&threads[i], NULL, write_often, (void *)test_path(test, names[i])));
    for (int i = 0; i < CAIRN_COUNT(names); i++) {
        void *written;
        expect(!pthread_join(threads[i], &written) && written);
        expect_same_files(test, names[i], "alone.h5");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(what_is_written_is_read_back),
        TEST_CASE(appended_samples_are_read_one_at_a_time_with_conversion),
        TEST_CASE(int32_keeps_every_digit_and_takes_whole_numbers_of_any_type),
        TEST_CASE(a_compression_that_the_library_lacks_is_named),
        TEST_CASE(errors_name_the_file_and_the_object),
        TEST_CASE(an_unpublished_file_leaves_nothing),
        TEST_CASE(files_hold_no_timestamps),
        TEST_CASE(a_full_disk_at_any_point_is_an_error_that_keeps_the_older_file),
        TEST_CASE(threads_write_the_same_bytes_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
