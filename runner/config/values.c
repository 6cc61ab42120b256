#include "runner/config/values.h"

#include "runner/config/print.h"
#include "runner/config/scalar.h"
#include "runner/config/syntax.h"
#include "runner/config/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

bool cairn_values_sweep(const cairn_value_set *values) {
    return values->kind != CAIRN_VALUES_ONE && values->kind != CAIRN_VALUES_EXTENSION;
}

cairn_config *cairn_values_draw(cairn_arena *arena, const cairn_value_set *interval, cairn_random *stream) {
    const cairn_config *ends = interval->value;
    bool whole = ends->items.at[0]->kind == CAIRN_CONFIG_INT;
    double start = cairn_config_number(ends->items.at[0]), end = cairn_config_number(ends->items.at[1]),
           top = end + whole;
    double point = interval->log ? exp(cairn_random_uniform(stream, log(start), log(top)))
                                 : cairn_random_uniform(stream, start, top);
    if (point <= start || point >= end)
        return cairn_config_copy(arena, ends->items.at[point >= end]);
    return whole ? cairn_config_int(arena, (int64_t)floor(point), ends->origin)
                 : cairn_config_float(arena, point, ends->origin);
}

/* As text */

/* Only what Hydra too takes without quotes. */
static bool is_plain_word(const char *text) {
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("_/-+.%*@?|:", *c))
            return false;
    return *text && cairn_scalar_kind(CAIRN_WORDS_OVERRIDE, text) == CAIRN_CONFIG_TEXT;
}

/* Backslashes are doubled only before a quote, the closing one included. */
static void add_quoted(cairn_arena *arena, cairn_text *out, const char *text) {
    size_t backslashes = 0;
    cairn_text_add(arena, out, "'");
    for (; *text; text++) {
        cairn_text_repeat(arena, out, '\\', *text == '\'' ? backslashes + 1 : 0);
        cairn_text_add_bytes(arena, out, text, 1);
        backslashes = *text == '\\' ? backslashes + 1 : 0;
    }
    cairn_text_repeat(arena, out, '\\', backslashes);
    cairn_text_add(arena, out, "'");
}

/* The grammar has no quotes for a key. */
static void add_key(cairn_arena *arena, cairn_text *out, const char *key) {
    for (; *key; key++) {
        cairn_text_repeat(arena, out, '\\', strchr(CAIRN_ESCAPABLE, *key) != NULL);
        cairn_text_add_bytes(arena, out, key, 1);
    }
    cairn_text_add(arena, out, ":");
}

static void add_value(cairn_arena *arena, cairn_text *out, const cairn_config *value) {
    if (value->text) {
        (is_plain_word(value->text) ? cairn_text_add : add_quoted)(arena, out, value->text);
    } else if (value->kind == CAIRN_CONFIG_NULL || value->kind == CAIRN_CONFIG_BOOL) {
        cairn_text_add(arena, out, cairn_config_json(arena, value));
    } else if (!cairn_config_is_container(value)) {
        cairn_text_add(arena, out, cairn_config_str(arena, value));
    } else {
        bool map = value->kind == CAIRN_CONFIG_MAP;
        cairn_text_add(arena, out, map ? "{" : "[");
        for (int i = 0; i < value->items.count; i++) {
            cairn_text_add(arena, out, i ? "," : "");
            if (map)
                add_key(arena, out, value->items.at[i]->place.key);
            add_value(arena, out, value->items.at[i]);
        }
        cairn_text_add(arena, out, map ? "}" : "]");
    }
}

const char *cairn_value_text(cairn_arena *arena, const cairn_config *value) {
    cairn_text out = {0};
    add_value(arena, &out, value);
    return cairn_text_take(&out);
}
