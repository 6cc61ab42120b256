/* A thread in each rank that notices when the run cannot go on. Rank 0's hears from all the others, judges, and tells
 * them; theirs watch only rank 0. It needs nothing of the threads that compute, so a long step hides no death. */
#pragma once

#include "core/group.h"
#include "runner/dist/meeting.h"

/* How a run ended. */
typedef struct {
    cairn_error error;
    int signal;   /* on which it stopped cleanly, or 0 */
    bool unheard; /* this rank must tell the user of the error: it is rank 0, or has lost it */
} cairn_ending;

/* Both run on the watch's thread. */
typedef struct {
    void (*interrupt)(void *context); /* at the verdict, to end a call that waits for other ranks */
    void (*abandon)(void *context, const cairn_ending *ending); /* a few seconds later, unless cairn_watch_settle was
                                                                   reached; it must end the process */
    void *context;
} cairn_watch_hooks;

typedef struct cairn_watch cairn_watch;

/* It takes over the use of the meeting's links. */
cairn_watch *cairn_watch_start(const cairn_meeting *meeting, const cairn_group *group, double timeout,
                               cairn_watch_hooks hooks, cairn_error *error);

/* False, with the verdict, once the run cannot go on. */
bool cairn_watch_check(cairn_watch *watch, cairn_error *error);

/* Around whatever waits for other ranks. `enter` fails as `check` does. `leave` takes what went wrong in between, if
 * anything, and fails with the verdict, which unlike that names the rank at fault. */
bool cairn_watch_enter(cairn_watch *watch, cairn_error *error);
bool cairn_watch_leave(cairn_watch *watch, const cairn_error *fault, cairn_error *error);

/* Gives this rank's ending, and waits for that of the run, which replaces it. */
void cairn_watch_settle(cairn_watch *watch, cairn_ending *ending);

/* Rank 0 lets the others go, which wait for that: a launcher kills all ranks once one has failed. Takes NULL too. */
void cairn_watch_stop(cairn_watch *watch);
