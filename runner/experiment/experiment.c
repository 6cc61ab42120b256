#include "runner/experiment/experiment.h"

#include "core/suggest.h"
#include "formats/state_dict.h"
#include "runner/config/bind.h"
#include "runner/config/text.h"
#include "runner/experiment/sections.h"
#include "runner/plugins/plugins.h"
#include "runner/plugins/stamp.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const cairn_origin derived = {"derived by Cairn", 0};

static const char *const sections[] = {"model",      "dataset", "optimizer", "scheduler",      "trainer",
                                       "dataloader", "dist",    "predict",   CAIRN_PLUGINS_KEY};

static bool is_section(const char *key) {
    for (int i = 0; i < CAIRN_COUNT(sections); i++)
        if (!strcmp(key, sections[i]))
            return true;
    return false;
}

/* As when a recipe lands under the name of its group. */
static bool holds_a_section(const cairn_config *node) {
    for (int i = 0; i < CAIRN_COUNT(sections); i++)
        if (cairn_config_child(node, sections[i]))
            return true;
    return cairn_config_child(node, "hydra");
}

static bool refuse_unread(cairn_arena *arena, const cairn_config *top, const cairn_config *unread, cairn_error *error) {
    cairn_suggestion suggestion = {.word = top->place.key};
    for (int i = 0; i < CAIRN_COUNT(sections); i++)
        cairn_suggest(&suggestion, sections[i]);
    const char *key = cairn_config_path(arena, unread), *close = suggestion.best;
    cairn_origin_error(error, unread->origin, "nothing reads the key %s", key);
    if (!close)
        close = cairn_config_in_sections(arena, top, top->place.key);
    if (strchr(top->place.key, '.'))
        cairn_error_advise(error, "in a file, a dot does not nest keys: write a.b as a map, `a: {b: VALUE}`");
    else if (unread->origin.line && holds_a_section(top))
        cairn_error_advise(error, "for a file's keys to start at the root, its first line is `# @package _global_`");
    else if (close)
        cairn_error_advise(error, "did you mean %s%s?", close, key + strlen(top->place.key));
    else
        cairn_error_advise(error, "a key is read by a ${...}, or lies under one of: %s",
                           cairn_text_join(arena, sections, CAIRN_COUNT(sections), ", "));
    return false;
}

/* Any other key is a user's variable, whose work is done once it is resolved. */
static cairn_config *take_sections(cairn_arena *arena, const cairn_composition *composition, cairn_error *error) {
    cairn_config *root = cairn_config_new(arena, CAIRN_CONFIG_MAP, composition->root->origin);
    for (int i = 0; i < composition->root->items.count; i++) {
        const cairn_config *top = composition->root->items.at[i], *unread;
        if (is_section(top->place.key) || !strcmp(top->place.key, CAIRN_STAMPS_KEY)) {
            cairn_config_adopt(arena, root, top, cairn_config_copy(arena, top));
        } else if ((unread = cairn_composition_unread(arena, composition, top))) {
            refuse_unread(arena, top, unread, error);
            return NULL;
        }
    }
    return root;
}

static bool bind_section(cairn_experiment *experiment, const char *key, const cairn_component *section, void *config,
                         cairn_error *error) {
    return cairn_bind(experiment->arena, experiment->root, key, section->options, config, error) &&
           (!section->check || section->check(config, error));
}

static bool bind_group(cairn_experiment *experiment, const cairn_registry *registry, cairn_bound *bound,
                       cairn_error *error) {
    return cairn_bind_component(experiment->arena, experiment->root, registry->group, registry, bound, error);
}

bool cairn_is_data_path(const char *key) {
    static const char *const endings[] = {".root", ".path", ".weights", ".backgrounds", ".estimates", "_list", "_file"};
    for (int i = 0; i < CAIRN_COUNT(endings); i++)
        if (cairn_has_suffix(key, endings[i]))
            return cairn_path_within(key, "dataset", '.');
    return false;
}

/* One that is unset becomes empty, so that it binds. */
static void find_data_paths(cairn_experiment *experiment, cairn_config *node) {
    if (!node)
        return;
    for (int i = 0; node->kind == CAIRN_CONFIG_MAP && i < node->items.count; i++)
        find_data_paths(experiment, node->items.at[i]);
    if (!cairn_is_data_path(cairn_config_path(experiment->arena, node)))
        return;
    CAIRN_PUSH(experiment->arena, &experiment->data_paths, node);
    if (node->kind == CAIRN_CONFIG_MISSING)
        cairn_config_replace(node, cairn_config_text(experiment->arena, "", node->origin));
    if (node->text && !*node->text && !experiment->unset_path)
        experiment->unset_path = node;
}

static bool bind_components(cairn_experiment *experiment, cairn_error *error) {
    find_data_paths(experiment, cairn_config_child(experiment->root, "dataset"));
    cairn_bound model, dataset, optimizer, scheduler;
    if (!bind_group(experiment, &cairn_models, &model, error) ||
        !bind_group(experiment, &cairn_optimizers, &optimizer, error) ||
        !bind_group(experiment, &cairn_schedulers, &scheduler, error) ||
        !bind_group(experiment, &cairn_datasets, &dataset, error))
        return false;
    experiment->model = (const cairn_model *)model.component;
    experiment->model_config = model.config;
    experiment->dataset = (const cairn_dataset *)dataset.component;
    experiment->dataset_config = dataset.config;
    experiment->optimizer = (const cairn_optimizer_kind *)optimizer.component;
    experiment->optimizer_config = optimizer.config;
    experiment->schedule =
        (cairn_schedule){.scheduler = (const cairn_scheduler *)scheduler.component,
                         .config = scheduler.config,
                         .peak = cairn_optimizer_peak_lr(optimizer.config),
                         .steps = experiment->trainer.steps,
                         .hold_after = experiment->trainer.hold_after.set ? experiment->trainer.hold_after.value : 0};
    return true;
}

static bool check_monitor(const cairn_experiment *experiment, cairn_error *error) {
    const char *monitor = experiment->trainer.monitor, *all = "loss";
    cairn_suggestion suggestion = {.word = monitor};
    cairn_suggest(&suggestion, "loss");
    for (const cairn_score_spec *score = experiment->model->task->scores; score->name; score++) {
        cairn_suggest(&suggestion, score->name);
        all = cairn_arena_printf(experiment->arena, "%s, %s", all, score->name);
    }
    if (suggestion.best && !strcmp(suggestion.best, monitor))
        return true;
    cairn_origin_error(error, cairn_config_get(experiment->root, "trainer.monitor")->origin,
                       "trainer.monitor is %s, which is not a validation metric of %s", monitor,
                       experiment->model->component.name);
    if (suggestion.best)
        cairn_error_advise(error, "did you mean %s?", suggestion.best);
    cairn_error_advise(error, "the metrics are: %s", all);
    return false;
}

/* The config records the direction, so that a table of runs needs no task to tell which is best. */
static bool settle_monitor(cairn_experiment *experiment, cairn_error *error) {
    cairn_trainer_config *trainer = &experiment->trainer;
    const cairn_task *task = experiment->model->task;
    if (trainer->monitor && !check_monitor(experiment, error))
        return false;
    if (!trainer->monitor)
        trainer->monitor = task->monitor;
    if (trainer->monitor_mode == CAIRN_MONITOR_AUTO) {
        trainer->monitor_mode = cairn_higher_is_better(task, trainer->monitor) ? CAIRN_MONITOR_MAX : CAIRN_MONITOR_MIN;
        cairn_config_set(experiment->arena, experiment->root, "trainer.monitor_mode",
                         cairn_config_text(experiment->arena, cairn_monitor_modes[trainer->monitor_mode], derived));
    }
    return true;
}

/* A config without the node gets the defaults of the model's task. */
static bool bind_predict(cairn_experiment *experiment, cairn_error *error) {
    const cairn_component *own = &experiment->model->task->predict;
    const cairn_config *target = cairn_config_get(experiment->root, "predict._target_");
    cairn_bound bound = {own, cairn_arena_alloc(experiment->arena, own->config_size)};
    if (target ? !bind_group(experiment, &cairn_predict_options, &bound, error)
               : !bind_section(experiment, "predict", own, bound.config, error))
        return false;
    experiment->predict_config = bound.config;
    if (!target || bound.component == own)
        return true;
    const char *model = experiment->model->component.name;
    if (cairn_experiment_overrides(experiment, "model") && !cairn_experiment_overrides(experiment, "predict"))
        return cairn_refuse(error,
                            "%s is a %s model, but the rest of the config is for %s\n"
                            "  a run or an experiment keeps its task: leave out model=, or name one for %s",
                            model, own->name, bound.component->name, own->name);
    return cairn_refuse_at(error, target->origin, "predict is %s, but %s is a %s model\n  choose predict=%s",
                           bound.component->name, model, own->name, own->name);
}

/* Only the folder above has to exist, so that a path keeps its spelling after its file is deleted. */
static void make_absolute(cairn_arena *arena, cairn_config *node) {
    if (!node || node->kind != CAIRN_CONFIG_TEXT || !*node->text || *node->text == '/')
        return;
    char folder[PATH_MAX];
    if (realpath(dirname(cairn_arena_printf(arena, "%s", node->text)), folder))
        node->text = cairn_arena_printf(arena, "%s/%s", folder, basename(cairn_arena_printf(arena, "%s", node->text)));
}

/* The files that its pretrained modules start from. */
static void make_model_paths_absolute(cairn_arena *arena, cairn_config *node) {
    for (int i = 0; node->kind == CAIRN_CONFIG_MAP && i < node->items.count; i++)
        make_model_paths_absolute(arena, node->items.at[i]);
    if (cairn_has_suffix(node->place.key, "_dir") || cairn_has_suffix(node->place.key, "_path") ||
        (node->text && cairn_is_state_dict_name(node->text)))
        make_absolute(arena, node);
}

static void set_null(cairn_experiment *experiment, const char *key) {
    cairn_config_set(experiment->arena, experiment->root, key,
                     cairn_config_new(experiment->arena, CAIRN_CONFIG_NULL, derived));
}

/* The components keep what they were bound to, so that messages show paths as the user wrote them. */
static void make_repeatable(cairn_experiment *experiment) {
    cairn_arena *arena = experiment->arena;
    const cairn_config *root = cairn_config_get(experiment->root, "dataset.root");
    for (int i = 0; i < experiment->data_paths.count; i++) {
        cairn_config *path = experiment->data_paths.at[i];
        bool of_member = root && root->text && path->place.parent != root->place.parent;
        bool starts_at_mix = of_member && (!strcmp(path->place.key, "root") || !strcmp(path->place.key, "path"));
        if (!starts_at_mix)
            make_absolute(arena, path);
    }
    make_absolute(arena, cairn_config_get(experiment->root, "trainer.loadckpt"));
    make_model_paths_absolute(arena, cairn_config_child(experiment->root, "model"));
    set_null(experiment, "trainer.stop_after");
    cairn_config_set(arena, experiment->root, "trainer.resume", cairn_config_bool(arena, false, derived));
    if (!experiment->trainer.epochs.set)
        set_null(experiment, "trainer.epochs");
}

static bool check_hold(const cairn_schedule *schedule, cairn_error *error) {
    return schedule->hold_after <= schedule->steps ||
           cairn_refuse(error,
                        "trainer.hold_after is %" PRId64 ", but the run ends at step %" PRId64 "\n"
                        "  to stop before the schedule's end, set trainer.stop_after",
                        schedule->hold_after, schedule->steps);
}

bool cairn_experiment_bind(cairn_arena *arena, cairn_composition *composition, cairn_experiment *experiment,
                           cairn_error *error) {
    if (!cairn_composition_resolve(arena, composition, error))
        return false;
    *experiment = (cairn_experiment){.arena = arena,
                                     .root = take_sections(arena, composition, error),
                                     .overrides = composition->overrides,
                                     .group = cairn_group_alone()};
    if (!experiment->root || !cairn_plugins_settle(arena, composition, experiment->root, error))
        return false;
    if (composition->job == CAIRN_SINGLE_RUN &&
        !cairn_place_compose(arena, composition, "run.dir", &experiment->place, error))
        return false;
    /* A shipped recipe serves other variants of its model too. */
    cairn_drop_idle_options(cairn_config_child(experiment->root, "model"), &composition->search);
    cairn_trainer_config *trainer = &experiment->trainer;
    if (!bind_section(experiment, "trainer", &cairn_trainer, trainer, error) ||
        !bind_section(experiment, "dataloader", &cairn_dataloader, &experiment->loader, error) ||
        !bind_section(experiment, "dist", &cairn_dist, &experiment->dist, error) ||
        !bind_components(experiment, error) || !bind_predict(experiment, error) || !settle_monitor(experiment, error))
        return false;
    if (!trainer->logdir_name)
        trainer->logdir_name = experiment->model->component.name;
    experiment->place.parent = trainer->logdir;
    experiment->place.name = trainer->logdir_name;
    if (cairn_experiment_overrides(experiment, "trainer.steps"))
        trainer->epochs.set = false;
    make_repeatable(experiment);
    return trainer->epochs.set || check_hold(&experiment->schedule, error);
}

bool cairn_experiment_overrides(const cairn_experiment *experiment, const char *key) {
    return cairn_overrides_find(&experiment->overrides, key) != NULL;
}

bool cairn_experiment_count_epochs(cairn_experiment *experiment, int64_t samples, cairn_error *error) {
    cairn_schedule *schedule = &experiment->schedule;
    schedule->steps_per_epoch = cairn_loader_steps_per_epoch(&experiment->loader, samples);
    cairn_optional_int epochs = experiment->trainer.epochs;
    if (!epochs.set)
        return true;
    if (schedule->steps_per_epoch > CAIRN_MAX_STEPS / epochs.value)
        return cairn_refuse(error, "trainer.epochs is %d, of %" PRId64 " steps each; a run has at most %d steps",
                            epochs.value, schedule->steps_per_epoch, CAIRN_MAX_STEPS);
    schedule->steps = epochs.value * schedule->steps_per_epoch;
    cairn_config_set(experiment->arena, experiment->root, "trainer.steps",
                     cairn_config_int(experiment->arena, schedule->steps, derived));
    return check_hold(schedule, error);
}

static const cairn_config *first_required(const cairn_config *node) {
    const cairn_config *found = node->required ? node : NULL;
    for (int i = 0; !found && i < node->items.count; i++)
        found = first_required(node->items.at[i]);
    return found;
}

bool cairn_experiment_has_required(const cairn_experiment *experiment, cairn_error *error) {
    const cairn_config *unset = first_required(experiment->root);
    if (!unset)
        return true;
    const char *key = cairn_config_path(experiment->arena, unset);
    return cairn_refuse_at(error, unset->origin, "%s needs a value\n  give it as %s=..., or do without: %s=null", key,
                           key, key);
}
