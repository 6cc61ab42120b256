/* What the engine knows of an op. No pass names one: each asks the op through this table. */
#pragma once

#include "core/graph/graph.h"

/* On a GPU every tensor starts at a multiple of this, as cuDNN needs, and scratch memory at one of
 * CAIRN_BUFFER_ALIGNMENT. */
enum { CAIRN_TENSOR_ALIGNMENT = 16 };

/* One op of a plan, with the back end's memory that it works on. */
typedef struct {
    const nn_tensor *node;
    cairn_backend *backend;
    size_t in_bytes[CAIRN_MAX_INPUTS];
    const void *in[CAIRN_MAX_INPUTS];
    void *out, *scratch; /* neither holds anything that a kernel may rely on, unless `out` is one of `in` */
    cairn_error *error;

    /* What `prepare` may set. */
    void *state;
    size_t scratch_bytes;
    size_t out_bytes; /* the dense size, unless the result has a layout of the back end's own */
} cairn_op_call;

struct cairn_kernel {
    /* Optional, once for each plan: chooses an algorithm and asks for memory. The call has no data yet. */
    bool (*prepare)(cairn_op_call *call, cairn_arena *arena);
    /* Queues the work. It must not wait, allocate or read the data, since the back end may be capturing. */
    void (*run)(const cairn_op_call *call);
    /* Optional: frees what `prepare` took from outside the arena, also if it failed half way. */
    void (*release)(void *state);

    /* For a library's kernel that runs only some of an op's nodes, ahead of the general one. The op's `lower` may offer
     * it forms that the general one does not take. */
    bool (*suits)(const nn_tensor *y);
    const char *name;
};

struct cairn_op {
    const char *name;
    size_t attr_bytes; /* attributes are compared by their bytes, so their struct must have no padding */
    bool any_dtype;    /* otherwise every input must be floating-point */
    bool multiplies;   /* its kernel calls the back end's `multiply`, and so rounds as a library does */
    bool opaque;       /* the result has a layout of the back end's own */

    /* Checks the inputs and sets the shape and the dtype, unless the recorder gave them. */
    bool (*infer)(nn_tensor *y);

    /* Records the gradient of each input that has one. The engine gives each its input's dtype, sums them, and drops
     * those that nothing needs. An op with neither `grad` nor `stops_gradient` must not lie between a weight and the
     * loss. */
    void (*grad)(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]);
    bool stops_gradient;

    /* Optional fusion: `consumer` is the only reader of `y`. They have one dtype. Returns a tensor with the
     * consumer's value that does without y, or NULL. */
    nn_tensor *(*absorb)(const nn_tensor *y, const nn_tensor *consumer);

    /* Optional, once the program is complete: another tensor with y's value that is quicker to compute, or NULL. It
     * need have no gradient. */
    nn_tensor *(*lower)(const nn_tensor *y);

    /* Optional: whether the result is a run of its first input's bytes, and from where. It then costs nothing. */
    bool (*view)(const nn_tensor *y, size_t *offset);

    unsigned in_place; /* bit i: the kernel also works when the result overwrites input i */
    double (*flops)(const nn_tensor *y);

    /* For every back end. An op that has no `run` here takes its kernel from the back end's library, by name. */
    cairn_kernel kernel;
};

/* Defines `NAME_op`, and lists it among the program's ops. */
#define CAIRN_OP(op, ...)                                                                                              \
    static const cairn_op op##_op = {.name = #op, __VA_ARGS__};                                                        \
    static const cairn_op *const op##_listed __attribute__((used, section("cairn_ops"))) = &op##_op

/* Every op that is linked into the program, in no order. */
const cairn_op *const *cairn_all_ops(int *count);

/* NULL for an op that is always a view, and for one that the back end lacks. */
const cairn_kernel *cairn_kernel_of(const cairn_op *op, const cairn_backend *backend);

/* The kernel that suits this node in particular, on its graph's back end, or NULL. */
const cairn_kernel *cairn_special_kernel(const nn_tensor *y);

/* For `infer`: stores "lerp: REASON: f32[2], f32[3], f32[2]" on the graph and returns false. */
bool cairn_reject(const nn_tensor *y, const char *reason);
