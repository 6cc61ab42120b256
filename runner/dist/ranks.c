#include "runner/dist/ranks.h"

#include "runner/dist/gloo.h"
#include "runner/logdir/log.h"
#include "runner/logdir/logdir.h"
#include "runner/logdir/summary.h"

#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* How long the ranks that rank 0 started get to exit by themselves. */
enum { EXIT_SECONDS = 30, EXIT_SECONDS_AFTER_FAILURE = 1 };

struct cairn_ranks {
    cairn_group group; /* first, so that it leads back here */
    cairn_arena arena;
    cairn_world world;
    cairn_children children;
    cairn_meeting meeting;
    cairn_gloo *gloo;
    cairn_watch *watch;
    bool failed;
};

/* The group's calls */

static bool sum(cairn_group *group, void *data, int64_t count, cairn_sum_type type, cairn_error *error) {
    cairn_ranks *ranks = (cairn_ranks *)group;
    cairn_error fault = {0};
    if (!cairn_watch_enter(ranks->watch, error))
        return false;
    cairn_gloo_sum(ranks->gloo, data, count, type, &fault);
    return cairn_watch_leave(ranks->watch, &fault, error);
}

static bool broadcast(cairn_group *group, void *data, size_t bytes, cairn_error *error) {
    cairn_ranks *ranks = (cairn_ranks *)group;
    cairn_error fault = {0};
    if (!cairn_watch_enter(ranks->watch, error))
        return false;
    cairn_gloo_broadcast(ranks->gloo, data, bytes, &fault);
    return cairn_watch_leave(ranks->watch, &fault, error);
}

static bool take_in(cairn_ranks *ranks, int from, cairn_bytes *bytes, cairn_arena *arena, cairn_error *fault) {
    if (!cairn_gloo_hand_in(ranks->gloo, from, &bytes->size, sizeof bytes->size, fault))
        return false;
    bytes->data = cairn_arena_buffer(arena, bytes->size, fault);
    return bytes->data && cairn_gloo_hand_in(ranks->gloo, from, bytes->data, bytes->size, fault);
}

static bool gather(cairn_group *group, cairn_bytes mine, cairn_bytes *all, cairn_arena *arena, cairn_error *error) {
    cairn_ranks *ranks = (cairn_ranks *)group;
    cairn_error fault = {0};
    if (!cairn_watch_enter(ranks->watch, error))
        return false;
    if (cairn_leads(group)) {
        bool ok = cairn_group_alone()->gather(cairn_group_alone(), mine, all, arena, &fault);
        for (int from = 1; ok && from < group->size; from++)
            ok = take_in(ranks, from, &all[from], arena, &fault);
    } else if (cairn_gloo_hand_in(ranks->gloo, group->rank, &mine.size, sizeof mine.size, &fault)) {
        cairn_gloo_hand_in(ranks->gloo, group->rank, mine.data, mine.size, &fault);
    }
    return cairn_watch_leave(ranks->watch, &fault, error);
}

static bool await(cairn_group *group, cairn_poll *is_done, void *context, cairn_error *error) {
    cairn_ranks *ranks = (cairn_ranks *)group;
    cairn_error fault = {0};
    if (!cairn_watch_enter(ranks->watch, error))
        return false;
    while (!is_done(context, &fault) && fault.status == CAIRN_OK && cairn_watch_check(ranks->watch, &fault))
        sched_yield();
    return cairn_watch_leave(ranks->watch, &fault, error);
}

/* The watch's hooks */

static void interrupt(void *context) {
    cairn_gloo_abort(((cairn_ranks *)context)->gloo);
}

static void record_failure(const char *logdir, const char *message) {
    cairn_arena arena = {0};
    cairn_log log = {0};
    if (cairn_summary_mark_failed(logdir, &(cairn_error){0}) &&
        cairn_log_open(&log, cairn_logdir_join(&arena, logdir, "train.log"), &(cairn_error){0}))
        cairn_log_keep(&log, "error: %s", message);
    cairn_log_close(&log);
    cairn_arena_free(&arena);
}

/* The main thread is deep in a step, or hangs, so this does what it would have done. A run survives a kill. */
static void abandon(void *context, const cairn_ending *ending) {
    cairn_ranks *ranks = context;
    const char *logdir = __atomic_load_n(&ranks->group.logdir, __ATOMIC_ACQUIRE);
    if (ending->unheard)
        dprintf(STDERR_FILENO, "error: %s\n", ending->error.message);
    signal(SIGALRM, SIG_DFL);
    alarm(3); /* the disk may be what hangs */
    if (logdir && cairn_leads(&ranks->group))
        record_failure(logdir, ending->error.message);
    cairn_children_end(&ranks->children, 0);
    _exit((int)ending->error.status);
}

/* Joining */

static void prepare_process(const cairn_world *world) {
    signal(SIGPIPE, SIG_IGN); /* Gloo writes to its sockets as to files */
    struct rlimit files;      /* rank 0 has two sockets for each rank */
    if (!getrlimit(RLIMIT_NOFILE, &files))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    if (world->rank && !freopen("/dev/null", "w", stdout))
        abort();
}

static void find_neighbours(cairn_ranks *ranks) {
    const cairn_world *world = &ranks->world;
    const cairn_member *members = ranks->meeting.members, *own = &members[world->rank];
    int before = 0, here = 0;
    for (int rank = 0; rank < world->size; rank++)
        if (!world->hosts.count || !strcmp(members[rank].host, own->host)) {
            before += rank < world->rank;
            here++;
        }
    ranks->group.local_rank = world->local_rank < 0 ? before : world->local_rank;
    ranks->group.local_size = world->local_size ? world->local_size : here;
}

static bool connect_all(cairn_ranks *ranks, const char *interface, double timeout, cairn_error *error) {
    cairn_group *group = &ranks->group;
    char *cards = CAIRN_NEW(&ranks->arena, char, (size_t)group->size *CAIRN_GLOO_CARD_BYTES);
    ranks->gloo = cairn_gloo_open(group->rank, group->size, interface, ranks->meeting.address.text, cards, error);
    if (!ranks->gloo || !cairn_meeting_swap(&ranks->meeting, cards, CAIRN_GLOO_CARD_BYTES, error))
        return false;
    cairn_watch_hooks hooks = {interrupt, abandon, ranks};
    ranks->watch = cairn_watch_start(&ranks->meeting, group, timeout, hooks, error);
    if (!ranks->watch || !cairn_watch_enter(ranks->watch, error))
        return false;
    cairn_error fault = {0};
    cairn_gloo_connect(ranks->gloo, cards, &fault);
    return cairn_watch_leave(ranks->watch, &fault, error);
}

cairn_group *cairn_ranks_join(cairn_ranks **made, const cairn_world *world, const cairn_dist_config *config,
                              cairn_names arguments, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_ranks *ranks = *made = CAIRN_NEW(&arena, cairn_ranks, 1);
    *ranks =
        (cairn_ranks){.group = {.rank = world->rank,
                                .size = world->size,
                                .sum = sum,
                                .broadcast = broadcast,
                                .gather = gather,
                                .await = await},
                      .arena = arena,
                      .world = *world,
                      .meeting = {&ranks->arena, &ranks->world, &ranks->children, .seconds = config->join_timeout}};
    const char *interface = world->hosts.count ? config->interface : NULL;
    if (interface && !if_nametoindex(interface)) {
        cairn_error_set(error, CAIRN_REFUSED, "dist.interface is %s, but this machine has none of that name",
                        interface);
        return NULL;
    }
    if (interface)
        setenv("NCCL_SOCKET_IFNAME", cairn_arena_printf(&ranks->arena, "=%s", interface), 0);
    bool is_own = world->kind == CAIRN_OWN_RANKS;
    if (is_own && !world->rank && !cairn_children_start(&ranks->children, &ranks->arena, world, arguments, error))
        return NULL;
    prepare_process(world);
    if (!cairn_meet(&ranks->meeting, error))
        return NULL;
    find_neighbours(ranks);
    if (!connect_all(ranks, interface, config->timeout, error))
        return NULL;
    /* So far the death of rank 0 killed its children. Now their watch will tell of it, once they are awake. */
    if (is_own && world->rank)
        prctl(PR_SET_PDEATHSIG, SIGCONT);
    return &ranks->group;
}

void cairn_ranks_settle(cairn_ranks *ranks, cairn_ending *ending) {
    if (ranks && ranks->watch) {
        cairn_watch_settle(ranks->watch, ending);
    } else {
        if (ending->error.status != CAIRN_OK && cairn_world_rank())
            cairn_error_prefix(&ending->error, "rank %d: ", cairn_world_rank());
        ending->unheard = !ending->error.shared || !ranks || !ranks->world.rank;
    }
    if (ranks)
        ranks->failed = ending->error.status != CAIRN_OK;
}

void cairn_ranks_close(cairn_ranks *ranks) {
    if (!ranks)
        return;
    cairn_watch_stop(ranks->watch);
    cairn_children_end(&ranks->children, !ranks->watch ? 0 : ranks->failed ? EXIT_SECONDS_AFTER_FAILURE : EXIT_SECONDS);
    cairn_gloo_close(ranks->gloo);
    cairn_meeting_close(&ranks->meeting);
    cairn_arena arena = ranks->arena;
    cairn_arena_free(&arena);
}
