/* Samples are numbered by their place in this rank's stream of batches. Workers claim places in turn and read each into
 * its slot of a ring; the caller empties the slots in order. So the threads decide when a sample is read, but not
 * which. */
#include "datasets/loader.h"

#include "core/thread.h"
#include "datasets/order.h"
#include "tasks/task.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_WORKERS = 256, MAX_BATCH = 16384, MAX_REPLACEMENTS = 32 };

typedef struct {
    bool ready, ok;
    cairn_arena arena;
    const char *name;
    cairn_fields sample;
    cairn_error error;
    cairn_damages damaged;
} slot;

typedef struct {
    cairn_batch batch;
    cairn_arena arena;
} held_batch;

struct cairn_loader {
    cairn_arena arena;
    const cairn_source *source;
    cairn_loader_config config;
    bool training;
    uint64_t seed;
    struct {
        int64_t first, count, of; /* this rank takes a run of `count` out of every `of` samples of the stream */
    } part;

    pthread_mutex_t lock;
    pthread_cond_t sample_ready, slot_free;
    int64_t taken, claimed, end; /* places: the next to hand out, the next to read, and one past the last */
    bool stopping;
    slot *ring;
    int ring_size, worker_count;
    pthread_t workers[MAX_WORKERS];

    held_batch batches[2];
    int current;
    bool peeked; /* whether the other one is the next */
};

static slot *slot_of(const cairn_loader *loader, int64_t place) {
    return &loader->ring[place % loader->ring_size];
}

static bool read_pick(const cairn_source *source, cairn_pick pick, slot *into) {
    into->sample.count = 0;
    into->error = (cairn_error){0};
    into->name = source->name(source, pick.index, &into->arena);
    return cairn_source_read(source, pick.index, pick.random, &into->arena, &into->sample, &into->error);
}

static void note_damage(slot *into, int64_t index) {
    cairn_damage damage = {.index = index};
    snprintf(damage.reason, sizeof damage.reason, "%.*s", (int)sizeof damage.reason - 1, into->error.message);
    CAIRN_PUSH(&into->arena, &into->damaged, damage);
}

static bool read_or_replace(const cairn_loader *loader, cairn_pick pick, slot *into) {
    while (!read_pick(loader->source, pick, into)) {
        if (!loader->training) {
            if (loader->config.skip_damaged)
                cairn_error_advise(&into->error,
                                   "dataloader.skip_damaged applies only to training; mend or remove this sample");
            return false;
        }
        if (!loader->config.skip_damaged) {
            cairn_error_advise(&into->error, "dataloader.skip_damaged=N trains on past up to N such samples");
            return false;
        }
        if (into->damaged.count == MAX_REPLACEMENTS) {
            cairn_error_advise(&into->error,
                               "nor could %d samples before it be read, so none is left to take their place",
                               MAX_REPLACEMENTS);
            return false;
        }
        note_damage(into, pick.index);
        pick = cairn_replacement_pick(pick, loader->source->count);
    }
    return true;
}

/* Called with the lock held, which it drops while reading. */
static void read_next(cairn_loader *loader) {
    int64_t place = loader->claimed++;
    pthread_mutex_unlock(&loader->lock);
    const cairn_source *source = loader->source;
    int64_t position = place / loader->part.count * loader->part.of + loader->part.first + place % loader->part.count;
    cairn_pick pick = loader->training ? cairn_training_pick(&loader->config, source->count, loader->seed, position)
                                       : (cairn_pick){.index = position};
    slot *into = slot_of(loader, place);
    into->ok = read_or_replace(loader, pick, into);
    pthread_mutex_lock(&loader->lock);
    into->ready = true;
    pthread_cond_signal(&loader->sample_ready);
}

static void *work(void *context) {
    cairn_loader *loader = context;
    pthread_mutex_lock(&loader->lock);
    while (!loader->stopping) {
        if (loader->claimed < loader->end && loader->claimed < loader->taken + loader->ring_size)
            read_next(loader);
        else
            pthread_cond_wait(&loader->slot_free, &loader->lock);
    }
    pthread_mutex_unlock(&loader->lock);
    return NULL;
}

static bool start_workers(cairn_loader *loader, cairn_error *error) {
    int reason = 0;
    while (!reason && loader->worker_count < loader->config.workers) {
        reason = cairn_thread_start(&loader->workers[loader->worker_count], work, loader);
        loader->worker_count += !reason;
    }
    return !reason ||
           cairn_fail(error, "cannot start a loader thread: %s\n  lower dataloader.workers", strerror(reason));
}

static cairn_loader *start(const cairn_loader *settings, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_loader *loader = cairn_arena_copy(&arena, settings, sizeof *settings);
    loader->claimed = loader->taken;
    loader->ring = CAIRN_NEW(&arena, slot, loader->ring_size);
    loader->arena = arena;
    pthread_mutex_init(&loader->lock, NULL);
    pthread_cond_init(&loader->sample_ready, NULL);
    pthread_cond_init(&loader->slot_free, NULL);
    if (start_workers(loader, error))
        return loader;
    cairn_loader_free(loader);
    return NULL;
}

cairn_loader *cairn_loader_train(const cairn_source *source, const cairn_loader_config *config, uint64_t seed,
                                 int64_t steps_done, const cairn_portion *portion, cairn_error *error) {
    int size = portion ? cairn_portion_load(portion) : config->batch_size;
    return start(&(cairn_loader){.source = source,
                                 .config = *config,
                                 .training = true,
                                 .seed = seed,
                                 .part = {portion ? portion->first : 0, size, config->batch_size},
                                 .taken = steps_done * size,
                                 .end = INT64_MAX,
                                 .ring_size = 2 * size + config->workers},
                 error);
}

cairn_loader *cairn_loader_val(const cairn_source *source, const cairn_loader_config *config, const cairn_group *group,
                               cairn_error *error) {
    int64_t size = config->val_batch_size, first = group->rank * size, round = group->size * size;
    int64_t in_last_round = MIN(MAX(source->count % round - first, 0), size);
    return start(&(cairn_loader){.source = source,
                                 .config = *config,
                                 .part = {first, size, round},
                                 .end = source->count / round * size + in_last_round,
                                 .ring_size = config->val_batch_size + config->workers},
                 error);
}

static const slot *await(cairn_loader *loader, int64_t place) {
    const slot *awaited = slot_of(loader, place);
    pthread_mutex_lock(&loader->lock);
    while (!awaited->ready) {
        if (loader->worker_count)
            pthread_cond_wait(&loader->sample_ready, &loader->lock);
        else
            read_next(loader);
    }
    pthread_mutex_unlock(&loader->lock);
    return awaited;
}

/* Waits for the next batch's samples, and counts them. */
static bool await_batch(cairn_loader *loader, int *size, cairn_error *error) {
    int64_t wanted = loader->part.count - loader->taken % loader->part.count;
    const slot *first = slot_of(loader, loader->taken);
    for (*size = 0; *size < wanted && loader->taken + *size < loader->end; ++*size) {
        const slot *next = await(loader, loader->taken + *size);
        if (!next->ok)
            return cairn_fail(error, "%s", next->error.message);
        if (!cairn_fields_alike(&first->sample, &next->sample))
            return !loader->training ||
                   cairn_fail(error, "the samples %s and %s differ in shape, so they cannot share a training batch",
                              first->name, next->name);
    }
    return true;
}

static bool stack(cairn_loader *loader, int size, held_batch *into, cairn_error *error) {
    cairn_arena *arena = &into->arena;
    cairn_arena_free(arena);
    cairn_batch *batch = &into->batch;
    *batch = (cairn_batch){.size = size, .names = CAIRN_NEW(arena, const char *, size)};
    if (size)
        batch->fields = cairn_batch_shapes(slot_of(loader, loader->taken)->sample, size);
    if (!cairn_fields_allocate(&batch->fields, arena, error))
        return false;
    for (int i = 0; i < size; i++) {
        const slot *from = slot_of(loader, loader->taken + i);
        cairn_fields to = cairn_fields_sample(&batch->fields, i);
        for (int field = 0; field < to.count; field++)
            memcpy(to.at[field].data, from->sample.at[field].data, cairn_array_bytes(&to.at[field]));
        batch->names[i] = cairn_arena_printf(arena, "%s", from->name);
        for (int d = 0; d < from->damaged.count; d++)
            CAIRN_PUSH(arena, &batch->damaged, from->damaged.at[d]);
    }
    return true;
}

static void release(cairn_loader *loader, int size) {
    for (int i = 0; i < size; i++) {
        slot *used = slot_of(loader, loader->taken + i);
        cairn_arena_free(&used->arena);
        used->damaged = (cairn_damages){0};
        used->ready = false;
    }
    pthread_mutex_lock(&loader->lock);
    loader->taken += size;
    pthread_cond_broadcast(&loader->slot_free);
    pthread_mutex_unlock(&loader->lock);
}

static bool take_batch(cairn_loader *loader, held_batch *into, cairn_error *error) {
    int size;
    if (!await_batch(loader, &size, error) || !stack(loader, size, into, error))
        return false;
    release(loader, size);
    return true;
}

const cairn_batch *cairn_loader_next(cairn_loader *loader, cairn_error *error) {
    if (loader->peeked)
        loader->current = !loader->current;
    else if (!take_batch(loader, &loader->batches[loader->current], error))
        return NULL;
    loader->peeked = false;
    return &loader->batches[loader->current].batch;
}

static bool batch_is_ready(cairn_loader *loader) {
    bool ready = true;
    pthread_mutex_lock(&loader->lock);
    for (int i = 0; i < loader->part.count; i++)
        ready &= slot_of(loader, loader->taken + i)->ready;
    pthread_mutex_unlock(&loader->lock);
    return ready;
}

/* A batch that fails keeps its slots, so the next call meets the error again, and reports it. */
const cairn_batch *cairn_loader_peek(cairn_loader *loader) {
    held_batch *next = &loader->batches[!loader->current];
    if (!loader->peeked && batch_is_ready(loader))
        loader->peeked = take_batch(loader, next, &(cairn_error){0});
    return loader->peeked ? &next->batch : NULL;
}

void cairn_loader_free(cairn_loader *loader) {
    if (!loader)
        return;
    pthread_mutex_lock(&loader->lock);
    loader->stopping = true;
    pthread_cond_broadcast(&loader->slot_free);
    pthread_mutex_unlock(&loader->lock);
    for (int i = 0; i < loader->worker_count; i++)
        pthread_join(loader->workers[i], NULL);
    for (int i = 0; i < loader->ring_size; i++)
        cairn_arena_free(&loader->ring[i].arena);
    pthread_cond_destroy(&loader->slot_free);
    pthread_cond_destroy(&loader->sample_ready);
    pthread_mutex_destroy(&loader->lock);
    for (int i = 0; i < CAIRN_COUNT(loader->batches); i++)
        cairn_arena_free(&loader->batches[i].arena);
    cairn_arena_free(&loader->arena);
}

static const cairn_option options[] = {
    CAIRN_INT(cairn_loader_config, batch_size, 8, 1, MAX_BATCH, "samples in a training step"),
    CAIRN_BOOL(cairn_loader_config, shuffle, true, "take the training samples in a new random order on each pass"),
    CAIRN_INT(cairn_loader_config, workers, 2, 0, MAX_WORKERS, "threads that read ahead; 0 reads between steps"),
    CAIRN_OPTIONAL_INT(cairn_loader_config, epoch_size, 1, 2e9, "samples in an epoch; null is the whole set"),
    CAIRN_INT(cairn_loader_config, val_batch_size, 1, 1, MAX_BATCH, "most samples in a validation or prediction batch"),
    CAIRN_INT(cairn_loader_config, skip_damaged, 0, 0, CAIRN_MAX_DAMAGED,
              "unreadable training samples that others may take the place of"),
    {0},
};

const cairn_component cairn_dataloader = {.name = "dataloader",
                                          .summary = "How samples are ordered, read ahead and batched",
                                          .options = options,
                                          .config_size = sizeof(cairn_loader_config)};
