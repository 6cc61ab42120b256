/* How the ranks find each other: each connects to rank 0, which waits until all are there. */
#pragma once

#include "runner/dist/children.h"
#include "runner/dist/link.h"

typedef struct {
    char host[72];
    int pid;
} cairn_member;

/* Start it with the first four, and close it whether or not a call succeeded. */
typedef struct {
    cairn_arena *arena;
    const cairn_world *world;
    const cairn_children *children;
    double seconds; /* that a call may take */

    int *links;            /* by rank, or -1: rank 0 has one to each of the others, which have only the one to it */
    cairn_member *members; /* by rank */
    cairn_address address; /* at which the other ranks can reach this one */
} cairn_meeting;

bool cairn_meet(cairn_meeting *meeting, cairn_error *error);

/* `cards` has `bytes` for each rank. Each is replaced by what that rank had for this one. */
bool cairn_meeting_swap(cairn_meeting *meeting, char *cards, size_t bytes, cairn_error *error);

void cairn_meeting_close(cairn_meeting *meeting);
