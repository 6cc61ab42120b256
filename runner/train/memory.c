#include "runner/train/memory.h"

/* Measured: the program with its libraries, and what the graph and oneDNN keep for each op of the plan. */
enum { PROCESS_BYTES = 42 << 20, OP_BYTES = 4 << 10 };

/* The one in use, and two that the loader reads ahead or that are on their way to a GPU. */
enum { BATCHES_HELD = 3 };

static double batch_bytes(const cairn_fields *shapes) {
    double bytes = 0;
    for (int i = 0; i < shapes->count; i++)
        bytes += (double)cairn_array_bytes(&shapes->at[i]);
    return bytes;
}

/* On the host, pages that are never touched take no memory, so only trained weights count for gradients and optimizer
 * state. On a GPU, what the driver and the libraries hold is left out, as it is from the memory that the GPU offers. */
cairn_memory cairn_training_memory(const cairn_learner *learner) {
    const cairn_experiment *experiment = learner->experiment;
    const cairn_portion *portion = &learner->portion;
    bool on_host = learner->backend->on_host;
    double trained = (double)(on_host ? cairn_learner_trained_count(learner) : learner->params->size) * sizeof(float);
    double weights = (double)learner->params->size * sizeof(float);
    int slots = cairn_optimizer_slot_count(experiment->optimizer, experiment->optimizer_config);
    cairn_memory memory = {
        .parts = {
            {"workspace", (double)learner->cost.workspace_bytes},
            {"weights", weights},
            {"gradients", trained * (portion->invariant ? 3 : 1)}, /* with their fixed-point sums */
            {"optimizer", trained * slots},
            {"snapshot", on_host ? weights + trained * slots : 0}, /* of a save */
            {"batches", BATCHES_HELD * batch_bytes(&learner->batch_shapes) * portion->count / portion->micro},
            {"process", on_host ? PROCESS_BYTES + (double)OP_BYTES * learner->cost.ops : 0},
        }};
    for (int i = 0; i < CAIRN_MEMORY_PARTS; i++)
        memory.peak += memory.parts[i].bytes;
    return memory;
}

bool cairn_check_training_memory(const cairn_learner *learner, cairn_error *error) {
    cairn_backend *backend = learner->backend;
    const cairn_group *group = learner->experiment->group;
    int sharing = !backend->on_host ? 1 : (group->size > 1 ? group->local_size : learner->portion.ranks);
    double peak = sharing * cairn_training_memory(learner).peak, limit = (double)backend->available(backend);
    if (peak <= limit)
        return true;
    cairn_error_set(error, CAIRN_REFUSED, "training on batches of %s needs %s of memory, but %s has %s%s",
                    cairn_shape_text(learner->batch_shapes.at[0].shape).text, cairn_bytes_text(peak).text,
                    backend->hardware, cairn_bytes_text(limit).text, backend->on_host ? "" : " free");
    cairn_error_advise(error, "set trainer.micro_batch_size, or lower dataloader.batch_size or dataset.crop; "
                              "`run plan` shows what a setting needs");
    cairn_precision precision = learner->experiment->trainer.precision;
    if (!backend->on_host && (precision == CAIRN_PRECISION_FP32 || precision == CAIRN_PRECISION_TF32))
        cairn_error_advise(error, "trainer.precision=bf16 needs about half as much");
    return false;
}
