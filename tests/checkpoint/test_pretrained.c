/* Modules that start from files of their own. */
#include "tests/support/safetensors.h"

#include "runner/experiment/weights.h"

#define OWN "head:2=1 "
#define TRUNK "trunk.a:2=2 trunk.b:3=2 "

/* A head, and a trunk of two tensors. What is drawn is -1. */
typedef struct {
    cairn_pretrained trunk;
    float head, a, b;
    const char *note;
} model;

static model frozen(const char *path) {
    return (model){.trunk = {"trunk", "net", "model.trunk_path", path, "trunk.safetensors", "the publisher", true}};
}

static void declare(cairn_params *params, cairn_pretrained trunk) {
    cairn_init init = {CAIRN_INIT_CONSTANT, -1};
    cairn_params_add_pretrained(params, trunk);
    cairn_params_add(params, (cairn_param){"trunk.a", CAIRN_SHAPE(2), .init = init});
    cairn_params_add(params, (cairn_param){"head", CAIRN_SHAPE(2), .init = init});
    cairn_params_add(params, (cairn_param){"trunk.b", CAIRN_SHAPE(3), .init = init});
    cairn_params_settle(params);
}

static float first_value(const cairn_params *params, const char *name) {
    return params->values[cairn_params_find(params, name)->offset];
}

static bool load(cairn_test *test, model *m, const char *path, bool strict) {
    cairn_params params = {0};
    cairn_weights_report report;
    declare(&params, m->trunk);
    expect_ok(test, cairn_params_initialise_own(&params, 0, &test->error));
    bool ok =
        cairn_weights_load(&test->arena, path, (cairn_weights_rule){.strict = strict}, &params, &report, &test->error);
    expect(ok || test->error.status == CAIRN_REFUSED);
    *m = (model){m->trunk, first_value(&params, "head"), first_value(&params, "trunk.a"),
                 first_value(&params, "trunk.b"), cairn_weights_describe(&test->arena, path, &report)};
    cairn_params_free(&params);
    return ok;
}

/* Each tensor is "NAME:COUNT=VALUE ", with one digit for each number. */
static const char *write_file(cairn_test *test, const char *name, const char *tensors) {
    const char *entries = "'__metadata__':{}";
    float data[32];
    int used = 0;
    for (const char *colon; (colon = strchr(tensors, ':')); tensors = strchr(colon, ' ') + 1) {
        int count = colon[1] - '0';
        entries = cairn_arena_printf(&test->arena, "%s,'%.*s':{'dtype':'F32','shape':[%d],'data_offsets':[%d,%d]}",
                                     entries, (int)(colon - tensors), tensors, count, 4 * used, 4 * (used + count));
        while (count--)
            data[used++] = (float)(colon[3] - '0');
    }
    return test_write_safetensors(test, cairn_arena_printf(&test->arena, "%s.safetensors", name),
                                  cairn_arena_printf(&test->arena, "{%s}", entries), data, (size_t)used * sizeof *data);
}

static const char *published(cairn_test *test) {
    return write_file(test, "trunk", "module.net.a:2=7 net.b:3=7 net.classifier:1=9 network.a:1=9 head:2=9 ");
}

TEST(a_module_takes_its_own_keys_from_the_file_or_its_folder) {
    const char *paths[] = {published(test), test->folder};
    for (int i = 0; i < CAIRN_COUNT(paths); i++) {
        model m = frozen(paths[i]);
        expect_ok(test, load(test, &m, NULL, true));
        expect(m.a == 7 && m.b == 7 && m.head == -1);
        assert_string_equal(
            m.note, cairn_arena_printf(&test->arena, "loaded 2 tensors of trunk from %s, and left out 1 that it lacks",
                                       paths[0]));
    }
}

TEST(a_checkpoint_that_holds_all_of_it_needs_no_file) {
    model m = frozen(test_path(test, "gone.pth"));
    expect_ok(test, load(test, &m, write_file(test, "whole", OWN TRUNK), true));
    expect(m.a == 2 && m.b == 2 && m.head == 1);
}

TEST(a_module_never_mixes_two_files) {
    model m = frozen(published(test));
    expect_ok(test, load(test, &m, write_file(test, "part", OWN "trunk.a:2=2 "), true));
    expect(m.a == 7 && m.b == 7 && m.head == 1);
    const char *other_size = write_file(test, "other", OWN "trunk.a:2=2 trunk.b:4=2 ");
    expect_ok(test, load(test, &m, other_size, false));
    expect(m.a == 7 && m.b == 7);
    expect_error(test, load(test, &m, other_size, true), "trunk.b has shape 3");
}

TEST(a_frozen_module_without_all_of_its_weights_is_refused) {
    model m = frozen(NULL);
    expect_error(test, load(test, &m, NULL, true),
                 "trunk is frozen, but has no weights\n  get trunk.safetensors from the publisher\n"
                 "  then set model.trunk_path to");
    expect(m.a == 0); /* it was not drawn */
    const char *some = write_file(test, "some", OWN "trunk.a:2=2 ");
    expect_error(test, load(test, &m, some, false), "does not hold all of its weights");
    expect_error(test, load(test, &m, some, true), "get trunk.safetensors");
}

TEST(a_file_that_is_absent_or_of_another_model_is_named) {
    model m = frozen(test->folder);
    expect_error(test, load(test, &m, NULL, false), "model.trunk_path: there is no file");
    write_file(test, "trunk", "net.a:2=7 ");
    expect_error(test, load(test, &m, NULL, false), "not in the file: trunk.b");
    write_file(test, "trunk", "net.a:2=7 net.b:4=7 ");
    expect_error(test, load(test, &m, NULL, false), "trunk.b has shape 3");
}

TEST(a_module_that_learns_is_drawn_if_it_has_no_file) {
    model m = frozen(NULL);
    m.trunk.frozen = false;
    expect_ok(test, load(test, &m, NULL, true));
    expect(m.a == -1 && !*m.note);
    expect_error(test, load(test, &m, write_file(test, "head", OWN), true), "not in the file: trunk.a");
}

TEST(a_frozen_module_lies_beyond_the_gradients) {
    cairn_params params = {0};
    declare(&params, frozen(NULL).trunk);
    int64_t changing = (int64_t)(cairn_params_changing_bytes(&params) / sizeof(float));
    expect(cairn_params_find(&params, "head")->offset + 2 <= changing);
    expect(cairn_params_find(&params, "trunk.a")->offset >= changing && cairn_params_find(&params, "trunk.a")->frozen);
    cairn_params_free(&params);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_module_takes_its_own_keys_from_the_file_or_its_folder),
        TEST_CASE(a_checkpoint_that_holds_all_of_it_needs_no_file),
        TEST_CASE(a_module_never_mixes_two_files),
        TEST_CASE(a_frozen_module_without_all_of_its_weights_is_refused),
        TEST_CASE(a_file_that_is_absent_or_of_another_model_is_named),
        TEST_CASE(a_module_that_learns_is_drawn_if_it_has_no_file),
        TEST_CASE(a_frozen_module_lies_beyond_the_gradients),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
