/* Finds the first tensor of a training plan that is not finite. */
#pragma once

#include "models/mode.h"

/* Give a replay its `hooks`. It then delivers no gradient. */
typedef struct {
    cairn_replay_hooks hooks; /* first, so that the two have one address */
    cairn_backend *backend;
    cairn_region flag;
} cairn_inspector;

/* Start it as {.backend = ...}, and call this before each replay. */
bool cairn_inspector_reset(cairn_inspector *inspector, cairn_error *error);

/* Waits for the replay, and gives the step of the plan that made that tensor, or -1. */
bool cairn_inspector_read(cairn_inspector *inspector, int *step, cairn_error *error);

/* "conv of fnet.conv1, in the forward pass", "the weight fnet.conv1.bias", "the batch's disparity" */
const char *cairn_step_text(const cairn_planned_mode *planned, int step, cairn_arena *arena);

void cairn_inspector_free(cairn_inspector *inspector);
