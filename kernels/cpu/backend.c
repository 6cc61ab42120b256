/* The CPU runs each piece of work as it is queued. */
#include "kernels/device.h"

#include "kernels/cpu/library.h"
#include "kernels/cpu/loops.h"
#include "kernels/cpu/product.h"
#include "kernels/cpu/sums.h"
#include "kernels/cpu/tiled/tiled.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* The machine's, or less where the control group sets a limit. */
static size_t memory_limit(void) {
    size_t limit = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re"); /* a container's; "max" where there is no limit */
    if (!file)
        return limit;
    char line[32];
    size_t allowed = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    fclose(file);
    return allowed && allowed < limit ? allowed : limit;
}

static size_t available(cairn_backend *backend) {
    return MAX(memory_limit(), backend->held_bytes) - backend->held_bytes;
}

static void *allocate(cairn_backend *backend, cairn_memory_kind kind, size_t bytes, cairn_error *error) {
    (void)backend, (void)kind;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        cairn_error_set(error, CAIRN_FAILED, "cannot get %s of memory: %s", cairn_bytes_text((double)bytes).text,
                        strerror(errno));
        return NULL;
    }
    madvise(memory, bytes, MADV_HUGEPAGE); /* only a hint: fewer page faults and TLB misses */
    return memory;
}

static void release(cairn_backend *backend, cairn_memory_kind kind, void *memory, size_t bytes) {
    (void)kind;
    cairn_cpu_await_sums(backend);
    munmap(memory, bytes);
}

static void copy(cairn_backend *backend, void *to, const void *from, size_t bytes) {
    (void)backend;
    memcpy(to, from, bytes);
}

static const cairn_library_kernel library[] = {
    {"conv", &cairn_conv_cpu},
    {"conv_input_grad", &cairn_conv_input_grad_cpu},
    {"conv_weight_grad", &cairn_conv_weight_grad_cpu},
    {"conv_pack", &cairn_conv_pack_cpu},
    {"conv_unpack", &cairn_conv_unpack_cpu},
    {"matmul", &cairn_matmul_cpu},
    {"conv", &cairn_winograd_conv},
    {"conv_weight_grad", &cairn_winograd_weight_grad},
    {"conv_pack", &cairn_winograd_pack},
    {"conv_unpack", &cairn_winograd_unpack},
    {"conv", &cairn_pixels_conv},
    {"conv_weight_grad", &cairn_pixels_weight_grad},
    {"conv_pack", &cairn_pixels_pack},
    {"conv_unpack", &cairn_pixels_unpack},
    {"conv_weight_grad", &cairn_patches_weight_grad},
    {"conv_unpack", &cairn_patches_unpack},
    {"conv", &cairn_dense_conv},
    {"attention", &cairn_panel_attention},
    {0},
};

cairn_backend *cairn_cpu_backend(void) {
    static cairn_backend cpu = {
        .name = "cpu",
        .hardware = "the machine",
        .on_host = true,
        .library = library,
        .available = available,
        .allocate = allocate,
        .release = release,
        .launch = cairn_cpu_launch,
        .multiply = cairn_cpu_multiply,
        .copy = copy,
        .wait = cairn_cpu_wait,
        .join = cairn_cpu_join,
        .start_sum = cairn_cpu_start_sum,
        .await_sums = cairn_cpu_await_sums,
    };
    return &cpu;
}
