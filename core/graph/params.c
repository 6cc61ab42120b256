#include "core/graph/params.h"

#include "core/random.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

enum { ALIGNMENT = 16 }; /* floats */

cairn_param *cairn_params_find(const cairn_params *params, const char *name) {
    for (int i = 0; i < params->entries.count; i++)
        if (!strcmp(params->entries.at[i]->name, name))
            return params->entries.at[i];
    return NULL;
}

static const cairn_pretrained *pretrained_around(const cairn_params *params, const char *name) {
    for (int i = 0; i < params->pretrained.count; i++) {
        const char *module = params->pretrained.at[i]->module;
        size_t length = strlen(module);
        if (!strncmp(name, module, length) && (!name[length] || name[length] == '.'))
            return params->pretrained.at[i];
    }
    return NULL;
}

void cairn_params_add_pretrained(cairn_params *params, cairn_pretrained part) {
    if (pretrained_around(params, part.module))
        return;
    const char **texts[] = {&part.module, &part.stored_as, &part.option, &part.path, &part.file, &part.source};
    for (int i = 0; i < CAIRN_COUNT(texts); i++)
        *texts[i] = *texts[i] ? cairn_arena_printf(&params->arena, "%s", *texts[i]) : NULL;
    CAIRN_PUSH(&params->arena, &params->pretrained, cairn_arena_copy(&params->arena, &part, sizeof part));
}

static bool is_fixed(const cairn_param *param) {
    const cairn_pretrained *part = (param->alias_of ? param->alias_of : param)->pretrained;
    return part && part->frozen;
}

static bool never_changes(const cairn_param *param) {
    const cairn_param *own = param->alias_of ? param->alias_of : param;
    return is_fixed(own) || (own->frozen && own->kind == CAIRN_WEIGHT);
}

/* An alias comes after the entry that it names. */
static int64_t lay_out(cairn_params *params, bool fixed, int64_t end) {
    for (int i = 0; i < params->entries.count; i++) {
        cairn_param *param = params->entries.at[i];
        if (never_changes(param) != fixed)
            continue;
        param->offset = param->alias_of ? param->alias_of->offset : end;
        end += param->alias_of ? 0 : roundup(param->count, ALIGNMENT);
    }
    return end;
}

void cairn_params_settle(cairn_params *params) {
    assert(!params->values);
    int64_t changing = lay_out(params, false, 0);
    params->fixed_size = lay_out(params, true, changing) - changing;
}

cairn_param *cairn_params_add(cairn_params *params, cairn_param entry) {
    assert(!params->values);
    cairn_param *param = cairn_arena_copy(&params->arena, &entry, sizeof entry);
    param->name = cairn_arena_printf(&params->arena, "%s", entry.name);
    param->drawn_as = entry.drawn_as ? cairn_arena_printf(&params->arena, "%s", entry.drawn_as) : param->name;
    param->pretrained = pretrained_around(params, entry.name);
    param->frozen |= is_fixed(param);
    param->count = cairn_shape_count(entry.shape);
    if (entry.first_values)
        param->first_values =
            cairn_arena_copy(&params->arena, entry.first_values, (size_t)param->count * sizeof(float));
    param->offset = entry.alias_of ? entry.alias_of->offset : params->size;
    if (!entry.alias_of)
        params->size += roundup(param->count, ALIGNMENT);
    CAIRN_PUSH(&params->arena, &params->entries, param);
    return param;
}

int64_t cairn_params_weight_count(const cairn_params *params) {
    int64_t count = 0;
    for (int i = 0; i < params->entries.count; i++) {
        const cairn_param *param = params->entries.at[i];
        if (param->kind == CAIRN_WEIGHT && !param->alias_of)
            count += param->count;
    }
    return count;
}

size_t cairn_params_bytes(const cairn_params *params) {
    return (size_t)params->size * sizeof(float);
}

size_t cairn_params_changing_bytes(const cairn_params *params) {
    return (size_t)(params->size - params->fixed_size) * sizeof(float);
}

float *cairn_params_buffer(cairn_params *params, cairn_error *error) {
    return cairn_arena_buffer(&params->arena, cairn_params_bytes(params), error);
}

static double draw(cairn_init init, cairn_random *stream) {
    switch (init.kind) {
    case CAIRN_INIT_UNIFORM:
        return cairn_random_uniform(stream, -init.scale, init.scale);
    case CAIRN_INIT_NORMAL:
        return init.scale * cairn_random_normal(stream);
    default:
        return init.scale;
    }
}

static bool initialise(cairn_params *params, uint64_t seed, bool own_only, cairn_error *error) {
    if (!params->values && !(params->values = cairn_params_buffer(params, error)))
        return false;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < params->entries.count; i++) {
        const cairn_param *param = params->entries.at[i];
        if (param->alias_of || (own_only && param->pretrained && (is_fixed(param) || param->pretrained->path)))
            continue;
        cairn_random stream = cairn_random_named(seed, param->drawn_as);
        for (int64_t k = 0; k < param->count; k++)
            params->values[param->offset + k] =
                param->first_values ? param->first_values[k] : (float)draw(param->init, &stream);
    }
    return true;
}

bool cairn_params_initialise(cairn_params *params, uint64_t seed, cairn_error *error) {
    return initialise(params, seed, false, error);
}

bool cairn_params_initialise_own(cairn_params *params, uint64_t seed, cairn_error *error) {
    return initialise(params, seed, true, error);
}

void *cairn_params_reserve(cairn_params *params, cairn_memory_kind kind, size_t bytes, cairn_error *error) {
    cairn_region region = {.kind = kind};
    if (cairn_region_reserve(params->backend, &region, MAX(bytes, 1), error))
        CAIRN_PUSH(&params->arena, &params->regions, region);
    return region.memory;
}

void *cairn_params_upload(cairn_params *params, void *host, size_t bytes, cairn_error *error) {
    cairn_backend *backend = params->backend;
    if (!host || backend->on_host)
        return host;
    void *copy = cairn_params_reserve(params, CAIRN_DEVICE_MEMORY, bytes, error);
    if (!copy)
        return NULL;
    backend->copy(backend, copy, host, bytes);
    return backend->wait(backend, error) ? copy : NULL;
}

bool cairn_params_place(cairn_params *params, bool with_gradients, cairn_error *error) {
    assert(params->values);
    if (!params->device_values)
        params->device_values = cairn_params_upload(params, params->values, cairn_params_bytes(params), error);
    if (params->device_values && with_gradients && !params->device_gradients)
        params->device_gradients =
            cairn_params_upload(params, cairn_params_buffer(params, error), cairn_params_changing_bytes(params), error);
    return params->device_values && (params->device_gradients || !with_gradients);
}

bool cairn_params_fetch(const cairn_params *params, float *host, const float *device, cairn_error *error) {
    if (!device || device == host)
        return true;
    params->backend->copy(params->backend, host, device, cairn_params_changing_bytes(params));
    return params->backend->wait(params->backend, error);
}

void cairn_params_free(cairn_params *params) {
    for (int i = 0; i < params->regions.count; i++)
        cairn_region_free(params->backend, &params->regions.at[i]);
    cairn_arena_free(&params->arena);
    *params = (cairn_params){0};
}
