/* What `run train -m` and `run resume SWEEP` share. multirun.c composes and freezes a sweep, and sweep.c runs it. */
#pragma once

#include "runner/commands/config.h"
#include "runner/sweep/launcher.h"
#include "runner/sweep/queue.h"

/* Rows for the flag tables of both. */
// clang-format off
#define CAIRN_SWEEP_FLAGS                                                                                              \
    {"--jobs", "-j", "N", "in a sweep, run N jobs at a time"},                                                         \
    {"--launcher", NULL, "local|slurm", "in a sweep, where the jobs run"},                                            \
    {"--fail-fast", NULL, NULL, "in a sweep, stop all jobs once one has failed"},                                      \
    {"--retry-failed", NULL, NULL, "in a resumed sweep, also continue the jobs that failed"},                          \
    {"--json", NULL, NULL, "in a sweep, print the table as JSON"}
// clang-format on

extern const char *const cairn_sweep_flag_names[];

/* Refuses the first of the call's flags that is among the `names`, which end with NULL. */
bool cairn_call_refuse_flags(const cairn_call *call, const char *const *names, const char *reason, cairn_error *error);

/* Applies the call's flags, which win over the config, and checks the result. */
bool cairn_call_launcher(cairn_call *call, cairn_launcher *launcher, cairn_error *error);

/* Lists the queue's jobs, or prints the script that would run them. */
bool cairn_call_preview(const cairn_call *call, const cairn_sweep *sweep, const cairn_queue *queue,
                        const cairn_launcher *launcher, cairn_error *error);

/* Runs, submits or previews the jobs that are not finished. The sweep is on disk, and may be locked already. */
bool cairn_call_run_sweep(cairn_call *call, cairn_sweep *sweep, const cairn_launcher *launcher, cairn_names overrides,
                          cairn_error *error);

/* `run train -m` */
bool cairn_call_multirun(cairn_call *call, const cairn_sweeper *sweeper, cairn_error *error);
