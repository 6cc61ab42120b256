#include "datasets/join.h"

#include <string.h>

typedef struct {
    cairn_source source;
    cairn_source_list parts;
    int64_t *lengths; /* of each part, with its repeats */
    const char *prefix;
} joined_source;

/* The part that holds the sample. `index` becomes the sample's number there. */
static const cairn_source *locate(const cairn_source *source, int64_t *index) {
    const joined_source *self = (const joined_source *)source;
    int part = 0;
    while (*index >= self->lengths[part])
        *index -= self->lengths[part++];
    *index %= self->parts.at[part]->count;
    return self->parts.at[part];
}

static const char *sample_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    const cairn_source *part = locate(source, &index);
    return cairn_arena_printf(arena, "%s%s", ((const joined_source *)source)->prefix, part->name(part, index, arena));
}

static bool read_sample(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                        cairn_fields *sample, cairn_error *error) {
    const cairn_source *part = locate(source, &index);
    return cairn_source_read(part, index, random, arena, sample, error);
}

static cairn_names input_files(const cairn_source *source, int64_t index, cairn_arena *arena) {
    const cairn_source *part = locate(source, &index);
    return cairn_source_input_files(part, index, arena);
}

static void close_parts(cairn_source *source) {
    cairn_sources_close(((joined_source *)source)->parts);
}

const char *cairn_sources_notice(cairn_source_list sources, cairn_arena *arena) {
    const char *notice = sources.at[0]->notice;
    for (int i = 1; i < sources.count; i++)
        if (strcmp(sources.at[i]->notice, sources.at[i - 1]->notice))
            notice = cairn_arena_printf(arena, "%s\n%s", notice, sources.at[i]->notice);
    return notice;
}

cairn_source *cairn_sources_join(cairn_source_list sources, const int *repeats, cairn_arena *arena) {
    if (sources.count == 1 && !repeats)
        return sources.at[0];
    joined_source *self = CAIRN_NEW(arena, joined_source, 1);
    self->parts = sources;
    self->prefix = "";
    self->lengths = CAIRN_NEW(arena, int64_t, sources.count);
    self->source = (cairn_source){.label = sources.at[0]->label,
                                  .notice = cairn_sources_notice(sources, arena),
                                  .protocol = sources.at[0]->protocol,
                                  .name = sample_name,
                                  .read = read_sample,
                                  .input_files = input_files,
                                  .close = close_parts};
    cairn_source_list blanks = {0};
    for (int i = 0; i < sources.count; i++) {
        const cairn_source *part = sources.at[i];
        if (part->blanks)
            CAIRN_PUSH(arena, &blanks, part->blanks);
        self->lengths[i] = part->count * (repeats ? repeats[i] : 1);
        if (part->classes.count > self->source.classes.count)
            self->source.classes = part->classes;
        self->source.count += self->lengths[i];
        for (int file = 0; file < part->files.count; file++)
            CAIRN_PUSH(arena, &self->source.files, part->files.at[file]);
    }
    self->source.blanks = blanks.count ? cairn_sources_join(blanks, NULL, arena) : NULL;
    return &self->source;
}

cairn_source *cairn_source_prefixed(cairn_source *source, const char *prefix, cairn_arena *arena) {
    cairn_source_list alone = {0};
    CAIRN_PUSH(arena, &alone, source);
    joined_source *self = (joined_source *)cairn_sources_join(alone, &(int){1}, arena);
    self->prefix = prefix;
    self->source.blanks = source->blanks ? cairn_source_prefixed(source->blanks, prefix, arena) : NULL;
    return &self->source;
}
