/* DrivingStereo (Yang et al., 2019) at half size, as voxels. A file's name is its drive's, an underscore and a time. */
#include "datasets/occupancy/voxel_set.h"

#include "datasets/stereo/truth.h"

#include <string.h>

static const cairn_subset training = {
    .title = "DrivingStereo's training set",
    .patterns = {"train-left-image/*/*.jpg", "train-right-image/*/*.jpg", "train-depth-map/*/*.png"},
    .names = "*_*"};

static const cairn_subset testing = {.title = "DrivingStereo's test set",
                                     .patterns = {"test-left-image/left-image-half-size/*.jpg",
                                                  "test-right-image/right-image-half-size/*.jpg",
                                                  "test-depth-map/depth-map-half-size/*.png"},
                                     .names = "*",
                                     .expected = 7751};

/* The test images may also lie in a folder for each drive, as the training images do. */
static void look_one_folder_down(cairn_subset *subset, cairn_arena *arena) {
    for (int i = 0; i < 3; i++) {
        const char *pattern = subset->patterns[i], *file = strchr(pattern, '*');
        subset->patterns[i] = cairn_arena_printf(arena, "%.*s*/%s", (int)(file - pattern), pattern, file);
    }
    subset->names = training.names;
}

static bool scan(cairn_listing *listing, bool test, cairn_error *error) {
    cairn_arena *arena = listing->arena;
    cairn_subset subset = test ? testing : training;
    subset.folder = ((const cairn_listing_config *)listing->request->config)->root;
    if (test && cairn_pattern_occurs(subset.folder, "test-left-image/left-image-half-size/*/*.jpg"))
        look_one_folder_down(&subset, arena);
    if (!cairn_listing_add(listing, &subset, error))
        return false;
    for (int i = 0; i < listing->samples.count; i++) {
        cairn_listed *pair = &listing->samples.at[i];
        const char *stem = cairn_path_stem(arena, pair->files[CAIRN_VOXEL_LEFT]);
        pair->scene = cairn_arena_printf(arena, "%s/half-image-calib/%.*s.txt", test ? "test-calib" : "calib",
                                         (int)strcspn(stem, "_"), stem);
    }
    return true;
}

/* A drive goes by its calibration file. */
static const char *calibration_of(const char *root, const cairn_listed *pair, cairn_arena *arena) {
    return cairn_path_from(root, pair->scene, arena);
}

static bool read_cameras(const char *const *files, cairn_arena *arena, cairn_cameras *cameras, cairn_error *error) {
    return cairn_voxel_read_cameras(files[CAIRN_VOXEL_CALIBRATION], &cairn_drivingstereo_keys, arena, cameras, error);
}

/* It is stored as KITTI stores disparity: in 256ths, with 0 where unknown. */
static bool read_depth(const char *path, const cairn_cameras *cameras, cairn_arena *arena, cairn_depth_map *map,
                       cairn_error *error) {
    (void)cameras;
    return cairn_kitti_disparity(path, arena, &map->depth, error);
}

static const cairn_voxel_set set = {.label = "drivingstereo_voxel",
                                    .window = cairn_drivingstereo_keys.window,
                                    .ground = 1,
                                    .has_test_folders = true,
                                    .scan = scan,
                                    .calibration_of = calibration_of,
                                    .read_cameras = read_cameras,
                                    .read_depth = read_depth};

static bool open_sets(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                      cairn_error *error) {
    return cairn_voxel_set_open(&set, request, arena, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the folder that holds train-left-image, test-left-image, calib and the others"),
    CAIRN_VOXEL_OPTIONS(-8, (20, 20, 20, 10)),
    {0},
};

const cairn_dataset cairn_dataset_drivingstereo_voxel = CAIRN_VOXEL_DATASET(
    "drivingstereo_voxel", "DrivingStereo: road scenes, with voxels made from sparse depth", options, open_sets);
