/* The check that all ranks were started to do the same. */
#pragma once

#include "core/group.h"
#include "runner/config/node.h"

/* Each refuses on every rank if any differs from rank 0, and names the first difference. The first also compares the
 * versions of Cairn. */
bool cairn_alike_commands(cairn_group *group, const char *command, cairn_error *error);
bool cairn_alike_configs(cairn_group *group, const cairn_config *config, cairn_error *error);
