#include "runner/commands/job.h"

#include "core/clock.h"
#include "runner/experiment/ranks.h"
#include "runner/logdir/log.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WARM_UP_STEPS = 2, USUAL_STEPS = 5, MAX_STEPS = 1000000 };

typedef struct {
    cairn_arena *arena;
    cairn_learner learner;
    bool predict, profile, leads;
    int steps, threads;
    double first_seconds;
    double *seconds; /* of each timed step, in rising order */
} benchmark;

/* As in a run, each step also uploads the next one's batch. A step that finds the loss scale too high is taken again.
 */
static bool take_step(benchmark *bench, const cairn_fields *batch, int step, cairn_error *error) {
    cairn_learner *learner = &bench->learner;
    cairn_result result;
    if (bench->predict)
        return cairn_network_run(learner->network, CAIRN_PREDICT, batch, &result, error);
    cairn_train_metrics metrics;
    do {
        if (!cairn_learner_start_step(learner, batch, step, error) ||
            !cairn_network_prefetch(learner->network, batch, error) ||
            !cairn_learner_finish_step(learner, step, &metrics, error))
            return false;
    } while (metrics.outcome == CAIRN_OVERFLOW);
    return metrics.outcome == CAIRN_UPDATED ||
           cairn_fail(error, "step %d made no update, so its time would mislead: %s", step,
                      cairn_skip_reason(metrics.outcome));
}

static int rising(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static bool time_steps(benchmark *bench, const cairn_fields *batch, cairn_error *error) {
    int total = WARM_UP_STEPS + bench->steps;
    double *seconds = CAIRN_NEW(bench->arena, double, total);
    bool ok = true;
    for (int i = 0; ok && i < total; i++) {
        if (bench->leads)
            cairn_live_line("step %d/%d", i + 1, total);
        if (bench->profile && i == WARM_UP_STEPS)
            cairn_network_start_profile(bench->learner.network);
        double start = cairn_seconds();
        ok = take_step(bench, batch, i + 1, error);
        seconds[i] = cairn_seconds() - start;
    }
    cairn_live_line_clear();
    bench->first_seconds = seconds[0];
    bench->seconds = seconds + WARM_UP_STEPS;
    qsort(bench->seconds, (size_t)bench->steps, sizeof *seconds, rising);
    return ok;
}

static double median_seconds(const benchmark *bench) {
    return (bench->seconds[(bench->steps - 1) / 2] + bench->seconds[bench->steps / 2]) / 2;
}

static void add_profile(cJSON *profile, const benchmark *bench) {
    cairn_op_times times = cairn_network_profile(bench->learner.network, bench->arena);
    for (int i = 0; i < times.count; i++) {
        cJSON *op = cJSON_CreateObject();
        cJSON_AddStringToObject(op, "op", times.at[i].op);
        cJSON_AddNumberToObject(op, "calls", (double)times.at[i].calls / bench->steps);
        cJSON_AddNumberToObject(op, "seconds", times.at[i].seconds / bench->steps);
        cJSON_AddNumberToObject(op, "flops", times.at[i].flops / bench->steps);
        cJSON_AddItemToArray(profile, op);
    }
}

static void print_json(const benchmark *bench) {
    cJSON *result = cJSON_CreateObject();
    cJSON_AddNumberToObject(result, "step_s", median_seconds(bench));
    cJSON_AddNumberToObject(result, "step_min_s", bench->seconds[0]);
    cJSON_AddNumberToObject(result, "first_step_s", bench->first_seconds);
    cJSON_AddNumberToObject(result, "peak_bytes", cairn_learner_peak_bytes(&bench->learner));
    cJSON_AddNumberToObject(result, "steps", bench->steps);
    cJSON_AddNumberToObject(result, "threads", bench->threads);
    cJSON_AddStringToObject(result, "device", cairn_device_name(bench->learner.backend));
    cJSON_AddNumberToObject(result, "ranks", bench->learner.experiment->group->size);
    if (bench->profile)
        add_profile(cJSON_AddArrayToObject(result, "profile"), bench);
    cairn_json_print_line(result, stdout);
}

static void print_profile(const benchmark *bench) {
    cairn_op_times times = cairn_network_profile(bench->learner.network, bench->arena);
    printf("\n%-28s %8s %10s %9s\n", "op, in one step", "calls", "ms", "GFLOP/s");
    for (int i = 0; i < times.count; i++) {
        const cairn_op_time *op = &times.at[i];
        printf("%-28s %8" PRId64 " %10.2f", op->op, op->calls / bench->steps, 1e3 * op->seconds / bench->steps);
        if (op->flops)
            printf(" %9.1f", op->flops / op->seconds / 1e9);
        putchar('\n');
    }
}

static void print_table(const benchmark *bench) {
    printf("step_s        %.4f (median of %d)\n", median_seconds(bench), bench->steps);
    printf("step_min_s    %.4f\n", bench->seconds[0]);
    printf("first_step_s  %.4f\n", bench->first_seconds);
    printf("peak_bytes    %s\n", cairn_bytes_text(cairn_learner_peak_bytes(&bench->learner)).text);
    printf("threads       %d\n", bench->threads);
    printf("device        %s\n", cairn_device_name(bench->learner.backend));
    printf("ranks         %d\n", bench->learner.experiment->group->size);
    if (bench->profile)
        print_profile(bench);
}

static bool prepare(benchmark *bench, cairn_experiment *experiment, const cairn_source *source, cairn_error *error) {
    const cairn_trainer_config *trainer = &experiment->trainer;
    bench->learner.loads_all = cairn_trainer_loads_all(trainer);
    bench->learner.loads_nothing = !trainer->loadckpt;
    if (trainer->memory_limit && !bench->predict)
        bench->learner.needs = cairn_needs_of(experiment, source, (cairn_source_list){0});
    return cairn_experiment_count_epochs(experiment, source->count, error) &&
           (bench->predict ? cairn_learner_for_prediction : cairn_learner_for_training)(&bench->learner, error) &&
           (!trainer->loadckpt || !bench->leads || cairn_learner_load_start(&bench->learner, error));
}

static bool time_first_batch(benchmark *bench, const cairn_source *source, cairn_error *error) {
    const cairn_experiment *experiment = bench->learner.experiment;
    cairn_loader *loader = cairn_learner_loader(&bench->learner, source, 0, error);
    const cairn_batch *batch = loader ? cairn_loader_next(loader, error) : NULL;
    bool ok = cairn_group_agree(experiment->group, batch != NULL, error) && batch;
    if (ok && bench->leads)
        fprintf(stderr, "timing %s of %s on %s %s\n", bench->predict ? "predictions" : "training steps",
                experiment->model->component.name, batch->fields.at[0].name,
                cairn_shape_text(batch->fields.at[0].shape).text);
    ok = ok && time_steps(bench, &batch->fields, error);
    cairn_loader_free(loader);
    return ok;
}

static bool measure(cairn_job *job, cairn_error *error) {
    cairn_experiment *experiment = &job->experiment;
    benchmark bench = {
        .arena = job->call->arena,
        .learner = {.experiment = experiment},
        .leads = cairn_leads(experiment->group),
        .predict = cairn_call_flag(job->call, "--predict"),
        .profile = cairn_call_flag(job->call, "--profile"),
        .steps = cairn_experiment_overrides(experiment, "trainer.steps") ? experiment->trainer.steps : USUAL_STEPS,
    };
    if (bench.steps > MAX_STEPS)
        return cairn_refuse(error, "trainer.steps is %d, but `run bench` times at most %d", bench.steps, MAX_STEPS);
    if (!cairn_ranks_start_threads(experiment->group, experiment->trainer.threads, &bench.threads, error))
        return false;
    cairn_source *source = cairn_experiment_open(experiment, CAIRN_SPLIT_TRAIN, error);
    bool ok = cairn_group_agree(experiment->group, source && prepare(&bench, experiment, source, error), error) &&
              cairn_ranks_share_learner(&bench.learner, error) && time_first_batch(&bench, source, error);
    if (ok && bench.leads)
        (cairn_call_flag(job->call, "--json") ? print_json : print_table)(&bench);
    cairn_learner_free(&bench.learner);
    cairn_source_close(source);
    return ok;
}

static bool start(cairn_call *call, cairn_error *error) {
    return cairn_job_run(&(cairn_job){.call = call, .overrides = call->words}, measure, error);
}

const cairn_command cairn_command_bench = {
    .name = "bench",
    .usage = "[OVERRIDE...]",
    .summary = "Time the training step on one fixed batch",
    .details = "After 2 steps of warm-up it times 5, or as many as trainer.steps on the command line says.\n"
               "A step includes clipping and the optimizer.\n",
    .flags = (const cairn_flag[]){{"--predict", NULL, NULL, "time prediction in place of training"},
                                  {"--profile", NULL, NULL, "add the time of each kind of op"},
                                  {"--json", NULL, NULL, "print one JSON object"},
                                  CAIRN_JOB_FLAGS,
                                  {0}},
    .run = start,
};
