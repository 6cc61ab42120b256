/* Choosing among the members of each sample's set, by their indices. An index of -1 stands for none. */
#pragma once

#include "kernels/math/pack.h"

/* Ranking is a merge sort that keeps only the front of each run. A key holds a member's score above its index, so that
 * no two are equal. A member that is not eligible has the key 0, and so has all beyond a run's end. */
enum { CAIRN_SHORTEST_RUN = 16 };

typedef struct {
    uint64_t *keys;
    int64_t pitch;         /* from one sample to the next */
    int64_t count, length; /* of a sample's runs */
} cairn_runs;

/* The rows are the samples. */
typedef struct {
    cairn_runs to, from;
    const float *scores, *eligible; /* the latter is optional */
    float *indices;
    int64_t members, kept;
} cairn_rank_args;

CAIRN_SHARED uint64_t cairn_rank_key(const cairn_rank_args *a, int64_t sample, int64_t member) {
    int64_t at = sample * a->members + member;
    if (member >= a->members || (a->eligible && a->eligible[at] == 0))
        return 0;
    uint32_t bits = cairn_bits_of(a->scores[at]), ordered = bits >> 31 ? ~bits : bits | 0x80000000U;
    return (uint64_t)ordered << 32 | (uint32_t) ~(uint32_t)member;
}

/* The columns are the runs. */
CAIRN_SHARED void cairn_start_runs_item(const cairn_rank_args *a, cairn_item item) {
    uint64_t *run = a->to.keys + item.row * a->to.pitch + item.column * CAIRN_SHORTEST_RUN;
    for (int i = 0; i < CAIRN_SHORTEST_RUN; i++) {
        uint64_t key = cairn_rank_key(a, item.row, item.column * CAIRN_SHORTEST_RUN + i);
        int place = i;
        for (; place > 0 && run[place - 1] < key; place--)
            run[place] = run[place - 1];
        run[place] = key;
    }
}

CAIRN_SHARED uint64_t cairn_key_in(const cairn_runs *runs, int64_t sample, int64_t run, int64_t place) {
    return run < runs->count && place < runs->length ? runs->keys[sample * runs->pitch + run * runs->length + place]
                                                     : 0;
}

/* The columns are the new runs' keys. An item bisects for how many of the keys before its own come from the left. */
CAIRN_SHARED void cairn_merge_runs_item(const cairn_rank_args *a, cairn_item item) {
    int64_t pair = item.column / a->to.length * 2, before = item.column % a->to.length, left = 0;
    for (int64_t most = before; left < most;) {
        int64_t middle = (left + most) / 2;
        bool taken = cairn_key_in(&a->from, item.row, pair, middle) >=
                     cairn_key_in(&a->from, item.row, pair + 1, before - 1 - middle);
        left = taken ? middle + 1 : left;
        most = taken ? most : middle;
    }
    for (int i = 0; i < item.count; i++) {
        uint64_t first = cairn_key_in(&a->from, item.row, pair, left);
        uint64_t second = cairn_key_in(&a->from, item.row, pair + 1, before + i - left);
        a->to.keys[item.row * a->to.pitch + item.column + i] = first >= second ? first : second;
        left += first >= second;
    }
}

CAIRN_SHARED void cairn_ranked_indices_item(const cairn_rank_args *a, cairn_item item) {
    uint64_t key = cairn_key_in(&a->from, item.row, 0, item.column);
    a->indices[item.row * a->kept + item.column] = key ? (float)~(uint32_t)key : -1;
}

/* The columns are a member's values. */
typedef struct {
    cairn_values out, x;
    const float *indices;
    int64_t members, picks, width;
} cairn_pick_args;

/* The member's place among those of all samples, or -1. No index leads outside its sample's set. */
CAIRN_SHARED int64_t cairn_picked(float index, int64_t sample, int64_t members) {
    return index >= 0 && index < (float)members ? sample * members + (int64_t)index : -1;
}

/* The rows are the picks. */
CAIRN_SHARED void cairn_pick_members_item(const cairn_pick_args *a, cairn_item item) {
    int64_t member = cairn_picked(a->indices[item.row], item.row / a->picks, a->members);
    cairn_store(a->out, item.row * a->width + item.column, item.count,
                member < 0 ? cairn_splat(0) : cairn_load(a->x, member * a->width + item.column, item.count));
}

/* The rows are the samples. An item adds their picks to `out` in order, since several may name one member. */
CAIRN_SHARED void cairn_return_members_item(const cairn_pick_args *a, cairn_item item) {
    for (int64_t pick = item.row * a->picks; pick < (item.row + 1) * a->picks; pick++) {
        int64_t member = cairn_picked(a->indices[pick], item.row, a->members);
        if (member < 0)
            continue;
        cairn_pack sum = cairn_load(a->out, member * a->width + item.column, item.count);
        cairn_add_scaled(&sum, 1, cairn_load(a->x, pick * a->width + item.column, item.count));
        cairn_store(a->out, member * a->width + item.column, item.count, sum);
    }
}
