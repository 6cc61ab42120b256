/* Requests to stop. A handler only notes the signal; the loop saves and stops where its state is whole. */
#pragma once

/* From now on SIGINT, SIGTERM and SIGUSR1 are noted. A second Ctrl-C ends the process at once. */
void cairn_signals_catch(void);

/* The first signal noted, or 0. */
int cairn_stop_signal(void);
