/* KITTI 2015 flow (Menze and Geiger, 2015). */
#include "datasets/flow/pairs.h"

static bool read_to_score(const void *config, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                          cairn_error *error) {
    return cairn_flow_read_pair(config, files, arena, sample, error) && cairn_flow_pad_below(sample, arena, error);
}

static bool open_kitti(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                       cairn_error *error) {
    const cairn_flow_config *config = request->config;
    cairn_listing listing = cairn_flow_listing(request, "kitti2015_flow", true, arena);
    if (request->split != CAIRN_SPLIT_TRAIN)
        listing.read = read_to_score;
    cairn_subset training = {
        .title = "KITTI 2015 flow",
        .folder = cairn_enter_folder(config->files.root, "training", arena),
        .patterns = {"image_2/*_10.png", "image_2/*_11.png",
                     config->mask == CAIRN_MASK_NONOCC ? "flow_noc/*_10.png" : "flow_occ/*_10.png"},
        .names = "*_10",
        .expected = 200};
    return cairn_listing_add(&listing, &training, error) && cairn_listing_open(&listing, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the training folder, or the one above it"),
    CAIRN_MASK_OPTION(cairn_flow_config, CAIRN_MASK_ALL),
    CAIRN_FLOW_OPTIONS((320, 1152), (-0.2, 0.4), true),
    {0},
};

const cairn_dataset cairn_dataset_kitti2015_flow =
    CAIRN_FLOW_DATASET("kitti2015_flow", "KITTI 2015 flow: street scenes with sparse ground truth", options,
                       cairn_flow_config, open_kitti);
