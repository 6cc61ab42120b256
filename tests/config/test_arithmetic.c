#include "tests/config/configs.h"

static const cairn_config *value_of(cairn_test *test, const char *text) {
    return cairn_config_get(resolve(test, format(test, "{v: \"%s\", n: 12, r: 0.5, t: '3', gap: '?\?\?'}", text)), "v");
}

static const cairn_config *formula(cairn_test *test, const char *text) {
    return value_of(test, format(test, "${eval:'%s'}", text));
}

TEST(resolvers_keep_integers_whole) {
    expect_json(test, value_of(test, "${add:${n},1,2}"), "15");
    expect_json(test, value_of(test, "${mul:${n},${r}}"), "6.0");
    expect_json(test, value_of(test, "${div:${n},${t}}"), "4.0");
    expect_json(test, value_of(test, "${ceil:${div:${n},5}}"), "3");
    expect_json(test, value_of(test, "${sub:9007199254740995,2}"), "9007199254740993");
    expect_json(test, value_of(test, "${max:${r},${n},3}"), "12");
    expect_json(test, value_of(test, "${mul:${gap},2}"), "'?\?\?'");
}

TEST(formulas_have_pythons_values) {
    static const char *const cases[][2] = {
        {"1 + 2 * ${n} - 3", "22"},
        {"(1 + 2) * ${r}", "1.5"},
        {"-2 ** 2", "-4"},
        {"2 ** 3 ** 2", "512"},
        {"2 ** -1", "0.5"},
        {"2 ** 62", "4611686018427387904"},
        {"-7 // 2", "-4"},
        {"-7 % 3", "2"},
        {"7 % -3", "-2"},
        {"1 // 0.1", "9.0"},
        {"7 - 2 - 1", "4"},
        {"8 / 2 / 2", "2.0"},
        {"round(2.5)", "2"},
        {"int(-2.7)", "-2"},
        {"1e-4*2", "0.0002"},
        {"math.sqrt(16) ", "4.0"},
        {"abs(-3) + min(4, 2)", "5"},
        {"float(log2(8))", "3.0"},
    };
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        expect_json(test, formula(test, cases[i][0]), cases[i][1]);
}

TEST(a_formula_is_only_arithmetic) {
    expect_error(test, formula(test, "__import__(os)"), "expected a number at `__import__");
    expect_error(test, formula(test, "n * 2"), "a key is written ${key}");
    expect_error(test, value_of(test, "${eval:2*(1+2)}"), "parentheses needs quotes");
    expect_error(test, formula(test, "1 2"), "expected an operator");
    expect_error(test, formula(test, "(1"), "expected `)`");
    expect_error(test, formula(test, "0x10"), "expected a number");
}

TEST(a_result_that_is_no_number_is_refused) {
    expect_error(test, formula(test, "1 // 0"), "test.yaml:1: cannot resolve v: it divides by zero");
    expect_error(test, formula(test, "9 ** 9 ** 9"), "does not fit in 64 bits");
    expect_error(test, formula(test, "int(1e30)"), "does not fit in 64 bits");
    expect_error(test, formula(test, "99999999999999999999"), "does not fit in 64 bits");
    expect_error(test, formula(test, "sqrt(-1)"), "not a finite number");
    expect_error(test, formula(test, repeat(test, "(", 5000)), "limit of 64 levels");
    expect_error(test, value_of(test, "${mul:2}"), "two or more numbers");
    expect_error(test, value_of(test, "${floor:1,2}"), "takes one number");
    expect_error(test, value_of(test, "${add:1,null}"), "takes numbers, not null");
    expect_error(test, value_of(test, "${mull:1,2}"), "did you mean mul?");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(resolvers_keep_integers_whole),
        TEST_CASE(formulas_have_pythons_values),
        TEST_CASE(a_formula_is_only_arithmetic),
        TEST_CASE(a_result_that_is_no_number_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
