#include "datasets/synthetic.h"

#include <inttypes.h>

typedef struct {
    cairn_source source;
    const void *config;
    cairn_scene_maker *make;
    const char *split;
    cairn_random scenes;
} synthetic_source;

static bool make_sample(const cairn_source *source, int64_t index, cairn_random augmentation, cairn_arena *arena,
                        cairn_fields *sample, cairn_error *error) {
    (void)augmentation;
    const synthetic_source *self = (const synthetic_source *)source;
    return self->make(self->config, cairn_random_fork(self->scenes, (uint64_t)index), arena, sample, error);
}

static const char *scene_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    return cairn_arena_printf(arena, "%s_%06" PRId64, ((const synthetic_source *)source)->split, index);
}

cairn_source *cairn_synthetic_open(const cairn_dataset_request *request, cairn_scene_maker *make,
                                   const char *real_dataset, cairn_arena *arena) {
    const cairn_scenes *config = request->config;
    bool training = request->split == CAIRN_SPLIT_TRAIN;
    synthetic_source *self = CAIRN_NEW(arena, synthetic_source, 1);
    self->config = config;
    self->make = make;
    self->split = training ? "train" : "val";
    self->scenes = cairn_random_named(request->seed, training ? "training scenes" : "validation scenes");
    self->source = (cairn_source){
        .count = training ? config->train_samples : config->val_samples,
        .notice = cairn_arena_printf(arena,
                                     "the data is synthetic: %d training and %d other validation scenes of %dx%d\n"
                                     "for real images, add dataset=%s dataset.root=DIR (see `run list dataset`)",
                                     config->train_samples, config->val_samples, config->crop.at[0], config->crop.at[1],
                                     real_dataset),
        .name = scene_name,
        .read = make_sample};
    return &self->source;
}
