/* Where a sweep's jobs run. It is kept in the sweep's launcher.yaml, so that a resume does as the last launch did. */
#pragma once

#include "runner/config/compose.h"

typedef struct {
    bool slurm;
    int parallel;           /* jobs at a time on this machine; 0 if the user has not said */
    cairn_config *settings; /* the map hydra.launcher, with Slurm's keys */
    cairn_names warnings;   /* of what does nothing */
} cairn_launcher;

/* From hydra/launcher and hydra.launcher. */
bool cairn_launcher_compose(cairn_arena *arena, const cairn_composition *composition, cairn_launcher *launcher,
                            cairn_error *error);

/* A sweep that has lost the file runs on this machine. */
bool cairn_launcher_read(cairn_arena *arena, const char *folder, cairn_launcher *launcher, cairn_error *error);

/* Applies the arguments that set a key of hydra.launcher, and leaves the others in the list. */
bool cairn_launcher_take_overrides(cairn_arena *arena, cairn_launcher *launcher, cairn_names *arguments,
                                   cairn_error *error);

/* For -j. A number that suits a cluster never carries over to this machine. */
void cairn_launcher_set_parallel(cairn_arena *arena, cairn_launcher *launcher, int count);

/* The text of launcher.yaml. */
const char *cairn_launcher_yaml(cairn_arena *arena, const cairn_launcher *launcher, cairn_error *error);

/* Warns of the settings that do nothing on this machine. */
void cairn_launcher_warn_of_local(cairn_arena *arena, cairn_launcher *launcher);
