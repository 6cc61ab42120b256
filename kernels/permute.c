#include "kernels/permute.h"

#include "kernels/launch.h"
#include "kernels/nn.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

typedef struct {
    int64_t rank;
    struct {
        int64_t size;
        int source, reversed;
    } axes[CAIRN_PERMUTED_AXES]; /* of the result */
} permutation;

static int64_t source_step(const permutation *p, int source) {
    int64_t step = 1;
    for (int i = 0; i < p->rank; i++)
        if (p->axes[i].source > source)
            step *= p->axes[i].size;
    return step;
}

static void permute_run(const cairn_op_call *call) {
    const permutation *p = call->node->attrs;
    cairn_permute_args args = {cairn_out(call), cairn_in(call, 0), .size = {1, 1}};
    for (int i = 0; i < p->rank; i++) {
        int64_t place = p->rank - 1 - i, step = source_step(p, p->axes[i].source);
        args.size[place] = p->axes[i].size;
        args.step[place] = p->axes[i].reversed ? -step : step;
        args.first += p->axes[i].reversed ? (p->axes[i].size - 1) * step : 0;
    }
    CAIRN_LAUNCH(call->backend, permute, nn_count(call->node) / (args.size[0] * args.size[1]), args.size[0], args);
}

static void permute_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    const permutation *p = y->attrs;
    permutation back = {.rank = p->rank};
    for (int i = 0; i < p->rank; i++) {
        back.axes[p->axes[i].source] = p->axes[i];
        back.axes[p->axes[i].source].source = i;
    }
    din[0] = CAIRN_RECORD(*y->op, .in = {dy}, .attrs = &back, .shape = y->in[0]->shape, .dtype = dy->dtype);
}

CAIRN_OP(permute, .attr_bytes = sizeof(permutation), .grad = permute_grad, .kernel.run = permute_run);

static int source_of(const char *from, char letter) {
    const char *found = strchr(from, tolower((unsigned char)letter));
    assert(found);
    return (int)(found - from);
}

nn_tensor *cairn_permute_as(nn_tensor *x, const int64_t sizes[], const char *from, const char *to, cairn_shape shape) {
    permutation p = {.rank = (int64_t)strlen(to)};
    assert(strlen(from) == strlen(to) && p.rank <= CAIRN_PERMUTED_AXES);
    for (int i = 0; i < p.rank; i++) {
        p.axes[i].source = source_of(from, to[i]);
        p.axes[i].size = sizes[p.axes[i].source];
        p.axes[i].reversed = to[i] != from[p.axes[i].source];
    }
    return CAIRN_RECORD(permute_op, .in = {x}, .attrs = &p, .shape = shape, .dtype = x->dtype);
}

nn_tensor *nn_permute(nn_tensor *x, const char *from, const char *to) {
    cairn_shape shape = x->shape;
    if ((size_t)shape.rank != strlen(from))
        return cairn_graph_fail(x->graph, "permute: %s does not have the axes %s", cairn_shape_text(shape).text, from);
    for (int i = 0; i < shape.rank; i++)
        shape.dim[i] = x->shape.dim[source_of(from, to[i])];
    return cairn_permute_as(x, x->shape.dim, from, to, shape);
}
