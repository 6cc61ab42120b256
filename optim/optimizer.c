#include "optim/optimizer.h"

#include "optim/recorded.h"
#include "optim/update.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

extern const cairn_optimizer_kind cairn_optimizer_adamw, cairn_optimizer_adam, cairn_optimizer_sgd;

cairn_registry cairn_optimizers = {
    .group = "optimizer",
    .members =
        (const cairn_component *const[]){
            &cairn_optimizer_adamw.component,
            &cairn_optimizer_adam.component,
            &cairn_optimizer_sgd.component,
            NULL,
        },
};

double cairn_optimizer_peak_lr(const void *config) {
    return *(const double *)config;
}

int cairn_optimizer_slot_count(const cairn_optimizer_kind *kind, const void *config) {
    const char *names[CAIRN_MAX_SLOTS];
    return kind->name_slots ? kind->name_slots(config, names) : 0;
}

/* Each becomes a group's name in a checkpoint. */
static bool are_fit_names(const char *const *names, int count) {
    for (int i = 0; i < count; i++) {
        if (!names[i] || !isalpha((unsigned char)*names[i]) || strchr(names[i], '/'))
            return false;
        for (int earlier = 0; earlier < i; earlier++)
            if (!strcmp(names[earlier], names[i]))
                return false;
    }
    return true;
}

static bool name_slots(cairn_optimizer *optimizer, cairn_error *error) {
    const cairn_optimizer_kind *kind = optimizer->kind;
    int count = optimizer->slot_count =
        kind->name_slots ? kind->name_slots(optimizer->config, optimizer->slot_names) : 0;
    return (count >= 0 && count <= CAIRN_MAX_SLOTS && are_fit_names(optimizer->slot_names, count)) ||
           cairn_refuse(error, "%s must name 0 to %d slots\n  the names must differ, start with a letter and have no /",
                        kind->component.name, CAIRN_MAX_SLOTS);
}

cairn_optimizer *cairn_optimizer_create(const cairn_optimizer_kind *kind, const void *config, cairn_params *params,
                                        cairn_error *error) {
    cairn_optimizer *optimizer = CAIRN_NEW(&params->arena, cairn_optimizer, 1);
    *optimizer = (cairn_optimizer){.kind = kind, .config = config, .params = params};
    if (!name_slots(optimizer, error))
        return NULL;
    for (int i = 0; i < optimizer->slot_count; i++) {
        optimizer->slots[i] = cairn_params_buffer(params, error);
        if (!optimizer->slots[i])
            return NULL;
    }
    return !kind->record || cairn_record_updates(optimizer, error) ? optimizer : NULL;
}

void cairn_optimizer_release(cairn_optimizer *optimizer) {
    if (optimizer)
        cairn_release_updates(optimizer->recorded);
}

typedef CAIRN_LIST(cairn_span) spans;

static void add_spans(cairn_params *params, bool of_buffers, spans *list) {
    for (int i = 0; i < params->entries.count; i++) {
        const cairn_param *param = params->entries.at[i];
        for (int64_t done = 0; (of_buffers ? param->tracked : param->trained) && done < param->count;
             done += CAIRN_SPAN_FLOATS)
            CAIRN_PUSH(&params->arena, list,
                       (cairn_span){param->offset + done, MIN(param->count - done, CAIRN_SPAN_FLOATS)});
    }
}

static cairn_partial_sums square_sums(const cairn_update *update) {
    return (cairn_partial_sums){update->sums, 1, update->spans * CAIRN_SUM_WIDTH, 1};
}

/* Gives the back end all that a step works on. */
static cairn_update *place(const cairn_optimizer *optimizer, cairn_error *error) {
    cairn_params *params = optimizer->params;
    if (!cairn_params_place(params, true, error))
        return NULL;
    spans list = {0};
    add_spans(params, false, &list);
    if (!list.count) /* a loop needs a row */
        CAIRN_PUSH(&params->arena, &list, (cairn_span){0});
    cairn_update update = {params->backend, list.count,
                           .buffers = {.weights = params->device_values, .gradients = params->device_gradients}};
    add_spans(params, true, &list);
    update.tracked_spans = list.count - update.spans;
    for (int i = 0; i < optimizer->slot_count; i++)
        update.buffers.slots[i] =
            cairn_params_upload(params, optimizer->slots[i], cairn_params_changing_bytes(params), error);
    update.buffers.spans = cairn_params_upload(params, list.at, (size_t)list.count * sizeof *list.at, error);
    update.buffers.verdict = cairn_params_reserve(params, CAIRN_DEVICE_MEMORY, sizeof(cairn_verdict), error);
    update.sums =
        cairn_params_reserve(params, CAIRN_DEVICE_MEMORY, cairn_partial_sums_bytes(square_sums(&update)), error);
    update.verdict = cairn_params_reserve(params, CAIRN_PINNED_MEMORY, sizeof(cairn_verdict), error);
    return error->status == CAIRN_OK ? cairn_arena_copy(&params->arena, &update, sizeof update) : NULL;
}

bool cairn_optimizer_start(cairn_optimizer *optimizer, cairn_optimizer_step step, cairn_error *error) {
    if (!optimizer->update)
        optimizer->update = place(optimizer, error);
    cairn_update *update = optimizer->update;
    if (!update)
        return false;
    cairn_backend *backend = update->backend;
    cairn_verdict *verdict = update->buffers.verdict;
    CAIRN_LAUNCH(backend, sum_squares, update->spans, CAIRN_SUM_WIDTH, {update->buffers, update->sums});
    cairn_fold(backend, square_sums(update), NULL, NULL);
    CAIRN_LAUNCH(backend, judge, 1, 1, {verdict, update->sums, step.loss.loss, step.loss.divisor, step.max_norm});
    update->number = optimizer->updates + 1;
    update->lr = step.lr;
    if (!optimizer->recorded)
        optimizer->kind->update(optimizer->config, update);
    cairn_track_args changes = {update->buffers, (float)step.loss.change_divisor};
    changes.buffers.spans += update->spans;
    if (update->tracked_spans)
        CAIRN_LAUNCH(backend, track, update->tracked_spans, CAIRN_SPAN_FLOATS, changes);
    backend->copy(backend, update->verdict, verdict, sizeof *verdict);
    return !optimizer->recorded || cairn_replay_updates(optimizer, error);
}

double cairn_optimizer_finish(cairn_optimizer *optimizer) {
    double norm = optimizer->update->verdict->norm;
    optimizer->updates += isfinite(norm) != 0;
    return norm;
}

bool cairn_optimizer_fetch(const cairn_optimizer *optimizer, cairn_error *error) {
    const cairn_params *params = optimizer->params;
    for (int i = 0; optimizer->update && i < optimizer->slot_count; i++)
        if (!cairn_params_fetch(params, optimizer->slots[i], optimizer->update->buffers.slots[i], error))
            return false;
    return cairn_params_fetch(params, params->values, params->device_values, error);
}
