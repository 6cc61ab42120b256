#include "kernels/cpu/library.h"

#include "core/graph/placement.h"
#include "kernels/launch.h"

#include <sys/param.h>

static bool is_narrow(const nn_tensor *tensor) {
    return tensor && tensor->dtype != CAIRN_F32;
}

/* The room that a tensor's widened copy takes. */
static size_t copy_bytes(const nn_tensor *tensor, size_t bytes) {
    return is_narrow(tensor) ? roundup(2 * bytes, CAIRN_BUFFER_ALIGNMENT) : 0;
}

bool cairn_widened_prepare(bool (*prepare)(cairn_op_call *, cairn_arena *), cairn_op_call *call, cairn_arena *arena) {
    size_t factor = is_narrow(call->node) ? 2 : 1;
    call->out_bytes *= factor;
    bool ok = prepare(call, arena);
    call->out_bytes /= factor;
    call->scratch_bytes += copy_bytes(call->node, call->out_bytes);
    for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
        call->scratch_bytes += copy_bytes(call->node->in[i], call->in_bytes[i]);
    return ok;
}

/* Takes the copy's room from the front of the scratch memory. */
static float *take_room(cairn_op_call *wide, const nn_tensor *tensor, size_t bytes) {
    float *copy = wide->scratch;
    wide->scratch = (char *)wide->scratch + copy_bytes(tensor, bytes);
    return copy;
}

void cairn_widened_run(void (*run)(const cairn_op_call *), const cairn_op_call *call) {
    cairn_op_call wide = *call;
    for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
        if (is_narrow(call->node->in[i])) {
            wide.in[i] = take_room(&wide, call->node->in[i], call->in_bytes[i]);
            cairn_convert(call->backend, cairn_floats_at(wide.in[i]), cairn_in(call, i),
                          (int64_t)call->in_bytes[i] / 2);
        }
    if (is_narrow(call->node))
        wide.out = take_room(&wide, call->node, call->out_bytes);
    run(&wide);
    if (is_narrow(call->node))
        cairn_convert(call->backend, cairn_out(call), cairn_floats_at(wide.out), (int64_t)call->out_bytes / 2);
}
