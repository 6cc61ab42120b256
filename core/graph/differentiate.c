#include "core/graph/op.h"
#include "core/graph/program.h"

typedef struct {
    cairn_program *program;
    nn_tensor **gradients; /* so far, by the id of the forward tensor */
    cairn_gradient_ops ops;
} backward_pass;

static void pass_to_inputs(backward_pass *pass, nn_tensor *y, nn_tensor *dy) {
    cairn_graph *graph = y->graph;
    if (!y->op->grad) {
        cairn_graph_fail(graph, "%s has no gradient, but lies between a weight and the loss", y->op->name);
        return;
    }
    nn_tensor *din[CAIRN_MAX_INPUTS] = {0};
    y->op->grad(y, dy, din);

    /* From the last input back: weights' gradients then come before the first input's, which may overwrite dy. */
    for (int i = CAIRN_MAX_INPUTS - 1; i >= 0; i--) {
        if (!din[i] || !y->in[i] || !y->in[i]->learns)
            continue;
        if (!cairn_shape_equal(din[i]->shape, y->in[i]->shape))
            cairn_reject(y, "a gradient differs in shape from its operand");
        nn_tensor **sum = &pass->gradients[y->in[i]->id], *term = pass->ops.cast(din[i], y->in[i]->dtype);
        *sum = *sum ? pass->ops.add(*sum, term) : term;
        CAIRN_PUSH(&graph->arena, &pass->program->order, *sum);
    }
}

void cairn_differentiate(cairn_program *program, nn_tensor *y, nn_tensor *dy, cairn_gradient_ops ops) {
    cairn_graph *graph = program->graph;
    cairn_program_schedule(program);
    if (!program->order.count)
        return;
    cairn_arena scratch = {0};
    backward_pass pass = {program, CAIRN_NEW(&scratch, nn_tensor *, graph->count), ops};
    pass.gradients[y->id] = ops.cast(dy, y->dtype);

    for (int k = program->order.count - 1; k >= 0; k--) {
        nn_tensor *node = program->order.at[k], *gradient = pass.gradients[node->id];
        if (!gradient || !node->learns)
            continue;
        graph->module = node->module;
        cairn_param *weight = cairn_param_of(node);
        if (weight)
            CAIRN_PUSH(&graph->arena, &program->goals, (cairn_goal){gradient, weight});
        else
            pass_to_inputs(&pass, node, gradient);
    }
    graph->module = NULL;
    cairn_arena_free(&scratch);
    cairn_program_schedule(program);
}
