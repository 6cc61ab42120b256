#include "tests/config/configs.h"

static const char *const tree[][2] = {
    {"train", "defaults: [_self_, engine: steam, crew: null, {optional tuned: '${engine}'}, trip: null]\nspeed: 1"},
    {"engine/steam", "defaults: [fuel: coal]\n_target_: steam"},
    {"engine/diesel", "_target_: diesel\npower: ${speed}"},
    {"engine/fuel/coal", "heat: 3"},
    {"engine/fuel/wood", "heat: 2"},
    {"tuned/diesel", "# @package _global_\nspeed: 9\nengine: {turbo: true}"},
    {"crew/day", "size: 2\nlamp: false"},
    {"crew/night", "size: 1"},
    {"trip/fast", "# @package _global_\ndefaults: [override /engine: diesel]\nspeed: 20"},
};

static void write_config(cairn_test *test, const char *name, const char *text) {
    test_write(test, format(test, "tree/%s.yaml", name), text);
}

static cairn_config_source write_tree(cairn_test *test) {
    for (int i = 0; i < CAIRN_COUNT(tree); i++)
        write_config(test, tree[i][0], tree[i][1]);
    return (cairn_config_source){.path = test_path(test, "tree")};
}

static cairn_config *compose_from(cairn_test *test, cairn_config_source source, cairn_names overrides) {
    cairn_composition job;
    bool ok = cairn_compose(&test->arena, &source, overrides, &job, &test->error) &&
              cairn_composition_resolve(&test->arena, &job, &test->error);
    return ok ? job.root : NULL;
}

static cairn_config *compose(cairn_test *test, cairn_names overrides) {
    return compose_from(test, write_tree(test), overrides);
}

/* With `text` as the primary config. */
static cairn_config *compose_text(cairn_test *test, const char *text, cairn_names overrides) {
    cairn_config_source source = write_tree(test);
    source.name = "other";
    write_config(test, source.name, text);
    return compose_from(test, source, overrides);
}

static cairn_config *recompose(cairn_test *test, cairn_config_source source, const cairn_config *saved,
                               cairn_names overrides) {
    cairn_composition job;
    bool ok = saved && cairn_recompose(&test->arena, &source, saved, overrides, &job, &test->error) &&
              cairn_composition_resolve(&test->arena, &job, &test->error);
    return ok ? job.root : NULL;
}

TEST(groups_are_chosen_before_values_are_edited) {
    expect_json(test, compose(test, NO_WORDS), "{'speed':1,'engine':{'fuel':{'heat':3},'_target_':'steam'}}");
    expect_json(test, compose(test, WORDS("engine.turbo=false", "engine=diesel")),
                "{'speed':9,'engine':{'_target_':'diesel','power':9,'turbo':false}}");
    expect_json(test, cairn_config_get(compose(test, WORDS("engine/fuel=wood")), "engine.fuel"), "{'heat':2}");
    expect_json(test, cairn_config_get(compose(test, WORDS("~engine/fuel")), "engine"), "{'_target_':'steam'}");
    expect_json(test, cairn_config_get(compose(test, WORDS("crew=[day,night]")), "crew"), "{'size':1,'lamp':false}");
}

TEST(the_command_line_beats_a_recipe_which_beats_the_defaults) {
    expect_json(test, compose(test, WORDS("trip=fast")),
                "{'speed':20,'engine':{'_target_':'diesel','power':20,'turbo':true}}");
    expect_json(test, cairn_config_get(compose(test, WORDS("trip=fast", "engine=steam")), "engine._target_"),
                "'steam'");
}

TEST(self_comes_last_unless_it_is_listed) {
    expect_json(test, compose_text(test, "defaults: [crew: night]\ncrew: {size: 5}", NO_WORDS), "{'crew':{'size':5}}");
    expect_json(test, compose_text(test, "defaults: [_self_, crew: night]\ncrew: {size: 5}", NO_WORDS),
                "{'crew':{'size':1}}");
    expect_json(test, compose_text(test, "crew: {size: 5}", WORDS("+crew=night")), "{'crew':{'size':1}}");
}

TEST(packages_move_a_config_and_rename_its_entry) {
    const char *text = "defaults: [engine@front: steam, crew/night@_here_]";
    expect_json(test, compose_text(test, text, WORDS("engine/fuel@front.fuel=wood")),
                "{'front':{'fuel':{'heat':2},'_target_':'steam'},'size':1}");
    expect_error(test, compose_text(test, text, WORDS("engine=diesel")), "did you mean engine@front?");
}

TEST(merging_skips_missing_values_and_starts_from_a_link) {
    write_config(test, "base", "a: 1\nb: {x: 1}\nc: ${b}\nd: [1, 2]");
    expect_json(test, compose_text(test, "defaults: [base]\na: ???\nc: {y: 2}\nd: [3]", NO_WORDS),
                "{'a':1,'b':{'x':1},'c':{'x':1,'y':2},'d':[3]}");
    expect_error(test, compose_text(test, "defaults: [base]\nd: {x: 1}", NO_WORDS), "other.yaml:2: d is a list");
}

TEST(windows_files_give_the_same_config) {
    write_config(test, "crew/windows", "\xEF\xBB\xBF# @package staff\r\nnote: |\r\n  a\r\nsize: 4\r\n");
    expect_json(test, cairn_config_get(compose(test, WORDS("crew=windows")), "staff"), "{'note':'a\\n','size':4}");
}

TEST(the_hydra_node_is_read_but_not_kept) {
    const char *text =
        "defaults: [crew: night, override hydra/job_logging: none]\nhydra: {run: {dir: 'out/${crew.size}'}}\n"
        "label: ${hydra:runtime.choices.crew} ${hydra:run.dir} ${hydra:job.chdir}";
    expect_json(test, compose_text(test, text, WORDS("hydra.job.chdir=true")),
                "{'crew':{'size':1},'label':'night out/1 True'}");
}

TEST(further_folders_are_searched_in_order) {
    test_write(test, "mine/crew/night.yaml", "size: 100");
    test_write(test, "mine/crew/robot.yaml", "size: 0");
    cairn_config_source source = write_tree(test);
    const char *listed = format(test, "hydra.searchpath=['file://%s']", test_path(test, "mine"));
    expect_json(test, cairn_config_get(compose_from(test, source, WORDS("crew=robot", listed)), "crew.size"), "0");
    source.dir = test_path(test, "mine");
    expect_json(test, cairn_config_get(compose_from(test, source, WORDS("crew=robot")), "crew.size"), "0");
    expect_json(test, cairn_config_get(compose_from(test, source, WORDS("crew=night")), "crew.size"), "1");

    cairn_search_path search;
    expect_ok(test, cairn_search_open(&test->arena, &source, &search, &test->error));
    cairn_names groups = cairn_search_groups(&test->arena, &search),
                crews = cairn_search_options(&test->arena, &search, "crew");
    assert_string_equal(cairn_text_join(&test->arena, groups.at, groups.count, " "),
                        "crew engine engine/fuel trip tuned");
    assert_string_equal(cairn_text_join(&test->arena, crews.at, crews.count, " "), "day night robot");
    source.dir = test_path(test, "absent");
    expect_error(test, compose_from(test, source, NO_WORDS), "no such folder");
}

TEST(mistakes_get_a_place_and_a_suggestion) {
    expect_error(test, compose(test, WORDS("engine=deisel")),
                 "argument engine=deisel: there is no config engine/deisel\n  did you mean engine=diesel?");
    expect_error(test, compose(test, WORDS("engine=Diesel")), "did you mean engine=diesel?");
    expect_error(test, compose(test, WORDS("engin=diesel")), "did you mean engine?");
    expect_error(test, compose(test, WORDS("trpi=fast")), "did you mean the group trip?");
    expect_error(test, compose(test, WORDS("engine/feul=wood")), "did you mean the group engine/fuel?");
    expect_error(test, compose(test, WORDS("~engine")), "train.yaml:1: cannot resolve defaults");
    expect_error(test, compose(test, WORDS("+crew=day")), "the defaults have crew more than once");
    expect_error(test, compose(test, WORDS("crew=null")), "~crew leaves the group out");
    expect_error(test, compose_text(test, "{}", WORDS("crew=day")), "+crew=OPTION adds one");
    expect_error(test, compose_text(test, "defaults:\n  - crew: ???", NO_WORDS),
                 "other.yaml:2: the group crew needs a choice");
    expect_error(test, compose_text(test, "defaults: [override crew: day, engine: steam]", NO_WORDS),
                 "overrides go last");
}

TEST(runaway_includes_are_refused) {
    write_config(test, "back", "defaults: [other]");
    expect_error(test, compose_text(test, "defaults: [back]", NO_WORDS), "form a cycle");
    for (int i = 0; i < 70; i++) {
        write_config(test, format(test, "deep%d", i), format(test, "defaults: [deep%d]", i + 1));
        write_config(test, format(test, "wide%d", i),
                     i < 30 ? format(test, "defaults: [wide%d, wide%d]", i + 1, i + 1) : "");
    }
    expect_error(test, compose_text(test, "defaults: [deep0]", NO_WORDS), "limit of 64 levels");
    expect_error(test, compose_text(test, "defaults: [wide0]", NO_WORDS), "limit of 4096 entries");
    expect_error(test, compose_text(test, format(test, "# @package %sa", repeat(test, "a.", 300)), NO_WORDS),
                 "limit of 512 bytes");
}

TEST(a_choice_replaces_one_node_of_a_saved_config) {
    const cairn_config *saved = compose(test, WORDS("speed=4"));
    expect_json(test, recompose(test, write_tree(test), saved, WORDS("engine=diesel")),
                "{'speed':4,'engine':{'_target_':'diesel','power':4,'turbo':true}}");
    expect_json(test, recompose(test, write_tree(test), saved, WORDS("engine/fuel=wood", "speed=5")),
                "{'speed':5,'engine':{'fuel':{'heat':2},'_target_':'steam'}}");
    expect_error(test, recompose(test, write_tree(test), saved, WORDS("trip=fast")),
                 "replaces one node, but trip has none");
}

TEST(a_saved_config_takes_values_without_its_tree) {
    const cairn_config *saved = compose(test, NO_WORDS);
    cairn_config_source empty = {.path = test->folder};
    expect_json(test, recompose(test, empty, saved, WORDS("speed=2", "~engine.fuel", "+a=1")),
                "{'speed':2,'engine':{'_target_':'steam'},'a':1}");
    expect_error(test, recompose(test, empty, saved, WORDS("engine=diesel")),
                 "choosing another engine needs the folder");
}

TEST(shipped_names_ignore_letter_case) {
    cairn_config_source shipped = {0};
    cairn_composition job;
    expect_ok(test,
              cairn_compose(&test->arena, &shipped, WORDS("model=RAFTStereo", "optimizer=AdamW"), &job, &test->error));
    assert_string_equal(cairn_composition_choice(&job, "optimizer"), "adamw");
    expect_ok(test, cairn_composition_resolve(&test->arena, &job, &test->error));
    expect(cairn_config_equal(job.root, compose_from(test, shipped, NO_WORDS)));
}

TEST(a_saved_run_gets_the_values_tuned_for_its_model) {
    cairn_config_source shipped = {0};
    const cairn_config *saved = compose_from(test, shipped, WORDS("optimizer=sgd", "dataset=hdf5"));
    const cairn_config *fresh = compose_from(test, shipped, NO_WORDS);
    cairn_config *changed = recompose(test, shipped, saved, WORDS("optimizer=adamw", "dataset=synthetic_stereo"));
    expect_ok(test, fresh && changed);
    for (int i = 0; i < changed->items.count; i++) {
        const char *key = changed->items.at[i]->place.key;
        bool chosen = !strcmp(key, "optimizer") || !strcmp(key, "dataset");
        expect_that(cairn_config_equal(changed->items.at[i], cairn_config_child(chosen ? fresh : saved, key)), "%s",
                    key);
    }
}

TEST(a_choice_may_be_repeated_where_hydra_allows_it) {
    write_config(test, "crew/both", "defaults: [day, night]");
    expect_json(test, compose_text(test, "defaults: [crew: both]", WORDS("+crew=both")),
                "{'crew':{'size':1,'lamp':false}}");
    expect_json(test, compose_text(test, "defaults: [crew: null, crew: null]", NO_WORDS), "{}");
    expect_error(test, compose_text(test, "defaults: [crew: day]", WORDS("+crew=day")),
                 "argument +crew=day: the defaults have crew more than once");
}

TEST(here_is_a_plain_name_in_a_header) {
    write_config(test, "crew/here", "# @package _here_\nsize: 3");
    expect_json(test, compose_text(test, "defaults: [crew: here]", NO_WORDS), "{'_here_':{'size':3}}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(groups_are_chosen_before_values_are_edited),
        TEST_CASE(the_command_line_beats_a_recipe_which_beats_the_defaults),
        TEST_CASE(self_comes_last_unless_it_is_listed),
        TEST_CASE(packages_move_a_config_and_rename_its_entry),
        TEST_CASE(merging_skips_missing_values_and_starts_from_a_link),
        TEST_CASE(windows_files_give_the_same_config),
        TEST_CASE(the_hydra_node_is_read_but_not_kept),
        TEST_CASE(further_folders_are_searched_in_order),
        TEST_CASE(mistakes_get_a_place_and_a_suggestion),
        TEST_CASE(runaway_includes_are_refused),
        TEST_CASE(a_choice_replaces_one_node_of_a_saved_config),
        TEST_CASE(a_saved_config_takes_values_without_its_tree),
        TEST_CASE(shipped_names_ignore_letter_case),
        TEST_CASE(a_saved_run_gets_the_values_tuned_for_its_model),
        TEST_CASE(a_choice_may_be_repeated_where_hydra_allows_it),
        TEST_CASE(here_is_a_plain_name_in_a_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
