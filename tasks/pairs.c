#include "tasks/pairs.h"

#include "core/order.h"
#include "formats/image.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    cairn_source source;
    cairn_pairs pairs;
    cairn_pair_reader *read;
} pair_source;

bool cairn_check_inputs_exist(cairn_names paths, cairn_error *error) {
    for (int i = 0; i < paths.count; i++)
        if (!cairn_is_file(paths.at[i]) && !cairn_is_folder(paths.at[i]))
            return cairn_refuse(error, "there is no file or folder %s", paths.at[i]);
    return true;
}

static bool resolve_folder(const char *file, char folder[PATH_MAX], cairn_arena *arena, cairn_error *error) {
    return realpath(dirname(cairn_arena_printf(arena, "%s", file)), folder) ||
           cairn_refuse(error, "cannot resolve the folder of %s: %s", file, strerror(errno));
}

bool cairn_pairs_add(cairn_pairs *pairs, const char *first, const char *second, cairn_arena *arena,
                     cairn_error *error) {
    char folder[PATH_MAX], other[PATH_MAX];
    if (!resolve_folder(first, folder, arena, error) || !resolve_folder(second, other, arena, error))
        return false;
    char *start = strrchr(folder, '/');
    if (strcmp(folder, other) && start > folder) {
        *start = '_';
        start = strrchr(folder, '/');
    }
    start += strspn(start, "/."); /* a dot in front would hide the outputs */
    CAIRN_PUSH(arena, pairs,
               (cairn_pair){cairn_arena_printf(arena, "%s_%s", start, cairn_path_stem(arena, first)), first, second});
    return true;
}

bool cairn_names_clash(cairn_names names, cairn_arena *arena) {
    const char **sorted = cairn_arena_copy(arena, (const void *)names.at, (size_t)names.count * sizeof *sorted);
    qsort((void *)sorted, (size_t)names.count, sizeof *sorted, cairn_by_name_in_any_case);
    for (int i = 1; i < names.count; i++)
        if (!strcasecmp(sorted[i - 1], sorted[i]))
            return true;
    return false;
}

static const char *pair_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    (void)arena;
    return ((const pair_source *)source)->pairs.at[index].name;
}

static bool read_pair(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                      cairn_fields *sample, cairn_error *error) {
    (void)random;
    const pair_source *self = (const pair_source *)source;
    return self->read(self->pairs.at[index].first, self->pairs.at[index].second, arena, sample, error);
}

static cairn_names pair_files(const cairn_source *source, int64_t index, cairn_arena *arena) {
    (void)arena;
    return (cairn_names){.at = source->files.at + 2 * index, .count = 2};
}

cairn_source *cairn_pairs_open(cairn_pairs pairs, const char *noun, cairn_pair_reader *read, cairn_arena *arena) {
    pair_source *self = CAIRN_NEW(arena, pair_source, 1);
    const char *notice = cairn_arena_printf(arena, "%d %s%s", pairs.count, noun, pairs.count == 1 ? "" : "s");
    *self = (pair_source){
        {.count = pairs.count, .notice = notice, .name = pair_name, .read = read_pair, .input_files = pair_files},
        pairs,
        read};
    cairn_names names = {0};
    for (int i = 0; i < pairs.count; i++)
        CAIRN_PUSH(arena, &names, pairs.at[i].name);
    bool numbered = cairn_names_clash(names, arena);
    for (int i = 0; i < pairs.count; i++) {
        if (numbered)
            pairs.at[i].name = cairn_arena_printf(arena, "%06d_%s", i, pairs.at[i].name);
        CAIRN_PUSH(arena, &self->source.files, pairs.at[i].first);
        CAIRN_PUSH(arena, &self->source.files, pairs.at[i].second);
    }
    return &self->source;
}
