/* A oneDNN primitive as the state of a kernel. This is the one place where oneDNN 2 and 3 differ.
 *
 * A kernel's `prepare` starts one, describes it, and builds it. After a failure, which goes to the call's error, the
 * further steps do nothing and the build returns false. */
#pragma once

#include "kernels/pointwise.h"

#include <dnnl.h>

#if DNNL_VERSION_MAJOR >= 3
typedef const_dnnl_memory_desc_t cairn_layout;
#else
typedef const dnnl_memory_desc_t *cairn_layout;
#endif

typedef struct cairn_onednn cairn_onednn;

/* Each joins the call's state, so a kernel may start helpers. The last one started is the one that runs. */
cairn_onednn *cairn_onednn_start(cairn_op_call *call, cairn_arena *arena);
void cairn_onednn_release(void *state);

/* Float32. With no strides, the primitive chooses. */
cairn_layout cairn_onednn_layout(cairn_onednn *p, cairn_shape dims, const int64_t *strides);

typedef struct {
    dnnl_prop_kind_t pass;
    cairn_layout x, weight, bias, y; /* or their gradients */
    int stride, pad;
    bool accumulate; /* adds what the output held, before the activation */
    cairn_activation activation;
} cairn_onednn_conv;

void cairn_onednn_describe_conv(cairn_onednn *p, cairn_onednn_conv conv);
void cairn_onednn_describe_matmul(cairn_onednn *p, cairn_layout a, cairn_layout b, cairn_layout y);
void cairn_onednn_describe_reorder(cairn_onednn *p, cairn_layout from, cairn_layout to);

/* The layout of a described primitive's argument (DNNL_ARG_WEIGHTS), valid until the build; NULL after a failure. */
cairn_layout cairn_onednn_chosen(const cairn_onednn *p, int argument);

enum { CAIRN_ONEDNN_ARGUMENTS = 4 };

/* Compiles it for these arguments, of which 0 ends the list, and asks for its scratch memory. */
bool cairn_onednn_build(cairn_onednn *p, const int arguments[CAIRN_ONEDNN_ARGUMENTS]);

/* Runs the call's primitive on data in the order of those arguments. */
void cairn_onednn_run(const cairn_op_call *call, const void *const data[CAIRN_ONEDNN_ARGUMENTS]);
