#include "tests/datasets/on_disk.h"

#include "formats/flo.h"
#include "formats/image.h"
#include "formats/npy.h"
#include "tasks/flow/flow.h"

#include <minizip/zip.h>

#define DATASET(name) "model=neuflow dataset=" name " dataset.root=. dataset.crop=[1,2] dataset.augment=false"

/* One row and two columns, whose blue is the frame's number. */
static void write_frame(cairn_test *test, const char *name, int number) {
    test_write_ramp(test, name, 1, 2, number);
}

static void add_to_zip(cairn_test *test, zipFile zip, const char *name, float first, float second) {
    cairn_array values = {"", CAIRN_F32, CAIRN_SHAPE(1, 2), (float[]){first, second}};
    cairn_bytes bytes;
    const char *path = test_path(test, name);
    expect_ok(test, cairn_npy_write(path, &values, &test->error) &&
                        cairn_read_file(&test->arena, path, 1 << 10, &bytes, &test->error));
    expect(!zipOpenNewFileInZip(zip, name, NULL, NULL, 0, NULL, 0, NULL, Z_DEFLATED, 1) &&
           !zipWriteInFileInZip(zip, bytes.data, (unsigned)bytes.size) && !zipCloseFileInZip(zip));
}

/* In the format of its extension. The first pixel moves by (x, -2), and the second is unknown. */
static void write_flow(cairn_test *test, const char *name, float x) {
    const char *path = test_write(test, name, "");
    cairn_array two = {"", CAIRN_F32, CAIRN_SHAPE(1, 2, 2), (float[]){x, -2, NAN, NAN}};
    cairn_array three = {"", CAIRN_F32, CAIRN_SHAPE(1, 2, 3), (float[]){x, -2, 0, NAN, NAN, 0}};
    cairn_array kitti = {"", CAIRN_F32, three.shape, (float[]){32768 + 64 * x, 32768 - 128, 1, 7, 7, 0}};
    if (cairn_has_suffix(name, ".npz")) {
        zipFile zip = zipOpen(path, APPEND_STATUS_CREATE);
        add_to_zip(test, zip, "u.npy", x, NAN);
        add_to_zip(test, zip, "v.npy", -2, NAN);
        expect(!zipClose(zip, NULL));
        return;
    }
    expect_ok(test, cairn_has_suffix(name, ".flo")   ? cairn_flo_write(path, &two, &test->error)
                    : cairn_has_suffix(name, ".npy") ? cairn_npy_write(path, &two, &test->error)
                    : cairn_has_suffix(name, ".pfm") ? cairn_pfm_write(path, &three, &test->error)
                                                     : cairn_png_write16(path, &kitti, &test->error));
}

/* An `x` of 0 stands for unknown. */
static cairn_fields expect_flow(cairn_test *test, const cairn_source *source, int64_t index, int from, int to,
                                float x) {
    cairn_fields sample = {0};
    expect_ok(test, try_read(test, source, index, &sample));
    cairn_flow pair = cairn_flow_view(&sample);
    expect_that(pair.image1[2] == from && pair.image2[2] == to, "the frames are %d and %d", pair.image1[2],
                pair.image2[2]);
    assert_memory_equal(pair.flow, ((float[]){x, x == 0 ? 0 : -2, 0, 0}), 4 * sizeof(float));
    assert_memory_equal(pair.valid, ((uint8_t[]){x != 0, 0}), 2);
    return sample;
}

TEST(flyingchairs_follows_its_split_file_by_the_pairs_numbers) {
    for (int number = 2; number <= 4; number++) {
        write_frame(test, TEXT("data/0000%d_img1.ppm", number), 1);
        write_frame(test, TEXT("data/0000%d_img2.ppm", number), 2);
        write_flow(test, TEXT("data/0000%d_flow.flo", number), (float)number);
    }
    const char *chairs = DATASET("flyingchairs");
    expect_error(test, try_open(test, CAIRN_SPLIT_TRAIN, chairs), "there is no FlyingChairs_train_val.txt");
    expect(open_split(test, CAIRN_SPLIT_TRAIN, DATASET("flyingchairs") " dataset.val_fraction=0.3")->count == 2);

    test_write(test, "FlyingChairs_train_val.txt",
               "\xEF\xBB\xBF"
               "2\r\n1\r\n\r\n2 \r\n1");
    assert_string_equal(names_of(test, open_split(test, CAIRN_SPLIT_TRAIN, chairs)), "00002 00004 ");
    expect_flow(test, open_split(test, CAIRN_SPLIT_VAL, DATASET("flyingchairs") " dataset.root=data"), 0, 1, 2, 3);

    const char *bad[][2] = {{"1\n2\n12\n1\n", "split.txt:3: a line must hold 1"},
                            {"1\n2\n1\n", "lists the pairs 1 to 3, and so not ./data/00004_img1.ppm"},
                            {"2\n1\n1\n1\n", "gives a 2 to none of the pairs"}};
    for (int i = 0; i < CAIRN_COUNT(bad); i++) {
        test_write(test, "split.txt", bad[i][0]);
        expect_error(test, try_open(test, CAIRN_SPLIT_VAL, DATASET("flyingchairs") " dataset.split_file=split.txt"),
                     bad[i][1]);
    }
}

/* Frames 6 to 9. Each moves by its number into the future, and 1,000 more the other way into the past. */
static void write_things(cairn_test *test, const char *pass, const char *scene) {
    for (int frame = 6; frame <= 9; frame++) {
        const char *flows = TEXT("FlyingThings3D/optical_flow/%s", scene);
        write_frame(test, TEXT("FlyingThings3D/frames_%spass/%s/left/000%d.png", pass, scene, frame), frame);
        write_flow(test, TEXT("%s/into_future/left/OpticalFlowIntoFuture_000%d_L.pfm", flows, frame), (float)frame);
        write_flow(test, TEXT("%s/into_past/left/OpticalFlowIntoPast_000%d_L.pfm", flows, frame), -1000 - (float)frame);
    }
}

TEST(flyingthings_trains_in_both_directions_and_ignores_huge_vectors) {
    write_things(test, "clean", "TRAIN/A/0000");
    write_things(test, "final", "TRAIN/A/0000");
    cairn_source *train = open_split(test, CAIRN_SPLIT_TRAIN, DATASET("flyingthings"));
    expect(train->count == 12);
    expect_flow(test, train, 0, 6, 7, 6);
    expect_flow(test, train, 3, 7, 6, 0);
    expect(open_split(test, CAIRN_SPLIT_TRAIN, DATASET("flyingthings") " dataset.passes=final")->count == 6);
    expect_error(test, try_open(test, CAIRN_SPLIT_VAL, DATASET("flyingthings")), "dataset.val_fraction=0.02");
}

TEST(flyingthings_validates_on_evenly_spaced_test_pairs_of_the_clean_pass) {
    write_things(test, "final", "TEST/A/0000");
    assert_string_equal(open_val_sets(test, DATASET("flyingthings")).at[0]->label, "flyingthings_final");
    write_things(test, "clean", "TEST/A/0000");
    cairn_source_list sets = open_val_sets(test, DATASET("flyingthings") " dataset.val_pairs=2");
    expect(sets.count == 1 && sets.at[0]->protocol.limit == 400);
    assert_string_equal(names_of(test, sets.at[0]), "clean_test_A_0000_0006_future clean_test_A_0000_0007_past ");
    expect_flow(test, sets.at[0], 1, 7, 6, -1007);
}

TEST(sintel_has_a_validation_set_for_each_pass) {
    for (int frame = 1; frame <= 3; frame++) {
        write_frame(test, TEXT("training/clean/alley_1/frame_000%d.png", frame), frame);
        write_frame(test, TEXT("training/final/alley_1/frame_000%d.png", frame), 10 + frame);
    }
    write_flow(test, "training/flow/alley_1/frame_0001.flo", 1);
    expect_error(test, try_open(test, CAIRN_SPLIT_VAL, DATASET("sintel")), "flow/alley_1/frame_0002.flo");
    write_flow(test, "training/flow/alley_1/frame_0002.flo", 2);
    cairn_source_list sets = open_val_sets(test, DATASET("sintel"));
    expect(sets.count == 2 && sets.at[0]->count == 2 && sets.at[0]->protocol.averaging == CAIRN_ALL_OVER_PIXELS);
    assert_string_equal(sets.at[0]->label, "sintel_clean");
    assert_string_equal(sets.at[1]->label, "sintel_final");
    expect_flow(test, sets.at[1], 1, 12, 13, 2);

    write_row(test, "training/occlusions/alley_1/frame_0001.png", 8, PNG_COLOR_TYPE_GRAY, "\xFF\0");
    write_row(test, "training/occlusions/alley_1/frame_0002.png", 8, PNG_COLOR_TYPE_GRAY, "\0\0");
    sets = open_val_sets(test, DATASET("sintel") " dataset.mask=nonocc dataset.passes=clean");
    expect(sets.count == 1);
    expect_flow(test, sets.at[0], 0, 1, 2, 0);
    expect_flow(test, sets.at[0], 1, 2, 3, 2);

    expect(!unlink("training/final/alley_1/frame_0003.png"));
    expect_error(test, try_open(test, CAIRN_SPLIT_VAL, DATASET("sintel")),
                 "no ./training/final/alley_1/frame_0003.png");
}

TEST(kitti_is_scored_by_its_own_protocol) {
    write_frame(test, "training/image_2/000000_10.png", 10);
    write_frame(test, "training/image_2/000000_11.png", 11);
    write_flow(test, "training/flow_occ/000000_10.png", 1.5F);
    write_flow(test, "training/flow_noc/000000_10.png", -3);
    cairn_source *val = open_split(test, CAIRN_SPLIT_VAL, DATASET("kitti2015_flow"));
    expect(val->protocol.averaging == CAIRN_OVER_PIXELS && !strcmp(val->protocol.headline, "f1"));
    cairn_fields sample = expect_flow(test, val, 0, 10, 11, 1.5F);
    expect(cairn_fields_find(&sample, CAIRN_FLOW_PAD_BELOW));
    cairn_source *train = open_split(test, CAIRN_SPLIT_TRAIN, DATASET("kitti2015_flow") " dataset.mask=nonocc");
    expect(expect_flow(test, train, 0, 10, 11, -3).count == 4);
}

TEST(hd1k_pairs_frames_within_a_sequence_and_holds_whole_ones_out) {
    for (int i = 0; i < 6; i++) {
        const char *name = TEXT("00000%d_%04d.png", i / 3, 9 + i % 3);
        write_frame(test, TEXT("hd1k_input/image_2/%s", name), i);
        write_flow(test, TEXT("hd1k_flow_gt/flow_occ/%s", name), (float)i);
    }
    cairn_source *all = open_split(test, CAIRN_SPLIT_TRAIN, DATASET("hd1k"));
    assert_string_equal(names_of(test, all), "000000_0009 000000_0010 000001_0009 000001_0010 ");
    expect_flow(test, all, 2, 3, 4, 3);
    expect(open_split(test, CAIRN_SPLIT_VAL, DATASET("hd1k") " dataset.val_fraction=0.1")->count == 2);
}

TEST(viper_takes_the_frames_that_have_a_flow) {
    for (int frame = 8; frame <= 12; frame++)
        write_frame(test, TEXT("train/img/001/001_%05d.jpg", frame), frame);
    write_flow(test, "train/flow/001/001_00010.npz", 5);
    expect(open_split(test, CAIRN_SPLIT_TRAIN, DATASET("viper"))->count == 1);
    write_flow(test, "train/flowbw/001/001_00010.npz", -5);
    write_row(test, "train/flowbw_mask/001/001_00010.png", 8, PNG_COLOR_TYPE_GRAY, "\xFF\0");
    cairn_source *train = open_split(test, CAIRN_SPLIT_TRAIN, DATASET("viper"));
    expect_flow(test, train, 0, 10, 11, 5);
    expect_flow(test, train, 1, 10, 9, 0);
    expect_error(test, try_open(test, CAIRN_SPLIT_VAL, DATASET("viper")), "val/flow/*/*.npz");
}

TEST(a_folder_of_frames_is_paired_in_counting_order_with_flow_of_any_format) {
    const char *formats[] = {"flo", "PNG", "pfm", "npy", "npz", "flo"};
    for (int i = 0; i < CAIRN_COUNT(formats); i++) {
        write_frame(test, TEXT("frames/f%d.png", 7 + i), 7 + i);
        write_flow(test, TEXT("flow/f%d.%s", 7 + i, formats[i]), (float)(7 + i));
    }
    test_write(test, "frames/notes.txt", "");
    cairn_source *val = open_split(test, CAIRN_SPLIT_VAL, DATASET("flow_folder"));
    assert_string_equal(names_of(test, val), "f10 f11 f7 f8 f9 ");
    for (int i = 0; i < val->count; i++) {
        int frame = 7 + (i + 3) % 5;
        expect_flow(test, val, i, frame, frame + 1, (float)frame);
    }
    expect(!unlink("flow/f9.pfm"));
    expect_error(test, try_open(test, CAIRN_SPLIT_VAL, DATASET("flow_folder")), "frames/f9.png is unpaired");
}

TEST(own_frames_may_lie_in_scenes_or_have_partners_in_another_folder) {
    expect_error(test, try_open(test, CAIRN_SPLIT_VAL, DATASET("flow_folder")), "frames/*.{png,jpg,ppm}");
    for (int i = 0; i < 4; i++) {
        const char *name = TEXT("%s/%d", i < 2 ? "yard" : "yard2", i);
        write_frame(test, TEXT("frames/%s.png", name), i);
        write_frame(test, TEXT("later/%s.png", name), 10 + i);
        write_flow(test, TEXT("flow/%s.flo", name), 1);
    }
    assert_string_equal(names_of(test, open_split(test, CAIRN_SPLIT_VAL, DATASET("flow_folder"))), "yard_0 yard2_2 ");
    expect_flow(test, open_split(test, CAIRN_SPLIT_VAL, DATASET("flow_folder") " dataset.second_frames=later"), 3, 3,
                13, 1);
}

TEST(a_flow_that_does_not_fit_is_named) {
    write_frame(test, "frames/0.png", 0);
    write_frame(test, "frames/1.png", 1);
    write_pfm(test, "flow/0.pfm", 1, 2);
    cairn_source *val = open_split(test, CAIRN_SPLIT_VAL, DATASET("flow_folder"));
    expect_error(test, try_read(test, val, 0, &(cairn_fields){0}), "0.pfm holds 1x2 values, but flow in such a file");
    cairn_array tall = {"", CAIRN_F32, CAIRN_SHAPE(2, 1, 3), (float[6]){0}};
    expect_ok(test, cairn_pfm_write("flow/0.pfm", &tall, &test->error));
    expect_error(test, try_read(test, val, 0, &(cairn_fields){0}),
                 "0.pfm holds 2x1x2 values, but ./frames/0.png has 1x2");

    write_flow(test, "a.npz", 1);
    cairn_array got;
    expect_error(test, cairn_npz_read("a.npz", "w", &test->arena, &got, &test->error), "a.npz holds no array named w");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(flyingchairs_follows_its_split_file_by_the_pairs_numbers),
        TEST_CASE(flyingthings_trains_in_both_directions_and_ignores_huge_vectors),
        TEST_CASE(flyingthings_validates_on_evenly_spaced_test_pairs_of_the_clean_pass),
        TEST_CASE(sintel_has_a_validation_set_for_each_pass),
        TEST_CASE(kitti_is_scored_by_its_own_protocol),
        TEST_CASE(hd1k_pairs_frames_within_a_sequence_and_holds_whole_ones_out),
        TEST_CASE(viper_takes_the_frames_that_have_a_flow),
        TEST_CASE(a_folder_of_frames_is_paired_in_counting_order_with_flow_of_any_format),
        TEST_CASE(own_frames_may_lie_in_scenes_or_have_partners_in_another_folder),
        TEST_CASE(a_flow_that_does_not_fit_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
