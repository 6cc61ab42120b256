/* A stopwatch that the device reads itself, between other work. So a step's phases are timed with no wait by the host,
 * and inside a CUDA graph too. */
#pragma once

#include "core/clock.h"
#include "kernels/math/pack.h"

typedef enum { CAIRN_FORWARD, CAIRN_BACKWARD, CAIRN_OPTIMIZER, CAIRN_PHASES } cairn_phase;

/* In nanoseconds. */
typedef struct {
    int64_t last, spent[CAIRN_PHASES];
} cairn_laps;

CAIRN_SHARED int64_t cairn_device_clock(void) {
#if defined(__CUDA_ARCH__) && defined(__NVCC__) /* the simulated GPU defines only the first */
    int64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
#else
    return (int64_t)(cairn_seconds() * 1e9);
#endif
}

/* It has one item, which gives the time since the last lap to a phase. CAIRN_PHASES starts the stopwatch anew. */
typedef struct {
    cairn_laps *laps;
    cairn_phase phase;
} cairn_lap_args;

CAIRN_SHARED void cairn_lap_item(const cairn_lap_args *a, cairn_item item) {
    (void)item;
    int64_t now = cairn_device_clock();
    if (a->phase == CAIRN_PHASES)
        for (int i = 0; i < CAIRN_PHASES; i++)
            a->laps->spent[i] = 0;
    else
        a->laps->spent[a->phase] += now - a->laps->last;
    a->laps->last = now;
}
