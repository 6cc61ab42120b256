/* A user's own pairs: in three folders, or wherever a CSV file says. */
#include "datasets/manifest.h"
#include "datasets/stereo/pairs.h"
#include "formats/image.h"

typedef struct {
    cairn_stereo_config stereo;
    double scale;
    bool sparse;
    const char *left, *right, *disparity;
} own_config;

static bool read_pair(const void *untyped, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                      cairn_error *error) {
    const own_config *config = untyped;
    const char *truth = files[CAIRN_TRUTH_FILE];
    cairn_array disparity;
    return (!truth || cairn_scaled_disparity(truth, config->scale, arena, &disparity, error)) &&
           cairn_dense_assemble(&cairn_task_stereo, files, truth ? &disparity : NULL, 0, arena, sample, error);
}

static cairn_listing own_listing(const cairn_dataset_request *request, const char *label, cairn_arena *arena) {
    cairn_listing listing = cairn_stereo_listing(request, label, NULL, arena);
    listing.sparse = ((const own_config *)request->config)->sparse;
    listing.read = read_pair;
    return listing;
}

static bool is_map_name(const char *name) {
    return cairn_has_suffix(name, ".pfm") || cairn_has_suffix(name, ".npy") || cairn_has_suffix(name, ".png");
}

static bool list_files(const char *folder, bool (*belongs)(const char *name), cairn_arena *arena, cairn_matches *files,
                       cairn_error *error) {
    cairn_names names = {0};
    if (cairn_is_folder(folder) && !cairn_list_folder(arena, folder, &names, error))
        return false;
    for (int i = 0; i < names.count; i++)
        if (belongs(names.at[i]))
            CAIRN_PUSH(
                arena, files,
                (cairn_match){cairn_path_from(folder, names.at[i], arena), cairn_stereo_pair_key(names.at[i], arena)});
    return true;
}

static bool open_folders(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                         cairn_error *error) {
    const own_config *config = request->config;
    const char *root = config->stereo.files.root, *folders[] = {config->left, config->right, config->disparity};
    cairn_subset subset = {.title = "the folders", .folder = root, .names = "*"};
    cairn_matches files[CAIRN_COUNT(folders)] = {0};
    for (int i = 0; i < CAIRN_COUNT(folders); i++) {
        bool truth = i == CAIRN_TRUTH_FILE;
        const char *found = *folders[i] == '/' ? folders[i] : cairn_find_entry(root, folders[i], arena);
        subset.patterns[i] =
            cairn_arena_printf(arena, "%s/*.%s", folders[i], truth ? "{pfm,npy,png}" : "{png,jpg,ppm}");
        if (found && !list_files(found, truth ? is_map_name : cairn_is_image_name, arena, &files[i], error))
            return false;
    }
    cairn_listing listing = own_listing(request, "stereo_folder", arena);
    if (!cairn_listing_pair(&listing, &subset, files, error))
        return false;
    for (int i = 0; i < listing.samples.count; i++)
        listing.samples.at[i].name = cairn_path_stem(arena, listing.samples.at[i].files[0]);
    return cairn_listing_open(&listing, sets, error);
}

static bool open_csv(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                     cairn_error *error) {
    cairn_listing listing = own_listing(request, "csv", arena);
    return cairn_manifest_list(&listing, (const char *const[]){"left", "right", "disparity", NULL}, error) &&
           cairn_listing_open(&listing, sets, error);
}

#define OWN_OPTIONS                                                                                                    \
    CAIRN_FLOAT(own_config, scale, 0, 0, 1e9,                                                                          \
                "the stored value of one pixel of disparity; 0 is 256 in a 16-bit PNG, and 1 in PFM and NPY"),         \
        CAIRN_BOOL(own_config, sparse, true, "in scaling, move each known disparity; false interpolates them"),        \
        CAIRN_STEREO_OPTIONS((320, 720), true, 0)

static const cairn_option folder_options[] = {
    CAIRN_ROOT_OPTION("the folder that holds the three below"),
    CAIRN_STRING(own_config, left, "left", "the folder of the left images, from the root"),
    CAIRN_STRING(own_config, right, "right", "the folder of the right images"),
    CAIRN_STRING(own_config, disparity, "disparity", "the folder of the left view's disparity, as PFM, NPY or PNG"),
    OWN_OPTIONS,
    {0},
};

static const cairn_option csv_options[] = {
    CAIRN_STRING(cairn_listing_config, path, NULL,
                 "a CSV file with the columns left, right, disparity and, optionally, split"),
    OWN_OPTIONS,
    {0},
};

const cairn_dataset cairn_dataset_stereo_folder = CAIRN_STEREO_DATASET(
    "stereo_folder", "Your own stereo pairs, in folders of left images, right images and disparity", folder_options,
    own_config, open_folders);

const cairn_dataset cairn_dataset_csv =
    CAIRN_STEREO_DATASET("csv", "Your own stereo pairs, listed in a CSV file", csv_options, own_config, open_csv);
