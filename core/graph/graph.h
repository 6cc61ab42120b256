/* The recorded graph. A tensor is the one result of the op that made it, so tensors are also the graph's nodes.
 * Its arena owns every tensor and name. Whoever records checks its error once, at the end. */
#pragma once

#include "cairn/ops.h"
#include "core/graph/params.h"

typedef struct cairn_op cairn_op;

/* Dense and row-major; images and feature maps are NHWC. */
struct nn_tensor {
    cairn_graph *graph;
    const cairn_op *op;
    nn_tensor *in[CAIRN_MAX_INPUTS]; /* an optional input that is absent is NULL */
    const void *attrs;               /* the op's constants */
    cairn_shape shape;
    cairn_dtype dtype;

    int id;             /* from 0, in the order of recording; nothing that is computed may depend on it */
    bool learns;        /* whether it depends, differentiably, on a weight that is not frozen */
    const char *module; /* the layer that its cost is booked to, or NULL */
    nn_tensor *next_alike;
};

typedef CAIRN_LIST(nn_tensor *) cairn_tensors;

/* A buffer's value after the step. It takes effect only if the step needs `cause`. */
typedef struct {
    nn_tensor *buffer, *value, *cause;
} cairn_assignment;

struct cairn_graph {
    cairn_arena arena;
    cairn_params *params;

    /* Set these before recording. */
    cairn_dtype precision; /* of convolutions */
    bool training;
    /* NULL unless sums over the batch take in other ranks. Then a scalar, which is 0 while this rank runs a stand-in
     * that must add nothing to them. */
    nn_tensor *presence;
    nn_tensor *draws; /* in training, what random draws follow from; see kernels/math/draws.h */

    bool mixes_samples; /* whether there is such a sum */
    CAIRN_LIST(cairn_assignment) assignments;
    cairn_error error;
    nn_tensor poison;
    const char *module; /* given to the tensors that are recorded next */
    int count;
    nn_tensor **buckets;
};

cairn_graph *cairn_graph_create(cairn_params *params);
void cairn_graph_free(cairn_graph *graph); /* takes NULL too */

/* Records an op: CAIRN_RECORD(cairn_op_add, .in = {a, b}). It takes `in` and `attrs`; `shape` and `dtype` where the
 * op's `infer` does not set them; and `graph` where it has no inputs. The same op on the same inputs gives the same
 * tensor again, so work that depends only on weights is done once however often a loop asks for it. */
#define CAIRN_RECORD(kind, ...) cairn_record((nn_tensor){.op = &(kind), __VA_ARGS__})
nn_tensor *cairn_record(nn_tensor node);

/* The op of `node` once more, on inputs with the same values. Unlike a recording, it always makes a new tensor. */
nn_tensor *cairn_graph_twin(const nn_tensor *node, nn_tensor *const in[CAIRN_MAX_INPUTS]);

/* The leaves: the field at `index` of the batch that a replay is given, and an entry of the state dict. Asking for a
 * name again gives the same parameter. A new name is declared, unless the values are already allocated. */
nn_tensor *cairn_graph_input(cairn_graph *graph, int index, cairn_dtype dtype, cairn_shape shape);
nn_tensor *cairn_graph_param(cairn_graph *graph, cairn_param entry);

/* Gives a buffer a new value, which a later assignment in the same step may build on. */
void cairn_graph_assign(nn_tensor *buffer, nn_tensor *value, nn_tensor *cause);
nn_tensor *cairn_graph_assigned(nn_tensor *buffer); /* the latest, or else the buffer itself */

/* What a leaf stands for; -1 and NULL for any other tensor. */
int cairn_input_index(const nn_tensor *tensor);
cairn_param *cairn_param_of(const nn_tensor *tensor);

/* Tensors by name, as cairn_fields holds arrays. Start it as {0}. */
typedef struct {
    int count;
    struct nn_name {
        const char *name;
        nn_tensor *tensor;
    } at[CAIRN_MAX_FIELDS];
} nn_named;

void nn_name(nn_named *named, const char *name, nn_tensor *tensor); /* `name` must outlive the graph */
nn_tensor *nn_find(const nn_named *named, const char *name);        /* NULL if there is none */
