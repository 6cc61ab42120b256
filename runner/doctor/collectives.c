#include "runner/doctor/checks.h"

#include "core/graph/region.h"

#include <inttypes.h>
#include <string.h>

/* One value, which most ranks have no part of, and enough to be sent in pieces. */
static const int64_t counts[] = {1, (1 << 19) + 3};
enum { MAX_BYTES = ((1 << 19) + 3) * sizeof(int64_t) };

static const char *const type_names[] = {"float32", "float64", "int64"};

/* A sum of whole numbers, which is exact in any order. */
typedef struct {
    cairn_group *group;
    cairn_sum_type type;
    int64_t count;
    int round; /* changes the values, so that an earlier result cannot pass */
    void *host;
} trial;

static size_t bytes_of(const trial *t) {
    return (size_t)t->count * (t->type == CAIRN_SUM_F32 ? sizeof(float) : sizeof(int64_t));
}

/* In 64 bits it takes more than 32. */
static int64_t value_of(const trial *t, int rank, int64_t at) {
    int64_t small = (at * 7 + (int64_t)rank * 13 + t->round) % 1000 + 1;
    return t->type == CAIRN_SUM_F32 ? small : (small << 32) + small;
}

static void fill(trial *t) {
    t->round++;
    for (int64_t i = 0; i < t->count; i++) {
        int64_t value = value_of(t, t->group->rank, i);
        if (t->type == CAIRN_SUM_F32)
            ((float *)t->host)[i] = (float)value;
        else if (t->type == CAIRN_SUM_F64)
            ((double *)t->host)[i] = (double)value;
        else
            ((int64_t *)t->host)[i] = value;
    }
}

static bool verify(const trial *t, const char *manner, cairn_error *error) {
    for (int64_t i = 0; i < t->count; i++) {
        int64_t wanted = 0;
        for (int rank = 0; rank < t->group->size; rank++)
            wanted += value_of(t, rank, i);
        double got = t->type == CAIRN_SUM_F32   ? ((float *)t->host)[i]
                     : t->type == CAIRN_SUM_F64 ? ((double *)t->host)[i]
                                                : (double)((int64_t *)t->host)[i];
        if (got != (double)wanted)
            return cairn_fail(error, "%s, value %" PRId64 " of %" PRId64 " in %s is %.17g, not %" PRId64, manner, i,
                              t->count, type_names[t->type], got, wanted);
    }
    return true;
}

/* Between the hosts */

static bool try_broadcast(trial *t, cairn_error *error) {
    cairn_group *group = t->group;
    memset(t->host, group->rank + 1, MAX_BYTES);
    if (!group->broadcast(group, t->host, MAX_BYTES, error))
        return false;
    const char *bytes = t->host;
    bool right = *bytes == 1 && !memcmp(bytes, bytes + 1, MAX_BYTES - 1);
    return cairn_group_agree(group, right || cairn_fail(error, "a broadcast brought other bytes"), error);
}

/* Rank r gives r bytes of the value r. */
static bool try_gather(trial *t, cairn_arena *arena, cairn_error *error) {
    cairn_group *group = t->group;
    cairn_bytes *all = CAIRN_NEW(arena, cairn_bytes, group->size);
    memset(t->host, group->rank, (size_t)group->rank);
    if (!group->gather(group, (cairn_bytes){t->host, (size_t)group->rank}, all, arena, error))
        return false;
    bool right = true;
    for (int rank = 0; cairn_leads(group) && rank < group->size; rank++) {
        memset(t->host, rank, (size_t)rank);
        right = right && all[rank].size == (size_t)rank && !memcmp(all[rank].data, t->host, (size_t)rank);
    }
    return cairn_group_agree(group, right || cairn_fail(error, "a gather brought other bytes"), error);
}

static bool try_on_hosts(trial *t, cairn_error *error) {
    fill(t);
    return t->group->sum(t->group, t->host, t->count, t->type, error) &&
           cairn_group_agree(t->group, verify(t, "between the hosts", error), error);
}

/* Between the devices. The copies before and after a sum show whether it keeps its place in the queue. */

typedef struct {
    cairn_backend *backend;
    char *given, *summed, *result;
} places;

static void queue_sum(const trial *t, places p) {
    p.backend->copy(p.backend, p.summed, p.given, bytes_of(t));
    p.backend->start_sum(p.backend, p.summed, t->count, t->type);
    p.backend->await_sums(p.backend);
    p.backend->copy(p.backend, p.result, p.summed, bytes_of(t));
}

static bool try_once(trial *t, places p, cairn_capture *capture, cairn_error *error) {
    cairn_backend *backend = p.backend;
    fill(t);
    backend->copy(backend, p.given, t->host, bytes_of(t));
    if (capture)
        backend->repeat(backend, capture);
    else
        queue_sum(t, p);
    backend->copy(backend, t->host, p.result, bytes_of(t));
    return backend->wait(backend, error) &&
           cairn_group_agree(t->group, verify(t, capture ? "between CUDA graphs" : "between the devices", error),
                             error);
}

static bool try_on_devices(trial *t, places p, cairn_error *error) {
    cairn_backend *backend = p.backend;
    if (!try_once(t, p, NULL, error))
        return false;
    if (!backend->begin_capture)
        return true;
    backend->begin_capture(backend);
    queue_sum(t, p);
    cairn_capture *capture = backend->end_capture(backend, error);
    bool ok = capture != NULL;
    for (int launch = 0; ok && launch < 2; launch++)
        ok = try_once(t, p, capture, error);
    if (capture)
        backend->discard(backend, capture);
    return ok;
}

static bool try_all(trial *t, places p, cairn_arena *arena, cairn_error *error) {
    if (!try_broadcast(t, error) || !try_gather(t, arena, error) || !p.backend->join(p.backend, t->group, error))
        return false;
    for (t->type = 0; (int)t->type < CAIRN_COUNT(type_names); t->type++)
        for (int i = 0; i < CAIRN_COUNT(counts); i++) {
            t->count = counts[i];
            if (!try_on_hosts(t, error) || !try_on_devices(t, p, error))
                return false;
        }
    return true;
}

bool cairn_check_collectives(cairn_backend *backend, cairn_group *group, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_region host = {.kind = CAIRN_PINNED_MEMORY}, device = {0};
    bool ok = cairn_region_reserve(backend, &host, MAX_BYTES, error) &&
              cairn_region_reserve(backend, &device, 3 * (size_t)MAX_BYTES, error);
    if (ok) {
        places p = {backend, device.memory, device.memory + MAX_BYTES, device.memory + 2 * (size_t)MAX_BYTES};
        ok = try_all(&(trial){.group = group, .host = host.memory}, p, &arena, error);
    }
    cairn_region_free(backend, &device);
    cairn_region_free(backend, &host);
    cairn_arena_free(&arena);
    return ok;
}
