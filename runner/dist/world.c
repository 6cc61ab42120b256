#include "runner/dist/world.h"

#include "runner/dist/options.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char own_variable[] = "CAIRN_RANK"; /* RANK/SIZE/NAME */

/* "" if it is not set. */
static const char *text_of(const char *variable) {
    const char *text = getenv(variable);
    return text ? text : "";
}

static bool is_set(const char *variable) {
    return *text_of(variable);
}

static bool parse(const char *variable, const char *text, int low, int high, int *number, cairn_error *error) {
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < low || value > high)
        return cairn_refuse(error, "the environment variable %s gives \"%s\" where a number from %d to %d must be",
                            variable, text, low, high);
    *number = (int)value;
    return true;
}

static bool read_number(const char *variable, int low, int high, int *number, cairn_error *error) {
    return parse(variable, text_of(variable), low, high, number, error);
}

static bool read_if_set(const char *variable, int low, int high, int *number, cairn_error *error) {
    return !variable || !is_set(variable) || read_number(variable, low, high, number, error);
}

static bool read_own(cairn_arena *arena, cairn_world *world, cairn_error *error) {
    char *rest = cairn_arena_printf(arena, "%s", text_of(own_variable));
    const char *rank = strsep(&rest, "/"), *size = strsep(&rest, "/");
    *world = (cairn_world){.kind = CAIRN_OWN_RANKS, .launcher = "dist.nproc", .name = rest};
    if (!parse(own_variable, rest ? size : "", 2, CAIRN_MAX_LOCAL_RANKS, &world->size, error) ||
        !parse(own_variable, rank, 1, world->size - 1, &world->rank, error))
        return false;
    world->local_rank = world->rank;
    world->local_size = world->size;
    return true;
}

/* Open MPI 4 gives the addresses of mpirun's own machine as "JOB;tcp://A,B:PORT". Rank 0 is usually there. */
static void add_mpirun_hosts(cairn_arena *arena, cairn_names *hosts) {
    const char *list = strstr(text_of("OMPI_MCA_orte_hnp_uri"), "tcp://");
    if (!list)
        return;
    list += strlen("tcp://");
    for (char *rest = cairn_arena_printf(arena, "%.*s", (int)strcspn(list, ":"), list); rest;)
        CAIRN_PUSH(arena, hosts, strsep(&rest, ","));
}

/* The first of a list such as "rack[1-2]-node[03-05,09],spare" is rack1-node03. */
static void add_first_slurm_host(cairn_arena *arena, cairn_names *hosts) {
    const char *host = "";
    for (const char *rest = text_of("SLURM_STEP_NODELIST"); *rest && *rest != ',';) {
        bool is_range = *rest == '[';
        rest += is_range;
        int length = (int)strcspn(rest, is_range ? "-,]" : "[,");
        host = cairn_arena_printf(arena, "%s%.*s", host, length, rest);
        rest += is_range ? strcspn(rest, "]") : (size_t)length;
        rest += *rest == ']';
    }
    if (*host)
        CAIRN_PUSH(arena, hosts, host);
}

/* The names of a launcher's variables. */
typedef struct {
    const char *name, *rank, *size, *local_rank, *local_size, *machines;
    const char *mark;   /* further to `rank` and `size`, it is set only by this launcher */
    const char *job[5]; /* together they tell one launch from another; without any, the parent process does */
    void (*add_hosts)(cairn_arena *arena, cairn_names *hosts);
} launcher;

/* The innermost comes first: srun may start mpirun's daemons, and either may start torchrun. */
static const launcher launchers[] = {
    {"torchrun", "RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", .job = {"MASTER_PORT", "TORCHELASTIC_RUN_ID"}},
    {"mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE", .job = {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports", "MASTER_PORT"},
     .add_hosts = add_mpirun_hosts},
    {"mpirun", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS", .mark = "MPI_LOCALNRANKS",
     .job = {"MASTER_PORT"}},
    {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", .machines = "SLURM_STEP_NUM_NODES",
     .job = {"SLURM_JOB_ID", "SLURM_STEP_ID"}, .add_hosts = add_first_slurm_host},
};

/* A batch script is no step, and so has no SLURM_STEP_NUM_TASKS. A step of one task, or one with a terminal, is how
 * users get a machine to run something on, which may well be dist.nproc or a sweep. */
static bool is_present(const launcher *l) {
    if (!strcmp(l->name, "srun") && (!strcmp(text_of(l->size), "1") || is_set("SLURM_PTY_PORT")))
        return false;
    return is_set(l->rank) && is_set(l->size) && (!l->mark || is_set(l->mark));
}

bool cairn_is_loopback(const char *host) {
    return !strcmp(host, "localhost") || !strcmp(host, "::1") || !strncmp(host, "127.", strlen("127."));
}

static bool find_hosts(cairn_arena *arena, const launcher *l, cairn_world *world, cairn_error *error) {
    const char *master = text_of("MASTER_ADDR");
    if (world->size == 1 || world->local_size == world->size || cairn_is_loopback(master) ||
        (l->machines && !strcmp(text_of(l->machines), "1")))
        return true;
    if (*master)
        CAIRN_PUSH(arena, &world->hosts, master);
    else if (l->add_hosts)
        l->add_hosts(arena, &world->hosts);
    return world->hosts.count || cairn_refuse(error,
                                              "the environment is that of %s, but does not say where rank 0 is\n"
                                              "  give every rank MASTER_ADDR, the name or address of its machine",
                                              l->name);
}

static const char *name_of(cairn_arena *arena, const launcher *l, const cairn_world *world) {
    const char *name = "";
    for (const char *const *variable = l->job; *variable; variable++)
        if (is_set(*variable))
            name = cairn_arena_printf(arena, "%s %s", name, text_of(*variable));
    return *name || world->hosts.count ? name : cairn_arena_printf(arena, "%d", getppid());
}

static bool read_launcher(cairn_arena *arena, const launcher *l, cairn_world *world, cairn_error *error) {
    *world = (cairn_world){.kind = CAIRN_LAUNCHER, .launcher = l->name, .local_rank = -1};
    if (!read_number(l->size, 1, CAIRN_MAX_RANKS, &world->size, error) ||
        !read_number(l->rank, 0, world->size - 1, &world->rank, error) ||
        !read_if_set(l->local_size, 1, world->size, &world->local_size, error) ||
        !read_if_set(l->local_rank, 0, world->size - 1, &world->local_rank, error) ||
        !find_hosts(arena, l, world, error))
        return false;
    world->name = name_of(arena, l, world);
    return true;
}

bool cairn_world_read(cairn_arena *arena, cairn_world *world, cairn_error *error) {
    if (is_set(own_variable))
        return read_own(arena, world, error);
    for (int i = 0; i < CAIRN_COUNT(launchers); i++)
        if (is_present(&launchers[i]))
            return read_launcher(arena, &launchers[i], world, error);
    *world = (cairn_world){.size = 1, .local_size = 1};
    return true;
}

int cairn_world_rank(void) {
    cairn_arena arena = {0};
    cairn_world world;
    int rank = cairn_world_read(&arena, &world, &(cairn_error){0}) ? world.rank : 0;
    cairn_arena_free(&arena);
    return rank;
}

cairn_world cairn_world_create(cairn_arena *arena, int size) {
    struct timespec now; /* containers that share a network may have the same process ids */
    timespec_get(&now, TIME_UTC);
    return (cairn_world){.kind = CAIRN_OWN_RANKS,
                         .launcher = "dist.nproc",
                         .size = size,
                         .local_size = size,
                         .name = cairn_arena_printf(arena, "%d-%ld", getpid(), now.tv_nsec)};
}

const char *cairn_world_variable(cairn_arena *arena, const cairn_world *world, int rank) {
    return cairn_arena_printf(arena, "%s=%d/%d/%s", own_variable, rank, world->size, world->name);
}
