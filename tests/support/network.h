/* A registered model, run on the tests' back end. */
#pragma once

#include "tests/support/device.h"

#include "models/mode.h"
#include "models/network.h"

const cairn_model *test_model(const char *name);

/* In float32. Unless it is `initialised`, it can only be planned. */
cairn_network *test_network(cairn_test *test, const cairn_model *model, const void *config, bool initialised);

/* The outputs live in the test's arena. */
cairn_result network_run(cairn_test *test, cairn_network *network, cairn_mode mode, const cairn_fields *batch);

/* Of the last training run, as a flat buffer. A buffer's place holds a multiple of its change. */
const float *network_gradients(cairn_test *test, cairn_network *network);

const cairn_param *network_entry(cairn_network *network, const char *name);

/* The root mean square of an entry's values. */
double network_deviation(cairn_network *network, const char *name);

/* Moves the weights by `step` along their gradient, and compares the change in the loss with the gradient's length. */
void expect_loss_follows_gradient(cairn_test *test, cairn_network *network, const cairn_fields *batch, double step);

size_t test_workspace_bytes(cairn_test *test, const cairn_model *model, const void *config, cairn_mode mode,
                            const cairn_fields *batch);

/* Two lists of ops, each ending with NULL. */
typedef struct {
    const char *const *narrow, *const *wide;
} test_op_formats;

/* A bf16 training step has each of these ops, and only in 16 bits or only in float32. */
void expect_op_formats(cairn_test *test, const cairn_model *model, const void *config, const cairn_fields *batch,
                       test_op_formats ops);
