/* KITTI stereo: 2012 (Geiger et al., 2012) and 2015 (Menze and Geiger, 2015). The frames that end in _11 are for flow.
 */
#include "datasets/stereo/pairs.h"

typedef struct {
    const char *name, *title, *headline;
    const char *left, *right, *truth[2]; /* by cairn_dense_mask */
    int pairs;
} edition;

static const edition kitti2012 = {"kitti2012",
                                  "KITTI 2012",
                                  "bad3",
                                  "colored_0/*_10.png",
                                  "colored_1/*_10.png",
                                  {"disp_occ/*_10.png", "disp_noc/*_10.png"},
                                  194};
static const edition kitti2015 = {"kitti2015",
                                  "KITTI 2015",
                                  "d1",
                                  "image_2/*_10.png",
                                  "image_3/*_10.png",
                                  {"disp_occ_0/*_10.png", "disp_noc_0/*_10.png"},
                                  200};

static bool read_pair(const void *config, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                      cairn_error *error) {
    (void)config;
    return cairn_stereo_read_pair(files, cairn_kitti_disparity, 0, arena, sample, error);
}

static bool open_edition(const edition *kitti, const cairn_dataset_request *request, cairn_arena *arena,
                         cairn_source_list *sets, cairn_error *error) {
    const cairn_stereo_config *config = request->config;
    cairn_listing listing = cairn_stereo_listing(request, kitti->name, kitti->headline, arena);
    listing.sparse = true;
    listing.read = read_pair;
    cairn_subset training = {.title = kitti->title,
                             .folder = cairn_enter_folder(config->files.root, "training", arena),
                             .patterns = {kitti->left, kitti->right, kitti->truth[config->mask]},
                             .names = "*_10",
                             .expected = kitti->pairs};
    return cairn_listing_add(&listing, &training, error) && cairn_listing_open(&listing, sets, error);
}

static bool open_2012(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                      cairn_error *error) {
    return open_edition(&kitti2012, request, arena, sets, error);
}

static bool open_2015(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                      cairn_error *error) {
    return open_edition(&kitti2015, request, arena, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the training folder, or the one above it"),
    CAIRN_STEREO_MASK_OPTION(CAIRN_MASK_ALL),
    CAIRN_STEREO_OPTIONS((320, 1000), true, 0),
    {0},
};

const cairn_dataset cairn_dataset_kitti2012 =
    CAIRN_STEREO_DATASET("kitti2012", "KITTI 2012 stereo: static street scenes with sparse disparity", options,
                         cairn_stereo_config, open_2012);

const cairn_dataset cairn_dataset_kitti2015 = CAIRN_STEREO_DATASET(
    "kitti2015", "KITTI 2015 stereo: street scenes with sparse disparity", options, cairn_stereo_config, open_2015);
