/* What the simulator keeps for the whole process: settings, counts, handles, and the report at exit. */
#include "tests/gpu/simulator/simulator.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct record {
    struct record *next;
    const char *kind;
    bool alive;
    max_align_t body[];
} record;

sim_counts sim_count;
static record *records; /* the dead stay, so that no later handle has the address of one */
static pid_t owner;

void sim_abort(const char *call, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fflush(stdout);
    fprintf(stderr, "simulated GPU: %s: ", call);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    abort();
}

/* The variable holds names between commas. */
static bool lists(const char *variable, const char *name) {
    for (const char *entry = getenv(variable); entry && *entry; entry += strspn(entry, ",")) {
        size_t length = strcspn(entry, ",");
        if (length == strlen(name) && !strncmp(entry, name, length))
            return true;
        entry += length;
    }
    return false;
}

bool sim_enter(const char *call) {
    if (!owner)
        owner = getpid();
    sim_require(call, owner == getpid(), "CUDA cannot be used in a fork of a process that has used it");
    return !lists("CAIRN_SIM_FAIL", call);
}

bool sim_broken(const char *name) {
    return lists("CAIRN_SIM_BREAK", name);
}

int64_t sim_setting(const char *variable, int64_t otherwise) {
    const char *value = getenv(variable);
    return value ? strtoll(value, NULL, 10) : otherwise;
}

uint64_t sim_random(void) {
    static cairn_random stream;
    if (!stream.counter)
        stream = cairn_random_named((uint64_t)sim_setting("CAIRN_SIM_SEED", 0), "simulator");
    return cairn_random_bits(&stream);
}

void *sim_zeroed(size_t bytes) {
    void *memory = calloc(1, bytes ? bytes : 1);
    sim_require("calloc", memory, "the host has no %zu bytes left", bytes);
    return memory;
}

void *sim_create(const char *kind, size_t bytes) {
    record *created = sim_zeroed(sizeof *created + bytes);
    *created = (record){records, kind, true};
    records = created;
    return created->body;
}

static record *find(const char *call, const char *kind, const void *handle) {
    record *found = records;
    while (found && (const void *)found->body != handle)
        found = found->next;
    sim_require(call, found && !strcmp(found->kind, kind), "%p is no %s", handle, kind);
    sim_require(call, found->alive, "the %s has been destroyed", kind);
    return found;
}

void *sim_use(const char *call, const char *kind, void *handle) {
    return find(call, kind, handle)->body;
}

void sim_destroy(const char *call, const char *kind, void *handle) {
    find(call, kind, handle)->alive = false;
}

__attribute__((destructor)) static void report(void) {
    if (owner != getpid())
        return;
    if (sim_setting("CAIRN_SIM_COUNT", 0))
        fprintf(stderr,
                "simulated GPU counted {\"launches\":%d,\"graph_launches\":%d,\"captures\":%d,\"waits\":%d,"
                "\"allocations\":%d,\"pageable_copies\":%d}\n",
                sim_count.launches, sim_count.graph_launches, sim_count.captures, sim_count.waits,
                sim_count.allocations, sim_count.pageable_copies);
    for (const record *left = records; left; left = left->next)
        sim_require("exit", !left->alive, "a leaked %s", left->kind);
}
