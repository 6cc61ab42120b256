/* One row of an option table, and one value of a config. bind.h does the same for whole tables. */
#pragma once

#include "core/options.h"
#include "runner/config/node.h"

#define CAIRN_TARGET "_target_" /* the key that names the component of a map */

/* What an option accepts: "integer, 1 to 256". */
const char *cairn_option_describe(cairn_arena *arena, const cairn_option *option);

/* An option's default; ??? if the user must give it. */
cairn_config *cairn_option_preset(cairn_arena *arena, const cairn_option *option);

/* The same as one would type it. */
const char *cairn_option_default_text(cairn_arena *arena, const cairn_option *option);

/* A component's node, with its `_target_` and every option's default. */
cairn_config *cairn_component_preset(cairn_arena *arena, const cairn_component *kind, cairn_origin origin);

/* Checks the value and writes it to the option's field. A number given for text becomes text, in the config too. */
bool cairn_option_store(cairn_arena *arena, const cairn_option *option, cairn_config *value, char *field,
                        cairn_error *error);

/* Adds a line to the error: `lead`, what the option accepts, and its help. */
void cairn_option_advise(cairn_arena *arena, const char *lead, const cairn_option *option, cairn_error *error);

/* Both are false. */
bool cairn_option_refuse_unset(cairn_arena *arena, const cairn_option *option, const char *key, cairn_origin origin,
                               cairn_error *error);
bool cairn_option_refuse_value(cairn_arena *arena, const cairn_option *option, const cairn_config *value,
                               cairn_error *error);
