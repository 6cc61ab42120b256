#include "core/graph/placement.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Largest first: the few large buffers decide the size, and the many small ones fill the gaps between them. */
static int by_size(const void *left, const void *right) {
    const cairn_buffer *a = *(cairn_buffer *const *)left, *b = *(cairn_buffer *const *)right;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return (a > b) - (a < b);
}

static size_t end_of(const cairn_buffer *buffer) {
    return buffer->offset + roundup(buffer->bytes, CAIRN_BUFFER_ALIGNMENT);
}

typedef struct {
    size_t begin, end;
} range;

/* Bytes that are taken. The ranges are sorted, and those that meet are joined, which keeps the list short. */
typedef CAIRN_LIST(range) ranges;

static size_t first_reaching(const ranges *taken, size_t offset) {
    size_t low = 0, high = (size_t)taken->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (taken->at[middle].end < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t next_gap(const ranges *taken, size_t offset, size_t bytes) {
    size_t count = (size_t)taken->count;
    for (size_t i = first_reaching(taken, offset); i < count && taken->at[i].begin < offset + bytes; i++)
        offset = taken->at[i].end;
    return offset;
}

static void take(ranges *taken, range joined, cairn_arena *arena) {
    size_t from = first_reaching(taken, joined.begin), to = from, count = (size_t)taken->count;
    for (; to < count && taken->at[to].begin <= joined.end; to++)
        joined = (range){MIN(joined.begin, taken->at[to].begin), MAX(joined.end, taken->at[to].end)};
    CAIRN_PUSH(arena, taken, joined); /* makes room */
    memmove(taken->at + from + 1, taken->at + to, (count - to) * sizeof(range));
    taken->at[from] = joined;
    taken->count = (int)(count + 1 - (to - from));
}

/* A segment tree over the steps, so that a buffer meets a few joined ranges rather than every other buffer. A lifetime
 * is cut into the largest periods that it covers. It is `throughout` those, and `sometime` in them and all above. */
typedef struct period {
    int first, last;
    ranges throughout, sometime;
    struct period *halves; /* two; NULL until a lifetime begins or ends inside */
} period;

static bool overlaps(const cairn_buffer *buffer, const period *p) {
    return buffer->first <= p->last && p->first <= buffer->last;
}

static bool covers(const cairn_buffer *buffer, const period *p) {
    return buffer->first <= p->first && p->last <= buffer->last;
}

/* Moves the offset past what is in the buffer's way during the period. The new place may be taken too. */
static size_t move_past_taken(const period *p, const cairn_buffer *buffer, size_t offset) {
    if (!overlaps(buffer, p))
        return offset;
    offset = next_gap(covers(buffer, p) ? &p->sometime : &p->throughout, offset, buffer->bytes);
    for (int i = 0; i < 2 && p->halves && !covers(buffer, p); i++)
        offset = move_past_taken(&p->halves[i], buffer, offset);
    return offset;
}

static void occupy(period *p, const cairn_buffer *buffer, cairn_arena *arena) {
    if (!overlaps(buffer, p))
        return;
    range bytes = {buffer->offset, end_of(buffer)};
    take(&p->sometime, bytes, arena);
    if (covers(buffer, p)) {
        take(&p->throughout, bytes, arena);
        return;
    }
    if (!p->halves) {
        int middle = p->first + (p->last - p->first) / 2;
        period halves[] = {{.first = p->first, .last = middle}, {.first = middle + 1, .last = p->last}};
        p->halves = cairn_arena_copy(arena, halves, sizeof halves);
    }
    for (int i = 0; i < 2; i++)
        occupy(&p->halves[i], buffer, arena);
}

/* The lowest gap that stays free for the buffer's whole life. */
static size_t find_gap(const period *all, const cairn_buffer *buffer) {
    size_t offset = 0, moved;
    while ((moved = move_past_taken(all, buffer, offset)) != offset)
        offset = moved;
    return offset;
}

size_t cairn_place(cairn_buffer *buffers, int count) {
    cairn_arena arena = {0};
    cairn_buffer **queue = CAIRN_NEW(&arena, cairn_buffer *, count);
    period all = {0};
    for (int i = 0; i < count; i++) {
        queue[i] = &buffers[i];
        all.last = MAX(all.last, buffers[i].last);
    }
    qsort(queue, (size_t)count, sizeof(cairn_buffer *), by_size);

    size_t size = 0;
    for (int i = 0; i < count && queue[i]->bytes; i++) {
        queue[i]->offset = find_gap(&all, queue[i]);
        occupy(&all, queue[i], &arena);
        size = MAX(size, end_of(queue[i]));
    }
    cairn_arena_free(&arena);
    return size;
}
