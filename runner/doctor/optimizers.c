#include "runner/doctor/checks.h"

#include "core/random.h"
#include "kernels/device.h"
#include "kernels/math/update.h"
#include "optim/optimizer.h"
#include "runner/doctor/compare.h"

#include <inttypes.h>

enum { STEPS = 4, OVERFLOWING_STEP = 2 };

/* Start it as {.params.backend = ...}. */
typedef struct {
    cairn_params params;
    cairn_optimizer *optimizer;
    const float *loss; /* and its divisor, on the device */
    float norms[STEPS];
} trial;

static bool prepare(trial *t, const cairn_optimizer_kind *kind, const void *config, cairn_error *error) {
    static const struct {
        const char *name;
        int64_t count;
    } weights[] = {{"less than a pack", 3}, {"frozen", 40}, {"more than a span", CAIRN_SPAN_FLOATS + 77}};
    static float loss[] = {1, 4};
    for (int i = 0; i < CAIRN_COUNT(weights); i++) {
        cairn_param entry = {weights[i].name, CAIRN_SHAPE(weights[i].count), .init = {CAIRN_INIT_UNIFORM, 1}};
        cairn_params_add(&t->params, entry)->trained = i != 1;
    }
    if (!cairn_params_initialise(&t->params, 0, error) || !cairn_params_place(&t->params, true, error))
        return false;
    t->loss = cairn_params_upload(&t->params, loss, sizeof loss, error);
    t->optimizer = cairn_optimizer_create(kind, config, &t->params, error);
    return t->loss && t->optimizer;
}

/* The gradients shrink, so that only the first step is clipped and AMSGrad's maximum matters. They stay clear of any
 * weight decay's term, since Adam would magnify the rounding of a sum near zero. */
static bool take_step(trial *t, int step, cairn_error *error) {
    cairn_backend *backend = t->params.backend;
    float *gradients = cairn_params_buffer(&t->params, error);
    if (!gradients)
        return false;
    cairn_random stream = cairn_random_named((uint64_t)step, "gradients");
    for (int64_t i = 0; i < t->params.size; i++)
        gradients[i] = (float)cairn_random_uniform(&stream, 1, 2) * (i % 3 ? 1.0F : -1.0F) * (step ? 4.0F : 400.0F);
    if (step == OVERFLOWING_STEP)
        gradients[0] = INFINITY;
    backend->copy(backend, t->params.device_gradients, gradients, cairn_params_bytes(&t->params));
    cairn_optimizer_step update = {.lr = 0.1, .max_norm = 5000, .loss = {t->loss, t->loss + 1, 1}};
    if (!cairn_optimizer_start(t->optimizer, update, error) || !backend->wait(backend, error))
        return false;
    double norm = cairn_optimizer_finish(t->optimizer);
    t->norms[step] = isfinite(norm) ? (float)norm : -1;
    return true;
}

static bool run(trial *t, const cairn_optimizer_kind *kind, const void *config, cairn_error *error) {
    bool ok = prepare(t, kind, config, error);
    for (int step = 0; ok && step < STEPS; step++)
        ok = take_step(t, step, error);
    return ok && cairn_optimizer_fetch(t->optimizer, error);
}

static bool agree(const char *what, const float *got, const float *wanted, int64_t count, cairn_error *error) {
    cairn_difference d = cairn_compare(cairn_floats_at(got), cairn_floats_at(wanted), count, 2e-5);
    return !d.count || cairn_fail(error, "value %" PRId64 " of %s is %.7g, not %.7g", d.first, what, d.got, d.wanted);
}

static bool try_config(cairn_backend *backend, const cairn_optimizer_kind *kind, const void *config,
                       cairn_error *error) {
    trial cpu = {.params.backend = cairn_cpu_backend()}, tried = {.params.backend = backend};
    bool ok = run(&cpu, kind, config, error) && run(&tried, kind, config, error) &&
              agree("the gradient's norms", tried.norms, cpu.norms, STEPS, error) &&
              agree("the weights", tried.params.values, cpu.params.values, cpu.params.size, error);
    for (int i = 0; ok && i < cpu.optimizer->slot_count; i++)
        ok = agree(cpu.optimizer->slot_names[i], tried.optimizer->slots[i], cpu.optimizer->slots[i], cpu.params.size,
                   error);
    cairn_params_free(&tried.params);
    cairn_params_free(&cpu.params);
    return ok;
}

/* False if the option is not one that is off: false, or zero. */
static bool turn_on(const cairn_option *option, char *config) {
    void *field = config + option->offset;
    if (option->type == CAIRN_OPTION_BOOL && !*(bool *)field)
        *(bool *)field = true;
    else if (option->type == CAIRN_OPTION_FLOAT && *(double *)field == 0)
        *(double *)field = 0.25;
    else
        return false;
    return true;
}

/* Tries each of the options from this one on as it is and, if that is off, turned on. */
static void try_variants(cairn_backend *backend, const cairn_optimizer_kind *kind, const cairn_option *option,
                         const char *config, const char *turned_on, cairn_findings *findings) {
    const cairn_component *component = &kind->component;
    if (!option->name) {
        cairn_error error = {0};
        bool allowed = !component->check || component->check(config, &(cairn_error){0});
        if (allowed && !try_config(backend, kind, config, &error))
            cairn_find(findings, component->name, "%s%s", turned_on, error.message);
        return;
    }
    try_variants(backend, kind, option + 1, config, turned_on, findings);
    char *variant = cairn_arena_copy(findings->arena, config, component->config_size);
    if (turn_on(option, variant))
        try_variants(backend, kind, option + 1, variant,
                     cairn_arena_printf(findings->arena, "%swith %s, ", turned_on, option->name), findings);
}

void cairn_check_optimizers(cairn_backend *backend, cairn_findings *findings) {
    for (const cairn_component *const *member = cairn_optimizers.members; *member; member++) {
        char *config = cairn_arena_alloc(findings->arena, (*member)->config_size);
        cairn_options_preset((*member)->options, config);
        try_variants(backend, (const cairn_optimizer_kind *)*member, (*member)->options, config, "", findings);
    }
}
