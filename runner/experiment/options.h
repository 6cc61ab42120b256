/* The `trainer` node of a config. */
#pragma once

#include "core/dtype.h"
#include "core/options.h"
#include "kernels/device.h"
#include "optim/rates.h"

enum { CAIRN_MAX_STEPS = 1000000000, CAIRN_MAX_THREADS = 1024 };

typedef enum { CAIRN_PRECISION_FP32, CAIRN_PRECISION_TF32, CAIRN_PRECISION_BF16, CAIRN_PRECISION_FP16 } cairn_precision;
typedef enum { CAIRN_MONITOR_MIN, CAIRN_MONITOR_MAX, CAIRN_MONITOR_AUTO } cairn_monitor_mode;

/* The format of convolutions. */
static inline cairn_dtype cairn_precision_dtype(cairn_precision precision) {
    if (precision == CAIRN_PRECISION_BF16)
        return CAIRN_BF16;
    return precision == CAIRN_PRECISION_FP16 ? CAIRN_F16 : CAIRN_F32;
}

typedef struct {
    int steps;
    cairn_optional_int epochs, stop_after, hold_after;
    int seed;
    cairn_device device;
    cairn_precision precision;
    double loss_scale;
    int loss_scale_interval;
    bool deterministic, cuda_graph;
    cairn_optional_int micro_batch_size;
    bool recompute;
    const char *memory_limit; /* cairn_bytes_of_text reads it */
    bool invariant;
    int threads;
    double clip_grad_norm;
    const char *logdir, *logdir_name;
    int log_every, val_every, save_every;
    cairn_interval interval;
    double save_every_minutes;
    int keep_last;
    cairn_monitor_mode monitor_mode;
    const char *monitor, *monitor_dataset, *loadckpt;
    cairn_strings reinit, freeze;
    bool val_first, strict, resume;
} cairn_trainer_config;

extern const char *const cairn_device_names[], *const cairn_precision_names[], *const cairn_monitor_modes[];

/* Whether loadckpt must give every weight its value. */
static inline bool cairn_trainer_loads_all(const cairn_trainer_config *trainer) {
    return trainer->loadckpt && trainer->strict && !trainer->reinit.count;
}

/* Its node has no `_target_`. */
extern const cairn_component cairn_trainer;
