#include "runner/commands/job.h"

#include "kernels/cpu/parallel.h"
#include "runner/doctor/checks.h"
#include "runner/doctor/training.h"
#include "runner/logdir/summary.h"

#include <string.h>

typedef struct {
    cairn_call *call;
    const cairn_trainer_config *trainer;
    cairn_group *group;
    int checks, failures;
} doctor;

static void print_gpus(void) {
    cairn_error why = {0};
    const cairn_cuda_module *cuda = cairn_cuda_load(&why);
    int count = cuda ? cuda->count(&why) : 0;
    for (int i = 0; i < count; i++) {
        cairn_gpu_info gpu;
        if (cuda->describe(i, &gpu, &why))
            printf("gpu %-7d %s, compute capability %d.%d, %s\n", i, gpu.name, gpu.major, gpu.minor,
                   cairn_bytes_text((double)gpu.bytes).text);
    }
    if (why.status != CAIRN_OK)
        printf("no gpu      %s\n", why.message);
    if (cuda)
        printf("libraries   %s\n", cuda->versions());
}

/* The name goes out first, so that a crash or a hang shows where it was. */
static cairn_findings begin(doctor *d, const char *check, const char *variant) {
    printf("%-11s %-30s ", check, variant);
    fflush(stdout);
    return (cairn_findings){.arena = d->call->arena};
}

static void conclude(doctor *d, const cairn_findings *findings) {
    puts(findings->list.count ? "FAILED" : "ok");
    for (int i = 0; i < findings->list.count; i++)
        printf("  %s: %s\n", findings->list.at[i].subject, findings->list.at[i].text);
    fflush(stdout);
    d->checks++;
    d->failures += findings->list.count > 0;
}

static bool check_ops(doctor *d, cairn_precision precision, bool deterministic, cairn_error *error) {
    cairn_gpu_options options = {
        .tf32 = precision == CAIRN_PRECISION_TF32, .deterministic = deterministic, .capture = d->trainer->cuda_graph};
    cairn_backend *backend = cairn_backend_open(d->trainer->device, options, error);
    if (!backend)
        return false;
    const char *name = cairn_precision_names[precision];
    cairn_findings findings =
        begin(d, "ops", deterministic ? name : cairn_arena_printf(d->call->arena, "%s, with timed algorithms", name));
    cairn_check_ops(backend, cairn_precision_dtype(precision), options.tf32, &findings);
    conclude(d, &findings);
    cairn_backend_close(backend);
    return true;
}

static void check_collectives(doctor *d, cairn_backend *backend, cairn_error *fault) {
    const char *library = backend->on_host ? "Gloo" : d->group->size > 1 ? "Gloo and NCCL" : "NCCL";
    cairn_findings findings = begin(
        d, "collectives",
        cairn_arena_printf(d->call->arena, "%d rank%s, %s", d->group->size, d->group->size > 1 ? "s" : "", library));
    if (!cairn_check_collectives(backend, d->group, fault))
        cairn_find(&findings, "collectives", "%.*s", (int)strcspn(fault->message, "\n"), fault->message);
    conclude(d, &findings);
}

/* The other checks concern one device, and take a doctor that runs alone. */
static bool examine_ranks(doctor *d, cairn_backend *backend, cairn_error *error) {
    int64_t on_hosts = backend->on_host;
    if (!d->group->sum(d->group, &on_hosts, 1, CAIRN_SUM_I64, error))
        return false;
    if (on_hosts % d->group->size)
        return cairn_fail(error, "%d of the %d ranks found no GPU, and the others did", (int)on_hosts, d->group->size);
    check_collectives(d, backend, error);
    if (!d->failures)
        printf("\nthe collectives passed%s; without ranks, the doctor checks the ops and the models\n",
               backend->on_host ? ", but no GPU was checked" : "");
    return !d->failures;
}

/* TF32 and the choice of algorithms exist only on a GPU. */
static bool run_checks(doctor *d, cairn_backend *backend, cairn_error *error) {
    bool on_gpu = !backend->on_host;
    for (cairn_precision precision = 0; cairn_precision_names[precision]; precision++)
        if ((on_gpu || precision != CAIRN_PRECISION_TF32) && !check_ops(d, precision, true, error))
            return false;
    if (on_gpu &&
        !(check_ops(d, CAIRN_PRECISION_FP32, false, error) && check_ops(d, CAIRN_PRECISION_BF16, false, error)))
        return false;

    cairn_findings findings = begin(d, "optimizers", "");
    cairn_check_optimizers(backend, &findings);
    conclude(d, &findings);

    bool sound = !d->failures; /* on a faulty op, every model would only fail in its turn */
    for (cairn_precision precision = 0; sound && cairn_precision_names[precision]; precision++)
        if (on_gpu || precision != CAIRN_PRECISION_TF32) {
            findings = begin(d, "training", cairn_precision_names[precision]);
            cairn_check_training(d->call->words, precision, &findings);
            conclude(d, &findings);
        }
    if (on_gpu)
        check_collectives(d, backend, &(cairn_error){0});
    return true;
}

static bool examine_device(doctor *d, cairn_backend *backend, cairn_error *error) {
    if (!run_checks(d, backend, error))
        return false;
    if (d->failures)
        return cairn_fail(error, "%d of %d checks failed; do not trust this device's results", d->failures, d->checks);
    printf("\nall %d checks passed%s\n", d->checks, backend->on_host ? ", but no GPU was checked" : "");
    return true;
}

static bool examine(cairn_job *job, cairn_error *error) {
    cairn_group *group = job->experiment.group;
    doctor d = {.call = job->call, .trainer = &job->experiment.trainer, .group = group};
    printf("cpu         %s, threads: %d\n", cairn_processor_name().text, cairn_cpu_start(d.trainer->threads));
    print_gpus();
    cairn_gpu_options options = {
        .capture = d.trainer->cuda_graph, .local_rank = group->local_rank, .local_size = group->local_size};
    cairn_backend *backend = cairn_backend_open(d.trainer->device, options, error);
    bool ok = cairn_group_agree(group, backend != NULL, error) && backend;
    if (ok) {
        printf("\nchecking %s\n", backend->on_host ? "the CPU" : backend->hardware);
        ok = (group->size > 1 ? examine_ranks : examine_device)(&d, backend, error);
    }
    cairn_backend_close(backend);
    return ok;
}

static bool is_heeded(const char *override) {
    static const char *const keys[] = {"trainer.device=", "trainer.cuda_graph=", "trainer.threads=", "dist."};
    for (int i = 0; i < CAIRN_COUNT(keys); i++)
        if (!strncmp(override, keys[i], strlen(keys[i])))
            return true;
    return false;
}

static bool start(cairn_call *call, cairn_error *error) {
    for (int i = 0; i < call->words.count; i++)
        if (!is_heeded(call->words.at[i]))
            return cairn_refuse(error,
                                "`run doctor` does not take %s\n"
                                "  it tries every model and precision, and takes only trainer.device, "
                                "trainer.cuda_graph, trainer.threads and dist.*",
                                call->words.at[i]);
    return cairn_job_run(&(cairn_job){.call = call, .overrides = call->words}, examine, error);
}

const cairn_command cairn_command_doctor = {
    .name = "doctor",
    .usage = "[trainer.device=DEVICE] [trainer.cuda_graph=false] [trainer.threads=N] [dist.nproc=N]",
    .summary = "List the devices and libraries, and check the GPU against the CPU",
    .details = "It runs every op, optimizer and model, in every precision, and names what differs.\n"
               "Without a GPU it checks the CPU alone; trainer.device=cuda makes that an error.\n"
               "With dist.nproc, or under a launcher, it checks the collectives between the ranks instead.\n",
    .run = start,
};
