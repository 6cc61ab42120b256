#include "core/graph/op.h"

#include <string.h>

/* The linker gathers the entries of CAIRN_OP in one section, and marks its ends. */
extern const cairn_op *const cairn_first_op[] __asm__("__start_cairn_ops");
extern const cairn_op *const cairn_end_of_ops[] __asm__("__stop_cairn_ops");

const cairn_op *const *cairn_all_ops(int *count) {
    *count = (int)(((uintptr_t)cairn_end_of_ops - (uintptr_t)cairn_first_op) / sizeof(const cairn_op *));
    return cairn_first_op;
}

const cairn_kernel *cairn_kernel_of(const cairn_op *op, const cairn_backend *backend) {
    if (op->kernel.run)
        return &op->kernel;
    for (const cairn_library_kernel *entry = backend->library; entry->op; entry++)
        if (!entry->kernel->suits && !strcmp(entry->op, op->name))
            return entry->kernel;
    return NULL;
}

const cairn_kernel *cairn_special_kernel(const nn_tensor *y) {
    for (const cairn_library_kernel *entry = y->graph->params->backend->library; entry->op; entry++)
        if (entry->kernel->suits && !strcmp(entry->op, y->op->name) && entry->kernel->suits(y))
            return entry->kernel;
    return NULL;
}
