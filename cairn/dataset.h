/* A dataset turns its config into a source of samples for each split. */
#pragma once

#include "cairn/files.h"
#include "cairn/options.h"
#include "cairn/random.h"
#include "cairn/task.h"

/* How a benchmark averages its rates of bad pixels. Mean errors are averaged over images, but for the last kind. */
typedef enum { CAIRN_OVER_PIXELS, CAIRN_OVER_IMAGES, CAIRN_ALL_OVER_PIXELS } cairn_averaging;

/* How a benchmark scores a set. All zeros counts every pixel that has ground truth. */
typedef struct {
    cairn_averaging averaging;
    double limit;          /* only truth whose magnitude is below it is scored; 0 is no limit */
    const char *mask;      /* the pixels that have ground truth, in words: "non-occluded pixels". May be NULL */
    const char *headline;  /* the score that the benchmark ranks by: "bad2". May be NULL */
    double ranges[2];      /* the shares of the depth that near and whole scores cover; zeros are the task's own */
    const void *benchmark; /* ground truth that belongs to no one sample, in a type of the task's. May be NULL */
} cairn_protocol;

/* A numbered set of samples: one split of a dataset, or the files given to `run predict`. It needs only `count` and
 * `read`, and lives in the arena that it was opened with. `name` and `read` may be called from several threads at once.
 */
typedef struct cairn_source cairn_source;
struct cairn_source {
    int64_t count;      /* at least 1, unless it has `blanks` */
    const char *label;  /* the "dataset" of a val line. Unique in a run, and usable in a file's name */
    const char *notice; /* to print at the start of a run: one or more lines, with no newline at the end */
    cairn_protocol protocol;
    cairn_classes classes; /* that its labels stand for, if it has any and knows them */
    cairn_names files;     /* that its samples are read from, so that no output replaces one */

    /* Optional, in `run predict`: inputs in which there is nothing for the model. They get their files all the same. */
    cairn_source *blanks;

    /* Unique among the validation sets of a run, and usable as a file's name. By default it is the index
     * and, if `files` has one for each sample, that file's stem. */
    const char *(*name)(const cairn_source *source, int64_t index, cairn_arena *arena);

    /* Fills `sample`, which starts empty, from `arena`; its names are static. Augmentation draws from `random` alone.
     */
    bool (*read)(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                 cairn_fields *sample, cairn_error *error);

    /* Optional: the files of a sample's inputs. */
    cairn_names (*input_files)(const cairn_source *source, int64_t index, cairn_arena *arena);

    void (*close)(cairn_source *source); /* optional */
};

typedef CAIRN_LIST(cairn_source *) cairn_source_list;

typedef enum {
    CAIRN_SPLIT_TRAIN,   /* cropped and augmented; all samples have one shape */
    CAIRN_SPLIT_VAL,     /* whole samples, whose shapes may differ */
    CAIRN_SPLIT_PREDICT, /* the validation samples, whose ground truth is not read */
} cairn_split;

typedef struct {
    const void *config;     /* the dataset's checked options; it must outlive the source */
    const cairn_task *task; /* the model's */
    cairn_split split;
    uint64_t seed;
    const char *key;    /* of its config, for messages: "dataset" */
    bool not_validated; /* the run only trains on it */
    /* Those that have their labels already, from a checkpoint or another set. A dataset finds its own among them by
     * name. It appends the others for training, and otherwise leaves their instances out. */
    cairn_classes classes;
    struct cairn_survey *survey;     /* if not NULL, Cairn's own datasets on disk add to it, even if they then refuse */
    const struct cairn_chain *chain; /* for Cairn's own datasets, in `run predict`: the runs that go before */
} cairn_dataset_request;

typedef struct {
    cairn_component component;
    const cairn_task *task;        /* NULL if it feeds any task */
    const cairn_task *second_task; /* optional: another that it feeds, though not through `open_inputs` */
    cairn_source *(*open)(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error);
    /* In place of `open`, where there may be several validation sets. It gives one source for training. */
    bool (*open_sets)(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                      cairn_error *error);
    /* Optional, in place of the task's, where the dataset's config decides how a file becomes a sample. */
    cairn_source *(*open_inputs)(const cairn_dataset_request *request, const void *options, cairn_names paths,
                                 cairn_arena *arena, cairn_error *error);
    /* Optional: the fields of a training sample, with NULL data, where the config alone fixes their shapes. Without it,
     * a sample is read to learn them. */
    cairn_fields (*train_shapes)(const void *config);
    /* Optional, and ends with NULL: the options that weights depend on, so a saved run keeps its values of them when
     * this dataset takes the place of its own. */
    const char *const *inherited;
} cairn_dataset;
