#include "runner/commands/variants.h"

#include "runner/config/node.h"
#include "runner/config/search.h"

#include <stdio.h>
#include <string.h>

static const char *first_comment(cairn_arena *arena, const char *path) {
    FILE *file = path ? fopen(path, "re") : NULL;
    const char *comment = NULL;
    for (char line[256]; file && !comment && fgets(line, sizeof line, file) && *line == '#';)
        if (!strstr(line, "@package")) {
            const char *text = line + strspn(line, "# ");
            comment = cairn_arena_printf(arena, "%.*s", (int)strcspn(text, "\r\n"), text);
        }
    if (file)
        fclose(file);
    return comment ? comment : "";
}

cairn_registry cairn_with_variants(cairn_arena *arena, const cairn_registry *registry) {
    cairn_search_path search;
    if (!cairn_search_open(arena, &(cairn_config_source){0}, &search, &(cairn_error){0}))
        return *registry;
    CAIRN_LIST(const cairn_component *) all = {0};
    for (const cairn_component *const *member = registry->members; *member; member++)
        CAIRN_PUSH(arena, &all, *member);
    cairn_names names = cairn_search_options(arena, &search, registry->group);
    for (int i = 0; i < names.count; i++) {
        if (cairn_registry_find(registry, names.at[i]))
            continue;
        const char *file =
            cairn_search_file(arena, &search, cairn_config_join(arena, registry->group, '/', names.at[i]));
        cairn_component variant = {.name = names.at[i], .summary = first_comment(arena, file)};
        CAIRN_PUSH(arena, &all, cairn_arena_copy(arena, &variant, sizeof variant));
    }
    CAIRN_PUSH(arena, &all, NULL);
    return (cairn_registry){registry->group, all.at};
}
