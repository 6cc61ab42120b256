/* The back end that tests of ops, optimizers and models run on: the CPU, or with CAIRN_TEST_DEVICE=cuda the GPU. */
#pragma once

#include "tests/support/test.h"

#include "optim/optimizer.h"

cairn_backend *test_backend(void);

/* Copies between any two memories, and waits. */
void test_copy(void *to, const void *from, size_t bytes);

/* A copy in the test's arena of the back end's floats. */
float *test_download(cairn_test *test, const float *device, int64_t count);

/* Gives the back end the values as they now are on the host, and these gradients unless they are NULL. */
void test_send_params(cairn_test *test, cairn_params *params, const float *gradients);

typedef struct {
    double lr, max_norm;
    float loss, divisor; /* a divisor of 0 stands for 1 */
} test_step;

/* One whole step, after which the host's buffers are up to date. Returns the gradient's norm. */
double test_optimizer_step(cairn_test *test, cairn_optimizer *optimizer, const float *gradients, test_step step);
