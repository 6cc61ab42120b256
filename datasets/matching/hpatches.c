/* Sequences of photos, with a homography from the first to each of the others: HPatches and Oxford's affine set. */
#include "datasets/matching/geometry_files.h"
#include "datasets/pattern.h"
#include "formats/image.h"

#include <string.h>
#include <strings.h>

static const struct layout {
    const char *homography, *image; /* a star stands for the image's number */
} layouts[] = {{"H_1_*", "*"}, {"H1to*p", "img*"}};

typedef struct {
    cairn_arena *arena;
    const char *folder, *name; /* the name is "" for a root that is itself a sequence */
    cairn_names entries;
} sequence;

static bool find_image(const sequence *s, const char *stem, const char *needed_by, const char **path,
                       cairn_error *error) {
    *path = NULL;
    for (int i = 0; i < s->entries.count; i++) {
        const char *entry = s->entries.at[i];
        if (!cairn_is_image_name(entry) || strncasecmp(entry, stem, strlen(stem)) ||
            entry + strlen(stem) != strrchr(entry, '.'))
            continue;
        if (*path)
            return cairn_refuse(error, "%s could belong to %s or to %s\n  remove one of them", needed_by, *path, entry);
        *path = cairn_arena_printf(s->arena, "%s/%s", s->folder, entry);
    }
    return *path || cairn_refuse(error, "%s is unpaired: there is no %s.ppm, .png or .jpg beside it", needed_by, stem);
}

static bool add_pair(const sequence *s, const struct layout *layout, cairn_match file, cairn_file_pairs *pairs,
                     cairn_error *error) {
    if (file.key[strspn(file.key, "0123456789")]) /* such as a backup copy */
        return true;
    cairn_file_pair pair = {.geometry = CAIRN_WITH_HOMOGRAPHY};
    if (!find_image(s, cairn_pattern_fill(layout->image, "1", s->arena), file.path, &pair.files[0], error) ||
        !find_image(s, cairn_pattern_fill(layout->image, file.key, s->arena), file.path, &pair.files[1], error) ||
        !cairn_homography_read(file.path, &pair.homography, error))
        return false;
    pair.name =
        cairn_arena_printf(s->arena, "%s%s%s", s->name, *s->name ? "_" : "", cairn_file_pair_name(&pair, -1, s->arena));
    CAIRN_PUSH(s->arena, pairs, pair);
    return true;
}

/* Editors add .txt to a name that has no extension. Such a file counts unless the bare one is there too. */
static bool find_homographies(const sequence *s, const char *pattern, cairn_matches *files, cairn_error *error) {
    cairn_matches texts = {0};
    if (!cairn_pattern_find(s->folder, pattern, s->arena, files, error) ||
        !cairn_pattern_find(s->folder, cairn_arena_printf(s->arena, "%s.txt", pattern), s->arena, &texts, error))
        return false;
    for (int i = 0; i < texts.count; i++)
        if (!cairn_find_entry(s->folder, cairn_pattern_fill(pattern, texts.at[i].key, s->arena), s->arena))
            CAIRN_PUSH(s->arena, files, texts.at[i]);
    return true;
}

static bool add_sequence(sequence *s, cairn_file_pairs *pairs, cairn_error *error) {
    if (!cairn_list_folder(s->arena, s->folder, &s->entries, error))
        return false;
    for (const struct layout *layout = layouts; layout < layouts + CAIRN_COUNT(layouts); layout++) {
        cairn_matches files = {0};
        if (!find_homographies(s, layout->homography, &files, error))
            return false;
        for (int i = 0; i < files.count; i++)
            if (!add_pair(s, layout, files.at[i], pairs, error))
                return false;
    }
    return true;
}

static bool list_pairs(const cairn_dataset_request *request, cairn_arena *arena, cairn_file_pairs *pairs,
                       cairn_error *error) {
    const char *root = ((const cairn_file_pairs_config *)request->config)->root;
    sequence top = {arena, cairn_enter_folder(root, "hpatches-sequences-release", arena), "", {0}};
    if (!add_sequence(&top, pairs, error))
        return false;
    for (int i = 0; i < top.entries.count; i++) {
        sequence inner = {
            arena, cairn_arena_printf(arena, "%s/%s", top.folder, top.entries.at[i]), top.entries.at[i], {0}};
        if (cairn_is_folder(inner.folder) && !add_sequence(&inner, pairs, error))
            return false;
    }
    return pairs->count || cairn_refuse(error,
                                        "hpatches: found no homography in %s\n"
                                        "  set %s.root to the folder that holds\n"
                                        "    */1.ppm, */2.ppm, */H_1_2 and so on, or */img1.ppm, */img2.ppm, */H1to2p",
                                        root, request->key);
}

static cairn_source *open_sequences(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    const cairn_file_pairs_config *config = request->config;
    cairn_file_pairs pairs = {0};
    return list_pairs(request, arena, &pairs, error) ? cairn_file_pairs_open(pairs, request, config->root, arena, error)
                                                     : NULL;
}

static const cairn_option options[] = {
    CAIRN_STRING(cairn_file_pairs_config, root, NULL, "a sequence's folder, or a folder of those"),
    CAIRN_RESIZE_OPTION(cairn_file_pairs_config, (640)),
    CAIRN_FEATURE_OPTIONS(1024),
    {0},
};

const cairn_dataset cairn_dataset_hpatches = {
    .component = {.name = "hpatches",
                  .summary = "Photo sequences with homography files, as HPatches and Oxford's affine set have them",
                  .options = options,
                  .config_size = sizeof(cairn_file_pairs_config),
                  .check = cairn_features_check},
    .task = &cairn_task_matching,
    .open = open_sequences,
    .open_inputs = cairn_file_pairs_open_inputs,
    .train_shapes = cairn_features_shapes,
    .inherited = cairn_features_inherited,
};
