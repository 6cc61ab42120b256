#include "core/graph/op.h"

#include "core/random.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { BUCKETS = 1 << 14 };

/* Far above any tensor that fits in memory, and far enough below 2^63 that sums of sizes cannot overflow. */
#define MAX_ELEMENTS 0x1p40

cairn_graph *cairn_graph_create(cairn_params *params) {
    cairn_arena arena = {0};
    cairn_graph *graph = CAIRN_NEW(&arena, cairn_graph, 1);
    graph->buckets = CAIRN_NEW(&arena, nn_tensor *, BUCKETS);
    graph->arena = arena;
    graph->params = params;
    graph->poison.graph = graph;
    return graph;
}

void cairn_graph_free(cairn_graph *graph) {
    if (graph)
        cairn_arena_free(&graph->arena);
}

nn_tensor *cairn_graph_fail(cairn_graph *graph, const char *format, ...) {
    char message[sizeof graph->error.message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    cairn_refuse(&graph->error, "%s%s%s", graph->module ? graph->module : "", graph->module ? ": " : "", message);
    return &graph->poison;
}

bool cairn_reject(const nn_tensor *y, const char *reason) {
    const char *operands = "";
    for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
        if (y->in[i])
            operands = cairn_arena_printf(&y->graph->arena, "%s%s %s[%s]", operands, *operands ? "," : ":",
                                          cairn_dtype_name(y->in[i]->dtype), cairn_shape_text(y->in[i]->shape).text);
    cairn_graph_fail(y->graph, "%s: %s%s", y->op->name, reason, operands);
    return false;
}

static bool check(nn_tensor *node) {
    for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
        if (node->in[i] && cairn_is_integer(node->in[i]->dtype) && !node->op->any_dtype)
            return cairn_reject(node, "operands must be floating-point");
    if (node->op->infer && !node->op->infer(node))
        return false;
    double count = 1;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        if (node->shape.dim[axis] < 1)
            return cairn_reject(node, "the result would be empty");
        count *= (double)node->shape.dim[axis];
    }
    return count <= MAX_ELEMENTS || cairn_reject(node, "the result would have more than 2^40 elements");
}

static nn_tensor **bucket_of(const nn_tensor *node) {
    uint64_t hash = cairn_hash(node->in, sizeof node->in) ^ cairn_hash(node->attrs, node->op->attr_bytes);
    return &node->graph->buckets[hash % BUCKETS];
}

static bool alike(const nn_tensor *a, const nn_tensor *b) {
    return a->op == b->op && a->dtype == b->dtype && !memcmp(a->in, b->in, sizeof a->in) &&
           cairn_shape_equal(a->shape, b->shape) &&
           (!a->op->attr_bytes || !memcmp(a->attrs, b->attrs, a->op->attr_bytes));
}

nn_tensor *cairn_record(nn_tensor node) {
    cairn_graph *graph = node.graph = node.in[0] ? node.in[0]->graph : node.graph;
    if (graph->error.status != CAIRN_OK || !check(&node))
        return &graph->poison;

    nn_tensor **bucket = bucket_of(&node);
    for (nn_tensor *known = *bucket; known; known = known->next_alike)
        if (alike(known, &node))
            return known;

    for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
        node.learns |= node.in[i] && node.in[i]->learns && !node.op->stops_gradient;
    node.attrs = cairn_arena_copy(&graph->arena, node.attrs, node.op->attr_bytes);
    node.id = graph->count++;
    node.module = graph->module;
    node.next_alike = *bucket;
    return *bucket = cairn_arena_copy(&graph->arena, &node, sizeof node);
}

nn_tensor *cairn_graph_twin(const nn_tensor *node, nn_tensor *const in[CAIRN_MAX_INPUTS]) {
    nn_tensor *twin = cairn_arena_copy(&node->graph->arena, node, sizeof *node);
    memcpy(twin->in, in, sizeof twin->in);
    twin->id = node->graph->count++;
    return twin;
}

static const cairn_op input_op = {.name = "input", .attr_bytes = sizeof(int)};
static const cairn_op param_op = {.name = "parameter", .attr_bytes = sizeof(cairn_param *)};

nn_tensor *cairn_graph_input(cairn_graph *graph, int index, cairn_dtype dtype, cairn_shape shape) {
    return CAIRN_RECORD(input_op, .graph = graph, .attrs = &index, .dtype = dtype, .shape = shape);
}

nn_tensor *cairn_graph_param(cairn_graph *graph, cairn_param entry) {
    if (graph->error.status != CAIRN_OK)
        return &graph->poison;
    cairn_param *param = cairn_params_find(graph->params, entry.name);
    if (!param && (graph->params->values || graph->params->fixed_size))
        return cairn_graph_fail(graph, "%s is used only in some modes; a model must declare it in training too",
                                entry.name);
    if (!param)
        param = cairn_params_add(graph->params, entry);
    if (!cairn_shape_equal(param->shape, entry.shape))
        return cairn_graph_fail(graph, "%s has shape %s, but is used here as %s", entry.name,
                                cairn_shape_text(param->shape).text, cairn_shape_text(entry.shape).text);
    return CAIRN_RECORD(param_op, .graph = graph, .attrs = &param, .shape = param->shape,
                        .learns = param->kind == CAIRN_WEIGHT && !param->frozen);
}

static cairn_assignment *assignment_of(const nn_tensor *buffer) {
    for (int i = 0; i < buffer->graph->assignments.count; i++)
        if (buffer->graph->assignments.at[i].buffer == buffer)
            return &buffer->graph->assignments.at[i];
    return NULL;
}

void cairn_graph_assign(nn_tensor *buffer, nn_tensor *value, nn_tensor *cause) {
    cairn_assignment *earlier = assignment_of(buffer);
    if (earlier)
        earlier->value = value;
    else
        CAIRN_PUSH(&buffer->graph->arena, &buffer->graph->assignments, (cairn_assignment){buffer, value, cause});
}

nn_tensor *cairn_graph_assigned(nn_tensor *buffer) {
    const cairn_assignment *latest = assignment_of(buffer);
    return latest ? latest->value : buffer;
}

int cairn_input_index(const nn_tensor *tensor) {
    return tensor->op == &input_op ? *(const int *)tensor->attrs : -1;
}

cairn_param *cairn_param_of(const nn_tensor *tensor) {
    return tensor->op == &param_op ? *(cairn_param *const *)tensor->attrs : NULL;
}

void nn_name(nn_named *named, const char *name, nn_tensor *tensor) {
    assert(named->count < CAIRN_MAX_FIELDS);
    named->at[named->count++] = (struct nn_name){name, tensor};
}

nn_tensor *nn_find(const nn_named *named, const char *name) {
    for (int i = 0; i < named->count; i++)
        if (!strcmp(named->at[i].name, name))
            return named->at[i].tensor;
    return NULL;
}

int64_t nn_dim(const nn_tensor *tensor, int axis) {
    if (axis < 0)
        axis += tensor->shape.rank;
    return axis >= 0 && axis < tensor->shape.rank ? tensor->shape.dim[axis] : 1;
}

int64_t nn_count(const nn_tensor *tensor) {
    return cairn_shape_count(tensor->shape);
}

cairn_shape nn_shape(const nn_tensor *tensor) {
    return tensor->shape;
}
