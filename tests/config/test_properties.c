/* Whatever is printed reads back as the same config, for seeded random ones. */
#include "core/random.h"
#include "runner/config/scalar.h"
#include "tests/config/configs.h"

enum { ROUNDS = 1500 };

static const cairn_origin made_up = {"random", 0};

static const char *const pieces[] = {
    "a",    "Z",    "0",  "1",   "08",   "e5",         ".",   "-",    "_",        "+",
    " ",    "\t",   "\n", "\\",  "'",    "\"",         "$",   "${",   "}",        "{",
    "[",    "]",    "(",  ")",   ",",    ":",          ": ",  " #",   "=",        "~",
    "*",    "&",    "!",  "%",   "@",    "|",          "?",   "<<",   "é",        "雪",
    "null", "true", "no", "inf", ".nan", "2001-01-01", "---", "\x01", "\xC2\x85", "\xEF\xBB\xBF",
};

typedef struct {
    cairn_test *test;
    cairn_random stream;
    bool for_arguments; /* an argument has no way to write a ${ that means nothing, or any key but a word */
} generator;

static int below(generator *g, int count) {
    return (int)cairn_random_below(&g->stream, count);
}

static const char *random_text(generator *g) {
    cairn_text text = {0};
    for (int count = below(g, 4); count; count--)
        cairn_text_add(&g->test->arena, &text, pieces[below(g, CAIRN_COUNT(pieces))]);
    const char *whole = cairn_text_take(&text);
    return g->for_arguments && strstr(whole, "${") ? "" : whole;
}

static cairn_config *random_scalar(generator *g) {
    cairn_arena *arena = &g->test->arena;
    static const double special[] = {0.0, 1e-4, 1e-5, 1e16, 1e22, 5e-324, 0.1, INFINITY, -INFINITY, NAN};
    union {
        uint64_t bits;
        int64_t integer;
        double real;
    } any = {cairn_random_bits(&g->stream)};
    switch (below(g, 10)) {
    case 0:
        return cairn_config_bool(arena, below(g, 2), made_up);
    case 1:
        return cairn_config_int(arena, any.integer >> below(g, 64), made_up);
    case 2:
        return cairn_config_float(arena, any.real, made_up);
    case 3:
        return cairn_config_float(arena, special[below(g, CAIRN_COUNT(special))], made_up);
    default:
        return cairn_config_text(arena, random_text(g), made_up);
    }
}

static cairn_config *random_container(generator *g, cairn_config_kind kind, int depth);

static cairn_config *random_value(generator *g, int depth) {
    static const cairn_config_kind kinds[] = {CAIRN_CONFIG_NULL, CAIRN_CONFIG_MISSING, CAIRN_CONFIG_LIST,
                                              CAIRN_CONFIG_MAP};
    int choice = below(g, 10);
    if (!depth || choice >= CAIRN_COUNT(kinds))
        return random_scalar(g);
    return choice < 2 ? cairn_config_new(&g->test->arena, kinds[choice], made_up)
                      : random_container(g, kinds[choice], depth - 1);
}

static cairn_config *random_container(generator *g, cairn_config_kind kind, int depth) {
    cairn_test *test = g->test;
    cairn_config *container = cairn_config_new(&test->arena, kind, made_up);
    for (int count = below(g, 6); count; count--) {
        cairn_config *value = random_value(g, depth);
        const cairn_config *key = g->for_arguments
                                      ? cairn_config_text(&test->arena, format(test, "k %d:", count), made_up)
                                      : random_scalar(g);
        if (kind == CAIRN_CONFIG_LIST)
            cairn_config_append(&test->arena, container, value);
        else
            expect_ok(test, cairn_scalar_put(&test->arena, container, key, value, &test->error));
    }
    return container;
}

static void expect_same(cairn_test *test, const cairn_config *read, const cairn_config *config, const char *text) {
    expect_that(read, "%s\nin %s", test->error.message, text);
    expect_that(cairn_config_equal(read, config), "this reads as another config: %s", text);
    assert_string_equal(cairn_config_json(&test->arena, read), cairn_config_json(&test->arena, config)); /* the order */
}

TEST(printed_yaml_reads_as_the_same_config) {
    generator g = {test, cairn_random_named(1, "yaml"), false};
    for (int i = 0; i < ROUNDS; i++) {
        const cairn_config *config = random_container(&g, CAIRN_CONFIG_MAP, 3);
        const char *yaml = cairn_config_yaml(&test->arena, config, &test->error);
        expect_ok(test, yaml);
        expect_same(test, resolve(test, yaml), config, yaml);
    }
}

TEST(a_printed_override_reads_as_the_same_value) {
    generator g = {test, cairn_random_named(1, "overrides"), true};
    for (int i = 0; i < ROUNDS; i++) {
        const cairn_config *value = random_value(&g, 3);
        const char *argument = format(test, "x=%s", cairn_value_text(&test->arena, value));
        expect_same(test, cairn_config_get(edit(test, "x: 0", WORDS(argument), false), "x"), value, argument);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(printed_yaml_reads_as_the_same_config),
        TEST_CASE(a_printed_override_reads_as_the_same_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
