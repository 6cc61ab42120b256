#include "runner/experiment/memory.h"

#include <math.h>
#include <sys/param.h>

/* Measured: the program with its libraries, once it has computed and saved. */
enum { PROCESS_BYTES = 42 << 20 };

/* What a thread that reads samples takes outside its arenas: its stack, and the libraries' buffers. */
enum { READER_BYTES = 1 << 20 };

/* The one in use, and two that are on their way to it. */
enum { BATCHES_ON_A_GPU = 3 };

static double bytes_of(const cairn_fields *batch) {
    double bytes = 0;
    for (int i = 0; i < batch->count; i++)
        bytes += (double)cairn_array_bytes(&batch->at[i]);
    return bytes;
}

static double val_batch_bytes(const cairn_data_needs *needs) {
    double bytes = 0;
    for (int i = 0; i < needs->largest.count; i++)
        bytes = fmax(bytes, bytes_of(&needs->largest.at[i]));
    return bytes;
}

/* A sample in the ring is being read or is waiting. Scoring and drawing one count as another reader. */
static double val_loader_bytes(const cairn_loader_config *loader, const cairn_data_needs *needs) {
    if (!needs->largest.count)
        return 0;
    double ring = (double)MIN(loader->val_batch_size + loader->workers, needs->val_samples);
    double readers = fmin(MAX(loader->workers, 1), ring);
    return val_batch_bytes(needs) + (ring - readers) * needs->val.held +
           (readers + 1) * (needs->val.reading + READER_BYTES);
}

/* Every rank counts the largest portion, so that all make the same choices. */
static double data_bytes(const cairn_learner *learner) {
    const cairn_loader_config *loader = &learner->experiment->loader;
    const cairn_data_needs *needs = &learner->needs;
    int batch = howmany(learner->portion.global, learner->portion.ranks);
    double sample = bytes_of(&learner->batch_shapes) / learner->portion.micro;
    if (!learner->backend->on_host)
        return BATCHES_ON_A_GPU * fmax(batch * sample, val_batch_bytes(needs));
    return batch * sample + (2 * batch + loader->workers) * fmax(needs->train.held, sample) +
           MAX(loader->workers, 1) * (needs->train.reading + READER_BYTES) + val_loader_bytes(loader, needs);
}

static double process_bytes(const cairn_learner *learner) {
    int training_plans = learner->portion.rounds > 1 ? 2 : 1; /* the last micro-batch may be smaller */
    int val_plans = learner->needs.val_shapes_differ ? CAIRN_CACHED_PLANS - 1 : 1;
    return PROCESS_BYTES +
           (double)(training_plans * learner->cost.plan_bytes + val_plans * learner->val_cost.plan_bytes);
}

/* On the host, pages that are never touched take no memory, so only trained weights count for gradients and optimizer
 * state. On a GPU, what the driver and the libraries hold is left out, as it is from the memory that the GPU offers. */
cairn_memory cairn_training_memory(const cairn_learner *learner) {
    const cairn_experiment *experiment = learner->experiment;
    bool on_host = learner->backend->on_host;
    double trained = on_host ? (double)cairn_learner_trained_count(learner) * sizeof(float)
                             : (double)cairn_params_changing_bytes(learner->params);
    int slots = cairn_optimizer_slot_count(experiment->optimizer, experiment->optimizer_config);
    cairn_memory memory = {
        .parts = {
            {"workspace", (double)MAX(learner->cost.workspace_bytes, learner->val_cost.workspace_bytes)},
            {"weights", (double)cairn_params_bytes(learner->params)},
            {"gradients", trained * (learner->portion.invariant ? 3 : 1)}, /* with their fixed-point sums */
            {"optimizer", trained * slots},
            {"batches", data_bytes(learner)},
            {"process", on_host ? process_bytes(learner) : 0},
        }};
    for (int i = 0; i < CAIRN_MEMORY_PARTS; i++)
        memory.peak += memory.parts[i].bytes;
    return memory;
}

static int ranks_sharing(const cairn_learner *learner) {
    const cairn_group *group = learner->experiment->group;
    if (!learner->backend->on_host)
        return 1;
    return group->size > 1 ? group->local_size : learner->portion.ranks;
}

double cairn_memory_on_offer(const cairn_learner *learner) {
    return (double)learner->backend->available(learner->backend) / ranks_sharing(learner);
}

bool cairn_check_training_memory(const cairn_learner *learner, cairn_error *error) {
    const cairn_backend *backend = learner->backend;
    double peak = cairn_training_memory(learner).peak, offer = cairn_memory_on_offer(learner);
    if (peak <= offer)
        return true;
    int sharing = ranks_sharing(learner);
    cairn_error_set(error, CAIRN_REFUSED, "training on batches of %s needs %s of memory, but %s has %s%s",
                    cairn_shape_text(learner->batch_shapes.at[0].shape).text, cairn_bytes_text(sharing * peak).text,
                    backend->hardware, cairn_bytes_text(sharing * offer).text, backend->on_host ? "" : " free");
    cairn_error_advise(error, "trainer.memory_limit=%.0fMiB picks recomputation and a micro-batch size to fit",
                       floor(CAIRN_USABLE_SHARE * offer / 0x1p20));
    cairn_error_advise(error, "or set trainer.micro_batch_size, or lower dataloader.batch_size or dataset.crop; "
                              "`run plan` shows what a setting needs");
    cairn_precision precision = learner->experiment->trainer.precision;
    if (!backend->on_host && (precision == CAIRN_PRECISION_FP32 || precision == CAIRN_PRECISION_TF32))
        cairn_error_advise(error, "trainer.precision=bf16 needs about half as much");
    return false;
}
