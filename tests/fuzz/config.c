/* A libFuzzer target for overrides, interpolation and composition; scripts/fuzz.sh builds and runs it. An input is
 * a command line, one argument to a line, and then the files of a small tree. A line of %% ends each part. */
#include "runner/config/explain.h"
#include "runner/config/print.h"
#include "runner/config/sweep.h"
#include "runner/config/yaml.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#define TREE "tree"
#define SEPARATOR "%%\n"

enum { JOBS_TRIED = 3 };

static const char *const files[] = {"train", "g/a", "g/b", "g/s/a", "experiment/a"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *take_part(char **rest) {
    char *part = *rest, *end = strstr(part, SEPARATOR);
    *rest = end ? end + strlen(SEPARATOR) : part + strlen(part);
    if (end)
        *end = '\0';
    return part;
}

static void write_tree(cairn_arena *arena, char *parts) {
    bool ok =
        cairn_make_folders(TREE "/g/s", &(cairn_error){0}) && cairn_make_folders(TREE "/experiment", &(cairn_error){0});
    for (int i = 0; ok && i < CAIRN_COUNT(files); i++) {
        FILE *file = fopen(cairn_arena_printf(arena, TREE "/%s.yaml", files[i]), "w");
        ok = file && fputs(take_part(&parts), file) >= 0;
        ok = file && !fclose(file) && ok;
    }
    assert(ok);
}

/* Past a limit, the text may be refused; it must never read as something else. */
static void check_printing(cairn_arena *arena, const cairn_config *config) {
    cairn_error error = {0};
    cairn_config_json(arena, config);
    const char *yaml = cairn_config_yaml(arena, config, &error);
    if (!yaml)
        return;
    const cairn_config *read = cairn_config_parse(arena, yaml, "printed", &error);
    read = read ? cairn_resolve(&(cairn_resolver){.arena = arena, .error = &error}, read) : NULL;
    assert(read ? cairn_config_equal(read, config) : strstr(error.message, "limit") != NULL);
}

static void try_job(cairn_arena *arena, const cairn_sweeper *sweeper, int number) {
    cairn_error error = {0};
    cairn_composition job;
    cairn_sweeper_overrides(arena, sweeper, number);
    if (!cairn_sweeper_compose(arena, sweeper, number, &job, &error)) {
        assert(error.status == CAIRN_REFUSED);
        return;
    }
    cairn_composition_explain(arena, &job, "g", &(cairn_error){0});
    if (!cairn_composition_resolve(arena, &job, &error)) {
        assert(error.status == CAIRN_REFUSED);
        return;
    }
    cairn_composition_unread(arena, &job, job.root);
    check_printing(arena, job.root);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cairn_arena arena = {0};
    char *rest = memcpy(cairn_arena_alloc(&arena, size + 1), data, size), *lines = take_part(&rest);
    cairn_names arguments = {0};
    bool multirun = false;
    for (const char *line; (line = strtok_r(lines, "\n", &lines));)
        if (strcmp(line, "-m"))
            CAIRN_PUSH(&arena, &arguments, line);
        else
            multirun = true;
    write_tree(&arena, rest);

    cairn_error error = {0};
    cairn_sweeper sweeper;
    bool ok = cairn_sweeper_open(&arena, &(cairn_config_source){.path = TREE}, arguments, multirun, &sweeper, &error);
    assert(ok || error.status == CAIRN_REFUSED);
    for (int i = 0; ok && i < sweeper.count; i += sweeper.count / JOBS_TRIED + 1)
        try_job(&arena, &sweeper, i);
    cairn_arena_free(&arena);
    return 0;
}
