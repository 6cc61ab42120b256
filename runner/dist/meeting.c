#include "runner/dist/meeting.h"

#include "core/clock.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { TICK_MS = 50, ANSWER_SECONDS = 5, SPARE_SEATS = 64, MAX_NAMED = 8 };

static const char protocol[8] = "cairn 1";

typedef struct {
    char protocol[sizeof protocol];
    uint64_t token;
    int rank, size;
    cairn_member member;
} hello;

/* Rank 0 answers a hello with `protocol` at once, and with this when the wait is over. The members follow. */
typedef struct {
    cairn_error error;
    cairn_address address;
} outcome;

static cairn_member own_member(void) {
    cairn_member member = {.pid = getpid()};
    gethostname(member.host, sizeof member.host - 1);
    return member;
}

static void hang_up(int *link) {
    if (*link >= 0)
        close(*link);
    *link = -1;
}

/* Rank 0 */

/* A connection that has not yet said who it is. It may be anything, so nothing waits for it. */
typedef struct {
    int link;
    hello said;
    size_t bytes;
} caller;

typedef struct {
    cairn_meeting *meeting;
    int listener;
    caller *callers; /* a ring: a new one takes the seat of the oldest */
    int seats, next_seat;
    struct pollfd *polled;
} lobby;

static bool admit(cairn_meeting *meeting, caller *c, cairn_error *error) {
    const cairn_world *world = meeting->world;
    hello *said = &c->said;
    said->member.host[sizeof said->member.host - 1] = '\0';
    if (memcmp(said->protocol, protocol, sizeof protocol) != 0 || said->token != cairn_link_token(world) ||
        said->rank < 1 || !cairn_link_send(c->link, protocol, sizeof protocol, 0))
        return true;
    if (said->size != world->size || said->rank >= world->size)
        cairn_error_set(error, CAIRN_REFUSED, "rank %d was started as one of %d ranks, but rank 0 as one of %d",
                        said->rank, said->size, world->size);
    else if (meeting->links[said->rank] >= 0)
        cairn_error_set(error, CAIRN_REFUSED,
                        "two processes were started as rank %d, on %s and on %s\n"
                        "  two runs at once need different values of MASTER_PORT",
                        said->rank, meeting->members[said->rank].host, said->member.host);
    if (error->status != CAIRN_OK) {
        cairn_link_send(c->link, &(outcome){.error = *error}, sizeof(outcome), 0);
        return false;
    }
    meeting->links[said->rank] = c->link;
    meeting->members[said->rank] = said->member;
    c->link = -1;
    return true;
}

static bool hear(cairn_meeting *meeting, caller *c, cairn_error *error) {
    ssize_t count = recv(c->link, (char *)&c->said + c->bytes, sizeof c->said - c->bytes, MSG_DONTWAIT);
    c->bytes += count > 0 ? (size_t)count : 0;
    if (count > 0 ? c->bytes < sizeof c->said : count < 0 && errno == EAGAIN)
        return true;
    bool ok = count <= 0 || admit(meeting, c, error);
    hang_up(&c->link);
    return ok;
}

static void seat_caller(lobby *l) {
    int link = cairn_link_accept(l->listener);
    if (link < 0)
        return;
    caller *seat = &l->callers[l->next_seat];
    l->next_seat = l->next_seat + 1 < l->seats ? l->next_seat + 1 : 0;
    hang_up(&seat->link);
    *seat = (caller){.link = link};
}

/* A rank that was admitted has nothing more to say, so any event on its link is its end. It may call again. */
static bool serve(lobby *l, cairn_error *error) {
    cairn_meeting *meeting = l->meeting;
    int size = meeting->world->size;
    for (int i = 0; i < size + l->seats; i++)
        l->polled[i] = (struct pollfd){!i         ? l->listener
                                       : i < size ? meeting->links[i]
                                                  : l->callers[i - size].link,
                                       POLLIN, 0};
    poll(l->polled, (nfds_t)size + (nfds_t)l->seats, TICK_MS);
    for (int rank = 1; rank < size; rank++)
        if (l->polled[rank].revents)
            hang_up(&meeting->links[rank]);
    for (int seat = 0; seat < l->seats; seat++)
        if (l->polled[size + seat].revents && !hear(meeting, &l->callers[seat], error))
            return false;
    if (l->polled[0].revents)
        seat_caller(l);
    return true;
}

static int count_absent(const cairn_meeting *meeting) {
    int absent = 0;
    for (int rank = 1; rank < meeting->world->size; rank++)
        absent += meeting->links[rank] < 0;
    return absent;
}

static bool name_absent(const cairn_meeting *meeting, cairn_error *error) {
    const char *list = "";
    int absent = 0;
    for (int rank = 1; rank < meeting->world->size; rank++)
        if (meeting->links[rank] < 0 && absent++ < MAX_NAMED)
            list = cairn_arena_printf(meeting->arena, "%s%s%d", list, *list ? ", " : "", rank);
    return cairn_fail(error,
                      "rank%s %s%s of the %d from %s did not join within %g s (dist.join_timeout)\n"
                      "  every rank must run the same command, and be able to reach rank 0",
                      absent > 1 ? "s" : "", list, absent > MAX_NAMED ? " and more" : "", meeting->world->size,
                      meeting->world->launcher, meeting->seconds);
}

static bool children_live(const cairn_meeting *meeting, cairn_error *error) {
    for (int rank = 1; rank <= meeting->children->count; rank++) {
        const char *fate = cairn_children_fate(meeting->children, meeting->arena, rank, 0);
        if (fate)
            return cairn_fail(error, "rank %d ended with %s before it had joined", rank, fate);
    }
    return true;
}

static bool await_all(cairn_meeting *meeting, cairn_error *error) {
    int size = meeting->world->size;
    lobby l = {.meeting = meeting, .listener = cairn_link_listen(meeting->world, error), .seats = size + SPARE_SEATS};
    l.callers = CAIRN_NEW(meeting->arena, caller, l.seats);
    l.polled = CAIRN_NEW(meeting->arena, struct pollfd, size + l.seats);
    for (int seat = 0; seat < l.seats; seat++)
        l.callers[seat].link = -1;
    bool ok = l.listener >= 0;
    for (double deadline = cairn_seconds() + meeting->seconds; ok && count_absent(meeting);)
        ok = cairn_seconds() < deadline ? serve(&l, error) && children_live(meeting, error)
                                        : name_absent(meeting, error);
    hang_up(&l.listener);
    for (int seat = 0; seat < l.seats; seat++)
        hang_up(&l.callers[seat].link);
    return ok;
}

static bool lost(const cairn_meeting *meeting, int rank, cairn_error *error) {
    return cairn_fail(error, "rank %d died or stalled while the %d ranks were joining", rank, meeting->world->size);
}

static bool host(cairn_meeting *meeting, cairn_error *error) {
    int size = meeting->world->size;
    meeting->members[0] = own_member();
    bool ok = await_all(meeting, error);
    for (int rank = 1; ok && rank < size && !*meeting->address.text; rank++)
        meeting->address = cairn_link_address(meeting->links[rank]);
    outcome result = {*error, meeting->address};
    result.error.shared = true;
    for (int rank = 1; rank < size; rank++) {
        int link = meeting->links[rank];
        bool told = link >= 0 && cairn_link_send(link, &result, sizeof result, ANSWER_SECONDS);
        ok =
            ok &&
            ((told && cairn_link_send(link, meeting->members, sizeof(cairn_member) * (size_t)size, meeting->seconds)) ||
             lost(meeting, rank, error));
    }
    return ok;
}

/* The other ranks */

static bool is_welcome(const cairn_world *world, int link) {
    hello said = {.token = cairn_link_token(world), .rank = world->rank, .size = world->size, .member = own_member()};
    memcpy(said.protocol, protocol, sizeof protocol);
    char answer[sizeof protocol];
    return cairn_link_send(link, &said, sizeof said, ANSWER_SECONDS) &&
           cairn_link_receive(link, answer, sizeof answer, ANSWER_SECONDS) && !memcmp(answer, protocol, sizeof answer);
}

static bool call(cairn_meeting *meeting, cairn_error *error) {
    const cairn_world *world = meeting->world;
    const char *obstacle = "";
    double deadline = cairn_seconds() + meeting->seconds;
    for (int attempt = 0; cairn_seconds() < deadline; attempt++) {
        meeting->links[0] = cairn_link_connect(world, attempt, &obstacle);
        if (meeting->links[0] >= 0 && is_welcome(world, meeting->links[0]))
            return true;
        obstacle = meeting->links[0] >= 0 ? "what listens there is not of this run" : obstacle;
        hang_up(&meeting->links[0]);
        if ((attempt + 1) % cairn_link_places(world) == 0)
            usleep(1000 * TICK_MS);
    }
    return cairn_fail(error,
                      "found no rank 0 on %s within %g s (dist.join_timeout): %s\n"
                      "  the environment says that %s started %d ranks; between machines, MASTER_ADDR names rank 0's",
                      world->hosts.count ? world->hosts.at[0] : "this machine", meeting->seconds, obstacle,
                      world->launcher, world->size);
}

static bool visit(cairn_meeting *meeting, cairn_error *error) {
    if (!call(meeting, error))
        return false;
    int link = meeting->links[0];
    outcome result;
    if (!cairn_link_receive(link, &result, sizeof result, meeting->seconds + ANSWER_SECONDS))
        return lost(meeting, 0, error);
    if (result.error.status != CAIRN_OK) {
        *error = result.error;
        cairn_link_receive(link, &(char){0}, 1, ANSWER_SECONDS); /* rank 0 hangs up once it has told the user */
        return false;
    }
    /* A rank on rank 0's machine may have come through loopback. */
    meeting->address = *cairn_link_address(link).text ? cairn_link_address(link) : result.address;
    return cairn_link_receive(link, meeting->members, sizeof(cairn_member) * (size_t)meeting->world->size,
                              meeting->seconds) ||
           lost(meeting, 0, error);
}

bool cairn_meet(cairn_meeting *meeting, cairn_error *error) {
    int size = meeting->world->size;
    meeting->members = CAIRN_NEW(meeting->arena, cairn_member, size);
    meeting->links = CAIRN_NEW(meeting->arena, int, size);
    for (int rank = 0; rank < size; rank++)
        meeting->links[rank] = -1;
    if (!(meeting->world->rank ? visit : host)(meeting, error))
        return false;
    if (!*meeting->address.text)
        meeting->address = (cairn_address){"127.0.0.1"};
    return true;
}

static bool deal(cairn_meeting *meeting, char *cards, size_t bytes, char *table, cairn_error *error) {
    size_t size = (size_t)meeting->world->size, hand = size * bytes;
    memcpy(table, cards, hand);
    for (size_t rank = 1; rank < size; rank++)
        if (!cairn_link_receive(meeting->links[rank], table + rank * hand, hand, meeting->seconds))
            return lost(meeting, (int)rank, error);
    for (size_t to = size; to--;) { /* rank 0's own come last, and so stay in `cards` */
        for (size_t from = 0; from < size; from++)
            memcpy(cards + from * bytes, table + from * hand + to * bytes, bytes);
        if (to && !cairn_link_send(meeting->links[to], cards, hand, meeting->seconds))
            return lost(meeting, (int)to, error);
    }
    return true;
}

bool cairn_meeting_swap(cairn_meeting *meeting, char *cards, size_t bytes, cairn_error *error) {
    size_t size = (size_t)meeting->world->size, hand = size * bytes;
    if (meeting->world->rank)
        return (cairn_link_send(meeting->links[0], cards, hand, meeting->seconds) &&
                cairn_link_receive(meeting->links[0], cards, hand, meeting->seconds)) ||
               cairn_fail(error, "rank 0 gave up or died while the ranks were joining");
    cairn_arena arena = {0};
    char *table = cairn_arena_buffer(&arena, size * hand, error);
    bool ok = table && deal(meeting, cards, bytes, table, error);
    cairn_arena_free(&arena);
    return ok;
}

void cairn_meeting_close(cairn_meeting *meeting) {
    for (int rank = 0; meeting->links && rank < meeting->world->size; rank++)
        hang_up(&meeting->links[rank]);
}
