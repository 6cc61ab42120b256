/* From a command line to the jobs of a sweep. It makes no folders and runs nothing. Every failure is a refusal.
 *
 * The axes are those of hydra.sweeper.params, then the command line's; the last varies fastest. Under hydra.sweeper:
 *   zip: [KEY,KEY]           these axes advance together; a list of such lists makes several sets
 *   n_trials: N, seed: S     a random search: each trial draws from every axis but those in tag(grid,...)
 *   exclude: [{KEY: VALUE}]  leaves out the jobs that match one of the maps
 *   grid_params, list_params KEY: [VALUES], crossed and zipped */
#pragma once

#include "runner/config/compose.h"

typedef struct {
    bool multirun;    /* by -m, or by hydra.mode: MULTIRUN. If not, there is one job, with the arguments as given. */
    int count;        /* of jobs: 1 to CAIRN_MAX_JOBS */
    cairn_names keys; /* those that are swept, without + or ~, in the order of the axes */
    bool (*may_lack)(const char *key); /* optional: key=value then adds the key to a job that lacks it */
    struct cairn_sweep_plan *plan;
} cairn_sweeper;

/* `arena` keeps each config file from its first use on, so that all jobs see the same files and the same ${now:...}. */
bool cairn_sweeper_open(cairn_arena *arena, const cairn_config_source *source, cairn_names arguments, bool multirun,
                        cairn_sweeper *sweeper, cairn_error *error);

/* The overrides of job 0 to count - 1, as a user would type them for a single run. */
cairn_names cairn_sweeper_overrides(cairn_arena *arena, const cairn_sweeper *sweeper, int job);

/* The value that a job gives to keys.at[key], as its override spells it: "0.0001", "onecycle". */
const char *cairn_sweeper_value(const cairn_sweeper *sweeper, int job, int key);

/* Composes a job, with its hydra.job.num. `arena` may be a shorter-lived one than the sweeper's. A failure concerns
 * only this job. For hydra.sweep.dir and the like, see cairn_composition_folder and cairn_composition_setting; those
 * of job 0 speak for the whole sweep. */
bool cairn_sweeper_compose(cairn_arena *arena, const cairn_sweeper *sweeper, int job, cairn_composition *composition,
                           cairn_error *error);
