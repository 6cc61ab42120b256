/* Shorthands that the config tests share. Results are compared as JSON with ' in place of ". */
#pragma once

#include "runner/config/compose.h"
#include "runner/config/print.h"
#include "runner/config/text.h"
#include "runner/config/yaml.h"
#include "tests/support/test.h"

#define WORDS(...)                                                                                                     \
    ((cairn_names){.at = (const char *[]){__VA_ARGS__},                                                                \
                   .count = sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *)})
#define NO_WORDS ((cairn_names){0})

static inline cairn_config *parse(cairn_test *test, const char *text) {
    return cairn_config_parse(&test->arena, text, "test.yaml", &test->error);
}

/* The overrides applied to the config in `text`, or NULL. */
static inline cairn_config *edit(cairn_test *test, const char *text, cairn_names overrides, bool resolve) {
    const cairn_config *saved = parse(test, text);
    cairn_composition job;
    bool ok = saved &&
              cairn_recompose(&test->arena, &(cairn_config_source){.path = test->folder}, saved, overrides, &job,
                              &test->error) &&
              (!resolve || cairn_composition_resolve(&test->arena, &job, &test->error));
    return ok ? job.root : NULL;
}

static inline cairn_config *resolve(cairn_test *test, const char *text) {
    return edit(test, text, NO_WORDS, true);
}

static inline const char *repeat(cairn_test *test, const char *piece, int count) {
    cairn_text text = {0};
    while (count--)
        cairn_text_add(&test->arena, &text, piece);
    return cairn_text_take(&text);
}

#define format(test, ...) cairn_arena_printf(&(test)->arena, __VA_ARGS__)
#define expect_json(test, node, want) test_expect_json(test, node, want, __FILE__, __LINE__)

static inline void test_expect_json(cairn_test *test, const cairn_config *node, const char *want, const char *file,
                                    int line) {
    if (!node)
        test_fail_at(file, line, "expected %s, got no value: %s", want, test->error.message);
    char *got = format(test, "%s", cairn_config_json(&test->arena, node));
    for (char *quote = got; (quote = strchr(quote, '"'));)
        *quote = '\'';
    if (strcmp(got, want))
        test_fail_at(file, line, "expected %s, got %s", want, got);
}
