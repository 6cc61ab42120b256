#include "datasets/augment/enhance.h"
#include "tests/support/test.h"

enum { SIDE = 9, CENTRE = 3 * (SIDE * SIDE / 2) };

/* Grey at 100, but for a centre of (230, 100, 100), whose grey is 139. */
static cairn_array spot(cairn_test *test) {
    cairn_array image = {.dtype = CAIRN_U8, .shape = CAIRN_SHAPE(SIDE, SIDE, 3)};
    image.data = memset(cairn_arena_alloc(&test->arena, cairn_array_bytes(&image)), 100, cairn_array_bytes(&image));
    ((uint8_t *)image.data)[CENTRE] = 230;
    return image;
}

static const uint8_t *enhanced(cairn_test *test, cairn_enhancement kind, float factor) {
    cairn_array image = spot(test);
    cairn_enhance(&image, kind, factor);
    return image.data;
}

TEST(each_enhancement_moves_away_from_its_base_and_clips) {
    const uint8_t *smoothed = enhanced(test, CAIRN_ENHANCE_SHARPNESS, 0);
    expect(smoothed[CENTRE] == 150 && smoothed[CENTRE + 3] == 110 && smoothed[CENTRE + 1] == 100);
    expect(enhanced(test, CAIRN_ENHANCE_SHARPNESS, 50)[CENTRE + 3] == 0);
    expect(enhanced(test, CAIRN_ENHANCE_CONTRAST, 0.5F)[CENTRE] == 165);
    const uint8_t *brighter = enhanced(test, CAIRN_ENHANCE_BRIGHTNESS, 2),
                  *vivid = enhanced(test, CAIRN_ENHANCE_COLOUR, 2);
    expect(brighter[0] == 200 && brighter[CENTRE] == 255 && vivid[0] == 100 && vivid[CENTRE + 1] == 61);
}

TEST(a_blur_is_gaussian_and_leaves_an_even_channel_alone) {
    for (int deviation = 1; deviation <= 3; deviation++) {
        cairn_array image = spot(test);
        cairn_blur(&image, deviation);
        const uint8_t *pixels = image.data;
        double variance = deviation * deviation, peak = 130 / (2 * M_PI * variance);
        expect_near(pixels[CENTRE], 100 + peak, 0.6);
        expect_near(pixels[CENTRE + 3 * SIDE + 3], 100 + peak * exp(-1 / variance), 0.6);
        for (int i = 0; i < SIDE * SIDE; i++)
            expect(pixels[3 * i + 1] == 100);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(each_enhancement_moves_away_from_its_base_and_clips),
        TEST_CASE(a_blur_is_gaussian_and_leaves_an_even_channel_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
