#include "formats/pth.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define ZIP_MAGIC "PK\3\4"
#define LEGACY_MAGIC "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19" /* a pickled integer */
#define PICKLE_ENTRY "data.pkl"

/* The items of a storage's persistent id. */
enum { ID_TAG, ID_CLASS, ID_KEY, ID_DEVICE, ID_COUNT };

static int by_key(const void *a, const void *b) {
    return strcmp(((const cairn_pth_storage *)a)->key, ((const cairn_pth_storage *)b)->key);
}

static bool is_key(const cairn_pickle_value *key) {
    return key->kind == CAIRN_PICKLE_TEXT && strnlen(key->text, CAIRN_PTH_MAX_NAME + 1) <= CAIRN_PTH_MAX_NAME;
}

static const cairn_pth_storage *find_storage(const cairn_pth *file, const cairn_pickle_value *key) {
    return is_key(key) && file->storages.count
               ? bsearch(&(cairn_pth_storage){.key = key->text}, file->storages.at, (size_t)file->storages.count,
                         sizeof(cairn_pth_storage), by_key)
               : NULL;
}

const cairn_pth_storage *cairn_pth_storage_of(const cairn_pth *file, const cairn_pickle_value *reference) {
    return reference->kind == CAIRN_PICKLE_REFERENCE
               ? find_storage(file, cairn_pickle_item(reference->arguments, ID_KEY))
               : NULL;
}

static bool add_storage(cairn_pth *file, const cairn_pickle_value *id, cairn_error *error) {
    const cairn_pickle_value *class = cairn_pickle_item(id, ID_CLASS), *key = cairn_pickle_item(id, ID_KEY);
    const cairn_pickle_value *count = cairn_pickle_item(id, ID_COUNT);
    /* Old files saved the storages of a GPU under classes of their own. */
    const char *gpu = "torch.cuda.", *name = class->text;
    if (!strncmp(name, gpu, strlen(gpu)))
        name = cairn_arena_printf(&file->arena, "torch.%.100s", name + strlen(gpu));
    cairn_pth_storage storage = {.key = key->text, .type = cairn_number_type_of_storage(name)};
    if (!storage.type)
        return cairn_fail(error, "%s has a storage of the class %.100s, which Cairn does not read", file->dict->path,
                          class->text);
    storage.place = CAIRN_NEW(file->dict->arena, cairn_storage, 1);
    if (!is_key(key) || count->kind != CAIRN_PICKLE_INTEGER || count->integer < 0 ||
        __builtin_mul_overflow(count->integer, storage.type->bytes, &storage.place->bytes))
        return cairn_fail(error, "%s is damaged: a storage has no key or no size", file->dict->path);
    CAIRN_PUSH(&file->arena, &file->storages, storage);
    return true;
}

static bool list_storages(cairn_pth *file, cairn_error *error) {
    for (int i = 0; i < file->pickle.references.count; i++) {
        const cairn_pickle_value *id = file->pickle.references.at[i]->arguments;
        if (!strcmp(cairn_pickle_item(id, ID_TAG)->text, "storage") && !add_storage(file, id, error))
            return false;
    }
    if (!file->storages.count)
        return true;
    cairn_pth_storage *storages = file->storages.at;
    qsort(storages, (size_t)file->storages.count, sizeof *storages, by_key);
    int count = 1;
    for (int i = 1; i < file->storages.count; i++)
        if (by_key(&storages[i], &storages[count - 1]))
            storages[count++] = storages[i];
    file->storages.count = count;
    return true;
}

static bool read_pickle(cairn_pth *file, FILE *stream, int64_t available, cairn_pickle *pickle, cairn_error *error) {
    if (cairn_pickle_read(&file->arena, stream, available, pickle, error))
        return true;
    cairn_error_prefix(error, "cannot read %s: ", file->dict->path);
    return false;
}

/* The zip format. All entries lie in one folder, which has the name that the file was saved under. */

static char *read_entry(cairn_pth *file, const cairn_zip_entry *entry, cairn_error *error) {
    if (entry->bytes > CAIRN_PICKLE_MAX_BYTES) {
        cairn_fail(error, "%s: %s passes the limit of %d MiB", file->dict->path, entry->name,
                   CAIRN_PICKLE_MAX_BYTES >> 20);
        return NULL;
    }
    char *bytes = cairn_arena_buffer(&file->arena, (size_t)entry->bytes + 1, error);
    return bytes && cairn_zip_read(file->dict->zip, entry, bytes, error) ? bytes : NULL;
}

static bool read_zipped_pickle(cairn_pth *file, const cairn_zip_entry *entry, cairn_error *error) {
    char *bytes = read_entry(file, entry, error);
    if (!bytes)
        return false;
    FILE *stream = fmemopen(bytes, (size_t)entry->bytes + 1, "r");
    if (!stream)
        return cairn_fail(error, "cannot read %s: %s", file->dict->path, strerror(errno));
    bool ok = read_pickle(file, stream, entry->bytes, &file->pickle, error);
    fclose(stream);
    return ok;
}

static const cairn_zip_entry *entry_in(cairn_pth *file, const char *folder, const char *name) {
    return cairn_zip_find(file->dict->zip, cairn_arena_printf(&file->arena, "%s%s", folder, name));
}

static bool check_byte_order(cairn_pth *file, const char *folder, cairn_error *error) {
    const cairn_zip_entry *entry = entry_in(file, folder, "byteorder");
    const char *order = entry ? read_entry(file, entry, error) : "little";
    return order &&
           (!strcmp(order, "little") ||
            cairn_fail(error, "%s was saved on a big-endian machine\n  load and save it with PyTorch on this one",
                       file->dict->path));
}

static bool locate_entries(cairn_pth *file, const char *folder, cairn_error *error) {
    const char *data = cairn_arena_printf(&file->arena, "%sdata/", folder);
    for (int i = 0; i < file->storages.count; i++) {
        const cairn_pth_storage *storage = &file->storages.at[i];
        storage->place->entry = entry_in(file, data, storage->key);
        if (!storage->place->entry || storage->place->entry->bytes != storage->place->bytes)
            return cairn_fail(error, "%s is damaged: its entry %s%s is missing or of another size", file->dict->path,
                              data, storage->key);
    }
    return true;
}

static bool open_zip(cairn_pth *file, cairn_error *error) {
    cairn_state_dict *dict = file->dict;
    dict->zip = cairn_zip_open(dict->arena, dict->path, error);
    if (!dict->zip)
        return false;
    const cairn_zip_entry *pickle = cairn_zip_find_ending(dict->zip, "/" PICKLE_ENTRY);
    if (!pickle)
        return cairn_fail(error,
                          "%s is a zip archive, but not one that torch.save wrote: it has no " PICKLE_ENTRY "\n"
                          "  if the weights are inside it, unpack it",
                          dict->path);
    const char *folder =
        cairn_arena_printf(&file->arena, "%.*s", (int)(strlen(pickle->name) - strlen(PICKLE_ENTRY)), pickle->name);
    return check_byte_order(file, folder, error) && read_zipped_pickle(file, pickle, error) &&
           list_storages(file, error) && locate_entries(file, folder, error);
}

/* The legacy format: pickles of the magic number, a version, the machine, the object and the storages' keys. Then, for
 * each key, a count and that many numbers. */

static bool read_next_pickle(cairn_pth *file, cairn_pickle *pickle, cairn_error *error) {
    const cairn_state_dict *dict = file->dict;
    return read_pickle(file, dict->stream, dict->stream_bytes - ftello(dict->stream), pickle, error);
}

static bool locate_runs(cairn_pth *file, const cairn_pickle_value *keys, cairn_error *error) {
    const cairn_state_dict *dict = file->dict;
    int64_t position = ftello(dict->stream), count;
    if (keys->items.count != file->storages.count)
        return cairn_fail(error, "%s is damaged: it does not list the storages that it uses", dict->path);
    for (int i = 0; i < keys->items.count; i++) {
        const cairn_pth_storage *storage = find_storage(file, keys->items.at[i]);
        if (!cairn_state_dict_bytes(dict, position, &count, sizeof count, error))
            return false;
        if (!storage || storage->place->position || count != storage->place->bytes / storage->type->bytes)
            return cairn_fail(error, "%s is damaged: its storage number %d is not the one described", dict->path, i);
        storage->place->position = position += sizeof count;
        if (storage->place->bytes > dict->stream_bytes - position)
            return cairn_fail(error, "cannot read %s: it is cut short", dict->path);
        position += storage->place->bytes;
    }
    return true;
}

static bool open_legacy(cairn_pth *file, cairn_error *error) {
    enum { PICKLES_TO_THE_OBJECT = 4 };
    rewind(file->dict->stream);
    for (int i = 0; i < PICKLES_TO_THE_OBJECT; i++)
        if (!read_next_pickle(file, &file->pickle, error))
            return false;
    cairn_pickle keys;
    return list_storages(file, error) && read_next_pickle(file, &keys, error) && locate_runs(file, keys.root, error);
}

static bool open_either(cairn_pth *file, cairn_error *error) {
    char start[32] = {0};
    size_t size = fread(start, 1, sizeof start, file->dict->stream);
    if (!memcmp(start, ZIP_MAGIC, strlen(ZIP_MAGIC)))
        return open_zip(file, error);
    if (memmem(start, size, LEGACY_MAGIC, strlen(LEGACY_MAGIC)))
        return open_legacy(file, error);
    return cairn_fail(error,
                      "%s is not a file that torch.save wrote\n"
                      "  if it is an archive, unpack it; if it is a web page or a Git LFS pointer, download it again",
                      file->dict->path);
}

bool cairn_pth_list(cairn_state_dict *dict, cairn_error *error) {
    cairn_pth file = {.dict = dict};
    bool ok = open_either(&file, error) && cairn_pth_list_tensors(&file, error);
    cairn_arena_free(&file.arena);
    return ok;
}
