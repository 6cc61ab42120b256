#include "tests/config/configs.h"

#include <stdlib.h>

static const cairn_config *value_of(cairn_test *test, const char *text) {
    const char *config = "n: 3\nkey: act\nhole: ???\nnet: {act: relu, dims: [1e-5, true], 7: seven}\nx: |-\n  ";
    return cairn_config_get(resolve(test, format(test, "%s%s", config, text)), "x");
}

TEST(a_lone_reference_keeps_its_type) {
    expect_json(test, value_of(test, "${n}"), "3");
    expect_json(test, value_of(test, "${ net.dims[1] }"), "true");
    expect_json(test, value_of(test, "${net.${key}}"), "'relu'");
    expect_json(test, value_of(test, "${net.7}"), "'seven'");
    expect_json(test, resolve(test, "a: {b: 1, c: ['${..b}', '${.0}', '${...d}']}\nd: 2"),
                "{'a':{'b':1,'c':[1,1,2]},'d':2}");
}

TEST(inside_text_values_read_as_in_python) {
    expect_json(test, value_of(test, "${n}/${net}"), "'3/{'act': 'relu', 'dims': [1e-05, True], 7: 'seven'}'");
    expect_json(test, value_of(test, "\\${n} \\\\${n}"), "'${n} \\\\3'");
    expect_json(test, value_of(test, "run-${hole}"), "'??\?'");
}

TEST(a_map_may_refer_into_a_copy_of_itself) {
    expect_json(test, resolve(test, "a: ${b}\nb: {x: 1, y: '${a.x}'}"), "{'a':{'x':1,'y':1},'b':{'x':1,'y':1}}");
}

TEST(resolvers_follow_omegaconf) {
    setenv("CAIRN_TEST_SET", "[1, ${n}]", 1);
    unsetenv("CAIRN_TEST_UNSET");
    expect_json(test, value_of(test, "${oc.env:CAIRN_TEST_SET}"), "'[1, ${n}]'");
    expect_json(test, value_of(test, "${oc.decode:${oc.env:CAIRN_TEST_SET}}"), "[1,3]");
    expect_json(test, value_of(test, "${oc.env:CAIRN_TEST_UNSET,2e-4}"), "'0.0002'");
    expect_json(test, value_of(test, "${oc.env:CAIRN_TEST_UNSET,null}"), "null");
    expect_json(test, value_of(test, "${oc.select:hole,${oc.select:net.absent,{a: 'b, ${n}'}}}"), "{'a':'b, 3'}");
    expect_json(test, value_of(test, "${oc.create:'a: \\${n}'}"), "{'a':3}");
    expect_json(test, value_of(test, "${oc.dict.keys:net}"), "['act','dims',7]");
    expect_json(test, value_of(test, "${oc.dict.values:net}"), "['relu',[1e-05,true],'seven']");
    expect_json(test, value_of(test, "${oc.deprecated:n}"), "3");
    const cairn_config *day = value_of(test, "${now:%Y-%m-%d}");
    expect_ok(test, day);
    expect(strlen(day->text) == 10 && day->text[4] == '-' && day->text[7] == '-');
}

TEST(errors_name_the_line_the_key_and_a_suggestion) {
    unsetenv("CAIRN_TEST_UNSET");
    expect_error(test, value_of(test, "${net.atc}"),
                 "test.yaml:5: cannot resolve x: there is no key net.atc\n  did you mean net.act?");
    expect_error(test, value_of(test, "${...n}"), "above the top");
    expect_error(test, value_of(test, "${oc.evn:HOME}"), "did you mean oc.env?");
    expect_error(test, value_of(test, "${oc.env:}"), "${oc.env:NAME[,DEFAULT]}");
    expect_error(test, value_of(test, "${oc.env:CAIRN_TEST_UNSET}"), "CAIRN_TEST_UNSET is not set");
}

TEST(a_cycle_is_shown_as_a_chain) {
    expect_error(test, resolve(test, "a: ${b.c}\nb: {c: 'x${d}'}\nd: ${a}"), "a -> b.c -> d -> a");
    expect_error(test, resolve(test, "a: {b: '${a}'}"), "cannot resolve a.b: it is part of a cycle");
}

static const char *doubling(cairn_test *test, const char *first, const char *before, const char *between,
                            const char *after) {
    const char *text = format(test, "k0: %s\n", first);
    for (int i = 1; i < 50; i++)
        text = format(test, "%sk%d: %s${k%d}%s${k%d}%s\n", text, i, before, i - 1, between, i - 1, after);
    return text;
}

TEST(runaway_interpolations_are_refused) {
    expect_error(test, resolve(test, doubling(test, "x", "", "", "")), "limit of 16 MiB");
    expect_error(test, resolve(test, doubling(test, "''", "", "", "")), "limit of 16 MiB");
    expect_error(test, resolve(test, doubling(test, "1", "['", "', '", "']")), "limit of 16 MiB");
    expect_error(test, value_of(test, repeat(test, "${", 1000)), "limit of 64 levels");
    setenv("CAIRN_TEST_SET", "${oc.decode:${oc.env:CAIRN_TEST_SET}}", 1);
    expect_error(test, value_of(test, "${oc.decode:${oc.env:CAIRN_TEST_SET}}"), "nested past the limit");
    const char *chain = "";
    for (int i = 0; i < 300; i++)
        chain = format(test, "%sk%d: ${k%d}\n", chain, i, i + 1);
    expect_error(test, resolve(test, chain), "limit of 256 values");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_lone_reference_keeps_its_type),
        TEST_CASE(inside_text_values_read_as_in_python),
        TEST_CASE(a_map_may_refer_into_a_copy_of_itself),
        TEST_CASE(resolvers_follow_omegaconf),
        TEST_CASE(errors_name_the_line_the_key_and_a_suggestion),
        TEST_CASE(a_cycle_is_shown_as_a_chain),
        TEST_CASE(runaway_interpolations_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
