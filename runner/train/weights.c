#include "runner/train/weights.h"

#include "formats/safetensors.h"
#include "runner/config/text.h"

#include <math.h>
#include <string.h>

enum { NAMES_SHOWN = 5 };

/* A tensor in the file. */
typedef struct {
    const char *name;
    cairn_shape shape;
    const cairn_param *param; /* the entry of that name, or NULL */
} stored_tensor;

typedef struct {
    cairn_arena *arena;
    const char *path;
    cairn_params *params;
    cairn_hdf5 *hdf5; /* NULL if the file is `safetensors` */
    cairn_safetensors safetensors;
    CAIRN_LIST(stored_tensor) tensors;
    CAIRN_LIST(const stored_tensor *) matched; /* those with a `param` */
} weights_file;

static bool open_safetensors(weights_file *file, cairn_error *error) {
    if (!cairn_safetensors_open(file->arena, file->path, &file->safetensors, error))
        return false;
    for (int i = 0; i < file->safetensors.tensors.count; i++) {
        const cairn_safetensor *tensor = &file->safetensors.tensors.at[i];
        CAIRN_PUSH(file->arena, &file->tensors, (stored_tensor){.name = tensor->name, .shape = tensor->shape});
    }
    return true;
}

static const char *hdf5_object(const weights_file *file, const char *name) {
    return cairn_arena_printf(file->arena, "/model/%s", name);
}

static bool list_hdf5(weights_file *file, cairn_error *error) {
    cairn_names names;
    if (!cairn_hdf5_list(file->hdf5, "/model", file->arena, &names, error))
        return false;
    for (int i = 0; i < names.count; i++) {
        cairn_hdf5_info info;
        if (!cairn_hdf5_describe(file->hdf5, hdf5_object(file, names.at[i]), &info, error))
            return false;
        CAIRN_PUSH(file->arena, &file->tensors, (stored_tensor){.name = names.at[i], .shape = info.shape});
    }
    return true;
}

static bool refuse_format(const char *path, cairn_error *error) {
    static const char *const pickles[] = {".pth", ".pt", ".ckpt", ".tar"};
    for (int i = 0; i < CAIRN_COUNT(pickles); i++)
        if (cairn_has_suffix(path, pickles[i]))
            return cairn_refuse(error,
                                "%s is a PyTorch file, which Cairn does not read; convert it in Python:\n"
                                "  import torch, safetensors.torch\n"
                                "  state = torch.load(FILE, map_location='cpu', weights_only=True)\n"
                                "  state = state.get('state_dict', state.get('model', state))\n"
                                "  state = {key: value.contiguous().clone() for key, value in state.items()}\n"
                                "  safetensors.torch.save_file(state, 'weights.safetensors')",
                                path);
    return cairn_refuse(error, "cannot load weights from %s\n  name a .h5 or .safetensors file", path);
}

static bool read_tensor(const weights_file *file, const stored_tensor *tensor, float *into, cairn_error *error) {
    if (!file->hdf5)
        return cairn_safetensors_read(&file->safetensors, &file->safetensors.tensors.at[tensor - file->tensors.at],
                                      into, error);
    cairn_array array = {.dtype = CAIRN_F32, .shape = tensor->shape, .data = into};
    return cairn_hdf5_read(file->hdf5, hdf5_object(file, tensor->name), &array, error);
}

/* PyTorch's DataParallel wrappers put `module.` before every key. */
static const cairn_param *find_entry(const cairn_params *params, const char *name) {
    static const char prefix[] = "module.";
    const cairn_param *param = cairn_params_find(params, name);
    return param || strncmp(name, prefix, strlen(prefix)) ? param : cairn_params_find(params, name + strlen(prefix));
}

/* As in PyTorch, a scalar may be stored as a list of one. */
static bool fits(const stored_tensor *tensor) {
    cairn_shape shape = tensor->param->shape;
    return cairn_shape_equal(tensor->shape, shape) ||
           (shape.rank == 0 && cairn_shape_equal(tensor->shape, CAIRN_SHAPE(1)));
}

static bool same_storage(const cairn_param *a, const cairn_param *b) {
    return a->offset == b->offset && a->count == b->count;
}

static bool is_in_file(const weights_file *file, const cairn_param *param) {
    for (int i = 0; i < file->matched.count; i++)
        if (same_storage(file->matched.at[i]->param, param))
            return true;
    return false;
}

static void match_names(weights_file *file, cairn_weights_report *report) {
    cairn_arena *arena = file->arena;
    for (int i = 0; i < file->tensors.count; i++) {
        stored_tensor *tensor = &file->tensors.at[i];
        tensor->param = find_entry(file->params, tensor->name);
        if (!tensor->param) {
            CAIRN_PUSH(arena, &report->unexpected, tensor->name);
            continue;
        }
        CAIRN_PUSH(arena, &file->matched, tensor);
        if (fits(tensor))
            report->loaded++;
        else
            CAIRN_PUSH(arena, &report->mismatched,
                       cairn_arena_printf(arena, "%s has shape %s, but %s holds %s", tensor->param->name,
                                          cairn_shape_text(tensor->param->shape).text, file->path,
                                          cairn_shape_text(tensor->shape).text));
    }
    for (int i = 0; i < file->params->entries.count; i++) {
        const cairn_param *param = file->params->entries.at[i];
        if (param->kind != CAIRN_COUNTER && !param->alias_of && !is_in_file(file, param))
            CAIRN_PUSH(arena, &report->missing, cairn_arena_printf(arena, "%s", param->name));
    }
}

static void advise_names(cairn_error *error, const char *label, cairn_names names) {
    for (int i = 0; i < names.count && i < NAMES_SHOWN; i++)
        cairn_error_advise(error, "%s: %s", label, names.at[i]);
    if (names.count > NAMES_SHOWN)
        cairn_error_advise(error, "%s: %d more", label, names.count - NAMES_SHOWN);
}

static bool check_match(const char *path, bool strict, const cairn_weights_report *report, cairn_error *error) {
    if (report->loaded && !(strict && (report->missing.count || report->unexpected.count || report->mismatched.count)))
        return true;
    if (report->mismatched.count)
        cairn_refuse(error, "%s", report->mismatched.at[0]);
    else
        cairn_refuse(error, "%s %s", path,
                     report->loaded ? "does not have this model's keys" : "has none of this model's keys");
    if (report->mismatched.count > 1)
        cairn_error_advise(error, "shapes differ in %d tensors in all", report->mismatched.count);
    advise_names(error, "not in the file", report->missing);
    advise_names(error, "not in the model", report->unexpected);
    cairn_error_advise(error, "select the model options that these weights were trained with");
    if (report->loaded)
        cairn_error_advise(error, "or set trainer.strict=false to load only the %d tensors that match", report->loaded);
    return false;
}

/* The first tensor of the file that goes to the same place; it may be `tensor` itself. */
static const stored_tensor *first_twin(const weights_file *file, const stored_tensor *tensor) {
    const stored_tensor **twin = file->matched.at;
    while (!same_storage((*twin)->param, tensor->param) || !fits(*twin))
        twin++;
    return *twin;
}

static bool check_finite(const char *path, const stored_tensor *tensor, const float *values, cairn_error *error) {
    for (int64_t i = 0; i < tensor->param->count; i++)
        if (!isfinite(values[i]))
            return cairn_refuse(
                error, "%s: %s holds a value that is not a finite float32\n  use weights from before the run diverged",
                path, tensor->name);
    return true;
}

/* If a file gives one entry twice, taking either would hide the other. */
static bool check_twin(const weights_file *file, const stored_tensor *tensor, const stored_tensor *twin,
                       cairn_error *error) {
    cairn_arena scratch = {0};
    size_t bytes = (size_t)tensor->param->count * sizeof(float);
    void *values = cairn_arena_buffer(&scratch, bytes, error);
    bool ok = values && read_tensor(file, tensor, values, error);
    if (ok && memcmp(values, file->params->values + tensor->param->offset, bytes))
        ok = cairn_refuse(error, "%s: %s and %s name one tensor, but their values differ\n  remove one of them",
                          file->path, twin->name, tensor->name);
    cairn_arena_free(&scratch);
    return ok;
}

static bool load_tensor(const weights_file *file, const stored_tensor *tensor, cairn_error *error) {
    const stored_tensor *twin = first_twin(file, tensor);
    if (twin != tensor)
        return check_twin(file, tensor, twin, error);
    float *values = file->params->values + tensor->param->offset;
    return read_tensor(file, tensor, values, error) && check_finite(file->path, tensor, values, error);
}

static bool load(weights_file *file, bool strict, cairn_weights_report *report, cairn_error *error) {
    match_names(file, report);
    bool ok = check_match(file->path, strict, report, error);
    for (int i = 0; ok && i < file->matched.count; i++)
        ok = !fits(file->matched.at[i]) || load_tensor(file, file->matched.at[i], error);
    return ok;
}

static bool or_refused(bool ok, cairn_error *error) {
    if (!ok)
        error->status = CAIRN_REFUSED;
    return ok;
}

bool cairn_weights_take(cairn_arena *arena, const cairn_checkpoint *checkpoint, bool strict, cairn_params *params,
                        cairn_weights_report *report, cairn_error *error) {
    *report = (cairn_weights_report){.caveat = cairn_checkpoint_caveat(arena, checkpoint)};
    weights_file file = {.arena = arena, .path = checkpoint->path, .params = params, .hdf5 = checkpoint->file};
    bool ok = list_hdf5(&file, error) && load(&file, strict, report, error);
    if (!ok && checkpoint->seal == CAIRN_SEAL_BROKEN)
        cairn_error_advise(error, "%s", report->caveat);
    return or_refused(ok, error);
}

bool cairn_weights_load(cairn_arena *arena, const char *path, bool strict, cairn_params *params,
                        cairn_weights_report *report, cairn_error *error) {
    *report = (cairn_weights_report){0};
    bool ok;
    if (cairn_has_suffix(path, ".safetensors")) {
        weights_file file = {.arena = arena, .path = path, .params = params};
        ok = open_safetensors(&file, error) && load(&file, strict, report, error);
        cairn_safetensors_close(&file.safetensors);
    } else if (cairn_has_suffix(path, ".h5") || cairn_has_suffix(path, ".hdf5")) {
        cairn_checkpoint checkpoint;
        ok = cairn_checkpoint_open_any(&checkpoint, path, error) &&
             cairn_weights_take(arena, &checkpoint, strict, params, report, error);
        cairn_hdf5_close(checkpoint.file);
    } else
        ok = refuse_format(path, error);
    return or_refused(ok, error);
}

static void list_names(cairn_arena *arena, cairn_text *text, const char *label, cairn_names names) {
    for (int i = 0; i < names.count; i++)
        cairn_text_add(arena, text, cairn_arena_printf(arena, "\n  %s: %s", label, names.at[i]));
}

const char *cairn_weights_describe(cairn_arena *arena, const char *path, const cairn_weights_report *report) {
    cairn_text text = {0};
    cairn_text_add(arena, &text, cairn_arena_printf(arena, "loaded %d tensors from %s", report->loaded, path));
    list_names(arena, &text, "not in the file", report->missing);
    list_names(arena, &text, "not in the model", report->unexpected);
    list_names(arena, &text, "skipped", report->mismatched);
    if (report->caveat)
        cairn_text_add(arena, &text, cairn_arena_printf(arena, "\n%s", report->caveat));
    return cairn_text_take(&text);
}
