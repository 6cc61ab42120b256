/* A source is a numbered set of samples: one split of a dataset, or the files given to `run predict`. */
#pragma once

#include "core/array.h"
#include "core/files.h"
#include "core/random.h"
#include "tasks/classes.h"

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

/* It lives in the arena that it was opened with. `name` and `read` may be called from several threads at once. */
typedef struct cairn_source cairn_source;
struct cairn_source {
    int64_t count;      /* at least 1 */
    const char *label;  /* the "dataset" of a val line. Unique in a run, and usable in a file's name */
    const char *notice; /* to print at the start of a run: one or more lines, with no newline at the end */
    cairn_protocol protocol;
    cairn_classes classes; /* that its labels stand for, if it has any and knows them */
    cairn_names files;     /* that its samples are read from, so that no output replaces one */

    /* Unique among the validation sets of a run, and usable as a file's name. */
    const char *(*name)(const cairn_source *source, int64_t index, cairn_arena *arena);

    /* Fills `sample`, which starts empty, from `arena`; its names are static. Augmentation draws from `random` alone.
     */
    bool (*read)(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                 cairn_fields *sample, cairn_error *error);

    /* Optional: the files of a sample's inputs. */
    cairn_names (*input_files)(const cairn_source *source, int64_t index, cairn_arena *arena);

    void (*close)(cairn_source *source); /* optional */
};

static inline cairn_names cairn_source_input_files(const cairn_source *source, int64_t index, cairn_arena *arena) {
    return source->input_files ? source->input_files(source, index, arena) : (cairn_names){0};
}

/* Call it before freeing the source's arena. Takes NULL too. */
static inline void cairn_source_close(cairn_source *source) {
    if (source && source->close)
        source->close(source);
}

typedef CAIRN_LIST(cairn_source *) cairn_source_list;

static inline void cairn_sources_close(cairn_source_list sources) {
    for (int i = 0; i < sources.count; i++)
        cairn_source_close(sources.at[i]);
}
