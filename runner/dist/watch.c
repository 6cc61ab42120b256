#include "runner/dist/watch.h"

#include "core/clock.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { TICK_MS = 200, NOTE_SECONDS = 2, VERDICT_SECONDS = 2, GRACE_SECONDS = 4 };

typedef enum { ALIVE, DONE, VERDICT, DISMISSED } note_kind;

/* What goes over a link. All but ALIVE are followed by a cairn_ending. */
typedef struct {
    int64_t kind, calls;
} note;

/* Times are on the watch's clock. */
typedef struct {
    int64_t calls; /* entries into collectives plus exits, so that it is odd within one */
    double heard, changed;
    bool done, gone;
} rank_state;

struct cairn_watch {
    const cairn_meeting *meeting;
    const cairn_group *group;
    double timeout;
    cairn_watch_hooks hooks;
    cairn_arena arena;
    pthread_t thread;
    int bell; /* wakes the thread */
    struct pollfd *polled;

    pthread_mutex_t lock; /* of all below */
    pthread_cond_t news;
    double clock; /* it stands still while this process does, so that Ctrl-Z and `fg` trip no time-out */
    rank_state *ranks;
    int64_t calls;
    cairn_ending ending; /* with an error, it is the verdict */
    double judged;
    bool settling, dismissed, stopping;
};

static bool has_verdict(const cairn_watch *watch) {
    return watch->ending.error.status != CAIRN_OK;
}

static bool is_linked(const cairn_watch *watch, int rank) {
    return watch->meeting->links[rank] >= 0 && !watch->ranks[rank].gone;
}

/* A link that is full leads to a rank that has stopped reading, and must not hold up the watch. */
static void tell(cairn_watch *watch, note_kind kind, const cairn_ending *ending) {
    for (int rank = 0; rank < watch->group->size; rank++) {
        struct pollfd link = {watch->meeting->links[rank], POLLOUT, 0};
        if (is_linked(watch, rank) && poll(&link, 1, 0) > 0 &&
            cairn_link_send(link.fd, &(note){kind, watch->calls}, sizeof(note), NOTE_SECONDS) && ending)
            cairn_link_send(link.fd, ending, sizeof *ending, NOTE_SECONDS);
    }
}

/* The first verdict stands. */
static void rule(cairn_watch *watch, const cairn_error *error, bool unheard) {
    if (has_verdict(watch))
        return;
    watch->ending = (cairn_ending){.error = *error, .unheard = unheard};
    watch->ending.error.shared = true;
    watch->judged = watch->clock;
    if (cairn_leads(watch->group))
        tell(watch, VERDICT, &watch->ending);
    watch->hooks.interrupt(watch->hooks.context);
    pthread_cond_broadcast(&watch->news);
}

static const char *step_text(cairn_watch *watch) {
    int64_t step = __atomic_load_n(&watch->group->step, __ATOMIC_RELAXED);
    return step ? cairn_arena_printf(&watch->arena, " at step %" PRId64, step) : "";
}

/* Of the ranks that have lost rank 0, one on each machine says so. */
static void blame(cairn_watch *watch, int rank, const char *deed, const char *detail) {
    if (has_verdict(watch))
        return;
    const cairn_member *member = &watch->meeting->members[rank];
    cairn_error error = {0};
    cairn_error_set(&error, CAIRN_FAILED, "rank %d (process %d on %s) %s%s%s", rank, member->pid, member->host, deed,
                    step_text(watch), detail);
    rule(watch, &error, watch->group->rank <= 1 || !watch->group->local_rank);
}

static void mourn(cairn_watch *watch, int rank) {
    watch->ranks[rank].gone = true;
    if (watch->ranks[rank].done || watch->dismissed || has_verdict(watch))
        return;
    const char *fate = cairn_children_fate(watch->meeting->children, &watch->arena, rank, 1);
    blame(watch, rank, "died", fate ? cairn_arena_printf(&watch->arena, ", with %s", fate) : "");
}

static void take_ending(cairn_watch *watch, int rank, note_kind kind, cairn_ending *ending) {
    if (kind == DONE && ending->error.status != CAIRN_OK && !ending->error.shared) {
        cairn_error_prefix(&ending->error, "rank %d: ", rank);
        rule(watch, &ending->error, true);
    } else if (kind == VERDICT || (kind == DONE && ending->unheard)) { /* the second gave up on rank 0 */
        rule(watch, &ending->error, false);
    } else if (kind == DISMISSED) {
        watch->ending = (cairn_ending){.error = ending->error, .signal = ending->signal};
        watch->dismissed = true;
    }
    if (kind == DONE && !watch->ending.signal)
        watch->ending.signal = ending->signal;
    watch->ranks[rank].done = kind != VERDICT;
}

static void hear(cairn_watch *watch, int rank) {
    int link = watch->meeting->links[rank];
    note said;
    cairn_ending ending;
    if (!cairn_link_receive(link, &said, sizeof said, NOTE_SECONDS) ||
        (said.kind != ALIVE && !cairn_link_receive(link, &ending, sizeof ending, NOTE_SECONDS))) {
        mourn(watch, rank);
        return;
    }
    rank_state *state = &watch->ranks[rank];
    state->heard = watch->clock;
    state->changed = said.calls == state->calls ? state->changed : watch->clock;
    state->calls = said.calls;
    if (said.kind != ALIVE)
        take_ending(watch, rank, (note_kind)said.kind, &ending);
}

static void blame_stall(cairn_watch *watch, int rank, const char *sign) {
    blame(watch, rank, "stalled",
          cairn_arena_printf(&watch->arena, ": %s for %g s\n  if it was only slow, raise dist.timeout", sign,
                             watch->timeout));
}

static int longest_silent(const cairn_watch *watch) {
    int found = -1;
    for (int rank = 0; rank < watch->group->size; rank++)
        if (is_linked(watch, rank) && (found < 0 || watch->ranks[rank].heard < watch->ranks[found].heard))
            found = rank;
    return found;
}

static bool is_silent(const cairn_watch *watch, int rank, double seconds) {
    return rank >= 0 && watch->clock - watch->ranks[rank].heard > seconds;
}

/* A rank may be alive and still never arrive, as when it hangs on a disk. */
static void judge_waits(cairn_watch *watch) {
    int waiting = -1, absent = -1, silent = longest_silent(watch);
    for (int rank = watch->group->size; rank--;) {
        const rank_state *state = &watch->ranks[rank];
        if (state->calls % 2 && watch->clock - state->changed > watch->timeout)
            waiting = rank;
        if (state->calls % 2 == 0 && (absent < 0 || state->calls <= watch->ranks[absent].calls))
            absent = rank;
    }
    if (waiting < 0 || has_verdict(watch))
        return;
    if (is_silent(watch, silent, watch->timeout / 2)) {
        blame_stall(watch, silent, "it is stopped or cut off, and has kept the others waiting");
    } else if (absent >= 0) {
        blame_stall(watch, absent, "it is running, but has kept the others waiting");
    } else {
        cairn_error error = {0};
        cairn_error_set(&error, CAIRN_FAILED,
                        "all ranks have waited for each other for %g s%s (dist.timeout)\n"
                        "  each reaches rank 0, so look at the links between the others, and at the GPUs",
                        watch->timeout, step_text(watch));
        rule(watch, &error, true);
    }
}

static void tick(cairn_watch *watch) {
    rank_state *own = &watch->ranks[watch->group->rank];
    own->changed = own->calls == watch->calls ? own->changed : watch->clock;
    own->calls = watch->calls;
    tell(watch, ALIVE, NULL);
    int silent = longest_silent(watch);
    if (is_silent(watch, silent, watch->timeout))
        blame_stall(watch, silent, "it is stopped or cut off, and has been silent");
    if (cairn_leads(watch->group))
        judge_waits(watch);
}

/* Rank 0 goes first, so that it has told the user before a launcher learns of the failure. */
static bool is_overdue(const cairn_watch *watch) {
    return has_verdict(watch) && watch->clock - watch->judged > GRACE_SECONDS + !cairn_leads(watch->group);
}

static void await_events(cairn_watch *watch) {
    int size = watch->group->size;
    for (int rank = 0; rank < size; rank++)
        watch->polled[rank] = (struct pollfd){is_linked(watch, rank) ? watch->meeting->links[rank] : -1, POLLIN, 0};
    watch->polled[size] = (struct pollfd){watch->bell, POLLIN, 0};
    pthread_mutex_unlock(&watch->lock);
    poll(watch->polled, (nfds_t)size + 1, TICK_MS);
    pthread_mutex_lock(&watch->lock);
}

static void *keep_watch(void *untyped) {
    cairn_watch *watch = untyped;
    pthread_mutex_lock(&watch->lock);
    for (double ticked = 0, before = cairn_seconds(); !watch->stopping;) {
        await_events(watch);
        double now = cairn_seconds();
        watch->clock += fmin(now - before, 2e-3 * TICK_MS);
        before = now;
        for (int rank = 0; rank < watch->group->size; rank++)
            if (watch->polled[rank].revents)
                hear(watch, rank);
        if (watch->clock - ticked >= 1e-3 * TICK_MS && !watch->dismissed) {
            ticked = watch->clock;
            tick(watch);
        }
        if (is_overdue(watch) && !watch->settling)
            watch->hooks.abandon(watch->hooks.context, &watch->ending);
        pthread_cond_broadcast(&watch->news);
    }
    pthread_mutex_unlock(&watch->lock);
    return NULL;
}

cairn_watch *cairn_watch_start(const cairn_meeting *meeting, const cairn_group *group, double timeout,
                               cairn_watch_hooks hooks, cairn_error *error) {
    cairn_watch *watch = CAIRN_NEW(meeting->arena, cairn_watch, 1);
    *watch = (cairn_watch){.meeting = meeting,
                           .group = group,
                           .timeout = timeout,
                           .hooks = hooks,
                           .bell = eventfd(0, EFD_CLOEXEC),
                           .polled = CAIRN_NEW(meeting->arena, struct pollfd, group->size + 1),
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .news = PTHREAD_COND_INITIALIZER,
                           .ranks = CAIRN_NEW(meeting->arena, rank_state, group->size)};
    int status = pthread_create(&watch->thread, NULL, keep_watch, watch);
    if (!status)
        return watch;
    close(watch->bell);
    cairn_error_set(error, CAIRN_FAILED, "cannot start a thread to watch the ranks: %s", strerror(status));
    return NULL;
}

static bool pass_verdict(const cairn_watch *watch, cairn_error *error) {
    if (has_verdict(watch) && error->status == CAIRN_OK)
        *error = watch->ending.error;
    return !has_verdict(watch);
}

bool cairn_watch_check(cairn_watch *watch, cairn_error *error) {
    pthread_mutex_lock(&watch->lock);
    bool ok = pass_verdict(watch, error);
    pthread_mutex_unlock(&watch->lock);
    return ok;
}

bool cairn_watch_enter(cairn_watch *watch, cairn_error *error) {
    pthread_mutex_lock(&watch->lock);
    bool ok = pass_verdict(watch, error);
    watch->calls += ok;
    pthread_mutex_unlock(&watch->lock);
    return ok;
}

/* Rank 0 rules on its own failure, and the others hand theirs to it. */
static void report(cairn_watch *watch, const cairn_ending *own) {
    if (!cairn_leads(watch->group))
        tell(watch, DONE, own);
    else if (own->error.status != CAIRN_OK && !own->error.shared)
        rule(watch, &own->error, true);
}

bool cairn_watch_leave(cairn_watch *watch, const cairn_error *fault, cairn_error *error) {
    pthread_mutex_lock(&watch->lock);
    watch->calls++;
    bool ok = fault->status == CAIRN_OK;
    for (double until = watch->clock + VERDICT_SECONDS; !ok && !has_verdict(watch) && watch->clock < until;)
        pthread_cond_wait(&watch->news, &watch->lock);
    if (!ok && !has_verdict(watch))
        report(watch, &(cairn_ending){.error = *fault});
    while (!ok && pass_verdict(watch, error))
        pthread_cond_wait(&watch->news, &watch->lock);
    pthread_mutex_unlock(&watch->lock);
    return ok;
}

static bool is_settled(const cairn_watch *watch) {
    if (!cairn_leads(watch->group))
        return watch->dismissed || watch->ranks[0].gone || watch->ending.unheard || is_overdue(watch);
    bool all_done = true;
    for (int rank = 1; rank < watch->group->size; rank++)
        all_done = all_done && watch->ranks[rank].done;
    return all_done || has_verdict(watch);
}

void cairn_watch_settle(cairn_watch *watch, cairn_ending *ending) {
    bool leads = cairn_leads(watch->group);
    pthread_mutex_lock(&watch->lock);
    watch->settling = true;
    watch->calls += leads; /* rank 0 may take long over its files, but no other rank has a reason to */
    ending->unheard = watch->ending.unheard;
    report(watch, ending);
    while (!is_settled(watch))
        pthread_cond_wait(&watch->news, &watch->lock);
    if (leads && ending->error.status != CAIRN_OK)
        watch->ending.error = ending->error;
    if (leads && ending->signal)
        watch->ending.signal = ending->signal;
    watch->ending.unheard |= leads;
    watch->dismissed = true;
    *ending = watch->ending;
    pthread_mutex_unlock(&watch->lock);
}

void cairn_watch_stop(cairn_watch *watch) {
    if (!watch)
        return;
    pthread_mutex_lock(&watch->lock);
    watch->stopping = true;
    if (cairn_leads(watch->group))
        tell(watch, DISMISSED, &watch->ending);
    pthread_mutex_unlock(&watch->lock);
    eventfd_write(watch->bell, 1);
    pthread_join(watch->thread, NULL);
    close(watch->bell);
    cairn_arena_free(&watch->arena);
}
