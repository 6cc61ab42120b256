#include "runner/config/document.h"

#include "runner/config/yaml.h"

#include <string.h>

#define BLANKS " \t\r"

enum { LONGEST_NAME = 512 };

static bool check_name(const char *name, cairn_origin origin, cairn_error *error) {
    return strlen(name) <= LONGEST_NAME ||
           cairn_refuse_at(error, origin, "`%.40s...` is longer than the limit of %d bytes", name, LONGEST_NAME);
}

/* The header is the run of blank lines and `# @name value` comments at the top. Any other comment ends it, as does ---.
 */
static bool read_header(cairn_arena *arena, const char *text, const char *path, cairn_document *document,
                        cairn_error *error) {
    bool ended = false;
    for (int line = 1; *text; line++) {
        size_t length = strcspn(text, "\n");
        char *rest = cairn_arena_printf(arena, "%.*s", (int)length, text);
        text += length + (text[length] == '\n');
        rest += strspn(rest, BLANKS);
        if (!*rest)
            continue;
        if (*rest != '#' && *rest != '%' && strncmp(rest, "---", 3))
            break;
        if (*rest != '#' || rest[1 + strspn(rest + 1, BLANKS)] != '@') {
            ended = true;
            continue;
        }
        const char *name = strtok_r(rest + 1, BLANKS, &rest), *value = strtok_r(NULL, BLANKS, &rest);
        if (strcmp(name, "@package"))
            continue;
        cairn_origin origin = {path, line};
        if (ended) {
            document->ignored_header = document->package ? (cairn_origin){0} : origin;
            break;
        }
        if (!value || strtok_r(NULL, BLANKS, &rest))
            return cairn_refuse_at(error, origin, "`# @package` takes one word, such as _global_");
        if (!check_name(value, origin, error))
            return false;
        document->package = value;
    }
    return true;
}

bool cairn_check_option(const char *group, const cairn_config *option, cairn_error *error) {
    bool ok = option->text || option->kind == CAIRN_CONFIG_LIST;
    for (int i = 0; ok && i < option->items.count; i++)
        ok = option->items.at[i]->kind == CAIRN_CONFIG_TEXT;
    if (ok)
        return true;
    cairn_origin_error(error, option->origin, "the group %s takes the name of an option, or a list of names", group);
    if (option->kind == CAIRN_CONFIG_NULL)
        cairn_error_advise(error, "~%s leaves the group out", group);
    else
        cairn_error_advise(error, "a name that looks like a number needs quotes");
    return false;
}

static bool take_keyword(const char **text, const char *keyword) {
    size_t length = strlen(keyword);
    if (strncmp(*text, keyword, length) || (*text)[length] != ' ')
        return false;
    *text += length + strspn(*text + length, " ");
    return true;
}

static bool split_package(cairn_arena *arena, const char *text, cairn_entry *entry, cairn_error *error) {
    size_t length = strcspn(text, "@");
    entry->path = cairn_arena_printf(arena, "%.*s", (int)length, text);
    entry->package = text[length] ? text + length + 1 : NULL;
    return check_name(text, entry->origin, error);
}

static bool read_entry(cairn_arena *arena, const cairn_config *item, cairn_entry *entry, cairn_error *error) {
    *entry = (cairn_entry){.origin = item->origin};
    if (item->text) {
        entry->kind = strcmp(item->text, "_self_") ? CAIRN_ENTRY_CONFIG : CAIRN_ENTRY_SELF;
        return split_package(arena, item->text, entry, error);
    }
    if (item->kind != CAIRN_CONFIG_MAP || item->items.count != 1)
        return cairn_refuse_at(error, item->origin,
                               "an entry of `defaults` is a config's name, or one `group: option`");
    entry->option = item->items.at[0];
    const char *key = entry->option->place.key;
    entry->optional = take_keyword(&key, "optional");
    entry->kind = take_keyword(&key, "override") ? CAIRN_ENTRY_OVERRIDE : CAIRN_ENTRY_GROUP;
    entry->optional = take_keyword(&key, "optional") || entry->optional;
    if (strchr(key, ' '))
        return cairn_refuse_at(error, item->origin, "`%s`: only `optional` or `override` may stand before a group",
                               key);
    if (!split_package(arena, key, entry, error))
        return false;
    return entry->option->kind == CAIRN_CONFIG_NULL || entry->option->kind == CAIRN_CONFIG_MISSING ||
           cairn_check_option(entry->path, entry->option, error);
}

static bool read_entries(cairn_arena *arena, const cairn_config *list, cairn_document *document, cairn_error *error) {
    bool has_self = false;
    const char *overridden = NULL;
    for (int i = 0; list && i < list->items.count; i++) {
        cairn_entry entry;
        if (!read_entry(arena, list->items.at[i], &entry, error))
            return false;
        if (entry.kind == CAIRN_ENTRY_SELF && has_self)
            return cairn_refuse_at(error, entry.origin, "_self_ is in the defaults list twice");
        if (overridden && (entry.kind == CAIRN_ENTRY_CONFIG || entry.kind == CAIRN_ENTRY_GROUP))
            return cairn_refuse_at(error, entry.origin, "%s must come before `override %s`: overrides go last",
                                   entry.path, overridden);
        has_self = has_self || entry.kind == CAIRN_ENTRY_SELF;
        overridden = entry.kind == CAIRN_ENTRY_OVERRIDE ? entry.path : overridden;
        CAIRN_PUSH(arena, &document->entries, entry);
    }
    if (!has_self)
        CAIRN_PUSH(arena, &document->entries, (cairn_entry){.kind = CAIRN_ENTRY_SELF});
    return true;
}

static bool read_document(cairn_arena *arena, const char *path, const char *text, cairn_document *document,
                          cairn_error *error) {
    cairn_config *body = cairn_config_parse(arena, text, path, error);
    *document = (cairn_document){.body = body, .file_bytes = strlen(text)};
    if (!body || !read_header(arena, text, path, document, error))
        return false;
    const cairn_config *list = cairn_config_remove(body, "defaults");
    if (list && list->kind != CAIRN_CONFIG_LIST)
        return cairn_refuse_at(error, list->origin, "`defaults` must be a list, not %s", cairn_config_kind_name(list));
    document->has_defaults = list && list->items.count;
    return read_entries(arena, list, document, error);
}

struct cairn_reading {
    cairn_document document;
    const char *refusal; /* NULL if the file is good */
};

void cairn_document_add(cairn_documents *documents, const char *path, const char *text) {
    if (cairn_config_child(documents->positions, path))
        return;
    cairn_arena *arena = documents->arena;
    struct cairn_reading *reading = CAIRN_NEW(arena, struct cairn_reading, 1);
    cairn_error error = {0};
    path = cairn_arena_printf(arena, "%s", path);
    text = text ? cairn_arena_printf(arena, "%s", text) : cairn_config_read(arena, path, &error);
    if (!text || !read_document(arena, path, text, &reading->document, &error))
        reading->refusal = cairn_arena_printf(arena, "%s", error.message);
    cairn_origin origin = {path, 1};
    if (!documents->positions)
        documents->positions = cairn_config_new(arena, CAIRN_CONFIG_MAP, origin);
    cairn_config_put(arena, documents->positions, path, cairn_config_int(arena, documents->read.count, origin));
    CAIRN_PUSH(arena, &documents->read, reading);
}

const cairn_document *cairn_document_load(cairn_documents *documents, const char *path, cairn_error *error) {
    cairn_document_add(documents, path, NULL);
    const struct cairn_reading *reading = documents->read.at[cairn_config_child(documents->positions, path)->integer];
    return !reading->refusal || cairn_refuse(error, "%s", reading->refusal) ? &reading->document : NULL;
}
