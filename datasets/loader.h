/* Loaders read a source's samples ahead on worker threads and stack them into batches. One thread takes the batches. */
#pragma once

#include "core/group.h"
#include "core/options.h"
#include "core/portion.h"
#include "tasks/source.h"

typedef struct {
    int batch_size;
    bool shuffle;
    int workers;
    cairn_optional_int epoch_size;
    int val_batch_size;
    int skip_damaged; /* if not 0, a training loader replaces what it cannot read. Its user keeps to the limit */
} cairn_loader_config;

/* The options of the `dataloader` node. */
extern const cairn_component cairn_dataloader;

enum { CAIRN_MAX_DAMAGED = 100000 };

/* A sample that could not be read. */
typedef struct {
    int64_t index;
    char reason[1024];
} cairn_damage;

typedef CAIRN_LIST(cairn_damage) cairn_damages;

typedef struct {
    int size;              /* 0 once a validation loader has given every sample */
    cairn_fields fields;   /* samples first */
    const char **names;    /* of each sample */
    cairn_damages damaged; /* those that others took the place of */
} cairn_batch;

typedef struct cairn_loader cairn_loader;

/* For a source of `samples`. Every batch is full: an epoch's last one is filled up with further samples. */
int64_t cairn_loader_steps_per_epoch(const cairn_loader_config *config, int64_t samples);

/* Endless training batches, from the one that follows `steps_done` steps. A batch depends on the seed and its step,
 * never on the workers, the ranks or where the loader started. With a `portion`, it gives that part of each, as
 * cairn_portion_load says. The source must outlive the loader. */
cairn_loader *cairn_loader_train(const cairn_source *source, const cairn_loader_config *config, uint64_t seed,
                                 int64_t steps_done, const cairn_portion *portion, cairn_error *error);

/* One pass for validation or prediction: each sample once, in order. The ranks take val_batch_size samples in turn,
 * which make one batch unless their shapes differ. */
cairn_loader *cairn_loader_val(const cairn_source *source, const cairn_loader_config *config, const cairn_group *group,
                               cairn_error *error);

/* Waits for the next batch, which is valid until the next call. NULL if one of its samples cannot be read. */
const cairn_batch *cairn_loader_next(cairn_loader *loader, cairn_error *error);

/* The training batch that the next call above will give, if that need not wait; otherwise NULL. The current batch stays
 * valid. */
const cairn_batch *cairn_loader_peek(cairn_loader *loader);

void cairn_loader_free(cairn_loader *loader); /* takes NULL too */
