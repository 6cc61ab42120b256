#include "runner/experiment/weights_file.h"

#include <math.h>
#include <string.h>

enum { NAMES_SHOWN = 5 };

/* NULL if the key does not lie within the stored name. */
static const cairn_param *find_renamed(const cairn_weights_file *file, const char *key, cairn_synonym names) {
    size_t length = strlen(names.stored_as);
    if (length && (strncmp(key, names.stored_as, length) || key[length] != '.'))
        return NULL;
    return cairn_params_find(
        file->params, cairn_arena_printf(file->dict.arena, "%s%s%s", names.module, length ? "" : ".", key + length));
}

static const cairn_param *find_key(const cairn_weights_file *file, const char *key) {
    const cairn_param *param = cairn_params_find(file->params, key);
    for (int i = 0; !param && i < file->params->synonyms.count; i++)
        param = find_renamed(file, key, file->params->synonyms.at[i]);
    return param;
}

/* A LightningModule usually holds the network as `model`. That goes last, since a network may have such a module too.
 */
static const cairn_param *find_entry(const cairn_weights_file *file, const char *name) {
    static const char holder[] = "model.";
    const char *key = cairn_state_dict_key(name);
    const cairn_param *param = cairn_params_find(file->params, name);
    if (!param)
        param = find_key(file, key);
    if (!param && !strncmp(key, holder, strlen(holder)))
        param = find_key(file, cairn_state_dict_key(key + strlen(holder)));
    return param;
}

const char *cairn_key_in_part(const cairn_pretrained *part, const char *name) {
    const char *key = cairn_state_dict_key(name);
    if (!part->stored_as)
        return key;
    size_t length = strlen(part->stored_as);
    return !strncmp(key, part->stored_as, length) && key[length] == '.' ? key + length + 1 : NULL;
}

static const cairn_param *find_in_part(const cairn_weights_file *file, const char *name) {
    const char *key = cairn_key_in_part(file->part, name);
    return key ? cairn_params_find(file->params, cairn_arena_printf(file->dict.arena, "%s.%s", file->part->module, key))
               : NULL;
}

/* As in PyTorch, a scalar may be stored as a list of one. */
static bool fits(cairn_weight_match tensor) {
    cairn_shape stored = tensor.stored->shape, wanted = tensor.param->shape;
    return cairn_shape_equal(stored, wanted) || (wanted.rank == 0 && cairn_shape_equal(stored, CAIRN_SHAPE(1)));
}

static bool same_storage(const cairn_param *a, const cairn_param *b) {
    return a->offset == b->offset && a->count == b->count;
}

static bool is_in_file(const cairn_weights_file *file, const cairn_param *param) {
    for (int i = 0; i < file->matches.count; i++)
        if (same_storage(file->matches.at[i].param, param))
            return true;
    return false;
}

/* Under any of its names. */
static bool starts_anew(const cairn_weights_file *file, const cairn_param *param) {
    for (int i = 0; i < file->anew.count; i++)
        if (same_storage(cairn_params_find(file->params, file->anew.at[i]), param))
            return true;
    return false;
}

static bool needs_values(const cairn_param *param) {
    return param->kind != CAIRN_COUNTER && !param->alias_of;
}

bool cairn_has_own_file(const cairn_pretrained *part) {
    return part && (part->path || part->frozen);
}

static bool is_expected(const cairn_weights_file *file, const cairn_param *param) {
    return needs_values(param) && !starts_anew(file, param) &&
           (file->part ? param->pretrained == file->part : !cairn_has_own_file(param->pretrained));
}

void cairn_weights_match(cairn_weights_file *file, cairn_weights_report *report) {
    cairn_arena *arena = file->dict.arena;
    for (int i = 0; i < file->dict.tensors.count; i++) {
        const cairn_stored_tensor *stored = &file->dict.tensors.at[i];
        cairn_weight_match tensor = {stored,
                                     file->part ? find_in_part(file, stored->name) : find_entry(file, stored->name)};
        if (!tensor.param) {
            CAIRN_PUSH(arena, &report->unexpected, stored->name);
            continue;
        }
        if (starts_anew(file, tensor.param))
            continue;
        CAIRN_PUSH(arena, &file->matches, tensor);
        if (fits(tensor))
            CAIRN_PUSH(arena, &report->loaded, cairn_arena_printf(arena, "%s", tensor.param->name));
        else
            CAIRN_PUSH(arena, &report->mismatched,
                       cairn_arena_printf(arena, "%s has shape %s, but %s holds %s", tensor.param->name,
                                          cairn_shape_text(tensor.param->shape).text, file->dict.path,
                                          cairn_shape_text(stored->shape).text));
    }
    for (int i = 0; i < file->params->entries.count; i++) {
        const cairn_param *param = file->params->entries.at[i];
        if (is_expected(file, param) && !is_in_file(file, param))
            CAIRN_PUSH(arena, &report->missing, cairn_arena_printf(arena, "%s", param->name));
    }
}

bool cairn_weights_hold_all(const cairn_weights_file *file, const cairn_pretrained *part) {
    for (int i = 0; i < file->matches.count; i++)
        if (file->matches.at[i].param->pretrained == part && !fits(file->matches.at[i]))
            return false;
    for (int i = 0; i < file->params->entries.count; i++) {
        const cairn_param *param = file->params->entries.at[i];
        if (param->pretrained == part && needs_values(param) && !is_in_file(file, param))
            return false;
    }
    return true;
}

static bool is_filled(const cairn_weights_file *file, const cairn_param *param) {
    for (int i = 0; i < file->matches.count; i++)
        if (same_storage(file->matches.at[i].param, param) && fits(file->matches.at[i]))
            return true;
    return false;
}

/* It asks where a weight lies, since trainer.freeze sets `frozen` too. */
cairn_names cairn_weights_left_random(cairn_arena *arena, const cairn_weights_file *file) {
    const cairn_params *params = file->params;
    cairn_names names = {0};
    for (int i = 0; i < params->entries.count; i++) {
        const cairn_param *param = params->entries.at[i];
        if (param->offset >= params->size - params->fixed_size && needs_values(param) &&
            !cairn_has_own_file(param->pretrained) && !param->first_values && !is_filled(file, param))
            CAIRN_PUSH(arena, &names, cairn_arena_printf(arena, "%s", param->name));
    }
    return names;
}

void cairn_advise_names(cairn_error *error, const char *label, cairn_names names) {
    for (int i = 0; i < names.count && i < NAMES_SHOWN; i++)
        cairn_error_advise(error, "%s: %s", label, names.at[i]);
    if (names.count > NAMES_SHOWN)
        cairn_error_advise(error, "%s: %d more", label, names.count - NAMES_SHOWN);
}

/* The first tensor of the file that goes to the same place; it may be `tensor` itself. */
static const cairn_stored_tensor *first_twin(const cairn_weights_file *file, cairn_weight_match tensor) {
    const cairn_weight_match *twin = file->matches.at;
    while (!same_storage(twin->param, tensor.param) || !fits(*twin))
        twin++;
    return twin->stored;
}

static bool check_finite(const char *path, cairn_weight_match tensor, const float *values, cairn_error *error) {
    for (int64_t i = 0; i < tensor.param->count; i++)
        if (!isfinite(values[i]))
            return cairn_refuse(
                error, "%s: %s holds a value that is not a finite float32\n  use weights from before the run diverged",
                path, tensor.stored->name);
    return true;
}

/* If a file gives one entry twice, taking either would hide the other. */
static bool check_twin(cairn_weights_file *file, cairn_weight_match tensor, const cairn_stored_tensor *twin,
                       cairn_error *error) {
    cairn_arena scratch = {0};
    size_t bytes = (size_t)tensor.param->count * sizeof(float);
    void *values = cairn_arena_buffer(&scratch, bytes, error);
    bool ok = values && cairn_state_dict_read(&file->dict, tensor.stored, values, error);
    if (ok && memcmp(values, file->params->values + tensor.param->offset, bytes))
        ok = cairn_refuse(error, "%s: %s and %s name one tensor, but their values differ\n  remove one of them",
                          file->dict.path, twin->name, tensor.stored->name);
    cairn_arena_free(&scratch);
    return ok;
}

static bool load_tensor(cairn_weights_file *file, cairn_weight_match tensor, cairn_error *error) {
    const cairn_stored_tensor *twin = first_twin(file, tensor);
    if (twin != tensor.stored)
        return check_twin(file, tensor, twin, error);
    float *values = file->params->values + tensor.param->offset;
    return cairn_state_dict_read(&file->dict, tensor.stored, values, error) &&
           check_finite(file->dict.path, tensor, values, error);
}

bool cairn_weights_load_matches(cairn_weights_file *file, cairn_error *error) {
    for (int i = 0; i < file->matches.count; i++)
        if (fits(file->matches.at[i]) && !load_tensor(file, file->matches.at[i], error))
            return false;
    return true;
}
