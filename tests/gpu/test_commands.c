/* The other commands on the simulated GPU, and what a user is told when it cannot be used. */
#include "tests/gpu/simulated.h"

#include "formats/image.h"
#include "formats/pfm.h"

#include <dlfcn.h>

#define SHORT_RUN "train " TINY "trainer.steps=3 trainer.val_every=0 "

static const char *hardware_of(cairn_test *test, const char *overrides) {
    return strstr(cli_ok(test, SHORT_RUN "trainer.stop_after=1 %s", overrides).err, "Simulated GPU") ? "gpu" : "cpu";
}

TEST(auto_takes_a_gpu_if_one_is_visible) {
    simulate();
    assert_string_equal(hardware_of(test, ""), "gpu");
    simulate_with("CUDA_VISIBLE_DEVICES", "");
    assert_string_equal(hardware_of(test, ""), "cpu");
}

static void expect_no_start(cairn_test *test, const char *overrides, const char *cause, const char *advice) {
    cli_result result = cli_run(test, SHORT_RUN "%s", overrides);
    expect_that(result.status == 1 || result.status == 2, "exit %d\n%s", result.status, result.err);
    expect_contains(result.err, cause);
    expect_contains(result.err, advice);
    expect(!cli_exists(test, "logs"));
}

TEST(a_gpu_that_cannot_be_used_is_an_error_before_anything_is_written) {
    simulate_with("CAIRN_SIM_GPUS", "0");
    expect_no_start(test, "trainer.device=cuda", "offers no GPU", "trainer.device=cpu");
    simulate_with("CUDA_VISIBLE_DEVICES", "1");
    expect_no_start(test, "trainer.device=cuda", "offers no GPU", "CUDA_VISIBLE_DEVICES");
    simulate_with("CAIRN_SIM_CAPABILITY", "75");
    expect_no_start(test, "trainer.device=auto", "compute capability 7.5", "trainer.device=cpu");
    simulate_with("CAIRN_SIM_MIB", "512");
    expect_no_start(test, "trainer.device=cuda model.base_width=64 dataset.crop=[512,512]", "Simulated GPU",
                    "dataloader.batch_size");
}

TEST(so_is_a_machine_without_a_driver) {
    unsetenv("LD_LIBRARY_PATH");
    if (dlopen("libcuda.so.1", RTLD_LAZY))
        skip();
    expect_no_start(test, "trainer.device=cuda", "no NVIDIA driver", "trainer.device=cpu");
}

/* The simulator aborts a process that ends without giving everything back. */
TEST(a_failed_call_is_named_and_ends_the_run_cleanly) {
    static const char *const calls[] = {"cudaGetDeviceCount",
                                        "cudaEventCreateWithFlags",
                                        "cudnnCreate",
                                        "cublasCreate",
                                        "cudaMemGetInfo",
                                        "cudnnGetConvolutionBackwardFilterWorkspaceSize",
                                        "cudaMemcpyAsync",
                                        "cudaLaunchKernel",
                                        "cudnnConvolutionBackwardData",
                                        "cublasGemmStridedBatchedEx",
                                        "cudaStreamWaitEvent",
                                        "cudaStreamSynchronize",
                                        "cudaStreamBeginCapture",
                                        "cudaGraphInstantiate",
                                        "cudaGraphLaunch"};
    for (int i = 0; i < CAIRN_COUNT(calls); i++) {
        simulate_with("CAIRN_SIM_FAIL", calls[i]);
        cli_result result = cli_run(test, SHORT_RUN);
        expect_that((result.status == 1 || result.status == 2) && strstr(result.err, calls[i]), "%s: exit %d\n%s",
                    calls[i], result.status, result.err);
    }
}

TEST(a_convolution_that_fails_suggests_trying_the_algorithms) {
    simulate_with("CAIRN_SIM_FAIL", "cudnnConvolutionForward");
    expect_contains(cli_run(test, SHORT_RUN).err, "trainer.deterministic=false");
    const char *timed = cli_run(test, SHORT_RUN "trainer.deterministic=false").err;
    expect(strstr(timed, "cudnnConvolutionForward failed") && !strstr(timed, "heuristics"));
}

static void write_pair(cairn_test *test, int number, int height, int width) {
    cairn_array image = {.dtype = CAIRN_U8, .shape = CAIRN_SHAPE(height, width, 3)};
    uint8_t *pixels = image.data = cairn_arena_alloc(&test->arena, cairn_array_bytes(&image));
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < height * width * 3; i++)
            pixels[i] = (uint8_t)((i + 6 * side) * (i + 6 * side) / (7 + number));
        const char *name = cairn_arena_printf(&test->arena, "%s/%d.png", side ? "right" : "left", number);
        expect_ok(test, cairn_png_write(test_write(test, name, ""), &image, &test->error));
    }
}

static cairn_array prediction(cairn_test *test, const char *folder, int number) {
    cairn_array values;
    const char *scene = strrchr(test->folder, '/') + 1;
    const char *path = test_path(test, cairn_arena_printf(&test->arena, "%s/%s_left_%d.pfm", folder, scene, number));
    expect_ok(test, cairn_pfm_read(path, &test->arena, &values, &test->error));
    return values;
}

/* The first size is captured and comes back twice: after the workspace has moved, and after the inputs have too. */
TEST(eval_and_predict_agree_with_the_cpu_as_sizes_change) {
    static const int sizes[][2] = {{21, 45}, {21, 45}, {21, 45}, {3, 300}, {21, 45}, {21, 45}, {70, 99}, {21, 45}};
    simulate();
    cli_ok(test, SHORT_RUN "trainer.device=cpu");
    for (int i = 0; i < CAIRN_COUNT(sizes); i++)
        write_pair(test, i, sizes[i][0], sizes[i][1]);
    cli_ok(test, "predict logs/raftstereo#0 left right -o cpu");
    simulate_with("CAIRN_SIM_COUNT", "1");
    expect_contains(cli_ok(test, "predict logs/raftstereo#0 left right trainer.device=cuda -o gpu").err, "counted");
    for (int i = 0; i < CAIRN_COUNT(sizes); i++) {
        cairn_array cpu = prediction(test, "cpu", i), gpu = prediction(test, "gpu", i);
        expect(cairn_shape_equal(cpu.shape, gpu.shape));
        for (int at = 0; at < sizes[i][0] * sizes[i][1]; at++)
            expect_near(((float *)gpu.data)[at], ((float *)cpu.data)[at], 1e-3);
    }

    const char *eval = "eval logs/raftstereo#0 --json dataset.val_samples=7 dataloader.val_batch_size=2";
    const char *cpu = cli_ok(test, "%s", eval).out;
    cli_result gpu = cli_ok(test, "%s trainer.device=cuda", eval);
    expect_contains(gpu.err, "counted");
    expect_near(cli_number(gpu.out, "epe"), cli_number(cpu, "epe"), 1e-4);
    expect_near(cli_number(gpu.out, "loss"), cli_number(cpu, "loss"), 1e-4);
}

TEST(bench_reports_the_devices_memory) {
    simulate();
    const char *bench =
        cli_ok(test, "bench " TINY "model.base_width=64 trainer.device=cuda trainer.steps=2 --json").out;
    double planned =
        cli_number(cli_ok(test, "plan " TINY "model.base_width=64 trainer.device=cuda --json").out, "peak_bytes");
    expect_near(cli_number(bench, "peak_bytes"), planned, 0.02 * planned);
    expect_contains(cli_ok(test, "bench " TINY "trainer.device=cuda trainer.steps=1 --profile").out, "conv");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(auto_takes_a_gpu_if_one_is_visible),
        TEST_CASE(a_gpu_that_cannot_be_used_is_an_error_before_anything_is_written),
        TEST_CASE(so_is_a_machine_without_a_driver),
        TEST_CASE(a_failed_call_is_named_and_ends_the_run_cleanly),
        TEST_CASE(a_convolution_that_fails_suggests_trying_the_algorithms),
        TEST_CASE(eval_and_predict_agree_with_the_cpu_as_sizes_change),
        TEST_CASE(bench_reports_the_devices_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
