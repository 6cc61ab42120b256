/* A plan is a program with its kernels chosen and a place for every tensor. Replaying it allocates nothing. */
#pragma once

#include "core/graph/op.h"
#include "core/graph/placement.h"
#include "core/graph/program.h"

/* Where a tensor's bytes lie. */
typedef struct {
    enum { CAIRN_IN_WORKSPACE, CAIRN_IN_PARAMS, CAIRN_IN_BATCH } memory;
    int index; /* of the workspace's buffer, or the batch's field */
    size_t offset;
} cairn_location;

typedef struct {
    cairn_op_call call;
    const cairn_kernel *kernel; /* NULL for a leaf or a view */
    cairn_location out, scratch;
    CAIRN_LIST(const cairn_param *) gradient_of;
    double seconds; /* in the last timed replay */
} cairn_step;

enum { CAIRN_NOT_CAPTURED = -1, CAIRN_REPLAY_VARIANTS = 2 };

typedef struct {
    bool seen;
    cairn_capture *capture;
} cairn_variant;

/* It lives in its graph's arena. */
typedef struct {
    cairn_program program;
    cairn_step *steps; /* one for each tensor in program.order */
    int *step_of;      /* by tensor id */
    CAIRN_LIST(cairn_buffer) buffers;
    size_t workspace_bytes;

    /* Where the back end can capture: the addresses of the last replay, and each variant's work once it has repeated.
     */
    const void *workspace, *fields[CAIRN_MAX_FIELDS];
    cairn_variant variants[CAIRN_REPLAY_VARIANTS];
} cairn_plan;

typedef enum {
    CAIRN_REUSE_MEMORY,
    CAIRN_SEPARATE_BUFFERS, /* no two tensors share bytes, views apart; to tell a planner's fault from a kernel's */
} cairn_reuse;

/* For the back end of the graph's parameters. Fails with the graph's error, if it has one. Release the plan before
 * freeing the graph. */
cairn_plan *cairn_plan_create(cairn_program program, cairn_reuse reuse, cairn_error *error);
void cairn_plan_drop_captures(cairn_plan *plan);
void cairn_plan_release(cairn_plan *plan); /* takes NULL too */

/* Work of the caller's own after each step, in place of copying the gradients that it gives to their flat buffer. */
typedef struct cairn_replay_hooks {
    void (*after_step)(struct cairn_replay_hooks *hooks, const cairn_step *step, int index);
    int variant; /* from 0. Hooks of one variant always queue the same, since a captured replay calls none */
} cairn_replay_hooks;

/* All data is in the back end's memory. */
typedef struct {
    char *workspace; /* workspace_bytes of any content, aligned to CAIRN_BUFFER_ALIGNMENT */
    const cairn_fields *batch;
    bool timed;                /* waits for each step */
    cairn_replay_hooks *hooks; /* optional */
} cairn_replay;

/* Queues the steps, which deliver the gradients to the graph's parameters. Those must have been placed. */
bool cairn_plan_replay(cairn_plan *plan, const cairn_replay *replay, cairn_error *error);

/* Where a replay leaves the value of a goal that was kept. */
void *cairn_plan_result(const cairn_plan *plan, const cairn_replay *replay, int goal);
