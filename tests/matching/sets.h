/* Photos to test with, and the matching datasets opened as a config would open them. */
#pragma once

#include "tests/support/test.h"

#include "datasets/matching/features.h"
#include "formats/image.h"
#include "runner/config/bind.h"
#include "runner/config/yaml.h"

#include <libgen.h>

/* Noise that is smooth over about `grain` pixels. */
static inline cairn_grey draw_texture(cairn_test *test, int width, int height, int grain, uint64_t seed) {
    cairn_grey coarse = cairn_grey_create(width / grain, height / grain, &test->arena);
    cairn_grey image = cairn_grey_create(width, height, &test->arena);
    cairn_random random = cairn_random_named(seed, "texture");
    for (size_t i = 0; i < cairn_grey_bytes(&coarse); i++)
        coarse.pixels[i] = (uint8_t)cairn_random_below(&random, 256);
    cairn_grey_resample(&coarse, (cairn_grey_part){0, 0, coarse.width, coarse.height}, &image);
    return image;
}

static inline void write_photo(cairn_test *test, const char *name, cairn_grey image) {
    cairn_array array = {.dtype = CAIRN_U8, .shape = CAIRN_SHAPE(image.height, image.width), .data = image.pixels};
    expect_ok(test, cairn_make_folders(dirname((char *)test_path(test, name)), &test->error) &&
                        cairn_png_write(test_path(test, name), &array, &test->error));
}

/* `options` is YAML, with @ for the test's folder. */
static inline cairn_source *open_set(cairn_test *test, const char *name, const char *options, cairn_split split) {
    const char *text = cairn_arena_printf(&test->arena, "dataset: {_target_: %s, %s}", name, options);
    for (const char *at; (at = strchr(text, '@'));)
        text = cairn_arena_printf(&test->arena, "%.*s%s%s", (int)(at - text), text, test->folder, at + 1);
    cairn_config *node = cairn_config_load(&test->arena, test_write(test, "set.yaml", text), &test->error);
    expect_ok(test, node);
    cairn_bound bound;
    if (!cairn_bind_component(&test->arena, node, "dataset", &cairn_datasets, &bound, &test->error))
        return NULL;
    cairn_dataset_request request = {
        .config = bound.config, .task = &cairn_task_matching, .split = split, .key = "dataset"};
    return cairn_dataset_open((const cairn_dataset *)bound.component, &request, &test->arena, &test->error);
}

static inline cairn_fields read_sample(cairn_test *test, const cairn_source *source, int64_t index, uint64_t seed) {
    cairn_fields sample = {0};
    expect_ok(test, source && source->read(source, index, cairn_random_named(seed, "sample"), &test->arena, &sample,
                                           &test->error));
    return sample;
}

static inline bool same_samples(const cairn_fields *a, const cairn_fields *b) {
    bool same = cairn_fields_alike(a, b);
    for (int i = 0; same && i < a->count; i++)
        same = !memcmp(a->at[i].data, b->at[i].data, cairn_array_bytes(&a->at[i]));
    return same;
}
