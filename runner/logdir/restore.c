#include "runner/logdir/restore.h"

#include "runner/logdir/logdir.h"

#include <errno.h>
#include <string.h>

typedef struct {
    cairn_arena *arena;
    cairn_optimizer *optimizer;
    cairn_restored *restored;
    cairn_progress best; /* of best.h5; zero if that is missing or damaged */
} search;

/* A damaged file is noted and passed over. One that is sound but does not suit this run ends the search. */
static bool pass_over(search *state, const char *path, const cairn_error *reason, cairn_error *error) {
    if (reason->status == CAIRN_REFUSED)
        return cairn_refuse(error, "%s", reason->message);
    CAIRN_PUSH(state->arena, &state->restored->damaged, path);
    CAIRN_PUSH(state->arena, &state->restored->reasons, cairn_arena_printf(state->arena, "%s", reason->message));
    return true;
}

static bool try_file(search *state, const char *path, cairn_error *error) {
    cairn_error reason = {0};
    cairn_checkpoint_header header;
    if (!cairn_checkpoint_read_header(state->arena, path, &header, &reason) ||
        !cairn_checkpoint_restore(path, state->optimizer, &reason))
        return pass_over(state, path, &reason, error);
    state->restored->path = path;
    state->restored->classes = header.classes;
    state->restored->unchecked = header.unchecked;
    state->restored->progress = header.progress;
    return true;
}

static bool read_best(search *state, const char *path, cairn_error *error) {
    cairn_error reason = {0};
    cairn_checkpoint_header header;
    if (!cairn_checkpoint_read_header(state->arena, path, &header, &reason))
        return pass_over(state, path, &reason, error);
    state->best = header.progress;
    return true;
}

bool cairn_restore_before(cairn_arena *arena, const char *logdir, int64_t step, cairn_optimizer *optimizer,
                          cairn_restored *restored, cairn_error *error) {
    *restored = (cairn_restored){0};
    search state = {arena, optimizer, restored, {0}};
    const char *best = cairn_logdir_best(arena, logdir);
    cairn_steps steps;
    if (!cairn_logdir_steps(arena, logdir, &steps, error) || (cairn_is_file(best) && !read_best(&state, best, error)))
        return false;
    while (steps.count && steps.at[steps.count - 1] >= step)
        steps.count--;
    if (state.best.step >= step)
        state.best = (cairn_progress){0};
    while (!restored->path && (steps.count || state.best.step || state.best.best_metric)) {
        bool best_is_later = !steps.count || state.best.step > steps.at[steps.count - 1];
        if (!try_file(&state, best_is_later ? best : cairn_logdir_checkpoint(arena, logdir, steps.at[--steps.count]),
                      error))
            return false;
        if (best_is_later && !restored->path)
            state.best = (cairn_progress){0};
    }
    if (!restored->path && restored->damaged.count)
        return cairn_fail(error, "no checkpoint of %s can be read: %s", logdir, restored->reasons.at[0]);
    cairn_progress_take_best(&restored->progress, &state.best);
    return true;
}

bool cairn_restore_latest(cairn_arena *arena, const char *logdir, cairn_optimizer *optimizer, cairn_restored *restored,
                          cairn_error *error) {
    bool ok = cairn_restore_before(arena, logdir, INT64_MAX, optimizer, restored, error);
    if (!ok && error->status == CAIRN_FAILED && restored->damaged.count)
        cairn_error_advise(error, "to start it over, remove best.h5 and checkpoints/");
    return ok;
}

static const char *aside_path(cairn_arena *arena, const char *path) {
    const char *aside = cairn_arena_printf(arena, "%s.damaged", path);
    for (int number = 2; cairn_is_file(aside); number++)
        aside = cairn_arena_printf(arena, "%s.damaged%d", path, number);
    return aside;
}

bool cairn_restore_set_aside(cairn_arena *arena, const cairn_restored *restored, cairn_names *notes,
                             cairn_error *error) {
    for (int i = 0; i < restored->damaged.count; i++) {
        const char *path = restored->damaged.at[i], *aside = aside_path(arena, path);
        if (rename(path, aside))
            return cairn_fail(error, "cannot rename %s: %s", path, strerror(errno));
        CAIRN_PUSH(arena, notes,
                   cairn_arena_printf(arena, "warning: %s\n  it is kept as %s", restored->reasons.at[i], aside));
    }
    if (restored->unchecked)
        CAIRN_PUSH(
            arena, notes,
            cairn_checkpoint_caveat(arena, &(cairn_checkpoint){.path = restored->path, .seal = CAIRN_SEAL_ABSENT}));
    return true;
}
