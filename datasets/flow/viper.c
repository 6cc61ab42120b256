/* VIPER (Richter et al., 2017). Its frames and flows come in separate archives, so many a frame has no flow. */
#include "datasets/flow/pairs.h"

static bool add_direction(cairn_listing *listing, const char *split, const char *flow, int step, cairn_error *error) {
    const char *root = ((const cairn_listing_config *)listing->request->config)->root;
    cairn_arena *arena = listing->arena;
    const char *frames = cairn_arena_printf(arena, "%s/img/*/*.png", split);
    const char *flows = cairn_arena_printf(arena, "%s/%s/*/*.npz", split, flow);
    const char *masks = cairn_arena_printf(arena, "%s/%s_mask/*/*.png", split, flow);
    if (!cairn_pattern_occurs(root, frames))
        frames = cairn_arena_printf(arena, "%s/img/*/*.jpg", split);
    if (step < 0 && !cairn_pattern_occurs(root, flows))
        return true;
    cairn_subset subset = {.title = cairn_arena_printf(arena, "VIPER %s %s", split, flow),
                           .folder = root,
                           .patterns = {frames, frames, flows, cairn_pattern_occurs(root, masks) ? masks : NULL},
                           .names = cairn_arena_printf(arena, "%s_%s_*_*", split, flow),
                           .sequences = true,
                           .partly_labelled = true,
                           .second_frame = step};
    if (subset.patterns[CAIRN_MASK_FILE])
        listing->protocol.mask = cairn_dense_mask_text(CAIRN_MASK_NONOCC);
    return cairn_listing_add(listing, &subset, error);
}

static bool open_viper(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                       cairn_error *error) {
    const char *split = cairn_flow_wants_own_validation(request) ? "val" : "train";
    cairn_listing listing = cairn_flow_listing(request, "viper", false, arena);
    listing.protocol.limit = 400;
    return add_direction(&listing, split, "flow", 1, error) && add_direction(&listing, split, "flowbw", -1, error) &&
           cairn_flow_open_split(&listing, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the folder that holds train and val"),
    CAIRN_SPLIT_FLOW_OPTIONS((368, 768), (-0.2, 0.6), "the val folder", 1024),
    {0},
};

const cairn_dataset cairn_dataset_viper =
    CAIRN_FLOW_DATASET("viper", "VIPER: driving and walking in a video game", options, cairn_flow_config, open_viper);
