/* A graph to test ops on. Record everything first, then look at values and gradients. */
#pragma once

#include "tests/support/device.h"

#include "core/graph/plan.h"
#include "kernels/nn.h"

typedef struct {
    cairn_test *test;
    cairn_params params;
    cairn_graph *graph;
    cairn_fields batch;
} test_rig;

test_rig *rig_start(cairn_test *test);
void rig_end(test_rig *rig);

/* A weight with values in (-1, 1). */
#define rig_weight(rig, ...) rig_weight_of(rig, CAIRN_SHAPE(__VA_ARGS__))
nn_tensor *rig_weight_of(test_rig *rig, cairn_shape shape);

/* Inputs, which get no gradient: the given values, or random ones within a bound. */
nn_tensor *rig_input(test_rig *rig, cairn_shape shape, const float *values);
nn_tensor *rig_noise(test_rig *rig, cairn_shape shape, double bound);
#define rig_vector(rig, ...)                                                                                           \
    rig_input(rig, CAIRN_SHAPE(sizeof((float[]){__VA_ARGS__}) / sizeof(float)), (float[]){__VA_ARGS__})

/* The program that a network would run for y: fused and, given dy, with the backward pass. */
cairn_program rig_program(test_rig *rig, nn_tensor *y, nn_tensor *dy);
int count_ops(const cairn_program *program, const char *name);

/* Computes y over a workspace full of NaN: plainly with separate buffers, or fused with memory reused. */
const float *rig_run(test_rig *rig, nn_tensor *y, bool optimised);

/* Does both, which must agree. */
const float *rig_values(test_rig *rig, nn_tensor *y);

#define expect_values(rig, y, ...)                                                                                     \
    expect_array(rig, y, (float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}) / sizeof(float))
void expect_array(test_rig *rig, nn_tensor *y, const float *want, int64_t count);

/* The weights' gradients, as a flat buffer. */
const float *rig_gradients(test_rig *rig, nn_tensor *y, nn_tensor *dy, bool optimised);

/* For a random dy, the gradient of every weight, plain and fused, against central differences. */
void expect_gradients_match_differences(test_rig *rig, nn_tensor *y);
