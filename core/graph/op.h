/* What the engine knows of an op. No pass names one: each asks the op through this table. */
#pragma once

#include "core/graph/graph.h"

/* One op of a plan, with the memory that it works on. */
typedef struct {
    const nn_tensor *node;
    const void *in[CAIRN_MAX_INPUTS];
    void *out, *scratch; /* neither holds anything that a kernel may rely on, unless `out` is one of `in` */
    cairn_error *error;

    /* What `prepare` may set. */
    void *state;
    size_t scratch_bytes;
    size_t out_bytes; /* the dense size, unless the result has a layout of the back end's own */
} cairn_call;

typedef struct {
    /* Optional, once for each plan: chooses an algorithm and asks for memory. The call has no data yet. */
    bool (*prepare)(cairn_call *call, cairn_arena *arena);
    void (*run)(const cairn_call *call);
    /* Optional: frees what `prepare` took from outside the arena, also if it failed half way. */
    void (*release)(void *state);
} cairn_kernel;

struct cairn_op {
    const char *name;
    size_t attr_bytes; /* attributes are compared by their bytes, so their struct must have no padding */
    bool any_dtype;    /* otherwise every input must be float32 */

    /* Checks the inputs and sets the shape. */
    bool (*infer)(nn_tensor *y);

    /* Records the gradient of each input that has one. The engine sums them and drops those that nothing needs. An op
     * with neither `grad` nor `stops_gradient` must not lie between a weight and the loss. */
    void (*grad)(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]);
    bool stops_gradient;

    /* Optional fusion: `consumer` is the only reader of `y`. Returns a tensor with the consumer's value that does
     * without y, or NULL. */
    nn_tensor *(*absorb)(const nn_tensor *y, const nn_tensor *consumer);

    /* Optional: whether the result is a run of its first input's bytes, and from where. It then costs nothing. */
    bool (*view)(const nn_tensor *y, size_t *offset);

    unsigned in_place; /* bit i: the kernel also works when the result overwrites input i */
    double (*flops)(const nn_tensor *y);
    const cairn_kernel *cpu;
};

/* For `infer`: stores "lerp: REASON: f32[2], f32[3], f32[2]" on the graph and returns false. */
bool cairn_reject(const nn_tensor *y, const char *reason);
