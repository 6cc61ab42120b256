#include "runner/config/yaml.h"

#include "core/files.h"
#include "runner/config/scalar.h"
#include "runner/config/syntax.h"

#include <string.h>
#include <yaml.h>

typedef struct {
    cairn_arena *arena;
    cairn_error *error;
    const char *name, *text;
    yaml_parser_t parser;
    yaml_event_t event;    /* the current one */
    cairn_config *anchors; /* name -> position in `anchored` */
    CAIRN_LIST(const cairn_config *) anchored;
    size_t used;
} yaml_reader;

static cairn_config *read_value(yaml_reader *r, int depth);

static cairn_origin here(const yaml_reader *r) {
    return (cairn_origin){r->name, (int)r->event.start_mark.line + 1};
}

static bool is_indented_by_tab(const char *text, int line) {
    for (; *text && line > 1; text++)
        line -= *text == '\n';
    return text[strspn(text, " ")] == '\t';
}

static bool refuse_syntax(yaml_reader *r) {
    const yaml_parser_t *parser = &r->parser;
    cairn_origin origin = {r->name, (int)parser->problem_mark.line + 1};
    if (parser->error == YAML_READER_ERROR) /* it comes with an offset in place of a line */
        for (size_t i = 0; i < parser->problem_offset && r->text[i]; i++)
            origin.line += r->text[i] == '\n';
    cairn_origin_error(r->error, origin, "bad YAML: %s", parser->problem ? parser->problem : "out of memory");
    if (parser->error == YAML_READER_ERROR)
        cairn_error_advise(r->error, "save the file as UTF-8, with no control characters");
    else if (is_indented_by_tab(r->text, origin.line))
        cairn_error_advise(r->error, "this line is indented with a tab, where YAML takes only spaces");
    else if (parser->context)
        cairn_error_advise(r->error, "%s that starts on line %zu", parser->context, parser->context_mark.line + 1);
    if (parser->context && strstr(parser->context, "flow"))
        cairn_error_advise(r->error, "inside [...] and {...}, an interpolation needs quotes: [\"${key}\"]");
    return false;
}

static bool advance(yaml_reader *r) {
    yaml_event_delete(&r->event);
    return yaml_parser_parse(&r->parser, &r->event) || refuse_syntax(r);
}

static bool is_tag(const yaml_char_t *tag, const char *name) {
    return tag && !strcmp((const char *)tag, name);
}

static bool refuse_tag(yaml_reader *r, const yaml_char_t *tag) {
    cairn_origin_error(r->error, here(r), "the tag %s is unknown or does not suit its value", tag);
    cairn_error_advise(r->error, "the known tags are !!str, !!int, !!float, !!bool, !!null, !!seq and !!map");
    return false;
}

static cairn_config *apply_tag(yaml_reader *r, cairn_config *value, const yaml_char_t *tag) {
    static const char *const tags[CAIRN_CONFIG_MAP + 1] = {
        [CAIRN_CONFIG_NULL] = YAML_NULL_TAG,   [CAIRN_CONFIG_BOOL] = YAML_BOOL_TAG, [CAIRN_CONFIG_INT] = YAML_INT_TAG,
        [CAIRN_CONFIG_FLOAT] = YAML_FLOAT_TAG, [CAIRN_CONFIG_LIST] = YAML_SEQ_TAG,  [CAIRN_CONFIG_MAP] = YAML_MAP_TAG};
    if (value->kind == CAIRN_CONFIG_INT && is_tag(tag, YAML_FLOAT_TAG))
        return cairn_config_float(r->arena, (double)value->integer, value->origin);
    bool suits = !tag || (tags[value->kind] && is_tag(tag, tags[value->kind]));
    return suits || refuse_tag(r, tag) ? value : NULL;
}

/* Text stays TEXT here, since a key is never an interpolation. */
static cairn_config *read_scalar(yaml_reader *r) {
    const yaml_char_t *tag = r->event.data.scalar.tag;
    size_t length = r->event.data.scalar.length;
    const char *text = cairn_arena_copy(r->arena, r->event.data.scalar.value, length + 1);
    if (strlen(text) != length) {
        cairn_origin_error(r->error, here(r), "text cannot hold a NUL character");
        return NULL;
    }
    if (!cairn_config_spend(&r->used, length, here(r), r->error))
        return NULL;
    if (tag ? is_tag(tag, YAML_STR_TAG) : r->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
        return cairn_config_text(r->arena, text, here(r));
    cairn_config *value = cairn_scalar(r->arena, CAIRN_WORDS_YAML, text, here(r), r->error);
    return value ? apply_tag(r, value, tag) : NULL;
}

static cairn_config *read_alias(yaml_reader *r, int depth) {
    const char *name = (const char *)r->event.data.alias.anchor;
    const cairn_config *position = cairn_config_child(r->anchors, name);
    if (!position) {
        cairn_origin_error(r->error, here(r), "*%s refers to no value that is anchored and complete before it", name);
        return NULL;
    }
    const cairn_config *value = r->anchored.at[position->integer];
    return cairn_config_admit(&r->used, value, depth, here(r), r->error) ? cairn_config_copy(r->arena, value) : NULL;
}

static cairn_config *read_list(yaml_reader *r, int depth) {
    cairn_config *list = cairn_config_new(r->arena, CAIRN_CONFIG_LIST, here(r));
    if (!apply_tag(r, list, r->event.data.sequence_start.tag))
        return NULL;
    while (advance(r)) {
        if (r->event.type == YAML_SEQUENCE_END_EVENT)
            return list;
        cairn_config *item = read_value(r, depth + 1);
        if (!item || !cairn_interpolate(r->arena, item, r->error))
            return NULL;
        cairn_config_append(r->arena, list, item);
    }
    return NULL;
}

static void adopt_items(yaml_reader *r, cairn_config *into, const cairn_config *from) {
    for (int i = 0; i < from->items.count; i++) {
        cairn_config *item = cairn_config_new(r->arena, CAIRN_CONFIG_NULL, from->origin);
        cairn_config_replace(item, from->items.at[i]);
        cairn_config_adopt(r->arena, into, from->items.at[i], item);
    }
}

/* The value of a << key: a map, or a list of maps of which the first wins. */
static bool inherit(yaml_reader *r, cairn_config *inherited, const cairn_config *value) {
    bool several = value->kind == CAIRN_CONFIG_LIST;
    for (int i = several ? value->items.count - 1 : 0; i >= 0; i--) {
        const cairn_config *map = several ? value->items.at[i] : value;
        if (map->kind != CAIRN_CONFIG_MAP)
            return cairn_refuse_at(r->error, value->origin, "<< takes a map or a list of maps, not %s",
                                   cairn_config_kind_name(map));
        adopt_items(r, inherited, map);
    }
    return true;
}

static bool read_pair(yaml_reader *r, cairn_config *map, cairn_config *inherited, int depth) {
    bool plain = r->event.type == YAML_SCALAR_EVENT && r->event.data.scalar.plain_implicit;
    cairn_config *key = read_value(r, depth);
    cairn_config *value = key && advance(r) ? read_value(r, depth) : NULL;
    if (!value || !cairn_interpolate(r->arena, value, r->error))
        return false;
    value->origin = key->origin; /* a nested block starts a line below its key */
    if (plain && key->text && !strcmp(key->text, "<<"))
        return inherit(r, inherited, value);
    const cairn_config *item = cairn_scalar_put(r->arena, map, key, value, r->error);
    return item && (item == value || cairn_refuse_at(r->error, key->origin, "the key %s is repeated", item->place.key));
}

static cairn_config *read_map(yaml_reader *r, int depth) {
    cairn_config *map = cairn_config_new(r->arena, CAIRN_CONFIG_MAP, here(r));
    cairn_config *inherited = cairn_config_new(r->arena, CAIRN_CONFIG_MAP, here(r));
    bool ok = apply_tag(r, map, r->event.data.mapping_start.tag);
    while ((ok = ok && advance(r)) && r->event.type != YAML_MAPPING_END_EVENT)
        ok = read_pair(r, map, inherited, depth + 1);
    if (!ok || !inherited->items.count)
        return ok ? map : NULL;
    adopt_items(r, inherited, map);
    return inherited;
}

static const char *anchor_of(yaml_reader *r) {
    const yaml_event_t *event = &r->event;
    const yaml_char_t *name = event->type == YAML_SCALAR_EVENT           ? event->data.scalar.anchor
                              : event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
                                                                         : event->data.mapping_start.anchor;
    return name ? cairn_arena_printf(r->arena, "%s", name) : NULL;
}

/* Reads the value that starts at the current event, and stops at its last. */
static cairn_config *read_value(yaml_reader *r, int depth) {
    if (r->event.type == YAML_ALIAS_EVENT)
        return read_alias(r, depth);
    if (!cairn_config_check_depth(depth, here(r), r->error) ||
        !cairn_config_spend(&r->used, CAIRN_CONFIG_OVERHEAD, here(r), r->error))
        return NULL;
    const char *anchor = anchor_of(r);
    cairn_config *value = r->event.type == YAML_SCALAR_EVENT           ? read_scalar(r)
                          : r->event.type == YAML_SEQUENCE_START_EVENT ? read_list(r, depth)
                                                                       : read_map(r, depth);
    if (value && anchor) {
        cairn_config_put(r->arena, r->anchors, anchor, cairn_config_int(r->arena, r->anchored.count, value->origin));
        CAIRN_PUSH(r->arena, &r->anchored, value);
    }
    return value;
}

static bool skip(yaml_reader *r, int events) {
    bool ok = true;
    while (ok && events--)
        ok = advance(r);
    return ok;
}

static cairn_config *read_stream(yaml_reader *r) {
    cairn_config *empty = cairn_config_new(r->arena, CAIRN_CONFIG_MAP, (cairn_origin){r->name, 1});
    if (!skip(r, 2)) /* the starts of the stream and of its document */
        return NULL;
    if (r->event.type == YAML_STREAM_END_EVENT)
        return empty;
    cairn_config *root = advance(r) ? read_value(r, 0) : NULL;
    if (!root || !skip(r, 2)) /* their ends */
        return NULL;
    if (r->event.type != YAML_STREAM_END_EVENT)
        cairn_origin_error(r->error, here(r), "a second YAML document starts here; a config is one document");
    else if (root->kind == CAIRN_CONFIG_NULL)
        return empty;
    else if (!cairn_config_is_container(root))
        cairn_origin_error(r->error, root->origin, "a config holds `key: value` lines, but this is only %s",
                           cairn_config_kind_name(root));
    else
        return root;
    return NULL;
}

cairn_config *cairn_config_parse(cairn_arena *arena, const char *text, const char *name, cairn_error *error) {
    yaml_reader r = {.arena = arena, .error = error, .name = name, .text = text};
    r.anchors = cairn_config_new(arena, CAIRN_CONFIG_MAP, here(&r));
    if (!yaml_parser_initialize(&r.parser)) {
        cairn_error_set(error, CAIRN_FAILED, "out of memory while reading %s", name);
        return NULL;
    }
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)text, strlen(text));
    cairn_config *root = read_stream(&r);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    return root;
}

const char *cairn_config_read(cairn_arena *arena, const char *path, cairn_error *error) {
    cairn_bytes file;
    if (!cairn_read_file(arena, path, CAIRN_CONFIG_MAX_BYTES, &file, error)) {
        error->status = CAIRN_REFUSED;
        return NULL;
    }
    if (strlen(file.data) != file.size) {
        cairn_error_set(error, CAIRN_REFUSED, "%s holds NUL bytes: it is UTF-16, or not text", path);
        cairn_error_advise(error, "save it as UTF-8");
        return NULL;
    }
    static const char mark[] = "\xEF\xBB\xBF";
    return strncmp(file.data, mark, strlen(mark)) ? file.data : file.data + strlen(mark);
}

cairn_config *cairn_config_load(cairn_arena *arena, const char *path, cairn_error *error) {
    const char *text = cairn_config_read(arena, path, error);
    return text ? cairn_config_parse(arena, text, path, error) : NULL;
}
