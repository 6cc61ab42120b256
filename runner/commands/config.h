/* What the commands that compose a config share with `run config`. */
#pragma once

#include "runner/commands/command.h"
#include "runner/config/sweep.h"

/* What the call's CAIRN_CONFIG_FLAGS say: cairn_compose(call->arena, &source, call->words, ...). */
cairn_config_source cairn_call_source(const cairn_call *call);

/* Refuses --resolve and --package without --cfg. */
bool cairn_call_check_cfg(const cairn_call *call, cairn_error *error);

/* Prints it as --cfg, --package and --resolve say. */
bool cairn_call_print_config(const cairn_call *call, cairn_composition *job, cairn_error *error);

/* A row for the flag table of a command that can sweep. */
#define CAIRN_MULTIRUN_FLAG                                                                                            \
    { "--multirun", "-m", NULL, "sweep: a job for each combination of key=a,b,..." }

/* The jobs that the call's words and flags ask for. */
bool cairn_call_sweeper(const cairn_call *call, cairn_sweeper *sweeper, cairn_error *error);

/* Composes a job of that. Where the model or a part of it is swept, a part's option goes to the jobs with that part. */
bool cairn_compose_job(cairn_arena *arena, const cairn_sweeper *sweeper, int number, cairn_composition *job,
                       cairn_error *error);

/* Prints the config of every job, which is what --cfg does in a sweep. */
bool cairn_call_print_jobs(cairn_call *call, const cairn_sweeper *sweeper, cairn_error *error);

/* Prints warnings about a config, each only once in a call, however many jobs have it. With --strict it refuses. */
bool cairn_call_warn(cairn_call *call, cairn_names warnings, cairn_error *error);

/* Prints the groups of the call's config tree, each with its options. */
bool cairn_call_print_groups(const cairn_call *call, cairn_error *error);
