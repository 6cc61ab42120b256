#include "core/graph/recompute.h"

#include "core/graph/segments.h"
#include "core/graph/twins.h"

#include <sys/param.h>

/* The pressures are estimates, and placing the buffers leaves gaps, so a plan may come out over its budget. */
enum { ATTEMPTS = 4 };

/* To within 1%. */
static int64_t least_budget(const cairn_lifetimes *lives, bool *dropped) {
    int64_t too_low = 0, enough = lives->peak;
    while (enough - too_low > enough / 100 + 1) {
        int64_t middle = too_low + (enough - too_low) / 2;
        *(cairn_choose_segments(lives, middle, dropped) ? &enough : &too_low) = middle;
    }
    return enough;
}

/* Releases the larger. NULL, for a plan that failed, is passed on. */
static cairn_plan *smaller_of(cairn_plan *best, cairn_plan *other) {
    bool keep = other && best->workspace_bytes <= other->workspace_bytes;
    cairn_plan_release(keep ? other : best);
    return keep ? best : other;
}

/* Takes over `best`, the plan to beat. */
static cairn_plan *search(const cairn_lifetimes *lives, cairn_plan *best, size_t budget, bool *dropped,
                          cairn_error *error) {
    int64_t least = least_budget(lives, dropped), aim = (int64_t)MIN(budget, (size_t)lives->peak);
    for (int attempt = 1;; attempt++) {
        if (attempt == ATTEMPTS || aim < least || !cairn_choose_segments(lives, aim, dropped)) {
            aim = least;
            cairn_choose_segments(lives, aim, dropped);
        }
        cairn_program program = cairn_with_twins(&lives->plan->program, lives->turn, dropped);
        program.recomputes = true;
        best = smaller_of(best, cairn_plan_create(program, CAIRN_REUSE_MEMORY, error));
        if (!best || best->workspace_bytes <= budget || aim == least)
            return best;
        aim -= attempt * ((int64_t)(best->workspace_bytes - budget) + aim / 100);
    }
}

/* The segments are cut in the plain program: the cheap results' twins would reach across the cuts. */
cairn_plan *cairn_plan_within(cairn_program program, const nn_tensor *seed, size_t budget, cairn_error *error) {
    cairn_program_schedule(&program);
    cairn_plan *best = cairn_plan_create(cairn_without_cheap_results(&program, seed), CAIRN_REUSE_MEMORY, error);
    if (!best || best->workspace_bytes <= budget)
        return best;
    cairn_plan *plain = cairn_plan_create(program, CAIRN_REUSE_MEMORY, error);
    if (!plain)
        return smaller_of(best, NULL);
    cairn_arena arena = {0};
    cairn_lifetimes lives = cairn_lifetimes_of(plain, plain->step_of[seed->id], &arena);
    best = search(&lives, best, budget, CAIRN_NEW(&arena, bool, lives.turn), error);
    cairn_arena_free(&arena);
    cairn_plan_release(plain);
    return best;
}
