#include "core/graph/workspace.h"

#include "core/array.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

size_t cairn_memory_limit(void) {
    size_t limit = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re"); /* a container's; "max" where there is no limit */
    if (!file)
        return limit;
    char line[32];
    size_t allowed = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    fclose(file);
    return allowed && allowed < limit ? allowed : limit;
}

bool cairn_workspace_reserve(cairn_workspace *workspace, size_t bytes, cairn_error *error) {
    if (bytes <= workspace->bytes)
        return true;
    size_t limit = cairn_memory_limit();
    if (bytes > limit)
        return cairn_fail(error, "this needs %s of memory, but the machine has %s",
                          cairn_bytes_text((double)bytes).text, cairn_bytes_text((double)limit).text);
    cairn_workspace_free(workspace);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return cairn_fail(error, "cannot get %s of memory: %s", cairn_bytes_text((double)bytes).text, strerror(errno));
    madvise(memory, bytes, MADV_HUGEPAGE); /* only a hint: fewer page faults and TLB misses */
    *workspace = (cairn_workspace){memory, bytes};
    return true;
}

void cairn_workspace_free(cairn_workspace *workspace) {
    if (workspace->memory)
        munmap(workspace->memory, workspace->bytes);
    *workspace = (cairn_workspace){0};
}
