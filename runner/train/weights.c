#include "runner/train/weights.h"

#include "formats/state_dict.h"
#include "runner/config/text.h"
#include "runner/train/logdir.h"

#include <math.h>
#include <string.h>

enum { NAMES_SHOWN = 5 };

/* A tensor of the file whose name the model has. */
typedef struct {
    const cairn_stored_tensor *stored;
    const cairn_param *param;
} match;

typedef struct {
    cairn_state_dict dict;
    cairn_params *params;
    const cairn_pretrained *part; /* NULL unless it is that module's own file */
    CAIRN_LIST(match) matches;
} weights_file;

/* A LightningModule usually holds the network as `model`. That goes last, since a network may have such a module too.
 */
static const cairn_param *find_entry(const cairn_params *params, const char *name) {
    static const char holder[] = "model.";
    const char *key = cairn_state_dict_key(name);
    const cairn_param *param = cairn_params_find(params, name);
    if (!param)
        param = cairn_params_find(params, key);
    if (!param && !strncmp(key, holder, strlen(holder)))
        param = cairn_params_find(params, cairn_state_dict_key(key + strlen(holder)));
    return param;
}

/* What follows the module's name in a key of its own file; NULL for another module's key. */
static const char *key_in_part(const cairn_pretrained *part, const char *name) {
    const char *key = cairn_state_dict_key(name);
    if (!part->stored_as)
        return key;
    size_t length = strlen(part->stored_as);
    return !strncmp(key, part->stored_as, length) && key[length] == '.' ? key + length + 1 : NULL;
}

static const cairn_param *find_in_part(const weights_file *file, const char *name) {
    const char *key = key_in_part(file->part, name);
    return key ? cairn_params_find(file->params, cairn_arena_printf(file->dict.arena, "%s.%s", file->part->module, key))
               : NULL;
}

/* As in PyTorch, a scalar may be stored as a list of one. */
static bool fits(match tensor) {
    cairn_shape stored = tensor.stored->shape, wanted = tensor.param->shape;
    return cairn_shape_equal(stored, wanted) || (wanted.rank == 0 && cairn_shape_equal(stored, CAIRN_SHAPE(1)));
}

static bool same_storage(const cairn_param *a, const cairn_param *b) {
    return a->offset == b->offset && a->count == b->count;
}

static bool is_in_file(const weights_file *file, const cairn_param *param) {
    for (int i = 0; i < file->matches.count; i++)
        if (same_storage(file->matches.at[i].param, param))
            return true;
    return false;
}

static bool needs_values(const cairn_param *param) {
    return param->kind != CAIRN_COUNTER && !param->alias_of;
}

static bool has_own_file(const cairn_pretrained *part) {
    return part && (part->path || part->frozen);
}

static bool is_expected(const weights_file *file, const cairn_param *param) {
    return needs_values(param) && (file->part ? param->pretrained == file->part : !has_own_file(param->pretrained));
}

static void match_names(weights_file *file, cairn_weights_report *report) {
    cairn_arena *arena = file->dict.arena;
    for (int i = 0; i < file->dict.tensors.count; i++) {
        const cairn_stored_tensor *stored = &file->dict.tensors.at[i];
        match tensor = {stored, file->part ? find_in_part(file, stored->name) : find_entry(file->params, stored->name)};
        if (!tensor.param) {
            CAIRN_PUSH(arena, &report->unexpected, stored->name);
            continue;
        }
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

static bool left_some_out(const cairn_weights_report *report) {
    return report->missing.count || report->unexpected.count || report->mismatched.count;
}

static void advise_names(cairn_error *error, const char *label, cairn_names names) {
    for (int i = 0; i < names.count && i < NAMES_SHOWN; i++)
        cairn_error_advise(error, "%s: %s", label, names.at[i]);
    if (names.count > NAMES_SHOWN)
        cairn_error_advise(error, "%s: %d more", label, names.count - NAMES_SHOWN);
}

static bool check_match(const char *path, bool strict, const cairn_weights_report *report, cairn_error *error) {
    int loaded = report->loaded.count;
    if (loaded && !(strict && left_some_out(report)))
        return true;
    if (report->mismatched.count)
        cairn_refuse(error, "%s", report->mismatched.at[0]);
    else
        cairn_refuse(error, "%s %s", path,
                     loaded ? "does not have this model's keys" : "has none of this model's keys");
    if (report->mismatched.count > 1)
        cairn_error_advise(error, "shapes differ in %d tensors in all", report->mismatched.count);
    advise_names(error, "not in the file", report->missing);
    advise_names(error, "not in the model", report->unexpected);
    cairn_error_advise(error, "select the model options that these weights were trained with");
    if (loaded)
        cairn_error_advise(error, "or set trainer.strict=false to load only the %d tensors that match", loaded);
    return false;
}

/* The first tensor of the file that goes to the same place; it may be `tensor` itself. */
static const cairn_stored_tensor *first_twin(const weights_file *file, match tensor) {
    const match *twin = file->matches.at;
    while (!same_storage(twin->param, tensor.param) || !fits(*twin))
        twin++;
    return twin->stored;
}

static bool check_finite(const char *path, match tensor, const float *values, cairn_error *error) {
    for (int64_t i = 0; i < tensor.param->count; i++)
        if (!isfinite(values[i]))
            return cairn_refuse(
                error, "%s: %s holds a value that is not a finite float32\n  use weights from before the run diverged",
                path, tensor.stored->name);
    return true;
}

/* If a file gives one entry twice, taking either would hide the other. */
static bool check_twin(weights_file *file, match tensor, const cairn_stored_tensor *twin, cairn_error *error) {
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

static bool load_tensor(weights_file *file, match tensor, cairn_error *error) {
    const cairn_stored_tensor *twin = first_twin(file, tensor);
    if (twin != tensor.stored)
        return check_twin(file, tensor, twin, error);
    float *values = file->params->values + tensor.param->offset;
    return cairn_state_dict_read(&file->dict, tensor.stored, values, error) &&
           check_finite(file->dict.path, tensor, values, error);
}

static bool load_matches(weights_file *file, cairn_error *error) {
    for (int i = 0; i < file->matches.count; i++)
        if (fits(file->matches.at[i]) && !load_tensor(file, file->matches.at[i], error))
            return false;
    return true;
}

/* Pretrained modules. */

static bool holds_all(const weights_file *file, const cairn_pretrained *part) {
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

static bool advise_source(const cairn_pretrained *part, cairn_error *error) {
    if (part->file && part->source)
        cairn_error_advise(error, "get %s from %s", part->file, part->source);
    cairn_error_advise(error, "then set %s to the file or its folder", part->option);
    return false;
}

static bool refuse_without_file(const cairn_pretrained *part, const char *tried, cairn_error *error) {
    if (tried)
        cairn_refuse(error, "%s is frozen, but %s does not hold all of its weights", part->module, tried);
    else
        cairn_refuse(error, "%s is frozen, but has no weights", part->module);
    advise_source(part, error);
    cairn_error_advise(error, "or set trainer.loadckpt to a file that holds them");
    return false;
}

/* The file may hold more: a classifier, say, or another module. */
static bool check_part(const weights_file *file, const cairn_weights_report *found, cairn_error *error) {
    if (found->mismatched.count)
        return cairn_refuse(error, "%s", found->mismatched.at[0]);
    if (!found->missing.count)
        return true;
    cairn_refuse(error, "%s does not hold all of %s", file->dict.path, file->part->module);
    advise_names(error, "not in the file", found->missing);
    return false;
}

/* Tensors that are left over may be those of layers that the options cut off. */
static const char *describe_part(cairn_arena *arena, const cairn_pretrained *part, const char *path,
                                 const cairn_weights_report *found) {
    int spare = 0;
    for (int i = 0; i < found->unexpected.count; i++)
        spare += key_in_part(part, found->unexpected.at[i]) != NULL;
    return cairn_arena_printf(arena, "loaded %d tensors of %s from %s%s", found->loaded.count, part->module, path,
                              spare ? cairn_arena_printf(arena, ", and left out %d that it lacks", spare) : "");
}

static bool load_part(cairn_arena *arena, const cairn_pretrained *part, cairn_params *params,
                      cairn_weights_report *report, cairn_error *error) {
    const char *path =
        part->file && cairn_is_folder(part->path) ? cairn_logdir_join(arena, part->path, part->file) : part->path;
    weights_file file = {.params = params, .part = part};
    cairn_weights_report found = {0};
    bool ok = (cairn_is_file(path) || cairn_refuse(error, "there is no file %s", path)) &&
              cairn_state_dict_open(arena, path, &file.dict, error);
    if (ok)
        match_names(&file, &found);
    ok = ok && check_part(&file, &found, error) && load_matches(&file, error);
    cairn_state_dict_close(&file.dict);
    if (!ok) {
        cairn_error_prefix(error, "%s: ", part->option);
        return advise_source(part, error);
    }
    CAIRN_PUSH(arena, &report->pretrained, describe_part(arena, part, path, &found));
    return true;
}

/* `whole` is the file of the whole model, which has no path if there is none. A module never mixes two files' tensors,
 * since those that happen to fit may be of another size of it. */
static bool load_parts(cairn_arena *arena, const weights_file *whole, cairn_weights_report *report,
                       cairn_error *error) {
    for (int i = 0; i < whole->params->pretrained.count; i++) {
        const cairn_pretrained *part = whole->params->pretrained.at[i];
        if (!has_own_file(part) || holds_all(whole, part))
            continue;
        if (!part->path)
            return refuse_without_file(part, whole->dict.path, error);
        if (!load_part(arena, part, whole->params, report, error))
            return false;
    }
    return true;
}

/* The whole model. */

static bool load(weights_file *file, bool strict, cairn_weights_report *report, cairn_error *error) {
    match_names(file, report);
    return check_match(file->dict.path, strict, report, error) && load_matches(file, error) &&
           load_parts(file->dict.arena, file, report, error);
}

static bool or_refused(bool ok, cairn_error *error) {
    if (!ok)
        error->status = CAIRN_REFUSED;
    return ok;
}

bool cairn_weights_take(cairn_arena *arena, const cairn_checkpoint *checkpoint, bool strict, cairn_params *params,
                        cairn_weights_report *report, cairn_error *error) {
    *report = (cairn_weights_report){.caveat = cairn_checkpoint_caveat(arena, checkpoint)};
    if (cairn_hdf5_has(checkpoint->file, "/config"))
        report->config = cairn_hdf5_read_string(checkpoint->file, "/config", arena, &(cairn_error){0});
    weights_file file = {.params = params};
    bool ok = cairn_state_dict_of_hdf5(arena, checkpoint->path, checkpoint->file, &file.dict, error) &&
              load(&file, strict, report, error);
    cairn_state_dict_close(&file.dict);
    if (!ok && checkpoint->seal == CAIRN_SEAL_BROKEN)
        cairn_error_advise(error, "%s", report->caveat);
    return or_refused(ok, error);
}

bool cairn_weights_load(cairn_arena *arena, const char *path, bool strict, cairn_params *params,
                        cairn_weights_report *report, cairn_error *error) {
    *report = (cairn_weights_report){0};
    if (!path)
        return or_refused(load_parts(arena, &(weights_file){.params = params}, report, error), error);
    if (cairn_is_logdir(path))
        return cairn_refuse(error, "%s is a logdir, not a file of weights\n  name %s, or a file in its checkpoints/",
                            path, cairn_logdir_best(arena, path));
    bool ok;
    if (cairn_is_hdf5_name(path)) {
        cairn_checkpoint checkpoint;
        ok = cairn_checkpoint_open_any(&checkpoint, path, error) &&
             cairn_weights_take(arena, &checkpoint, strict, params, report, error);
        cairn_hdf5_close(checkpoint.file);
    } else {
        weights_file file = {.params = params};
        ok = cairn_state_dict_open(arena, path, &file.dict, error) && load(&file, strict, report, error);
        cairn_state_dict_close(&file.dict);
    }
    return or_refused(ok, error);
}

static void list_names(cairn_arena *arena, cairn_text *text, const char *label, cairn_names names) {
    for (int i = 0; i < names.count; i++)
        cairn_text_add(arena, text, cairn_arena_printf(arena, "\n  %s: %s", label, names.at[i]));
}

static bool same_module(const char *a, const char *b) {
    size_t length = strcspn(a, ".");
    return length == strcspn(b, ".") && !strncmp(a, b, length);
}

/* Hundreds of names would bury the few that were left out, so it counts them by top-level module. */
static void list_modules(cairn_arena *arena, cairn_text *text, cairn_names loaded) {
    cairn_names names = cairn_sorted_set(loaded);
    for (int first = 0, end = 0; first < names.count; first = end) {
        while (end < names.count && same_module(names.at[first], names.at[end]))
            end++;
        cairn_text_add(arena, text,
                       cairn_arena_printf(arena, "\n  loaded: %d of %.*s", end - first,
                                          (int)strcspn(names.at[first], "."), names.at[first]));
    }
}

const char *cairn_weights_describe(cairn_arena *arena, const char *path, const cairn_weights_report *report) {
    cairn_text text = {0};
    cairn_text_add(arena, &text,
                   path ? cairn_arena_printf(arena, "loaded %d tensors from %s", report->loaded.count, path) : "");
    if (left_some_out(report))
        list_modules(arena, &text, report->loaded);
    list_names(arena, &text, "not in the file", report->missing);
    list_names(arena, &text, "not in the model", report->unexpected);
    list_names(arena, &text, "skipped", report->mismatched);
    for (int i = 0; i < report->pretrained.count; i++)
        cairn_text_add(arena, &text,
                       cairn_arena_printf(arena, "%s%s", path || i ? "\n" : "", report->pretrained.at[i]));
    if (report->caveat)
        cairn_text_add(arena, &text, cairn_arena_printf(arena, "\n%s", report->caveat));
    return cairn_text_take(&text);
}
