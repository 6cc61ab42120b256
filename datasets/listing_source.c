/* From a listing to the sources of a split. */
#include "datasets/listing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    cairn_source source;
    cairn_listing listing; /* with the samples of this source alone */
    const cairn_listing_config *config;
    cairn_split split;
} listed_source;

static const cairn_listing_config *config_of(const cairn_listing *listing) {
    return listing->request->config;
}

static const char *plural(int count) {
    return count == 1 ? "" : "s";
}

/* Refusing */

static bool refuse_empty(const cairn_listing *listing, const cairn_subset_finding *subset, cairn_error *error) {
    const char *root = config_of(listing)->root;
    if (cairn_is_folder(root))
        cairn_refuse(error, "%s: found no pairs of %s in %s", listing->label, subset->title, subset->folder);
    else
        cairn_refuse(error, "%s: there is no folder %s", listing->label, root);
    cairn_error_advise(error,
                       "set %s.root to the folder that holds these files, in any letter case:", listing->request->key);
    for (int i = 0; i < subset->patterns.count; i++)
        cairn_error_advise(error, "  %s", subset->patterns.at[i]);
    return false;
}

static bool refuse_unpaired(const cairn_listing *listing, cairn_error *error) {
    const cairn_unpaired *first = listing->survey.unpaired.at;
    int count = listing->survey.unpaired.count;
    cairn_refuse(error, "%s is unpaired: there is no %s", first->file, first->missing);
    if (count > 1)
        cairn_error_advise(error, "%d pairs lack a file; `run data` lists them", count);
    if (listing->samples.count)
        cairn_error_advise(error, "%s.skip_unpaired=true leaves such pairs out", listing->request->key);
    return false;
}

static bool is_complete(const cairn_listing *listing, cairn_error *error) {
    const cairn_survey *survey = &listing->survey;
    if (survey->unpaired.count && !(config_of(listing)->skip_unpaired && listing->samples.count))
        return refuse_unpaired(listing, error);
    for (int i = 0; i < survey->subsets.count; i++)
        if (!survey->subsets.at[i].found && !survey->subsets.at[i].absent)
            return refuse_empty(listing, &survey->subsets.at[i], error);
    return listing->samples.count || refuse_empty(listing, survey->subsets.at, error);
}

/* Holding out */

static uint64_t hash_of(const char *scene) {
    return cairn_hash(scene, strlen(scene));
}

static int by_hash(const void *a, const void *b) {
    uint64_t x = hash_of(*(const char *const *)a), y = hash_of(*(const char *const *)b);
    return (x > y) - (x < y);
}

/* Scenes whose hash is below the threshold are held out. So they follow from their names and not from the seed, and all
 * runs validate on the same ones. */
static bool find_threshold(const cairn_listing *listing, uint64_t *threshold, cairn_error *error) {
    double fraction = config_of(listing)->val_fraction;
    *threshold = 0;
    if (fraction == 0)
        return true;
    cairn_names scenes = {0};
    for (int i = 0; i < listing->samples.count; i++)
        CAIRN_PUSH(listing->arena, &scenes, listing->samples.at[i].scene);
    scenes = cairn_sorted_set(scenes);
    if (scenes.count < 2)
        return cairn_refuse(error, "%s has one scene, so %s.val_fraction cannot hold any out; set it to 0",
                            config_of(listing)->root, listing->request->key);
    qsort((void *)scenes.at, (size_t)scenes.count, sizeof *scenes.at, by_hash);
    *threshold = hash_of(scenes.at[(int)fmin(fmax(round(fraction * scenes.count), 1), scenes.count - 1)]);
    return true;
}

/* Describing */

static const char *describe_gaps(const cairn_listing *listing) {
    cairn_arena *arena = listing->arena;
    const char *text = "", *absent = NULL;
    for (int i = 0; i < listing->survey.subsets.count; i++) {
        const cairn_subset_finding *subset = &listing->survey.subsets.at[i];
        if (subset->absent)
            absent = absent ? cairn_arena_printf(arena, "%s, %s", absent, subset->title) : subset->title;
        else if (subset->found < subset->expected)
            text = cairn_arena_printf(arena, "%s\nwarning: %s has %d of the %d published pairs", text, subset->title,
                                      subset->found, subset->expected);
    }
    if (absent)
        text = cairn_arena_printf(arena, "%s\nwarning: not there, and so left out: %s", text, absent);
    int skipped = listing->survey.unpaired.count;
    return skipped ? cairn_arena_printf(arena, "%s\nwarning: left out %d pair%s with a file missing, such as %s", text,
                                        skipped, plural(skipped), listing->survey.unpaired.at[0].missing)
                   : text;
}

static const char *describe(const cairn_listing *listing, uint64_t threshold) {
    cairn_arena *arena = listing->arena;
    int count = listing->samples.count, held_out = 0;
    for (int i = 0; i < count; i++)
        held_out += hash_of(listing->samples.at[i].scene) < threshold;
    const char *split = "";
    if (held_out)
        split = cairn_arena_printf(arena, "; %d for training, %d held out for validation", count - held_out, held_out);
    else if (listing->request->split == CAIRN_SPLIT_TRAIN && !listing->separate_splits &&
             !listing->request->not_validated)
        split =
            cairn_arena_printf(arena, "\nthe run validates on its training pairs; %s.val_fraction=0.2 holds some out",
                               listing->request->key);
    return cairn_arena_printf(arena, "%s: %d pair%s in %s%s%s", listing->label, count, plural(count),
                              config_of(listing)->root, split, describe_gaps(listing));
}

/* Reading */

static bool read_sample(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                        cairn_fields *sample, cairn_error *error) {
    const listed_source *self = (const listed_source *)source;
    const char *files[CAIRN_MAX_SAMPLE_FILES] = {0};
    int wanted = self->split == CAIRN_SPLIT_PREDICT ? self->listing.inputs
                                                    : CAIRN_MAX_SAMPLE_FILES; /* bad truth stops no prediction */
    memcpy((void *)files, self->listing.samples.at[index].files, (size_t)wanted * sizeof *files);
    if (self->split != CAIRN_SPLIT_TRAIN)
        return self->listing.read(self->config, files, arena, sample, error);
    if (self->listing.read_augmented)
        return self->listing.read_augmented(self->config, files, random, arena, sample, error);
    cairn_arena scratch = {0}; /* so that a sample waiting in the loader holds only its crop */
    cairn_fields whole = {0};
    bool ok = self->listing.read(self->config, files, &scratch, &whole, error) &&
              cairn_augment(&self->config->augment, self->listing.sparse, &whole, random, arena, sample, error);
    if (ok && self->listing.finish)
        self->listing.finish(self->config, sample);
    cairn_arena_free(&scratch);
    return ok;
}

static const char *sample_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    (void)arena;
    return ((const listed_source *)source)->listing.samples.at[index].name;
}

static cairn_names input_files(const cairn_source *source, int64_t index, cairn_arena *arena) {
    (void)arena;
    const cairn_listing *listing = &((const listed_source *)source)->listing;
    return (cairn_names){.at = listing->samples.at[index].files, .count = listing->inputs};
}

static listed_source *source_for(const cairn_listing *listing, const char *label, cairn_source_list *sets) {
    for (int i = 0; i < sets->count; i++)
        if (!strcmp(sets->at[i]->label, label))
            return (listed_source *)sets->at[i];
    listed_source *self = CAIRN_NEW(listing->arena, listed_source, 1);
    *self = (listed_source){.source = {.label = label,
                                       .protocol = listing->protocol,
                                       .name = sample_name,
                                       .read = read_sample,
                                       .input_files = input_files},
                            .listing = {.inputs = listing->inputs,
                                        .sparse = listing->sparse,
                                        .read = listing->read,
                                        .read_augmented = listing->read_augmented,
                                        .finish = listing->finish},
                            .config = listing->request->config,
                            .split = listing->request->split};
    CAIRN_PUSH(listing->arena, sets, &self->source);
    return self;
}

static void share_out(const cairn_listing *listing, uint64_t threshold, cairn_source_list *sets) {
    bool training = listing->request->split == CAIRN_SPLIT_TRAIN;
    for (int i = 0; i < listing->samples.count; i++) {
        const cairn_listed *sample = &listing->samples.at[i];
        if (threshold && training == (hash_of(sample->scene) < threshold))
            continue;
        listed_source *self = source_for(listing, training ? listing->label : sample->label, sets);
        CAIRN_PUSH(listing->arena, &self->listing.samples, *sample);
        self->source.count++;
    }
    for (int i = 0; sets->count && i < listing->samples.count; i++) /* no output may replace the other split's either */
        for (int part = 0; part < CAIRN_MAX_SAMPLE_FILES; part++)
            if (listing->samples.at[i].files[part])
                CAIRN_PUSH(listing->arena, &sets->at[0]->files, listing->samples.at[i].files[part]);
}

static void thin(listed_source *self) {
    int64_t count = self->source.count, kept = self->config->val_pairs;
    if (self->split == CAIRN_SPLIT_TRAIN || !kept || count <= kept)
        return;
    for (int64_t i = 0; i < kept; i++)
        self->listing.samples.at[i] = self->listing.samples.at[i * count / kept];
    self->source.count = kept;
}

static void report(const cairn_listing *listing, cairn_survey *all) {
    for (int i = 0; i < listing->survey.subsets.count; i++)
        CAIRN_PUSH(listing->arena, &all->subsets, listing->survey.subsets.at[i]);
    for (int i = 0; i < listing->survey.unpaired.count; i++)
        CAIRN_PUSH(listing->arena, &all->unpaired, listing->survey.unpaired.at[i]);
}

bool cairn_listing_open(const cairn_listing *listing, cairn_source_list *sets, cairn_error *error) {
    if (listing->request->survey)
        report(listing, listing->request->survey);
    uint64_t threshold;
    if (!is_complete(listing, error) || !find_threshold(listing, &threshold, error))
        return false;
    *sets = (cairn_source_list){0};
    share_out(listing, threshold, sets);
    const char *notice = describe(listing, threshold);
    for (int i = 0; i < sets->count; i++) {
        sets->at[i]->notice = notice;
        thin((listed_source *)sets->at[i]);
    }
    return true;
}
