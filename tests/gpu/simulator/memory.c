/* Device and pinned memory, and copies. Each allocation is a mapping of its own that ends at a guard page. */
#include "tests/gpu/simulator/simulator.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ALIGNMENT = 256,         /* all that cudaMalloc promises */
    GARBAGE = 0xFF,          /* a NaN in every format */
    SPOILED_BYTES = 1 << 16, /* at each end of a workspace, which is enough to be noticed */
};

typedef enum { DEVICE, PINNED, PAGEABLE } place;
static const char *const kinds[] = {"device allocation", "pinned allocation"};

typedef struct block {
    struct block *next;
    place place;
    char *pages, *start;
    size_t page_bytes, bytes;
} block;

static block *blocks;
static size_t used_bytes;
static struct sigaction earlier_handler;

size_t sim_capacity(void) {
    return (size_t)sim_setting("CAIRN_SIM_MIB", 8192) << 20;
}

static size_t page_size(void) {
    return (size_t)getpagesize();
}

static size_t round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

/* With its guard pages. */
static block *block_around(const void *address) {
    block *found = blocks;
    while (found && (uintptr_t)address - (uintptr_t)(found->pages - page_size()) >= found->page_bytes + 2 * page_size())
        found = found->next;
    return found;
}

static bool holds(const block *memory, const void *start, size_t bytes) {
    size_t offset = (uintptr_t)start - (uintptr_t)memory->start;
    return offset <= memory->bytes && bytes <= memory->bytes - offset;
}

bool sim_reachable(const void *address) {
    return block_around(address);
}

static place place_of(const char *call, sim_range range) {
    const block *memory = block_around(range.start);
    sim_require(call, !memory || holds(memory, range.start, range.bytes), "%s, of %zu bytes, reaches outside its %s",
                range.name, range.bytes, kinds[memory->place]);
    return memory ? memory->place : PAGEABLE;
}

void sim_require_device(const char *call, sim_range range, size_t alignment) {
    sim_require(call, place_of(call, range) == DEVICE, "%s is not in device memory", range.name);
    sim_require(call, (uintptr_t)range.start % alignment == 0, "%s is not aligned to %zu bytes", range.name, alignment);
}

void sim_require_apart(const char *call, sim_range a, sim_range b) {
    uintptr_t first = (uintptr_t)a.start, second = (uintptr_t)b.start;
    sim_require(call, !a.bytes || !b.bytes || first + a.bytes <= second || second + b.bytes <= first, "%s overlaps %s",
                a.name, b.name);
}

void sim_spoil(sim_range range) {
    size_t bytes = range.bytes < SPOILED_BYTES ? range.bytes : SPOILED_BYTES;
    if (!bytes)
        return;
    memset((char *)range.start, GARBAGE, bytes);
    memset((char *)range.start + range.bytes - bytes, GARBAGE, bytes);
}

static void protect(const block *memory, bool exposed) {
    int access = exposed ? PROT_READ | PROT_WRITE : PROT_NONE;
    sim_require("mprotect", !mprotect(memory->pages, memory->page_bytes, access), "it failed");
}

void sim_expose_memory(bool exposed) {
    for (const block *memory = blocks; memory; memory = memory->next)
        if (memory->place == DEVICE)
            protect(memory, exposed);
}

/* Returning repeats the access, under the earlier handler. */
static void explain_fault(int number, siginfo_t *info, void *context) {
    (void)context;
    const block *memory = block_around(info->si_addr);
    if (memory)
        sim_abort("a memory access",
                  holds(memory, info->si_addr, 1) ? "the host touched a %s" : "it lies outside its %s",
                  kinds[memory->place]);
    sigaction(number, &earlier_handler, NULL);
}

/* At each allocation, since a test framework sets a handler of its own for each test. */
static void catch_faults(void) {
    struct sigaction earlier;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = explain_fault, .sa_flags = SA_SIGINFO}, &earlier);
    if (earlier.sa_sigaction != explain_fault)
        earlier_handler = earlier;
}

static char *reserve(void *address, size_t bytes) {
    char *pages = mmap(address, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);
    sim_require("mmap", pages != MAP_FAILED, "the host has no %zu bytes left", bytes);
    return pages;
}

static cudaError_t allocate(const char *call, place where, size_t bytes, void **address) {
    sim_forbid_in_capture(call);
    if (!sim_enter(call) || (where == DEVICE && bytes > sim_capacity() - used_bytes))
        return cudaErrorMemoryAllocation;
    *address = NULL;
    if (!bytes)
        return cudaSuccess;
    catch_faults();
    size_t page_bytes = round_up(bytes, page_size());
    char *pages = reserve(NULL, page_bytes + 2 * page_size()) + page_size();
    block *memory = sim_create(kinds[where], sizeof *memory);
    *memory = (block){blocks, where, pages, pages + page_bytes - round_up(bytes, ALIGNMENT), page_bytes, bytes};
    blocks = memory;
    madvise(pages, page_bytes, MADV_HUGEPAGE); /* each wait changes the protection of every page, twice */
    protect(memory, true);
    memset(pages, GARBAGE, page_bytes);
    protect(memory, where == PINNED);
    used_bytes += where == DEVICE ? bytes : 0;
    sim_count.allocations++;
    *address = memory->start;
    return cudaSuccess;
}

static bool is_garbage(const char *from, const char *to) {
    while (from < to && *from == (char)GARBAGE)
        from++;
    return from == to;
}

static cudaError_t release(const char *call, place where, void *address) {
    sim_enter(call);
    if (!address)
        return cudaSuccess;
    sim_wait_for_device(call);
    block **link = &blocks;
    while (*link && (*link)->start != address)
        link = &(*link)->next;
    block *memory = *link;
    sim_require(call, memory, "the address is no %s", kinds[where]);
    sim_destroy(call, kinds[where], memory);
    protect(memory, true);
    sim_require(call,
                is_garbage(memory->pages, memory->start) &&
                    is_garbage(memory->start + memory->bytes, memory->pages + memory->page_bytes),
                "something wrote outside this %s", kinds[where]);
    reserve(memory->pages, memory->page_bytes); /* its addresses are never used again, so that a stale one faults */
    used_bytes -= where == DEVICE ? memory->bytes : 0;
    *link = memory->next;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    return allocate(__func__, DEVICE, size, devPtr);
}

cudaError_t cudaMallocHost(void **ptr, size_t size) {
    return allocate(__func__, PINNED, size, ptr);
}

cudaError_t cudaFree(void *devPtr) {
    return release(__func__, DEVICE, devPtr);
}

cudaError_t cudaFreeHost(void *ptr) {
    return release(__func__, PINNED, ptr);
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    *total = sim_capacity();
    *free = *total - used_bytes;
    return sim_enter(__func__) ? cudaSuccess : cudaErrorUnknown;
}

typedef struct {
    void *to;
    const void *from;
    size_t bytes;
    void *promised; /* what the host's side held at the call; the copy owns it */
    bool staged;    /* whether that is what arrives */
} copy;

static void run_copy(const void *data) {
    const copy *job = data;
    sim_require("cudaMemcpyAsync", job->staged || !job->promised || !memcmp(job->promised, job->from, job->bytes),
                "the host changed pinned memory before the copy from it was done");
    memcpy(job->to, job->staged ? job->promised : job->from, job->bytes);
    free(job->promised);
}

/* A pageable source is staged before the call returns. Nothing promises that a pageable destination is filled by then.
 */
cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind, cudaStream_t stream) {
    static const enum cudaMemcpyKind directions[2][2] = {{cudaMemcpyHostToHost, cudaMemcpyHostToDevice},
                                                         {cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice}};
    if (!sim_enter(__func__))
        return cudaErrorUnknown;
    if (!count)
        return cudaSuccess;
    sim_range destination = {"the destination", dst, count}, source = {"the source", src, count};
    place to = place_of(__func__, destination), from = place_of(__func__, source);
    bool pageable = to == PAGEABLE || from == PAGEABLE, captured = sim_capturing(__func__, stream);
    sim_require(__func__, dst && src, "an address is NULL");
    sim_require_apart(__func__, destination, source);
    sim_require(__func__, kind == cudaMemcpyDefault || kind == directions[from == DEVICE][to == DEVICE],
                "the addresses do not match the direction");
    sim_require(__func__, !pageable || !captured, "a copy of pageable memory cannot be captured");
    sim_count.pageable_copies += pageable;
    copy job = {dst, src, count, .staged = from == PAGEABLE};
    if (from != DEVICE && !captured)
        job.promised = memcpy(sim_zeroed(count), src, count);
    sim_queue(__func__, stream, run_copy, &job, sizeof job);
    return cudaSuccess;
}
