#include "tests/config/configs.h"

static const char base[] = "{lr: 0.5, gap: null, crop: [3, 4], net: {act: relu}}";

static const cairn_config *value_of(cairn_test *test, const char *text) {
    return cairn_config_get(edit(test, "x: 0", WORDS(format(test, "x=%s", text)), false), "x");
}

static const cairn_config *edited(cairn_test *test, const char *key, cairn_names overrides) {
    return cairn_config_get(edit(test, base, overrides, false), key);
}

TEST(values_have_the_types_of_the_override_grammar) {
    expect_json(test, value_of(test, "[2e-4, -.5, 1_000, INF, fAlse, Null]"), "[0.0002,-0.5,1000,Infinity,false,null]");
    expect_json(test, value_of(test, "[yes, 010, 0x1, .inf, '5', two words ]"),
                "['yes','010','0x1','.inf','5','two words']");
    expect_json(test, value_of(test, "{a: {b: [c:d]}, 2: e\\,f}"), "{'a':{'b':['c:d']},'2':'e,f'}");
    expect_json(test, value_of(test, ""), "''");
    expect_json(test, value_of(test, "[int(2.7), float('3'), str(4), bool(0), sort([2,3,1], reverse=true)]"),
                "[2,3.0,'4',false,[3,2,1]]");
}

TEST(paths_need_no_quotes) {
    expect_json(test, value_of(test, "logs/straße#3/epoch=9.h5"), "'logs/straße#3/epoch=9.h5'");
    expect_json(test, value_of(test, "D:\\sets\\new"), "'D:\\\\sets\\\\new'");
}

TEST(bad_arguments_say_what_to_write) {
    expect_error(test, value_of(test, "3\r"), "`x=3\\r` holds a carriage return");
    expect_error(test, value_of(test, "~/sets"), "write $HOME");
    expect_error(test, value_of(test, "sets (old)/a"), "needs quotes");
    expect_error(test, value_of(test, "[1,2"), "expected `,` or `]`");
    static const char *const no_text[] = {"caf\xe9", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xf6\x97\x86\x98"};
    for (int i = 0; i < CAIRN_COUNT(no_text); i++)
        expect_error(test, value_of(test, no_text[i]), "not UTF-8");
    expect_ok(test, value_of(test, "\xed\x9f\xbf\xf4\x8f\xbf\xbd")); /* their neighbours */
    expect_error(test, value_of(test, "int(x)"), "int() cannot convert");
    expect_error(test, value_of(test, "flaot(1)"), "did you mean float()?");
    expect_error(test, value_of(test, repeat(test, "[", 5000)), "limit of 64 levels");
    expect_error(test, edit(test, base, WORDS(format(test, "+%sa=1", repeat(test, "a.", 100))), false),
                 "limit of 64 levels");
    expect_error(test, edit(test, base, WORDS("lr"), false), "an override is key=value");
    expect_error(test, edit(test, base, WORDS("crop[0]=1"), false), "is not a key");
}

TEST(sweeps_are_refused) {
    expect_error(test, value_of(test, "1,2"), "this is a sweep");
    expect_error(test, value_of(test, "range(4)"), "this is a sweep");
    expect_error(test, value_of(test, "int(1,2)"), "this is a sweep");
}

TEST(extend_list_keeps_the_items_that_are_there) {
    expect_json(test, edited(test, "crop", WORDS("crop=extend_list(5,[6])", "crop=extend_list(7)")), "[3,4,5,[6],7]");
    expect_error(test, edited(test, "lr", WORDS("lr=extend_list(5)")), "appends only to a list");
    expect_error(test, edited(test, "crop", WORDS("+crop=extend_list(5)")), "takes no + or ~");
}

TEST(edits_see_through_references) {
    const char *text = "{m: {x: 1, y: 2}, link: '${m}', no: null, unset: '${oc.select:z}'}";
    expect_json(test, cairn_config_get(edit(test, text, WORDS("~link.x=1"), false), "m"), "{'y':2}");
    expect_json(test, cairn_config_get(edit(test, text, WORDS("~m.x=null"), false), "m"), "{'y':2}");
    expect_json(test, cairn_config_get(edit(test, text, WORDS("+unset=3"), false), "unset"), "3");
    expect_error(test, edit(test, text, WORDS("link.x=3"), false), "set m.x itself");
    expect_error(test, edit(test, text, WORDS("+link.x=3"), false), "set m.x itself");
}

TEST(a_plain_override_changes_only_what_is_there) {
    expect_json(test, edited(test, "crop", WORDS("crop.1=8")), "[3,8]");
    expect_json(test, edited(test, "crop", WORDS("crop=[1]")), "[1]");
    expect_json(test, edited(test, "net", WORDS("net={act:gelu}")), "{'act':'gelu'}");
    expect_error(test, edited(test, "net", WORDS("net.acr=x")),
                 "argument net.acr=x: the config has no key net.acr\n  did you mean net.act?");
    expect_error(test, edited(test, "net", WORDS("nte.act=x")), "did you mean net.act?");
    expect_error(test, edited(test, "net", WORDS("net={width:1}")), "+net.width=... adds one");
    expect_error(test, edited(test, "net", WORDS("net=[1]")), "net is a map, and a list cannot be merged");
    expect_error(test, edited(test, "crop", WORDS("+crop.2=1")), "crop is [3,4]");
}

TEST(plus_adds_and_tilde_deletes) {
    expect_json(test,
                edit(test, base, WORDS("+a.b=1", "+gap=2", "++lr=3", "+net={w:4}", "~crop.0", "~net.act=relu"), false),
                "{'lr':3,'gap':2,'crop':[4],'net':{'w':4},'a':{'b':1}}");
    expect_json(test, edit(test, "{gap: null}", WORDS("~gap"), false), "{}");
    expect_error(test, edit(test, base, WORDS("+lr=1"), false), "leave out the +: lr=1");
    expect_error(test, edit(test, base, WORDS("~lr=1"), false), "lr is 0.5, so it is not deleted");
}

TEST(a_value_remembers_its_argument) {
    const cairn_config *item = edited(test, "crop.0", WORDS("crop=[7]"));
    expect_ok(test, item);
    assert_string_equal(item->origin.source, "argument crop=[7]");
}

TEST(the_last_override_of_a_key_is_found) {
    cairn_overrides all;
    expect_ok(test, cairn_overrides_parse(&test->arena, WORDS("t.steps=1", "t={steps:2}", "t.step=3", "~t.seed"), &all,
                                          &test->error));
    expect(cairn_overrides_find(&all, "t.steps") == &all.at[1]);
    expect(!cairn_overrides_find(&all, "t.seed"));
    expect(!cairn_overrides_find(&all, "t.steps_more"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(values_have_the_types_of_the_override_grammar),
        TEST_CASE(paths_need_no_quotes),
        TEST_CASE(bad_arguments_say_what_to_write),
        TEST_CASE(sweeps_are_refused),
        TEST_CASE(extend_list_keeps_the_items_that_are_there),
        TEST_CASE(edits_see_through_references),
        TEST_CASE(a_plain_override_changes_only_what_is_there),
        TEST_CASE(plus_adds_and_tilde_deletes),
        TEST_CASE(a_value_remembers_its_argument),
        TEST_CASE(the_last_override_of_a_key_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
