/* Reads YAML as OmegaConf does. Every failure is a refusal that names the file and line. */
#pragma once

#include "runner/config/node.h"

/* `name` stands for the file in origins. An empty document is an empty map. */
cairn_config *cairn_config_parse(cairn_arena *arena, const char *text, const char *name, cairn_error *error);
cairn_config *cairn_config_load(cairn_arena *arena, const char *path, cairn_error *error);

/* The first half of `load`: a file's text, without a byte order mark. */
const char *cairn_config_read(cairn_arena *arena, const char *path, cairn_error *error);
