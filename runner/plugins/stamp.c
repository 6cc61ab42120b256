#include "runner/plugins/stamp.h"

#include "core/files.h"
#include "core/random.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_BYTES = 1 << 30, CONTENTS_DIGITS = 16 };

const char *cairn_plugin_stamp(cairn_arena *arena, const char *path, cairn_error *error) {
    cairn_arena scratch = {0};
    cairn_error cause = {0};
    cairn_bytes bytes;
    struct stat file;
    const char *stamp = NULL;
    if (cairn_read_file(&scratch, path, MAX_BYTES, &bytes, &cause) && !stat(path, &file)) {
        uint64_t identity[] = {file.st_ino, (uint64_t)file.st_ctim.tv_sec, (uint64_t)file.st_ctim.tv_nsec};
        stamp = cairn_arena_printf(arena, "%0*" PRIx64 "/%016" PRIx64, CONTENTS_DIGITS,
                                   cairn_hash(bytes.data, bytes.size), cairn_hash(identity, sizeof identity));
    } else {
        cairn_refuse(error, "cannot load a plug-in: %s", cause.message);
    }
    cairn_arena_free(&scratch);
    return stamp;
}

/* Another user of this machine could make both a library and a config with its stamp. */
static bool is_ours(const char *path) {
    struct stat file;
    return !stat(path, &file) && (file.st_uid == geteuid() || !file.st_uid);
}

bool cairn_plugin_check_saved(cairn_arena *arena, const char *path, const char *saved_stamp, cairn_error *error) {
    const char *stamp = cairn_plugin_stamp(arena, path, error), *fault;
    if (!stamp)
        return false;
    if (saved_stamp && strncmp(stamp, saved_stamp, CONTENTS_DIGITS))
        fault = "has changed since the run was saved";
    else if (!saved_stamp || strcmp(stamp, saved_stamp))
        fault = "is not the very file that the run was saved with";
    else if (!is_ours(path))
        fault = "belongs to another user";
    else
        return true;
    return cairn_refuse(error,
                        "the saved config asks for the plug-in %s, which %s\n"
                        "  a plug-in is code that runs as you; if you trust it, name it yourself: plugins=[FILE]",
                        path, fault);
}

static bool has_contents(const cairn_config *stamps, const char *stamp) {
    for (int i = 0; stamps && i < stamps->items.count; i++)
        if (stamps->items.at[i]->text && !strncmp(stamps->items.at[i]->text, stamp, CONTENTS_DIGITS))
            return true;
    return false;
}

bool cairn_plugins_changed(const cairn_config *before, const cairn_config *after) {
    for (int i = 0; before && i < before->items.count; i++)
        if (before->items.at[i]->text && !has_contents(after, before->items.at[i]->text))
            return true;
    return false;
}
