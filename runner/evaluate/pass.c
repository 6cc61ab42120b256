/* In each round, every rank takes val_batch_size samples and sends them with their results to rank 0. So a task scores
 * and writes them as it does alone, and no sample is repeated to fill a round. */
#include "runner/evaluate/pass.h"

#include "runner/evaluate/parcel.h"
#include "runner/logdir/log.h"
#include "runner/train/signals.h"

#include <inttypes.h>
#include <sys/param.h>

static bool run_batch(const cairn_pass *pass, const cairn_batch *batch, cairn_result *result, cairn_error *error) {
    if (cairn_network_run(pass->learner->network, pass->mode, &batch->fields, result, error))
        return true;
    cairn_error_prefix(error, "cannot %s on %s: ", pass->mode == CAIRN_PREDICT ? "predict" : "validate",
                       batch->names[0]);
    return false;
}

/* Samples that differ in shape make several batches. */
static bool take_samples(const cairn_pass *pass, cairn_loader *loader, int64_t count, cairn_parcel *parcel,
                         cairn_error *error) {
    while (count > 0) {
        const cairn_batch *batch = cairn_loader_next(loader, error);
        cairn_result result;
        if (!batch || !run_batch(pass, batch, &result, error))
            return false;
        if (cairn_leads(pass->learner->experiment->group) ? !pass->visit(pass->context, batch, &result, error)
                                                          : !cairn_parcel_add(parcel, batch, &result, error))
            return false;
        count -= batch->size;
    }
    return true;
}

static bool visit_parcels(const cairn_pass *pass, cairn_bytes *parcels, int count, cairn_error *error) {
    for (int i = 0; i < count; i++)
        while (parcels[i].size) {
            cairn_batch batch;
            cairn_result result;
            cairn_parcel_take(&parcels[i], &batch, &result);
            if (!pass->visit(pass->context, &batch, &result, error))
                return false;
        }
    return true;
}

static bool take_round(const cairn_pass *pass, cairn_loader *loader, int64_t first, cairn_error *error) {
    const cairn_experiment *experiment = pass->learner->experiment;
    cairn_group *group = experiment->group;
    int64_t size = experiment->loader.val_batch_size, mine = first + group->rank * size;
    cairn_arena arena = {0};
    cairn_parcel parcel = {.arena = &arena};
    cairn_bytes *parcels = CAIRN_NEW(&arena, cairn_bytes, group->size);
    bool ok = cairn_group_agree(
                  group, take_samples(pass, loader, MIN(size, pass->source->count - mine), &parcel, error), error) &&
              group->gather(group, parcel.bytes, parcels, &arena, error) &&
              cairn_group_agree(group, !cairn_leads(group) || visit_parcels(pass, parcels, group->size, error), error);
    cairn_arena_free(&arena);
    return ok;
}

bool cairn_pass_run(const cairn_pass *pass, cairn_error *error) {
    const cairn_experiment *experiment = pass->learner->experiment;
    cairn_group *group = experiment->group;
    int64_t count = pass->source->count, round = (int64_t)experiment->loader.val_batch_size * group->size;
    cairn_loader *loader = cairn_loader_val(pass->source, &experiment->loader, group, error);
    bool ok = cairn_group_agree(group, loader != NULL, error), stop = false;
    for (int64_t first = 0; ok && first < count && !stop; first += round) {
        if (cairn_leads(group))
            cairn_live_line("%s %" PRId64 "/%" PRId64, pass->mode == CAIRN_PREDICT ? "predicting" : "validating", first,
                            count);
        ok = cairn_signals_share(group, &stop, error) && (stop || take_round(pass, loader, first, error));
    }
    if (cairn_leads(group))
        cairn_live_line_clear();
    cairn_loader_free(loader);
    return ok;
}
