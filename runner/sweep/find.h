/* The runs in the folders that a user names. */
#pragma once

#include "runner/sweep/table.h"

/* Each folder is a logdir, a sweep, or a folder of them; with none, it looks in logs. It fills the table. */
bool cairn_find_runs(cairn_table *table, cairn_names folders, cairn_error *error);
