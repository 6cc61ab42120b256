/* Memory that is freed all at once. An arena belongs to one thread at a time. */
#pragma once

#include "cairn/error.h"

#include <stddef.h>

/* Start it as {0}. */
typedef struct {
    struct cairn_arena_block *blocks;
} cairn_arena;

/* Zeroed memory for bookkeeping, whose size Cairn has bounded. Running out of it aborts. */
void *cairn_arena_alloc(cairn_arena *arena, size_t bytes) __attribute__((returns_nonnull));
#define CAIRN_NEW(arena, type, count) ((type *)cairn_arena_alloc(arena, sizeof(type) * (size_t)(count)))

/* Zeroed, 64-byte aligned memory whose size follows from the user's input. NULL, with an error, if there is none. */
void *cairn_arena_buffer(cairn_arena *arena, size_t bytes, cairn_error *error);

void *cairn_arena_copy(cairn_arena *arena, const void *data, size_t bytes) __attribute__((returns_nonnull));
char *cairn_arena_printf(cairn_arena *arena, const char *format, ...) CAIRN_PRINTF(2, 3)
    __attribute__((returns_nonnull));

/* Frees everything. The arena is empty afterwards and can be used again. */
void cairn_arena_free(cairn_arena *arena);

/* A growing list in an arena: `typedef CAIRN_LIST(int) int_list;`. Start it as {0}. A push may move the items. */
#define CAIRN_LIST(type)                                                                                               \
    struct {                                                                                                           \
        type *at;                                                                                                      \
        int count, capacity;                                                                                           \
    }
#define CAIRN_PUSH(arena, list, ...)                                                                                   \
    do {                                                                                                               \
        (list)->at =                                                                                                   \
            cairn_arena_grow(arena, (list)->at, (list)->count, &(list)->capacity, sizeof(__typeof__(*(list)->at)));    \
        (list)->at[(list)->count] = (__VA_ARGS__);                                                                     \
        (list)->count++;                                                                                               \
    } while (0)

/* Returns `items`, or a larger copy of them, with room for one more. */
void *cairn_arena_grow(cairn_arena *arena, void *items, int count, int *capacity, size_t item_bytes)
    __attribute__((returns_nonnull));
