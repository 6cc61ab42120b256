#include "runner/commands/job.h"

#include "kernels/cpu/parallel.h"
#include "runner/train/memory.h"

#include <inttypes.h>

/* The plan is that of a micro-batch. */
static double for_the_batch(const cairn_learner *learner, double flops) {
    return flops * learner->portion.global / learner->portion.micro;
}

static void print_json(const cairn_learner *learner, const cairn_memory *memory) {
    cJSON *plan = cJSON_CreateObject();
    cJSON_AddNumberToObject(plan, "parameters", (double)cairn_params_weight_count(learner->params));
    cJSON_AddNumberToObject(plan, "trained_parameters", (double)cairn_learner_trained_count(learner));
    cJSON_AddNumberToObject(plan, "flops", for_the_batch(learner, learner->cost.flops));
    cJSON_AddNumberToObject(plan, "peak_bytes", memory->peak);
    cJSON *parts = cJSON_AddObjectToObject(plan, "bytes"), *modules = cJSON_AddArrayToObject(plan, "modules");
    for (int i = 0; i < CAIRN_MEMORY_PARTS; i++)
        cJSON_AddNumberToObject(parts, memory->parts[i].name, memory->parts[i].bytes);
    for (int i = 0; i < learner->cost.modules.count; i++) {
        const cairn_module_cost *cost = &learner->cost.modules.at[i];
        cJSON *module = cJSON_CreateObject();
        cJSON_AddStringToObject(module, "name", cost->name);
        cJSON_AddNumberToObject(module, "parameters", (double)cost->parameters);
        cJSON_AddNumberToObject(module, "flops", for_the_batch(learner, cost->flops));
        cJSON_AddItemToArray(modules, module);
    }
    cairn_json_print_line(plan, stdout);
}

static void print_table(const cairn_learner *learner, const cairn_memory *memory) {
    printf("%-32s %12s %12s\n", "module", "parameters", "GFLOP");
    for (int i = 0; i < learner->cost.modules.count; i++) {
        const cairn_module_cost *cost = &learner->cost.modules.at[i];
        printf("%-32s %12" PRId64 " %12.3f\n", cost->name, cost->parameters, for_the_batch(learner, cost->flops) / 1e9);
    }
    const cairn_array *input = &learner->batch_shapes.at[0];
    printf("\nbatch        %s %s\n", input->name, cairn_shape_text(input->shape).text);
    if (learner->portion.micro < learner->portion.global)
        printf("             at once, of %d; the memory is one rank's, of %d\n", learner->portion.global,
               learner->portion.ranks);
    printf("parameters   %" PRId64 " (%" PRId64 " trained)\n", cairn_params_weight_count(learner->params),
           cairn_learner_trained_count(learner));
    printf("flops        %.1f G a training step\n", for_the_batch(learner, learner->cost.flops) / 1e9);
    printf("peak_bytes   %s\n", cairn_bytes_text(memory->peak).text);
    for (int i = 0; i < CAIRN_MEMORY_PARTS; i++)
        printf("  %-10s %s\n", memory->parts[i].name, cairn_bytes_text(memory->parts[i].bytes).text);
}

static bool print_plan(cairn_job *job, cairn_error *error) {
    cairn_cpu_start(job->experiment.trainer.threads);
    cairn_learner learner = {.experiment = &job->experiment};
    bool ok = cairn_learner_plan(&learner, error);
    if (ok) {
        cairn_memory memory = cairn_training_memory(&learner);
        (cairn_call_flag(job->call, "--json") ? print_json : print_table)(&learner, &memory);
    }
    cairn_learner_free(&learner);
    return ok;
}

static bool start(cairn_call *call, cairn_error *error) {
    return cairn_job_run_alone(&(cairn_job){.call = call, .overrides = call->words}, print_plan, error);
}

const cairn_command cairn_command_plan = {
    .name = "plan",
    .usage = "[OVERRIDE...]",
    .summary = "Count a training step's parameters, arithmetic and memory without running it",
    .flags = (const cairn_flag[]){{"--json", NULL, NULL, "print one JSON object"}, CAIRN_JOB_FLAGS, {0}},
    .run = start,
};
