#include "runner/dist/alike.h"

#include "runner/config/print.h"
#include "runner/config/text.h"

#include <string.h>

/* A machine may call its network by a name of its own, and under a launcher nobody reads dist.nproc. */
static bool may_differ(const char *key) {
    return !strcmp(key, "dist.interface") || !strcmp(key, "dist.nproc");
}

static void list_values(cairn_arena *arena, const cairn_config *node, cairn_names *values) {
    const char *key = cairn_config_path(arena, node);
    if (node->kind == CAIRN_CONFIG_MAP)
        for (int i = 0; i < node->items.count; i++)
            list_values(arena, node->items.at[i], values);
    else if (!may_differ(key))
        CAIRN_PUSH(arena, values, cairn_arena_printf(arena, "%s=%s", key, cairn_config_json(arena, node)));
}

/* Both have one fact a line. */
static bool compare(const char *own, const char *first, cairn_error *error) {
    size_t line = 0, at = 0;
    for (; own[at] && own[at] == first[at]; at++)
        line = own[at] == '\n' ? at + 1 : line;
    return own[at] == first[at] ||
           cairn_refuse(error,
                        "it has %.*s, but rank 0 has %.*s\n"
                        "  start all ranks with the same program, arguments, config files and environment",
                        (int)strcspn(own + line, "\n"), own + line, (int)strcspn(first + line, "\n"), first + line);
}

static bool check(cairn_group *group, cairn_arena *arena, const char *own, cairn_error *error) {
    const char *first = own;
    return cairn_group_share_text(group, &first, arena, error) &&
           cairn_group_agree(group, compare(own, first, error), error);
}

bool cairn_alike_commands(cairn_group *group, const char *command, cairn_error *error) {
    cairn_arena arena = {0};
    const char *facts = cairn_arena_printf(&arena, "Cairn %s (commit %s)\nthe command `run %s`", CAIRN_VERSION,
                                           *CAIRN_COMMIT ? CAIRN_COMMIT : "unknown", command);
    bool ok = check(group, &arena, facts, error);
    cairn_arena_free(&arena);
    return ok;
}

bool cairn_alike_configs(cairn_group *group, const cairn_config *config, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_names values = {0};
    list_values(&arena, config, &values);
    values = cairn_sorted_set(values);
    CAIRN_PUSH(&arena, &values, "no further key");
    bool ok = check(group, &arena, cairn_text_join(&arena, values.at, values.count, "\n"), error);
    cairn_arena_free(&arena);
    return ok;
}
