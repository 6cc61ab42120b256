/* A user's own frames and flow, in folders. A flow file has the name of the frame that it starts from. */
#include "core/order.h"
#include "datasets/flow/pairs.h"
#include "datasets/flow/truth.h"
#include "formats/image.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    cairn_flow_config common;
    const char *frames, *second_frames, *flow;
    bool sparse;
} own_config;

/* Lists the files of one kind that fit `stars`, with keys that have no extension. */
static bool list_files(const cairn_listing *listing, const char *name, const char *stars,
                       bool (*belongs)(const char *name), cairn_matches *files, cairn_error *error) {
    const char *root = ((const cairn_listing_config *)listing->request->config)->root;
    cairn_arena *arena = listing->arena;
    const char *folder = *name == '/' ? name : cairn_find_entry(root, name, arena);
    cairn_matches all = {0};
    if (folder && !cairn_pattern_find(folder, stars, arena, &all, error))
        return false;
    for (int i = 0; i < all.count; i++) {
        const char *key = all.at[i].key, *dot = strrchr(key, '.');
        if (dot && belongs(key))
            CAIRN_PUSH(arena, files,
                       (cairn_match){all.at[i].path, cairn_arena_printf(arena, "%.*s", (int)(dot - key), key)});
    }
    return true;
}

static int in_counting_order(const void *a, const void *b) {
    return cairn_counting_order(((const cairn_match *)a)->key, ((const cairn_match *)b)->key);
}

static bool share_a_scene(const cairn_match *frame, const cairn_match *next) {
    const char *slash = strchr(frame->key, '/');
    return !slash || !strncmp(frame->key, next->key, (size_t)(slash - frame->key) + 1);
}

/* Gives each frame the next as its second. The last of a scene starts no pair, whether or not it has a flow. */
static void pair_with_next(cairn_matches files[3], cairn_arena *arena) {
    cairn_matches frames = files[0], *flows = &files[CAIRN_TRUTH_FILE];
    if (!frames.count)
        return;
    qsort(frames.at, (size_t)frames.count, sizeof *frames.at, in_counting_order);
    files[0] = (cairn_matches){0};
    cairn_matches lasts = {.at = CAIRN_NEW(arena, cairn_match, frames.count)};
    for (const cairn_match *frame = frames.at, *end = frames.at + frames.count; frame < end; frame++)
        if (frame + 1 < end && share_a_scene(frame, frame + 1)) {
            CAIRN_PUSH(arena, &files[0], *frame);
            CAIRN_PUSH(arena, &files[1], (cairn_match){frame[1].path, frame->key});
        } else {
            lasts.at[lasts.count++] = *frame;
        }
    int kept = 0;
    for (int i = 0; i < flows->count; i++)
        if (!bsearch(&flows->at[i], lasts.at, (size_t)lasts.count, sizeof *lasts.at, in_counting_order))
            flows->at[kept++] = flows->at[i];
    flows->count = kept;
}

static bool list_pairs(cairn_listing *listing, const own_config *config, cairn_error *error) {
    cairn_arena *arena = listing->arena;
    cairn_matches files[3] = {0};
    if (!list_files(listing, config->frames, "*", cairn_is_image_name, &files[0], error))
        return false;
    bool scenes = !files[0].count &&
                  cairn_pattern_occurs(cairn_path_from(config->common.files.root, config->frames, arena), "*/*");
    const char *stars = scenes ? "*/*" : "*", *seconds = config->second_frames;
    if ((scenes && !list_files(listing, config->frames, stars, cairn_is_image_name, &files[0], error)) ||
        (seconds && !list_files(listing, seconds, stars, cairn_is_image_name, &files[1], error)) ||
        !list_files(listing, config->flow, stars, cairn_is_flow_name, &files[CAIRN_TRUTH_FILE], error))
        return false;
    if (!seconds)
        pair_with_next(files, arena);
    cairn_subset subset = {
        .title = "the folders",
        .folder = config->common.files.root,
        .patterns = {cairn_arena_printf(arena, "%s/%s.{png,jpg,ppm}", config->frames, stars),
                     cairn_arena_printf(arena, "%s/%s.{png,jpg,ppm}", seconds ? seconds : config->frames, stars),
                     cairn_arena_printf(arena, "%s/%s.{flo,png,pfm,npy,npz}", config->flow, stars)},
        .names = scenes ? "*_*" : "*",
        .sequences = scenes};
    return cairn_listing_pair(listing, &subset, files, error);
}

static bool open_folders(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                         cairn_error *error) {
    const own_config *config = request->config;
    cairn_listing listing = cairn_flow_listing(request, "flow_folder", config->sparse, arena);
    listing.protocol = (cairn_protocol){.mask = listing.protocol.mask};
    return list_pairs(&listing, config, error) && cairn_listing_open(&listing, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the folder that holds those below"),
    CAIRN_STRING(own_config, frames, "frames", "the folder of the frames, or of a folder of them for each scene"),
    CAIRN_OPTIONAL_STRING(own_config, second_frames,
                          "the folder of each frame's partner, under its name; null pairs a frame with the next"),
    CAIRN_STRING(own_config, flow, "flow", "the folder of each frame's flow, as .flo, KITTI PNG, PFM, NPY or NPZ"),
    CAIRN_BOOL(own_config, sparse, true, "in scaling, move each known vector; false interpolates them"),
    CAIRN_FLOW_OPTIONS((368, 768), (-0.2, 0.6), true),
    {0},
};

const cairn_dataset cairn_dataset_flow_folder =
    CAIRN_FLOW_DATASET("flow_folder", "Your own frames and their flow, in folders", options, own_config, open_folders);
