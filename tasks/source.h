/* A source is a numbered set of samples: one split of a dataset, or the files given to `run predict`. */
#pragma once

#include "core/array.h"
#include "core/files.h"
#include "core/random.h"

/* How a benchmark averages its rates of bad pixels. */
typedef enum { CAIRN_OVER_PIXELS, CAIRN_OVER_IMAGES } cairn_averaging;

/* It lives in the arena that it was opened with. `name` and `read` may be called from several threads at once. */
typedef struct cairn_source cairn_source;
struct cairn_source {
    int64_t count;      /* at least 1 */
    const char *notice; /* to print at the start of a run: one or more lines, with no newline at the end */
    cairn_averaging averaging;
    cairn_names files; /* that its samples are read from, so that no output replaces one */

    /* Unique within the source, and usable as a file's name. */
    const char *(*name)(const cairn_source *source, int64_t index, cairn_arena *arena);

    /* Fills `sample`, which starts empty, from `arena`; its names are static. Augmentation draws from `random` alone.
     */
    bool (*read)(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                 cairn_fields *sample, cairn_error *error);

    void (*close)(cairn_source *source); /* optional */
};

/* Call it before freeing the source's arena. Takes NULL too. */
static inline void cairn_source_close(cairn_source *source) {
    if (source && source->close)
        source->close(source);
}
