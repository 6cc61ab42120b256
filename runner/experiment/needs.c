#include "runner/experiment/needs.h"

#include <malloc.h>
#include <math.h>
#include <sys/param.h>

enum { FEW = 2, MANY = 16 };

static bool fits_within(const cairn_fields *a, const cairn_fields *b) {
    for (int i = 0; i < a->count; i++)
        for (int axis = 0; axis < CAIRN_MAX_RANK; axis++)
            if (i >= b->count || a->at[i].shape.dim[axis] > b->at[i].shape.dim[axis])
                return false;
    return true;
}

static void note_batch(cairn_arena *arena, cairn_data_needs *needs, cairn_fields batch) {
    needs->val_shapes_differ |= needs->largest.count && !cairn_fields_alike(&batch, &needs->largest.at[0]);
    for (int i = needs->largest.count - 1; i >= 0; i--) {
        if (fits_within(&batch, &needs->largest.at[i]))
            return;
        if (fits_within(&needs->largest.at[i], &batch))
            needs->largest.at[i] = needs->largest.at[--needs->largest.count];
    }
    CAIRN_PUSH(arena, &needs->largest, batch);
}

/* Reads `count` samples, spread evenly, on as many threads as a loader has. */
static void read_some(const cairn_experiment *experiment, const cairn_source *source, int64_t count, bool validation,
                      cairn_data_needs *needs) {
    cairn_sample_bytes *most = validation ? &needs->val : &needs->train;
    int batch_size = (int)MIN(experiment->loader.val_batch_size, source->count);
    count = MIN(count, source->count);
#pragma omp parallel for schedule(dynamic) num_threads(MAX(experiment->loader.workers, 1))
    for (int64_t i = 0; i < count; i++) {
        cairn_arena arena = {0};
        cairn_fields sample = {0};
        cairn_arena_meter *meter = cairn_arena_start_meter();
        bool ok = source->read(source, i * source->count / count, cairn_random_named((uint64_t)i, "needs"), &arena,
                               &sample, &(cairn_error){0});
#pragma omp critical
        if (ok) {
            *most =
                (cairn_sample_bytes){fmax(most->reading, (double)meter->peak), fmax(most->held, (double)meter->now)};
            if (validation)
                note_batch(experiment->arena, needs, cairn_batch_shapes(sample, batch_size));
        }
        cairn_arena_free(&arena);
    }
}

cairn_data_needs cairn_needs_of(const cairn_experiment *experiment, const cairn_source *train, cairn_source_list val) {
    bool thorough = experiment->trainer.memory_limit != NULL;
    cairn_data_needs needs = {0};
    read_some(experiment, train, thorough ? MANY : FEW, false, &needs);
    for (int i = 0; i < val.count; i++) {
        read_some(experiment, val.at[i], thorough ? INT64_MAX : FEW, true, &needs);
        needs.val_samples = MAX(needs.val_samples, val.at[i]->count);
    }
    malloc_trim(0); /* the loader's threads cannot use what these ones have freed */
    return needs;
}

bool cairn_open_for_needs(const cairn_experiment *experiment, cairn_data_needs *needs, cairn_error *error) {
    cairn_source *train = cairn_experiment_open(experiment, CAIRN_SPLIT_TRAIN, error);
    cairn_source_list val = {0};
    bool ok = train && (!experiment->trainer.val_every || cairn_experiment_open_val(experiment, &val, error));
    if (ok)
        *needs = cairn_needs_of(experiment, train, val);
    cairn_sources_close(val);
    cairn_source_close(train);
    return ok;
}
