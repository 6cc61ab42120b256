/* Datasets in the test's folder, chosen by overrides as on a command line. */
#pragma once

#include "formats/pfm.h"
#include "runner/experiment/experiment.h"
#include "tasks/stereo/stereo.h"
#include "tests/support/fixtures.h"

#include <png.h>
#include <unistd.h>

#define TEXT(...) cairn_arena_printf(&test->arena, __VA_ARGS__)

/* Paths in the overrides start at the test's folder. */
static inline bool try_bind(cairn_test *test, const char *overrides, cairn_experiment *experiment) {
    expect(!chdir(test->folder));
    cairn_names words = {0};
    for (char *rest = TEXT("%s", overrides); rest;)
        CAIRN_PUSH(&test->arena, &words, strsep(&rest, " "));
    cairn_composition composition;
    return cairn_compose(&test->arena, &(cairn_config_source){0}, words, &composition, &test->error) &&
           cairn_experiment_bind(&test->arena, &composition, experiment, &test->error);
}

static inline cairn_source *try_open(cairn_test *test, cairn_split split, const char *overrides) {
    cairn_experiment experiment;
    cairn_source *source =
        try_bind(test, overrides, &experiment) ? cairn_experiment_open(&experiment, split, &test->error) : NULL;
    expect(source || test->error.status == CAIRN_REFUSED);
    return source;
}

static inline cairn_source *open_split(cairn_test *test, cairn_split split, const char *overrides) {
    cairn_source *source = try_open(test, split, overrides);
    expect_ok(test, source);
    return source;
}

static inline cairn_source_list open_val_sets(cairn_test *test, const char *overrides) {
    cairn_experiment experiment;
    cairn_source_list sets;
    expect_ok(test,
              try_bind(test, overrides, &experiment) && cairn_experiment_open_val(&experiment, &sets, &test->error));
    return sets;
}

/* Each with a space after it. */
static inline const char *names_of(cairn_test *test, const cairn_source *source) {
    const char *names = "";
    for (int64_t i = 0; i < source->count; i++)
        names = TEXT("%s%s ", names, source->name(source, i, &test->arena));
    return names;
}

static inline bool try_read(cairn_test *test, const cairn_source *source, int64_t index, cairn_fields *sample) {
    return source->read(source, index, (cairn_random){0}, &test->arena, sample, &test->error);
}

static inline cairn_stereo read_pair(cairn_test *test, const cairn_source *source, int64_t index) {
    cairn_fields sample = {0};
    expect_ok(test, try_read(test, source, index, &sample));
    return cairn_stereo_view(&sample);
}

/* Two images of one row and two columns. Their blue is 0 and 1. */
static inline void write_views(cairn_test *test, const char *left, const char *right) {
    test_write_ramp(test, left, 1, 2, 0);
    test_write_ramp(test, right, 1, 2, 1);
}

static inline void write_pfm(cairn_test *test, const char *name, float first, float second) {
    cairn_array values = {"", CAIRN_F32, CAIRN_SHAPE(1, 2), (float[]){first, second}};
    expect_ok(test, cairn_pfm_write(test_write(test, name, ""), &values, &test->error));
}

static inline void write_row(cairn_test *test, const char *name, int bit_depth, int colour_type, const char *samples) {
    test_write_png(test, name, (test_png_format){1, 2, bit_depth, colour_type, false}, samples);
}

/* The source's first pair is such views with this truth, in which 0 stands for unknown. */
static inline void expect_pair(cairn_test *test, const cairn_source *source, float first, float second) {
    cairn_stereo pair = read_pair(test, source, 0);
    expect(pair.height == 1 && pair.width == 2 && pair.left[2] == 0 && pair.right[2] == 1);
    expect_that(pair.disparity[0] == first && pair.disparity[1] == second, "the disparity is %g and %g",
                pair.disparity[0], pair.disparity[1]);
    expect(pair.valid[0] == (first > 0) && pair.valid[1] == (second > 0));
}
