#include "runner/commands/config.h"

#include "runner/commands/advice.h"
#include "runner/commands/called.h"
#include "runner/config/explain.h"
#include "runner/config/merge.h"
#include "runner/config/print.h"
#include "runner/config/text.h"
#include "runner/experiment/sections.h"
#include "runner/plugins/plugins.h"

#include <stdio.h>
#include <string.h>

cairn_config_source cairn_call_source(const cairn_call *call) {
    return (cairn_config_source){.path = cairn_call_flag(call, "--config-path"),
                                 .name = cairn_call_flag(call, "--config-name"),
                                 .dir = cairn_call_flag(call, "--config-dir"),
                                 .offer = cairn_plugins_offer};
}

static bool sweeps_parts(const cairn_sweeper *sweeper) {
    for (int i = 0; i < sweeper->keys.count; i++)
        if (cairn_path_within(sweeper->keys.at[i], "model", '/'))
            return true;
    return false;
}

bool cairn_call_sweeper(const cairn_call *call, cairn_sweeper *sweeper, cairn_error *error) {
    cairn_config_source source = cairn_call_source(call);
    if (!cairn_check_override_words(call->words, error) ||
        !cairn_sweeper_open(call->arena, &source, call->words, cairn_call_flag(call, "--multirun"), sweeper, error))
        return false;
    sweeper->may_lack = sweeps_parts(sweeper) ? cairn_is_key_of_a_part : NULL;
    return true;
}

bool cairn_compose_job(cairn_arena *arena, const cairn_sweeper *sweeper, int number, cairn_composition *job,
                       cairn_error *error) {
    if (!cairn_sweeper_compose(arena, sweeper, number, job, error))
        return false;
    if (sweeper->may_lack)
        cairn_drop_idle_options(cairn_config_child(job->root, "model"), NULL);
    return true;
}

static bool was_printed(const cairn_call *call, const char *warning) {
    for (int i = 0; i < call->warned.count; i++)
        if (!strcmp(call->warned.at[i], warning))
            return true;
    return false;
}

bool cairn_call_warn(cairn_call *call, cairn_names warnings, cairn_error *error) {
    if (warnings.count && cairn_call_flag(call, "--strict"))
        return cairn_refuse(error, "%s\n  --strict makes this warning an error", warnings.at[0]);
    for (int i = 0; i < warnings.count; i++)
        if (!was_printed(call, warnings.at[i])) {
            CAIRN_PUSH(call->arena, &call->warned, cairn_arena_printf(call->arena, "%s", warnings.at[i]));
            fprintf(stderr, "warning: %s\n", cairn_as_called(call->arena, warnings.at[i]));
        }
    return true;
}

bool cairn_call_print_groups(const cairn_call *call, cairn_error *error) {
    cairn_arena *arena = call->arena;
    cairn_config_source source = cairn_call_source(call);
    cairn_search_path search;
    if (!cairn_source_search_path(arena, &source, &search, error))
        return false;
    puts("\nconfig groups, chosen with GROUP=OPTION:");
    cairn_names groups = cairn_search_groups(arena, &search);
    for (int i = 0; i < groups.count; i++) {
        cairn_names options = cairn_search_options(arena, &search, groups.at[i]);
        if (options.count)
            printf("  %-18s %s\n", groups.at[i], cairn_text_join(arena, options.at, options.count, ", "));
    }
    return true;
}

/* Printing a config */

bool cairn_call_check_cfg(const cairn_call *call, cairn_error *error) {
    const char *flag = cairn_call_flag(call, "--resolve") ? "--resolve" : "--package";
    return cairn_call_flag(call, "--cfg") || !cairn_call_flag(call, flag) ||
           cairn_refuse(error, "%s goes with --cfg job", flag);
}

static const char *package_of(const cairn_call *call) {
    const char *package = cairn_call_flag(call, "--package");
    return package && strcmp(package, "_global_") ? package : NULL;
}

static cairn_config *printable(const cairn_call *call, cairn_resolver *r, const cairn_config *node) {
    return cairn_call_flag(call, "--resolve") ? cairn_resolve(r, node) : cairn_config_copy(r->arena, node);
}

static const cairn_config *select_part(cairn_arena *arena, const cairn_call *call, const cairn_composition *job,
                                       cairn_error *error) {
    const char *part = cairn_call_flag(call, "--cfg"), *package = package_of(call);
    bool all = part && !strcmp(part, "all"), settings = all || (part && !strcmp(part, "hydra"));
    if (part && !settings && strcmp(part, "job")) {
        cairn_error_set(error, CAIRN_REFUSED, "--cfg takes job, hydra or all, not %s", part);
        return NULL;
    }
    cairn_resolver r = cairn_composition_resolver(arena, job, error);
    if (package) {
        const cairn_config *node = cairn_composition_find(job, package);
        if (!node)
            cairn_config_refuse_absent(arena, job->root, package, (cairn_origin){"--package", 0}, error);
        return node ? printable(call, &r, node) : NULL;
    }
    cairn_config *shown = all || !settings ? printable(call, &r, job->root)
                                           : cairn_config_new(arena, CAIRN_CONFIG_MAP, job->root->origin);
    if (!shown || !settings)
        return shown;
    cairn_config *hydra = printable(call, &r, job->hydra);
    return hydra && cairn_config_put(arena, shown, "hydra", hydra) ? shown : NULL;
}

/* It ends in a newline. */
static const char *describe(cairn_arena *arena, const cairn_call *call, const cairn_composition *job,
                            cairn_error *error) {
    const char *key = cairn_call_flag(call, "--explain"), *package = package_of(call);
    if (key)
        return cairn_composition_explain(arena, job, key, error);
    const cairn_config *shown = select_part(arena, call, job, error);
    if (!shown)
        return NULL;
    if (cairn_call_flag(call, "--json"))
        return cairn_arena_printf(arena, "%s\n", cairn_config_json(arena, shown));
    const char *yaml = cairn_config_yaml(arena, shown, error);
    return yaml && package && shown->kind == CAIRN_CONFIG_MAP
               ? cairn_arena_printf(arena, "# @package %s\n%s", package, yaml)
               : yaml;
}

bool cairn_call_print_config(const cairn_call *call, cairn_composition *job, cairn_error *error) {
    const char *text = describe(call->arena, call, job, error);
    if (text)
        fputs(text, stdout);
    return text != NULL;
}

static bool print_job(cairn_arena *arena, cairn_call *call, const cairn_sweeper *sweeper, int number,
                      cairn_error *error) {
    cairn_composition job;
    bool composed =
        cairn_compose_job(arena, sweeper, number, &job, error) && cairn_call_warn(call, job.warnings, error);
    const char *text = composed ? describe(arena, call, &job, error) : NULL;
    cairn_names overrides = cairn_sweeper_overrides(arena, sweeper, number);
    const char *line = cairn_text_join(arena, overrides.at, overrides.count, " ");
    if (!text && sweeper->multirun)
        cairn_error_advise(error, "in job %d: %s", number, line);
    if (text && sweeper->multirun && !cairn_call_flag(call, "--json"))
        printf("--- # job %d: %.*s\n", number, (int)strcspn(line, "\n"), line);
    if (text)
        fputs(text, stdout);
    return text != NULL;
}

bool cairn_call_print_jobs(cairn_call *call, const cairn_sweeper *sweeper, cairn_error *error) {
    bool ok = true;
    for (int number = 0; ok && number < sweeper->count; number++) {
        cairn_arena arena = {0};
        ok = print_job(&arena, call, sweeper, number, error);
        cairn_arena_free(&arena);
    }
    return ok;
}

static bool print_configs(cairn_call *call, cairn_error *error) {
    static const char *const about_the_config[] = {"--json", "--package", "--cfg"};
    for (int i = 0; i < CAIRN_COUNT(about_the_config); i++)
        if (cairn_call_flag(call, "--explain") && cairn_call_flag(call, about_the_config[i]))
            return cairn_refuse(error, "--explain does not print the config, so it takes no %s", about_the_config[i]);
    cairn_sweeper sweeper;
    return cairn_call_sweeper(call, &sweeper, error) && cairn_call_print_jobs(call, &sweeper, error);
}

static const cairn_flag flags[] = {
    CAIRN_CONFIG_FLAGS,
    CAIRN_MULTIRUN_FLAG,
    {"--json", NULL, NULL, "print a line of JSON for each job in place of YAML"},
    {"--explain", NULL, "KEY", "print what set this key or chose this group, and what that replaced"},
    {0},
};

const cairn_command cairn_command_config = {
    .name = "config",
    .usage = "[OVERRIDE...]",
    .summary = "Compose a config and print it",
    .details = "It does not check options against their components, so it takes any Hydra config tree.\n",
    .flags = flags,
    .run = print_configs,
};
