/* A user's own pairs, in folders or in a CSV file. */

#include "formats/npy.h"
#include "tests/datasets/on_disk.h"

#define FOLDERS "dataset=stereo_folder dataset.root=."
#define MANIFEST "dataset=csv dataset.path=set/pairs.csv"

TEST(folders_pair_their_files_whatever_the_extensions_and_the_words_for_the_views) {
    write_views(test, "left/left_01.png", "Right/01-RIGHT.JPG");
    write_pfm(test, "disparity/disp01.PFM", 0, 2.5f);
    test_write(test, "left/Thumbs.db", "");
    cairn_source *source = open_split(test, CAIRN_SPLIT_VAL, FOLDERS);
    assert_string_equal(names_of(test, source), "left_01 ");
    expect_pair(test, source, 0, 2.5f);

    test_write(test, "left/01.jpg", "");
    expect_error(test, try_open(test, CAIRN_SPLIT_VAL, FOLDERS), "could both be the same file");
    expect_error(test, try_open(test, CAIRN_SPLIT_VAL, FOLDERS " dataset.left=cam0"),
                 "there is no ./cam0/01.{png,jpg,ppm}");
}

TEST(the_scale_divides_the_stored_values_and_an_8_bit_png_needs_one) {
    write_views(test, "left/a.png", "right/a.png");
    write_row(test, "disparity/a.png", 16, PNG_COLOR_TYPE_GRAY, "\0\0\x05\x40");
    write_row(test, "bytes/a.png", 8, PNG_COLOR_TYPE_GRAY, "\x06\0");
    expect_pair(test, open_split(test, CAIRN_SPLIT_VAL, FOLDERS), 0, 5.25f);
    expect_pair(test, open_split(test, CAIRN_SPLIT_VAL, FOLDERS " dataset.scale=64"), 0, 21);
    const char *bytes = TEXT(FOLDERS " dataset.disparity=%s", test_path(test, "bytes"));
    expect_pair(test, open_split(test, CAIRN_SPLIT_VAL, TEXT("%s dataset.scale=4", bytes)), 1.5f, 0);
    expect_error(test, try_read(test, open_split(test, CAIRN_SPLIT_VAL, bytes), 0, &(cairn_fields){0}),
                 "set the dataset's scale");
}

TEST(prediction_reads_no_truth_but_counts_it_among_the_inputs) {
    write_views(test, "left/a.png", "right/a.png");
    write_views(test, "left/b.png", "right/b.png");
    test_write(test, "disparity/a.pfm", "damaged");
    cairn_source *source = open_split(test, CAIRN_SPLIT_PREDICT, FOLDERS);
    expect(source->count == 2 && !read_pair(test, source, 0).disparity);
    assert_string_equal(source->files.at[2], "./disparity/a.pfm");
}

static void write_files(cairn_test *test) {
    write_views(test, "set/day 1/l.png", "set/day 1/r.png");
    write_pfm(test, "set/day 1/a,b;c.pfm", 3, 4);
}

TEST(a_manifest_reads_alike_however_a_spreadsheet_saved_it) {
    static const char *const manifests[] = {
        "left,right,disparity\nday 1/l.png,day 1/r.png,\"day 1/a,b;c.pfm\"\n",
        "\xef\xbb\xbfLeft;RIGHT;Disparity;;\r\n\r\n;;;;\r\nday 1/l.png;day 1/r.png;\"day 1/a,b;c.pfm\";;\r\n;;;;\r\n",
        "sep=;\nMy pairs\n\nnote;disparity;right;left\n\"two\nlines\";\"day 1/a,b;c.pfm\";day 1/r.png;day 1/l.png",
        "id\tleft\tright\tdisparity\r\tday 1\\l.png\tday 1\\r.png\tday 1\\a,b;c.pfm\r",
        "\"left \" , right , disparity\n day 1/l.png , ./day 1/r.png , \"../set/day 1/a,b;c.pfm\" \n",
    };
    write_files(test);
    for (int i = 0; i < CAIRN_COUNT(manifests); i++) {
        test_write(test, "set/pairs.csv", manifests[i]);
        cairn_source *source = open_split(test, CAIRN_SPLIT_VAL, MANIFEST);
        assert_string_equal(names_of(test, source), "1_l ");
        expect_pair(test, source, 3, 4);
    }
}

#define ROW "day 1/l.png,day 1/r.png,\"day 1/a,b;c.pfm\""

TEST(a_bad_manifest_is_refused_with_its_line) {
    static const char *const cases[][2] = {
        {ROW "\n", "no header with the column left"},
        {"left,right\n" ROW, "pairs.csv:1: the header has no column disparity"},
        {"left,right,disparity,Left\n" ROW, "two columns left"},
        {"left,right,disparity\n\n", "no row below its header"},
        {"left,right,disparity\r\n\r\nday 1/l.png,x.png,y.pfm", "pairs.csv:3 is unpaired: there is no set/x.png"},
        {"left,right,disparity\nday 1/l.png,day 1/r.png",
         "pairs.csv:2 is unpaired: there is no path in its column disparity"},
        {"left,right,disparity\nday 1/l.png,day 1/r.png,day 1/a,b;c.pfm", "pairs.csv:2 has 4 cells"},
        {"left,right,disparity\n" ROW "\n\"a,b,c\nd,e,f\n", "never closed, after line 2"},
        {"left,right,disparity,split\n" ROW ",test", "pairs.csv:2: the split is \"test\""},
        {"left,right,disparity,split\n" ROW ",train", "no row whose split is val"},
    };
    write_files(test);
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        test_write(test, "set/pairs.csv", cases[i][0]);
        expect_error(test, try_open(test, CAIRN_SPLIT_VAL, MANIFEST), cases[i][1]);
    }
    test_write_bytes(test, "set/pairs.csv", "\xff\xfel\0", 4);
    expect_error(test, try_open(test, CAIRN_SPLIT_VAL, MANIFEST), "UTF-8");
}

TEST(a_split_column_decides_what_is_held_out) {
    write_files(test);
    test_write(test, "set/pairs.csv", "left,right,disparity,split\n" ROW ",Train\n" ROW ",val\n" ROW ",train\n");
    assert_string_equal(names_of(test, open_split(test, CAIRN_SPLIT_TRAIN, MANIFEST)), "1_l 3_l ");
    assert_string_equal(names_of(test, open_split(test, CAIRN_SPLIT_VAL, MANIFEST)), "2_l ");
    expect_error(test, try_open(test, CAIRN_SPLIT_TRAIN, MANIFEST " dataset.val_fraction=0.5"),
                 "dataset.val_fraction=0");
}

TEST(an_array_of_disparity_may_have_an_axis_for_its_one_channel) {
    write_views(test, "left/a.png", "right/a.png");
    const cairn_shape shapes[] = {CAIRN_SHAPE(1, 2, 1), CAIRN_SHAPE(1, 1, 2)};
    for (int i = 0; i < CAIRN_COUNT(shapes); i++) {
        cairn_array values = {"", CAIRN_F32, shapes[i], (float[]){3, 4}};
        expect_ok(test, cairn_npy_write(test_write(test, "disparity/a.npy", ""), &values, &test->error));
        expect_pair(test, open_split(test, CAIRN_SPLIT_VAL, FOLDERS), 3, 4);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(folders_pair_their_files_whatever_the_extensions_and_the_words_for_the_views),
        TEST_CASE(the_scale_divides_the_stored_values_and_an_8_bit_png_needs_one),
        TEST_CASE(prediction_reads_no_truth_but_counts_it_among_the_inputs),
        TEST_CASE(a_manifest_reads_alike_however_a_spreadsheet_saved_it),
        TEST_CASE(a_bad_manifest_is_refused_with_its_line),
        TEST_CASE(a_split_column_decides_what_is_held_out),
        TEST_CASE(an_array_of_disparity_may_have_an_axis_for_its_one_channel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
