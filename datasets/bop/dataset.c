#include "datasets/bop/dataset.h"

#include "datasets/detection/instances.h"

static bool check_split(const cairn_bop_set *set, const char *folder, cairn_error *error) {
    cairn_names names;
    if (cairn_is_folder(folder))
        return true;
    if (!cairn_list_folder(set->arena, set->config->root, &names, error))
        return false;
    const char *others = "";
    for (int i = 0; i < names.count && i < CAIRN_MAX_ITEMS; i++)
        if (strncmp(names.at[i], "models", strlen("models")) &&
            cairn_is_folder(cairn_arena_printf(set->arena, "%s/%s", set->config->root, names.at[i])))
            others = cairn_arena_printf(set->arena, "%s %s", others, names.at[i]);
    return cairn_fail(error, "%s has no split named %s\n  set %s.%s_split to one of its folders:%s", set->config->root,
                      set->split, set->request->key, set->request->split == CAIRN_SPLIT_TRAIN ? "train" : "val",
                      *others ? others : " there is none");
}

static bool check_objects(const cairn_bop_set *set, cairn_error *error) {
    for (const cairn_bop_image *image = set->images.at; image < set->images.at + set->images.count; image++)
        for (int i = 0; i < image->instances.count; i++)
            if (!cairn_catalogue_find(&set->catalogue, image->instances.at[i].object))
                return cairn_fail(error, "%s/scene_gt.json, image %d: object %d is not in %s/models_info.json",
                                  image->folder, image->id, image->instances.at[i].object, set->models);
    return true;
}

static cairn_source *open_bop(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    const cairn_bop_config *config = request->config;
    bool training = request->split == CAIRN_SPLIT_TRAIN;
    cairn_bop_set *set = CAIRN_NEW(arena, cairn_bop_set, 1);
    *set = (cairn_bop_set){request, config, arena, .split = training ? config->train_split : config->val_split};
    const char *folder = cairn_arena_printf(arena, "%s/%s", config->root, set->split);
    set->models = cairn_arena_printf(arena, "%s/%s", config->root, config->models);
    bool detects = request->task == &cairn_task_detection;
    bool truth =
        request->split != CAIRN_SPLIT_PREDICT || !(detects || config->estimates || cairn_chain_detects(request->chain));
    if (!check_split(set, folder, error) ||
        !cairn_bop_read_objects(set->models, config->symmetry_steps, arena, &set->catalogue.objects, error) ||
        !cairn_bop_read_split(folder, truth, arena, &set->images, error) || !check_objects(set, error))
        return NULL;
    if (detects)
        return cairn_bop_open_detection(set, error);
    if (!cairn_catalogue_load(&set->catalogue, set->models, 0.001, config->texture_size, arena, error))
        return NULL;
    return training ? cairn_bop_open_training(set, error) : cairn_bop_open_targets(set, error);
}

static const cairn_option options[] = {
    CAIRN_STRING(cairn_bop_config, root, NULL, "one data set's folder, such as lmo, with models/ and the splits"),
    CAIRN_STRING(cairn_bop_config, train_split, "train_pbr", "the folder of the scenes to train on"),
    CAIRN_STRING(cairn_bop_config, val_split, "test", "the folder of the scenes to validate and predict on"),
    CAIRN_STRING(cairn_bop_config, models, "models", "the folder of the meshes to render; T-LESS has models_cad"),
    CAIRN_INTS(cairn_bop_config, crop, (480, 640), 16, 8192, "height and width that training photos are brought to"),
    CAIRN_BOOL(cairn_bop_config, augment, true, "blur training photos, and change their colours and backgrounds"),
    CAIRN_OPTIONAL_STRING(cairn_bop_config, backgrounds, "a folder of pictures to put behind the objects"),
    CAIRN_INT(cairn_bop_config, texture_size, CAIRN_TEXTURE_SIDE, 1, 8192, "the side that textures are resized to"),
    CAIRN_INT(cairn_bop_config, symmetry_steps, 64, 2, 1024, "turns that stand for a continuous symmetry in the loss"),
    CAIRN_OPTIONAL_STRING(cairn_bop_config, estimates,
                          "a CSV file of boxes or poses to start from, in place of true boxes"),
    CAIRN_INT(cairn_bop_config, val_images, 0, 0, 1e9, "most images to validate on; 0 is no limit"),
    CAIRN_FLOAT(cairn_bop_config, vsd_delta, 0.015, 0, 1,
                "metres that VSD sees behind the measured depth; ITODD has 0.005"),
    CAIRN_MAX_INSTANCES_OPTION(cairn_bop_config, 32),
    {0},
};

const cairn_dataset cairn_dataset_bop = {
    .component = {.name = "bop",
                  .summary = "Objects' poses, meshes and masks in the BOP format: LM-O, T-LESS, YCB-Video and others",
                  .options = options,
                  .config_size = sizeof(cairn_bop_config)},
    .task = &cairn_task_pose,
    .second_task = &cairn_task_detection,
    .open = open_bop,
    .open_inputs = cairn_pose_open_photos,
};
