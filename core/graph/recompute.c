#include "core/graph/recompute.h"

#include "core/graph/segments.h"

#include <string.h>
#include <sys/param.h>

/* The pressures are estimates, and placing the buffers leaves gaps, so a plan may come out over its budget. */
enum { ATTEMPTS = 4 };

/* The backward pass reads a twin of each dropped tensor. Scheduling then puts each twin as late as it can. The goals
 * of the forward pass stay with the originals, so a buffer's change is delivered once. */
static cairn_program with_twins(const cairn_lifetimes *lives, const bool *dropped) {
    const cairn_program *old = &lives->plan->program;
    const int *step_of = lives->plan->step_of;
    cairn_program program = {.graph = old->graph, .recomputes = true};
    cairn_arena *arena = &old->graph->arena, scratch = {0};
    nn_tensor **twins = CAIRN_NEW(&scratch, nn_tensor *, old->order.count);
    for (int k = 0; k < old->order.count; k++) {
        nn_tensor *node = old->order.at[k], *in[CAIRN_MAX_INPUTS];
        for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
            in[i] = node->in[i] ? twins[step_of[node->in[i]->id]] : NULL;
        bool forward = k < lives->turn, differs = forward ? dropped[k] : memcmp(in, node->in, sizeof in) != 0;
        twins[k] = differs ? cairn_graph_twin(node, in) : node;
        CAIRN_PUSH(arena, &program.order, forward ? node : twins[k]);
    }
    for (int i = 0; i < old->goals.count; i++) {
        cairn_goal goal = old->goals.at[i];
        CAIRN_PUSH(arena, &program.goals, (cairn_goal){program.order.at[step_of[goal.tensor->id]], goal.gradient_of});
    }
    cairn_arena_free(&scratch);
    return program;
}

/* To within 1%. */
static int64_t least_budget(const cairn_lifetimes *lives, bool *dropped) {
    int64_t too_low = 0, enough = lives->peak;
    while (enough - too_low > enough / 100 + 1) {
        int64_t middle = too_low + (enough - too_low) / 2;
        *(cairn_choose_segments(lives, middle, dropped) ? &enough : &too_low) = middle;
    }
    return enough;
}

static cairn_plan *smaller_of(cairn_plan *best, cairn_plan *other) {
    bool better = !best || other->workspace_bytes < best->workspace_bytes;
    cairn_plan_release(better ? best : other);
    return better ? other : best;
}

static cairn_plan *search(const cairn_lifetimes *lives, size_t budget, bool *dropped, cairn_error *error) {
    int64_t least = least_budget(lives, dropped), aim = (int64_t)MIN(budget, (size_t)lives->peak);
    cairn_plan *best = NULL;
    for (int attempt = 1;; attempt++) {
        if (attempt == ATTEMPTS || aim < least || !cairn_choose_segments(lives, aim, dropped))
            cairn_choose_segments(lives, aim = least, dropped);
        cairn_plan *plan = cairn_plan_create(with_twins(lives, dropped), CAIRN_REUSE_MEMORY, error);
        if (!plan) {
            cairn_plan_release(best);
            return NULL;
        }
        int64_t excess = (int64_t)plan->workspace_bytes - (int64_t)budget;
        best = smaller_of(best, plan);
        if (excess <= 0 || aim == least)
            return best;
        aim -= attempt * (excess + aim / 100);
    }
}

cairn_plan *cairn_recompute_within(cairn_plan *plan, const nn_tensor *seed, size_t budget, cairn_error *error) {
    if (plan->workspace_bytes <= budget)
        return plan;
    cairn_arena arena = {0};
    cairn_lifetimes lives = cairn_lifetimes_of(plan, plan->step_of[seed->id], &arena);
    cairn_plan *found = search(&lives, budget, CAIRN_NEW(&arena, bool, lives.turn), error);
    cairn_arena_free(&arena);
    if (found)
        return smaller_of(plan, found);
    cairn_plan_release(plan);
    return NULL;
}
