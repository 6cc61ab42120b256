/* A program is the part of a graph that some results need, in the order in which it will run. The passes here turn one
 * program into another. They follow the graph's edges, never the order of recording, which C leaves to the compiler.
 * Errors go to the graph. */
#pragma once

#include "core/graph/graph.h"

typedef struct {
    nn_tensor *tensor;
    cairn_param *gradient_of; /* set: it is delivered to that weight's gradient. NULL: it is kept for reading */
} cairn_goal;

typedef struct {
    cairn_graph *graph;
    CAIRN_LIST(cairn_goal) goals; /* passes replace the tensors, but keep each goal's place */
    cairn_tensors order;
    bool recomputes; /* see recompute.h */
} cairn_program;

/* Asks for a tensor's value, and returns its place among the goals. */
int cairn_program_keep(cairn_program *program, nn_tensor *tensor);

/* Rewrites `order` to hold just what the goals need, each tensor after its inputs. What stood in it keeps its turn
 * where it can; the rest comes as late as possible. */
void cairn_program_schedule(cairn_program *program);

/* Lets ops absorb their only readers. */
void cairn_fuse(cairn_program *program);

/* Fuses again, giving ops the forms that suit the back end. The result cannot be differentiated. */
void cairn_lower(cairn_program *program);

/* The ops that the backward pass itself needs: for a tensor with several readers, and for one with another dtype than
 * its gradient. */
typedef struct {
    nn_tensor *(*add)(nn_tensor *a, nn_tensor *b);
    nn_tensor *(*cast)(nn_tensor *x, cairn_dtype dtype);
} cairn_gradient_ops;

/* Appends the backward pass from `y`, whose own gradient is `dy`, with a goal for each weight that it reaches. */
void cairn_differentiate(cairn_program *program, nn_tensor *y, nn_tensor *dy, cairn_gradient_ops ops);
