#include "runner/plugins/library.h"

#include "cairn/plugin.h"
#include "datasets/dataset.h"
#include "models/model.h"
#include "optim/optimizer.h"
#include "optim/scheduler.h"
#include "runner/plugins/stamp.h"
#include "tasks/plain.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static cairn_arena lasting;
static CAIRN_LIST(const cairn_library *) opened;

bool cairn_check_plain_name(const char *what, const char *name, cairn_error *error) {
    static const char *const values[] = {"null", "true", "false", "inf", "nan"};
    size_t length = 0;
    while (name && (isalnum((unsigned char)name[length]) || name[length] == '_'))
        length++;
    if (!length || name[length] || length > CAIRN_MAX_NAME || !isalpha((unsigned char)*name))
        return cairn_refuse(
            error, "\"%s\" cannot name a %s\n  a name has up to %d letters, digits and _, and starts with a letter",
            name ? name : "", what, CAIRN_MAX_NAME);
    for (int i = 0; i < CAIRN_COUNT(values); i++)
        if (!strcasecmp(name, values[i]))
            return cairn_refuse(error, "\"%s\" cannot name a %s, since a config reads it as a value", name, what);
    return true;
}

static bool require(bool met, const char *group, const cairn_component *component, const char *what,
                    cairn_error *error) {
    return met || cairn_refuse(error, "the %s %s needs %s", group, component->name, what);
}

/* Takes a copy of a descriptor, in which it fills in what may be left out. */
static bool offer(cairn_library *library, cairn_registry *registry, cairn_component *component, cairn_error *error) {
    static const cairn_option no_options[] = {{0}};
    if (!cairn_check_plain_name(registry->group, component->name, error))
        return false;
    component->summary = component->summary ? component->summary : "";
    component->options = component->options ? component->options : no_options;
    for (const cairn_option *option = component->options; option->name; option++)
        if (option->offset + option->bytes > component->config_size)
            return require(false, registry->group, component, "a config_size: the size of its options' struct", error);
    CAIRN_PUSH(&lasting, &library->offered, (cairn_offered){registry, component});
    return true;
}

static bool starts_with_lr(const cairn_component *component) {
    const cairn_option *lr = cairn_option_find(component->options, "lr");
    return lr && lr->type == CAIRN_OPTION_FLOAT && !lr->offset;
}

static bool starts_with_warmup(const cairn_component *component) {
    int in_front = 0;
    for (const cairn_option *option = component->options; option->name; option++)
        in_front += option->offset < sizeof(cairn_warmup);
    return in_front == 2 && cairn_option_find(component->options, "warmup_epochs");
}

/* They are keys of metrics.jsonl beside the runner's own. */
static bool check_scores(const cairn_score_spec *scores, cairn_error *error) {
    static const char *const taken[] = {"step", "epoch", "split", "dataset", "samples", "loss", "lr", "grad_norm"};
    for (const cairn_score_spec *score = scores; score && score->name; score++) {
        if (!cairn_check_plain_name("score", score->name, error))
            return false;
        if (!score->meaning)
            return cairn_refuse(error, "the score %s needs a meaning", score->name);
        for (int i = 0; i < CAIRN_COUNT(taken); i++)
            if (!strcmp(score->name, taken[i]))
                return cairn_refuse(error, "a score cannot be named %s, which a line of metrics has already", taken[i]);
    }
    return true;
}

static bool has_its_classes_option(const cairn_model *model) {
    if (!model->classes_option)
        return true;
    const cairn_option *option = cairn_option_find(model->component.options, model->classes_option);
    return option && option->type == CAIRN_OPTION_OPTIONAL_INT;
}

static bool offer_model(cairn_library *library, const cairn_model *given, cairn_error *error) {
    cairn_model *model = cairn_arena_copy(&lasting, given, sizeof *given);
    if (!given->task) {
        cairn_task plain = cairn_plain_task(given->scores);
        model->task = cairn_arena_copy(&lasting, &plain, sizeof plain);
    }
    return offer(library, &cairn_models, &model->component, error) &&
           require(given->record, "model", &model->component, "a `record` function", error) &&
           require(!given->task || !given->scores, "model", &model->component, "a task or scores, not both", error) &&
           require(has_its_classes_option(model), "model", &model->component,
                   "a CAIRN_OPTIONAL_INT with the name in its classes_option", error) &&
           check_scores(given->scores, error);
}

static bool offer_dataset(cairn_library *library, const cairn_dataset *given, cairn_error *error) {
    cairn_component *component = cairn_arena_copy(&lasting, given, sizeof *given);
    return offer(library, &cairn_datasets, component, error) &&
           require(given->open || given->open_sets, "dataset", component, "an `open` function", error);
}

static bool offer_optimizer(cairn_library *library, const cairn_optimizer_kind *given, cairn_error *error) {
    cairn_component *component = cairn_arena_copy(&lasting, given, sizeof *given);
    return offer(library, &cairn_optimizers, component, error) &&
           require(given->record, "optimizer", component, "a `record` function", error) &&
           require(starts_with_lr(component), "optimizer", component,
                   "`double lr` as the first member of its config, and as an option", error);
}

static bool offer_scheduler(cairn_library *library, const cairn_scheduler *given, cairn_error *error) {
    cairn_component *component = cairn_arena_copy(&lasting, given, sizeof *given);
    return offer(library, &cairn_schedulers, component, error) &&
           require(given->rate, "scheduler", component, "a `rate` function", error) &&
           require(starts_with_warmup(component), "scheduler", component,
                   "a cairn_warmup as the first member of its config, and CAIRN_WARMUP_OPTIONS", error);
}

static bool take_offer(cairn_library *library, const cairn_plugin *plugin, cairn_error *error) {
    if (!plugin)
        return cairn_refuse(error, "it is a library, but no plug-in\n  one of its C files needs a CAIRN_PLUGIN(...)");
    if (plugin->abi != CAIRN_ABI)
        return cairn_refuse(error,
                            "it was built for ABI %d, but Cairn " CAIRN_VERSION " has ABI %d\n"
                            "  build it again, against this Cairn",
                            plugin->abi, CAIRN_ABI);
    for (int i = 0; i < CAIRN_MAX_OFFERED; i++)
        if ((plugin->models[i] && !offer_model(library, plugin->models[i], error)) ||
            (plugin->datasets[i] && !offer_dataset(library, plugin->datasets[i], error)) ||
            (plugin->optimizers[i] && !offer_optimizer(library, plugin->optimizers[i], error)) ||
            (plugin->schedulers[i] && !offer_scheduler(library, plugin->schedulers[i], error)))
            return false;
    return true;
}

/* Every symbol is resolved now, so that none is found missing in the middle of a run. */
static bool load(cairn_library *library, cairn_error *error) {
    void *handle = dlopen(library->path, RTLD_NOW | RTLD_LOCAL);
    if (handle)
        return take_offer(library, dlsym(handle, "cairn_plugin_offer"), error);
    return cairn_refuse(
        error, "%s\n  a plug-in is a shared library, built against this Cairn and linked with all else that it uses",
        dlerror());
}

const cairn_library *cairn_library_open(const char *path, cairn_error *error) {
    char real[PATH_MAX];
    if (!realpath(path, real)) {
        cairn_refuse(error, "cannot find the plug-in %s: %s", path, strerror(errno));
        return NULL;
    }
    for (int i = 0; i < opened.count; i++)
        if (!strcmp(opened.at[i]->path, real))
            return opened.at[i];
    cairn_library *library = CAIRN_NEW(&lasting, cairn_library, 1);
    library->path = cairn_arena_printf(&lasting, "%s", real);
    library->stamp = cairn_plugin_stamp(&lasting, real, error);
    if (!library->stamp)
        return NULL;
    if (!load(library, error)) {
        cairn_error_prefix(error, "cannot load the plug-in %s: ", path);
        return NULL;
    }
    CAIRN_PUSH(&lasting, &opened, library);
    return library;
}
