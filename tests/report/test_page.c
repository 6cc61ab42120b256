/* `run report`, on logdirs that are written by hand. */
#include "formats/image.h"
#include "runner/config/text.h"
#include "tests/support/cli.h"

#include <resolv.h>
#include <stdlib.h>

static void write_run(cairn_test *test, const char *name, const char *config, const char *metrics) {
    test_write(test, cairn_arena_printf(&test->arena, "logs/%s/config.yaml", name), config);
    test_write(test, cairn_arena_printf(&test->arena, "logs/%s/overrides.yaml", name), "[]\n");
    test_write(test, cairn_arena_printf(&test->arena, "logs/%s/metrics.jsonl", name), metrics);
}

static void write_picture(cairn_test *test, const char *name, int64_t height, int64_t width) {
    cairn_array image = {.dtype = CAIRN_U8, .shape = CAIRN_SHAPE(height, width, 3)};
    image.data = memset(cairn_arena_alloc(&test->arena, cairn_array_bytes(&image)), 200, cairn_array_bytes(&image));
    expect_ok(test, cairn_png_write(test_write(test, name, ""), &image, &test->error));
}

/* What the page draws from, as far as a browser would take it. */
static const char *data_text(cairn_test *test) {
    assert_string_equal(cli_ok(test, "report").out, "report.html\n");
    const char *start = strchr(strstr(cli_read(test, "report.html"), "<script id=\"data\""), '>') + 1;
    return cairn_arena_printf(&test->arena, "%.*s", (int)strcspn(start, "<"), start);
}

/* The JSON at a path such as "runs/0/name". */
static const char *at(cairn_test *test, const char *text, const char *path) {
    cJSON *root = cJSON_Parse(text);
    const cJSON *node = root;
    char *rest = cairn_arena_printf(&test->arena, "%s", path);
    for (const char *key; (key = strsep(&rest, "/"));)
        node =
            cJSON_IsArray(node) ? cJSON_GetArrayItem(node, (int)strtol(key, NULL, 10)) : cJSON_GetObjectItem(node, key);
    char *json = cJSON_PrintUnformatted(node);
    const char *copy = cairn_arena_printf(&test->arena, "%s", json ? json : "absent");
    cJSON_free(json);
    cJSON_Delete(root);
    return copy;
}

#define expect_at(data, path, json) assert_string_equal(at(test, data, path), json)

TEST(it_has_the_differing_keys_and_a_curve_for_each_set) {
    write_run(test, "a", "lr: 0.1\nsame: 1\n",
              "{\"step\":1,\"split\":\"train\",\"loss\":4,\"forward_s\":1,\"peak_bytes\":9}\n"
              "{\"step\":1,\"split\":\"val\",\"dataset\":\"x\",\"samples\":2,\"auc@5\":0.5}\n"
              "{\"step\":1,\"split\":\"val\",\"dataset\":\"y\",\"samples\":2,\"auc@5\":0.25}\n"
              "{\"step\":2,\"split\":\"train\",\"loss\":null,\"skipped\":true,\"forward_s\":2,\"peak_bytes\":7}\n");
    write_run(test, "b", "lr: .nan\nsame: 1\n", "");
    const char *data = data_text(test);
    expect_at(data, "keys", "[\"lr\"]");
    expect_at(data, "runs/1/cells", "[\"NaN\"]");
    expect_at(data, "runs/1/curves", "[]");
    expect_at(data, "runs/0/curves/0/last", "[1,2]");
    expect_at(data, "runs/0/curves/0/metrics/loss/mean", "[4,null]");
    expect_at(data, "runs/0/curves/0/metrics/loss/bad", "[0,1]");
    expect_at(data, "runs/0/curves/0/metrics/skipped/count", "[0,1]");
    expect_at(data, "runs/0/curves/0/metrics/forward_s/overall/mean", "1.5");
    expect_at(data, "runs/0/curves/0/metrics/peak_bytes/overall/max", "9");
    expect_at(data, "runs/0/curves/2/set", "\"y\"");
    expect_at(data, "runs/0/curves/2/metrics/auc@5/mean", "[0.25]");
    expect_at(data, "runs/0/curves/2/metrics/samples", "absent");
}

TEST(a_long_run_is_thinned_but_keeps_its_spike_and_its_nan) {
    cairn_text lines = {0};
    for (int step = 1; step <= 8001; step++)
        cairn_text_add(&test->arena, &lines,
                       cairn_arena_printf(&test->arena, "{\"step\":%d,\"split\":\"train\",\"loss\":%s}\n", step,
                                          step == 20   ? "33"
                                          : step == 40 ? "null"
                                                       : "1"));
    write_run(test, "a", "lr: 1\n", cairn_text_take(&lines));
    const char *curve = at(test, data_text(test), "runs/0/curves/0");
    expect_at(curve, "first/1", "17");
    expect_at(curve, "last/1", "32");
    expect_at(curve, "metrics/loss/mean/1", "3");
    expect_at(curve, "metrics/loss/min/1", "1");
    expect_at(curve, "metrics/loss/max/1", "33");
    expect_at(curve, "metrics/loss/mean/2", "1");
    expect_at(curve, "metrics/loss/bad/2", "1");
    expect_at(curve, "last/500", "8001");
    expect_at(curve, "last/501", "absent");
}

TEST(a_live_runs_unfinished_files_are_passed_over_and_damage_is_told) {
    write_run(
        test, "a", "lr: 1\n",
        "{\"step\":1,\"split\":\"train\",\"loss\":4}\r\n\n[1]\n{\"st\n{\"step\":2,\"split\":\"train\",\"loss\":3");
    write_picture(test, "logs/a/pictures/step-00000001-one.png", 4, 4);
    test_write(test, "logs/a/pictures/.step-00000002-one.png.draft", "\x89PNG");
    test_write(test, "logs/a/pictures/step-00000001-two.png", "\x89PNG");
    const char *data = data_text(test);
    expect_at(data, "runs/0/curves/0/last", "[1]");
    expect_at(data, "runs/0/damaged", "2");
    expect_at(data, "runs/0/pictures/0/name", "\"one\"");
    expect_at(data, "runs/0/pictures/1", "absent");
    expect_contains(cli_ok(test, "report").err, "step-00000001-two.png");
}

TEST(pictures_are_shrunk_and_span_the_run) {
    write_run(test, "a", "lr: 1\n", "");
    for (int step = 0; step < 20; step++)
        write_picture(test, cairn_arena_printf(&test->arena, "logs/a/pictures/set/step-%08d-a-b.png", step), 20, 1800);
    const char *pictures = at(test, data_text(test), "runs/0/pictures");
    expect_at(pictures, "0/name", "\"set/a-b\"");
    expect_at(pictures, "0/step", "0");
    expect_at(pictures, "7/step", "19");
    expect_at(pictures, "8", "absent");

    const char *base64 = strchr(at(test, pictures, "0/src"), ',') + 1;
    unsigned char jpeg[4096];
    int size = b64_pton(cairn_arena_printf(&test->arena, "%.*s", (int)strlen(base64) - 1, base64), jpeg, sizeof jpeg);
    expect(size > 0);
    cairn_array image;
    expect_ok(test, cairn_image_read(test_write_bytes(test, "small.jpg", jpeg, (size_t)size), &test->arena, &image,
                                     &test->error));
    expect(cairn_shape_equal(image.shape, CAIRN_SHAPE(10, 900, 3)));
    expect_near(((const uint8_t *)image.data)[1000], 200, 1);
}

TEST(users_text_cannot_leave_the_data) {
    write_run(test, "<img src=x>", "note: '</script><!-- {{script}}'\n", "");
    write_run(test, "b", "note: plain\n", "");
    const char *data = data_text(test);
    expect_at(data, "runs/0/name", "\"<img src=x>\"");
    expect_at(data, "runs/0/cells", "[\"</script><!-- {{script}}\"]");
    expect(!strstr(cli_read(test, "report.html"), "<img src"));
}

TEST(it_replaces_only_a_page_of_its_own_or_one_that_is_named) {
    cli_refused(test, "there is no run under logs", "report");
    cli_refused(test, "nowhere is not a folder", "report nowhere");
    write_run(test, "a", "lr: 1\n", "");
    cli_refused(test, "ends in .html", "report -o logs/a/config.yaml");
    cli_refused(test, "logs is a folder", "report -o logs");
    test_write(test, "report.html", "<p>my thesis");
    cli_refused(test, "is not a report of Cairn's", "report");
    assert_string_equal(cli_read(test, "report.html"), "<p>my thesis");
    cli_ok(test, "report logs/a -o new/folder/a.HTML");
    expect_contains(cli_read(test, "new/folder/a.HTML"), "<!doctype html>");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(it_has_the_differing_keys_and_a_curve_for_each_set),
        TEST_CASE(a_long_run_is_thinned_but_keeps_its_spike_and_its_nan),
        TEST_CASE(a_live_runs_unfinished_files_are_passed_over_and_damage_is_told),
        TEST_CASE(pictures_are_shrunk_and_span_the_run),
        TEST_CASE(users_text_cannot_leave_the_data),
        TEST_CASE(it_replaces_only_a_page_of_its_own_or_one_that_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
