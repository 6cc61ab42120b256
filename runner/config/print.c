#include "runner/config/print.h"

#include "runner/config/scalar.h"
#include "runner/config/text.h"

#include <cJSON.h>
#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <yaml.h>

cairn_label cairn_float_text(double value) {
    cairn_label label;
    if (!isfinite(value))
        return isnan(value) ? (cairn_label){"nan"} : value > 0 ? (cairn_label){"inf"} : (cairn_label){"-inf"};
    int decimals = -1;
    do
        snprintf(label.text, sizeof label.text, "%.*e", ++decimals, value);
    while (decimals < DBL_DECIMAL_DIG - 1 && strtod(label.text, NULL) != value);
    int exponent = (int)strtol(strchr(label.text, 'e') + 1, NULL, 10);
    if (exponent >= -4 && exponent < 16)
        snprintf(label.text, sizeof label.text, "%.*f", MAX(1, MIN(decimals - exponent, 20)), value);
    return label;
}

cairn_label cairn_float_json(double value) {
    if (isfinite(value))
        return cairn_float_text(value);
    return isnan(value) ? (cairn_label){"NaN"} : value > 0 ? (cairn_label){"Infinity"} : (cairn_label){"-Infinity"};
}

/* A scalar as JSON spells it, but without quotes. */
static const char *scalar_text(cairn_arena *arena, const cairn_config *node) {
    switch (node->kind) {
    case CAIRN_CONFIG_NULL:
        return "null";
    case CAIRN_CONFIG_MISSING:
        return "???";
    case CAIRN_CONFIG_BOOL:
        return node->truth ? "true" : "false";
    case CAIRN_CONFIG_INT:
        return cairn_arena_printf(arena, "%" PRId64, node->integer);
    case CAIRN_CONFIG_FLOAT:
        return cairn_arena_printf(arena, "%s", cairn_float_json(node->real).text);
    default:
        return node->text;
    }
}

static bool is_string(const cairn_config *node) {
    return node->text || node->kind == CAIRN_CONFIG_MISSING;
}

/* JSON */

static cJSON *json_of(cairn_arena *arena, const cairn_config *node) {
    if (!cairn_config_is_container(node)) /* cJSON's own numbers would lose the difference between 1 and 1.0 */
        return (is_string(node) ? cJSON_CreateStringReference : cJSON_CreateRaw)(scalar_text(arena, node));
    cJSON *json = node->kind == CAIRN_CONFIG_MAP ? cJSON_CreateObject() : cJSON_CreateArray();
    for (int i = 0; i < node->items.count; i++) {
        const cairn_config *item = node->items.at[i];
        if (item->place.key)
            cJSON_AddItemToObjectCS(json, item->place.key, json_of(arena, item));
        else
            cJSON_AddItemToArray(json, json_of(arena, item));
    }
    return json;
}

const char *cairn_config_json(cairn_arena *arena, const cairn_config *node) {
    cJSON *json = json_of(arena, node);
    char *printed = cJSON_PrintUnformatted(json);
    if (!printed)
        abort(); /* out of memory, as in cairn_arena_alloc */
    const char *text = cairn_arena_printf(arena, "%s", printed);
    cJSON_free(printed);
    cJSON_Delete(json);
    return text;
}

/* Python */

static void add_quoted(cairn_arena *arena, cairn_text *out, const char *text) {
    char quote = strchr(text, '\'') && !strchr(text, '"') ? '"' : '\'';
    cairn_text_repeat(arena, out, quote, 1);
    for (; *text; text++) {
        static const char controls[] = "\n\r\t", letters[] = "nrt";
        const char *control = strchr(controls, *text);
        cairn_text_repeat(arena, out, '\\', control || *text == quote || *text == '\\');
        cairn_text_add_bytes(arena, out, control ? &letters[control - controls] : text, 1);
    }
    cairn_text_repeat(arena, out, quote, 1);
}

static void add_repr(cairn_arena *arena, cairn_text *out, const cairn_config *node) {
    if (!cairn_config_is_container(node)) {
        (is_string(node) ? add_quoted : cairn_text_add)(arena, out, cairn_config_str(arena, node));
        return;
    }
    bool map = node->kind == CAIRN_CONFIG_MAP;
    cairn_text_add(arena, out, map ? "{" : "[");
    for (int i = 0; i < node->items.count; i++) {
        cairn_text_add(arena, out, i ? ", " : "");
        if (map) {
            cairn_config key = cairn_config_key(node->items.at[i]);
            add_repr(arena, out, &key);
            cairn_text_add(arena, out, ": ");
        }
        add_repr(arena, out, node->items.at[i]);
    }
    cairn_text_add(arena, out, map ? "}" : "]");
}

const char *cairn_config_str(cairn_arena *arena, const cairn_config *node) {
    cairn_text out = {0};
    switch (node->kind) {
    case CAIRN_CONFIG_NULL:
        return "None";
    case CAIRN_CONFIG_BOOL:
        return node->truth ? "True" : "False";
    case CAIRN_CONFIG_FLOAT:
        return cairn_arena_printf(arena, "%s", cairn_float_text(node->real).text);
    case CAIRN_CONFIG_LIST:
    case CAIRN_CONFIG_MAP:
        add_repr(arena, &out, node);
        return cairn_text_take(&out);
    default:
        return scalar_text(arena, node);
    }
}

/* YAML */

typedef struct {
    cairn_arena *arena;
    yaml_emitter_t emitter;
    yaml_event_t event; /* the next one */
    cairn_text out;
} yaml_writer;

static int write_bytes(void *writer, unsigned char *bytes, size_t count) {
    yaml_writer *w = writer;
    cairn_text_add_bytes(w->arena, &w->out, (const char *)bytes, count);
    return 1;
}

static bool emit(yaml_writer *w, int initialized) {
    return initialized && yaml_emitter_emit(&w->emitter, &w->event);
}

/* PyYAML takes a number for a float only if it has a dot. */
static const char *yaml_float(cairn_arena *arena, double value) {
    if (!isfinite(value))
        return isnan(value) ? ".nan" : value > 0 ? ".inf" : "-.inf";
    cairn_label label = cairn_float_text(value);
    int mantissa = (int)strcspn(label.text, "e");
    return cairn_arena_printf(arena, "%.*s%s%s", mantissa, label.text, strchr(label.text, '.') ? "" : ".0",
                              label.text + mantissa);
}

/* Puts a backslash before each ${, and doubles those that stand there already. */
static const char *escape_interpolations(cairn_arena *arena, const char *text) {
    cairn_text out = {0};
    size_t backslashes = 0;
    for (; *text; text++) {
        if (text[0] == '$' && text[1] == '{')
            cairn_text_repeat(arena, &out, '\\', backslashes + 1);
        backslashes = *text == '\\' ? backslashes + 1 : 0;
        cairn_text_add_bytes(arena, &out, text, 1);
    }
    return cairn_text_take(&out);
}

/* Beyond what Cairn would misread: dates, and other words that some YAML 1.1 reader gives a type. */
static bool needs_quotes(const char *text) {
    return cairn_scalar_kind(CAIRN_WORDS_YAML, text) != CAIRN_CONFIG_TEXT ||
           isdigit((unsigned char)text[strspn(text, "+-.")]) || !strcmp(text, "<<") ||
           (strlen(text) == 1 && strchr("yYnN=", *text));
}

/* A key is never an interpolation, so it needs no escapes. */
static bool emit_scalar(yaml_writer *w, const cairn_config *node, bool is_key) {
    const char *text = node->kind == CAIRN_CONFIG_FLOAT             ? yaml_float(w->arena, node->real)
                       : node->kind == CAIRN_CONFIG_TEXT && !is_key ? escape_interpolations(w->arena, node->text)
                                                                    : scalar_text(w->arena, node);
    yaml_scalar_style_t style = strchr(text, '\n')                 ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                : node->text && needs_quotes(text) ? YAML_SINGLE_QUOTED_SCALAR_STYLE
                                                                   : YAML_ANY_SCALAR_STYLE;
    return cairn_is_utf8(text) &&
           emit(w, yaml_scalar_event_initialize(&w->event, NULL, NULL, (yaml_char_t *)text, -1, 1, 1, style));
}

static bool emit_node(yaml_writer *w, const cairn_config *node);

static bool emit_list(yaml_writer *w, const cairn_config *list) {
    bool numbers = true;
    for (int i = 0; i < list->items.count; i++)
        numbers = numbers && cairn_config_is_number(list->items.at[i]);
    yaml_sequence_style_t style = numbers ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE;
    bool ok = emit(w, yaml_sequence_start_event_initialize(&w->event, NULL, NULL, 1, style));
    for (int i = 0; ok && i < list->items.count; i++)
        ok = emit_node(w, list->items.at[i]);
    return ok && emit(w, yaml_sequence_end_event_initialize(&w->event));
}

static bool emit_map(yaml_writer *w, const cairn_config *map) {
    bool ok = emit(w, yaml_mapping_start_event_initialize(&w->event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE));
    for (int i = 0; ok && i < map->items.count; i++) {
        cairn_config key = cairn_config_key(map->items.at[i]);
        ok = emit_scalar(w, &key, true) && emit_node(w, map->items.at[i]);
    }
    return ok && emit(w, yaml_mapping_end_event_initialize(&w->event));
}

static bool emit_node(yaml_writer *w, const cairn_config *node) {
    if (!cairn_config_is_container(node))
        return emit_scalar(w, node, false);
    return node->kind == CAIRN_CONFIG_MAP ? emit_map(w, node) : emit_list(w, node);
}

static bool emit_document(yaml_writer *w, const cairn_config *node) {
    yaml_emitter_set_output(&w->emitter, write_bytes, w);
    yaml_emitter_set_unicode(&w->emitter, 1);
    yaml_emitter_set_width(&w->emitter, -1);
    return emit(w, yaml_stream_start_event_initialize(&w->event, YAML_UTF8_ENCODING)) &&
           emit(w, yaml_document_start_event_initialize(&w->event, NULL, NULL, NULL, 1)) && emit_node(w, node) &&
           emit(w, yaml_document_end_event_initialize(&w->event, 1)) &&
           emit(w, yaml_stream_end_event_initialize(&w->event));
}

const char *cairn_config_yaml(cairn_arena *arena, const cairn_config *node, cairn_error *error) {
    yaml_writer w = {.arena = arena};
    bool ok = (yaml_emitter_initialize(&w.emitter) && emit_document(&w, node)) ||
              cairn_refuse(error, "cannot write the config as YAML: some text in it is not UTF-8");
    yaml_emitter_delete(&w.emitter);
    return ok ? cairn_text_take(&w.out) : NULL;
}
