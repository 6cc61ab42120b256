/* What a user may have meant by a word on the command line. */
#pragma once

#include "core/files.h"

/* The group that has a component of this name, or NULL. */
const char *cairn_group_of_component(const char *name);

/* For a command that takes only overrides: refuses a word that is a run, a config file or a component's name. */
bool cairn_check_override_words(cairn_names words, cairn_error *error);

/* The run that was probably meant by a folder of runs, a part of a logdir, or a logdir's name without its number or
 * without logs/. NULL if there is none. */
const char *cairn_likely_run(cairn_arena *arena, const char *path);

/* Refuses with "PATH REASON", and names the likely run, or a component of that name. */
bool cairn_refuse_path(cairn_arena *arena, const char *path, const char *reason, cairn_error *error);
