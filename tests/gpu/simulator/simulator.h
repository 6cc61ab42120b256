/* A simulated GPU, for tests only: stand-ins for the calls of the CUDA runtime, cuDNN, cuBLAS and NCCL that Cairn
 * makes.
 *
 * What a real machine may answer to a correct program, such as "out of memory", is returned. What NVIDIA's
 * documentation forbids or leaves undefined aborts the process with the reason. See docs/development.md. */
#pragma once

#include "core/error.h"
#include "core/random.h"
#include "kernels/math/pack.h"

#include <cuda_runtime_api.h>

/* process.c */

_Noreturn void sim_abort(const char *call, const char *format, ...) CAIRN_PRINTF(2, 3);
#define sim_require(call, condition, ...) ((condition) ? (void)0 : sim_abort(call, __VA_ARGS__))

/* Every stand-in that needs the driver starts with this. False if the call has been told to fail. */
bool sim_enter(const char *call);
/* Whether this call or loop has been told to give wrong results. */
bool sim_broken(const char *name);
int64_t sim_setting(const char *variable, int64_t otherwise);
uint64_t sim_random(void);
void *sim_zeroed(size_t bytes);

typedef struct {
    int launches, graph_launches, captures, waits, allocations, pageable_copies;
} sim_counts;
extern sim_counts sim_count;

/* Handles are zeroed at first. One that is stale, of another kind, or still alive at exit is a fault. */
void *sim_create(const char *kind, size_t bytes);
void *sim_use(const char *call, const char *kind, void *handle);
void sim_destroy(const char *call, const char *kind, void *handle);

/* devices.c */

/* The current device's place among all that the machine has. */
int sim_current_gpu(void);

/* memory.c */

typedef struct {
    const char *name;
    const void *start;
    size_t bytes;
} sim_range;

size_t sim_capacity(void);
bool sim_reachable(const void *address); /* by a kernel */
void sim_require_device(const char *call, sim_range range, size_t alignment);
void sim_require_apart(const char *call, sim_range a, sim_range b);
/* Leaves garbage in a workspace. */
void sim_spoil(sim_range range);
/* Device memory can be touched only while queued work runs. */
void sim_expose_memory(bool exposed);

/* streams.c */

/* Keeps a copy of `data` for `run`, which is called when something waits for it. */
void sim_queue(const char *call, cudaStream_t stream, void (*run)(const void *data), const void *data, size_t bytes);
bool sim_capturing(const char *call, cudaStream_t stream);
void sim_forbid_in_capture(const char *call);
void sim_wait_for_device(const char *call);
/* While it is set, some work will never end, so that a wait for it is a fault. */
extern bool sim_stuck;

/* numbers.c */

typedef enum { SIM_EXACT, SIM_TO_TF32, SIM_TO_F16 } sim_rounding;

size_t sim_value_bytes(cairn_dtype dtype);
float sim_operand(cairn_values from, int64_t at, sim_rounding rounding);
/* A call's alpha, which is wrong if the call has been told to give wrong results. */
float sim_factor(const char *call, const void *alpha);
/* alpha * value + beta * what was there, which is not read if beta is 0. */
void sim_blend(cairn_values to, int64_t at, float alpha, float value, float beta);
/* c = op(a) op(b) + beta c, all dense and row-major. An op is 'N' or 'T'; c is m by n. */
void sim_multiply(const char ops[2], int64_t m, int64_t n, int64_t k, const float *a, const float *b, float beta,
                  float *c);
