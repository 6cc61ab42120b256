#include "tests/support/test.h"

#include "formats/pth.h"

#include <minizip/zip.h>
#include <unistd.h>

/* Pieces of pickles, as torch.save writes them. Sizes are bytes in octal. */
#define TEXT(length, text) "\214" length text
#define STORAGE(class, key, count)                                                                                     \
    "(" TEXT("\7", "storage") "ctorch\n" class "Storage\n" TEXT("\1", key) "NK" count "tQ"
#define VIEW(storage, offset, shape, strides)                                                                          \
    "ctorch._utils\n_rebuild_tensor_v2\n(" storage "K" offset "(" shape "t(" strides "t\211}tR"
#define SIX STORAGE("Float", "0", "\6")
#define MATRIX VIEW(SIX, "\0", "K\2K\3", "K\3K\1")
#define W TEXT("\1", "w")
#define ORDERED_DICT "ccollections\nOrderedDict\n"
#define STATE(tensor) ORDERED_DICT ")R(" W tensor "u}b"
#define PICKLE(body) ((cairn_bytes){"\200\2" body ".", sizeof(body) + 2})

static const float six[] = {0, 1, 2, 3, 4, 5};

static void add_entry(zipFile zip, const char *name, const void *data, size_t size, int method) {
    expect(!zipOpenNewFileInZip(zip, name, NULL, NULL, 0, NULL, 0, NULL, method, 1) &&
           !zipWriteInFileInZip(zip, data, (unsigned)size) && !zipCloseFileInZip(zip));
}

static const char *write_zip(cairn_test *test, cairn_bytes pickle, const char *order, int method) {
    const char *path = test_path(test, "zipped.pth");
    zipFile zip = zipOpen(path, APPEND_STATUS_CREATE);
    add_entry(zip, "any name/data.pkl", pickle.data, pickle.size, method);
    add_entry(zip, "any name/byteorder", order, strlen(order), method);
    add_entry(zip, "any name/data/0", six, sizeof six, method);
    expect(!zipClose(zip, NULL));
    return path;
}

static const char *write_legacy(cairn_test *test, cairn_bytes pickle, const void *data, int64_t count, size_t size) {
    static const char start[] = "\200\2\212\12l\374\234F\371 j\250P\31.\200\2M\351\3.\200\2}.";
    static const char keys[] = "\200\2]" TEXT("\1", "0") "a.";
    char *file = cairn_arena_alloc(&test->arena, sizeof start + pickle.size + sizeof keys + sizeof count + size);
    char *end = mempcpy(mempcpy(file, start, sizeof start - 1), pickle.data, pickle.size);
    end = mempcpy(mempcpy(mempcpy(end, keys, sizeof keys - 1), &count, sizeof count), data, size);
    return test_write_bytes(test, "legacy.pth.tar", file, (size_t)(end - file));
}

/* Every tensor, as "w 2x3: 0 1 2 3 4 5;". */
static const char *contents(cairn_test *test, const char *path) {
    cairn_state_dict dict;
    const char *text = cairn_state_dict_open(&test->arena, path, &dict, &test->error) ? "" : NULL;
    for (int i = 0; text && i < dict.tensors.count; i++) {
        const cairn_stored_tensor *tensor = &dict.tensors.at[i];
        float values[16];
        bool ok = cairn_state_dict_read(&dict, tensor, values, &test->error);
        text = cairn_arena_printf(&test->arena, "%s%s %s:", text, tensor->name, cairn_shape_text(tensor->shape).text);
        for (int k = 0; ok && k < cairn_shape_count(tensor->shape); k++)
            text = cairn_arena_printf(&test->arena, "%s %g", text, values[k]);
        text = ok ? cairn_arena_printf(&test->arena, "%s;", text) : NULL;
    }
    cairn_state_dict_close(&dict);
    return text;
}

static void expect_file(cairn_test *test, const char *path, const char *want) {
    const char *got = contents(test, path);
    expect_ok(test, got);
    assert_string_equal(got, want);
}

static void expect_tensors(cairn_test *test, cairn_bytes pickle, const char *want) {
    expect_file(test, write_zip(test, pickle, "little", 0), want);
    expect_file(test, write_zip(test, pickle, "little", Z_DEFLATED), want);
    expect_file(test, write_legacy(test, pickle, six, 6, sizeof six), want);
}

static void expect_refused(cairn_test *test, cairn_bytes pickle, const char *part) {
    expect_error(test, contents(test, write_zip(test, pickle, "little", 0)), part);
}

#define AS_SAVED "w 2x3: 0 1 2 3 4 5;"

TEST(the_state_dict_is_at_the_top_or_under_a_usual_key) {
    expect_tensors(test, PICKLE(STATE(MATRIX)), AS_SAVED);
    expect_tensors(test, PICKLE("}" W MATRIX "s"), AS_SAVED);
    expect_tensors(test, PICKLE(ORDERED_DICT "]](" W MATRIX "ea\205R"), AS_SAVED); /* as Python 2 writes it */
    expect_tensors(test, PICKLE("}(" TEXT("\4", "loss") MATRIX TEXT("\5", "model") STATE(MATRIX) "u"), AS_SAVED);
    expect_tensors(test, PICKLE("}(" TEXT("\5", "model") W TEXT("\12", "state_dict") STATE(MATRIX) "u"), AS_SAVED);
    expect_refused(test, PICKLE("}" TEXT("\3", "net") STATE(MATRIX) "s"), "it has the key net");
    expect_refused(test, PICKLE("craft\nRAFT\n)\201}b"), "it holds a raft.RAFT");
    expect_refused(test, PICKLE("}(" TEXT("\5", "model") STATE(MATRIX) TEXT("\12", "state_dict") STATE(MATRIX) "u"),
                   "under both model and state_dict");
}

TEST(views_are_made_dense) {
    expect_tensors(test, PICKLE(STATE(VIEW(SIX, "\0", "K\3K\2", "K\1K\3"))), "w 3x2: 0 3 1 4 2 5;");
    expect_tensors(test, PICKLE(STATE(VIEW(SIX, "\1", "K\2K\2", "K\0K\4"))), "w 2x2: 1 5 1 5;");
    expect_tensors(test, PICKLE(STATE(VIEW(SIX, "\6", "K\0K\2", "K\2K\1"))), "w 0x2:;");
    expect_tensors(test, PICKLE(STATE(MATRIX TEXT("\1", "b") VIEW(SIX, "\5", "", ""))), AS_SAVED "b scalar: 5;");
    expect_tensors(test, PICKLE(STATE(MATRIX "q\1" TEXT("\1", "b") "h\1")), AS_SAVED "b 2x3: 0 1 2 3 4 5;");
}

TEST(parameters_and_other_number_types_are_read) {
    expect_tensors(test, PICKLE(STATE("ctorch._utils\n_rebuild_parameter\n" MATRIX "\210}\207R")), AS_SAVED);
    cairn_bytes half = PICKLE(STATE(VIEW(STORAGE("Half", "0", "\2"), "\1", "", "")));
    expect_file(test, write_legacy(test, half, (uint16_t[]){0, 0xc100}, 2, 4), "w scalar: -2.5;");
    cairn_bytes counter = PICKLE(STATE(VIEW(STORAGE("Long", "0", "\1"), "\0", "", "")));
    expect_file(test, write_legacy(test, counter, &(int64_t){-7}, 1, 8), "w scalar: -7;");
}

TEST(objects_beside_the_weights_are_inert) {
    expect_tensors(test,
                   PICKLE("}(" TEXT("\4", "args") "cargparse\nNamespace\n)\201}(" W "G\0\0\0\0\0\0\0\0ub"      /**/
                          TEXT("\4", "call") "cno_such_module\nfunction\n(\212\11aaaaaaaaaJ\377\377\377\377tR" /**/
                          TEXT("\4", "loop") "]q\0h\0a" TEXT("\5", "model") STATE(MATRIX) "u"),
                   AS_SAVED);
}

TEST(a_view_that_leaves_its_storage_is_refused) {
    expect_refused(test, PICKLE(STATE(VIEW(SIX, "\1", "K\2K\3", "K\3K\1"))), "w does not lie within");
    expect_refused(test, PICKLE(STATE(VIEW(SIX, "\5", "K\2", "J\377\377\377\377"))), "w does not lie within");
    expect_refused(test, PICKLE(STATE(VIEW(SIX, "\0", "K\3", "\212\10\0\0\0\0\0\0\0\100"))), "w does not lie within");
    expect_refused(test, PICKLE(STATE(VIEW(SIX, "\0", "K\2K\3", "K\3"))), "w does not lie within");
    expect_refused(test, PICKLE(STATE(VIEW(STORAGE("Float", "0", "\7"), "\0", "", ""))), "data/0 is missing or of");
    expect_refused(test, PICKLE(STATE(VIEW(STORAGE("Float", "1", "\6"), "\0", "", ""))), "data/1 is missing or of");
}

TEST(tensors_of_other_kinds_are_named) {
    expect_refused(test, PICKLE(STATE("ctorch._utils\n_rebuild_sparse_tensor\n)R")), "w is sparse");
    expect_refused(test, PICKLE(STATE(VIEW(STORAGE("ComplexFloat", "0", "\3"), "\0", "", ""))), "w is sparse");
    expect_refused(test, PICKLE(STATE(VIEW(SIX, "\0", "K\1K\1K\1K\1K\1K\1K\1", ""))), "limit of 6 axes");
    expect_error(test, contents(test, write_zip(test, PICKLE(STATE(MATRIX)), "big", 0)), "big-endian");
}

TEST(a_faulty_pickle_is_refused) {
    expect_refused(test, PICKLE("\377"), "unknown instruction 0xff, at byte 3");
    expect_refused(test, PICKLE("N(R"), "takes a value that it has not made");
    expect_refused(test, PICKLE("t"), "takes a mark");
    expect_refused(test, PICKLE("h\5"), "refers to a value");
    expect_refused(test, PICKLE("Nr\377\377\377\177"), "out of order");
    expect_refused(test, PICKLE("\215\377\377\377\377\377\377\377\377"), "cut short");
    cairn_bytes marks = {.size = CAIRN_PICKLE_MAX_INSTRUCTIONS + 1};
    marks.data = memset(cairn_arena_alloc(&test->arena, marks.size), '(', marks.size);
    expect_refused(test, marks, "passes the limit");
}

TEST(a_file_cut_anywhere_is_named) {
    cairn_bytes pickle = PICKLE(STATE(MATRIX));
    const char *paths[] = {write_zip(test, pickle, "little", 0), write_legacy(test, pickle, six, 6, sizeof six)};
    for (int i = 0; i < CAIRN_COUNT(paths); i++) {
        size_t size;
        expect_ok(test, cairn_file_size(paths[i], &size, &test->error));
        for (size -= 6; size > 0; size--) { /* minizip does without the zeros that end an archive */
            expect(!truncate(paths[i], (off_t)size));
            expect_error(test, contents(test, paths[i]), paths[i]);
        }
    }
}

TEST(a_changed_value_fails_its_checksum) {
    cairn_bytes file;
    const char *path = write_zip(test, PICKLE(STATE(MATRIX)), "little", 0);
    expect_ok(test, cairn_read_file(&test->arena, path, 1 << 16, &file, &test->error));
    *(char *)memmem(file.data, file.size, six, sizeof six) = 1;
    expect_error(test, contents(test, test_write_bytes(test, "changed.pt", file.data, file.size)), "its checksum");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(the_state_dict_is_at_the_top_or_under_a_usual_key),
        TEST_CASE(views_are_made_dense),
        TEST_CASE(parameters_and_other_number_types_are_read),
        TEST_CASE(objects_beside_the_weights_are_inert),
        TEST_CASE(a_view_that_leaves_its_storage_is_refused),
        TEST_CASE(tensors_of_other_kinds_are_named),
        TEST_CASE(a_faulty_pickle_is_refused),
        TEST_CASE(a_file_cut_anywhere_is_named),
        TEST_CASE(a_changed_value_fails_its_checksum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
