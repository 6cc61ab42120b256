#include "runner/train/step.h"

#include "core/clock.h"
#include "runner/train/signals.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { MAX_NAMES_BYTES = 1024 };

/* While the device works, the next batch goes up to it. */
static bool learn(const cairn_stepper *s, int64_t step, cairn_train_metrics *metrics, cairn_error *error) {
    if (!cairn_learner_start_step(s->learner, &s->batch->fields, step, error))
        return false;
    const cairn_batch *next = s->learner->backend->on_host ? NULL : cairn_loader_peek(s->loader);
    if (next) /* if it fails, that batch's own step will say so */
        cairn_network_prefetch(s->learner->network, &next->fields, &(cairn_error){0});
    return cairn_learner_finish_step(s->learner, step, metrics, error);
}

bool cairn_take_step(cairn_stepper *s, int64_t step, cairn_train_metrics *metrics, cairn_error *error) {
    cairn_group *group = s->learner->experiment->group;
    __atomic_store_n(&group->step, step, __ATOMIC_RELAXED);
    double start = cairn_seconds();
    s->batch = cairn_loader_next(s->loader, error);
    if (!cairn_group_agree(group, s->batch != NULL, error) || !s->batch ||
        !cairn_count_damaged(s->learner, s->batch, s->progress, s->log, error))
        return false;
    double loaded = cairn_seconds();
    s->torn = !learn(s, step, metrics, error) || !cairn_signals_share(group, &(bool){false}, error);
    metrics->data_seconds = loaded - start;
    metrics->step_seconds = cairn_seconds() - loaded;
    metrics->peak_bytes = cairn_learner_peak_bytes(s->learner);
    return !s->torn;
}

/* What one rank knows. The earliest fault is the cause: a batch norm hands it on to the other ranks. */
typedef struct {
    int round, op; /* INT_MAX if it found none */
    char tensor[256], samples[MAX_NAMES_BYTES];
} finding;

static const char *joined(cairn_arena *arena, const char *list, const char *more) {
    if (strlen(list) + strlen(more) >= MAX_NAMES_BYTES - sizeof ", ...")
        return cairn_has_suffix(list, "...") ? list : cairn_arena_printf(arena, "%s, ...", list);
    return cairn_arena_printf(arena, "%s%s%s", list, *list && *more ? ", " : "", more);
}

static finding describe(const cairn_stepper *s, cairn_culprit culprit, cairn_arena *arena) {
    const cairn_portion *portion = &s->learner->portion;
    finding found = {.round = INT_MAX, .op = INT_MAX};
    cairn_micro_batch part = {.count = portion->count};
    if (culprit.tensor) {
        part = culprit.part;
        found = (finding){.round = part.first / portion->micro, .op = culprit.op};
        snprintf(found.tensor, sizeof found.tensor, "%s", culprit.tensor);
    }
    const char *names = "";
    for (int i = part.first; i < part.first + part.count; i++)
        names = joined(arena, names, s->batch->names[i]);
    snprintf(found.samples, sizeof found.samples, "%s", names);
    return found;
}

static cairn_diagnosis conclude(const cairn_bytes *findings, int ranks, cairn_arena *arena) {
    const finding *first = (const finding *)findings[0].data;
    const char *all = "";
    for (int rank = 0; rank < ranks; rank++) {
        const finding *found = (const finding *)findings[rank].data;
        all = joined(arena, all, found->samples);
        if (found->round < first->round || (found->round == first->round && found->op < first->op))
            first = found;
    }
    return *first->tensor ? (cairn_diagnosis){first->samples, first->tensor} : (cairn_diagnosis){all, NULL};
}

bool cairn_learner_diagnose(cairn_stepper *s, const cairn_train_metrics *metrics, cairn_arena *arena,
                            cairn_diagnosis *diagnosis, cairn_error *error) {
    cairn_group *group = s->learner->experiment->group;
    cairn_culprit culprit = {0};
    s->torn = true; /* until the step is counted, its loss scale and its damaged samples must not be saved */
    if (metrics->outcome == CAIRN_NOT_FINITE &&
        !cairn_network_inspect(s->learner->network, &s->batch->fields, metrics->loss_scale, arena, &culprit, error))
        return false;
    finding mine = describe(s, culprit, arena);
    cairn_bytes *findings = CAIRN_NEW(arena, cairn_bytes, group->size);
    if (!group->gather(group, (cairn_bytes){(char *)&mine, sizeof mine}, findings, arena, error))
        return false;
    s->torn = false;
    *diagnosis = cairn_leads(group) ? conclude(findings, group->size, arena) : (cairn_diagnosis){0};
    if (metrics->outcome == CAIRN_NOT_FINITE && !diagnosis->tensor && s->learner->portion.invariant)
        diagnosis->tensor = "the fixed-point sum of trainer.invariant, for which the gradient is too large";
    return true;
}
