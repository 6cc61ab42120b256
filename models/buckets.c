#include "models/buckets.h"

#include "core/graph/twins.h"
#include "core/random.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    BUCKET_FLOATS = 1 << 20, /* enough to hide a sum's latency, and little to wait for after the backward pass */
    GAP_FLOATS = 1 << 14,    /* of untrained entries, that cost less to send along than another bucket */
};

static int by_offset(const void *left, const void *right) {
    const cairn_bucket *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static int by_readiness(const void *left, const void *right) {
    const cairn_bucket *a = left, *b = right;
    return a->ready != b->ready ? a->ready - b->ready : by_offset(left, right);
}

static void sort(cairn_buckets *buckets, int (*compare)(const void *, const void *)) {
    if (buckets->count)
        qsort(buckets->at, (size_t)buckets->count, sizeof *buckets->at, compare);
}

cairn_buckets cairn_buckets_of(const cairn_plan *plan) {
    cairn_arena *arena = &plan->program.graph->arena;
    cairn_buckets entries = {0}, buckets = {0};
    for (int index = 0; index < plan->program.order.count; index++)
        for (int i = 0; i < plan->steps[index].gradient_of.count; i++) {
            const cairn_param *param = plan->steps[index].gradient_of.at[i];
            CAIRN_PUSH(arena, &entries, (cairn_bucket){param->offset, param->count, index});
        }
    sort(&entries, by_offset);
    for (int i = 0; i < entries.count; i++) {
        cairn_bucket entry = entries.at[i], *last = buckets.count ? &buckets.at[buckets.count - 1] : NULL;
        if (last && last->count < BUCKET_FLOATS && entry.offset - last->offset - last->count < GAP_FLOATS)
            *last =
                (cairn_bucket){last->offset, entry.offset + entry.count - last->offset, MAX(last->ready, entry.ready)};
        else
            CAIRN_PUSH(arena, &buckets, entry);
    }
    sort(&buckets, by_readiness);
    return buckets;
}

static uint64_t followed_by(uint64_t hash, int64_t offset, int64_t count) {
    const uint64_t words[] = {hash, (uint64_t)offset, (uint64_t)count};
    return cairn_hash(words, sizeof words);
}

uint64_t cairn_order_of_sums(const cairn_plan *plan, const cairn_buckets *buckets) {
    uint64_t hash = 0;
    for (int index = 0, next = 0; index < plan->program.order.count; index++) {
        const nn_tensor *node = plan->program.order.at[index];
        if (cairn_is_collective(node))
            hash = followed_by(hash, -1, nn_count(node));
        for (; next < buckets->count && buckets->at[next].ready == index; next++)
            hash = followed_by(hash, buckets->at[next].offset, buckets->at[next].count);
    }
    return hash;
}
