/* Reads zip archives, through minizip. Errors name the file. */
#pragma once

#include "core/arena.h"

#include <stdint.h>

enum { CAIRN_ZIP_MAX_ENTRIES = 1 << 20 };

typedef struct cairn_zip cairn_zip;

typedef struct cairn_zip_entry {
    const char *name;
    int64_t bytes; /* once unpacked */
    bool has_checksum;
    uint64_t directory_position, number; /* where minizip finds it */
} cairn_zip_entry;

/* The archive and its entries live in `arena`. */
cairn_zip *cairn_zip_open(cairn_arena *arena, const char *path, cairn_error *error);

/* The entry of that name, and the first by name that ends so. Each is NULL if there is none. */
const cairn_zip_entry *cairn_zip_find(const cairn_zip *zip, const char *name);
const cairn_zip_entry *cairn_zip_find_ending(const cairn_zip *zip, const char *ending);

/* Unpacks a whole entry, and checks it against its checksum. */
bool cairn_zip_read(cairn_zip *zip, const cairn_zip_entry *entry, char *into, cairn_error *error);

/* Takes NULL too. */
void cairn_zip_close(cairn_zip *zip);
