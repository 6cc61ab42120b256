/* Makes the sample of KITTI 2015's scene 000046, and compares it with what ODTFormer's own loader gives.
 * usage: check_voxels KITTI_ROOT */
#include "datasets/occupancy/voxel_set.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool agrees(const char *what, double got, double wanted, double tolerance, cairn_error *error) {
    return fabs(got - wanted) <= tolerance ||
           cairn_fail(error, "%s: got %.9g, but the reference has %.9g", what, got, wanted);
}

static bool check_sample(const cairn_occupancy *scene, cairn_error *error) {
    static const int occupied[] = {8, 13, 33, 104};
    static const double camera[] = {880, 400, 518.7526, 780.0408, 425.1636, 181.5043};
    bool ok = true;
    for (int level = 0; ok && level < CAIRN_VOXEL_LEVELS; level++) {
        int count = 0;
        for (int i = 0; i < cairn_voxel_count(level); i++)
            count += scene->truth[level][i];
        ok = agrees(cairn_voxel_grid_names[level], count, occupied[level], 0, error);
    }
    float got[CAIRN_COUNT(camera)];
    memcpy(got, scene->camera[0], sizeof got);
    for (int i = 0; ok && i < CAIRN_COUNT(camera); i++)
        ok = agrees("cam_101", got[i], camera[i], 2e-4, error);
    return ok;
}

static bool check_points(const cairn_voxel_config *config, const char *const *files, const cairn_occupancy *scene,
                         cairn_arena *arena, cairn_error *error) {
    const cairn_voxel_set *set = &cairn_kitti_voxel_set;
    cairn_label_rules rules = {config->roi_scale.at, set->ground, config->occupied_gates.at, set->window};
    cairn_cameras cameras;
    cairn_depth_map map = {0};
    return set->read_cameras(files, arena, &cameras, error) &&
           set->read_depth(files[CAIRN_VOXEL_TRUTH], &cameras, arena, &map, error) &&
           agrees("points", (double)cairn_label_voxels(&map, &cameras, &rules, scene->truth), 15570, 0, error);
}

static bool check(const char *root, cairn_arena *arena, cairn_error *error) {
    const cairn_dataset *dataset = (const cairn_dataset *)cairn_registry_find(&cairn_datasets, "kitti_voxel");
    cairn_voxel_config config = {0};
    cairn_options_preset(dataset->component.options, &config);
    config.files.root = root;
    cairn_dataset_request request = {
        .config = &config, .task = dataset->task, .split = CAIRN_SPLIT_VAL, .key = "dataset"};
    cairn_source_list sets;
    cairn_fields sample = {0};
    if (!cairn_dataset_open_sets(dataset, &request, arena, &sets, error) ||
        !sets.at[0]->read(sets.at[0], 0, (cairn_random){0}, arena, &sample, error))
        return false;
    cairn_occupancy scene = cairn_occupancy_view(&sample, NULL);
    return check_sample(&scene, error) && check_points(&config, sets.at[0]->files.at, &scene, arena, error);
}

int main(int argc, char **argv) {
    cairn_arena arena = {0};
    cairn_error error = {0};
    bool ok = argc == 2 ? check(argv[1], &arena, &error) : cairn_refuse(&error, "usage: check_voxels KITTI_ROOT");
    puts(ok ? "the voxels, the points and the camera agree with the reference" : error.message);
    cairn_arena_free(&arena);
    return (int)error.status;
}
