/* The flow of FlyingThings3D (Mayer et al., 2016): the left camera, forwards and backwards in time. */
#include "datasets/flow/pairs.h"

typedef struct {
    const char *folder, *name;
    int pairs; /* in each direction */
} split;

static const split training = {"TRAIN", "train", 20151}, test = {"TEST", "test", 3933};

static const struct {
    const char *name, *in_files;
    int step;
} directions[] = {{"future", "Future", 1}, {"past", "Past", -1}};

static bool add_pass(cairn_listing *listing, const split *of, cairn_flow_pass pass, bool optional, cairn_error *error) {
    const cairn_listing_config *config = listing->request->config;
    cairn_arena *arena = listing->arena;
    const char *name = cairn_flow_pass_names[pass];
    const char *frames = cairn_arena_printf(arena, "frames_%spass/%s/*/*/left/*.png", name, of->folder);
    for (int i = 0; i < CAIRN_COUNT(directions); i++) {
        const char *time = directions[i].name;
        const char *flow = cairn_arena_printf(arena, "optical_flow/%s/*/*/into_%s/left/OpticalFlowInto%s_*_L.pfm",
                                              of->folder, time, directions[i].in_files);
        cairn_subset subset = {.title =
                                   cairn_arena_printf(arena, "FlyingThings3D %s %s into_%s", of->folder, name, time),
                               .folder = cairn_enter_folder(config->root, "FlyingThings3D", arena),
                               .patterns = {frames, frames, flow},
                               .names = cairn_arena_printf(arena, "%s_%s_*_*_*_%s", name, of->name, time),
                               .label = cairn_arena_printf(arena, "flyingthings_%s", name),
                               .expected = of->pairs,
                               .optional = optional,
                               .sequences = true,
                               .second_frame = directions[i].step};
        if (!cairn_listing_add(listing, &subset, error))
            return false;
    }
    return true;
}

static bool list_training(cairn_listing *listing, cairn_flow_pass passes, cairn_error *error) {
    if (passes != CAIRN_ANY_PASS)
        return add_pass(listing, &training, passes, false, error);
    return add_pass(listing, &training, CAIRN_CLEAN_PASS, true, error) &&
           add_pass(listing, &training, CAIRN_FINAL_PASS, true, error);
}

/* The published scores are those of the clean pass, on pairs that lie a whole number apart. */
static bool list_test(cairn_listing *listing, const cairn_flow_config *config, cairn_error *error) {
    bool any = config->passes == CAIRN_ANY_PASS;
    if (!add_pass(listing, &test, any ? CAIRN_CLEAN_PASS : config->passes, any, error) ||
        (listing->survey.subsets.at[0].absent && !add_pass(listing, &test, CAIRN_FINAL_PASS, true, error)))
        return false;
    int wanted = config->files.val_pairs, stride = wanted ? listing->samples.count / wanted : 0;
    if (!stride)
        return true;
    for (int kept = 0, from = 0; kept < wanted; kept++, from += stride)
        listing->samples.at[kept] = listing->samples.at[from];
    listing->samples.count = wanted;
    return true;
}

static bool open_things(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                        cairn_error *error) {
    const cairn_flow_config *config = request->config;
    cairn_listing listing = cairn_flow_listing(request, "flyingthings", false, arena);
    listing.protocol.limit = 400;
    bool listed = cairn_flow_wants_own_validation(request) ? list_test(&listing, config, error)
                                                           : list_training(&listing, config->passes, error);
    return listed && cairn_flow_open_split(&listing, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the FlyingThings3D folder, or the one above it"),
    CAIRN_ENUM(cairn_flow_config, passes, CAIRN_ANY_PASS, cairn_flow_pass_names,
               "auto trains on those that are there, and validates on the clean one if it can"),
    CAIRN_SPLIT_FLOW_OPTIONS((384, 768), (-0.4, 0.8), "the TEST pairs", 1024),
    {0},
};

const cairn_dataset cairn_dataset_flyingthings = CAIRN_FLOW_DATASET(
    "flyingthings", "FlyingThings3D flow: rendered objects in motion", options, cairn_flow_config, open_things);
