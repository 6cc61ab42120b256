/* Kernels. Each is a host function of one cairn_launch, called once for every thread of its grid. */
#include "tests/gpu/simulator/simulator.h"

#include "kernels/math/loops.h"
#include "tests/gpu/simulator/builtins.h"

#include <sys/mman.h>
#include <unistd.h>

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

#define NAME(name, arguments, lanes) #name,
static const char *const names[] = {CAIRN_LOOPS(NAME)};

typedef struct {
    void (*kernel)(cairn_launch launch);
    dim3 grid, block;
    cairn_launch launch;
} job;

/* Padding may hold any old address. Where the compiler cannot clear it, no byte is looked at. */
#if __has_builtin(__builtin_clear_padding)
#define CLEAR_PADDING(arguments) (__builtin_clear_padding(arguments), sizeof *(arguments))
#else
#define CLEAR_PADDING(arguments) 0
#endif
#define CLEAR(name, arguments, lanes)                                                                                  \
    bytes = launch->loop == CAIRN_LOOP_##name ? CLEAR_PADDING(&launch->args.name) : bytes;

/* Returns how many bytes the arguments have. */
static size_t clear_padding(cairn_launch *launch) {
    size_t bytes = 0;
    CAIRN_LOOPS(CLEAR)
    return bytes;
}

/* Linux puts heaps, stacks and libraries at the top of the address space, where a pair of sizes or floats hardly
 * ever names a mapped page. */
static bool is_host_address(char *word) {
    uintptr_t bits = (uintptr_t)word;
    unsigned char resident;
    return bits >> 46 == 1 && !sim_reachable(word) && !mincore(word - bits % (uintptr_t)getpagesize(), 1, &resident);
}

static void check_addresses(cairn_launch launch) {
    char *word;
    for (size_t at = 0, bytes = clear_padding(&launch); at + sizeof word <= bytes; at += sizeof word) {
        memcpy(&word, (const char *)&launch.args + at, sizeof word);
        sim_require(names[launch.loop], !is_host_address(word),
                    "byte %zu of the kernel's arguments holds an address of pageable or freed memory", at);
    }
}

static uint64_t volume(dim3 size) {
    return (uint64_t)size.x * size.y * size.z;
}

static uint3 index_in(dim3 size, uint64_t number) {
    return (uint3){(unsigned)(number % size.x), (unsigned)(number / size.x % size.y),
                   (unsigned)(number / size.x / size.y)};
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

/* A walk that visits each number below `count` once, from a random start and in random strides. */
typedef struct {
    uint64_t at, stride, count;
} walk;

static walk walk_over(uint64_t count) {
    walk path = {.at = sim_random() % count, .count = count};
    do
        path.stride = sim_random() % count;
    while (common_divisor(path.stride, count) != 1);
    return path;
}

static uint64_t step(walk *path) {
    return path->at = (path->at + path->stride) % path->count;
}

enum { MAX_THREADS = 1024 };

static void run_grid(const void *data) {
    const job *grid = data;
    check_addresses(grid->launch);
    if (sim_broken(names[grid->launch.loop]))
        return;
    gridDim = grid->grid;
    blockDim = grid->block;
    walk blocks = walk_over(volume(gridDim)), threads = walk_over(volume(blockDim));
    uint3 order[MAX_THREADS];
    for (uint64_t i = 0; i < threads.count; i++)
        order[i] = index_in(blockDim, step(&threads));
    for (uint64_t block = 0; block < blocks.count; block++) {
        blockIdx = index_in(gridDim, step(&blocks));
        for (uint64_t i = 0; i < threads.count; i++) {
            threadIdx = order[i];
            grid->kernel(grid->launch);
        }
    }
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func) {
    *attr = (struct cudaFuncAttributes){.maxThreadsPerBlock = MAX_THREADS};
    return sim_enter(__func__) && func ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}

#pragma GCC diagnostic ignored "-Wshadow" /* the runtime's header names the parameters after the built-in variables */
cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args, size_t sharedMem,
                             cudaStream_t stream) {
    if (!sim_enter(__func__))
        return cudaErrorUnknown;
    sim_require(__func__, func && !sharedMem, "there is no kernel, or it wants shared memory, which is not simulated");
    sim_require(__func__, volume(gridDim) && gridDim.x <= INT32_MAX && gridDim.y <= 65535 && gridDim.z <= 65535,
                "no grid can be %u x %u x %u", gridDim.x, gridDim.y, gridDim.z);
    sim_require(__func__, volume(blockDim) && volume(blockDim) <= MAX_THREADS && blockDim.z <= 64,
                "no block can be %u x %u x %u", blockDim.x, blockDim.y, blockDim.z);
    job grid = {(void (*)(cairn_launch))func, gridDim, blockDim, *(const cairn_launch *)args[0]};
    sim_count.launches++;
    sim_queue(__func__, stream, run_grid, &grid, sizeof grid);
    return cudaSuccess;
}
