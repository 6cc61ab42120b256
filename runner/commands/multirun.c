#include "runner/commands/sweep.h"

#include "runner/commands/join.h"
#include "runner/config/print.h"
#include "runner/experiment/sections.h"
#include "runner/logdir/logdir.h"
#include "runner/sweep/check.h"
#include "runner/sweep/share.h"
#include "runner/sweep/slurm.h"
#include "runner/train/run.h"

#include <string.h>

/* A sweep on its way from the command line to the disk. */
typedef struct {
    cairn_call *call;
    const cairn_sweeper *sweeper;
    cairn_sweep sweep;
    cairn_queue queue; /* of all its jobs */
    cairn_launcher launcher;
    cairn_place place;
    bool resume; /* trainer.resume */
    cairn_checker checker;
    cairn_config *faults; /* each message, with the list of the jobs that have it */
    cairn_config *takers; /* each option of a part that an override sets, with the number of jobs that have it */
    const char *home;     /* the folder that the first job names for the sweep */
    bool homes_differ;
    int bad, unbound; /* jobs, and those among them that have no config */
} multirun;

static const char *keep(multirun *run, const char *text) {
    return text ? cairn_arena_printf(run->call->arena, "%s", text) : NULL;
}

static int at_a_time(const multirun *run) {
    int parallel = run->launcher.parallel ? run->launcher.parallel : 1;
    return parallel < run->sweeper->count ? parallel : run->sweeper->count;
}

/* The first job that composes speaks for the whole sweep. If none does, each will say why. */
static bool take_settings(multirun *run, cairn_error *error) {
    cairn_arena *arena = run->call->arena, scratch = {0};
    cairn_composition first;
    int number = 0;
    while (number < run->sweeper->count &&
           !cairn_sweeper_compose(&scratch, run->sweeper, number, &first, &(cairn_error){0})) {
        cairn_arena_free(&scratch);
        number++;
    }
    cairn_arena_free(&scratch);
    if (number == run->sweeper->count)
        return true;
    if (!cairn_sweeper_compose(arena, run->sweeper, number, &first, error) ||
        !cairn_launcher_compose(arena, &first, &run->launcher, error) ||
        !cairn_call_launcher(run->call, &run->launcher, error))
        return false;
    run->sweep.threads =
        run->launcher.slurm ? cairn_slurm_threads(&run->launcher) : cairn_share_threads(at_a_time(run));
    run->checker = (cairn_checker){
        .arena = arena, .elsewhere = run->launcher.slurm, .threads = run->launcher.slurm ? 0 : run->sweep.threads};
    return cairn_place_compose(arena, &first, "sweep.dir", &run->place, error);
}

static cairn_sweep_job name_job(multirun *run, int number) {
    cairn_arena *arena = run->call->arena;
    cairn_sweep_job job = {.subdir = cairn_arena_printf(arena, "%d", number)};
    for (int key = 0; key < run->sweeper->keys.count; key++)
        CAIRN_PUSH(arena, &job.swept,
                   cairn_arena_printf(arena, "%s=%s", run->sweeper->keys.at[key],
                                      cairn_sweeper_value(run->sweeper, number, key)));
    return job;
}

/* A name that only follows from the model is not the user's. */
static bool note_home(multirun *run, const cairn_composition *composition, const cairn_experiment *experiment,
                      cairn_error *error) {
    const char *home;
    if (!cairn_composition_folder(experiment->arena, composition, "sweep.dir", &home, error))
        return false;
    const cairn_config *name = cairn_config_get(experiment->root, "trainer.logdir_name");
    const char *model = cairn_composition_choice(composition, "model");
    bool is_own = name && name->text && !(model && !strcmp(name->text, model));
    if (!home)
        home = cairn_logdir_join(experiment->arena, experiment->trainer.logdir, is_own ? name->text : "");
    if (!run->home)
        run->home = keep(run, home);
    run->homes_differ = run->homes_differ || strcmp(home, run->home) != 0;
    return true;
}

static void count_takers(multirun *run, const cairn_experiment *experiment) {
    cairn_arena *arena = run->call->arena;
    for (int i = 0; i < experiment->overrides.count; i++) {
        const cairn_override *override = &experiment->overrides.at[i];
        if (!override->value || !cairn_is_key_of_a_part(override->key))
            continue;
        cairn_config *takers = cairn_config_child(run->takers, override->key);
        if (!takers)
            takers = cairn_config_put(arena, run->takers, keep(run, override->key),
                                      cairn_config_int(arena, 0, run->takers->origin));
        takers->integer += cairn_config_get(experiment->root, override->key) != NULL;
    }
}

static bool bind_job(multirun *run, int number, cairn_arena *scratch, cairn_experiment *experiment,
                     cairn_error *error) {
    cairn_sweep_job *job = &run->sweep.jobs.at[number];
    cairn_composition composition;
    const char *subdir;
    if (!cairn_compose_job(scratch, run->sweeper, number, &composition, error) ||
        !cairn_call_warn(run->call, composition.warnings, error) ||
        !cairn_composition_folder(scratch, &composition, "sweep.subdir", &subdir, error) ||
        !cairn_experiment_bind(scratch, &composition, experiment, error) ||
        !note_home(run, &composition, experiment, error))
        return false;
    count_takers(run, experiment);
    const cairn_trainer_config *trainer = &experiment->trainer;
    job->subdir = subdir ? keep(run, subdir) : job->subdir;
    job->stop_after = trainer->stop_after.set ? trainer->stop_after.value : 0;
    job->config = keep(run, cairn_config_yaml(scratch, experiment->root, error));
    job->overrides =
        keep(run, cairn_overrides_yaml(scratch, cairn_sweeper_overrides(scratch, run->sweeper, number), error));
    if (!run->place.parent) {
        run->place.parent = keep(run, trainer->logdir);
        run->place.name = cairn_arena_printf(run->call->arena, "%s-sweep", trainer->logdir_name);
        run->resume = trainer->resume;
    }
    cairn_queued_job *queued = &run->queue.jobs.at[number];
    queued->device = trainer->device;
    queued->ranks = experiment->dist.nproc;
    queued->threads = trainer->threads ? trainer->threads : cairn_share_of_rank(run->sweep.threads, queued->ranks);
    cairn_queue_add_stop(&run->sweep, queued);
    return job->config && job->overrides;
}

static void note_fault(multirun *run, int number, const char *message) {
    cairn_arena *arena = run->call->arena;
    cairn_origin origin = run->faults->origin;
    cairn_config *jobs = cairn_config_child(run->faults, message);
    if (!jobs)
        jobs = cairn_config_put(arena, run->faults, keep(run, message),
                                cairn_config_new(arena, CAIRN_CONFIG_LIST, origin));
    cairn_config_append(arena, jobs, cairn_config_int(arena, number, origin));
    run->bad++;
}

static void add_job(multirun *run, int number) {
    CAIRN_PUSH(run->call->arena, &run->sweep.jobs, name_job(run, number));
    CAIRN_PUSH(run->call->arena, &run->queue.jobs, (cairn_queued_job){.number = number});
    cairn_arena scratch = {0};
    cairn_experiment experiment;
    cairn_error error = {0};
    bool bound = bind_job(run, number, &scratch, &experiment, &error);
    run->unbound += !bound;
    if (!bound || !cairn_check_job(&run->checker, &experiment, &error))
        note_fault(run, number, error.message);
    cairn_arena_free(&scratch);
}

static bool refuse_faults(multirun *run, cairn_error *error) {
    cairn_arena *arena = run->call->arena;
    if (cairn_call_flag(run->call, "--dry-run"))
        cairn_call_preview(run->call, &run->sweep, &run->queue, &(cairn_launcher){0}, error);
    fflush(stdout);
    for (int i = 0; i < run->faults->items.count; i++) {
        const cairn_config *jobs = run->faults->items.at[i];
        int count = jobs->items.count, *numbers = CAIRN_NEW(arena, int, count);
        for (int k = 0; k < count; k++)
            numbers[k] = (int)jobs->items.at[k]->integer;
        fprintf(stderr, "job%s %s: %s\n", count == 1 ? "" : "s", cairn_job_ranges(arena, numbers, count),
                jobs->place.key);
    }
    return cairn_refuse(error, "%d of %d jobs cannot run, so nothing was written", run->bad, run->sweeper->count);
}

/* The jobs whose config an earlier job has, as "2-3,7". */
static const char *repeated_jobs(const multirun *run) {
    cairn_arena *arena = run->call->arena;
    cairn_config *seen = cairn_config_new(arena, CAIRN_CONFIG_MAP, (cairn_origin){0});
    CAIRN_LIST(int) repeats = {0};
    for (int number = 0; number < run->sweep.jobs.count; number++) {
        const char *config = run->sweep.jobs.at[number].config;
        if (cairn_config_child(seen, config))
            CAIRN_PUSH(arena, &repeats, number);
        else
            cairn_config_put(arena, seen, config, cairn_config_int(arena, number, seen->origin));
    }
    return cairn_job_ranges(arena, repeats.at, repeats.count);
}

static bool warn_of_jobs(const multirun *run, cairn_error *error) {
    cairn_arena *arena = run->call->arena;
    cairn_names warnings = {0};
    if (run->homes_differ)
        CAIRN_PUSH(arena, &warnings,
                   "the jobs name different folders for the sweep, but all go to the first job's\n"
                   "  hydra.sweep.subdir names a folder for each job");
    for (int i = 0; i < run->takers->items.count; i++)
        if (!run->takers->items.at[i]->integer)
            CAIRN_PUSH(arena, &warnings,
                       cairn_arena_printf(arena, "%s does nothing, since no job has a part that takes it",
                                          run->takers->items.at[i]->place.key));
    const char *repeats = repeated_jobs(run);
    if (*repeats)
        CAIRN_PUSH(arena, &warnings,
                   cairn_arena_printf(arena, "these jobs repeat an earlier job's config, seed and all: %s", repeats));
    return cairn_call_warn(run->call, warnings, error);
}

static void warn_of_limits(const multirun *run) {
    if (run->checker.unchecked)
        fprintf(stderr,
                "warning: only %d different datasets, models and weights are tried ahead; %d jobs will try theirs as "
                "they start\n",
                CAIRN_MAX_CHECKS, run->checker.unchecked);
    cairn_backend *cpu = cairn_cpu_backend();
    double needed = run->checker.peak * at_a_time(run), limit = (double)cpu->available(cpu);
    if (needed > limit)
        fprintf(stderr, "warning: %d jobs at a time may need %s of memory, but the machine has %s\n", at_a_time(run),
                cairn_bytes_text(needed).text, cairn_bytes_text(limit).text);
}

/* The folder's number is not known until it is claimed. */
static bool rehearse(multirun *run, cairn_error *error) {
    cairn_arena *arena = run->call->arena;
    const cairn_place *place = &run->place;
    run->sweep.folder = place->wanted
                            ? place->wanted
                            : cairn_arena_printf(arena, "%s#N", cairn_logdir_join(arena, place->parent, place->name));
    if (!cairn_call_flag(run->call, "--dry-run"))
        return !run->launcher.slurm || cairn_slurm_script(&run->sweep, &run->queue, &run->launcher, false, error);
    if (!cairn_place_check(arena, place, error) ||
        !cairn_call_preview(run->call, &run->sweep, &run->queue, &run->launcher, error))
        return false;
    fflush(stdout);
    fprintf(stderr, "checked %d job%s, which would go to %s\n", run->sweeper->count,
            run->sweeper->count == 1 ? "" : "s", run->sweep.folder);
    return true;
}

/* An earlier sweep goes on whatever the checks say now: its jobs may no longer need what is missing. */
static bool find_earlier(multirun *run, cairn_error *error) {
    return !run->resume || run->unbound || cairn_sweep_find_alike(&run->sweep, &run->place, error);
}

static bool start(multirun *run, cairn_error *error) {
    if (!take_settings(run, error))
        return false;
    for (int number = 0; number < run->sweeper->count; number++)
        add_job(run, number);
    if (!find_earlier(run, error))
        return false;
    if (run->sweep.folder)
        return cairn_call_run_sweep(run->call, &run->sweep, &run->launcher, (cairn_names){0}, error);
    if (run->bad)
        return refuse_faults(run, error);
    if (!run->resume && cairn_call_flag(run->call, "--retry-failed"))
        return cairn_refuse(error,
                            "--retry-failed is for an earlier sweep: use `run resume`, or add trainer.resume=true");
    warn_of_limits(run);
    if (!warn_of_jobs(run, error) || !cairn_sweep_check_subdirs(&run->sweep, error) || !rehearse(run, error))
        return false;
    if (cairn_call_flag(run->call, "--dry-run"))
        return true;
    cairn_first_file launcher = {"launcher.yaml", cairn_launcher_yaml(run->call->arena, &run->launcher, error)};
    return launcher.text && cairn_sweep_freeze(&run->sweep, &run->place, launcher, error) &&
           cairn_call_run_sweep(run->call, &run->sweep, &run->launcher, (cairn_names){0}, error);
}

bool cairn_call_multirun(cairn_call *call, const cairn_sweeper *sweeper, cairn_error *error) {
    multirun run = {.call = call,
                    .sweeper = sweeper,
                    .takers = cairn_config_new(call->arena, CAIRN_CONFIG_MAP, (cairn_origin){0}),
                    .sweep = {.arena = call->arena},
                    .faults = cairn_config_new(call->arena, CAIRN_CONFIG_MAP, (cairn_origin){0})};
    bool ok = cairn_refuse_launcher(call->arena, error) && start(&run, error);
    cairn_sweep_close(&run.sweep);
    return ok;
}
