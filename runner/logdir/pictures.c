#include "runner/logdir/pictures.h"

#include "core/order.h"
#include "runner/logdir/logdir.h"

#include <stdlib.h>
#include <string.h>

static int by_step_and_name(const void *first, const void *second) {
    const cairn_picture *a = first, *b = second;
    return a->step != b->step ? (a->step > b->step) - (a->step < b->step) : cairn_counting_order(a->name, b->name);
}

/* Of a file that is called step-N-NAME.png, and otherwise -1. */
static int64_t step_of(const char *file, const char **name) {
    const char *dash = strchr(file, '-');
    dash = dash ? strchr(dash + 1, '-') : NULL;
    if (!dash || !cairn_has_suffix(file, ".png"))
        return -1;
    *name = dash + 1;
    return cairn_logdir_number(file, "step-", dash);
}

static void add_folder(cairn_arena *arena, const char *folder, const char *prefix, cairn_pictures *pictures) {
    cairn_names files = {0};
    cairn_list_folder(arena, folder, &files, &(cairn_error){0});
    for (int i = 0; i < files.count; i++) {
        const char *name, *path = cairn_logdir_join(arena, folder, files.at[i]);
        int64_t step = step_of(files.at[i], &name);
        if (step >= 0)
            CAIRN_PUSH(
                arena, pictures,
                (cairn_picture){step, cairn_arena_printf(arena, "%s%s", prefix, cairn_path_stem(arena, name)), path});
        else if (!*prefix)
            add_folder(arena, path, cairn_logdir_join(arena, files.at[i], ""), pictures);
    }
}

cairn_pictures cairn_pictures_in(cairn_arena *arena, const char *folder) {
    cairn_pictures pictures = {0};
    add_folder(arena, folder, "", &pictures);
    if (pictures.count)
        qsort(pictures.at, (size_t)pictures.count, sizeof *pictures.at, by_step_and_name);
    return pictures;
}
