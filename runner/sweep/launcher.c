#include "runner/sweep/launcher.h"

#include "runner/config/print.h"
#include "runner/config/resolve.h"
#include "runner/config/yaml.h"
#include "runner/logdir/logdir.h"
#include "runner/sweep/pool.h"
#include "runner/sweep/share.h"

#include <string.h>

static const cairn_origin nowhere = {"hydra.launcher", 0};

static bool names_slurm(const char *name) {
    return name && strcasestr(name, "slurm");
}

/* n_jobs is the name that Hydra's joblib launcher has for -j. There, -1 is one for each core. */
static bool take_parallel(cairn_launcher *launcher, cairn_error *error) {
    const cairn_config *value = cairn_config_remove(launcher->settings, "n_jobs");
    if (!value || value->kind == CAIRN_CONFIG_NULL)
        return true;
    int64_t count = value->kind != CAIRN_CONFIG_INT ? 0
                    : value->integer == -1          ? cairn_share_core_count()
                                                    : value->integer;
    if (count < 1 || count > CAIRN_MAX_PARALLEL)
        return cairn_refuse_at(error, value->origin, "hydra.launcher.n_jobs must be a number of jobs, 1 to %d",
                               CAIRN_MAX_PARALLEL);
    launcher->parallel = (int)count;
    return true;
}

/* Takes out of the settings all that is not Slurm's. */
static bool settle(cairn_launcher *launcher, cairn_error *error) {
    if (launcher->settings->kind != CAIRN_CONFIG_MAP)
        return cairn_refuse_at(error, launcher->settings->origin, "hydra.launcher must be a map, but is %s",
                               cairn_config_kind_name(launcher->settings));
    const cairn_config *target = cairn_config_remove(launcher->settings, "_target_");
    if (target)
        launcher->slurm = names_slurm(target->text);
    return take_parallel(launcher, error);
}

static cairn_config *or_empty(cairn_arena *arena, cairn_config *settings) {
    return settings ? settings : cairn_config_new(arena, CAIRN_CONFIG_MAP, nowhere);
}

bool cairn_launcher_compose(cairn_arena *arena, const cairn_composition *composition, cairn_launcher *launcher,
                            cairn_error *error) {
    const char *choice = cairn_composition_choice(composition, "hydra/launcher");
    cairn_config *settings;
    if (!cairn_composition_setting(arena, composition, "launcher", &settings, error))
        return false;
    *launcher = (cairn_launcher){.slurm = names_slurm(choice), .settings = or_empty(arena, settings)};
    if (choice && !settings && !launcher->slurm && strcmp(choice, "basic") && strcmp(choice, "joblib") &&
        strcmp(choice, "submitit_local"))
        CAIRN_PUSH(arena, &launcher->warnings,
                   cairn_arena_printf(arena, "Cairn does not act on hydra/launcher=%s; --launcher takes local or slurm",
                                      choice));
    return settle(launcher, error);
}

bool cairn_launcher_read(cairn_arena *arena, const char *folder, cairn_launcher *launcher, cairn_error *error) {
    const char *path = cairn_logdir_join(arena, folder, "launcher.yaml");
    const cairn_config *saved = cairn_is_file(path) ? cairn_config_load(arena, path, error) : or_empty(arena, NULL);
    *launcher = (cairn_launcher){
        .settings = saved ? cairn_resolve(&(cairn_resolver){.arena = arena, .error = error}, saved) : NULL};
    return launcher->settings && settle(launcher, error);
}

static bool apply(cairn_arena *arena, cairn_launcher *launcher, const char *argument, size_t prefix,
                  cairn_error *error) {
    cairn_overrides overrides;
    if (!cairn_overrides_parse(arena, (cairn_names){.at = &argument, .count = 1}, &overrides, error))
        return false;
    const cairn_override *override = overrides.at;
    if (override->action == CAIRN_OVERRIDE_DELETE)
        cairn_config_remove(launcher->settings, override->key + prefix);
    else if (!override->value || override->value->kind == CAIRN_CONFIG_TEMPLATE)
        return cairn_refuse_at(error, override->origin, "in a resume, %s takes one plain value", override->key);
    else
        cairn_config_set(arena, launcher->settings, override->key + prefix, cairn_config_copy(arena, override->value));
    return true;
}

bool cairn_launcher_take_overrides(cairn_arena *arena, cairn_launcher *launcher, cairn_names *arguments,
                                   cairn_error *error) {
    static const char prefix[] = "hydra.launcher.";
    cairn_names others = {0};
    for (int i = 0; i < arguments->count; i++) {
        const char *argument = arguments->at[i];
        if (strncmp(argument + strspn(argument, "+~"), prefix, strlen(prefix)))
            CAIRN_PUSH(arena, &others, argument);
        else if (!apply(arena, launcher, argument, strlen(prefix), error))
            return false;
    }
    *arguments = others;
    return settle(launcher, error);
}

void cairn_launcher_set_parallel(cairn_arena *arena, cairn_launcher *launcher, int count) {
    if (launcher->slurm)
        cairn_config_put(arena, launcher->settings, "array_parallelism", cairn_config_int(arena, count, nowhere));
    else
        launcher->parallel = count;
}

const char *cairn_launcher_yaml(cairn_arena *arena, const cairn_launcher *launcher, cairn_error *error) {
    cairn_config *all = cairn_config_copy(arena, launcher->settings);
    cairn_config_put(arena, all, "_target_", cairn_config_text(arena, launcher->slurm ? "slurm" : "local", nowhere));
    if (launcher->parallel)
        cairn_config_put(arena, all, "n_jobs", cairn_config_int(arena, launcher->parallel, nowhere));
    return cairn_config_yaml(arena, all, error);
}

void cairn_launcher_warn_of_local(cairn_arena *arena, cairn_launcher *launcher) {
    for (int i = 0; i < launcher->settings->items.count; i++)
        CAIRN_PUSH(arena, &launcher->warnings,
                   cairn_arena_printf(arena, "Cairn does not act on hydra.launcher.%s without --launcher slurm",
                                      launcher->settings->items.at[i]->place.key));
}
