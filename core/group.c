#include "core/group.h"

#include <sched.h>
#include <string.h>

static bool sum_alone(cairn_group *group, void *data, int64_t count, cairn_sum_type type, cairn_error *error) {
    (void)group, (void)data, (void)count, (void)type, (void)error;
    return true;
}

static bool broadcast_alone(cairn_group *group, void *data, size_t bytes, cairn_error *error) {
    (void)group, (void)data, (void)bytes, (void)error;
    return true;
}

static bool gather_alone(cairn_group *group, cairn_bytes mine, cairn_bytes *all, cairn_arena *arena,
                         cairn_error *error) {
    (void)group;
    *all = (cairn_bytes){cairn_arena_buffer(arena, mine.size, error), mine.size};
    if (all->data && mine.size)
        memcpy(all->data, mine.data, mine.size);
    return all->data != NULL;
}

static bool await_alone(cairn_group *group, cairn_poll *is_done, void *context, cairn_error *error) {
    (void)group;
    cairn_error fault = {0};
    while (!is_done(context, &fault) && fault.status == CAIRN_OK)
        sched_yield();
    return fault.status == CAIRN_OK || cairn_fail(error, "%s", fault.message);
}

cairn_group *cairn_group_alone(void) {
    static cairn_group alone = {.size = 1,
                                .local_size = 1,
                                .sum = sum_alone,
                                .broadcast = broadcast_alone,
                                .gather = gather_alone,
                                .await = await_alone};
    return &alone;
}

/* Rank 0 takes the error of the lowest rank that has one. */
static bool collect_error(cairn_group *group, cairn_error *error, cairn_error *fault) {
    cairn_arena arena = {0};
    cairn_bytes *all = CAIRN_NEW(&arena, cairn_bytes, group->size);
    cairn_bytes mine = {(char *)error, error->status == CAIRN_OK ? 0 : sizeof *error};
    bool ok = group->gather(group, mine, all, &arena, fault);
    for (int rank = 1; ok && cairn_leads(group) && rank < group->size; rank++)
        if (error->status == CAIRN_OK && all[rank].size == sizeof *error) {
            memcpy(error, all[rank].data, sizeof *error);
            cairn_error_prefix(error, "rank %d: ", rank);
        }
    cairn_arena_free(&arena);
    return ok;
}

bool cairn_group_agree(cairn_group *group, bool ok, cairn_error *error) {
    int64_t failures = !ok;
    if (!group->sum(group, &failures, 1, CAIRN_SUM_I64, error))
        return false;
    cairn_error agreed = *error;
    if (failures && collect_error(group, &agreed, error) && group->broadcast(group, &agreed, sizeof agreed, error)) {
        *error = agreed;
        error->shared = true;
    }
    return !failures;
}

bool cairn_group_share_text(cairn_group *group, const char **text, cairn_arena *arena, cairn_error *error) {
    size_t bytes = cairn_leads(group) && *text ? strlen(*text) + 1 : 0;
    if (!group->broadcast(group, &bytes, sizeof bytes, error))
        return false;
    char *copy = NULL;
    if (bytes)
        copy = cairn_leads(group) ? cairn_arena_copy(arena, *text, bytes) : cairn_arena_alloc(arena, bytes);
    *text = copy;
    return !bytes || group->broadcast(group, copy, bytes, error);
}
