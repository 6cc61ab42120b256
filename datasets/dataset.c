#include "datasets/dataset.h"

#include "datasets/join.h"
#include "tasks/photos.h"
#include "tasks/plain.h"

#include <inttypes.h>

extern const cairn_dataset cairn_dataset_bop;
extern const cairn_dataset cairn_dataset_coco;
extern const cairn_dataset cairn_dataset_csv;
extern const cairn_dataset cairn_dataset_driving_voxel;
extern const cairn_dataset cairn_dataset_drivingstereo_voxel;
extern const cairn_dataset cairn_dataset_eth3d;
extern const cairn_dataset cairn_dataset_fallingthings;
extern const cairn_dataset cairn_dataset_flow_folder;
extern const cairn_dataset cairn_dataset_flyingchairs;
extern const cairn_dataset cairn_dataset_flyingthings;
extern const cairn_dataset cairn_dataset_hd1k;
extern const cairn_dataset cairn_dataset_hdf5;
extern const cairn_dataset cairn_dataset_homography;
extern const cairn_dataset cairn_dataset_hpatches;
extern const cairn_dataset cairn_dataset_kitti2012;
extern const cairn_dataset cairn_dataset_kitti2015;
extern const cairn_dataset cairn_dataset_kitti2015_flow;
extern const cairn_dataset cairn_dataset_kitti_voxel;
extern const cairn_dataset cairn_dataset_middlebury;
extern const cairn_dataset cairn_dataset_mix;
extern const cairn_dataset cairn_dataset_pose_pairs;
extern const cairn_dataset cairn_dataset_sceneflow;
extern const cairn_dataset cairn_dataset_sintel;
extern const cairn_dataset cairn_dataset_sintel_stereo;
extern const cairn_dataset cairn_dataset_stereo_folder;
extern const cairn_dataset cairn_dataset_synthetic_detection;
extern const cairn_dataset cairn_dataset_synthetic_flow;
extern const cairn_dataset cairn_dataset_synthetic_matching;
extern const cairn_dataset cairn_dataset_synthetic_pose;
extern const cairn_dataset cairn_dataset_synthetic_stereo;
extern const cairn_dataset cairn_dataset_synthetic_voxel;
extern const cairn_dataset cairn_dataset_tartanair;
extern const cairn_dataset cairn_dataset_viper;

// clang-format off
static const cairn_component *const members[] = {
    &cairn_dataset_bop.component,
    &cairn_dataset_coco.component,
    &cairn_dataset_csv.component,
    &cairn_dataset_driving_voxel.component,
    &cairn_dataset_drivingstereo_voxel.component,
    &cairn_dataset_eth3d.component,
    &cairn_dataset_fallingthings.component,
    &cairn_dataset_flow_folder.component,
    &cairn_dataset_flyingchairs.component,
    &cairn_dataset_flyingthings.component,
    &cairn_dataset_hd1k.component,
    &cairn_dataset_hdf5.component,
    &cairn_dataset_homography.component,
    &cairn_dataset_hpatches.component,
    &cairn_dataset_kitti2012.component,
    &cairn_dataset_kitti2015.component,
    &cairn_dataset_kitti2015_flow.component,
    &cairn_dataset_kitti_voxel.component,
    &cairn_dataset_middlebury.component,
    &cairn_dataset_mix.component,
    &cairn_dataset_pose_pairs.component,
    &cairn_dataset_sceneflow.component,
    &cairn_dataset_sintel.component,
    &cairn_dataset_sintel_stereo.component,
    &cairn_dataset_stereo_folder.component,
    &cairn_dataset_synthetic_detection.component,
    &cairn_dataset_synthetic_flow.component,
    &cairn_dataset_synthetic_matching.component,
    &cairn_dataset_synthetic_pose.component,
    &cairn_dataset_synthetic_stereo.component,
    &cairn_dataset_synthetic_voxel.component,
    &cairn_dataset_tartanair.component,
    &cairn_dataset_viper.component,
    NULL,
};
// clang-format on

cairn_registry cairn_datasets = {.group = "dataset", .members = members};

const cairn_task *cairn_dataset_task(const cairn_dataset *dataset, const cairn_task *of_model) {
    return dataset->task && dataset->second_task != of_model ? dataset->task : of_model;
}

static bool suits_task(const cairn_dataset *dataset, const cairn_task *task, cairn_error *error) {
    if (cairn_dataset_task(dataset, task) == task)
        return true;
    cairn_fields offered = dataset->task->example();
    if (cairn_task_check(task, &offered, true, error))
        return true;
    cairn_error_prefix(error, "%s is a dataset for %s: ", dataset->component.name, dataset->task->name);
    return false;
}

static bool open_one(const cairn_dataset *dataset, const cairn_dataset_request *request, cairn_arena *arena,
                     cairn_source_list *sets, cairn_error *error) {
    cairn_source *source = dataset->open(request, arena, error);
    if (source)
        CAIRN_PUSH(arena, sets, source);
    return source;
}

static const char *numbered_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    return source->files.count == source->count
               ? cairn_arena_printf(arena, "%06" PRId64 "_%s", index, cairn_path_stem(arena, source->files.at[index]))
               : cairn_arena_printf(arena, "%06" PRId64, index);
}

/* Fills in what a source may leave out. */
static bool complete_source(cairn_source *source, const char *name, cairn_arena *arena, cairn_error *error) {
    if (!source->label)
        source->label = name;
    if (!source->notice)
        source->notice = cairn_arena_printf(arena, "%s: %" PRId64 " sample%s", source->label, source->count,
                                            source->count == 1 ? "" : "s");
    if (!source->name)
        source->name = numbered_name;
    bool has_samples = source->count > 0 || (source->blanks && source->blanks->count > 0);
    return (has_samples && source->read) || cairn_refuse(error, "the dataset %s has no samples to read", name);
}

bool cairn_dataset_open_sets(const cairn_dataset *dataset, const cairn_dataset_request *request, cairn_arena *arena,
                             cairn_source_list *sets, cairn_error *error) {
    *sets = (cairn_source_list){0};
    if (!suits_task(dataset, request->task, error))
        return false;
    bool ok = dataset->open ? open_one(dataset, request, arena, sets, error)
                            : dataset->open_sets(request, arena, sets, error);
    ok = ok && (sets->count || cairn_refuse(error, "the dataset %s has no samples to read", dataset->component.name));
    for (int i = 0; ok && i < sets->count; i++)
        ok = complete_source(sets->at[i], dataset->component.name, arena, error);
    if (ok)
        return true;
    cairn_refuse(error, "cannot open the dataset %s, which gave no reason", dataset->component.name);
    cairn_sources_close(*sets);
    *sets = (cairn_source_list){0};
    error->status = CAIRN_REFUSED; /* whatever the cause, the config points at data that cannot be used */
    return false;
}

cairn_source *cairn_dataset_open(const cairn_dataset *dataset, const cairn_dataset_request *request, cairn_arena *arena,
                                 cairn_error *error) {
    cairn_source_list sets;
    return cairn_dataset_open_sets(dataset, request, arena, &sets, error) ? cairn_sources_join(sets, NULL, arena)
                                                                          : NULL;
}

cairn_source *cairn_dataset_open_inputs(const cairn_dataset *dataset, const cairn_dataset_request *request,
                                        const void *options, cairn_names paths, cairn_arena *arena,
                                        cairn_error *error) {
    bool own = dataset->open_inputs && (!dataset->task || dataset->task == request->task);
    cairn_source *source = own ? dataset->open_inputs(request, options, paths, arena, error)
                               : request->task->open_inputs(options, paths, arena, error);
    if (!source) {
        cairn_refuse(error, "the dataset %s cannot open the inputs, and gave no reason", dataset->component.name);
        return NULL;
    }
    if (!own && cairn_is_plain(request->task)) {
        cairn_fields trained_on = cairn_dataset_fixed_shapes(dataset, request->config);
        cairn_resize_photos(source, cairn_fields_find(&trained_on, CAIRN_PHOTO_FIELD));
    }
    return complete_source(source, dataset->component.name, arena, error) ? source : NULL;
}

cairn_fields cairn_dataset_fixed_shapes(const cairn_dataset *dataset, const void *config) {
    return dataset->train_shapes ? dataset->train_shapes(config) : (cairn_fields){0};
}

bool cairn_dataset_batch_shapes(const cairn_dataset *dataset, const cairn_dataset_request *request, int batch_size,
                                cairn_fields *batch, cairn_error *error) {
    cairn_fields fixed = cairn_dataset_fixed_shapes(dataset, request->config);
    if (fixed.count) {
        *batch = cairn_batch_shapes(fixed, batch_size);
        return suits_task(dataset, request->task, error);
    }
    cairn_arena arena = {0};
    cairn_fields sample = {0};
    cairn_source *source = cairn_dataset_open(dataset, request, &arena, error);
    bool ok = source && cairn_source_read(source, 0, (cairn_random){0}, &arena, &sample, error);
    *batch = cairn_batch_shapes(sample, batch_size);
    cairn_source_close(source);
    cairn_arena_free(&arena);
    return ok;
}
