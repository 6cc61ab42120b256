/* How a shared library offers its components. */
#pragma once

#include "cairn/dataset.h"
#include "cairn/model.h"
#include "cairn/optimizer.h"
#include "cairn/scheduler.h"

/* It rises when a struct or a constant in these headers changes. A plug-in must then be built again, as it is. */
#define CAIRN_ABI 1

enum { CAIRN_MAX_OFFERED = 32 };

typedef struct {
    int abi; /* the first member in every ABI */
    const cairn_model *models[CAIRN_MAX_OFFERED];
    const cairn_dataset *datasets[CAIRN_MAX_OFFERED];
    const cairn_optimizer_kind *optimizers[CAIRN_MAX_OFFERED];
    const cairn_scheduler *schedulers[CAIRN_MAX_OFFERED];
} cairn_plugin;

/* Once in a plug-in: CAIRN_PLUGIN(.models = {&mine}, .datasets = {&first, &second}); */
#define CAIRN_PLUGIN(...)                                                                                              \
    __attribute__((visibility("default"))) const cairn_plugin cairn_plugin_offer = {.abi = CAIRN_ABI, __VA_ARGS__}
