/* KITTI 2015 (Menze and Geiger, 2015), as voxels. Each scene has two frames. The second one's disparity, in disp_occ_1,
 * is stored at the pixels of the first, so the optical flow has to carry it across. */
#include "datasets/occupancy/voxel_set.h"

#include "datasets/flow/truth.h"
#include "datasets/stereo/truth.h"

#include <libgen.h>
#include <stdlib.h>

static const char *training_folder(const char *root, const char *archive, cairn_arena *arena) {
    return cairn_enter_folder(cairn_enter_folder(root, archive, arena), "training", arena);
}

static bool scan(cairn_listing *listing, bool test, cairn_error *error) {
    (void)test;
    const char *folder = training_folder(((const cairn_listing_config *)listing->request->config)->root,
                                         "data_scene_flow", listing->arena);
    cairn_subset first = {.title = "KITTI 2015",
                          .folder = folder,
                          .patterns = {"image_2/*_10.png", "image_3/*_10.png", "disp_occ_0/*_10.png"},
                          .names = "*_10",
                          .expected = 200};
    cairn_subset second = {.title = "KITTI 2015's second frames",
                           .folder = folder,
                           .patterns = {"image_2/*_11.png", "image_3/*_11.png", "disp_occ_1/*_10.png"},
                           .names = "*_11",
                           .expected = 200};
    bool has_second =
        cairn_pattern_occurs(folder, second.patterns[2]) && cairn_pattern_occurs(folder, "flow_occ/*_10.png");
    return cairn_listing_add(listing, &first, error) && (!has_second || cairn_listing_add(listing, &second, error));
}

/* The calibration is an archive of its own, which may have been unpacked beside the images' or into it. */
static const char *calibration_of(const char *root, const cairn_listed *pair, cairn_arena *arena) {
    const char *folder =
        cairn_find_entry(training_folder(root, "data_scene_flow_calib", arena), "calib_cam_to_cam", arena);
    if (!folder)
        folder = cairn_path_from(training_folder(root, "data_scene_flow", arena), "calib_cam_to_cam", arena);
    return cairn_arena_printf(arena, "%s/%s.txt", folder, pair->scene);
}

static bool is_held_out(const cairn_listed *pair) {
    static const int scenes[] = {14,  17,  20,  22,  30,  36,  52,  56,  57,  59,  68,  70,  71,  73,
                                 80,  83,  87,  95,  107, 112, 114, 115, 118, 119, 123, 125, 132, 136,
                                 137, 142, 149, 154, 155, 159, 170, 183, 184, 185, 192, 197};
    long scene = strtol(pair->scene, NULL, 10);
    for (int i = 0; i < CAIRN_COUNT(scenes); i++)
        if (scenes[i] == scene)
            return true;
    return false;
}

static bool read_cameras(const char *const *files, cairn_arena *arena, cairn_cameras *cameras, cairn_error *error) {
    return cairn_voxel_read_cameras(files[CAIRN_VOXEL_CALIBRATION], &cairn_kitti_keys, arena, cameras, error);
}

static bool read_flow(const char *disparity, char *folder, cairn_arena *arena, cairn_depth_map *map,
                      cairn_error *error) {
    const char *above = dirname(folder), *flows = cairn_find_entry(above, "flow_occ", arena);
    if (!flows)
        return cairn_fail(error, "%s is of a second frame, whose labels need the folder flow_occ in %s", disparity,
                          above);
    const char *path = cairn_path_from(flows, basename(cairn_arena_printf(arena, "%s", disparity)), arena);
    cairn_array flow;
    if (!cairn_flow_truth_read(path, arena, &flow, error))
        return false;
    map->flow = flow.data;
    return cairn_shape_equal(CAIRN_SHAPE(flow.shape.dim[0], flow.shape.dim[1]), map->depth.shape) ||
           cairn_fail(error, "%s and %s differ in size", path, disparity);
}

static bool read_depth(const char *path, const cairn_cameras *cameras, cairn_arena *arena, cairn_depth_map *map,
                       cairn_error *error) {
    const double baseline = 0.54, offset = 1e-5;
    if (!cairn_kitti_disparity(path, arena, &map->depth, error))
        return false;
    cairn_disparity_to_depth(&map->depth, cameras->camera[0].fx * baseline, offset);
    char *folder = dirname(cairn_arena_printf(arena, "%s", path));
    return !cairn_has_suffix(folder, "disp_occ_1") || read_flow(path, folder, arena, map, error);
}

const cairn_voxel_set cairn_kitti_voxel_set = {.label = "kitti_voxel",
                                               .window = cairn_kitti_keys.window,
                                               .ground = 1.5,
                                               .scan = scan,
                                               .calibration_of = calibration_of,
                                               .is_held_out = is_held_out,
                                               .read_cameras = read_cameras,
                                               .read_depth = read_depth};

static bool open_sets(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                      cairn_error *error) {
    return cairn_voxel_set_open(&cairn_kitti_voxel_set, request, arena, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the folder that holds data_scene_flow and data_scene_flow_calib, or training"),
    CAIRN_VOXEL_OPTIONS(-9, (20, 20, 10, 5)),
    {0},
};

const cairn_dataset cairn_dataset_kitti_voxel = CAIRN_VOXEL_DATASET(
    "kitti_voxel", "KITTI 2015: street scenes, with voxels made from sparse disparity", options, open_sets);
