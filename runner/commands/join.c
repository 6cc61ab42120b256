#include "runner/commands/join.h"

#include "runner/commands/config.h"
#include "runner/config/print.h"
#include "runner/config/text.h"
#include "runner/config/yaml.h"
#include "runner/dist/alike.h"
#include "runner/dist/ranks.h"
#include "runner/experiment/saved_config.h"

/* Also among a mix's members. */
static const cairn_config *first_value(const cairn_config *node, const char *name) {
    const cairn_config *value = cairn_config_child(node, name);
    for (int i = 0; node && !value && i < node->items.count; i++)
        value = first_value(node->items.at[i], name);
    return value;
}

static void inherit_dataset_options(cairn_arena *arena, const cairn_config *saved, cairn_composition *composition) {
    cairn_config *node = cairn_config_child(composition->root, "dataset");
    const cairn_config *target = cairn_config_child(node, "_target_");
    if (!cairn_composition_choice(composition, "dataset") || !target || !target->text)
        return;
    const cairn_dataset *dataset = (const cairn_dataset *)cairn_registry_find(&cairn_datasets, target->text);
    for (const char *const *name = dataset ? dataset->inherited : NULL; name && *name; name++) {
        const cairn_config *value = first_value(cairn_config_child(saved, "dataset"), *name);
        if (value && !cairn_overrides_find(&composition->overrides, cairn_config_join(arena, "dataset", '.', *name)))
            cairn_config_put(arena, node, *name, cairn_config_copy(arena, value));
    }
}

#define TUNING "tuned/dataset"

/* With weights and inputs of their own, users name no dataset. They mean the published model, and not the settings for
 * a short first run that the default dataset brings. */
static bool wants_no_tuning(const cairn_job *job, const cairn_composition *composition) {
    const cairn_overrides *given = &composition->overrides;
    return job->paths.count && (job->checkpoint || cairn_overrides_find(given, "trainer.loadckpt")) &&
           cairn_composition_choice(composition, TUNING) && !cairn_overrides_find(given, TUNING) &&
           !cairn_overrides_find(given, "dataset") && !cairn_overrides_find(given, "experiment");
}

static bool compose_anew(const cairn_job *job, const cairn_config_source *source, cairn_composition *composition,
                         cairn_error *error) {
    cairn_arena *arena = job->call->arena;
    if (!cairn_compose(arena, source, job->overrides, composition, error))
        return false;
    if (!wants_no_tuning(job, composition))
        return true;
    cairn_names words = {0};
    for (int i = 0; i < job->overrides.count; i++)
        CAIRN_PUSH(arena, &words, job->overrides.at[i]);
    CAIRN_PUSH(arena, &words, "~" TUNING);
    return cairn_compose(arena, source, words, composition, error);
}

bool cairn_job_compose(const cairn_job *job, cairn_composition *composition, cairn_error *error) {
    cairn_arena *arena = job->call->arena;
    cairn_config_source source = cairn_call_source(job->call);
    if (!job->saved)
        return compose_anew(job, &source, composition, error);
    if (!cairn_recompose(arena, &source, cairn_saved_extend(arena, job->saved, job->overrides), job->overrides,
                         composition, error))
        return false;
    inherit_dataset_options(arena, job->saved, composition);
    return true;
}

static bool find_world(const cairn_job *job, cairn_world *world, cairn_error *error) {
    const cairn_experiment *experiment = &job->experiment;
    int nproc = experiment->dist.nproc;
    bool is_asked_for =
        cairn_experiment_overrides(experiment, "dist.nproc") || cairn_experiment_overrides(experiment, "dist");
    if (!cairn_world_read(job->call->arena, world, error))
        return false;
    /* A checkpoint's dist.nproc suited the machine that trained it. */
    if (world->kind == CAIRN_NO_LAUNCHER && nproc > 1 && (is_asked_for || !job->checkpoint))
        *world = cairn_world_create(job->call->arena, nproc);
    if (world->kind == CAIRN_LAUNCHER && is_asked_for && !world->rank && nproc != world->size)
        fprintf(stderr, "warning: dist.nproc is %d, but %s decides, and its number of ranks is %d\n", nproc,
                world->launcher, world->size);
    return true;
}

static bool is_override(const cairn_job *job, const char *word) {
    for (int i = 0; i < job->overrides.count; i++)
        if (word == job->overrides.at[i])
            return true;
    return false;
}

/* Without the overrides, whose effect is compared instead. */
static const char *command_text(const cairn_job *job) {
    const cairn_call *call = job->call;
    cairn_names words = {0};
    CAIRN_PUSH(call->arena, &words, call->arguments.at[1]);
    for (int i = 0; i < call->words.count; i++)
        if (!is_override(job, call->words.at[i]))
            CAIRN_PUSH(call->arena, &words, call->words.at[i]);
    for (const cairn_given_flag *given = call->flags.at; given < call->flags.at + call->flags.count; given++)
        CAIRN_PUSH(
            call->arena, &words,
            cairn_arena_printf(call->arena, "%s%s%s", given->flag->name, *given->value ? "=" : "", given->value));
    return cairn_text_join(call->arena, words.at, words.count, " ");
}

/* What each rank has found for itself may differ by a moment: the time, the newest run, and its newest checkpoint. */
static bool take_findings(cairn_job *job, cairn_group *group, struct timespec *now, cairn_error *error) {
    cairn_arena *arena = job->call->arena;
    const char *saved = job->saved ? cairn_config_yaml(arena, job->saved, error) : NULL;
    if ((job->saved && !saved) || !group->broadcast(group, now, sizeof *now, error) ||
        !group->broadcast(group, &job->step, sizeof job->step, error) ||
        !cairn_group_share_text(group, &job->logdir, arena, error) ||
        !cairn_group_share_text(group, &job->checkpoint, arena, error) ||
        !cairn_group_share_text(group, &saved, arena, error))
        return false;
    if (saved && !cairn_leads(group))
        job->saved = cairn_config_parse(arena, saved, "rank 0's saved config", error);
    return !saved || job->saved;
}

static bool bind_again(cairn_job *job, struct timespec now, cairn_composition *composition, cairn_error *error) {
    if (!cairn_job_compose(job, composition, error))
        return false;
    composition->now = now;
    return cairn_experiment_bind(job->call->arena, composition, &job->experiment, error);
}

bool cairn_job_join(cairn_job *job, cairn_composition *composition, cairn_error *error) {
    cairn_call *call = job->call;
    cairn_world world;
    if (!find_world(job, &world, error))
        return false;
    if (world.size > 1) {
        cairn_group *group = cairn_ranks_join(&call->ranks, &world, &job->experiment.dist, call->arguments, error);
        struct timespec now = composition->now;
        if (!group || !cairn_alike_commands(group, command_text(job), error) ||
            !take_findings(job, group, &now, error) ||
            !cairn_group_agree(group, cairn_leads(group) || bind_again(job, now, composition, error), error) ||
            !cairn_alike_configs(group, composition->root, error))
            return false;
        job->experiment.group = group;
    }
    job->experiment.dist.nproc = world.size;
    return true;
}

bool cairn_refuse_launcher(cairn_arena *arena, cairn_error *error) {
    cairn_world world;
    return cairn_world_read(arena, &world, error) &&
           (world.kind == CAIRN_NO_LAUNCHER ||
            cairn_refuse(error,
                         "a sweep cannot run under %s, since it starts its jobs itself\n"
                         "  run it directly; dist.nproc=N gives each job N ranks",
                         world.launcher));
}
