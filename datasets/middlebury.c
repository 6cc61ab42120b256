/* The Middlebury stereo evaluation, version 3 (Scharstein et al., 2014). */
#include "datasets/stereo_files.h"

#include "formats/pfm.h"

#include <libgen.h>
#include <string.h>

typedef enum { AUTO, QUARTER, HALF, FULL } image_size;
static const char *const size_names[] = {"auto", "Q", "H", "F", NULL};

typedef struct {
    const char *root;
    image_size resolution;
    cairn_ints crop;
    double val_fraction;
} middlebury_config;

static const char *scenes_folder(const middlebury_config *config, cairn_arena *arena) {
    const char *inner = cairn_arena_printf(arena, "%s/MiddEval3", config->root);
    const char *base = cairn_is_folder(inner) ? inner : config->root;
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

static cairn_source *open_middlebury(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    const middlebury_config *config = request->config;
    cairn_stereo_files files = {.name = "middlebury",
                                .layout = "MiddEval3/training{Q,H,F}/SCENE/{im0.png,im1.png,disp0GT.pfm}",
                                .averaging = CAIRN_OVER_IMAGES,
                                .read_disparity = cairn_pfm_read,
                                .folder = scenes_folder(config, arena),
                                .crop = config->crop,
                                .val_fraction = config->val_fraction};
    cairn_names scenes = {0};
    if (cairn_is_folder(files.folder) && !cairn_list_folder(arena, files.folder, &scenes, error))
        return NULL;
    for (int i = 0; i < scenes.count; i++) {
        const char *scene = cairn_arena_printf(arena, "%s/%s", files.folder, scenes.at[i]);
        cairn_stereo_pair pair = {.name = scenes.at[i],
                                  .left = cairn_arena_printf(arena, "%s/im0.png", scene),
                                  .right = cairn_arena_printf(arena, "%s/im1.png", scene),
                                  .disparity = cairn_arena_printf(arena, "%s/disp0GT.pfm", scene)};
        if (!cairn_stereo_files_add(&files, pair, request->split, arena, error))
            return NULL;
    }
    return cairn_stereo_files_open(&files, request->split, arena, error);
}

static cairn_fields train_shapes(const void *config) {
    const int *crop = ((const middlebury_config *)config)->crop.at;
    return cairn_stereo_shapes(crop[0], crop[1]);
}

static const cairn_option options[] = {
    CAIRN_STRING(middlebury_config, root, NULL, "the MiddEval3 folder, or the one above it"),
    CAIRN_ENUM(middlebury_config, resolution, AUTO, size_names,
               "quarter, half or full size; auto: the smallest present"),
    CAIRN_INTS(middlebury_config, crop, (384, 1000), 1, 8192, "height and width of a training sample"),
    CAIRN_VAL_FRACTION_OPTION(middlebury_config),
    {0},
};

const cairn_dataset cairn_dataset_middlebury = {
    .component = {.name = "middlebury",
                  .summary = "Middlebury stereo evaluation v3: indoor pairs with dense disparity",
                  .options = options,
                  .config_size = sizeof(middlebury_config)},
    .task = &cairn_task_stereo,
    .open = open_middlebury,
    .train_shapes = train_shapes,
};
