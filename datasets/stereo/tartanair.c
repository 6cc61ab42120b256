/* TartanAir (Wang et al., 2020), versions 1 and 2. */
#include "datasets/stereo/pairs.h"

/* The folders above a trajectory's files. The usual three are the environment, the difficulty and the trajectory; a
 * root may lie further down, and an archive may add one. */
static const struct {
    const char *folders, *names;
} depths[] = {{"*/*/*/", "*_*_*_*"}, {"*/*/*/*/", "*_*_*_*_*"}, {"*/*/", "*_*_*"}, {"*/", "*_*"}, {"", "*"}};

static const struct {
    const char *name, *files[3];
} versions[] = {
    {"V1", {"image_left/*_left.png", "image_right/*_right.png", "depth_left/*_left_depth.npy"}},
    {"V2",
     {"image_lcam_front/*_lcam_front.png", "image_rcam_front/*_rcam_front.png",
      "depth_lcam_front/*_lcam_front_depth.png"}},
};

static bool read_pair(const void *config, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                      cairn_error *error) {
    (void)config;
    return cairn_stereo_read_pair(files, cairn_tartanair_disparity, 0, arena, sample, error);
}

static cairn_subset subset_at(const char *root, int version, int depth, cairn_arena *arena) {
    cairn_subset subset = {.title = cairn_arena_printf(arena, "TartanAir %s", versions[version].name),
                           .folder = root,
                           .names = cairn_arena_printf(arena, "%s_%s", versions[version].name, depths[depth].names),
                           .sequences = true};
    for (int i = 0; i < CAIRN_COUNT(versions[version].files); i++)
        subset.patterns[i] = cairn_arena_printf(arena, "%s%s", depths[depth].folders, versions[version].files[i]);
    return subset;
}

/* Where nothing is found, the usual layouts are listed all the same, for the message. */
static bool list_all(cairn_listing *listing, const char *root, cairn_error *error) {
    for (int version = 0; version < CAIRN_COUNT(versions); version++)
        for (int depth = 0; depth < CAIRN_COUNT(depths); depth++) {
            cairn_subset subset = subset_at(root, version, depth, listing->arena);
            if (cairn_pattern_occurs(root, subset.patterns[0]) && !cairn_listing_add(listing, &subset, error))
                return false;
        }
    bool found = listing->survey.subsets.count;
    for (int version = 0; !found && version < CAIRN_COUNT(versions); version++) {
        cairn_subset usual = subset_at(root, version, 0, listing->arena);
        if (!cairn_listing_add(listing, &usual, error))
            return false;
    }
    return true;
}

static bool open_tartanair(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                           cairn_error *error) {
    const cairn_stereo_config *config = request->config;
    cairn_listing listing = cairn_stereo_listing(request, "tartanair", "epe", arena);
    listing.read = read_pair;
    return list_all(&listing, config->files.root, error) && cairn_listing_open(&listing, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the folder of the environments, or one environment, difficulty or trajectory"),
    CAIRN_MAX_DISPARITY_OPTION,
    CAIRN_STEREO_OPTIONS((320, 720), false, 400),
    {0},
};

const cairn_dataset cairn_dataset_tartanair =
    CAIRN_STEREO_DATASET("tartanair", "TartanAir V1 or V2: flights through rendered worlds, with dense depth", options,
                         cairn_stereo_config, open_tartanair);
