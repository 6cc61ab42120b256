#include "runner/config/hydra.h"

#include "core/suggest.h"
#include "runner/config/print.h"
#include "runner/config/scalar.h"
#include "runner/config/scope.h"
#include "runner/config/text.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

static const cairn_origin runtime = {"the hydra node", 0};

const char *const cairn_hydra_settings[] = {
    "hydra.searchpath",
    "hydra.mode",
    "hydra.run.dir",
    "hydra.sweep.dir",
    "hydra.sweep.subdir",
    "hydra.job.name",
    "hydra.job.config.override_dirname.kv_sep",
    "hydra.job.config.override_dirname.item_sep",
    "hydra.job.config.override_dirname.exclude_keys",
    "hydra.launcher",
    "hydra.sweeper.params",
    "hydra.sweeper.grid_params",
    "hydra.sweeper.list_params",
    "hydra.sweeper.zip",
    "hydra.sweeper.exclude",
    "hydra.sweeper.n_trials",
    "hydra.sweeper.seed",
    "hydra.sweeper.sampler.seed",
    NULL,
};

bool cairn_override_is_setting(const cairn_override *override) {
    return cairn_path_within(override->key, "hydra", '.') || cairn_path_within(override->key, "hydra", '/');
}

/* Warnings */

static void warn_unheeded(cairn_arena *arena, cairn_composition *composition, const cairn_config *setting,
                          const char *key) {
    cairn_suggestion suggestion = {.word = setting->place.key};
    int parent = (int)(strlen(key) - strlen(setting->place.key));
    for (const char *const *heeded = cairn_hydra_settings; *heeded; heeded++)
        if (!strncmp(*heeded, key, (size_t)parent))
            cairn_suggest(&suggestion, *heeded + parent);
    const char *advice =
        suggestion.best ? cairn_arena_printf(arena, "\n  did you mean %.*s%s?", parent, key, suggestion.best) : "";
    cairn_composition_warn(arena, composition, setting->origin, "Cairn does not act on %s%s", key, advice);
}

static void check_setting(cairn_arena *arena, cairn_composition *composition, const cairn_config *setting) {
    const char *key = cairn_config_path(arena, setting);
    bool holds_heeded = false;
    for (const char *const *heeded = cairn_hydra_settings; *heeded; heeded++) {
        if (!strcmp(*heeded, key))
            return;
        holds_heeded = holds_heeded || cairn_path_within(*heeded, key, '.');
    }
    if (holds_heeded && setting->kind == CAIRN_CONFIG_MAP)
        for (int i = 0; i < setting->items.count && composition->warnings.count < CAIRN_MAX_WARNINGS; i++)
            check_setting(arena, composition, setting->items.at[i]);
    else
        warn_unheeded(arena, composition, setting, key);
}

/* A tree may keep a launcher for its sweeps, but one on the command line is meant for this run. */
static void warn_outside_sweep(cairn_arena *arena, cairn_composition *composition) {
    const cairn_config *sweeper = cairn_config_child(composition->hydra, "sweeper");
    if (sweeper)
        cairn_composition_warn(arena, composition, sweeper->origin,
                               "hydra.sweeper acts only in a sweep: `run train -m`");
    for (int i = 0; i < composition->overrides.count; i++) {
        const cairn_override *override = &composition->overrides.at[i];
        if (cairn_path_within(override->key, "hydra.launcher", '.') || !strcmp(override->key, "hydra/launcher"))
            cairn_composition_warn(arena, composition, override->origin,
                                   "the launcher acts only in a sweep: `run train -m`, which may have one job");
    }
}

static void check_settings(cairn_arena *arena, cairn_composition *composition, const cairn_config *choices) {
    check_setting(arena, composition, composition->hydra);
    if (composition->job < 0)
        warn_outside_sweep(arena, composition);
    for (int i = 0; i < choices->items.count; i++) {
        const cairn_config *choice = choices->items.at[i];
        const char *group = choice->place.key;
        if (choice->text && cairn_is_hydra_group(group) && strcmp(group, "hydra/launcher") &&
            strcmp(choice->text, "basic") && strcmp(choice->text, "default"))
            cairn_composition_warn(arena, composition, choice->origin, "Cairn does not act on %s=%s", group,
                                   choice->text);
    }
}

/* Settings */

bool cairn_composition_setting(cairn_arena *arena, const cairn_composition *composition, const char *key,
                               cairn_config **value, cairn_error *error) {
    cairn_resolver r = cairn_composition_resolver(arena, composition, error);
    const cairn_config *setting = cairn_config_get(composition->hydra, key);
    *value = setting ? cairn_resolve(&r, setting) : NULL;
    if (!*value)
        return !setting;
    if ((*value)->kind == CAIRN_CONFIG_NULL)
        *value = NULL;
    return true;
}

bool cairn_composition_folder(cairn_arena *arena, const cairn_composition *composition, const char *key,
                              const char **folder, cairn_error *error) {
    cairn_config *value;
    *folder = NULL;
    if (!cairn_composition_setting(arena, composition, key, &value, error))
        return false;
    if (!value)
        return true;
    if (value->text ? !*value->text : !cairn_config_is_number(value))
        return cairn_refuse_at(error, value->origin, "hydra.%s must name a folder, but is %.200s", key,
                               cairn_config_json(arena, value));
    *folder = value->spelling ? value->spelling : cairn_config_str(arena, value);
    return cairn_check_no_home(cairn_config_join(arena, "hydra", '.', key), value, error);
}

/* What is known at run time */

static const char *text_or(const cairn_config *node, const char *fallback) {
    return node && node->text ? node->text : fallback;
}

static bool lists(const cairn_config *list, const char *text) {
    for (int i = 0; list && i < list->items.count; i++)
        if (!strcmp(text_or(list->items.at[i], ""), text))
            return true;
    return false;
}

static const char *override_dirname(cairn_arena *arena, const cairn_composition *composition) {
    const cairn_config *style = cairn_config_get(composition->hydra, "job.config.override_dirname");
    cairn_names arguments = {0};
    for (int i = 0; i < composition->overrides.count; i++) {
        const cairn_override *override = &composition->overrides.at[i];
        if (!cairn_override_is_setting(override) && !lists(cairn_config_child(style, "exclude_keys"), override->key))
            CAIRN_PUSH(arena, &arguments, override->argument);
    }
    arguments = cairn_sorted_set(arguments);
    const char *joined =
        cairn_text_join(arena, arguments.at, arguments.count, text_or(cairn_config_child(style, "item_sep"), ","));
    const char *separator = text_or(cairn_config_child(style, "kv_sep"), "=");
    cairn_text name = {0};
    for (; *joined; joined++)
        cairn_text_add_bytes(arena, &name, *joined == '=' ? separator : joined, *joined == '=' ? strlen(separator) : 1);
    return cairn_text_take(&name);
}

/* Where a run goes by default is not known until it claims a logdir. A mistake in a folder's setting is reported by
 * the command that needs the folder. */
static const char *output_folder(cairn_arena *arena, const cairn_composition *composition, const char *cwd) {
    cairn_error later = {0};
    const char *folder, *subdir = "";
    bool sweeps = composition->job >= 0;
    if (!cairn_composition_folder(arena, composition, sweeps ? "sweep.dir" : "run.dir", &folder, &later) || !folder ||
        (sweeps && !cairn_composition_folder(arena, composition, "sweep.subdir", &subdir, &later)))
        return "???";
    folder = cairn_config_join(arena, folder, '/', subdir ? subdir : cairn_arena_printf(arena, "%d", composition->job));
    return cairn_config_join(arena, *folder == '/' ? "" : cwd, '/', folder);
}

static void set_text(cairn_arena *arena, cairn_config *hydra, const char *key, const char *text) {
    cairn_config_set(arena, hydra, key, cairn_config_text(arena, text, runtime));
}

static void list_overrides(cairn_arena *arena, cairn_composition *composition, const char *key, bool settings) {
    cairn_config *list = cairn_config_new(arena, CAIRN_CONFIG_LIST, runtime);
    for (int i = 0; i < composition->overrides.count; i++)
        if (cairn_override_is_setting(&composition->overrides.at[i]) == settings)
            cairn_config_append(arena, list, cairn_config_text(arena, composition->overrides.at[i].argument, runtime));
    cairn_config_set(arena, composition->hydra, key, list);
}

static void describe_job(cairn_arena *arena, cairn_composition *composition, const char *config_name) {
    cairn_config *hydra = composition->hydra;
    int job = composition->job;
    set_text(arena, hydra, "job.override_dirname", override_dirname(arena, composition));
    set_text(arena, hydra, "job.config_name", config_name);
    if (!cairn_config_get(hydra, "job.name"))
        set_text(arena, hydra, "job.name", cairn_path_stem(arena, config_name));
    set_text(arena, hydra, "job.id", job < 0 ? "???" : cairn_arena_printf(arena, "%d", job));
    cairn_config_set(arena, hydra, "job.num",
                     job < 0 ? cairn_config_text(arena, "???", runtime) : cairn_config_int(arena, job, runtime));
    list_overrides(arena, composition, "overrides.hydra", true);
    list_overrides(arena, composition, "overrides.task", false);
}

static bool check_separators(const cairn_config *hydra, cairn_error *error) {
    enum { LONGEST_SEPARATOR = 16 };
    const cairn_config *style = cairn_config_get(hydra, "job.config.override_dirname");
    for (int i = 0; style && i < style->items.count; i++)
        if (strlen(text_or(style->items.at[i], "")) > LONGEST_SEPARATOR)
            return cairn_refuse_at(error, style->items.at[i]->origin,
                                   "a separator of override_dirname is longer than the limit of %d bytes",
                                   LONGEST_SEPARATOR);
    return true;
}

bool cairn_hydra_finish(cairn_arena *arena, cairn_composition *composition, const char *config_name,
                        cairn_config *choices, cairn_error *error) {
    cairn_config *hydra = cairn_config_remove(composition->root, "hydra");
    if (!hydra || hydra->kind == CAIRN_CONFIG_NULL)
        hydra = cairn_config_new(arena, CAIRN_CONFIG_MAP, runtime);
    if (hydra->kind != CAIRN_CONFIG_MAP)
        return cairn_refuse_at(error, hydra->origin, "the key hydra holds Hydra's settings, so it cannot be %s",
                               cairn_config_kind_name(hydra));
    if (!check_separators(hydra, error))
        return false;
    hydra->place = (struct cairn_config_place){.parent = composition->root, .key = "hydra"}; /* for its references */
    composition->hydra = hydra;
    composition->referenced = cairn_config_new(arena, CAIRN_CONFIG_MAP, runtime);
    check_settings(arena, composition, choices);
    describe_job(arena, composition, config_name);
    cairn_config_set(arena, hydra, "runtime.choices", choices);
    char folder[PATH_MAX];
    const char *cwd = getcwd(folder, sizeof folder) ? cairn_arena_printf(arena, "%s", folder) : ".";
    set_text(arena, hydra, "runtime.cwd", cwd);
    set_text(arena, hydra, "runtime.output_dir", output_folder(arena, composition, cwd));
    return true;
}

const char *cairn_composition_choice(const cairn_composition *composition, const char *group) {
    return text_or(cairn_config_child(cairn_config_get(composition->hydra, "runtime.choices"), group), NULL);
}
