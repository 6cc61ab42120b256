#include "runner/doctor/checks.h"

#include "kernels/device.h"
#include "runner/doctor/compare.h"
#include "runner/doctor/rehearsal.h"

#include <inttypes.h>

/* Rows that end in part of a pack and start at any address, and rows of whole packs that suit tensor cores. */
static const cairn_case_frame sizes[] = {{.batch = 3, .height = 7, .width = 11, .channels = 19},
                                         {.batch = 2, .height = 8, .width = 16, .channels = 16}};

typedef struct {
    cairn_backend *backend;
    cairn_dtype format;
    bool tf32;
    cairn_findings *findings;
    CAIRN_LIST(const cairn_op *) reached;
} op_check;

/* Both sides have the same inputs, so a loop differs by a fused multiply-add and then one rounding. A library also
 * sums in its own order, may transform the operands, and rounds before the bias is added. Its float32 tolerance is
 * below the error of TF32. A wrong index is off by about 1. */
static double tolerance(const op_check *check, const nn_tensor *node) {
    static const double of_loop[] = {[CAIRN_F32] = 2e-5, [CAIRN_BF16] = 0x1p-7, [CAIRN_F16] = 0x1p-10};
    static const double of_library[] = {[CAIRN_F32] = 2e-4, [CAIRN_BF16] = 4e-2, [CAIRN_F16] = 1e-2};
    if (node->op->kernel.run && !node->op->multiplies)
        return of_loop[node->dtype];
    return of_library[check->tf32 ? CAIRN_F16 : check->format]; /* TF32 has the digits of fp16 */
}

/* Opaque results cannot be compared, so a fault in one shows only in its reader. */
static const char *suspects(cairn_arena *arena, const nn_tensor *node) {
    for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
        if (node->in[i] && node->in[i]->op->opaque)
            return cairn_arena_printf(arena, "; or the fault is in %s%s", node->in[i]->op->name,
                                      suspects(arena, node->in[i]));
    return "";
}

/* The CPU runs each op on the results that the back end gave for those before it. So no difference spreads, not even
 * one that flips a ReLU, and an op that differs is itself at fault. */
static bool compare_steps(op_check *check, const cairn_rehearsal *tried, cairn_rehearsal *cpu, const char *where,
                          cairn_error *error) {
    bool spoilt = false;
    for (int i = 0; i < cpu->plan->program.order.count; i++) {
        const cairn_step *step = &cpu->plan->steps[i];
        const nn_tensor *node = step->call.node;
        if (step->kernel && !cairn_rehearsal_repeat_step(cpu, i, error))
            return false;
        if (!step->kernel || node->op->opaque)
            continue;
        cairn_values got = {cairn_rehearsal_result(tried, i), node->dtype}, wanted = {step->call.out, node->dtype};
        cairn_difference d = cairn_compare(got, wanted, nn_count(node), tolerance(check, node));
        bool inherited = spoilt && !isfinite(cairn_root_mean_square(wanted, nn_count(node)));
        if (d.count && !inherited)
            cairn_find(check->findings, node->op->name,
                       "%" PRId64 " values of %s[%s] differ; value %" PRId64 " is %.7g, not %.7g (%s)%s", d.count,
                       cairn_dtype_name(node->dtype), cairn_shape_text(node->shape).text, d.first, d.got, d.wanted,
                       where, suspects(check->findings->arena, node));
        spoilt |= d.count > 0;
        memcpy(wanted.data, got.data, step->call.out_bytes);
    }
    return true;
}

/* The second replay is the captured one, if the back end captures. */
static bool try_case(op_check *check, const cairn_op_case *op_case, cairn_case_frame size, cairn_reuse reuse,
                     cairn_rehearsal *cpu, cairn_error *error) {
    cairn_rehearsal tried = {.params.backend = check->backend};
    bool ok = cairn_rehearsal_prepare(&tried, op_case, size, check->format, reuse, error);
    for (int replay = 0; ok && replay < (check->backend->begin_capture ? 2 : 1); replay++) {
        const char *where =
            cairn_arena_printf(check->findings->arena, "case %s%s%s", op_case->name,
                               reuse == CAIRN_REUSE_MEMORY ? ", with memory reused" : "", replay ? ", as a graph" : "");
        ok = cairn_rehearsal_run(&tried, error) && compare_steps(check, &tried, cpu, where, error);
    }
    cairn_rehearsal_free(&tried);
    return ok;
}

static void check_case(op_check *check, const cairn_op_case *op_case, cairn_case_frame size) {
    cairn_error error = {0};
    cairn_rehearsal cpu = {.params.backend = cairn_cpu_backend()};
    if (!cairn_rehearsal_prepare(&cpu, op_case, size, check->format, CAIRN_SEPARATE_BUFFERS, &error) ||
        !cairn_rehearsal_run(&cpu, &error) || !try_case(check, op_case, size, CAIRN_SEPARATE_BUFFERS, &cpu, &error) ||
        !try_case(check, op_case, size, CAIRN_REUSE_MEMORY, &cpu, &error))
        cairn_find(check->findings, op_case->name, "the case cannot run: %s", error.message);
    for (int i = 0; cpu.plan && i < cpu.plan->program.order.count; i++)
        CAIRN_PUSH(check->findings->arena, &check->reached, cpu.plan->program.order.at[i]->op);
    cairn_rehearsal_free(&cpu);
}

static bool has_every_kernel(const op_check *check) {
    int count = 0, missing = 0;
    const cairn_op *const *ops = cairn_all_ops(&count);
    for (int i = 0; i < count; i++)
        if (!ops[i]->view && !cairn_kernel_of(ops[i], check->backend)) {
            cairn_find(check->findings, ops[i]->name, "the %s back end has no kernel for it", check->backend->name);
            missing++;
        }
    return !missing;
}

static void find_unreached(const op_check *check) {
    int count = 0;
    const cairn_op *const *ops = cairn_all_ops(&count);
    for (int i = 0; i < count; i++) {
        bool reached = false;
        for (int k = 0; k < check->reached.count; k++)
            reached |= check->reached.at[k] == ops[i];
        if (!reached)
            cairn_find(check->findings, ops[i]->name, "no case in kernels/cases.c reaches it");
    }
}

void cairn_check_ops(cairn_backend *backend, cairn_dtype format, bool tf32, cairn_findings *findings) {
    op_check check = {.backend = backend, .format = format, .tf32 = tf32, .findings = findings};
    if (!has_every_kernel(&check))
        return;
    for (const cairn_op_case *op_case = cairn_op_cases; op_case->name; op_case++)
        for (int i = 0; i < CAIRN_COUNT(sizes); i++)
            check_case(&check, op_case, sizes[i]);
    find_unreached(&check);
}
