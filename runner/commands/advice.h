/* What a user may have meant by a word on the command line. */
#pragma once

#include "core/files.h"

/* The group that has a component of this name, or NULL. */
const char *cairn_group_of_component(const char *name);

/* For a command that takes only overrides: refuses a word that is a run, a config file or a component's name. */
bool cairn_check_override_words(cairn_names words, cairn_error *error);

/* Adds to an error about a path that should have led to a run, or at least to a file. False if it has nothing to add.
 */
bool cairn_advise_run(cairn_arena *arena, const char *path, cairn_error *error);
