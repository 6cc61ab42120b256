#include "formats/zip.h"

#include "core/files.h"

#include <minizip/unzip.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_NAME = 1024, DEFLATE_MAX_RATIO = 1032, MAX_READ = 1 << 30 };

struct cairn_zip {
    const char *path;
    unzFile file;
    CAIRN_LIST(cairn_zip_entry) entries; /* by name */
};

static int by_name(const void *a, const void *b) {
    return strcmp(((const cairn_zip_entry *)a)->name, ((const cairn_zip_entry *)b)->name);
}

static bool add_current_entry(cairn_arena *arena, cairn_zip *zip, size_t file_bytes) {
    char name[MAX_NAME + 1] = {0};
    unz_file_info64 info;
    unz64_file_pos place;
    if (unzGetCurrentFileInfo64(zip->file, &info, name, MAX_NAME, NULL, 0, NULL, 0) != UNZ_OK ||
        unzGetFilePos64(zip->file, &place) != UNZ_OK || info.uncompressed_size / DEFLATE_MAX_RATIO > file_bytes)
        return false;
    /* PyTorch can be told to leave the checksums zero. */
    CAIRN_PUSH(arena, &zip->entries,
               (cairn_zip_entry){cairn_arena_printf(arena, "%s", name), (int64_t)info.uncompressed_size, info.crc != 0,
                                 place.pos_in_zip_directory, place.num_of_file});
    return true;
}

static bool list_entries(cairn_arena *arena, cairn_zip *zip, size_t file_bytes, cairn_error *error) {
    int status = unzGoToFirstFile(zip->file);
    for (; status == UNZ_OK && add_current_entry(arena, zip, file_bytes); status = unzGoToNextFile(zip->file))
        if (zip->entries.count > CAIRN_ZIP_MAX_ENTRIES)
            return cairn_fail(error, "%s has too many entries; the limit is %d", zip->path, CAIRN_ZIP_MAX_ENTRIES);
    if (status != UNZ_END_OF_LIST_OF_FILE || !zip->entries.count)
        return cairn_fail(error, "%s is damaged: its list of entries cannot be read", zip->path);
    qsort(zip->entries.at, (size_t)zip->entries.count, sizeof *zip->entries.at, by_name);
    return true;
}

cairn_zip *cairn_zip_open(cairn_arena *arena, const char *path, cairn_error *error) {
    size_t size;
    if (!cairn_file_size(path, &size, error))
        return NULL;
    cairn_zip *zip = cairn_arena_copy(arena, &(cairn_zip){.path = path, .file = unzOpen64(path)}, sizeof *zip);
    if (!zip->file) {
        cairn_fail(error, "%s is cut short or damaged: it does not end in a list of its entries", path);
        return NULL;
    }
    if (list_entries(arena, zip, size, error))
        return zip;
    cairn_zip_close(zip);
    return NULL;
}

const cairn_zip_entry *cairn_zip_find(const cairn_zip *zip, const char *name) {
    return bsearch(&(cairn_zip_entry){.name = name}, zip->entries.at, (size_t)zip->entries.count,
                   sizeof *zip->entries.at, by_name);
}

const cairn_zip_entry *cairn_zip_find_ending(const cairn_zip *zip, const char *ending) {
    for (int i = 0; i < zip->entries.count; i++)
        if (cairn_has_suffix(zip->entries.at[i].name, ending))
            return &zip->entries.at[i];
    return NULL;
}

static bool read_current_entry(unzFile file, char *into, int64_t bytes) {
    for (int got; bytes > 0; bytes -= got, into += got) {
        got = unzReadCurrentFile(file, into, (unsigned)MIN(bytes, MAX_READ));
        if (got <= 0)
            return false;
    }
    return true;
}

bool cairn_zip_read(cairn_zip *zip, const cairn_zip_entry *entry, char *into, cairn_error *error) {
    if (unzGoToFilePos64(zip->file, &(unz64_file_pos){entry->directory_position, entry->number}) != UNZ_OK ||
        unzOpenCurrentFile(zip->file) != UNZ_OK)
        return cairn_fail(error, "%s is damaged: its entry %s cannot be opened", zip->path, entry->name);
    bool whole = read_current_entry(zip->file, into, entry->bytes);
    bool sound = unzCloseCurrentFile(zip->file) == UNZ_OK || !entry->has_checksum;
    return (whole && sound) || cairn_fail(error, "%s is damaged: its entry %s %s", zip->path, entry->name,
                                          whole ? "does not match its checksum" : "cannot be unpacked");
}

void cairn_zip_close(cairn_zip *zip) {
    if (zip)
        unzClose(zip->file);
}
