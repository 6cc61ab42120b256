#include "runner/dist/options.h"

enum { WEEK_SECONDS = 7 * 24 * 3600 };

typedef cairn_dist_config config;

static const cairn_option options[] = {
    CAIRN_INT(config, nproc, 1, 1, CAIRN_MAX_LOCAL_RANKS, "ranks to start on this machine, unless a launcher decides"),
    CAIRN_FLOAT(config, timeout, 600, 1, WEEK_SECONDS, "seconds that a rank may keep the others waiting"),
    CAIRN_FLOAT(config, join_timeout, 300, 1, WEEK_SECONDS, "seconds for all ranks to find each other at the start"),
    CAIRN_OPTIONAL_STRING(config, interface,
                          "network interface between machines; null is the one that leads to rank 0"),
    {0},
};

const cairn_component cairn_dist = {
    .name = "dist",
    .summary = "The ranks of a run, and how long they wait for each other",
    .options = options,
    .config_size = sizeof(config),
};
