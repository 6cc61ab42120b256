#include "formats/seal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL /* the state then has a size, and the program needs no further library to run */
#include <xxhash.h>

static const char title[] = "Cairn checkpoint.";

/* Later formats must keep this block as it is, or today's Cairn would take their files for damaged ones. */
static bool make_block(int file, char block[CAIRN_SEAL_BYTES]) {
    XXH3_state_t hash;
    XXH3_INITSTATE(&hash);
    XXH3_64bits_reset(&hash);
    char chunk[1 << 16];
    ssize_t count;
    for (off_t offset = CAIRN_SEAL_BYTES; (count = pread(file, chunk, sizeof chunk, offset)) > 0; offset += count)
        XXH3_64bits_update(&hash, chunk, (size_t)count);
    memset(block, 0, CAIRN_SEAL_BYTES);
    snprintf(block, CAIRN_SEAL_BYTES, "%s XXH3 of all from byte %d on: %016" PRIx64 "\n", title, CAIRN_SEAL_BYTES,
             XXH3_64bits_digest(&hash));
    return !count;
}

static bool check(int file, cairn_seal *seal) {
    static const char hdf5_signature[] = "\211HDF\r\n\032\n";
    char stored[CAIRN_SEAL_BYTES] = {0}, due[CAIRN_SEAL_BYTES];
    if (pread(file, stored, sizeof stored, 0) < 0)
        return false;
    *seal = CAIRN_SEAL_ABSENT;
    if (!memcmp(stored, hdf5_signature, strlen(hdf5_signature)))
        return true;
    if (!make_block(file, due))
        return false;
    *seal = memcmp(stored, due, sizeof due) ? CAIRN_SEAL_BROKEN : CAIRN_SEAL_SOUND;
    return true;
}

bool cairn_seal_check(const char *path, cairn_seal *seal, cairn_error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (file >= 0 && check(file, seal)) || cairn_fail(error, "cannot read %s: %s", path, strerror(errno));
    if (file >= 0)
        close(file);
    return ok;
}

bool cairn_has_seal(const char *path) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    char start[sizeof title];
    bool found = fgets(start, sizeof start, file) && !strcmp(start, title);
    fclose(file);
    return found;
}

static bool seal_and_check(int file, cairn_seal *seal) {
    char block[CAIRN_SEAL_BYTES];
    if (!make_block(file, block) || pwrite(file, block, sizeof block, 0) < 0 || fsync(file))
        return false;
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED); /* so that the check reads the disk, and not the cache */
    return check(file, seal);
}

bool cairn_seal_draft(const char *draft, const char *path, cairn_error *error) {
    cairn_seal seal = CAIRN_SEAL_BROKEN;
    int file = open(draft, O_RDWR | O_CLOEXEC);
    bool ok =
        (file >= 0 && seal_and_check(file, &seal)) || cairn_fail(error, "cannot write %s: %s", path, strerror(errno));
    if (file >= 0)
        close(file);
    return ok && (seal == CAIRN_SEAL_SOUND ||
                  cairn_fail(error, "cannot write %s: the disk gives back other bytes than it was given", path));
}
