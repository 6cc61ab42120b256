/* From a subset's files to its samples. listing_source.c has the rest. */
#include "datasets/listing.h"

#include <ctype.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int count_patterns(const cairn_subset *subset) {
    int count = 0;
    while (count < CAIRN_MAX_SAMPLE_FILES && subset->patterns[count])
        count++;
    return count;
}

static int by_key(const void *a, const void *b) {
    return strcasecmp(((const cairn_match *)a)->key, ((const cairn_match *)b)->key);
}

static bool sort_by_key(cairn_matches *files, cairn_error *error) {
    if (files->count)
        qsort(files->at, (size_t)files->count, sizeof *files->at, by_key);
    for (int i = 1; i < files->count; i++)
        if (!by_key(&files->at[i - 1], &files->at[i]))
            return cairn_refuse(error, "%s and %s could both be the same file of one pair\n  rename or remove one",
                                files->at[i - 1].path, files->at[i].path);
    return true;
}

static const char *find_file(const cairn_matches *files, const char *key) {
    const cairn_match *found =
        files->count ? bsearch(&(cairn_match){.key = key}, files->at, (size_t)files->count, sizeof *files->at, by_key)
                     : NULL;
    return found ? found->path : NULL;
}

/* The digits that a key ends in. */
static const char *frame_number(const char *key) {
    const char *number = key + strlen(key);
    while (number > key && isdigit((unsigned char)number[-1]))
        number--;
    return number;
}

/* The key of the frame `distance` further on, with as many digits. */
static const char *other_frame(const char *key, int distance, cairn_arena *arena) {
    const char *number = frame_number(key);
    long frame = strtol(number, NULL, 10);
    return cairn_arena_printf(arena, "%.*s%0*ld", (int)(number - key), key, (int)strlen(number),
                              (long)((unsigned long)frame + (unsigned long)distance));
}

/* The keys of all files, so that a file missing from any one folder is noticed. A second frame starts no sample. */
static cairn_matches all_keys(const cairn_subset *subset, const cairn_matches *files, cairn_arena *arena) {
    cairn_matches keys = {0};
    for (int part = 0; part < count_patterns(subset); part++)
        for (int i = 0; i < files[part].count && !(part == 1 && subset->second_frame); i++) {
            bool known = false;
            for (int earlier = 0; earlier < part && !known; earlier++)
                known = find_file(&files[earlier], files[part].at[i].key);
            if (!known)
                CAIRN_PUSH(arena, &keys, files[part].at[i]);
        }
    if (keys.count)
        qsort(keys.at, (size_t)keys.count, sizeof *keys.at, by_key);
    return keys;
}

static void add_sample(cairn_listing *listing, const cairn_subset *subset, const cairn_matches *files,
                       cairn_match known) {
    cairn_arena *arena = listing->arena;
    cairn_listed sample = {.label = subset->label ? subset->label : listing->label};
    int parts = count_patterns(subset), missing = parts;
    const char *second_key = subset->second_frame ? other_frame(known.key, subset->second_frame, arena) : known.key;
    for (int part = parts - 1; part >= 0; part--) {
        sample.files[part] = find_file(&files[part], part == 1 ? second_key : known.key);
        missing = sample.files[part] ? missing : part;
    }
    bool may_be_last = subset->second_frame && !(subset->bare_last_frame && sample.files[listing->inputs]);
    if (missing == 1 && may_be_last)
        return;
    bool predicting = listing->request->split == CAIRN_SPLIT_PREDICT;
    if (!predicting && subset->partly_labelled && !sample.files[listing->inputs])
        return;
    if (missing < (predicting ? listing->inputs : parts)) {
        const char *absent =
            cairn_pattern_fill(subset->patterns[missing], missing == 1 ? second_key : known.key, arena);
        CAIRN_PUSH(arena, &listing->survey.unpaired,
                   (cairn_unpaired){known.path, cairn_path_from(subset->folder, absent, arena)});
        return;
    }
    sample.name = cairn_pattern_fill(subset->names, known.key, arena);
    sample.scene = subset->sequences
                       ? cairn_arena_printf(arena, "%.*s", (int)(frame_number(known.key) - known.key), known.key)
                       : known.key;
    CAIRN_PUSH(arena, &listing->samples, sample);
}

static cairn_subset_finding new_finding(const cairn_subset *subset, cairn_arena *arena) {
    cairn_subset_finding finding = {.title = subset->title, .folder = subset->folder, .expected = subset->expected};
    for (int part = 0; part < count_patterns(subset); part++)
        if (!(part == 1 && subset->second_frame))
            CAIRN_PUSH(arena, &finding.patterns, subset->patterns[part]);
    return finding;
}

bool cairn_listing_pair(cairn_listing *listing, const cairn_subset *subset, cairn_matches *files, cairn_error *error) {
    for (int part = 0; part < count_patterns(subset); part++)
        if (!sort_by_key(&files[part], error))
            return false;
    int before = listing->samples.count;
    bool has_inputs = false; /* without any, the subset is empty: its truth may be another's too */
    for (int part = 0; part < listing->inputs; part++)
        has_inputs |= files[part].count > 0;
    cairn_matches keys = has_inputs ? all_keys(subset, files, listing->arena) : (cairn_matches){0};
    for (int i = 0; i < keys.count; i++)
        add_sample(listing, subset, files, keys.at[i]);
    cairn_subset_finding finding = new_finding(subset, listing->arena);
    finding.found = listing->samples.count - before;
    CAIRN_PUSH(listing->arena, &listing->survey.subsets, finding);
    return true;
}

/* The pattern without its first part, if the folder is that part itself. */
static const char *from_within(const char *folder, const char *pattern, cairn_arena *arena) {
    const char *slash = strchr(pattern, '/');
    if (!slash)
        return pattern;
    const char *first = cairn_arena_printf(arena, "%.*s", (int)(slash - pattern), pattern);
    bool within = !strcasecmp(basename(cairn_arena_printf(arena, "%s", folder)), first) &&
                  !cairn_find_entry(folder, first, arena);
    return within ? slash + 1 : pattern;
}

static bool add_subset(cairn_listing *listing, const cairn_subset *subset, cairn_error *error) {
    if (subset->optional && !cairn_pattern_has_start(subset->folder, subset->patterns[0])) {
        cairn_subset_finding finding = new_finding(subset, listing->arena);
        finding.absent = true;
        CAIRN_PUSH(listing->arena, &listing->survey.subsets, finding);
        return true;
    }
    cairn_matches files[CAIRN_MAX_SAMPLE_FILES] = {0};
    for (int part = 0; part < count_patterns(subset); part++)
        if (!cairn_pattern_find(subset->folder, subset->patterns[part], listing->arena, &files[part], error))
            return false;
    return cairn_listing_pair(listing, subset, files, error);
}

bool cairn_listing_add(cairn_listing *listing, const cairn_subset *subset, cairn_error *error) {
    cairn_subset placed = *subset;
    for (int part = 0; part < count_patterns(subset); part++)
        placed.patterns[part] = from_within(subset->folder, subset->patterns[part], listing->arena);
    return add_subset(listing, &placed, error);
}
