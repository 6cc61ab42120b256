/* Middlebury (Scharstein et al., 2014): the scenes of the evaluation's version 3, or those of 2014 at full size. */
#include "datasets/stereo/pairs.h"

#include <libgen.h>
#include <string.h>
#include <strings.h>

typedef enum { ANY_VERSION, EVALUATION, SCENES_2014 } version;
static const char *const version_names[] = {"auto", "MiddEval3", "2014", NULL};

typedef enum { ANY_SIZE, QUARTER, HALF, FULL } image_size;
static const char *const size_names[] = {"auto", "Q", "H", "F", NULL};
static const char *const size_words[] = {NULL, "quarter", "half", "full"};

typedef struct {
    cairn_stereo_config stereo;
    version version;
    image_size resolution;
} middlebury_config;

/* NULL if it is not there. */
static const char *folder_of_size(const char *base, image_size size, cairn_arena *arena) {
    const char *name = cairn_arena_printf(arena, "training%s", size_names[size]);
    return strcasecmp(basename(cairn_arena_printf(arena, "%s", base)), name) ? cairn_find_entry(base, name, arena)
                                                                             : base;
}

/* With ANY_SIZE, `size` becomes the smallest present. It stays so for a folder of scenes under another name. */
static const char *evaluation_folder(const char *root, image_size *size, cairn_arena *arena) {
    const char *base = cairn_enter_folder(root, "MiddEval3", arena);
    for (image_size tried = QUARTER; tried <= FULL; tried++) {
        const char *folder = *size == ANY_SIZE || *size == tried ? folder_of_size(base, tried, arena) : NULL;
        if (folder) {
            *size = tried;
            return folder;
        }
    }
    return *size == ANY_SIZE ? base : cairn_arena_printf(arena, "%s/training%s", base, size_names[*size]);
}

static bool has_evaluation(const char *root, cairn_arena *arena) {
    image_size size = ANY_SIZE;
    return cairn_pattern_occurs(evaluation_folder(root, &size, arena), "*/disp0GT.pfm");
}

static bool list_evaluation(cairn_listing *listing, cairn_error *error) {
    const middlebury_config *config = listing->request->config;
    const char *root = config->stereo.files.root;
    image_size size = config->resolution;
    cairn_subset scenes = {.title = "MiddEval3",
                           .folder = evaluation_folder(root, &size, listing->arena),
                           .patterns = {"*/im0.png", "*/im1.png", "*/disp0GT.pfm",
                                        config->stereo.mask == CAIRN_MASK_NONOCC ? "*/mask0nocc.png" : NULL},
                           .names = "*",
                           .expected = 15};
    if (size != ANY_SIZE)
        listing->protocol.mask =
            cairn_arena_printf(listing->arena, "%s, at %s size", listing->protocol.mask, size_words[size]);
    return cairn_listing_add(listing, &scenes, error);
}

static bool suits_2014(const cairn_listing *listing, const char *folder, cairn_error *error) {
    const middlebury_config *config = listing->request->config;
    const char *key = listing->request->key, *root = config->stereo.files.root;
    if (config->stereo.mask == CAIRN_MASK_NONOCC || config->resolution == QUARTER || config->resolution == HALF)
        return cairn_refuse(error,
                            "Middlebury's scenes of 2014 have full size and no occlusion masks\n"
                            "  set %s.resolution=auto and %s.mask=all",
                            key, key);
    return cairn_pattern_occurs(folder, "*/disp0.pfm") || !has_evaluation(root, listing->arena) ||
           cairn_refuse(error,
                        "%s holds MiddEval3, but not the scenes of 2014 (2014/*/disp0.pfm)\n"
                        "  to use what is there, set %s.version=MiddEval3",
                        root, key);
}

/* Training also takes the right views with another exposure and another lighting. */
static bool list_2014(cairn_listing *listing, const char *folder, cairn_error *error) {
    static const struct {
        const char *title, *right, *names;
    } views[] = {{"Middlebury 2014", "*/im1.png", "*"},
                 {"Middlebury 2014, other exposure", "*/im1E.png", "*_E"},
                 {"Middlebury 2014, other lighting", "*/im1L.png", "*_L"}};
    int count = listing->request->split == CAIRN_SPLIT_TRAIN ? CAIRN_COUNT(views) : 1;
    for (int i = 0; i < count; i++) {
        cairn_subset scenes = {.title = views[i].title,
                               .folder = folder,
                               .patterns = {"*/im0.png", views[i].right, "*/disp0.pfm"},
                               .names = views[i].names,
                               .expected = 46};
        if ((!i || cairn_pattern_occurs(folder, views[i].right)) && !cairn_listing_add(listing, &scenes, error))
            return false;
    }
    for (int i = 0; i < listing->samples.count; i++) { /* Piano-perfect and Piano-imperfect are one scene */
        const char **scene = &listing->samples.at[i].scene;
        *scene = cairn_arena_printf(listing->arena, "%.*s", (int)strcspn(*scene, "-"), *scene);
    }
    listing->protocol.mask = "all pixels with ground truth, at full size";
    return true;
}

static bool open_middlebury(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                            cairn_error *error) {
    const middlebury_config *config = request->config;
    const char *root = config->stereo.files.root, *folder_2014 = cairn_enter_folder(root, "2014", arena);
    cairn_listing listing = cairn_stereo_listing(request, "middlebury", "bad2", arena);
    listing.protocol.averaging = CAIRN_OVER_IMAGES;
    listing.sparse = true;
    listing.read = cairn_stereo_read_pfm_pair;
    bool of_2014 = config->version == ANY_VERSION
                       ? !has_evaluation(root, arena) && cairn_pattern_occurs(folder_2014, "*/disp0.pfm")
                       : config->version == SCENES_2014;
    bool listed = of_2014 ? suits_2014(&listing, folder_2014, error) && list_2014(&listing, folder_2014, error)
                          : list_evaluation(&listing, error);
    return listed && cairn_listing_open(&listing, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the folder MiddEval3 or 2014, or the one above it"),
    CAIRN_ENUM(middlebury_config, version, ANY_VERSION, version_names, "which scenes; auto: MiddEval3 if it is there"),
    CAIRN_ENUM(middlebury_config, resolution, ANY_SIZE, size_names,
               "quarter, half or full size; auto: the smallest present"),
    CAIRN_STEREO_MASK_OPTION(CAIRN_MASK_ALL),
    CAIRN_STEREO_OPTIONS((384, 1000), true, 0),
    {0},
};

const cairn_dataset cairn_dataset_middlebury =
    CAIRN_STEREO_DATASET("middlebury", "Middlebury MiddEval3 or 2014: indoor pairs with dense disparity", options,
                         middlebury_config, open_middlebury);
