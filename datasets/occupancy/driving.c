/* SceneFlow's Driving (Mayer et al., 2016) in its clean pass, as voxels. A drive is a lens, a direction and a speed. */
#include "datasets/occupancy/voxel_set.h"

#include "datasets/occupancy/text_files.h"
#include "datasets/stereo/truth.h"

#include <stdlib.h>
#include <string.h>

static const int window[] = {540, 960};

static bool scan(cairn_listing *listing, bool test, cairn_error *error) {
    (void)test;
    const char *root = ((const cairn_listing_config *)listing->request->config)->root;
    cairn_subset subset = {.title = "Driving",
                           .folder = cairn_enter_folder(root, "Driving", listing->arena),
                           .patterns = {"frames_cleanpass/*/*/*/left/*.png", "frames_cleanpass/*/*/*/right/*.png",
                                        "disparity/*/*/*/left/*.pfm"},
                           .names = "*_*_*_*",
                           .expected = 4400,
                           .sequences = true};
    return cairn_listing_add(listing, &subset, error);
}

static const char *calibration_of(const char *root, const cairn_listed *pair, cairn_arena *arena) {
    return cairn_path_from(cairn_enter_folder(root, "Driving", arena),
                           cairn_arena_printf(arena, "camera_data/%scamera_data.txt", pair->scene), arena);
}

/* By the last lens that the path names, since the root's name may hold one too. 0 if it names none. */
static double focal_length(const char *path) {
    double pixels = 0;
    for (; *path; path++)
        pixels = !strncasecmp(path, "15mm", 4) ? 450 : !strncasecmp(path, "35mm", 4) ? 1050 : pixels;
    return pixels;
}

static bool read_cameras(const char *const *files, cairn_arena *arena, cairn_cameras *cameras, cairn_error *error) {
    const char *path = files[CAIRN_VOXEL_CALIBRATION];
    double focal = focal_length(path);
    if (focal == 0)
        return cairn_fail(error, "%s lies in neither 15mm_focallength nor 35mm_focallength, so its lens is unknown",
                          path);
    *cameras = cairn_cameras_of_rig(&(cairn_rig){.fx = focal, .fy = focal, .cx = 479.5, .cy = 269.5});
    long frame = strtol(cairn_path_stem(arena, files[CAIRN_VOXEL_LEFT]), NULL, 10);
    cairn_bytes text;
    return cairn_read_file(arena, path, CAIRN_MAX_CAMERA_DATA_BYTES, &text, error) &&
           cairn_camera_data_parse(path, text, frame, &cameras->pose[1], error);
}

/* The baseline is 1. */
static bool read_depth(const char *path, const cairn_cameras *cameras, cairn_arena *arena, cairn_depth_map *map,
                       cairn_error *error) {
    if (!cairn_pfm_disparity(path, arena, &map->depth, error))
        return false;
    cairn_disparity_to_depth(&map->depth, cameras->camera[0].fx, 0);
    return true;
}

static const cairn_voxel_set set = {.label = "driving_voxel",
                                    .window = window,
                                    .ground = 0.9,
                                    .scan = scan,
                                    .calibration_of = calibration_of,
                                    .read_cameras = read_cameras,
                                    .read_depth = read_depth};

static bool open_sets(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                      cairn_error *error) {
    return cairn_voxel_set_open(&set, request, arena, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the folder that holds frames_cleanpass, disparity and camera_data, or Driving"),
    CAIRN_VOXEL_OPTIONS(-9, (1, 1, 10, 5)),
    {0},
};

const cairn_dataset cairn_dataset_driving_voxel =
    CAIRN_VOXEL_DATASET("driving_voxel", "SceneFlow's Driving: rendered streets, with voxels made from dense disparity",
                        options, open_sets);
