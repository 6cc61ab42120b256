#include "runner/config/option.h"

#include "core/suggest.h"
#include "runner/config/print.h"
#include "runner/config/scalar.h"
#include "runner/config/text.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* One value of any option, or one item of a list option. */
typedef enum { BOOLEAN, INTEGER, NUMBER, NAME, TEXT } item_type;

static const struct {
    item_type item;
    bool list, nullable;
    const char *noun;
    size_t item_bytes, items_offset; /* where in the field its value or values lie */
} types[] = {
    [CAIRN_OPTION_BOOL] = {BOOLEAN, false, false, "true or false", sizeof(bool), 0},
    [CAIRN_OPTION_INT] = {INTEGER, false, false, "integer", sizeof(int), 0},
    [CAIRN_OPTION_OPTIONAL_INT] = {INTEGER, false, true, "integer", sizeof(int), offsetof(cairn_optional_int, value)},
    [CAIRN_OPTION_FLOAT] = {NUMBER, false, false, "number", sizeof(double), 0},
    [CAIRN_OPTION_ENUM] = {NAME, false, false, "", sizeof(unsigned), 0},
    [CAIRN_OPTION_STRING] = {TEXT, false, false, "text", sizeof(char *), 0},
    [CAIRN_OPTION_OPTIONAL_STRING] = {TEXT, false, true, "text", sizeof(char *), 0},
    [CAIRN_OPTION_INTS] = {INTEGER, true, false, "integers", sizeof(int), offsetof(cairn_ints, at)},
    [CAIRN_OPTION_FLOATS] = {NUMBER, true, false, "numbers", sizeof(double), offsetof(cairn_floats, at)},
    [CAIRN_OPTION_STRINGS] = {TEXT, true, false, "texts", sizeof(char *), offsetof(cairn_strings, at)},
    [CAIRN_OPTION_INT_ROWS] = {INTEGER, true, false, "equally long lists of integers", sizeof(int),
                               offsetof(cairn_ints, at)},
};

static size_t item_offset(const cairn_option *option, int index) {
    return types[option->type].items_offset + (size_t)index * types[option->type].item_bytes;
}

/* Describing */

static const char *describe_range(cairn_arena *arena, const cairn_option *option) {
    double widest = types[option->type].item == INTEGER ? INT_MAX : FLT_MAX;
    bool low = option->min > -widest, high = option->max < widest;
    if (low && high)
        return cairn_arena_printf(arena, ", %.10g to %.10g", option->min, option->max);
    if (low || high)
        return cairn_arena_printf(arena, ", at %s %.10g", low ? "least" : "most", low ? option->min : option->max);
    return "";
}

const char *cairn_option_describe(cairn_arena *arena, const cairn_option *option) {
    if (option->kinds)
        return cairn_arena_printf(arena, "map, chosen with %s=NAME", option->kinds->group);
    if (option->slot)
        return cairn_arena_printf(arena, "a part, chosen with %s=NAME", option->slot->group);
    if (option->membership)
        return cairn_arena_printf(arena, "map of up to %d %ss", CAIRN_MAX_ITEMS, option->membership->registry->group);
    item_type item = types[option->type].item;
    if (option->choices) {
        int count = 0;
        while (option->choices[count])
            count++;
        return cairn_text_join(arena, option->choices, count, "|");
    }
    const char *list = "";
    if (types[option->type].list)
        list = cairn_arena_printf(arena, "list of %s%d ", option->min_count < option->max_count ? "up to " : "",
                                  option->max_count);
    return cairn_arena_printf(arena, "%s%s%s%s", list, types[option->type].noun,
                              item == INTEGER || item == NUMBER ? describe_range(arena, option) : "",
                              types[option->type].nullable ? ", or null" : "");
}

static cairn_config *preset_item(cairn_arena *arena, const cairn_option *option, int index, cairn_origin origin) {
    const void *item = (const char *)option->preset + item_offset(option, index);
    switch (types[option->type].item) {
    case BOOLEAN:
        return cairn_config_bool(arena, *(const bool *)item, origin);
    case INTEGER:
        return cairn_config_int(arena, *(const int *)item, origin);
    case NUMBER:
        return cairn_config_float(arena, *(const double *)item, origin);
    case NAME:
        return strcmp(option->choices[*(const unsigned *)item], "null")
                   ? cairn_config_text(arena, option->choices[*(const unsigned *)item], origin)
                   : cairn_config_new(arena, CAIRN_CONFIG_NULL, origin);
    default:
        return cairn_config_text(arena, *(const char *const *)item ? *(const char *const *)item : "???", origin);
    }
}

cairn_config *cairn_component_preset(cairn_arena *arena, const cairn_component *kind, cairn_origin origin) {
    cairn_config *map = cairn_config_new(arena, CAIRN_CONFIG_MAP, origin);
    cairn_config_put(arena, map, CAIRN_TARGET, cairn_config_text(arena, kind->name, origin));
    for (const cairn_option *option = kind->options; option->name; option++)
        cairn_config_put(arena, map, option->name, cairn_option_preset(arena, option));
    return map;
}

static cairn_config *preset_member(cairn_arena *arena, const cairn_option *option, int index, cairn_origin origin) {
    cairn_config *item = preset_item(arena, option, index, origin);
    if (option->type != CAIRN_OPTION_INT_ROWS)
        return item;
    cairn_config *row = cairn_config_new(arena, CAIRN_CONFIG_LIST, origin);
    cairn_config_append(arena, row, item);
    return row;
}

cairn_config *cairn_option_preset(cairn_arena *arena, const cairn_option *option) {
    cairn_origin origin = {"the option's default", 0};
    if (option->kinds)
        return cairn_component_preset(arena, option->kinds->members[0], origin);
    if (option->slot)
        return cairn_config_text(arena, option->slot->members[0]->name, origin);
    if (option->membership)
        return cairn_config_new(arena, CAIRN_CONFIG_MAP, origin);
    if (!types[option->type].list)
        return option->preset ? preset_item(arena, option, 0, origin)
                              : cairn_config_new(arena, CAIRN_CONFIG_NULL, origin);
    cairn_config *list = cairn_config_new(arena, CAIRN_CONFIG_LIST, origin);
    for (int i = 0; option->preset && i < *(const int *)option->preset;
         i++) /* each kind of list starts with its count */
        cairn_config_append(arena, list, preset_member(arena, option, i, origin));
    return list;
}

/* Filling */

static bool store_name(const cairn_option *option, const char *name, unsigned *item) {
    for (unsigned i = 0; option->choices[i]; i++)
        if (!strcasecmp(option->choices[i], name)) {
            *item = i;
            return true;
        }
    return false;
}

/* The folder 2011_09_26 is not 20110926. The node changes too, so that a saved config keeps the text. */
static void turn_into_text(cairn_arena *arena, cairn_config *number) {
    const char *text = number->spelling ? number->spelling : cairn_config_str(arena, number);
    cairn_config_replace(number, cairn_config_text(arena, text, number->origin));
}

/* False if the value does not suit the option. */
static bool store_item(cairn_arena *arena, const cairn_option *option, cairn_config *value, void *item) {
    double number = cairn_config_is_number(value) ? cairn_config_number(value) : NAN;
    bool in_range = number >= option->min && number <= option->max;
    bool wordlike = value->kind == CAIRN_CONFIG_TEXT || cairn_config_is_number(value);
    switch (types[option->type].item) {
    case BOOLEAN:
        *(bool *)item = value->truth;
        return value->kind == CAIRN_CONFIG_BOOL;
    case INTEGER:
        if (!in_range || number != floor(number) || number < INT_MIN || number > INT_MAX)
            return false;
        *(int *)item = (int)number;
        return true;
    case NUMBER:
        *(double *)item = number;
        return in_range;
    case NAME:
        if (value->kind == CAIRN_CONFIG_NULL)
            return store_name(option, "null", item);
        return wordlike && store_name(option, cairn_config_str(arena, value), item);
    default:
        if (cairn_config_is_number(value))
            turn_into_text(arena, value);
        *(const char **)item = value->text;
        return wordlike;
    }
}

const char *cairn_option_default_text(cairn_arena *arena, const cairn_option *option) {
    const cairn_config *preset = cairn_option_preset(arena, option);
    if (preset->kind == CAIRN_CONFIG_MISSING)
        return "???";
    return preset->text && *preset->text ? preset->text : cairn_config_json(arena, preset);
}

void cairn_option_advise(cairn_arena *arena, const char *lead, const cairn_option *option, cairn_error *error) {
    cairn_error_advise(error, "%s (%s: %s)", lead, cairn_option_describe(arena, option), option->help);
}

bool cairn_option_refuse_unset(cairn_arena *arena, const cairn_option *option, const char *key, cairn_origin origin,
                               cairn_error *error) {
    cairn_origin_error(error, origin, "%s needs a value", key);
    cairn_option_advise(arena, cairn_arena_printf(arena, "give it as %s=...", key), option, error);
    return false;
}

bool cairn_option_refuse_value(cairn_arena *arena, const cairn_option *option, const cairn_config *value,
                               cairn_error *error) {
    const char *key = cairn_config_path(arena, value);
    if (value->kind == CAIRN_CONFIG_MISSING)
        return cairn_option_refuse_unset(arena, option, key, value->origin, error);
    cairn_origin_error(error, value->origin, "%s cannot be %.200s", key, cairn_config_json(arena, value));
    cairn_suggestion suggestion = {.word = value->text};
    for (int i = 0; value->text && option->choices && option->choices[i]; i++)
        if (!strncasecmp(value->text, option->choices[i], 1)) /* whoever wrote gpu did not mean cpu */
            cairn_suggest(&suggestion, option->choices[i]);
    if (suggestion.best)
        cairn_option_advise(arena, cairn_arena_printf(arena, "did you mean %s?", suggestion.best), option, error);
    else
        cairn_error_advise(error, "expected %s: %s", cairn_option_describe(arena, option), option->help);
    return false;
}

static bool append_items(cairn_arena *arena, const cairn_option *option, const cairn_config *list, char *field,
                         cairn_error *error) {
    for (int i = 0; i < list->items.count; i++)
        if (!store_item(arena, option, list->items.at[i], field + item_offset(option, (*(int *)field)++)))
            return cairn_option_refuse_value(arena, option, list->items.at[i], error);
    return true;
}

static bool store_rows(cairn_arena *arena, const cairn_option *option, const cairn_config *rows, char *field,
                       cairn_error *error) {
    int length = rows->items.at[0]->items.count, longest = CAIRN_MAX_ITEMS / rows->items.count;
    for (int i = 0; i < rows->items.count; i++) {
        const cairn_config *row = rows->items.at[i];
        if (row->kind != CAIRN_CONFIG_LIST || row->items.count != length || length < 1 || length > longest) {
            cairn_option_refuse_value(arena, option, rows, error);
            cairn_error_advise(error, "each inner list has 1 to %d items", longest);
            return false;
        }
        if (!append_items(arena, option, row, field, error))
            return false;
    }
    return true;
}

bool cairn_option_store(cairn_arena *arena, const cairn_option *option, cairn_config *value, char *field,
                        cairn_error *error) {
    memset(field, 0, option->bytes);
    if (types[option->type].nullable && value->kind == CAIRN_CONFIG_NULL)
        return true;
    if (types[option->type].item == TEXT && !cairn_check_no_home(cairn_config_path(arena, value), value, error))
        return false;
    if (option->type == CAIRN_OPTION_OPTIONAL_INT)
        ((cairn_optional_int *)field)->set = true;
    if (!types[option->type].list)
        return store_item(arena, option, value, field + item_offset(option, 0)) ||
               cairn_option_refuse_value(arena, option, value, error);

    int count = value->items.count;
    if (value->kind != CAIRN_CONFIG_LIST || count < option->min_count || count > option->max_count)
        return cairn_option_refuse_value(arena, option, value, error);
    return (option->type == CAIRN_OPTION_INT_ROWS ? store_rows : append_items)(arena, option, value, field, error);
}
