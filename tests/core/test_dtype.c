#include "tests/support/test.h"

#include "core/dtype.h"
#include "kernels/cpu/parallel.h"

typedef struct {
    float (*widen)(uint16_t bits);
    uint16_t (*narrow)(float value);
    int fraction_bits, bias;
    uint16_t infinity;
} format;

static const format formats[] = {{cairn_from_bf16, cairn_to_bf16, 7, 127, 0x7F80},
                                 {cairn_from_f16, cairn_to_f16, 10, 15, 0x7C00}};

/* IEEE 754's definition, for positive numbers. For infinity it gives the value that would follow the largest. */
static double value_of(const format *f, int bits) {
    int exponent = bits >> f->fraction_bits, fraction = bits & ((1 << f->fraction_bits) - 1);
    return ldexp(exponent ? fraction + (1 << f->fraction_bits) : fraction,
                 (exponent ? exponent : 1) - f->bias - f->fraction_bits);
}

static void expect_narrows(const format *f, float value, int bits) {
    expect_that(f->narrow(value) == bits && f->narrow(-value) == (bits | 0x8000), "%a becomes %x, not %x", value,
                f->narrow(value), bits);
}

static void expect_format_is_exact(const format *f) {
    for (int bits = 0; bits < f->infinity; bits++) {
        float value = (float)value_of(f, bits), tie = (float)((value_of(f, bits) + value_of(f, bits + 1)) / 2);
        expect(f->widen((uint16_t)bits) == value && f->widen((uint16_t)(bits | 0x8000)) == -value);
        expect_narrows(f, value, bits);
        expect_narrows(f, cairn_float_of(cairn_bits_of(tie) - 1), bits);
        expect_narrows(f, tie, bits + bits % 2);
        expect_narrows(f, cairn_float_of(cairn_bits_of(tie) + 1), bits + 1);
    }
}

TEST(every_value_is_kept_and_rounding_is_to_the_nearest_even) {
    for (int i = 0; i < CAIRN_COUNT(formats); i++)
        expect_format_is_exact(&formats[i]);
}

TEST(infinity_and_nan_stay_what_they_are) {
    for (const format *f = formats; f < formats + CAIRN_COUNT(formats); f++) {
        expect_narrows(f, INFINITY, f->infinity);
        expect_narrows(f, 3.4e38F, f->infinity);
        expect(f->widen(f->infinity) == INFINITY && isnan(f->widen(f->infinity + 1)));
        static const uint32_t nans[] = {0x7F800001, 0x7FC00000, 0xFFFFFFFF};
        for (int i = 0; i < CAIRN_COUNT(nans); i++)
            expect(isnan(f->widen(f->narrow(cairn_float_of(nans[i])))));
    }
}

/* It comes last, since the threads keep flushing. */
TEST(flushing_denormals_spares_those_of_fp16) {
    cairn_cpu_start(1);
    expect_format_is_exact(&formats[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(every_value_is_kept_and_rounding_is_to_the_nearest_even),
        TEST_CASE(infinity_and_nan_stay_what_they_are),
        TEST_CASE(flushing_denormals_spares_those_of_fp16),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
