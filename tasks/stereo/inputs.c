/* The INPUT arguments of `run predict`: LEFT RIGHT, as two files or two folders, any number of times. */
#include "tasks/stereo/parts.h"

#include "core/files.h"
#include "formats/image.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *name, *left, *right;
} pair;

typedef struct {
    cairn_source source;
    CAIRN_LIST(pair) pairs;
} input_source;

/* A file, and what it is matched and sorted by. */
typedef struct {
    const char *key, *path;
} entry;

typedef CAIRN_LIST(entry) entry_list;

static int by_key(const void *a, const void *b) {
    return strcasecmp(((const entry *)a)->key, ((const entry *)b)->key);
}

/* Sorts the entries, and returns the first of two with one key, or NULL. */
static const entry *sort_and_find_twin(entry *entries, int count) {
    qsort(entries, (size_t)count, sizeof *entries, by_key);
    for (int i = 1; i < count; i++)
        if (!by_key(&entries[i - 1], &entries[i]))
            return &entries[i - 1];
    return NULL;
}

static char *folder_of(const char *path, cairn_arena *arena) {
    return dirname(cairn_arena_printf(arena, "%s", path));
}

/* Scenes reuse their files' names, so an output's name starts at the scene's folder: "Teddy_" for two views in one
 * folder, "scene_left_" for views in two. */
static const char *name_prefix(const char *left_folder, const char *right_folder, cairn_arena *arena,
                               cairn_error *error) {
    char left[PATH_MAX], right[PATH_MAX];
    if (!realpath(left_folder, left) || !realpath(right_folder, right)) {
        cairn_refuse(error, "cannot resolve %s or %s: %s", left_folder, right_folder, strerror(errno));
        return NULL;
    }
    char *start = strrchr(left, '/');
    if (strcmp(left, right) && start > left) {
        *start = '_';
        start = strrchr(left, '/');
    }
    return cairn_arena_printf(arena, "%s_", start + strspn(start, "/.")); /* a dot in front would hide the outputs */
}

static void add_pair(input_source *self, const char *prefix, const char *left, const char *right, cairn_arena *arena) {
    CAIRN_PUSH(arena, &self->pairs,
               (pair){cairn_arena_printf(arena, "%s%s", prefix, cairn_path_stem(arena, left)), left, right});
}

static void drop_word(char *text, const char *word) {
    for (char *found; (found = strcasestr(text, word));)
        memmove(found, found + strlen(word), strlen(found + strlen(word)) + 1);
}

static bool list_images(const char *folder, cairn_arena *arena, entry_list *images, cairn_error *error) {
    cairn_names names;
    if (!cairn_list_folder(arena, folder, &names, error))
        return false;
    for (int i = 0; i < names.count; i++) {
        if (!cairn_is_image_name(names.at[i]))
            continue;
        char *key = cairn_path_stem(arena, names.at[i]);
        drop_word(key, "left");
        drop_word(key, "right");
        CAIRN_PUSH(arena, images, (entry){key, cairn_arena_printf(arena, "%s/%s", folder, names.at[i])});
    }
    if (!images->count)
        return cairn_refuse(error, "%s holds no .png, .jpg or .jpeg file", folder);
    const entry *twin = sort_and_find_twin(images->at, images->count);
    return !twin ||
           cairn_refuse(error, "%s and %s would have the same partner\n  keep one view's images in each folder",
                        twin[0].path, twin[1].path);
}

static bool add_folders(input_source *self, const char *left, const char *right, cairn_arena *arena,
                        cairn_error *error) {
    entry_list lefts = {0}, rights = {0};
    const char *prefix = name_prefix(left, right, arena, error);
    if (!prefix || !list_images(left, arena, &lefts, error) || !list_images(right, arena, &rights, error))
        return false;
    for (int i = 0; i < lefts.count || i < rights.count; i++) {
        int order = i == lefts.count ? 1 : i == rights.count ? -1 : by_key(&lefts.at[i], &rights.at[i]);
        if (order)
            return cairn_refuse(error,
                                "%s has no partner in %s\n"
                                "  a pair has one name, apart from its extensions and the words left and right",
                                order < 0 ? lefts.at[i].path : rights.at[i].path, order < 0 ? right : left);
        add_pair(self, prefix, lefts.at[i].path, rights.at[i].path, arena);
    }
    return true;
}

static bool exists(const char *path, cairn_error *error) {
    return cairn_is_file(path) || cairn_is_folder(path) || cairn_refuse(error, "there is no file or folder %s", path);
}

static bool add_inputs(input_source *self, const char *left, const char *right, cairn_arena *arena,
                       cairn_error *error) {
    if (!exists(left, error) || !exists(right, error))
        return false;
    if (cairn_is_folder(left) != cairn_is_folder(right))
        return cairn_refuse(error, "%s and %s must be two files or two folders", left, right);
    if (cairn_is_folder(left))
        return add_folders(self, left, right, arena, error);
    const char *prefix = name_prefix(folder_of(left, arena), folder_of(right, arena), arena, error);
    if (prefix)
        add_pair(self, prefix, cairn_arena_printf(arena, "%s", left), cairn_arena_printf(arena, "%s", right), arena);
    return prefix;
}

/* If two names are still the same, every name gets its pair's number in front. */
static void make_names_unique(input_source *self, cairn_arena *arena) {
    entry *names = CAIRN_NEW(arena, entry, self->pairs.count);
    for (int i = 0; i < self->pairs.count; i++)
        names[i].key = self->pairs.at[i].name;
    if (sort_and_find_twin(names, self->pairs.count))
        for (int i = 0; i < self->pairs.count; i++)
            self->pairs.at[i].name = cairn_arena_printf(arena, "%06d_%s", i, self->pairs.at[i].name);
}

static const char *pair_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    (void)arena;
    return ((const input_source *)source)->pairs.at[index].name;
}

static bool read_pair(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                      cairn_fields *sample, cairn_error *error) {
    (void)random;
    const pair *files = &((const input_source *)source)->pairs.at[index];
    return cairn_stereo_read_images(files->left, files->right, arena, sample, error);
}

cairn_source *cairn_stereo_open_inputs(int count, const char *const *paths, cairn_arena *arena, cairn_error *error) {
    if (count < 2 || count % 2) {
        cairn_refuse(error,
                     "stereo takes its inputs in pairs, but got %d, starting with %s\n"
                     "  give LEFT RIGHT: two images, or two folders of images with matching names",
                     count, count ? paths[0] : "nothing");
        return NULL;
    }
    input_source *self = CAIRN_NEW(arena, input_source, 1);
    for (int i = 0; i < count; i += 2)
        if (!add_inputs(self, paths[i], paths[i + 1], arena, error))
            return NULL;
    make_names_unique(self, arena);
    int pairs = self->pairs.count;
    self->source = (cairn_source){.count = pairs,
                                  .notice = cairn_arena_printf(arena, "%d stereo pair%s", pairs, pairs == 1 ? "" : "s"),
                                  .name = pair_name,
                                  .read = read_pair};
    for (int i = 0; i < pairs; i++) {
        CAIRN_PUSH(arena, &self->source.files, self->pairs.at[i].left);
        CAIRN_PUSH(arena, &self->source.files, self->pairs.at[i].right);
    }
    return &self->source;
}
