/* The stereo version of MPI Sintel (Butler et al., 2012). */
#include "datasets/stereo/pairs.h"

static bool read_pair(const void *config, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                      cairn_error *error) {
    (void)config;
    return cairn_stereo_read_pair(files, cairn_sintel_disparity, 0, arena, sample, error);
}

static bool add_pass(cairn_listing *listing, const char *pass, cairn_error *error) {
    const cairn_stereo_config *config = listing->request->config;
    cairn_arena *arena = listing->arena;
    cairn_subset frames = {.title = cairn_arena_printf(arena, "Sintel %s", pass),
                           .folder = cairn_enter_folder(config->files.root, "training", arena),
                           .patterns = {cairn_arena_printf(arena, "%s_left/*/frame_*.png", pass),
                                        cairn_arena_printf(arena, "%s_right/*/frame_*.png", pass),
                                        "disparities/*/frame_*.png",
                                        config->mask == CAIRN_MASK_NONOCC ? "occlusions/*/frame_*.png" : NULL},
                           .names = cairn_arena_printf(arena, "%s_*_*", pass),
                           .label = cairn_arena_printf(arena, "sintel_stereo_%s", pass),
                           .expected = 1064,
                           .optional = true,
                           .sequences = true};
    return cairn_listing_add(listing, &frames, error);
}

static bool open_sintel(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                        cairn_error *error) {
    cairn_listing listing = cairn_stereo_listing(request, "sintel_stereo", "epe", arena);
    listing.sparse = true;
    listing.read = read_pair;
    return add_pass(&listing, "clean", error) && add_pass(&listing, "final", error) &&
           cairn_listing_open(&listing, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the training folder, or the one above it"),
    CAIRN_STEREO_MASK_OPTION(CAIRN_MASK_NONOCC),
    CAIRN_STEREO_OPTIONS((320, 720), true, 0),
    {0},
};

const cairn_dataset cairn_dataset_sintel_stereo =
    CAIRN_STEREO_DATASET("sintel_stereo", "MPI Sintel stereo: frames of an animated film, clean and final", options,
                         cairn_stereo_config, open_sintel);
