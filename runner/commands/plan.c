#include "runner/commands/job.h"

#include "kernels/cpu/parallel.h"
#include "runner/experiment/fit.h"
#include "runner/experiment/memory.h"

#include <inttypes.h>

typedef struct {
    cairn_learner learner;
    cairn_memory memory;
    bool counts_data;
    double offer;  /* of the device */
    int suggested; /* the micro-batch that fits it, or 0 */
} forecast;

/* The plan is that of a micro-batch. */
static double for_the_batch(const cairn_learner *learner, double flops) {
    return flops * learner->portion.global / learner->portion.micro;
}

static void print_json(const forecast *f) {
    const cairn_learner *learner = &f->learner;
    cJSON *plan = cJSON_CreateObject();
    cJSON_AddNumberToObject(plan, "parameters", (double)cairn_params_weight_count(learner->params));
    cJSON_AddNumberToObject(plan, "trained_parameters", (double)cairn_learner_trained_count(learner));
    cJSON_AddNumberToObject(plan, "flops", for_the_batch(learner, learner->cost.flops));
    cJSON_AddNumberToObject(plan, "peak_bytes", f->memory.peak);
    cJSON_AddBoolToObject(plan, "counts_data", f->counts_data);
    cJSON_AddBoolToObject(plan, "recompute", learner->cost.recomputes);
    cJSON_AddNumberToObject(plan, "micro_batch_size", learner->portion.micro);
    cJSON_AddItemToObject(plan, "suggested_micro_batch_size",
                          f->suggested ? cJSON_CreateNumber(f->suggested) : cJSON_CreateNull());
    cJSON *parts = cJSON_AddObjectToObject(plan, "bytes"), *modules = cJSON_AddArrayToObject(plan, "modules");
    for (int i = 0; i < CAIRN_MEMORY_PARTS; i++)
        cJSON_AddNumberToObject(parts, f->memory.parts[i].name, f->memory.parts[i].bytes);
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

static void print_memory(const forecast *f) {
    const cairn_learner *learner = &f->learner;
    printf("peak_bytes   %s%s\n", cairn_bytes_text(f->memory.peak).text,
           f->counts_data ? "" : ", without validation and decoding: the data cannot be opened");
    for (int i = 0; i < CAIRN_MEMORY_PARTS; i++)
        printf("  %-10s %s%s\n", f->memory.parts[i].name, cairn_bytes_text(f->memory.parts[i].bytes).text,
               i == CAIRN_WORKSPACE_PART && learner->val_cost.workspace_bytes > learner->cost.workspace_bytes
                   ? ", for validation"
                   : "");
    printf("%s has %s for a rank: ", learner->backend->hardware, cairn_bytes_text(f->offer).text);
    if (f->suggested == learner->portion.micro)
        puts("this fits");
    else if (f->suggested)
        printf("trainer.micro_batch_size=%d fits%s\n", f->suggested,
               learner->cost.mixes_samples ? ", but changes this model's result" : "");
    else
        printf("no micro-batch fits%s\n", learner->cost.recomputes ? "" : "; try trainer.recompute=true");
}

static void print_table(const forecast *f) {
    const cairn_learner *learner = &f->learner;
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
    printf("flops        %.1f G a training step%s\n", for_the_batch(learner, learner->cost.flops) / 1e9,
           learner->cost.recomputes ? ", with recomputation" : "");
    print_memory(f);
}

static bool foresee(forecast *f, cairn_error *error) {
    const cairn_experiment *experiment = f->learner.experiment;
    f->counts_data = cairn_open_for_needs(experiment, &f->learner.needs, &(cairn_error){0});
    if (!cairn_learner_plan(&f->learner, error))
        return false;
    f->memory = cairn_training_memory(&f->learner);
    f->offer = cairn_memory_on_offer(&f->learner);
    f->suggested = f->learner.portion.micro;
    cairn_learner trial = f->learner;
    return f->memory.peak <= CAIRN_USABLE_SHARE * f->offer ||
           cairn_largest_micro_batch(&trial, CAIRN_USABLE_SHARE * f->offer, &f->suggested, error);
}

static bool print_plan(cairn_job *job, cairn_error *error) {
    cairn_cpu_start(job->experiment.trainer.threads);
    forecast f = {.learner.experiment = &job->experiment};
    bool ok = foresee(&f, error);
    if (ok)
        (cairn_call_flag(job->call, "--json") ? print_json : print_table)(&f);
    cairn_learner_free(&f.learner);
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
