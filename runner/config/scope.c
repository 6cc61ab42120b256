#include "runner/config/scope.h"

#include <string.h>

const char *cairn_group_package(cairn_arena *arena, const char *group) {
    char *package = cairn_arena_printf(arena, "%s", group + (*group == '/'));
    for (char *slash = package; (slash = strchr(slash, '/'));)
        *slash = '.';
    return package;
}

const char *cairn_config_group(cairn_arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    return cairn_arena_printf(arena, "%.*s", slash ? (int)(slash - path) : 0, path);
}

const char *cairn_scope_path(cairn_arena *arena, const cairn_scope *s, const char *path) {
    return *path == '/' ? path + 1 : cairn_config_join(arena, s->group, '/', path);
}

const char *cairn_package_from_root(const char *whole) {
    for (const char *global; (global = strstr(whole, "_global_"));) {
        whole = global + strlen("_global_");
        whole += *whole == '.';
    }
    return whole;
}

const char *cairn_package_under(cairn_arena *arena, const char *parent, const char *package) {
    return cairn_package_from_root(cairn_config_join(arena, parent, '.', strcmp(package, "_here_") ? package : ""));
}

const char *cairn_scope_key(cairn_arena *arena, const cairn_scope *s, const char *path, const char *package) {
    const char *group = cairn_scope_path(arena, s, path);
    package = cairn_package_under(arena, s->package, package ? package : cairn_group_package(arena, path));
    if (!strcmp(package, cairn_group_package(arena, group)))
        return group;
    return cairn_arena_printf(arena, "%s@%s", group, *package ? package : "_global_");
}

bool cairn_is_hydra_group(const char *group) {
    return !strncmp(group, "hydra/", strlen("hydra/"));
}
