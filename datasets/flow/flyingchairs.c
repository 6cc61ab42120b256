/* Flying Chairs (Dosovitskiy et al., 2015). Its split is a separate file, with a 1 (training) or a 2 (validation) for
 * each pair in the order of their numbers. */
#include "datasets/flow/pairs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SPLIT_FILE "FlyingChairs_train_val.txt"

enum { MAX_SPLIT_BYTES = 1 << 24 };

typedef struct {
    cairn_flow_config flow;
    const char *split_file;
} chairs_config;

static const char *find_split_file(const cairn_listing *listing, cairn_error *error) {
    const chairs_config *config = listing->request->config;
    const char *root = config->flow.files.root, *key = listing->request->key, *path = config->split_file;
    if (!path)
        path = cairn_find_entry(root, SPLIT_FILE, listing->arena);
    if (!path)
        path = cairn_find_entry(cairn_path_from(root, "..", listing->arena), SPLIT_FILE, listing->arena);
    if (!path)
        cairn_refuse(error,
                     "flyingchairs: there is no " SPLIT_FILE " in %s or above it\n"
                     "  it is a separate download; %s.split_file names it, and %s.val_fraction=0.03 does without it",
                     root, key, key);
    return path;
}

/* Gives the file's digits alone. */
static const char *read_marks(const char *path, cairn_arena *arena, cairn_error *error) {
    cairn_bytes text;
    if (!cairn_read_file(arena, path, MAX_SPLIT_BYTES, &text, error))
        return NULL;
    char *marks = cairn_arena_alloc(arena, text.size + 1), *next = marks;
    int line = 1;
    for (size_t at = strncmp(text.data, "\xEF\xBB\xBF", 3) ? 0 : 3; at < text.size; at++) {
        char letter = text.data[at];
        line += letter == '\n';
        if ((letter == '1' || letter == '2') && !isdigit((unsigned char)text.data[at + 1])) {
            *next++ = letter;
        } else if (!isspace((unsigned char)letter)) {
            cairn_refuse(error, "%s:%d: a line must hold 1, for training, or 2, for validation", path, line);
            return NULL;
        }
    }
    return marks;
}

static bool keep_split(cairn_listing *listing, cairn_error *error) {
    const char *path = find_split_file(listing, error), *marks = path ? read_marks(path, listing->arena, error) : NULL;
    if (!marks)
        return false;
    char wanted = listing->request->split == CAIRN_SPLIT_TRAIN ? '1' : '2';
    int kept = 0, count = (int)strlen(marks);
    for (int i = 0; i < listing->samples.count; i++) {
        const cairn_listed *pair = &listing->samples.at[i];
        long number = strtol(pair->name, NULL, 10);
        if (number < 1 || number > count)
            return cairn_refuse(error, "%s lists the pairs 1 to %d, and so not %s", path, count, pair->files[0]);
        if (marks[number - 1] == wanted)
            listing->samples.at[kept++] = *pair;
    }
    listing->samples.count = kept;
    return kept ||
           cairn_refuse(error,
                        "%s gives a %c to none of the pairs that are there\n  %s.val_fraction=0.03 does without it",
                        path, wanted, listing->request->key);
}

static bool open_chairs(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                        cairn_error *error) {
    const cairn_listing_config *config = request->config;
    cairn_listing listing = cairn_flow_listing(request, "flyingchairs", false, arena);
    listing.separate_splits = true;
    cairn_subset pairs = {.title = "Flying Chairs",
                          .folder = cairn_enter_folder(config->root, "FlyingChairs_release", arena),
                          .patterns = {"data/*_img1.ppm", "data/*_img2.ppm", "data/*_flow.flo"},
                          .names = "*",
                          .expected = 22872};
    return cairn_listing_add(&listing, &pairs, error) &&
           (config->val_fraction > 0 || !listing.samples.count || keep_split(&listing, error)) &&
           cairn_listing_open(&listing, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("FlyingChairs_release, or its data folder"),
    CAIRN_OPTIONAL_STRING(chairs_config, split_file, "null is " SPLIT_FILE " in the root or above it"),
    CAIRN_SPLIT_FLOW_OPTIONS((384, 512), (-0.1, 1.0), "the pairs that the split file marks", 0),
    {0},
};

const cairn_dataset cairn_dataset_flyingchairs = CAIRN_FLOW_DATASET(
    "flyingchairs", "Flying Chairs: rendered chairs that move over photos", options, chairs_config, open_chairs);
