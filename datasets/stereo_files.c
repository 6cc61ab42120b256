#include "datasets/stereo_files.h"

#include "datasets/stereo_crop.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    cairn_source source;
    cairn_stereo_files files; /* with the pairs of this split alone */
    bool training;
} files_source;

static const char *find_file(const char *path, cairn_arena *arena) {
    if (cairn_is_file(path))
        return path;
    char *upper = cairn_arena_printf(arena, "%s", path);
    for (char *letter = strrchr(upper, '.'); letter && *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return cairn_is_file(upper) ? upper : NULL;
}

bool cairn_stereo_files_add(cairn_stereo_files *files, cairn_stereo_pair pair, cairn_split split, cairn_arena *arena,
                            cairn_error *error) {
    cairn_stereo_pair found = {pair.name, find_file(pair.left, arena), find_file(pair.right, arena),
                               find_file(pair.disparity, arena)};
    const char *present = found.left ? found.left : found.right ? found.right : found.disparity;
    if (!present)
        return true;
    if (!found.left || !found.right || (!found.disparity && split != CAIRN_SPLIT_PREDICT))
        return cairn_refuse(error, "%s is unpaired: there is no %s\n  %s expects %s", present,
                            !found.left    ? pair.left
                            : !found.right ? pair.right
                                           : pair.disparity,
                            files->name, files->layout);
    CAIRN_PUSH(arena, &files->pairs, found);
    return true;
}

static bool read_truth(const cairn_stereo_files *files, const cairn_stereo_pair *pair, cairn_arena *arena,
                       cairn_fields *sample, cairn_error *error) {
    cairn_stereo images = cairn_stereo_view(sample);
    cairn_array disparity;
    if (!files->read_disparity(pair->disparity, arena, &disparity, error))
        return false;
    if (!cairn_shape_equal(disparity.shape, CAIRN_SHAPE(images.height, images.width)))
        return cairn_fail(error, "%s holds %s values, but %s has %dx%d pixels (height x width)", pair->disparity,
                          cairn_shape_text(disparity.shape).text, pair->left, images.height, images.width);
    disparity.name = "disparity";
    sample->at[sample->count++] = disparity;
    if (cairn_task_stereo.complete(sample, arena, error))
        return true;
    cairn_error_prefix(error, "%s: ", pair->disparity);
    return false;
}

static bool read_whole(const cairn_stereo_files *files, int64_t index, cairn_arena *arena, cairn_fields *sample,
                       cairn_error *error) {
    const cairn_stereo_pair *pair = &files->pairs.at[index];
    return cairn_stereo_read_images(pair->left, pair->right, arena, sample, error) &&
           (!pair->disparity || read_truth(files, pair, arena, sample, error));
}

static bool read_pair(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                      cairn_fields *sample, cairn_error *error) {
    const files_source *self = (const files_source *)source;
    if (!self->training)
        return read_whole(&self->files, index, arena, sample, error);
    const int *crop = self->files.crop.at;
    cairn_arena scratch = {0}; /* so that a sample waiting in the loader holds only its crop */
    cairn_fields whole = {0};
    bool ok = read_whole(&self->files, index, &scratch, &whole, error) &&
              cairn_stereo_crop(&whole, crop[0], crop[1], random, arena, sample, error);
    cairn_arena_free(&scratch);
    return ok;
}

static const char *pair_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    (void)arena;
    return ((const files_source *)source)->files.pairs.at[index].name;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const cairn_stereo_pair *)a)->name, ((const cairn_stereo_pair *)b)->name);
}

static int by_hash(const void *a, const void *b) {
    const char *first = ((const cairn_stereo_pair *)a)->name, *second = ((const cairn_stereo_pair *)b)->name;
    uint64_t x = cairn_hash(first, strlen(first)), y = cairn_hash(second, strlen(second));
    return (x > y) - (x < y);
}

/* The held-out pairs follow from their names and not from the seed, so that all runs validate on the same ones. */
static void keep_split(files_source *self, int held_out, cairn_arena *arena) {
    int count = self->files.pairs.count;
    cairn_stereo_pair *pairs = cairn_arena_copy(arena, self->files.pairs.at, (size_t)count * sizeof *pairs);
    if (held_out) {
        qsort(pairs, (size_t)count, sizeof *pairs, by_hash);
        pairs += self->training ? held_out : 0;
        count = self->training ? count - held_out : held_out;
    }
    qsort(pairs, (size_t)count, sizeof *pairs, by_name);
    self->files.pairs.at = pairs;
    self->source.count = self->files.pairs.count = count;
}

static const char *describe(const cairn_stereo_files *files, int held_out, bool training, cairn_arena *arena) {
    int count = files->pairs.count;
    const char *found =
        cairn_arena_printf(arena, "%s: %d pair%s in %s", files->name, count, count == 1 ? "" : "s", files->folder);
    if (held_out)
        return cairn_arena_printf(arena, "%s; %d for training, %d held out for validation", found, count - held_out,
                                  held_out);
    return training ? cairn_arena_printf(arena, "%s\nthe run validates on its training pairs; %s", found,
                                         "dataset.val_fraction=0.2 holds some out")
                    : found;
}

static bool can_split(const cairn_stereo_files *files, cairn_error *error) {
    if (!files->pairs.count)
        return cairn_refuse(error, "%s: %s %s\n  set dataset.root to the folder that holds %s", files->name,
                            cairn_is_folder(files->folder) ? "found no pairs in" : "there is no folder", files->folder,
                            files->layout);
    return files->val_fraction == 0 || files->pairs.count > 1 ||
           cairn_refuse(error, "%s has one pair, so dataset.val_fraction cannot hold any out; set it to 0",
                        files->folder);
}

cairn_source *cairn_stereo_files_open(const cairn_stereo_files *files, cairn_split split, cairn_arena *arena,
                                      cairn_error *error) {
    if (!can_split(files, error))
        return NULL;
    int count = files->pairs.count;
    int held_out = files->val_fraction > 0 ? (int)fmin(fmax(round(files->val_fraction * count), 1), count - 1) : 0;
    files_source *self = CAIRN_NEW(arena, files_source, 1);
    self->files = *files;
    self->training = split == CAIRN_SPLIT_TRAIN;
    self->source = (cairn_source){.notice = describe(files, held_out, self->training, arena),
                                  .averaging = files->averaging,
                                  .name = pair_name,
                                  .read = read_pair};
    keep_split(self, held_out, arena);
    for (int i = 0; i < count; i++) {
        const cairn_stereo_pair *pair = &files->pairs.at[i];
        CAIRN_PUSH(arena, &self->source.files, pair->left);
        CAIRN_PUSH(arena, &self->source.files, pair->right);
        if (pair->disparity)
            CAIRN_PUSH(arena, &self->source.files, pair->disparity);
    }
    return &self->source;
}
