/* MPI Sintel (Butler et al., 2012). Each pass is a validation set of its own. */
#include "datasets/flow/pairs.h"

static bool add_pass(cairn_listing *listing, cairn_flow_pass pass, cairn_error *error) {
    const cairn_flow_config *config = listing->request->config;
    if (config->passes != CAIRN_ANY_PASS && config->passes != pass)
        return true;
    cairn_arena *arena = listing->arena;
    const char *name = cairn_flow_pass_names[pass], *frames = cairn_arena_printf(arena, "%s/*/frame_*.png", name);
    cairn_subset subset = {.title = cairn_arena_printf(arena, "Sintel %s", name),
                           .folder = cairn_enter_folder(config->files.root, "training", arena),
                           .patterns = {frames, frames, "flow/*/frame_*.flo",
                                        config->mask == CAIRN_MASK_NONOCC ? "occlusions/*/frame_*.png" : NULL},
                           .names = cairn_arena_printf(arena, "%s_*_*", name),
                           .label = cairn_arena_printf(arena, "sintel_%s", name),
                           .expected = 1041,
                           .optional = config->passes == CAIRN_ANY_PASS,
                           .sequences = true,
                           .second_frame = 1,
                           .bare_last_frame = true};
    return cairn_listing_add(listing, &subset, error);
}

static bool open_sintel(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                        cairn_error *error) {
    cairn_listing listing = cairn_flow_listing(request, "sintel", false, arena);
    return add_pass(&listing, CAIRN_CLEAN_PASS, error) && add_pass(&listing, CAIRN_FINAL_PASS, error) &&
           cairn_listing_open(&listing, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the training folder, or the one above it"),
    CAIRN_ENUM(cairn_flow_config, passes, CAIRN_ANY_PASS, cairn_flow_pass_names, "auto takes those that are there"),
    CAIRN_MASK_OPTION(cairn_flow_config, CAIRN_MASK_ALL),
    CAIRN_FLOW_OPTIONS((368, 768), (-0.2, 0.6), false),
    {0},
};

const cairn_dataset cairn_dataset_sintel = CAIRN_FLOW_DATASET(
    "sintel", "MPI Sintel flow: frames of an animated film, clean and final", options, cairn_flow_config, open_sintel);
