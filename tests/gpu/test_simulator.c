/* The simulator itself: that it notices the faults that it is there for. Each scene runs in a process of its own. */
#include "tests/support/test.h"

#include "kernels/math/loops.h"
#include "tests/gpu/simulator/builtins.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 64, BYTES = COUNT * sizeof(float) };

static cudaStream_t stream, side;
static cudaEvent_t event;
static float *device, *other, *pinned;

static void set_up(void) {
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    cudaMalloc((void **)&device, BYTES);
    cudaMalloc((void **)&other, BYTES);
    cudaMallocHost((void **)&pinned, BYTES);
}

/* What the scene printed, with "aborted" after it if it was. */
static const char *play(cairn_test *test, void (*scene)(void)) {
    const char *path = test_path(test, "output");
    fflush(NULL);
    pid_t child = fork();
    if (!child) {
        if (freopen(path, "w", stdout) && dup2(STDOUT_FILENO, STDERR_FILENO) >= 0) {
            set_up();
            scene();
        }
        fflush(stdout);
        _exit(0);
    }
    int status;
    expect(waitpid(child, &status, 0) == child);
    bool aborted = WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
    expect_that(aborted || !status, "status %d: %s", status, test_read(test, path));
    return cairn_arena_printf(&test->arena, "%s%s", test_read(test, path), aborted ? "aborted" : "");
}

static void expect_refused(cairn_test *test, void (*scene)(void), const char *reason) {
    expect_contains(play(test, scene), cairn_arena_printf(&test->arena, "%s\naborted", reason));
}

static void copy(void *to, const void *from, cudaStream_t on) {
    cudaMemcpyAsync(to, from, BYTES, cudaMemcpyDefault, on);
}

/* From pageable memory. */
static void fill(float *to, float value, cudaStream_t on) {
    float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = value;
    copy(to, values, on);
}

static void show(const float *values, int index) {
    copy(pinned, values, stream);
    cudaStreamSynchronize(stream);
    printf("%.9g ", isnan(pinned[index]) ? NAN : pinned[index]);
}

static void order(cudaStream_t first, cudaStream_t second) {
    cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event, 0);
}

/* Each thread adds one to its left neighbour's value. */
static void chain_kernel(cairn_launch launch) {
    float *values = launch.args.fill.out.data;
    values[threadIdx.x] = threadIdx.x ? values[threadIdx.x - 1] + 1 : 0;
}

static void chain(void *values, dim3 grid, unsigned threads) {
    cairn_launch launch = {CAIRN_LOOP_fill, .args.fill.out.data = values};
    cudaLaunchKernel(chain_kernel, grid, (dim3){threads, 1, 1}, (void *[]){&launch}, 0, stream);
}

#define SCENE(name, ...)                                                                                               \
    static void name(void) {                                                                                           \
        __VA_ARGS__;                                                                                                   \
    }

SCENE(in_order, fill(device, 1, side), order(side, stream), show(device, 0))
SCENE(no_event, fill(device, 1, side), show(device, 0))
SCENE(no_event_but_a_late_wait, fill(device, 1, side), copy(other, device, stream), cudaStreamSynchronize(side),
      show(other, 0))
SCENE(overwritten_too_early, fill(device, 1, stream), cudaStreamSynchronize(stream), copy(other, device, stream),
      fill(device, 2, side), order(side, stream), show(other, 0))
SCENE(no_wait, fill(device, 1, stream), copy(pinned, device, stream), printf("%d", pinned[0] == 1))
SCENE(pinned_reused, copy(device, pinned, stream), pinned[0] = 1, cudaStreamSynchronize(stream))
SCENE(dependent_threads, chain(device, (dim3){1, 1, 1}, COUNT), show(device, COUNT - 1))

TEST(a_missing_dependency_gives_a_wrong_result) {
    assert_string_equal(play(test, in_order), "1 ");
    assert_string_equal(play(test, no_event), "nan ");
    assert_string_equal(play(test, no_event_but_a_late_wait), "nan ");
    assert_string_equal(play(test, overwritten_too_early), "2 ");
    assert_string_equal(play(test, no_wait), "0");
    assert_string_equal(play(test, dependent_threads), "nan ");
    expect_refused(test, pinned_reused, "the host changed pinned memory before the copy from it was done");
}

static void launch_on_the_stack(void) {
    float values[COUNT];
    chain(values, (dim3){1, 1, 1}, 1);
    cudaStreamSynchronize(stream);
}

SCENE(host_reads_device, printf("%g", other[0]))
SCENE(copy_past_the_end, copy(device + 1, pinned, stream))
SCENE(write_past_the_end, chain(device, (dim3){1, 1, 1}, COUNT + 1), cudaStreamSynchronize(stream))
SCENE(write_into_the_slack, cudaMalloc((void **)&other, 4), chain(other + 1, (dim3){1, 1, 1}, 1), cudaFree(other))
SCENE(launch_on_freed, cudaFree(other), chain(other, (dim3){1, 1, 1}, 1), cudaStreamSynchronize(stream))
SCENE(freed_twice, cudaFree(other), cudaFree(other))
SCENE(too_much, printf("%s", cudaGetErrorString(cudaMalloc((void **)&other, 1ULL << 40))))
SCENE(leak, cudaFree(device), cudaFree(other), exit(0))

TEST(device_memory_is_bounded_and_not_the_hosts) {
    expect_refused(test, host_reads_device, "the host touched a device allocation");
    expect_refused(test, copy_past_the_end, "reaches outside its device allocation");
    expect_refused(test, write_past_the_end, "it lies outside its device allocation");
    expect_refused(test, write_into_the_slack, "something wrote outside this device allocation");
    expect_refused(test, freed_twice, "is no device allocation");
    expect_refused(test, leak, "a leaked pinned allocation");
    assert_string_equal(play(test, too_much), "out of memory");
}

TEST(a_kernel_takes_only_addresses_that_it_can_reach) {
    if (!__has_builtin(__builtin_clear_padding))
        skip();
    expect_refused(test, launch_on_the_stack, "an address of pageable or freed memory");
    expect_refused(test, launch_on_freed, "an address of pageable or freed memory");
}

static void capture(void) {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
}

static void replay_later(void) {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    fill(device, 1, stream);
    capture();
    copy(other, device, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&ready, graph, 0);
    cudaGraphDestroy(graph);
    show(other, 0);
    fill(device, 2, stream);
    cudaGraphLaunch(ready, stream);
    show(other, 0);
}

SCENE(wait_in_capture, capture(), cudaStreamSynchronize(stream))
SCENE(allocate_in_capture, capture(), cudaMalloc((void **)&other, 4))
SCENE(pageable_in_capture, capture(), fill(device, 1, stream))
SCENE(fork_in_capture, capture(), order(stream, side))
SCENE(legacy_stream, fill(device, 1, NULL))
SCENE(tall_grid, chain(device, (dim3){1, 65536, 1}, 1))
SCENE(large_block, chain(device, (dim3){1, 1, 1}, 1025))

TEST(captures_and_launches_keep_to_cudas_rules) {
    assert_string_equal(play(test, replay_later), "nan 2 ");
    expect_refused(test, wait_in_capture, "not allowed while a stream is being captured");
    expect_refused(test, allocate_in_capture, "not allowed while a stream is being captured");
    expect_refused(test, pageable_in_capture, "a copy of pageable memory cannot be captured");
    expect_refused(test, fork_in_capture, "the stream is being captured");
    expect_refused(test, legacy_stream, "is not ordered with non-blocking streams");
    expect_refused(test, tall_grid, "no grid can be 1 x 65536 x 1");
    expect_refused(test, large_block, "no block can be 1025 x 1 x 1");
}

static const float one = 1, zero = 0, fine = 1 + 0x1p-12F; /* TF32 rounds the last to 1 */

/* [[fine, 3], [2, 4]] squared, in column-major order. */
static void square(cublasComputeType_t compute, int leading) {
    cublasHandle_t handle;
    cublasCreate(&handle);
    cublasSetStream(handle, stream);
    copy(device, (float[COUNT]){fine, 2, 3, 4}, stream);
    cublasGemmStridedBatchedEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, device, CUDA_R_32F, leading, 4, device,
                               CUDA_R_32F, 2, 4, &zero, other, CUDA_R_32F, 2, 4, 1, compute, CUBLAS_GEMM_DEFAULT);
    show(other, 1);
}

/* Four channels of `fine`, summed by a weight of the same. */
static void convolve(cudnnMathType_t math, cudnnConvolutionFwdAlgo_t algorithm, float *out) {
    cudnnHandle_t handle;
    cudnnTensorDescriptor_t x, y;
    cudnnFilterDescriptor_t w;
    cudnnConvolutionDescriptor_t window;
    cudnnCreate(&handle);
    cudnnSetStream(handle, stream);
    cudnnCreateTensorDescriptor(&x);
    cudnnCreateTensorDescriptor(&y);
    cudnnCreateFilterDescriptor(&w);
    cudnnCreateConvolutionDescriptor(&window);
    cudnnSetTensor4dDescriptor(x, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, 1, 4, 1, 1);
    cudnnSetTensor4dDescriptor(y, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, 1, 1, 1, 1);
    cudnnSetFilter4dDescriptor(w, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC, 1, 4, 1, 1);
    cudnnSetConvolution2dDescriptor(window, 0, 0, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT);
    cudnnSetConvolutionMathType(window, math);
    fill(device, fine, stream);
    cudnnConvolutionForward(handle, &one, x, device, w, device, window, algorithm, NULL, 0, &zero, y, out);
    show(other, 0);
}

SCENE(products, square(CUBLAS_COMPUTE_32F, 2), square(CUBLAS_COMPUTE_32F_FAST_TF32, 2))
SCENE(short_columns, square(CUBLAS_COMPUTE_32F, 1))
SCENE(convolutions, convolve(CUDNN_FMA_MATH, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, other),
      convolve(CUDNN_DEFAULT_MATH, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, other))
SCENE(no_workspace, convolve(CUDNN_FMA_MATH, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, other))
SCENE(wrong_algorithm, convolve(CUDNN_FMA_MATH, CUDNN_CONVOLUTION_FWD_ALGO_FFT, other))
SCENE(misaligned, convolve(CUDNN_FMA_MATH, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, other + 1))
SCENE(in_place, convolve(CUDNN_FMA_MATH, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, device))

TEST(the_libraries_round_and_refuse_as_documented) {
    assert_string_equal(play(test, products), "10.0004883 10 ");
    assert_string_equal(play(test, convolutions), "4.00195312 4 ");
    expect_refused(test, short_columns, "the leading dimension of A is less than its rows");
    expect_refused(test, no_workspace, "needed");
    expect_refused(test, wrong_algorithm, "does not take an NHWC weight");
    expect_refused(test, misaligned, "is not aligned to 16 bytes");
    expect_refused(test, in_place, "y or dy overlaps x or dx");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_missing_dependency_gives_a_wrong_result),
        TEST_CASE(device_memory_is_bounded_and_not_the_hosts),
        TEST_CASE(a_kernel_takes_only_addresses_that_it_can_reach),
        TEST_CASE(captures_and_launches_keep_to_cudas_rules),
        TEST_CASE(the_libraries_round_and_refuse_as_documented),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
