#include "formats/state_dict.h"

#include "formats/pth.h"
#include "formats/safetensors.h"

#include <errno.h>
#include <string.h>

static bool is_pth_name(const char *path) {
    static const char *const suffixes[] = {".pth", ".pt", ".ckpt", ".tar", ".bin"};
    for (int i = 0; i < CAIRN_COUNT(suffixes); i++)
        if (cairn_has_suffix(path, suffixes[i]))
            return true;
    return false;
}

bool cairn_is_hdf5_name(const char *path) {
    return cairn_has_suffix(path, ".h5") || cairn_has_suffix(path, ".hdf5");
}

bool cairn_is_state_dict_name(const char *path) {
    return is_pth_name(path) || cairn_has_suffix(path, ".safetensors") || cairn_is_hdf5_name(path);
}

static const char *hdf5_object(const cairn_state_dict *dict, const char *name) {
    return cairn_arena_printf(dict->arena, "/model/%s", name);
}

static bool list_hdf5(cairn_state_dict *dict, cairn_error *error) {
    cairn_names names;
    if (!cairn_hdf5_list(dict->hdf5, "/model", dict->arena, &names, error))
        return false;
    for (int i = 0; i < names.count; i++) {
        cairn_hdf5_info info;
        if (!cairn_hdf5_describe(dict->hdf5, hdf5_object(dict, names.at[i]), &info, error))
            return false;
        CAIRN_PUSH(dict->arena, &dict->tensors, (cairn_stored_tensor){.name = names.at[i], .shape = info.shape});
    }
    return true;
}

static bool open_stream(cairn_state_dict *dict, cairn_error *error) {
    size_t size;
    if (!cairn_file_size(dict->path, &size, error))
        return false;
    dict->stream_bytes = (int64_t)size;
    dict->stream = fopen(dict->path, "rbe");
    return dict->stream || cairn_fail(error, "cannot read %s: %s", dict->path, strerror(errno));
}

bool cairn_state_dict_open(cairn_arena *arena, const char *path, cairn_state_dict *dict, cairn_error *error) {
    *dict = (cairn_state_dict){.arena = arena, .path = path};
    if (!cairn_is_state_dict_name(path))
        return cairn_fail(error,
                          "cannot load weights from %s\n"
                          "  name a .h5 or .safetensors file, or one of PyTorch's: .pth, .pt, .ckpt, .tar or .bin",
                          path);
    if (cairn_is_hdf5_name(path)) {
        dict->hdf5 = cairn_hdf5_open(path, error);
        dict->owns_hdf5 = true;
        return dict->hdf5 && list_hdf5(dict, error);
    }
    return open_stream(dict, error) && (is_pth_name(path) ? cairn_pth_list : cairn_safetensors_list)(dict, error);
}

bool cairn_state_dict_of_hdf5(cairn_arena *arena, const char *path, cairn_hdf5 *file, cairn_state_dict *dict,
                              cairn_error *error) {
    *dict = (cairn_state_dict){.arena = arena, .path = path, .hdf5 = file};
    return list_hdf5(dict, error);
}

const char *cairn_state_dict_key(const char *name) {
    static const char *const prefixes[] = {"module.", "_orig_mod."};
    for (int i = 0; i < CAIRN_COUNT(prefixes); i++)
        if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
            return cairn_state_dict_key(name + strlen(prefixes[i]));
    return name;
}

bool cairn_state_dict_bytes(const cairn_state_dict *dict, int64_t position, void *into, size_t size,
                            cairn_error *error) {
    if (!fseeko(dict->stream, position, SEEK_SET) && fread(into, 1, size, dict->stream) == size)
        return true;
    return cairn_fail(error, "cannot read %s: %s", dict->path,
                      feof(dict->stream) ? "it is cut short" : strerror(errno));
}

static const char *read_storage(cairn_state_dict *dict, cairn_storage *storage, cairn_arena *scratch,
                                cairn_error *error) {
    if (storage->kept)
        return storage->kept;
    bool keep = storage->viewers > 1;
    char *bytes = cairn_arena_buffer(keep ? &dict->shared : scratch, (size_t)storage->bytes, error);
    if (!bytes || !(storage->entry ? cairn_zip_read(dict->zip, storage->entry, bytes, error)
                                   : cairn_state_dict_bytes(dict, storage->position, bytes, storage->bytes, error)))
        return NULL;
    if (keep)
        storage->kept = bytes;
    return bytes;
}

bool cairn_state_dict_read(cairn_state_dict *dict, const cairn_stored_tensor *tensor, float *into, cairn_error *error) {
    if (dict->hdf5)
        return cairn_hdf5_read(dict->hdf5, hdf5_object(dict, tensor->name),
                               &(cairn_array){.dtype = CAIRN_F32, .shape = tensor->shape, .data = into}, error);
    cairn_arena scratch = {0};
    const char *bytes = read_storage(dict, tensor->storage, &scratch, error);
    if (bytes)
        cairn_stored_tensor_convert(tensor, bytes, into);
    cairn_arena_free(&scratch);
    return bytes != NULL;
}

bool cairn_state_dict_get(cairn_state_dict *dict, const char *key, cairn_shape shape, float *into, cairn_error *error) {
    for (int i = 0; i < dict->tensors.count; i++) {
        const cairn_stored_tensor *tensor = &dict->tensors.at[i];
        if (strcmp(cairn_state_dict_key(tensor->name), key))
            continue;
        if (!cairn_shape_equal(tensor->shape, shape))
            return cairn_fail(error, "%s has shape %s, but %s holds %s", key, cairn_shape_text(shape).text, dict->path,
                              cairn_shape_text(tensor->shape).text);
        return cairn_state_dict_read(dict, tensor, into, error);
    }
    return cairn_fail(error, "%s has no tensor %s", dict->path, key);
}

void cairn_state_dict_close(cairn_state_dict *dict) {
    if (dict->stream)
        fclose(dict->stream);
    if (dict->owns_hdf5)
        cairn_hdf5_close(dict->hdf5);
    cairn_zip_close(dict->zip);
    cairn_arena_free(&dict->shared);
    *dict = (cairn_state_dict){0};
}
