#include "runner/train/memory.h"

#include "core/graph/workspace.h"

/* Measured: the program with its libraries, and what the graph and oneDNN keep for each op of the plan. */
enum { PROCESS_BYTES = 42 << 20, OP_BYTES = 4 << 10 };

/* The one in use, and two that the loader reads ahead. */
enum { BATCHES_HELD = 3 };

static double batch_bytes(const cairn_fields *shapes) {
    double bytes = 0;
    for (int i = 0; i < shapes->count; i++)
        bytes += (double)cairn_array_bytes(&shapes->at[i]);
    return bytes;
}

/* Pages that are never touched take no memory, so only trained weights count for gradients and optimizer state. */
cairn_memory cairn_training_memory(const cairn_learner *learner) {
    const cairn_experiment *experiment = learner->experiment;
    double trained = (double)cairn_learner_trained_count(learner) * sizeof(float);
    int slots = cairn_optimizer_slot_count(experiment->optimizer, experiment->optimizer_config);
    cairn_memory memory = {.parts = {
                               {"workspace", (double)learner->cost.workspace_bytes},
                               {"weights", (double)learner->params->size * sizeof(float)},
                               {"gradients", trained},
                               {"optimizer", trained * slots},
                               {"batches", BATCHES_HELD * batch_bytes(&learner->batch_shapes)},
                               {"process", PROCESS_BYTES + (double)OP_BYTES * learner->cost.ops},
                           }};
    for (int i = 0; i < CAIRN_MEMORY_PARTS; i++)
        memory.peak += memory.parts[i].bytes;
    return memory;
}

bool cairn_check_training_memory(const cairn_learner *learner, cairn_error *error) {
    double peak = cairn_training_memory(learner).peak, limit = (double)cairn_memory_limit();
    return peak <= limit ||
           cairn_refuse(error,
                        "training on batches of %s needs %s of memory, but the machine has %s\n"
                        "  lower dataloader.batch_size or dataset.crop; `run plan` shows what a setting needs",
                        cairn_shape_text(learner->batch_shapes.at[0].shape).text, cairn_bytes_text(peak).text,
                        cairn_bytes_text(limit).text);
}
