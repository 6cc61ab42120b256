/* The CPU's library kernels. They compute in float32: given 16-bit tensors, they work on widened copies in the scratch
 * memory and round the result, which is what a GPU's tensor cores do. */
#pragma once

#include "core/graph/op.h"

bool cairn_widened_prepare(bool (*prepare)(cairn_op_call *, cairn_arena *), cairn_op_call *call, cairn_arena *arena);
void cairn_widened_run(void (*run)(const cairn_op_call *), const cairn_op_call *call);

/* Defines cairn_NAME_cpu from the parts of a float32 kernel. */
#define CAIRN_WIDENED_KERNEL(name, ready, work, free_state)                                                            \
    static bool name##_widened_prepare(cairn_op_call *call, cairn_arena *arena) {                                      \
        return cairn_widened_prepare(ready, call, arena);                                                              \
    }                                                                                                                  \
    static void name##_widened_run(const cairn_op_call *call) {                                                        \
        cairn_widened_run(work, call);                                                                                 \
    }                                                                                                                  \
    const cairn_kernel cairn_##name##_cpu = {                                                                          \
        .prepare = name##_widened_prepare, .run = name##_widened_run, .release = free_state}

extern const cairn_kernel cairn_conv_cpu, cairn_conv_input_grad_cpu, cairn_conv_weight_grad_cpu, cairn_conv_pack_cpu,
    cairn_conv_unpack_cpu, cairn_matmul_cpu;
