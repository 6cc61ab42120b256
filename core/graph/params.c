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

cairn_param *cairn_params_add(cairn_params *params, cairn_param entry) {
    assert(!params->values);
    cairn_param *param = cairn_arena_copy(&params->arena, &entry, sizeof entry);
    param->name = cairn_arena_printf(&params->arena, "%s", entry.name);
    param->count = cairn_shape_count(entry.shape);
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

float *cairn_params_buffer(cairn_params *params, cairn_error *error) {
    return cairn_arena_buffer(&params->arena, (size_t)params->size * sizeof(float), error);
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

bool cairn_params_initialise(cairn_params *params, uint64_t seed, cairn_error *error) {
    if (!params->values && !(params->values = cairn_params_buffer(params, error)))
        return false;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < params->entries.count; i++) {
        const cairn_param *param = params->entries.at[i];
        cairn_random stream = cairn_random_named(seed, param->name);
        for (int64_t k = 0; k < param->count && !param->alias_of; k++)
            params->values[param->offset + k] = (float)draw(param->init, &stream);
    }
    return true;
}

void cairn_params_free(cairn_params *params) {
    cairn_arena_free(&params->arena);
    *params = (cairn_params){0};
}
