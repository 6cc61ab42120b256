/* Any folder of photos, each paired with random warps of itself. */
#include "datasets/matching/file_pairs.h"
#include "datasets/matching/warped.h"
#include "formats/image.h"

#include <errno.h>
#include <fts.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    cairn_warped_config warped;
    const char *root;
    double val_fraction;
} homography_config;

typedef struct {
    cairn_warped_source warped;
    const char **photos; /* of the split */
} photo_source;

/* The largest part of the photo that has the crop's proportions, at a random place. */
static bool paint(const cairn_warped_source *source, int64_t picture, cairn_random random, const cairn_grey *into,
                  cairn_error *error) {
    cairn_arena scratch = {0};
    cairn_grey photo;
    bool ok = cairn_grey_read(((const photo_source *)source)->photos[picture], &scratch, &photo, error);
    if (ok) {
        double step = fmin((double)photo.width / into->width, (double)photo.height / into->height);
        cairn_grey_part part = {.width = step * into->width, .height = step * into->height};
        part.left = floor(cairn_random_uniform(&random, 0, photo.width - part.width));
        part.top = floor(cairn_random_uniform(&random, 0, photo.height - part.height));
        cairn_grey_resample(&photo, part, into);
    }
    cairn_arena_free(&scratch);
    return ok;
}

/* With those in its subfolders, but without hidden ones. */
static bool find_photos(const char *root, cairn_arena *arena, cairn_names *photos, cairn_error *error) {
    FTS *walk = fts_open((char *[]){(char *)root, NULL}, FTS_LOGICAL, NULL);
    if (!walk)
        return cairn_refuse(error, "cannot read %s: %s", root, strerror(errno));
    bool ok = true;
    for (FTSENT *entry; ok && (entry = fts_read(walk));) {
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            ok = cairn_refuse(error, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (entry->fts_info == FTS_F && cairn_is_image_name(entry->fts_name))
            CAIRN_PUSH(arena, photos, cairn_arena_printf(arena, "%s", entry->fts_path));
    }
    fts_close(walk);
    return ok;
}

static uint64_t name_hash(const char *path) {
    const char *name = strrchr(path, '/') + 1;
    return cairn_hash(name, strlen(name));
}

/* The first ones are held out. So those follow from their names, and not from the seed or the root. */
static int by_name_hash(const void *first, const void *second) {
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;
    uint64_t x = name_hash(a), y = name_hash(b);
    return x == y ? strcmp(a, b) : (x > y) - (x < y);
}

static bool list_photos(const cairn_dataset_request *request, cairn_arena *arena, cairn_names *photos,
                        cairn_error *error) {
    const homography_config *config = request->config;
    if (!cairn_is_folder(config->root))
        return cairn_refuse(error, "homography: there is no folder %s\n  set %s.root to a folder of photos",
                            config->root, request->key);
    if (!find_photos(config->root, arena, photos, error))
        return false;
    if (!photos->count)
        return cairn_refuse(error,
                            "homography: %s holds no .png, .jpg or .ppm file\n  set %s.root to a folder of photos",
                            config->root, request->key);
    qsort((void *)photos->at, (size_t)photos->count, sizeof *photos->at, by_name_hash);
    return photos->count > 1 || config->val_fraction == 0 ||
           cairn_refuse(error, "%s has one photo, so %s.val_fraction cannot hold any out; set it to 0", config->root,
                        request->key);
}

static const char *describe(const cairn_dataset_request *request, int count, int held_out, cairn_arena *arena) {
    const homography_config *config = request->config;
    const char *split = "";
    if (held_out)
        split = cairn_arena_printf(arena, "; %d held out for validation", held_out);
    else if (request->split == CAIRN_SPLIT_TRAIN && !request->not_validated)
        split = cairn_arena_printf(
            arena, "\nthe run validates on other warps of its training photos; %s.val_fraction=0.2 holds some out",
            request->key);
    return cairn_arena_printf(arena, "homography: %d photo%s in %s, with %s%s", count, count == 1 ? "" : "s",
                              config->root, cairn_features_text(&config->warped.front_end, arena), split);
}

static cairn_source *open_photos(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    const homography_config *config = request->config;
    cairn_names all = {0};
    if (!list_photos(request, arena, &all, error))
        return NULL;
    int held_out =
        config->val_fraction ? (int)fmin(fmax(round(config->val_fraction * all.count), 1), all.count - 1) : 0;
    bool takes_held_out = held_out && request->split != CAIRN_SPLIT_TRAIN;
    photo_source *self = CAIRN_NEW(arena, photo_source, 1);
    self->photos = takes_held_out ? all.at : all.at + held_out;
    self->warped = (cairn_warped_source){
        .features.source = {.notice = describe(request, all.count, held_out, arena), .files = all},
        .pictures = takes_held_out ? held_out : all.count - held_out,
        .origin = cairn_arena_printf(arena, "the %sphotos in %s", takes_held_out ? "held-out " : "", config->root),
        .paint = paint};
    return cairn_warped_open(&self->warped, request, arena, error);
}

static const cairn_option options[] = {
    CAIRN_STRING(homography_config, root, NULL, "a folder of photos, which may lie in subfolders"),
    CAIRN_FEATURE_OPTIONS(1024),
    CAIRN_WARPED_OPTIONS((480, 640), 0.35, 32),
    CAIRN_FLOAT(homography_config, val_fraction, 0, 0, 0.99,
                "share of the photos held out; 0 validates on other warps of the training photos"),
    {0},
};

const cairn_dataset cairn_dataset_homography = {
    .component = {.name = "homography",
                  .summary = "Any folder of photos, each paired with random perspective warps of itself",
                  .options = options,
                  .config_size = sizeof(homography_config),
                  .check = cairn_features_check},
    .task = &cairn_task_matching,
    .open = open_photos,
    .open_inputs = cairn_file_pairs_open_inputs,
    .train_shapes = cairn_features_shapes,
    .inherited = cairn_features_inherited,
};
