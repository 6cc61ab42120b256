#include "core/graph/twins.h"

#include <math.h>
#include <string.h>

/* A smaller result is not worth another launch. */
enum { FEWEST_BYTES = 256 << 10 };

/* For each byte that is dropped. It admits an op on two tensors, but not one on three. */
#define MOST_BYTES_READ 2.5

bool cairn_is_collective(const nn_tensor *node) {
    for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
        if (node->in[i] && node->in[i] == node->graph->presence)
            return true;
    return false;
}

/* Scheduling puts each twin as late as it can, and leaves out those that nothing reads. The goals of the forward pass
 * stay with the originals, so a buffer's change is delivered once. */
cairn_program cairn_with_twins(const cairn_program *program, int turn, const bool *dropped) {
    cairn_graph *graph = program->graph;
    cairn_program result = {.graph = graph};
    cairn_arena scratch = {0};
    nn_tensor **twins = CAIRN_NEW(&scratch, nn_tensor *, graph->count);
    nn_tensor **successors = CAIRN_NEW(&scratch, nn_tensor *, graph->count);
    for (int k = 0; k < program->order.count; k++) {
        nn_tensor *node = program->order.at[k], *in[CAIRN_MAX_INPUTS];
        for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
            in[i] = node->in[i] ? twins[node->in[i]->id] : NULL;
        bool differs = k < turn ? dropped[k] : memcmp(in, node->in, sizeof in) != 0;
        twins[node->id] = differs ? cairn_graph_twin(node, in) : node;
        successors[node->id] = k < turn ? node : twins[node->id];
        CAIRN_PUSH(&graph->arena, &result.order, successors[node->id]);
    }
    for (int i = 0; i < program->goals.count; i++) {
        cairn_goal goal = program->goals.at[i];
        CAIRN_PUSH(&graph->arena, &result.goals, (cairn_goal){successors[goal.tensor->id], goal.gradient_of});
    }
    cairn_arena_free(&scratch);
    cairn_program_schedule(&result);
    return result;
}

static const nn_tensor *base_of(const nn_tensor *node) {
    while (node->op->view && node->op->view(node, &(size_t){0}))
        node = node->in[0];
    return node;
}

static double bytes_of(const nn_tensor *node) {
    return (double)nn_count(node) * (double)cairn_dtype_bytes(node->dtype);
}

/* By the id of a tensor that is no view. */
typedef struct {
    bool saved, dropped; /* for the backward pass; and yet not kept */
    double reading;      /* the bytes that it would take to get it there, were it not saved */
} account;

static bool is_leaf(const nn_tensor *node) {
    return cairn_param_of(node) || cairn_input_index(node) >= 0;
}

static double reading_to_compute(const nn_tensor *node, const account *accounts) {
    if (is_leaf(node))
        return 0;
    if (node->op->flops || node->op->opaque || cairn_is_collective(node))
        return INFINITY;
    double bytes = 0;
    for (int i = 0; i < CAIRN_MAX_INPUTS; i++) {
        const account *input = node->in[i] ? &accounts[base_of(node->in[i])->id] : NULL;
        if (input)
            bytes += bytes_of(node->in[i]) + (input->saved ? 0 : input->reading);
    }
    return bytes;
}

static bool is_worth_dropping(const nn_tensor *node, const account *own) {
    if (is_leaf(node))
        return false;
    /* One that is not saved gets a twin for the sake of those that follow from it. */
    return own->saved ? bytes_of(node) >= FEWEST_BYTES && own->reading <= MOST_BYTES_READ * bytes_of(node)
                      : isfinite(own->reading);
}

cairn_program cairn_without_cheap_results(const cairn_program *program, const nn_tensor *seed) {
    cairn_tensors order = program->order;
    int turn = 0;
    while (turn < order.count && order.at[turn] != seed)
        turn++;
    cairn_arena scratch = {0};
    account *accounts = CAIRN_NEW(&scratch, account, program->graph->count);
    for (int k = turn; k < order.count; k++)
        for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
            if (order.at[k]->in[i])
                accounts[base_of(order.at[k]->in[i])->id].saved = true;
    bool *dropped = CAIRN_NEW(&scratch, bool, turn);
    for (int k = 0; k < turn; k++) {
        const nn_tensor *node = order.at[k];
        account *own = &accounts[base_of(node)->id];
        if (node == base_of(node)) {
            own->reading = reading_to_compute(node, accounts);
            own->dropped = is_worth_dropping(node, own);
        }
        dropped[k] = own->dropped;
    }
    cairn_program result = order.count ? cairn_with_twins(program, turn, dropped) : *program;
    cairn_arena_free(&scratch);
    return result;
}
