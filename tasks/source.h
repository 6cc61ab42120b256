/* Sources of samples, beyond what cairn.h offers. */
#pragma once

#include "cairn/dataset.h"
#include "core/array.h"
#include "core/files.h"
#include "core/random.h"
#include "tasks/classes.h"

/* Calls `read`, which may be a plug-in's: a failure always has a message, and a sample is fit to go into a batch. */
bool cairn_source_read(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                       cairn_fields *sample, cairn_error *error);

static inline cairn_names cairn_source_input_files(const cairn_source *source, int64_t index, cairn_arena *arena) {
    return source->input_files ? source->input_files(source, index, arena) : (cairn_names){0};
}

/* Call it before freeing the source's arena. Takes NULL too. */
static inline void cairn_source_close(cairn_source *source) {
    if (source && source->close)
        source->close(source);
}

static inline void cairn_sources_close(cairn_source_list sources) {
    for (int i = 0; i < sources.count; i++)
        cairn_source_close(sources.at[i]);
}
