/* HD1K (Kondermann et al., 2016). A file is named SEQUENCE_FRAME. */
#include "datasets/flow/pairs.h"

static bool open_hd1k(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                      cairn_error *error) {
    const char *frames = "hd1k_input/image_2/*.png";
    cairn_listing listing = cairn_flow_listing(request, "hd1k", true, arena);
    cairn_subset training = {.title = "HD1K",
                             .folder = ((const cairn_listing_config *)request->config)->root,
                             .patterns = {frames, frames, "hd1k_flow_gt/flow_occ/*.png"},
                             .names = "*",
                             .expected = 1047,
                             .sequences = true,
                             .second_frame = 1};
    return cairn_listing_add(&listing, &training, error) && cairn_listing_open(&listing, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the folder that holds hd1k_input and hd1k_flow_gt"),
    CAIRN_FLOW_OPTIONS((368, 768), (-0.5, 0.2), true),
    {0},
};

const cairn_dataset cairn_dataset_hd1k =
    CAIRN_FLOW_DATASET("hd1k", "HD1K: grey street scenes with sparse flow", options, cairn_flow_config, open_hd1k);
