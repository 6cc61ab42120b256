/* The INPUT arguments of `run predict`: LEFT RIGHT, as two files or two folders, any number of times. */
#include "tasks/stereo/parts.h"

#include "tasks/pairs.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A file, and what it is matched and sorted by. */
typedef struct {
    const char *key, *path;
} entry;

typedef CAIRN_LIST(entry) entry_list;

static int by_key(const void *a, const void *b) {
    return strcasecmp(((const entry *)a)->key, ((const entry *)b)->key);
}

static void drop_word(char *text, const char *word) {
    for (char *found; (found = strcasestr(text, word));)
        memmove(found, found + strlen(word), strlen(found + strlen(word)) + 1);
}

const char *cairn_stereo_pair_key(const char *path, cairn_arena *arena) {
    static const char *const words[] = {"left", "right", "disparity", "disp"}, separators[] = "_-. ";
    char *key = cairn_path_stem(arena, path);
    for (int i = 0; i < CAIRN_COUNT(words); i++)
        drop_word(key, words[i]);
    for (size_t length = strlen(key); length && strchr(separators, key[length - 1]);)
        key[--length] = '\0';
    return key + strspn(key, separators);
}

static bool list_view(const char *folder, cairn_arena *arena, entry_list *images, cairn_error *error) {
    cairn_names paths;
    if (!cairn_list_images(folder, arena, &paths, error))
        return false;
    *images = (entry_list){.at = CAIRN_NEW(arena, entry, paths.count), .count = paths.count};
    for (int i = 0; i < paths.count; i++)
        images->at[i] = (entry){cairn_stereo_pair_key(paths.at[i], arena), paths.at[i]};
    qsort(images->at, (size_t)images->count, sizeof *images->at, by_key);
    for (int i = 1; i < images->count; i++)
        if (!by_key(&images->at[i - 1], &images->at[i]))
            return cairn_refuse(error, "%s and %s would have the same partner\n  keep one view's images in each folder",
                                images->at[i - 1].path, images->at[i].path);
    return true;
}

static bool add_folders(cairn_pairs *pairs, const char *left, const char *right, cairn_arena *arena,
                        cairn_error *error) {
    entry_list lefts, rights;
    if (!list_view(left, arena, &lefts, error) || !list_view(right, arena, &rights, error))
        return false;
    for (int i = 0; i < lefts.count || i < rights.count; i++) {
        int order = i == lefts.count ? 1 : i == rights.count ? -1 : by_key(&lefts.at[i], &rights.at[i]);
        if (order)
            return cairn_refuse(error,
                                "%s has no partner in %s\n"
                                "  a pair has one name, apart from its extensions and the words left and right",
                                order < 0 ? lefts.at[i].path : rights.at[i].path, order < 0 ? right : left);
        if (!cairn_pairs_add(pairs, lefts.at[i].path, rights.at[i].path, arena, error))
            return false;
    }
    return true;
}

static bool add_inputs(cairn_pairs *pairs, const char *left, const char *right, cairn_arena *arena,
                       cairn_error *error) {
    if (cairn_is_folder(left) != cairn_is_folder(right))
        return cairn_refuse(error, "%s and %s must be two files or two folders", left, right);
    return cairn_is_folder(left) ? add_folders(pairs, left, right, arena, error)
                                 : cairn_pairs_add(pairs, left, right, arena, error);
}

cairn_source *cairn_stereo_open_inputs(const void *options, cairn_names paths, cairn_arena *arena, cairn_error *error) {
    (void)options;
    if (paths.count % 2) {
        cairn_refuse(error,
                     "stereo takes its inputs in pairs, but got %d, starting with %s\n"
                     "  give LEFT RIGHT: two images, or two folders of images with matching names",
                     paths.count, paths.at[0]);
        return NULL;
    }
    cairn_pairs pairs = {0};
    bool ok = cairn_check_inputs_exist(paths, error);
    for (int i = 0; ok && i < paths.count; i += 2)
        ok = add_inputs(&pairs, paths.at[i], paths.at[i + 1], arena, error);
    return ok ? cairn_pairs_open(pairs, "stereo pair", cairn_stereo_read_images, arena) : NULL;
}
