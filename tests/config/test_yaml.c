#include "core/random.h"
#include "runner/config/scalar.h"
#include "tests/config/configs.h"

TEST(plain_words_have_the_types_of_yaml_1_1) {
    expect_json(test, parse(test, "[2e-4, 1_0.5, -.inf, 3:20.5, 7., -.25, 1e]"),
                "[0.0002,10.5,-Infinity,200.5,7.0,'-.25','1e']");
    expect_json(test, parse(test, "[017, 09, 0x20, -0b11, 4:3, 1_000]"), "[15,'09',32,-3,243,1000]");
    expect_json(test, parse(test, "[On, NO, y, ~, None, 2031-02-03, '1', !!str 2, !!float 3]"),
                "[true,false,'y',null,'None','2031-02-03','1','2',3.0]");
    expect_json(test, parse(test, "[-9223372036854775808]"), "[-9223372036854775808]");
    expect_error(test, parse(test, "[9223372036854775808]"), "does not fit in 64 bits");
}

TEST(aliases_are_copies_and_merged_keys_come_first) {
    cairn_config *root = parse(test, "a: &a {x: 1, y: 2}\nb: *a\nc: {z: 3, y: 4, <<: *a}");
    expect_ok(test, root);
    cairn_config_set(&test->arena, root, "b.x", cairn_config_int(&test->arena, 9, root->origin));
    expect_json(test, root, "{'a':{'x':1,'y':2},'b':{'x':9,'y':2},'c':{'x':1,'y':4,'z':3}}");
}

TEST(every_value_knows_its_line_and_key) {
    cairn_config *root = parse(test, "# note\nnet:\n  sizes:\n    - 1\n    - 2\n");
    expect_ok(test, root);
    const cairn_config *copy = cairn_config_copy(&test->arena, root), *item = cairn_config_get(copy, "net.sizes.1");
    assert_int_equal(cairn_config_get(copy, "net")->origin.line, 2);
    assert_int_equal(item->origin.line, 5);
    assert_string_equal(item->origin.source, "test.yaml");
    assert_string_equal(cairn_config_path(&test->arena, item), "net.sizes.1");
}

TEST(a_large_map_keeps_its_keys_through_removals) {
    cairn_config *map = parse(test, "");
    for (int i = 0; i < 500; i++)
        cairn_config_put(&test->arena, map, format(test, "k%d", i), cairn_config_int(&test->arena, i, map->origin));
    for (int i = 0; i < 500; i += 2)
        expect(cairn_config_remove(map, format(test, "k%d", i)));
    for (int i = 0; i < 500; i++) {
        const cairn_config *item = cairn_config_get(map, format(test, "k%d", i));
        expect(i % 2 ? item && item->integer == i && map->items.at[i / 2] == item : !item);
    }
}

TEST(equality_minds_kinds_but_not_the_order_of_keys) {
    expect(cairn_config_equal(parse(test, "{a: 1, b: [.nan]}"), parse(test, "{b: [.nan], a: 1}")));
    expect(!cairn_config_equal(parse(test, "{a: 1}"), parse(test, "{a: 1.0}")));
    expect(!cairn_config_equal(parse(test, "{1: a}"), parse(test, "{'1': a}")));
    expect(!cairn_config_equal(parse(test, "[1, 2]"), parse(test, "[2, 1]")));
}

TEST(bad_yaml_is_refused_with_its_line) {
    expect_error(test, parse(test, "a: 1\nb: 2\na: 3"), "test.yaml:3: the key a is repeated");
    expect_error(test, parse(test, "a:\n\tb: 1"), "test.yaml:2: bad YAML");
    expect_error(test, parse(test, "a:\r\n  b: 1\r\n \tc: 2\r\n"), "indented with a tab");
    expect_error(test, parse(test, "# caf\xe9 x\n"), "save the file as UTF-8");
    expect_error(test, parse(test, "a: 1\nb: caf\xe9 x\n"), "test.yaml:2: bad YAML");
    expect_error(test, parse(test, "a: [${b}]"), "an interpolation needs quotes");
    expect_error(test, parse(test, "a: 1\nb: ${c"), "test.yaml:2: expected `}`");
    expect_error(test, parse(test, "a: !Layer {}"), "the tag !Layer");
    expect_error(test, parse(test, "a: &a [*a]"), "*a refers to no value");
    expect_error(test, parse(test, "a: 1\n---\nb: 2"), "test.yaml:2: a second YAML document");
    expect_error(test, parse(test, "a: \"\\0\""), "NUL");
    expect_error(test, parse(test, "a:1"), "only text");
    const char *wide = test_write_bytes(test, "wide.yaml",
                                        "\xff\xfe"
                                        "a\0:\0",
                                        6);
    expect_error(test, cairn_config_load(&test->arena, wide, &test->error), "save it as UTF-8");
}

TEST(depth_and_alias_bombs_are_refused) {
    int most = CAIRN_CONFIG_MAX_DEPTH;
    expect_ok(test, parse(test, format(test, "%s1%s", repeat(test, "[", most), repeat(test, "]", most))));
    expect_error(test, parse(test, repeat(test, "[", 100000)), "limit of 64 levels");
    const char *bomb = "l0: &l0 [x, x]\n";
    for (int i = 1; i < 40; i++)
        bomb = format(test, "%sl%d: &l%d [*l%d, *l%d]\n", bomb, i, i, i - 1, i - 1);
    expect_error(test, parse(test, bomb), "limit of 16 MiB");
    expect_error(test,
                 parse(test, format(test, "a: &a %s\nb: [%s]", repeat(test, "x", 1 << 16), repeat(test, "*a,", 300))),
                 "limit of 16 MiB");
}

TEST(floats_print_as_in_python) {
    static const struct {
        double value;
        const char *text;
    } cases[] = {{1, "1.0"},         {2e-4, "0.0002"},
                 {1e-5, "1e-05"},    {1e15, "1000000000000000.0"},
                 {1e16, "1e+16"},    {0.1 + 0.2, "0.30000000000000004"},
                 {-0.0, "-0.0"},     {5e-324, "5e-324"},
                 {-INFINITY, "-inf"}};
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        assert_string_equal(cairn_float_text(cases[i].value).text, cases[i].text);
    assert_string_equal(cairn_float_json(NAN).text, "NaN");
}

TEST(printed_yaml_is_safe_for_other_readers) {
    const cairn_config *root =
        resolve(test, "{lr: 1e-5, crop: [3, 4], day: 2031-02-03, word: '1e3', raw: '\\${x}', 'on': y}");
    expect_ok(test, root);
    assert_string_equal(cairn_config_yaml(&test->arena, root, &test->error),
                        "lr: 1.0e-05\ncrop: [3, 4]\nday: '2031-02-03'\nword: '1e3'\nraw: \\${x}\n'on': 'y'\n");
}

static cairn_random stream;

static int below(int count) {
    return (int)cairn_random_below(&stream, count);
}

static const char *random_text(cairn_test *test) {
    static const char *const pieces[] = {"${",
                                         "}",
                                         "\\",
                                         "$",
                                         "a",
                                         "1",
                                         "0",
                                         "e",
                                         ".",
                                         "-",
                                         "_",
                                         ":",
                                         " ",
                                         "#",
                                         "'",
                                         "\"",
                                         "\n",
                                         "\r",
                                         "\t",
                                         "null",
                                         "yes",
                                         "~",
                                         "<<",
                                         "[",
                                         ",",
                                         "*",
                                         "&",
                                         "!",
                                         "%",
                                         "?",
                                         "=",
                                         "---",
                                         "é",
                                         "\xc2\x85",
                                         "\xe2\x80\xa8",
                                         "\xef\xbb\xbf",
                                         "🪨",
                                         "\x01",
                                         ".inf",
                                         "0x"};
    const char *text = "";
    for (int count = below(5); count; count--)
        text = format(test, "%s%s", text, pieces[below(CAIRN_COUNT(pieces))]);
    return text;
}

static cairn_config *random_scalar(cairn_test *test, cairn_origin origin) {
    uint64_t bits = cairn_random_bits(&stream);
    double real;
    memcpy(&real, &bits, sizeof real);
    switch (below(8)) {
    case 0:
        return cairn_config_bool(&test->arena, bits & 1, origin);
    case 1:
        return cairn_config_int(&test->arena, (int64_t)bits / ((int64_t)1 << below(63)), origin);
    case 2:
        return cairn_config_float(&test->arena, real, origin);
    case 3:
        return cairn_config_float(&test->arena, (double)(bits % 100) * pow(10, below(40) - 20), origin);
    default:
        return cairn_config_text(&test->arena, random_text(test), origin);
    }
}

static cairn_config *random_container(cairn_test *test, bool map, int depth) {
    cairn_origin origin = {"random", 0};
    cairn_config *whole = cairn_config_new(&test->arena, map ? CAIRN_CONFIG_MAP : CAIRN_CONFIG_LIST, origin);
    for (int count = below(6); count; count--) {
        int pick = below(10);
        cairn_config *item =
            pick < 2 && depth ? random_container(test, pick, depth - 1)
            : pick == 2 ? cairn_config_new(&test->arena, below(2) ? CAIRN_CONFIG_NULL : CAIRN_CONFIG_MISSING, origin)
                        : random_scalar(test, origin);
        if (map)
            expect_ok(test, cairn_scalar_put(&test->arena, whole, random_scalar(test, origin), item, &test->error));
        else
            cairn_config_append(&test->arena, whole, item);
    }
    return whole;
}

TEST(printing_then_reading_gives_the_same_config) {
    stream = cairn_random_named(1, "configs");
    for (int round = 0; round < 2000; round++) {
        const cairn_config *config = random_container(test, true, 3);
        const char *yaml = cairn_config_yaml(&test->arena, config, &test->error);
        expect_ok(test, yaml);
        const cairn_config *again = resolve(test, yaml);
        expect_that(again && cairn_config_equal(config, again), "%s\n%s", test->error.message, yaml);
        assert_string_equal(cairn_config_json(&test->arena, again), cairn_config_json(&test->arena, config));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(plain_words_have_the_types_of_yaml_1_1),
        TEST_CASE(aliases_are_copies_and_merged_keys_come_first),
        TEST_CASE(every_value_knows_its_line_and_key),
        TEST_CASE(a_large_map_keeps_its_keys_through_removals),
        TEST_CASE(equality_minds_kinds_but_not_the_order_of_keys),
        TEST_CASE(bad_yaml_is_refused_with_its_line),
        TEST_CASE(depth_and_alias_bombs_are_refused),
        TEST_CASE(floats_print_as_in_python),
        TEST_CASE(printed_yaml_is_safe_for_other_readers),
        TEST_CASE(printing_then_reading_gives_the_same_config),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
