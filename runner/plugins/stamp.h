/* A saved config has a stamp for each of its plug-ins: a hash of the contents, and one of the file's inode and time of
 * last change. Whoever sends a file can choose its name and contents, but can neither set nor foresee the second part.
 * So a stamp that matches shows that the config was saved here, with this very file. */
#pragma once

#include "runner/config/node.h"

#define CAIRN_STAMPS_KEY "plugin_stamps"
#define CAIRN_PLUGINS_WARNING "warning: a plug-in has changed since the run was saved, so its results may differ"

/* NULL, with a refusal, if the file cannot be read. */
const char *cairn_plugin_stamp(cairn_arena *arena, const char *path, cairn_error *error);

/* Refuses a plug-in that a saved config names, unless it has that config's stamp, which may be NULL. */
bool cairn_plugin_check_saved(cairn_arena *arena, const char *path, const char *saved_stamp, cairn_error *error);

/* Whether contents that the first list of stamps has are missing from the second. Either may be NULL. */
bool cairn_plugins_changed(const cairn_config *before, const cairn_config *after);
