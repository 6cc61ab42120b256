/* Falling Things (Tremblay et al., 2018). */
#include "datasets/stereo/pairs.h"

static bool read_pair(const void *config, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                      cairn_error *error) {
    (void)config;
    return cairn_stereo_read_pair(files, cairn_fallingthings_disparity, 0, arena, sample, error);
}

static const cairn_subset subsets[] = {
    {.title = "Falling Things single",
     .patterns = {"single/*/*/*.left.jpg", "single/*/*/*.right.jpg", "single/*/*/*.left.depth.png"},
     .names = "single_*_*_*",
     .expected = 31500},
    {.title = "Falling Things mixed",
     .patterns = {"mixed/*/*.left.jpg", "mixed/*/*.right.jpg", "mixed/*/*.left.depth.png"},
     .names = "mixed_*_*",
     .expected = 30000},
};

static bool open_fallingthings(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                               cairn_error *error) {
    const cairn_stereo_config *config = request->config;
    cairn_listing listing = cairn_stereo_listing(request, "fallingthings", "epe", arena);
    listing.read = read_pair;
    for (int i = 0; i < CAIRN_COUNT(subsets); i++) {
        cairn_subset subset = subsets[i];
        subset.folder = cairn_enter_folder(config->files.root, "fat", arena);
        subset.optional = subset.sequences = true;
        if (!cairn_listing_add(&listing, &subset, error))
            return false;
    }
    return cairn_listing_open(&listing, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the folder fat, which holds single and mixed, or the one above it"),
    CAIRN_MAX_DISPARITY_OPTION,
    CAIRN_STEREO_OPTIONS((320, 720), false, 400),
    {0},
};

const cairn_dataset cairn_dataset_fallingthings =
    CAIRN_STEREO_DATASET("fallingthings", "Falling Things: rendered household objects with dense depth", options,
                         cairn_stereo_config, open_fallingthings);
