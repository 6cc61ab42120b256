/* Sources that are made of others. */
#pragma once

#include "tasks/source.h"

/* The samples of one source after those of another. With `repeats`, source i comes repeats[i] times, and so do its
 * names. It has the label and protocol of the first and the longest list of classes, and closes them all. */
cairn_source *cairn_sources_join(cairn_source_list sources, const int *repeats, cairn_arena *arena);

/* The same samples, with text in front of each name. It closes the source. */
cairn_source *cairn_source_prefixed(cairn_source *source, const char *prefix, cairn_arena *arena);

/* Their notices, each once. */
const char *cairn_sources_notice(cairn_source_list sources, cairn_arena *arena);
