/* Holds the shipped configs/ tree to the option tables. */
#include "tests/support/test.h"

#include "runner/config/bind.h"
#include "runner/config/yaml.h"
#include "runner/experiment/experiment.h"

static const cairn_registry *const registries[] = {&cairn_models, &cairn_datasets, &cairn_optimizers,
                                                   &cairn_schedulers};

static const char *shipped(cairn_test *test, const char *name) {
    return cairn_arena_printf(&test->arena, "%s/configs/%s", CAIRN_TEST_SOURCE_DIR, name);
}

static int files_in(cairn_test *test, const char *group) {
    cairn_names names;
    expect_ok(test, cairn_list_folder(&test->arena, shipped(test, group), &names, &test->error));
    int count = 0;
    for (int i = 0; i < names.count; i++)
        count += strstr(names.at[i], ".yaml") != NULL;
    return count;
}

#define bind(test, ...)                                                                                                \
    bind_all(test, (cairn_names){.at = (const char *[]){__VA_ARGS__},                                                  \
                                 .count = CAIRN_COUNT(((const char *[]){__VA_ARGS__}))})

static cairn_experiment bind_all(cairn_test *test, cairn_names overrides) {
    cairn_composition composition;
    cairn_experiment experiment;
    expect_ok(test, cairn_compose(&test->arena, &(cairn_config_source){0}, overrides, &composition, &test->error) &&
                        cairn_experiment_bind(&test->arena, &composition, &experiment, &test->error));
    return experiment;
}

static void expect_defaults_in(cairn_test *test, const cairn_config *node, const char *path,
                               const cairn_option *options, bool has_target) {
    int count = has_target;
    for (const cairn_option *option = options; option && option->name; option++) {
        if (option->kinds || option->slot) /* a part has files of its own */
            continue;
        const cairn_config *value = cairn_config_child(node, option->name);
        expect_that(value && cairn_config_equal(value, cairn_option_preset(&test->arena, option)),
                    "%s must list %s with its default", path, option->name);
        count++;
    }
    expect_that(node->items.count == count, "%s has a key that is no option", path);
}

static void expect_every_default(cairn_test *test, const char *group, const char *name, const cairn_option *options,
                                 bool has_target) {
    const char *path = shipped(test, cairn_arena_printf(&test->arena, "%s/%s.yaml", group, name));
    const cairn_config *node = cairn_config_load(&test->arena, path, &test->error);
    expect_ok(test, node);
    if (cairn_config_child(node, group)) /* the file's package is _global_ */
        node = cairn_config_child(node, group);
    expect_defaults_in(test, node, path, options, has_target);
}

/* Its values may be tied to others, so the file is composed with its model's. */
static void expect_part_defaults(cairn_test *test, const char *model, const cairn_option *part) {
    for (const cairn_component *const *kind = part->kinds->members; *kind; kind++) {
        const char *choice = cairn_arena_printf(&test->arena, "%s=%s", part->kinds->group, (*kind)->name);
        cairn_experiment experiment =
            bind(test, cairn_arena_printf(&test->arena, "model=%s", model), choice, "dataset=hdf5");
        expect_defaults_in(test, cairn_config_child(cairn_config_child(experiment.root, "model"), part->name), choice,
                           (*kind)->options, true);
    }
}

TEST(every_path_to_data_is_saved_so_that_it_holds_in_any_folder) {
    cairn_experiment experiment = bind(test, "model=cosypose", "dataset=bop", "dataset.root=a", "dataset.backgrounds=b",
                                       "dataset.estimates=c.csv");
    static const char *const keys[] = {"dataset.root", "dataset.backgrounds", "dataset.estimates"};
    for (int i = 0; i < CAIRN_COUNT(keys); i++)
        expect_that(*cairn_config_get(experiment.root, keys[i])->text == '/', "%s is relative", keys[i]);
}

static void expect_slot_defaults(cairn_test *test, const cairn_option *slot) {
    for (const cairn_component *const *part = slot->slot->members; *part; part++) {
        const char *path =
            shipped(test, cairn_arena_printf(&test->arena, "%s/%s.yaml", slot->slot->group, (*part)->name));
        const cairn_config *node = cairn_config_load(&test->arena, path, &test->error);
        expect_ok(test, node);
        assert_string_equal(cairn_config_child(node, slot->name)->text, (*part)->name);
        expect_defaults_in(test, node, path, (*part)->options, true);
    }
}

TEST(each_part_of_a_model_has_a_file_with_every_option_at_its_default) {
    for (const cairn_component *const *model = cairn_models.members; *model; model++)
        for (const cairn_option *option = (*model)->options; option->name; option++)
            if (option->kinds)
                expect_part_defaults(test, (*model)->name, option);
            else if (option->slot)
                expect_slot_defaults(test, option);
}

TEST(each_component_has_a_file_with_every_option_at_its_default) {
    expect_every_default(test, "trainer", "default", cairn_trainer.options, false);
    expect_every_default(test, "dataloader", "default", cairn_dataloader.options, false);
    expect_every_default(test, "dist", "default", cairn_dist.options, false);
    for (int i = 0; i < CAIRN_COUNT(registries); i++) {
        int count = 0;
        for (const cairn_component *const *member = registries[i]->members; *member; member++, count++)
            expect_every_default(test, registries[i]->group, (*member)->name, (*member)->options, true);
        if (registries[i] != &cairn_models) /* whose variants are files alone */
            assert_int_equal(files_in(test, registries[i]->group), count);
    }
    for (const cairn_component *const *task = cairn_predict_options.members; *task; task++)
        expect_every_default(test, "predict", (*task)->name, (*task)->options, true);
}

TEST(every_model_binds_with_every_other_component) {
    for (const cairn_component *const *model = cairn_models.members; *model; model++)
        for (int i = 1; i < CAIRN_COUNT(registries); i++)
            for (const cairn_component *const *member = registries[i]->members; *member; member++) {
                const char *group = registries[i]->group;
                cairn_experiment experiment = bind(test, cairn_arena_printf(&test->arena, "model=%s", (*model)->name),
                                                   cairn_arena_printf(&test->arena, "%s=%s", group, (*member)->name));
                const cairn_config *node = cairn_config_child(experiment.root, group);
                assert_string_equal(cairn_config_child(node, "_target_")->text, (*member)->name);
            }
}

TEST(only_synthetic_data_gets_the_short_first_run) {
    cairn_experiment first = bind(test, "model=raftstereo", "trainer.seed=0");
    assert_string_equal(first.dataset->component.name, "synthetic_stereo");
    expect(first.trainer.steps < 1000);
    for (const cairn_component *const *member = cairn_datasets.members; *member; member++) {
        if (*member == &first.dataset->component)
            continue;
        cairn_experiment real =
            bind(test, "model=raftstereo", cairn_arena_printf(&test->arena, "dataset=%s", (*member)->name));
        expect(real.trainer.steps == 100000 && real.trainer.clip_grad_norm == 1);
        assert_int_equal(real.loader.batch_size, strcmp((*member)->name, "middlebury") ? 6 : 2);
        assert_int_equal(cairn_config_get(real.root, "model.train_iters")->integer, 16);
        assert_int_equal(cairn_config_get(real.root, "model.valid_iters")->integer, 32);
    }
}

TEST(another_optimizer_inherits_none_of_the_tuned_settings) {
    cairn_experiment tuned = bind(test, "model=raftstereo", "optimizer=adamw");
    expect(tuned.schedule.peak == 2e-4 && cairn_config_get(tuned.root, "optimizer.weight_decay")->real == 1e-5);
    cairn_experiment plain = bind(test, "model=raftstereo", "optimizer=sgd");
    expect(plain.schedule.peak == 1e-3 && cairn_config_get(plain.root, "optimizer.weight_decay")->real == 0);
}

TEST(the_best_is_the_lowest_or_highest_as_suits_the_metric) {
    static const char *const cases[][3] = {{"model=raftstereo", "trainer.monitor=null", "min"},
                                           {"model=superglue", "trainer.monitor=null", "max"},
                                           {"model=superglue", "trainer.monitor=loss", "min"},
                                           {"model=superglue", "trainer.monitor_mode=min", "min"}};
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        cairn_experiment experiment = bind(test, cases[i][0], cases[i][1]);
        assert_string_equal(cairn_monitor_modes[experiment.trainer.monitor_mode], cases[i][2]);
        assert_string_equal(cairn_config_get(experiment.root, "trainer.monitor_mode")->text, cases[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(every_path_to_data_is_saved_so_that_it_holds_in_any_folder),
        TEST_CASE(each_part_of_a_model_has_a_file_with_every_option_at_its_default),
        TEST_CASE(each_component_has_a_file_with_every_option_at_its_default),
        TEST_CASE(every_model_binds_with_every_other_component),
        TEST_CASE(only_synthetic_data_gets_the_short_first_run),
        TEST_CASE(another_optimizer_inherits_none_of_the_tuned_settings),
        TEST_CASE(the_best_is_the_lowest_or_highest_as_suits_the_metric),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
