/* Several sources as one. */
#pragma once

#include "tasks/source.h"

/* The samples of one source after those of another. With `repeats`, source i comes repeats[i] times, and so do its
 * names. It has the label and protocol of the first, and closes them all. */
cairn_source *cairn_sources_join(cairn_source_list sources, const int *repeats, cairn_arena *arena);

/* Their notices, each once. */
const char *cairn_sources_notice(cairn_source_list sources, cairn_arena *arena);
