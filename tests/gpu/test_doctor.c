/* `run doctor` on the simulated GPU. */
#include "tests/gpu/simulated.h"

TEST(a_sound_gpu_passes) {
    simulate();
    const char *out = cli_ok(test, "doctor").out;
    expect_contains(out, "checking Simulated GPU");
    expect_contains(out, "collectives 1 rank, NCCL");
}

TEST(each_broken_op_is_named_and_no_other) {
    simulate_with("CAIRN_SIM_BREAK", "cudnnConvolutionBackwardFilter,cublasGemmStridedBatchedEx,convex_upsample");
    cli_result result = cli_run(test, "doctor");
    assert_int_equal(result.status, 1);
    expect_contains(result.out, "or the fault is in conv_weight_grad"); /* its packed result cannot be read */
    expect_contains(result.out, "\n  matmul: ");
    expect_contains(result.out, "\n  convex_upsample: ");
    expect(!strstr(result.out, "\n  conv: ") && !strstr(result.out, "\n  conv_input_grad: "));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_sound_gpu_passes),
        TEST_CASE(each_broken_op_is_named_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
