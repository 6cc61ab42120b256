#include "core/graph/segments.h"

#include "core/graph/twins.h"

#include <sys/param.h>

static const nn_tensor *node_at(const cairn_lifetimes *lives, int step) {
    return lives->plan->program.order.at[step];
}

static cairn_lifetime *life_of(const cairn_lifetimes *lives, const nn_tensor *tensor) {
    return &lives->steps[lives->plan->step_of[tensor->id]];
}

static void note_step(cairn_lifetimes *lives, int index) {
    const cairn_step *step = &lives->plan->steps[index];
    const nn_tensor *node = step->call.node;
    cairn_lifetime *life = &lives->steps[index];
    *life = (cairn_lifetime){.base = !step->kernel && node->in[0] ? life_of(lives, node->in[0])->base : index,
                             .last_forward = index,
                             .bytes = step->kernel ? (int64_t)step->call.out_bytes : 0,
                             .constant = cairn_input_index(node) < 0};
    for (int i = 0; i < CAIRN_MAX_INPUTS; i++) {
        if (!node->in[i])
            continue;
        cairn_lifetime *read = &lives->steps[life_of(lives, node->in[i])->base];
        *(index < lives->turn ? &read->last_forward : &read->last_backward) = index;
        life->constant &= read->constant;
    }
}

static void add_during(int64_t *changes, int first, int last, int64_t bytes) {
    changes[first] += bytes;
    changes[last + 1] -= bytes;
}

static const int64_t *running_sums(int64_t *changes, int count) {
    for (int i = 1; i < count; i++)
        changes[i] += changes[i - 1];
    return changes;
}

static const int64_t *bytes_in_use(const cairn_plan *plan, cairn_arena *arena) {
    int count = plan->program.order.count;
    int64_t *changes = CAIRN_NEW(arena, int64_t, count + 2);
    for (int i = 0; i < plan->buffers.count; i++)
        add_during(changes, plan->buffers.at[i].first, plan->buffers.at[i].last, (int64_t)plan->buffers.at[i].bytes);
    return running_sums(changes, count);
}

/* What only the forward pass reads of the constants comes back while the steps that read it are recomputed. */
static const int64_t *bytes_of_constants(const cairn_lifetimes *lives, cairn_arena *arena) {
    int64_t *changes = CAIRN_NEW(arena, int64_t, lives->turn + 1);
    for (int k = 0; k < lives->turn; k++)
        if (lives->steps[k].constant && !lives->steps[k].last_backward)
            add_during(changes, k, lives->steps[k].last_forward, lives->steps[k].bytes);
    return running_sums(changes, lives->turn);
}

/* The backward pass mirrors the forward one: it is at the latest step whose result it has yet to read. */
static void note_pressures(cairn_lifetimes *lives, cairn_arena *arena) {
    const int64_t *in_use = bytes_in_use(lives->plan, arena), *constants = bytes_of_constants(lives, arena);
    for (int k = lives->turn - 1, now = lives->turn; k >= 0; k--) {
        cairn_lifetime *life = &lives->steps[k];
        life->pressure = in_use[k];
        for (; life->bytes && now <= life->last_backward; now++)
            life->pressure = MAX(life->pressure, in_use[now] + constants[k]);
        lives->peak = MAX(lives->peak, life->pressure);
    }
}

cairn_lifetimes cairn_lifetimes_of(const cairn_plan *plan, int turn, cairn_arena *arena) {
    cairn_lifetimes lives = {plan, turn, CAIRN_NEW(arena, cairn_lifetime, plan->program.order.count), 0};
    for (int index = 0; index < plan->program.order.count; index++)
        note_step(&lives, index);
    note_pressures(&lives, arena);
    return lives;
}

/* The steps from `first` to just before `end`. */
typedef struct {
    int first, end;
    int64_t saved; /* the bytes of them that the backward pass reads, */
    int64_t kept;  /* and those that later segments read */
} segment;

static int64_t gain_of(segment s) {
    return s.saved - s.kept;
}

static bool is_kept(const cairn_lifetimes *lives, int result, int cut) {
    return cairn_is_collective(node_at(lives, result)) ||
           (!lives->steps[result].constant && lives->steps[result].last_forward >= cut);
}

static bool is_earlier_input(const cairn_lifetimes *lives, const nn_tensor *node, int input) {
    for (int i = 0; i < input; i++)
        if (node->in[i] && life_of(lives, node->in[i])->base == life_of(lives, node->in[input])->base)
            return true;
    return false;
}

static segment extended(const cairn_lifetimes *lives, segment s) {
    int step = s.end++;
    const nn_tensor *node = node_at(lives, step);
    s.saved += lives->steps[step].last_backward ? lives->steps[step].bytes : 0;
    s.kept += is_kept(lives, step, s.end) ? lives->steps[step].bytes : 0;
    for (int i = 0; i < CAIRN_MAX_INPUTS; i++) {
        int read = node->in[i] ? life_of(lives, node->in[i])->base : -1;
        if (read >= s.first && is_kept(lives, read, step) && !is_kept(lives, read, s.end) &&
            !is_earlier_input(lives, node, i))
            s.kept -= lives->steps[read].bytes;
    }
    return s;
}

/* Among the segments from `first` that stay under the ceiling: the shortest that gains all that is `wanted`, or else
 * the one that keeps least for what it gains. It is empty if none gains anything. */
static segment best_segment(const cairn_lifetimes *lives, int first, int64_t ceiling, int64_t wanted) {
    segment s = {.first = first, .end = first}, best = s;
    while (s.end < lives->turn && lives->steps[s.end].pressure <= ceiling) {
        s = extended(lives, s);
        if (gain_of(s) >= wanted)
            return s;
        if (gain_of(s) > 0 && (double)s.kept * (double)gain_of(best) <= (double)best.kept * (double)gain_of(s))
            best = s;
    }
    return best;
}

bool cairn_choose_segments(const cairn_lifetimes *lives, int64_t budget, bool *dropped) {
    int first = 0;
    for (int64_t gained = 0; lives->peak - gained > budget;) {
        segment s = best_segment(lives, first, budget + gained, lives->peak - gained - budget);
        if (s.end == first)
            return false;
        for (; first < s.end; first++)
            dropped[first] = lives->steps[first].bytes && !is_kept(lives, first, s.end);
        gained += gain_of(s);
    }
    for (int k = 0; k < lives->turn; k++)
        dropped[k] = lives->steps[k].base < first && dropped[lives->steps[k].base];
    return true;
}
