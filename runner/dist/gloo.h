/* Gloo's collectives over TCP, for C. They wait without a limit, until cairn_gloo_abort ends them. */
#pragma once

#include "core/group.h"

/* What one rank must know of another to connect to it. */
enum { CAIRN_GLOO_CARD_BYTES = 256 };

typedef struct cairn_gloo cairn_gloo;

/* Listens on the interface, or if that is NULL at the numeric address, and fills in a card for each rank. */
cairn_gloo *cairn_gloo_open(int rank, int size, const char *interface, const char *address, char *cards,
                            cairn_error *error);

/* `cards` has the one that each rank made for this one. */
bool cairn_gloo_connect(cairn_gloo *gloo, const char *cards, cairn_error *error);

bool cairn_gloo_sum(cairn_gloo *gloo, void *data, int64_t count, cairn_sum_type type, cairn_error *error);
bool cairn_gloo_broadcast(cairn_gloo *gloo, void *data, size_t bytes, cairn_error *error);

/* From rank `from` to rank 0, both of which call it. */
bool cairn_gloo_hand_in(cairn_gloo *gloo, int from, void *data, size_t bytes, cairn_error *error);

/* From any thread. The call that is under way fails, and so do all later ones. */
void cairn_gloo_abort(cairn_gloo *gloo);

void cairn_gloo_close(cairn_gloo *gloo); /* takes NULL too */
