/* ETH3D's low-resolution two-view benchmark (Schöps et al., 2017). Its archives unpack into one folder for each scene;
 * many keep the ground truth apart, in two_view_training_gt. */
#include "datasets/stereo/pairs.h"

static const char *const together[] = {"*/im0.png", "*/im1.png", "*/disp0GT.pfm", "*/mask0nocc.png"};
static const char *const apart[] = {"two_view_training/*/im0.png", "two_view_training/*/im1.png",
                                    "two_view_training_gt/*/disp0GT.pfm", "two_view_training_gt/*/mask0nocc.png"};

static bool open_eth3d(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                       cairn_error *error) {
    const cairn_stereo_config *config = request->config;
    const char *root = config->files.root;
    bool is_apart = cairn_pattern_has_start(root, apart[CAIRN_TRUTH_FILE]);
    const char *const *patterns = is_apart ? apart : together;
    cairn_listing listing = cairn_stereo_listing(request, "eth3d", "bad1", arena);
    listing.protocol.averaging = CAIRN_OVER_IMAGES;
    listing.sparse = true;
    listing.read = cairn_stereo_read_pfm_pair;
    cairn_subset scenes = {
        .title = "ETH3D",
        .folder = is_apart ? root : cairn_enter_folder(root, "two_view_training", arena),
        .patterns = {patterns[0], patterns[1], patterns[2], config->mask == CAIRN_MASK_NONOCC ? patterns[3] : NULL},
        .names = "*",
        .expected = 27};
    return cairn_listing_add(&listing, &scenes, error) && cairn_listing_open(&listing, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the folder of the scenes, or the one above two_view_training"),
    CAIRN_STEREO_MASK_OPTION(CAIRN_MASK_ALL),
    CAIRN_STEREO_OPTIONS((320, 720), true, 0),
    {0},
};

const cairn_dataset cairn_dataset_eth3d =
    CAIRN_STEREO_DATASET("eth3d", "ETH3D two-view: grey indoor and outdoor pairs with laser ground truth", options,
                         cairn_stereo_config, open_eth3d);
