#include "core/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cairn_arena_block {
    struct cairn_arena_block *next;
    char *free, *end;
};

enum { BUFFER_ALIGNMENT = 64 };

#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_BYTES = 0 }; /* a block for each allocation, so that the sanitizer sees overruns */
#else
enum { BLOCK_BYTES = 1 << 16 };
#endif

static _Thread_local cairn_arena_meter meter;

cairn_arena_meter *cairn_arena_start_meter(void) {
    meter = (cairn_arena_meter){0};
    return &meter;
}

static void measure(ptrdiff_t change) {
    meter.now += change;
    meter.peak = meter.now > meter.peak ? meter.now : meter.peak;
}

static void *take(struct cairn_arena_block *block, size_t bytes, size_t alignment) {
    size_t padding = -(uintptr_t)block->free % alignment, room = (size_t)(block->end - block->free);
    if (padding > room || bytes > room - padding)
        return NULL;
    char *memory = block->free + padding;
    block->free = memory + bytes;
    return memory;
}

static void *allocate(cairn_arena *arena, size_t bytes, size_t alignment) {
    if (bytes > PTRDIFF_MAX / 2)
        return NULL;
    struct cairn_arena_block *current = arena->blocks;
    void *memory = current ? take(current, bytes, alignment) : NULL;
    if (memory)
        return memory;

    bool alone = bytes + alignment > BLOCK_BYTES / 4;
    size_t room = alone ? bytes + alignment : BLOCK_BYTES;
    struct cairn_arena_block *block = calloc(1, sizeof *block + room);
    if (!block)
        return NULL;
    block->free = (char *)(block + 1);
    block->end = block->free + room;
    measure((ptrdiff_t)room);
    struct cairn_arena_block **link = alone && current ? &current->next : &arena->blocks;
    block->next = *link;
    *link = block;
    return take(block, bytes, alignment);
}

void *cairn_arena_alloc(cairn_arena *arena, size_t bytes) {
    void *memory = allocate(arena, bytes, alignof(max_align_t));
    if (!memory) {
        fputs("error: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *cairn_arena_buffer(cairn_arena *arena, size_t bytes, cairn_error *error) {
    void *memory = allocate(arena, bytes, BUFFER_ALIGNMENT);
    if (!memory)
        cairn_fail(error, "out of memory: cannot allocate %zu bytes", bytes);
    return memory;
}

void *cairn_arena_copy(cairn_arena *arena, const void *data, size_t bytes) {
    void *copy = cairn_arena_alloc(arena, bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *cairn_arena_printf(cairn_arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = cairn_arena_alloc(arena, bytes);
    va_start(args, format);
    vsnprintf(text, bytes, format, args);
    va_end(args);
    return text;
}

size_t cairn_arena_bytes(const cairn_arena *arena) {
    size_t bytes = 0;
    for (const struct cairn_arena_block *block = arena->blocks; block; block = block->next)
        bytes += (size_t)(block->end - (const char *)(block + 1));
    return bytes;
}

void cairn_arena_free(cairn_arena *arena) {
    measure(-(ptrdiff_t)cairn_arena_bytes(arena));
    struct cairn_arena_block *block = arena->blocks;
    arena->blocks = NULL; /* first, since the arena may lie in one of its own blocks */
    while (block) {
        struct cairn_arena_block *next = block->next;
        free(block);
        block = next;
    }
}

void *cairn_arena_grow(cairn_arena *arena, void *items, int count, int *capacity, size_t item_bytes) {
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    void *larger = cairn_arena_alloc(arena, (size_t)*capacity * item_bytes);
    return count ? memcpy(larger, items, (size_t)count * item_bytes) : larger;
}
