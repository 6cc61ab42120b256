#include "datasets/numpy_order.h"

enum { WORDS = 624, REACH = 397 };

/* MT19937 (Matsumoto and Nishimura, 1998), renewing one word for each draw. */
typedef struct {
    uint32_t words[WORDS];
    int next;
} twister;

static uint32_t draw(twister *state) {
    int at = state->next;
    state->next = (at + 1) % WORDS;
    uint32_t joined = (state->words[at] & 0x80000000) | (state->words[state->next] & 0x7fffffff);
    uint32_t bits = state->words[(at + REACH) % WORDS] ^ joined >> 1 ^ (joined & 1 ? 0x9908b0df : 0);
    state->words[at] = bits;
    bits ^= bits >> 11;
    bits ^= bits << 7 & 0x9d2c5680;
    bits ^= bits << 15 & 0xefc60000;
    return bits ^ bits >> 18;
}

/* From 0 to `most`, which is at least 1. */
static uint32_t draw_up_to(twister *state, uint32_t most) {
    uint32_t mask = UINT32_MAX >> __builtin_clz(most), value;
    do
        value = draw(state) & mask;
    while (value > most);
    return value;
}

int *cairn_numpy_permutation(uint32_t seed, int count, cairn_arena *arena) {
    twister state = {.words = {seed}};
    for (uint32_t i = 1; i < WORDS; i++)
        state.words[i] = 1812433253 * (state.words[i - 1] ^ state.words[i - 1] >> 30) + i;
    int *order = CAIRN_NEW(arena, int, count);
    for (int i = 0; i < count; i++)
        order[i] = i;
    for (int i = count - 1; i > 0; i--) {
        uint32_t other = draw_up_to(&state, (uint32_t)i);
        int moved = order[other];
        order[other] = order[i];
        order[i] = moved;
    }
    return order;
}
