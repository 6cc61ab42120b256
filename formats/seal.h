/* A checksum of a whole HDF5 file, as a line of text in its user block: the first bytes, which libhdf5 passes over.
 * Checking it takes no libhdf5, which can crash or spin on a damaged file. */
#pragma once

#include "core/error.h"

enum { CAIRN_SEAL_BYTES = 512 };

typedef enum {
    CAIRN_SEAL_SOUND,
    CAIRN_SEAL_ABSENT, /* an HDF5 file without a user block, as other programs write it */
    CAIRN_SEAL_BROKEN, /* any other file. Damage and an edit in place look alike */
} cairn_seal;

/* Fails only if the file cannot be read. */
bool cairn_seal_check(const char *path, cairn_seal *seal, cairn_error *error);

/* Whether the file begins as a sealed one does. */
bool cairn_has_seal(const char *path);

/* Seals the complete `draft` of the file at `path`, syncs it, and checks what the disk gives back. */
bool cairn_seal_draft(const char *draft, const char *path, cairn_error *error);
