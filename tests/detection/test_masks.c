/* The expected pixels and texts are those of pycocotools 2.0.11 and of torchvision 0.25. */
#include "formats/polygon.h"
#include "formats/rle.h"
#include "tasks/detection/masks.h"
#include "tests/support/test.h"

enum { HEIGHT = 6, WIDTH = 8 };

static void expect_drawing(const uint8_t *mask, const char *rows) {
    char text[HEIGHT * (WIDTH + 1)] = "";
    for (int i = 0; i + 1 < CAIRN_COUNT(text); i++)
        text[i] = ".# "[i % (WIDTH + 1) == WIDTH ? 2 : mask[i - i / (WIDTH + 1)]];
    assert_string_equal(text, rows);
}

TEST(polygons_get_the_pixels_that_coco_gives_them) {
    uint8_t triangle[HEIGHT * WIDTH] = {0}, beyond[HEIGHT * WIDTH] = {0}, far[HEIGHT * WIDTH] = {0};
    cairn_paint_polygon((double[]){1.2, 0.4, 7.7, 2.1, 3.3, 5.6}, 3, HEIGHT, WIDTH, triangle);
    expect_drawing(triangle, ".#...... ..###... ..#####. ...###.. ...##... ........");
    cairn_paint_polygon((double[]){-3, 1, 4.5, -2, 12, 4, 2, 9, 4, 3}, 5, HEIGHT, WIDTH, beyond);
    expect_drawing(beyond, "######## ######## ..###### ....#### ...##### ...#####");
    cairn_paint_polygon((double[]){-1e7, 2, 1e7, 2, 0, 1e7}, 3, HEIGHT, WIDTH, far);
    expect_drawing(far, "........ ........ ######## ######## ######## ########");
}

TEST(compressed_runs_go_down_the_columns) {
    uint8_t mask[HEIGHT * WIDTH] = {0};
    cairn_runs runs;
    expect_ok(test, cairn_runs_parse("6161N2N01N1O5", &test->arena, &runs, &test->error) &&
                        cairn_runs_paint(runs, HEIGHT, WIDTH, mask, &test->error));
    expect_drawing(mask, ".#...... ..###... ..#####. ...###.. ...##... ........");
    expect_error(test, cairn_runs_paint(runs, HEIGHT, WIDTH - 1, mask, &test->error), "add up to 48");
    cairn_runs long_ones = {.at = (int64_t[]){2010, 50, 50, 50, 50, 50, 2745, 3, 6992}, .count = 9};
    assert_string_equal(cairn_runs_text(long_ones, &test->arena), "jn1b1b1000Wd2aNgT4");
    static const char *const broken[] = {"6a", "6 1", "O", "oooooooo0"};
    for (int i = 0; i < CAIRN_COUNT(broken); i++)
        expect_error(test, cairn_runs_parse(broken[i], &test->arena, &runs, &test->error), "not compressed run");
}

TEST(any_runs_survive_compression) {
    cairn_random random = cairn_random_named(0, "runs");
    cairn_runs runs = {0}, back;
    for (int i = 0; i < 2000; i++)
        CAIRN_PUSH(&test->arena, &runs, cairn_random_below(&random, (int64_t)1 << (i * 7 % 29)));
    expect_ok(test, cairn_runs_parse(cairn_runs_text(runs, &test->arena), &test->arena, &back, &test->error));
    expect(back.count == runs.count && !memcmp(back.at, runs.at, (size_t)runs.count * sizeof *runs.at));
}

TEST(a_mask_is_pasted_with_a_ring_of_zeros_and_cut_at_the_edge) {
    cairn_detection detection = {
        .box = {-0.5F, 1.2F, 3.4F, 3.9F}, .side = 2, .probabilities = (float[]){1, 0.5F, 0, 1}};
    cairn_extent at;
    const float *pasted = cairn_paste_probabilities(&detection, HEIGHT, WIDTH, &test->arena, &at);
    expect(at.left == 0 && at.top == 0 && at.right == 6 && at.bottom == 6);
    static const float third_row[] = {0.6249999F, 0.7708333F, 0.6458333F, 0.4375000F, 0.1458333F, 0.0000000F};
    for (int x = 0; x < 6; x++)
        expect_near(pasted[2 * 6 + x], third_row[x], 1e-6);
    memcpy(detection.box, (float[]){1e30F, -1e30F, 2e30F, 1e30F}, sizeof detection.box);
    expect(!cairn_paste_mask(&detection, HEIGHT, WIDTH, 0.5F, &test->arena).area);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(polygons_get_the_pixels_that_coco_gives_them),
        TEST_CASE(compressed_runs_go_down_the_columns),
        TEST_CASE(any_runs_survive_compression),
        TEST_CASE(a_mask_is_pasted_with_a_ring_of_zeros_and_cut_at_the_edge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
