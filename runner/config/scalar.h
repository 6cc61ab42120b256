/* What a word without quotes means. YAML and the command line differ: `yes` and `010` are text only on the latter. */
#pragma once

#include "runner/config/node.h"

typedef enum { CAIRN_WORDS_YAML, CAIRN_WORDS_OVERRIDE } cairn_words;

/* NULL, BOOL, INT, FLOAT or TEXT. */
cairn_config_kind cairn_scalar_kind(cairn_words words, const char *word);

/* The word's value. An integer that needs more than 64 bits is refused. */
cairn_config *cairn_scalar(cairn_arena *arena, cairn_words words, const char *word, cairn_origin origin,
                           cairn_error *error);

/* cairn_config_put with a key of any scalar kind. Null, a list and a map are refused as keys. */
cairn_config *cairn_scalar_put(cairn_arena *arena, cairn_config *map, const cairn_config *key, cairn_config *value,
                               cairn_error *error);

bool cairn_is_utf8(const char *text);

/* Refuses text from outside that is not UTF-8, since no YAML file could hold it. */
bool cairn_check_utf8(const char *text, cairn_origin origin, cairn_error *error);

/* Refuses a path that starts with ~ or $HOME. No shell has seen it, so it would name a folder that is called so. */
bool cairn_check_no_home(const char *key, const cairn_config *value, cairn_error *error);
