#include "runner/dist/gloo.h"

static bool refuse(cairn_error *error) {
    return cairn_refuse(error, "this Cairn was built without Gloo, so it runs on one rank only\n"
                               "  install Gloo, take it out of CAIRN_WITHOUT and build again");
}

cairn_gloo *cairn_gloo_open(int rank, int size, const char *interface, const char *address, char *cards,
                            cairn_error *error) {
    refuse(error);
    return NULL;
}

bool cairn_gloo_connect(cairn_gloo *gloo, const char *cards, cairn_error *error) {
    return refuse(error);
}

bool cairn_gloo_sum(cairn_gloo *gloo, void *data, int64_t count, cairn_sum_type type, cairn_error *error) {
    return refuse(error);
}

bool cairn_gloo_broadcast(cairn_gloo *gloo, void *data, size_t bytes, cairn_error *error) {
    return refuse(error);
}

bool cairn_gloo_hand_in(cairn_gloo *gloo, int from, void *data, size_t bytes, cairn_error *error) {
    return refuse(error);
}

void cairn_gloo_abort(cairn_gloo *gloo) {}

void cairn_gloo_close(cairn_gloo *gloo) {}
