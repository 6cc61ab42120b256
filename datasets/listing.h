/* What the datasets on disk share, whatever their task. A dataset describes its subsets by patterns and says how to
 * read one sample's files. Pairing the files, telling what is missing, holding samples out and making sources are done
 * here.
 *
 *   cairn_listing listing = {.request = request, .arena = arena, .label = "kitti2015", .inputs = 2, .read = ...};
 *   return cairn_listing_add(&listing, &subset, error) && cairn_listing_open(&listing, sets, error); */
#pragma once

#include "datasets/augment/augment.h"
#include "datasets/dataset.h"
#include "datasets/pattern.h"

enum { CAIRN_MAX_SAMPLE_FILES = 4 };

/* The first member of such a dataset's config. A dataset takes the rows that it has a use for. */
typedef struct {
    cairn_augment_options augment;
    union {
        const char *root, *path; /* of a folder, or of a file that lists the samples */
    };
    double val_fraction;
    int val_pairs;
    bool skip_unpaired;
} cairn_listing_config;

#define CAIRN_ROOT_OPTION(help) CAIRN_STRING(cairn_listing_config, root, NULL, help)
#define CAIRN_VAL_FRACTION_OPTION                                                                                      \
    CAIRN_FLOAT(cairn_listing_config, val_fraction, 0, 0, 0.99,                                                        \
                "share of the scenes held out; 0 validates on the training pairs")
#define CAIRN_VAL_PAIRS_OPTION(count)                                                                                  \
    CAIRN_INT(cairn_listing_config, val_pairs, count, 0, 1e9, "most pairs in a validation set; 0 is no limit")
#define CAIRN_SKIP_UNPAIRED_OPTION                                                                                     \
    CAIRN_BOOL(cairn_listing_config, skip_unpaired, false, "leave out pairs that lack a file, and count them")

/* Files belong to one sample if the stars of their patterns stand for the same text. */
typedef struct {
    const char *title; /* for the user: "Monkaa clean" */
    const char *folder;
    const char *patterns[CAIRN_MAX_SAMPLE_FILES]; /* the inputs, then the truth; see pattern.h */
    const char *names;    /* of the samples: a pattern with as many stars, and no slash. Unique among the subsets */
    const char *label;    /* of the validation set that it goes into; NULL is the listing's */
    int expected;         /* samples in the published set; 0 if that is not known */
    bool optional;        /* it may be absent, which the user is told. Folders that hold no sample are still refused */
    bool sequences;       /* a key ends in a frame's number, and only whole scenes are held out */
    bool partly_labelled; /* inputs that have no truth are passed over, except in prediction */
    int second_frame;     /* if not 0, the second file's number is that much higher than its sample's */
    bool bare_last_frame; /* it has no truth, so a frame with truth must have a second */
} cairn_subset;

typedef struct {
    const char *name, *label;
    const char *scene;                         /* samples of one scene are held out together */
    const char *files[CAIRN_MAX_SAMPLE_FILES]; /* in prediction, those of the truth may be NULL */
} cairn_listed;

/* Set the first group of fields. */
typedef struct {
    const cairn_dataset_request *request;
    cairn_arena *arena;
    const char *label;
    cairn_protocol protocol;
    int inputs;           /* how many of a sample's files are the model's inputs */
    bool separate_splits; /* the dataset lists other samples for validation than for training */
    bool sparse;          /* the truth, as cairn_augment treats it */
    /* Both get the dataset's config. `read` gives a whole sample; in prediction, it gets NULL for the truth. `finish`,
     * if set, changes an augmented one. */
    bool (*read)(const void *config, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                 cairn_error *error);
    void (*finish)(const void *config, cairn_fields *sample);
    /* Optional: gives a training sample in place of those two and cairn_augment. */
    bool (*read_augmented)(const void *config, const char *const *files, cairn_random random, cairn_arena *arena,
                           cairn_fields *sample, cairn_error *error);

    CAIRN_LIST(cairn_listed) samples; /* by subset, then by key. A dataset may drop some before it opens them */
    cairn_survey survey;
} cairn_listing;

/* Finds a subset's samples. Its folder may also be the one that a pattern begins with. What is missing is only noted,
 * so that one message can tell all of it. */
bool cairn_listing_add(cairn_listing *listing, const cairn_subset *subset, cairn_error *error);

/* The same with files that the dataset has found by itself, a list for each pattern. A key may hold any text. */
bool cairn_listing_pair(cairn_listing *listing, const cairn_subset *subset, cairn_matches *files, cairn_error *error);

/* Gives one source for training, and otherwise one for each label, thinned evenly to val_pairs. It refuses an empty
 * subset and unpaired files. */
bool cairn_listing_open(const cairn_listing *listing, cairn_source_list *sets, cairn_error *error);
