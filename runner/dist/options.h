/* The `dist` node of a config. */
#pragma once

#include "core/options.h"

enum { CAIRN_MAX_LOCAL_RANKS = 256, CAIRN_MAX_RANKS = 1024 };

typedef struct {
    int nproc;
    double timeout, join_timeout;
    const char *interface;
} cairn_dist_config;

/* Its node has no `_target_`. */
extern const cairn_component cairn_dist;
