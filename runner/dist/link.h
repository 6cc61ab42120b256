/* The connection between rank 0 and another rank. It carries no tensors, only the few words by which the ranks find
 * and watch each other. On one machine it is a Unix socket without a file, and between machines TCP. */
#pragma once

#include "runner/dist/world.h"

#include <stdint.h>

typedef struct {
    char text[64];
} cairn_address;

/* A world's name in the form that goes over a link. */
uint64_t cairn_link_token(const cairn_world *world);

/* These three give a socket, or -1. */
int cairn_link_listen(const cairn_world *world, cairn_error *error);
int cairn_link_accept(int listener);
/* There are several places where rank 0 may listen, and attempts go through them in turn. */
int cairn_link_connect(const cairn_world *world, int attempt, const char **obstacle);

int cairn_link_places(const cairn_world *world);

/* The network address of this end. It is "" unless other machines could reach it. */
cairn_address cairn_link_address(int link);

/* All of the bytes within `seconds`, or false. */
bool cairn_link_send(int link, const void *data, size_t bytes, double seconds);
bool cairn_link_receive(int link, void *data, size_t bytes, double seconds);
