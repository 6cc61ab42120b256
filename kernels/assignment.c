/* Reading matches from an assignment matrix, and writing true ones as such a matrix. None of these has a gradient. */
#include "kernels/launch.h"
#include "kernels/nn.h"
#include "kernels/padding.h"

enum { COUNTS, PARTNERS = COUNTS + 2, MATRIX = PARTNERS + 2 }; /* the inputs; each op has some of them */

typedef struct {
    int set; /* whose members the result is for */
    float threshold;
} assignment_attrs;

static cairn_assigned_set set_of(const cairn_op_call *call, int set) {
    const nn_tensor *matrix = call->node->in[MATRIX] ? call->node->in[MATRIX] : call->node;
    return (cairn_assigned_set){call->in[COUNTS + set], call->in[PARTNERS + set], nn_dim(matrix, 1 + set) - 1,
                                set ? 1 : nn_dim(matrix, 2)};
}

static cairn_assignment_args args_of(const cairn_op_call *call) {
    const assignment_attrs *attrs = call->node->attrs;
    return (cairn_assignment_args){set_of(call, attrs->set), set_of(call, !attrs->set), call->in[MATRIX], call->out,
                                   .threshold = attrs->threshold};
}

static void best_partners_run(const cairn_op_call *call) {
    CAIRN_LAUNCH(call->backend, best_partners, nn_dim(call->node, 0), nn_dim(call->node, 1), args_of(call));
}

/* The result is the partners, and then their scores. */
static void mutual_matches_run(const cairn_op_call *call) {
    cairn_assignment_args args = args_of(call);
    args.scores = args.out + nn_count(call->node) / 2;
    CAIRN_LAUNCH(call->backend, mutual_matches, nn_dim(call->node, 0) / 2, nn_dim(call->node, 1), args);
}

static void true_assignment_run(const cairn_op_call *call) {
    int64_t columns = nn_dim(call->node, 2);
    CAIRN_LAUNCH(call->backend, true_assignment, nn_count(call->node) / columns, columns, args_of(call));
}

#define ASSIGNMENT_OP(op)                                                                                              \
    CAIRN_OP(op, .attr_bytes = sizeof(assignment_attrs), .stops_gradient = true, .kernel.run = op##_run)

ASSIGNMENT_OP(best_partners);
ASSIGNMENT_OP(mutual_matches);
ASSIGNMENT_OP(true_assignment);

static nn_tensor *best_partners(nn_tensor *matrix, nn_tensor *const counts[2], int set) {
    return CAIRN_RECORD(best_partners_op, .graph = matrix->graph, .in = {counts[0], counts[1], [MATRIX] = matrix},
                        .attrs = &(assignment_attrs){.set = set},
                        .shape = CAIRN_SHAPE(nn_dim(matrix, 0), nn_dim(matrix, 1 + set) - 1));
}

nn_matches nn_mutual_matches(nn_tensor *log_assignment, nn_tensor *const counts[2], int set, float threshold) {
    nn_tensor *matrix = nn_float(log_assignment);
    if (matrix->shape.rank != 3 || !cairn_counts_fit(matrix, counts[0]) || !cairn_counts_fit(matrix, counts[1]))
        cairn_graph_fail(matrix->graph, "mutual_matches: it takes a matrix and two counts for each sample, not %s",
                         cairn_shape_text(matrix->shape).text);
    nn_tensor *both =
        CAIRN_RECORD(mutual_matches_op, .graph = matrix->graph,
                     .in = {[PARTNERS] = best_partners(matrix, counts, 0), best_partners(matrix, counts, 1), matrix},
                     .attrs = &(assignment_attrs){set, threshold},
                     .shape = CAIRN_SHAPE(2 * nn_dim(matrix, 0), nn_dim(matrix, 1 + set) - 1));
    return (nn_matches){nn_chunk(both, 0, 0, 2), nn_chunk(both, 0, 1, 2)};
}

nn_tensor *nn_true_assignment(nn_tensor *const partners[2], nn_tensor *const counts[2]) {
    cairn_graph *graph = partners[0]->graph;
    int64_t samples = nn_dim(partners[0], 0);
    for (int set = 0; set < 2; set++)
        if (!cairn_shape_equal(partners[set]->shape, CAIRN_SHAPE(samples, nn_dim(partners[set], 1))) ||
            !cairn_counts_fit(partners[set], counts[set]))
            return cairn_graph_fail(graph,
                                    "true_assignment: it takes two lists of partners and two counts for each sample");
    return CAIRN_RECORD(true_assignment_op, .graph = graph,
                        .in = {counts[0], counts[1], nn_float(partners[0]), nn_float(partners[1])},
                        .attrs = &(assignment_attrs){0},
                        .shape = CAIRN_SHAPE(samples, nn_dim(partners[0], 1) + 1, nn_dim(partners[1], 1) + 1));
}
