#include "runner/config/shipped.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

/* The folder of the file that holds this code: the library, or the program, for which the loader keeps no name. */
static const char *own_folder(cairn_arena *arena) {
    static const char landmark = 0;
    struct link_map *file = NULL;
    if (dladdr1(&landmark, &(Dl_info){0}, (void **)&file, RTLD_DL_LINKMAP) && *file->l_name)
        return dirname(cairn_arena_printf(arena, "%s", file->l_name));
    char program[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", program, sizeof program);
    return dirname(cairn_arena_printf(arena, "%.*s", length > 0 ? (int)length : 0, program));
}

const char *cairn_shipped_folder(cairn_arena *arena, const char *name) {
    const char *place = cairn_arena_printf(arena, "%s/cairn-data/%s", own_folder(arena), name);
    char real[PATH_MAX];
    return realpath(place, real) ? cairn_arena_printf(arena, "%s", real) : place;
}

const char *cairn_package_folder(cairn_arena *arena) {
    const char *own = own_folder(arena);
    char real[PATH_MAX];
    bool built_here = !access(cairn_arena_printf(arena, "%s/CairnConfig.cmake", own), F_OK);
    return !built_here && realpath(cairn_arena_printf(arena, "%s/../cmake/Cairn", own), real)
               ? cairn_arena_printf(arena, "%s", real)
               : own;
}
