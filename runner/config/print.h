/* Configs and numbers as text. */
#pragma once

#include "core/array.h"
#include "runner/config/node.h"

/* The shortest text that reads back as the same double, as Python prints it: 1.0, 0.0002, 1e-05, inf, nan. */
cairn_label cairn_float_text(double value);

/* The same for JSON, where the last two are Infinity and NaN, as Python's json module has them. */
cairn_label cairn_float_json(double value);

/* A YAML document, which Cairn and Hydra read and resolve to the same config. It ends in a newline. It is refused if
 * some text is not UTF-8. */
const char *cairn_config_yaml(cairn_arena *arena, const cairn_config *node, cairn_error *error);

/* One line of JSON, with no newline. Text is given as it is. */
const char *cairn_config_json(cairn_arena *arena, const cairn_config *node);

/* As Python's str() gives it, which is how a value reads inside other text: None, True, 1e-05, [1, 'two']. */
const char *cairn_config_str(cairn_arena *arena, const cairn_config *node);
