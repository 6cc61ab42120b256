/* The runs of the flat gradient buffer that are summed over the ranks at once. */
#pragma once

#include "core/graph/plan.h"

typedef struct {
    int64_t offset, count;
    int ready; /* the step of the plan that completes it */
} cairn_bucket;

typedef CAIRN_LIST(cairn_bucket) cairn_buckets;

/* In the order in which they become ready. They live in the plan's graph. */
cairn_buckets cairn_buckets_of(const cairn_plan *plan);

/* A hash of the sums over ranks that a replay starts, in order. Ranks can only run plans together that agree in it. */
uint64_t cairn_order_of_sums(const cairn_plan *plan, const cairn_buckets *buckets);
