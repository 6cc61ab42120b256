#include "core/graph/placement.h"

#include <stdlib.h>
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

/* The lowest gap that stays free for the buffer's whole life. `placed` is sorted by offset. */
static size_t find_gap(const cairn_buffer *buffer, const cairn_buffer *placed, int count) {
    size_t offset = 0;
    for (int i = 0; i < count && placed[i].offset < offset + buffer->bytes; i++)
        if (placed[i].first <= buffer->last && buffer->first <= placed[i].last)
            offset = MAX(offset, end_of(&placed[i]));
    return offset;
}

size_t cairn_place(cairn_buffer *buffers, int count) {
    cairn_arena arena = {0};
    cairn_buffer **queue = CAIRN_NEW(&arena, cairn_buffer *, count);
    cairn_buffer *placed = CAIRN_NEW(&arena, cairn_buffer, count);
    for (int i = 0; i < count; i++)
        queue[i] = &buffers[i];
    qsort(queue, (size_t)count, sizeof(cairn_buffer *), by_size);

    size_t size = 0;
    for (int done = 0; done < count && queue[done]->bytes; done++) {
        cairn_buffer *buffer = queue[done];
        buffer->offset = find_gap(buffer, placed, done);
        size = MAX(size, end_of(buffer));
        int at = done;
        for (; at > 0 && placed[at - 1].offset > buffer->offset; at--)
            placed[at] = placed[at - 1];
        placed[at] = *buffer;
    }
    cairn_arena_free(&arena);
    return size;
}
