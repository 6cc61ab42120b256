#include "runner/config/bind.h"
#include "tests/config/configs.h"

typedef enum { SQUARE, ROUND } kiln_shape;
static const char *const shape_names[] = {"square", "round", NULL};

typedef struct {
    bool lit;
    int shelves;
    cairn_optional_int hours;
    double heat;
    kiln_shape shape;
    const char *site, *owner;
    cairn_ints size, racks;
    cairn_floats mix;
    cairn_strings wares;
} kiln_config;

static const cairn_option options[] = {
    CAIRN_BOOL(kiln_config, lit, true, "whether it burns"),
    CAIRN_INT(kiln_config, shelves, 4, 1, 1000000, "shelves inside"),
    CAIRN_OPTIONAL_INT(kiln_config, hours, 1, 99, "length of a firing"),
    CAIRN_FLOAT(kiln_config, heat, 0.5, 0, INFINITY, "share of full power"),
    CAIRN_ENUM(kiln_config, shape, SQUARE, shape_names, "floor plan"),
    CAIRN_STRING(kiln_config, site, NULL, "where it stands"),
    CAIRN_OPTIONAL_STRING(kiln_config, owner, "who has the key"),
    CAIRN_INTS(kiln_config, size, (2, 3), 1, 9, "height and width"),
    CAIRN_FLOATS(kiln_config, mix, (0.25, 0.75), 0, 1, "gas and air"),
    CAIRN_STRING_LIST(kiln_config, wares, "what it fires"),
    CAIRN_INT_ROWS(kiln_config, racks, (1, 2), 1, 9, "heights in each chamber"),
    {0},
};

static bool check_kiln(const void *config, cairn_error *error) {
    const kiln_config *kiln = config;
    return kiln->lit || !kiln->hours.set || cairn_refuse(error, "oven.hours needs oven.lit");
}

static const cairn_component kiln = {"kiln", "Fires clay", options, sizeof(kiln_config), check_kiln};
static const cairn_registry ovens = {"oven", (const cairn_component *const[]){&kiln, NULL}};

static const kiln_config *bind_text(cairn_test *test, const char *text) {
    cairn_config *root = resolve(test, text);
    cairn_bound bound;
    return root && cairn_bind_component(&test->arena, root, "oven", &ovens, &bound, &test->error) ? bound.config : NULL;
}

/* `lines` start on line 4. */
static const kiln_config *bind_kiln(cairn_test *test, const char *lines) {
    return bind_text(test, format(test, "oven: {\n _target_: Kiln,\n site: 2031,\n %s}", lines));
}

TEST(absent_options_take_their_presets) {
    const kiln_config *config = bind_kiln(test, "hours: null");
    expect_ok(test, config);
    expect(config->lit && config->shelves == 4 && !config->hours.set && config->heat == 0.5 && !config->owner);
    expect(config->size.count == 2 && config->size.at[1] == 3 && !config->wares.count);
    assert_string_equal(config->site, "2031");
}

TEST(every_type_is_filled) {
    const kiln_config *config = bind_kiln(
        test,
        "shelves: 2e5, hours: 8, heat: 1, shape: ROUND, owner: 1.5, size: [5, 6], mix: [1, 0.5], wares: [cups, 7]");
    expect_ok(test, config);
    expect(config->shelves == 200000 && config->hours.set && config->hours.value == 8 && config->heat == 1);
    expect(config->shape == ROUND && config->size.at[1] == 6 && config->mix.at[1] == 0.5 && config->wares.count == 2);
    assert_string_equal(config->owner, "1.5");
    assert_string_equal(config->wares.at[1], "7");
}

TEST(rows_are_stored_one_after_the_other_and_must_be_equally_long) {
    const kiln_config *config = bind_kiln(test, "racks: [[3, 4], [5, 6]]");
    expect_ok(test, config);
    expect(config->racks.count == 4 && config->racks.at[2] == 5);
    expect_error(test, bind_kiln(test, "racks: [[3, 4], [5]]"), "list of 2 equally long lists of integers, 1 to 9");
    expect_error(test, bind_kiln(test, "racks: [3, 4]"), "each inner list has 1 to 32 items");
    expect_error(test, bind_kiln(test, "racks: [[3], [10]]"), "oven.racks.1.0 cannot be 10");
}

TEST(a_number_given_for_text_keeps_its_spelling) {
    cairn_config *root = resolve(test, "oven: {site: 2011_09_26, owner: 1.10, wares: [010, 1e-4]}");
    kiln_config config;
    expect_ok(test, cairn_bind(&test->arena, root, "oven", options, &config, &test->error));
    assert_string_equal(config.site, "2011_09_26");
    assert_string_equal(config.owner, "1.10");
    assert_string_equal(config.wares.at[0], "010");
    assert_string_equal(config.wares.at[1], "1e-4");
    assert_string_equal(cairn_config_json(&test->arena, cairn_config_get(root, "oven.owner")), "\"1.10\"");
}

TEST(an_unknown_key_gets_the_closest_option) {
    expect_error(test, bind_kiln(test, "shevles: 1"),
                 "test.yaml:4: oven.shevles is not an option of kiln\n"
                 "  did you mean oven.shelves? (integer, 1 to 1000000: shelves inside)");
    expect_error(test, bind_kiln(test, "colour: red"), "`run list oven kiln` shows the options");
}

TEST(unsuitable_values_are_refused) {
    static const char *const cases[][2] = {
        {"shelves: 0", "test.yaml:4: oven.shelves cannot be 0\n  expected integer, 1 to 1000000: shelves inside"},
        {"shelves: 1.5", "oven.shelves cannot be 1.5"},
        {"shelves: true", "oven.shelves cannot be true"},
        {"shelves: '3'", "oven.shelves cannot be \"3\""},
        {"shelves: null", "oven.shelves cannot be null"},
        {"heat: .nan", "oven.heat cannot be NaN\n  expected number, at least 0"},
        {"lit: 1", "true or false"},
        {"shape: sound", "expected square|round: floor plan"},
        {"shape: rond", "did you mean round? (square|round: floor plan)"},
        {"owner: [a]", "text, or null"},
        {"size: [1]", "list of 2 integers, 1 to 9"},
        {"size: [1, 10]", "oven.size.1 cannot be 10"},
        {"wares: cups", "list of up to 64 texts"},
        {"heat: '??\?'", "oven.heat needs a value"},
        {"lit: false, hours: 1", "oven.hours needs oven.lit"},
    };
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        expect_error(test, bind_kiln(test, cases[i][0]), cases[i][1]);
    expect_error(test, bind_kiln(test, format(test, "wares: [%s]", repeat(test, "a,", 65))), "list of up to 64");
    expect_error(test, bind_text(test, "oven: {_target_: kiln}"),
                 "oven.site needs a value\n  give it as oven.site=...");
}

TEST(the_target_must_name_a_member) {
    expect_error(test, bind_text(test, "oven: {_target_: klin}"),
                 "test.yaml:1: oven._target_: there is no oven klin\n  did you mean kiln?");
    expect_error(test, bind_text(test, "oven: {lit: true}"), "oven._target_ must name the oven");
    expect_error(test, bind_text(test, "{}"), "oven._target_ must name the oven");
    expect_error(test, bind_text(test, "oven: kiln"), "oven must be a map of options");
}

TEST(a_plain_table_has_no_target) {
    kiln_config config;
    expect_error(
        test, cairn_bind(&test->arena, parse(test, "oven: {_target_: kiln}"), "oven", options, &config, &test->error),
        "oven._target_ is not an option of oven");
}

TEST(presets_read_as_values) {
    cairn_config *presets = parse(test, "[]");
    for (const cairn_option *option = options; option->name; option++)
        cairn_config_append(&test->arena, presets, cairn_option_preset(&test->arena, option));
    expect_json(test, presets, "[true,4,null,0.5,'square','??\?',null,[2,3],[0.25,0.75],[],[[1],[2]]]");
}

typedef struct {
    struct flue_config {
        const cairn_component *kind;
        int bricks, blades;
    } flue;
} hearth_config;

static const cairn_option stack_options[] = {CAIRN_INT(struct flue_config, bricks, 40, 1, 99, "its height"), {0}};
static const cairn_option fan_options[] = {CAIRN_INT(struct flue_config, blades, 3, 1, 9, "around the hub"), {0}};
static const cairn_component stack = {"stack", .options = stack_options}, fan = {"fan", .options = fan_options};
static const cairn_registry flues = {"oven/flue", (const cairn_component *const[]){&stack, &fan, NULL}};
static const cairn_option hearth_options[] = {CAIRN_PART(hearth_config, flue, &flues, "what draws the smoke"), {0}};

static bool bind_hearth(cairn_test *test, const char *text, hearth_config *config) {
    return cairn_bind(&test->arena, parse(test, text), "oven", hearth_options, config, &test->error);
}

TEST(a_part_has_the_options_of_its_kind) {
    hearth_config config;
    expect_ok(test, bind_hearth(test, "oven: {}", &config));
    expect(config.flue.kind == &stack && config.flue.bricks == 40);
    expect_ok(test, bind_hearth(test, "oven: {flue: {bricks: 7}}", &config));
    expect(config.flue.kind == &stack && config.flue.bricks == 7);
    expect_ok(test, bind_hearth(test, "oven: {flue: {_target_: Fan}}", &config));
    expect(config.flue.kind == &fan && config.flue.blades == 3 && !config.flue.bricks);
    expect_error(test, bind_hearth(test, "oven: {flue: {_target_: fan, bricks: 7}}", &config),
                 "oven.flue.bricks is not an option of fan");
    expect_error(test, bind_hearth(test, "oven: {flue: {brick: 7}}", &config), "did you mean oven.flue.bricks?");
    expect_error(test, bind_hearth(test, "oven: {flue: {_target_: pipe}}", &config), "the choices are stack, fan");
    expect_error(test, bind_hearth(test, "oven: {flue: fan}", &config), "chosen with oven/flue=NAME");
    expect_json(test, cairn_option_preset(&test->arena, hearth_options), "{'_target_':'stack','bricks':40}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(absent_options_take_their_presets),
        TEST_CASE(every_type_is_filled),
        TEST_CASE(rows_are_stored_one_after_the_other_and_must_be_equally_long),
        TEST_CASE(a_number_given_for_text_keeps_its_spelling),
        TEST_CASE(an_unknown_key_gets_the_closest_option),
        TEST_CASE(unsuitable_values_are_refused),
        TEST_CASE(the_target_must_name_a_member),
        TEST_CASE(a_plain_table_has_no_target),
        TEST_CASE(presets_read_as_values),
        TEST_CASE(a_part_has_the_options_of_its_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
