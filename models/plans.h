/* A model's plans, by mode and batch shape. */
#pragma once

#include "models/mode.h"
#include "models/network.h"

/* Start it with the first five members. */
typedef struct {
    const cairn_model *model;
    const void *config;
    cairn_params *params;
    cairn_dtype precision;
    size_t budget;         /* see cairn_mode_plan */
    cairn_portion portion; /* optional; set it before the first plan */

    cairn_planned_mode *at[CAIRN_CACHED_PLANS]; /* the last used first */
    /* From the first training plan: a sample's terms of the loss, as in cairn_collector; and cairn_order_of_sums. */
    double terms;
    uint64_t order_of_sums;
} cairn_plans;

/* Records the model once, so that it declares its parameters. */
bool cairn_plans_declare(const cairn_plans *plans, const cairn_fields *example, cairn_error *error);

/* Refuses a batch that does not suit the task or the model's options. The model may read its data, which must be NULL
 * or on the host. */
bool cairn_plans_check(const cairn_plans *plans, cairn_mode mode, const cairn_fields *batch, cairn_error *error);

/* For a batch that has passed that check, or a part of one. The plan is valid until the next call. */
const cairn_planned_mode *cairn_plans_get(cairn_plans *plans, cairn_mode mode, const cairn_fields *batch,
                                          cairn_error *error);

/* Tells the user that the error comes from the size of this batch. Returns false. */
bool cairn_plans_blame(const cairn_plans *plans, const cairn_fields *batch, cairn_error *error);

/* Plans can be made again afterwards. */
void cairn_plans_free(cairn_plans *plans);
