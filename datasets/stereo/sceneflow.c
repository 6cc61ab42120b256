/* SceneFlow (Mayer et al., 2016): FlyingThings3D, Monkaa and Driving, each rendered in a clean and a final pass. */
#include "datasets/numpy_order.h"
#include "datasets/stereo/pairs.h"

#include <string.h>
#include <strings.h>

typedef enum { ANY_PASS, CLEAN, FINAL } pass;
static const char *const pass_names[] = {"auto", "clean", "final", NULL};

typedef struct {
    cairn_stereo_config stereo;
    cairn_strings subsets;
    pass passes;
} sceneflow_config;

typedef struct {
    const char *folder, *title, *scenes, *names;
    int pairs;
} part;

static const part training_parts[] = {
    {"FlyingThings3D", "FlyingThings3D TRAIN", "TRAIN/*/*", "things_train_*_*_*", 22390},
    {"Monkaa", "Monkaa", "*", "monkaa_*_*", 8664},
    {"Driving", "Driving", "*/*/*", "driving_*_*_*_*", 4400},
};
static const part test_part = {"FlyingThings3D", "FlyingThings3D TEST", "TEST/*/*", "things_test_*_*_*", 4370};

static cairn_subset subset_of(const cairn_listing *listing, const part *of, pass rendering) {
    cairn_arena *arena = listing->arena;
    const char *name = pass_names[rendering];
    const char *frames = cairn_arena_printf(arena, "%s/frames_%spass/%s", of->folder, name, of->scenes);
    return (cairn_subset){.title = cairn_arena_printf(arena, "%s %s", of->title, name),
                          .folder = ((const cairn_listing_config *)listing->request->config)->root,
                          .patterns = {cairn_arena_printf(arena, "%s/left/*.png", frames),
                                       cairn_arena_printf(arena, "%s/right/*.png", frames),
                                       cairn_arena_printf(arena, "%s/disparity/%s/left/*.pfm", of->folder, of->scenes)},
                          .names = cairn_arena_printf(arena, "%s_%s", name, of->names),
                          .label = cairn_arena_printf(arena, "sceneflow_%s", name),
                          .expected = of->pairs,
                          .sequences = true};
}

static bool is_named(const sceneflow_config *config, const part *of) {
    for (int i = 0; i < config->subsets.count; i++)
        if (!strcasecmp(config->subsets.at[i], of->folder))
            return true;
    return false;
}

/* What the user has named must be there: a part in at least one pass, or in the pass that is named too. */
static bool list_part(cairn_listing *listing, const part *of, cairn_error *error) {
    const sceneflow_config *config = listing->request->config;
    int before = listing->samples.count;
    for (pass rendering = CLEAN; rendering <= FINAL; rendering++) {
        cairn_subset subset = subset_of(listing, of, rendering);
        bool last_chance = listing->samples.count == before && (rendering == FINAL || config->passes == rendering);
        subset.optional = !(is_named(config, of) && last_chance);
        if ((config->passes == ANY_PASS || config->passes == rendering) && !cairn_listing_add(listing, &subset, error))
            return false;
    }
    return true;
}

static bool list_training(cairn_listing *listing, cairn_error *error) {
    const sceneflow_config *config = listing->request->config;
    for (const part *of = training_parts; of < training_parts + CAIRN_COUNT(training_parts); of++)
        if ((!config->subsets.count || is_named(config, of)) && !list_part(listing, of, error))
            return false;
    return true;
}

/* RAFT-Stereo scores the sorted pairs whose numbers come first in this shuffle. */
static void keep_published_pairs(cairn_listing *listing, int wanted) {
    enum { SEED = 1000 };
    int count = listing->samples.count;
    if (!wanted || count <= wanted)
        return;
    const int *order = cairn_numpy_permutation(SEED, count, listing->arena);
    bool *chosen = CAIRN_NEW(listing->arena, bool, count);
    for (int i = 0; i < wanted; i++)
        chosen[order[i]] = true;
    listing->samples.count = 0;
    for (int i = 0; i < count; i++)
        if (chosen[i])
            listing->samples.at[listing->samples.count++] = listing->samples.at[i];
}

/* The published scores are those of the final pass. */
static bool list_test(cairn_listing *listing, cairn_error *error) {
    const sceneflow_config *config = listing->request->config;
    cairn_subset subset = subset_of(listing, &test_part, config->passes == CLEAN ? CLEAN : FINAL);
    subset.optional = config->passes == ANY_PASS;
    if (!cairn_listing_add(listing, &subset, error))
        return false;
    if (listing->survey.subsets.at[0].absent) {
        subset = subset_of(listing, &test_part, CLEAN);
        if (!cairn_listing_add(listing, &subset, error))
            return false;
    }
    keep_published_pairs(listing, config->stereo.files.val_pairs);
    return true;
}

static bool open_sceneflow(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                           cairn_error *error) {
    const sceneflow_config *config = request->config;
    cairn_listing listing = cairn_stereo_listing(request, "sceneflow", "bad1", arena);
    listing.protocol.limit = 192;
    listing.separate_splits = true;
    listing.read = cairn_stereo_read_pfm_pair;
    if (request->split == CAIRN_SPLIT_TRAIN || config->stereo.files.val_fraction > 0)
        return list_training(&listing, error) && cairn_listing_open(&listing, sets, error);
    if (list_test(&listing, error) && cairn_listing_open(&listing, sets, error))
        return true;
    if (!listing.samples.count)
        cairn_error_advise(error,
                           "without the TEST pairs, %s.val_fraction=0.02 validates on scenes held out of training",
                           request->key);
    return false;
}

static bool check(const void *untyped, cairn_error *error) {
    const sceneflow_config *config = untyped;
    for (int i = 0; i < config->subsets.count; i++) {
        bool known = false;
        for (int j = 0; j < CAIRN_COUNT(training_parts); j++)
            known |= !strcasecmp(config->subsets.at[i], training_parts[j].folder);
        if (!known)
            return cairn_refuse(error,
                                "dataset.subsets names %s, but SceneFlow's are FlyingThings3D, Monkaa and Driving",
                                config->subsets.at[i]);
    }
    return cairn_augment_check(config, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the folder that holds FlyingThings3D, Monkaa and Driving, or one of those"),
    CAIRN_STRING_LIST(sceneflow_config, subsets, "which of those three to train on; empty takes those that are there"),
    CAIRN_ENUM(sceneflow_config, passes, ANY_PASS, pass_names,
               "auto trains on those that are there, and validates on the final one if it can"),
    CAIRN_MAX_DISPARITY_OPTION,
    CAIRN_STEREO_AUGMENT_OPTIONS((320, 720), false),
    CAIRN_FLOAT(cairn_listing_config, val_fraction, 0, 0, 0.99,
                "share of the training scenes held out; 0 validates on FlyingThings3D's TEST pairs"),
    CAIRN_VAL_PAIRS_OPTION(400),
    CAIRN_SKIP_UNPAIRED_OPTION,
    {0},
};

const cairn_dataset cairn_dataset_sceneflow = {
    .component = {.name = "sceneflow",
                  .summary = "SceneFlow: FlyingThings3D, Monkaa and Driving, rendered with dense disparity",
                  .options = options,
                  .config_size = sizeof(sceneflow_config),
                  .check = check},
    .task = &cairn_task_stereo,
    .open_sets = open_sceneflow,
    .train_shapes = cairn_stereo_train_shapes,
};
