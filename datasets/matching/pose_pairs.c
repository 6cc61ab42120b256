/* A list of image pairs with their cameras, as SuperGlue's ScanNet and YFCC tests have. */
#include "datasets/matching/geometry_files.h"

enum { MAX_LIST_BYTES = 1 << 28 };

typedef struct {
    cairn_file_pairs_config files;
    const char *path;
} pose_config;

static bool locate(const cairn_dataset_request *request, cairn_file_pair *pair, cairn_arena *arena,
                   cairn_error *error) {
    const pose_config *config = request->config;
    for (int i = 0; i < 2; i++) {
        const char *name = pair->files[i];
        pair->files[i] = name[0] == '/' ? name : cairn_arena_printf(arena, "%s/%s", config->files.root, name);
        if (!cairn_is_file(pair->files[i]))
            return cairn_refuse(
                error, "%s names %s, but there is no file %s\n  set %s.root to the folder that its names start from",
                config->path, name, pair->files[i], request->key);
    }
    return true;
}

static cairn_source *open_list(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    const pose_config *config = request->config;
    if (request->split == CAIRN_SPLIT_TRAIN && !request->survey) { /* a survey only looks */
        cairn_error_set(
            error, CAIRN_REFUSED,
            "pose_pairs has no true matches to train on\n  score a run with `run eval RUN dataset=pose_pairs`");
        return NULL;
    }
    cairn_bytes text;
    cairn_file_pairs pairs;
    if (!cairn_read_file(arena, config->path, MAX_LIST_BYTES, &text, error) ||
        !cairn_pair_list_parse(config->path, text, arena, &pairs, error))
        return NULL;
    for (int i = 0; i < pairs.count; i++) {
        if (!locate(request, &pairs.at[i], arena, error))
            return NULL;
        pairs.at[i].name = cairn_file_pair_name(&pairs.at[i], i, arena);
    }
    cairn_source *source = cairn_file_pairs_open(pairs, request, config->path, arena, error);
    if (source)
        CAIRN_PUSH(arena, &source->files, config->path);
    return source;
}

static const cairn_option options[] = {
    CAIRN_STRING(cairn_file_pairs_config, root, NULL, "the folder that the list's names start from"),
    CAIRN_STRING(pose_config, path, NULL, "a text file with 38 words for each pair: names, turns, intrinsics and pose"),
    CAIRN_RESIZE_OPTION(cairn_file_pairs_config, (480, 640)),
    CAIRN_FEATURE_OPTIONS(1024),
    {0},
};

const cairn_dataset cairn_dataset_pose_pairs = {
    .component = {.name = "pose_pairs",
                  .summary = "Image pairs with intrinsics and relative pose, from a list, to evaluate matching on",
                  .options = options,
                  .config_size = sizeof(pose_config),
                  .check = cairn_features_check},
    .task = &cairn_task_matching,
    .open = open_list,
    .open_inputs = cairn_file_pairs_open_inputs,
    .train_shapes = cairn_features_shapes,
    .inherited = cairn_features_inherited,
};
