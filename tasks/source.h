/* Sources of samples, beyond what cairn.h offers. */
#pragma once

#include "cairn/dataset.h"
#include "core/array.h"
#include "core/files.h"
#include "core/random.h"
#include "tasks/classes.h"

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
