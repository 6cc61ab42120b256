/* A process's place among the ranks, as whoever started it tells through the environment. */
#pragma once

#include "core/files.h"

typedef enum {
    CAIRN_NO_LAUNCHER,
    CAIRN_OWN_RANKS, /* dist.nproc: rank 0 is the parent of the others */
    CAIRN_LAUNCHER,
} cairn_world_kind;

typedef struct {
    cairn_world_kind kind;
    const char *launcher; /* for messages: "mpirun" */
    int rank, size;
    int local_rank, local_size; /* -1 and 0 where the launcher does not say */
    const char *name;           /* the same on all ranks, and unlike that of any other run that is going on */
    cairn_names hosts;          /* where rank 0 may be; none if all ranks are on this machine */
} cairn_world;

/* Without a launcher it is a world of one. */
bool cairn_world_read(cairn_arena *arena, cairn_world *world, cairn_error *error);

/* The rank that this process was started as; 0 if the environment is at fault. */
int cairn_world_rank(void);

/* Rank 0 of a new world on this machine. */
cairn_world cairn_world_create(cairn_arena *arena, int size);

/* The "NAME=value" that makes a child process that rank of such a world. */
const char *cairn_world_variable(cairn_arena *arena, const cairn_world *world, int rank);

/* Whether a name or a numeric address leads only to this machine. */
bool cairn_is_loopback(const char *host);
