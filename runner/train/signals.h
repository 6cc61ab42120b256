/* Requests to stop. A handler only notes the signal; the loop saves and stops where its state is whole. */
#pragma once

#include "core/group.h"

/* From now on SIGINT, SIGTERM and SIGUSR1 are noted. A second Ctrl-C ends the process at once. */
void cairn_signals_catch(void);

/* The first signal noted, or 0. */
int cairn_stop_signal(void);

/* Every rank notes a signal that any of them has. `stop` says whether there was one, and is the same on all. */
bool cairn_signals_share(cairn_group *group, bool *stop, cairn_error *error);
