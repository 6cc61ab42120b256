#include "tests/detection/sets.h"

#define WHOLE_FILE "{" ANNOTATIONS ", " IMAGES ", " CATEGORIES "}"

enum { TALL, BARE, WIDE };

static cairn_detection_sample read_view(cairn_test *test, const cairn_source *source, int64_t index, uint64_t seed) {
    cairn_fields sample = read_fields(test, source, index, seed);
    return cairn_detection_view(&sample);
}

static cairn_patch patch_in(const cairn_detection_sample *view, int row) {
    return cairn_patch_of(cairn_mask_of(view, row), view->height, view->width);
}

static bool is_box(const float *box, float x1, float y1, float x2, float y2) {
    return box[0] == x1 && box[1] == y1 && box[2] == x2 && box[3] == y2;
}

static bool box_fits_mask(const cairn_detection_sample *view, int row) {
    float tight[4];
    cairn_box_of_extent(patch_in(view, row).region, tight);
    return is_box(view->boxes[row], tight[0], tight[1], tight[2], tight[3]);
}

static const char *classes_text(cairn_test *test, const cairn_source *source) {
    const char *text = "";
    for (int i = 0; i < source->classes.count; i++)
        text = TEXT("%s%d=%s ", text, source->classes.at[i].id, source->classes.at[i].name);
    return text;
}

TEST(coco_numbers_classes_by_id_and_scores_crowds_without_learning_them) {
    write_coco(test, "\xEF\xBB\xBF{\"info\": {\"x\": [NaN, \"}\\\\\"]},\r\n" ANNOTATIONS ",\r\n" IMAGES
                     ",\r\n" CATEGORIES "}\r\n");
    const cairn_source *source = open_set(test, CAIRN_SPLIT_VAL, COCO "trainer.seed=0");
    assert_string_equal(names_of(test, source), "2_tall 7_bare 4294967301_wide ");
    assert_string_equal(classes_text(test, source), "3=cat 90=cup \"[ ");
    cairn_detection_sample wide = read_view(test, source, WIDE, 0), tall = read_view(test, source, TALL, 0);
    expect(*wide.count == 1 && wide.labels[0] == 2 && !wide.labels[1] && is_box(wide.boxes[0], 8, 4, 28, 16));
    expect(patch_in(&wide, 0).area == 192 && wide.scored[0].area == 192 && wide.ids->high == 2 && wide.ids->low == 5);
    expect(wide.scored[1].standing == CAIRN_CROWD && wide.scored[1].area == 99 && patch_in(&wide, 1).area == 10);
    expect(tall.height == 64 && tall.width == 32 && patch_in(&tall, 0).area == 240);
    expect(!*read_view(test, source, BARE, 0).count);
    expect(!read_view(test, open_set(test, CAIRN_SPLIT_PREDICT, COCO "trainer.seed=0"), WIDE, 0).masks);
    source = open_set(test, CAIRN_SPLIT_VAL, COCO "dataset.ids_as_labels=true");
    expect(source->classes.count == 90 && read_view(test, source, TALL, 0).labels[0] == 3);
}

TEST(training_photos_of_any_shape_get_one_size_and_their_truth_moves_with_them) {
    write_coco(test, WHOLE_FILE);
    const cairn_source *source = open_set(test, CAIRN_SPLIT_TRAIN, COCO "dataset.crop=[48,64] dataset.max_instances=2");
    int flipped = 0, moved = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        cairn_detection_sample view = read_view(test, source, TALL, seed);
        expect(view.height == 48 && view.width == 64 && view.rows == 2 && *view.count == 1 && box_fits_mask(&view, 0));
        for (int64_t i = 0; i < (int64_t)view.height * view.width; i++) {
            const uint8_t *rgb = view.image + 3 * i; /* the photo's own x and y, then 7 */
            expect((rgb[2] == 7) == (i % view.width < 32));
            expect(view.masks[i] == (rgb[2] == 7 && rgb[0] >= 4 && rgb[0] < 14 && rgb[1] >= 20 && rgb[1] < 44));
        }
        flipped += view.image[0] > 0;
        moved += view.image[1] > 0;
    }
    expect(flipped > 4 && flipped < 16 && moved > 10);
    source = open_set(test, CAIRN_SPLIT_TRAIN, COCO "dataset.crop=[24,32] dataset.augment=false");
    cairn_detection_sample half = read_view(test, source, WIDE, 0);
    expect(*half.count == 1 && is_box(half.boxes[0], 4, 2, 14, 8) && patch_in(&half, 0).area == 48);
    expect(!*read_view(test, source, BARE, 0).count);
}

TEST(an_object_that_the_crop_cuts_gets_the_box_of_what_is_left) {
    write_coco(test, "{" IMAGES "," CATEGORIES
                     ", \"annotations\": [{\"image_id\": 2, \"category_id\": 3, \"bbox\": [0, 0, 20, 20],"
                     "\"segmentation\": [[0, 0, 20, 0, 20, 4, 6, 4, 6, 20, 0, 20]]},"
                     "{\"image_id\": 2, \"category_id\": 3, \"bbox\": [0, 0, 5, 5]}, {\"image_id\": 2, "
                     "\"category_id\": 3, \"bbox\": [9, 30, 0, 5]}]}");
    cairn_detection_sample view =
        read_view(test, open_set(test, CAIRN_SPLIT_TRAIN, COCO "dataset.crop=[48,64] dataset.augment=false"), TALL, 0);
    expect(*view.count == 1 && is_box(view.boxes[0], 0, 0, 6, 12) && !patch_in(&view, 1).area);
    expect_contains(open_set(test, CAIRN_SPLIT_TRAIN, COCO "dataset.max_instances=2")->notice,
                    "1 image has more objects than dataset.max_instances");
}

TEST(exports_with_boxes_alone_foreign_paths_and_a_repeated_name_are_read) {
    write_coco(
        test,
        "{\"categories\": [{\"id\": 0, \"name\": \"cat\"}, {\"id\": 1, \"name\": \"cat\"}], \"images\": ["
        "{\"id\": 0, \"file_name\": \"C:\\\\upload\\\\1\\\\wide.png\", \"width\": null},"
        "{\"id\": 1, \"file_name\": \"\\/no\\/such\\/tall.png\"}, {\"id\": 2, \"file_name\": \"gone.png\"}],"
        "\"annotations\": [{\"image_id\": 0, \"category_id\": 1, \"bbox\": [60, 2.2, 9, 3], \"segmentation\": []}]}");
    expect_error(test, try_with_classes(test, CAIRN_SPLIT_VAL, (cairn_classes){0}, COCO "trainer.seed=0"),
                 "1 of the images of set/a.json cannot be found, such as set/images/gone.png");
    const cairn_source *source = open_set(test, CAIRN_SPLIT_VAL, COCO "dataset.skip_unpaired=true");
    assert_string_equal(classes_text(test, source), "0=cat (0) 1=cat ");
    expect_contains(source->notice, "masks are not scored");
    cairn_detection_sample view = read_view(test, source, 0, 0);
    expect(source->count == 2 && view.labels[0] == 2 && view.boxes[0][2] == 64 && patch_in(&view, 0).area == 12);
}

TEST(numbers_in_quotes_are_numbers) {
    write_coco(test, "{\"categories\": [{\"id\": \"7\", \"name\": \"cat\"}],"
                     "\"images\": [{\"id\": \"000012\", \"file_name\": \"wide.png\", \"width\": \"64\"}],"
                     "\"annotations\": [{\"image_id\": 12, \"category_id\": \"7\", \"bbox\": [1, 2, 9, 3]}]}");
    const cairn_source *source = open_set(test, CAIRN_SPLIT_VAL, COCO "trainer.seed=0");
    assert_string_equal(classes_text(test, source), "7=cat ");
    cairn_detection_sample view = read_view(test, source, 0, 0);
    expect(view.ids->low == 12 && *view.count == 1);
}

TEST(held_out_and_empty_images_are_not_trained_on) {
    write_coco(test, WHOLE_FILE);
    const char *split = COCO "dataset.val_fraction=0.3";
    assert_string_equal(names_of(test, open_set(test, CAIRN_SPLIT_VAL, split)), "2_tall ");
    assert_string_equal(names_of(test, open_set(test, CAIRN_SPLIT_TRAIN, split)), "7_bare 4294967301_wide ");
    expect(open_set(test, CAIRN_SPLIT_TRAIN, COCO "dataset.skip_empty=true")->count == 2);
    expect(open_set(test, CAIRN_SPLIT_VAL, COCO "dataset.val_images=2")->count == 2);
}

TEST(classes_that_have_labels_keep_them_by_name) {
    write_coco(test, WHOLE_FILE);
    cairn_classes known = {.at = (cairn_class[]){{1, "dog"}, {2, "cat"}}, .count = 2};
    const cairn_source *source = try_with_classes(test, CAIRN_SPLIT_VAL, known, COCO "trainer.seed=0");
    expect_ok(test, source);
    assert_string_equal(classes_text(test, source), "1=dog 3=cat ");
    expect_contains(source->notice, "classes that the model does not have, such as cup");
    expect(read_view(test, source, TALL, 0).labels[0] == 2 && !*read_view(test, source, WIDE, 0).count);
    known.count = 1;
    expect_error(test, try_with_classes(test, CAIRN_SPLIT_VAL, known, COCO "trainer.seed=0"),
                 "has none of the classes");
    expect_error(test, try_with_classes(test, CAIRN_SPLIT_VAL, known, "dataset=synthetic_detection"), "such as dog");
}

TEST(a_mix_has_the_classes_of_all_its_members) {
    write_coco(test, WHOLE_FILE);
    write_bop(test, true);
    const char *mix =
        "dataset=mix dataset.root=set dataset.crop=[48,64] +dataset.members.bop={root:.,train_split:test} "
        "+dataset.members.coco={root:.,train_json:a.json,train_folder:images}";
    expect_error(test, try_with_classes(test, CAIRN_SPLIT_TRAIN, (cairn_classes){0}, mix), "boxes of 64x4");
    const cairn_source *source =
        open_set(test, CAIRN_SPLIT_TRAIN, TEXT("%s +dataset.members.coco.max_instances=32", mix));
    assert_string_equal(classes_text(test, source), "5=obj_000005 12=obj_000012 3=cat 90=cup \"[ ");
    expect(read_view(test, source, 0, 0).labels[0] == 2 && read_view(test, source, 1 + WIDE, 0).labels[0] == 4);
}

#define WITH(members)                                                                                                  \
    "{" IMAGES "," CATEGORIES ", \"annotations\": [{\"image_id\": 2, \"category_id\": 3, " members "}]}"
#define SEGMENTED(text) WITH("\"bbox\": [0, 0, 1, 1], \"segmentation\": " text)

TEST(a_bad_file_is_refused_with_the_place_and_the_cause) {
    static const char *const cases[][2] = {
        {"{" IMAGES ", \"categories\": [", "set/a.json: it is not one whole JSON object"},
        {"[{\"image_id\": 1}]", "it is not one whole JSON object"},
        {"{" IMAGES "}", "it has no list named categories"},
        {"{" IMAGES "," CATEGORIES "}", "has no annotations, so it serves only `run predict`"},
        {"{" CATEGORIES ", \"images\": [{\"id\": \"2007_27\"}]}", "images[0]: id must be a whole number"},
        {"{" CATEGORIES ", \"images\": [{\"id\": 1, \"file_name\": \"a\"},]}", "images[1]: this is not valid JSON"},
        {"{" CATEGORIES ", \"images\": [{\"id\": 1, \"file_name\": \"a\"}, {\"id\": 1, \"file_name\": \"b\"}]}",
         "two images have the id 1"},
        {WITH("\"bbox\": [0, 0, 1]"), "annotations[0]: bbox must be a list of 4 numbers"},
        {WITH("\"bbox\": [0, 0, -1, 1]"), "but holds -1"},
        {WITH("\"bbox\": [0, 0, 1, 1], \"image_id\": 3"), "no image has that id"},
        {WITH("\"bbox\": [0, 0, 1, 1], \"category_id\": 4"), "no category has that id"},
        {SEGMENTED("[[1, 2, 3]]"), "the segmentation of annotations[0]: a polygon must be"},
        {SEGMENTED("[[1, 2, 3, 4, 5, 1e99]]"), "a polygon must be"},
        {SEGMENTED("{\"size\": [32, 64], \"counts\": [2048]}"), "the image is 64 high and 32 wide"},
        {SEGMENTED("{\"size\": [64, 32], \"counts\": [2047, 2]}"), "add up to 2049"},
        {SEGMENTED("{\"size\": [64, 32], \"counts\": [2049, -1]}"), "list of whole numbers"},
        {"{" CATEGORIES ", \"images\": [{\"id\": 2, \"file_name\": \"tall.png\", \"height\": 32, \"width\": 64}],"
         "\"annotations\": [{\"image_id\": 2, \"category_id\": 3, \"bbox\": [0, 0, 1, 1]}]}",
         "EXIF"},
    };
    write_coco(test, "");
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        test_write(test, "set/a.json", cases[i][0]);
        const cairn_source *source = try_with_classes(test, CAIRN_SPLIT_VAL, (cairn_classes){0}, COCO "trainer.seed=0");
        expect_error(test, source && try_read(test, source, 0, &(cairn_fields){0}), cases[i][1]);
    }
}

TEST(bop_learns_visible_boxes_and_scores_whole_ones) {
    write_bop(test, true);
    const cairn_source *source = open_set(test, CAIRN_SPLIT_VAL, BOP "trainer.seed=0");
    assert_string_equal(classes_text(test, source), "5=obj_000005 12=obj_000012 ");
    cairn_detection_sample view = read_view(test, source, 0, 0);
    expect(source->count == 2 && *view.count == 1 && view.labels[0] == 2 && is_box(view.boxes[0], 20, 12, 40, 32));
    expect(is_box(view.scored[0].box, 20, 12, 60, 32) && view.scored[0].area == 360 && view.ids->scene == 2);
    expect(view.scored[1].standing == CAIRN_IGNORED && is_box(view.scored[1].box, 0, 2, 11, 22) &&
           !view.scored[2].label);
    test_write(test, "set/test_targets_bop19.json",
               "[{\"scene_id\": 2, \"im_id\": 3, \"obj_id\": 12, \"inst_count\": 1}]");
    assert_string_equal(names_of(test, open_set(test, CAIRN_SPLIT_VAL, BOP "trainer.seed=0")), "000002_000003 ");

    source = open_set(test, CAIRN_SPLIT_TRAIN, BOP "dataset.crop=[16,32]");
    view = read_view(test, source, 0, 0);
    expect(source->count == 1 && *view.count == 1 && is_box(view.boxes[0], 10, 2, 20, 12) &&
           patch_in(&view, 0).area == 90);
}

TEST(bop_without_masks_says_that_boxes_stand_for_them) {
    write_bop(test, false);
    const cairn_source *source = open_set(test, CAIRN_SPLIT_VAL, BOP "trainer.seed=0");
    expect_contains(source->notice, "masks are not scored");
    cairn_detection_sample view = read_view(test, source, 0, 0);
    expect(box_fits_mask(&view, 0));
    expect(!unlink("set/test/000002/scene_gt.json"));
    expect(!read_view(test, open_set(test, CAIRN_SPLIT_PREDICT, BOP "trainer.seed=0"), 0, 0).masks);
}

TEST(synthetic_scenes_have_none_or_several_objects_that_hide_each_other) {
    const cairn_source *train = open_set(test, CAIRN_SPLIT_TRAIN, "dataset=synthetic_detection dataset.crop=[48,64]");
    const cairn_source *val = open_set(test, CAIRN_SPLIT_VAL, "dataset=synthetic_detection dataset.crop=[48,64]");
    assert_string_equal(classes_text(test, val), "1=obj_000001 2=obj_000002 3=obj_000003 4=obj_000004 ");
    expect(memcmp(read_view(test, train, 0, 0).image, read_view(test, val, 0, 0).image, sizeof(uint8_t[48][64][3])));
    unsigned counts = 0, labels = 0;
    for (int index = 0; index < 40; index++) {
        cairn_detection_sample view = read_view(test, train, index, 0);
        counts |= 1U << *view.count;
        for (int row = 0; row < *view.count; row++) {
            cairn_patch own = patch_in(&view, row), first = patch_in(&view, 0);
            expect(box_fits_mask(&view, row) && (!row || !cairn_patch_overlap(&own, &first)));
            labels |= 1U << view.labels[row];
        }
    }
    expect(counts == 0x1F && labels == 0x1E);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(coco_numbers_classes_by_id_and_scores_crowds_without_learning_them),
        TEST_CASE(training_photos_of_any_shape_get_one_size_and_their_truth_moves_with_them),
        TEST_CASE(an_object_that_the_crop_cuts_gets_the_box_of_what_is_left),
        TEST_CASE(exports_with_boxes_alone_foreign_paths_and_a_repeated_name_are_read),
        TEST_CASE(numbers_in_quotes_are_numbers),
        TEST_CASE(held_out_and_empty_images_are_not_trained_on),
        TEST_CASE(classes_that_have_labels_keep_them_by_name),
        TEST_CASE(a_mix_has_the_classes_of_all_its_members),
        TEST_CASE(a_bad_file_is_refused_with_the_place_and_the_cause),
        TEST_CASE(bop_learns_visible_boxes_and_scores_whole_ones),
        TEST_CASE(bop_without_masks_says_that_boxes_stand_for_them),
        TEST_CASE(synthetic_scenes_have_none_or_several_objects_that_hide_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
