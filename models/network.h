/* A model at work: its parameters, and a plan for each mode and batch shape that it meets. */
#pragma once

#include "core/graph/params.h"
#include "core/portion.h"
#include "models/model.h"
#include "models/stopwatch.h"
#include "tasks/task.h"

/* Enough for training and a validation set of a few image sizes; a plan that fell out is simply made again. */
enum { CAIRN_CACHED_PLANS = 8 };

typedef struct cairn_network cairn_network;

typedef struct {
    /* The task's, samples first, except in training. They are valid until the network runs or plans again. */
    cairn_fields outputs;
    cairn_scores scores; /* the task's quick ones, in training on a batch with ground truth */
    /* The loss is their ratio. They are kept apart so that the parts of a batch can be added before dividing.
     * loss_count is 0 for a batch with no ground truth. */
    double loss_sum, loss_count;
} cairn_result;

typedef struct {
    const char *name; /* "cnet.layer1" */
    int64_t parameters;
    double flops;
} cairn_module_cost;

typedef struct {
    double flops;           /* of one replay: convolutions and matrix products, a multiply-add counted as two */
    size_t workspace_bytes; /* every activation, intermediate gradient and scratch buffer */
    size_t plan_bytes;      /* on the host: the graph, the plan and what the libraries keep for it */
    bool recomputes;
    bool mixes_samples;                    /* whether a sample's result depends on the others in its micro-batch */
    CAIRN_LIST(cairn_module_cost) modules; /* two levels of names deep */
} cairn_network_cost;

typedef struct {
    const char *op;
    int64_t calls;
    double seconds, flops;
} cairn_op_time;

typedef CAIRN_LIST(cairn_op_time) cairn_op_times;

/* Declares the parameters without allocating them: call cairn_params_initialise before the first run. `config` and
 * the back end must outlive the network. `precision` is the dtype of its convolutions. */
cairn_network *cairn_network_create(const cairn_model *model, const void *config, cairn_backend *backend,
                                    cairn_dtype precision, cairn_error *error);
/* The same, where neither the model nor its task has an example of a batch. */
cairn_network *cairn_network_create_for(const cairn_model *model, const void *config, const cairn_fields *example,
                                        cairn_backend *backend, cairn_dtype precision, cairn_error *error);
void cairn_network_free(cairn_network *network); /* takes NULL too */

cairn_params *cairn_network_params(cairn_network *network);

/* Makes each training batch this rank's portion of a larger one, in place of the whole. Call it before planning, and
 * let every rank plan first for `portion.micro` samples. With several ranks, the back end must have joined them. */
void cairn_network_divide(cairn_network *network, cairn_portion portion);

/* Forgets every plan. New ones for training recompute what they must to keep their workspace within this; 0 asks for
 * the smallest. Call it before the first run. */
void cairn_network_limit(cairn_network *network, size_t workspace_bytes);

/* From now on, training draws the random numbers of this step of a run with this seed. */
void cairn_network_seed(cairn_network *network, uint64_t seed, int64_t step);

/* Plans for batches shaped like this one, without running or allocating. It reads no data, and needs no parameter
 * values. For CAIRN_TRAIN it sets each parameter's `trained`. The cost lives in `arena`. */
bool cairn_network_plan(cairn_network *network, cairn_mode mode, const cairn_fields *batch, cairn_arena *arena,
                        cairn_network_cost *cost, cairn_error *error);

/* Replays the plan for this batch's shape, making it first if need be. CAIRN_TRAIN overwrites the gradients of the
 * trained parameters. A plan that needs more memory than the device has is an error that says so. */
bool cairn_network_run(cairn_network *network, cairn_mode mode, const cairn_fields *batch, cairn_result *result,
                       cairn_error *error);

/* Training in two halves, between which more work can be queued; only the second waits for the back end. The gradients
 * and the result are those of the whole batch, over all micro-batches and ranks. `loss_scale` is 0 for none. `loss`
 * says where the optimizer finds it. */
bool cairn_network_start_step(cairn_network *network, const cairn_fields *batch, double loss_scale,
                              cairn_device_loss *loss, cairn_error *error);
bool cairn_network_finish_step(cairn_network *network, cairn_result *result, cairn_error *error);

/* Between those halves it has timed the forward and backward passes, and is still running. */
const cairn_stopwatch *cairn_network_stopwatch(const cairn_network *network);

/* Optional, once between those halves: begins to upload the batch that may run next. It must not change before then. */
bool cairn_network_prefetch(cairn_network *network, const cairn_fields *batch, cairn_error *error);

/* The first tensor on this rank that is not finite. */
typedef struct {
    const char *tensor; /* in words; NULL if there is none */
    cairn_micro_batch part;
    int op; /* its place in the plan */
} cairn_culprit;

/* Takes a training step again, on every rank, only to find that. The text lives in `arena`. */
bool cairn_network_inspect(cairn_network *network, const cairn_fields *batch, double loss_scale, cairn_arena *arena,
                           cairn_culprit *culprit, cairn_error *error);

/* From this call on, runs add up the time of each kind of op. The times come longest first, and live in `arena`. */
void cairn_network_start_profile(cairn_network *network);
cairn_op_times cairn_network_profile(const cairn_network *network, cairn_arena *arena);
