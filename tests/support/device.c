#include "tests/support/device.h"

#include "kernels/device.h"

#include <stdlib.h>

static cairn_backend *backend;

static void close_backend(void) {
    cairn_backend_close(backend);
}

cairn_backend *test_backend(void) {
    if (backend)
        return backend;
    const char *name = getenv("CAIRN_TEST_DEVICE");
    expect_that(!name || !strcmp(name, "cpu") || !strcmp(name, "cuda"), "CAIRN_TEST_DEVICE must be cpu or cuda");
    cairn_error error = {0};
    backend = cairn_backend_open(name && !strcmp(name, "cuda") ? CAIRN_DEVICE_CUDA : CAIRN_DEVICE_CPU,
                                 (cairn_gpu_options){.deterministic = true, .capture = true}, &error);
    expect_that(backend, "%s", error.message);
    expect(!atexit(close_backend));
    return backend;
}

void test_copy(void *to, const void *from, size_t bytes) {
    cairn_error error = {0};
    if (to != from)
        test_backend()->copy(test_backend(), to, from, bytes);
    expect_that(test_backend()->wait(test_backend(), &error), "%s", error.message);
}

float *test_download(cairn_test *test, const float *device, int64_t count) {
    float *copy = CAIRN_NEW(&test->arena, float, count);
    test_copy(copy, device, (size_t)count * sizeof(float));
    return copy;
}

void test_send_params(cairn_test *test, cairn_params *params, const float *gradients) {
    expect_ok(test, cairn_params_place(params, gradients != NULL, &test->error));
    test_copy(params->device_values, params->values, cairn_params_bytes(params));
    if (gradients)
        test_copy(params->device_gradients, gradients, cairn_params_bytes(params));
}

double test_optimizer_step(cairn_test *test, cairn_optimizer *optimizer, const float *gradients, test_step step) {
    cairn_params *params = optimizer->params;
    test_send_params(test, params, gradients);
    float scalars[] = {step.loss, step.divisor ? step.divisor : 1};
    const float *placed = cairn_params_upload(params, scalars, sizeof scalars, &test->error);
    cairn_optimizer_step queued = {step.lr, step.max_norm, {placed, placed + 1, 1}};
    expect_ok(test, placed && cairn_optimizer_start(optimizer, queued, &test->error) &&
                        params->backend->wait(params->backend, &test->error) &&
                        cairn_optimizer_fetch(optimizer, &test->error));
    return cairn_optimizer_finish(optimizer);
}
