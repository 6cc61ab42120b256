/* The Middlebury stereo evaluation, version 3 (Scharstein et al., 2014). */
#include "datasets/stereo_files.h"

#include "formats/pfm.h"

#include <libgen.h>
#include <string.h>

typedef enum { AUTO, QUARTER, HALF, FULL } image_size;
static const char *const size_names[] = {"auto", "Q", "H", "F", NULL};

typedef struct {
    cairn_stereo_config stereo;
    image_size resolution;
} middlebury_config;

static const char *scenes_folder(const middlebury_config *config, cairn_arena *arena) {
    const char *base = cairn_enter_folder(config->stereo.files.root, "MiddEval3", arena);
    if (config->resolution != AUTO) {
        const char *name = cairn_arena_printf(arena, "training%s", size_names[config->resolution]);
        bool is_root = !strcmp(basename(cairn_arena_printf(arena, "%s", base)), name);
        return is_root ? base : cairn_arena_printf(arena, "%s/%s", base, name);
    }
    for (image_size size = QUARTER; size <= FULL; size++) {
        const char *folder = cairn_arena_printf(arena, "%s/training%s", base, size_names[size]);
        if (cairn_is_folder(folder))
            return folder;
    }
    return base;
}

static bool read_pair(const void *config, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                      cairn_error *error) {
    (void)config;
    return cairn_stereo_read_pair(files, cairn_pfm_read, arena, sample, error);
}

static bool open_middlebury(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                            cairn_error *error) {
    cairn_listing listing = cairn_stereo_listing(request, "middlebury", arena);
    listing.protocol =
        (cairn_protocol){.averaging = CAIRN_OVER_IMAGES, .mask = "all pixels with ground truth", .headline = "bad2"};
    listing.read = read_pair;
    cairn_subset training = {.title = "MiddEval3",
                             .folder = scenes_folder(request->config, arena),
                             .patterns = {"*/im0.png", "*/im1.png", "*/disp0GT.pfm"},
                             .names = "*",
                             .expected = 15};
    return cairn_listing_add(&listing, &training, error) && cairn_listing_open(&listing, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the MiddEval3 folder, or the one above it"),
    CAIRN_ENUM(middlebury_config, resolution, AUTO, size_names,
               "quarter, half or full size; auto: the smallest present"),
    CAIRN_STEREO_CROP_OPTION(384, 1000),
    CAIRN_VAL_FRACTION_OPTION,
    CAIRN_SKIP_UNPAIRED_OPTION,
    {0},
};

const cairn_dataset cairn_dataset_middlebury = {
    .component = {.name = "middlebury",
                  .summary = "Middlebury stereo evaluation v3: indoor pairs with dense disparity",
                  .options = options,
                  .config_size = sizeof(middlebury_config)},
    .task = &cairn_task_stereo,
    .open_sets = open_middlebury,
    .train_shapes = cairn_stereo_train_shapes,
};
