/* A back end: the memory that tensors lie in, and a queue of work on them. One thread uses it.
 *
 * Work runs in the order in which it is queued, but only `wait` says that it is done. A failure of queued work is kept
 * until then. */
#pragma once

#include "core/group.h"

typedef struct cairn_backend cairn_backend;
typedef struct cairn_kernel cairn_kernel;   /* core/graph/op.h */
typedef struct cairn_launch cairn_launch;   /* kernels/math/loops.h */
typedef struct cairn_product cairn_product; /* kernels/product.h */
typedef struct cairn_capture cairn_capture;

typedef enum {
    CAIRN_DEVICE_MEMORY, /* for tensors */
    CAIRN_PINNED_MEMORY, /* the host's, which the device copies from and to while the host goes on */
} cairn_memory_kind;

/* The kernel of an op that each back end leaves to a library of its own. */
typedef struct {
    const char *op;
    const cairn_kernel *kernel;
} cairn_library_kernel;

struct cairn_backend {
    const char *name;     /* as in trainer.device */
    const char *hardware; /* for messages: "the machine", "NVIDIA H100 80GB HBM3" */
    bool on_host;         /* whether the host can use its memory directly, so that nothing needs to be copied */
    const cairn_library_kernel *library; /* ends with {0} */
    size_t held_bytes, peak_bytes;       /* of device memory; core/graph/region.c counts them */

    /* The device memory that is left for Cairn to allocate. */
    size_t (*available)(cairn_backend *backend);
    /* Aligned to CAIRN_BUFFER_ALIGNMENT, with any content. Both wait for queued work if they must. */
    void *(*allocate)(cairn_backend *backend, cairn_memory_kind kind, size_t bytes, cairn_error *error);
    void (*release)(cairn_backend *backend, cairn_memory_kind kind, void *memory, size_t bytes);

    void (*launch)(cairn_backend *backend, const cairn_launch *launch);
    void (*multiply)(cairn_backend *backend, const cairn_product *product, cairn_error *error);
    /* Between any two memories. The host must leave its side alone until `wait`. */
    void (*copy)(cairn_backend *backend, void *to, const void *from, size_t bytes);
    /* From pinned memory to the device, beside the work that was queued before. Later work waits for it. NULL if
     * `on_host`. */
    void (*copy_ahead)(cairn_backend *backend, void *to, const void *from, size_t bytes);
    bool (*wait)(cairn_backend *backend, cairn_error *error);

    /* Makes the sums below run over these ranks, each of which calls it once. The group must outlive the back end, and
     * is the back end's from a sum's start until the next `wait`. */
    bool (*join)(cairn_backend *backend, cairn_group *group, cairn_error *error);
    /* Sums device memory in place over the ranks, after the work that was queued before and beside later work. Every
     * rank starts the same sums in the same order. Before `join`, and on the CPU with one rank, it does nothing. */
    void (*start_sum)(cairn_backend *backend, void *data, int64_t count, cairn_sum_type type);
    /* Later work waits for the sums that were started. It must come before `wait`, and before the end of a capture that
     * starts one. After a sum has failed, the weights are not to be trusted. */
    void (*await_sums)(cairn_backend *backend);

    /* Optional, all four or none. Between the first two, work is not run but kept with its addresses, for `repeat` to
     * queue as a whole; only launches, products, library kernels, sums and copies within the device may come between
     * them. */
    void (*begin_capture)(cairn_backend *backend);
    cairn_capture *(*end_capture)(cairn_backend *backend, cairn_error *error);
    void (*repeat)(cairn_backend *backend, cairn_capture *capture);
    void (*discard)(cairn_backend *backend, cairn_capture *capture);

    /* Optional. Its plans and memory must have been released. */
    void (*close)(cairn_backend *backend);
};
