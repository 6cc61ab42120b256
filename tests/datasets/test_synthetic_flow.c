#include "tests/support/test.h"

#include "datasets/dataset.h"
#include "tasks/flow/flow.h"

enum { MAX_MOTION = 32 }; /* the default */

static cairn_source *open_scenes(cairn_test *test) {
    const cairn_component *component = cairn_registry_find(&cairn_datasets, "synthetic_flow");
    void *config = cairn_arena_alloc(&test->arena, component->config_size);
    cairn_options_preset(component->options, config);
    cairn_dataset_request request = {
        .config = config, .task = &cairn_task_flow, .split = CAIRN_SPLIT_VAL, .key = "dataset"};
    cairn_source *source = cairn_dataset_open((const cairn_dataset *)component, &request, &test->arena, &test->error);
    expect_ok(test, source);
    return source;
}

static double second_frame_at(cairn_flow pair, double x, double y, int channel) {
    double value = 0;
    for (int corner = 0; corner < 4; corner++) {
        int column = (int)x + corner % 2, row = (int)y + corner / 2;
        value += (1 - fabs(x - column)) * (1 - fabs(y - row)) * pair.image2[3 * (row * pair.width + column) + channel];
    }
    return value;
}

/* Of the pixels that stay in the frame, the share that the flow, plus an offset, leads to their own colour. */
static double agreement(cairn_flow pair, double across, double down) {
    double inside = 0, agreeing = 0;
    for (int64_t i = 0; i < (int64_t)pair.height * pair.width; i++) {
        int64_t row = i / pair.width, column = i % pair.width;
        double x = (double)column + pair.flow[2 * i] + across, y = (double)row + pair.flow[2 * i + 1] + down, error = 0;
        if (x < 0 || y < 0 || x >= pair.width - 1 || y >= pair.height - 1)
            continue;
        for (int c = 0; c < 3; c++)
            error += fabs(second_frame_at(pair, x, y, c) - pair.image1[3 * i + c]);
        inside++;
        agreeing += error < 3;
    }
    return agreeing / inside;
}

TEST(synthetic_flow_warps_the_second_frame_onto_the_first) {
    cairn_source *source = open_scenes(test);
    double exact = 0, off = 0, longest = 0;
    for (int index = 0; index < source->count; index++) {
        cairn_fields sample = {0};
        expect_ok(test, source->read(source, index, (cairn_random){0}, &test->arena, &sample, &test->error));
        cairn_flow pair = cairn_flow_view(&sample);
        exact += agreement(pair, 0, 0) / (double)source->count;
        off += fmax(agreement(pair, 1, 0), agreement(pair, 0, 1)) / (double)source->count;
        for (int64_t i = 0; i < (int64_t)pair.height * pair.width; i++) {
            expect(pair.valid[i] == 1);
            longest = fmax(longest, hypotf(pair.flow[2 * i], pair.flow[2 * i + 1]));
        }
    }
    expect(longest <= MAX_MOTION && longest > 0.9 * MAX_MOTION);
    /* The rest is hidden in the second frame, or lies on an outline. */
    expect_that(exact > 0.8 && off < 0.25, "%g of the pixels agree, and %g when off by a pixel", exact, off);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(synthetic_flow_warps_the_second_frame_onto_the_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
