/* A list is walked from its end, so that an `override`, which goes last, is known before the entry that it changes. An
 * entry with ${...} waits until the rest of its list has been expanded and those choices are known. */
#include "runner/config/defaults.h"

#include "runner/config/print.h"
#include "runner/config/resolve.h"

#include <string.h>

/* A wish to change or delete a group's entry, from the command line or from an `override` entry. */
typedef struct {
    const char *key;
    const char *path;     /* the group as an `override` entry writes it, or NULL */
    cairn_config *option; /* of a deletion: the option that must be there, or NULL */
    cairn_config *oldest; /* the last of the options that it replaced, or itself */
    cairn_origin origin;
    bool deletes, met;
} group_request;

typedef struct {
    cairn_arena *arena;
    cairn_error *error;
    const cairn_search_path *search;
    cairn_documents *documents;
    struct timespec now;
    bool outline, *lacks;
    CAIRN_LIST(group_request) requests;
    cairn_config *choices;
    int entries;
    size_t file_bytes, body_bytes;
} expansion;

/* An entry, with the scope that its path and package are relative to. */
typedef struct {
    cairn_entry entry;
    const cairn_scope *scope;
    bool deferred;
    cairn_layers layers;
} branch;

static const cairn_scope top = {.group = "", .package = ""};

static bool expand_document(expansion *x, const cairn_scope *s, const cairn_document *document, cairn_layers *out);

/* Files */

static bool allow_unknown(expansion *x, const cairn_entry *entry, const char *config) {
    if (x->lacks)
        return *x->lacks = true;
    cairn_origin_error(x->error, entry->origin, "there is no config %s", config);
    cairn_search_advise(x->arena, x->search, config, x->error);
    return false;
}

static bool may_include(expansion *x, const cairn_scope *s, const char *file, cairn_origin origin) {
    for (const cairn_scope *above = s; above != &top; above = above->parent)
        if (!strcmp(above->file, file))
            return cairn_refuse_at(x->error, origin, "the defaults lists form a cycle: %s includes itself", file);
    return s->depth < CAIRN_MAX_INCLUDE_DEPTH ||
           cairn_refuse_at(x->error, origin, "configs include one another past the limit of %d levels",
                           CAIRN_MAX_INCLUDE_DEPTH);
}

static bool count_entries(expansion *x, int count, cairn_origin origin) {
    x->entries += count;
    return x->entries <= CAIRN_MAX_DEFAULTS ||
           cairn_refuse_at(x->error, origin, "the defaults lists grow past the limit of %d entries",
                           CAIRN_MAX_DEFAULTS);
}

/* Includes the config `name` of `group`, which is relative to the branch's scope. */
static bool include(expansion *x, branch *b, const char *group, const char *name) {
    const cairn_entry *entry = &b->entry;
    cairn_scope inner = {
        .parent = b->scope, .group = cairn_scope_path(x->arena, b->scope, group), .depth = b->scope->depth + 1};
    inner.interpolated = b->scope->interpolated || b->deferred;
    const char *config = cairn_config_join(x->arena, inner.group, '/', name);
    inner.config = config;
    inner.file = cairn_search_file(x->arena, x->search, config);
    if (!inner.file)
        return entry->optional || cairn_is_hydra_group(config) || allow_unknown(x, entry, config);

    if (!may_include(x, b->scope, inner.file, entry->origin))
        return false;
    const cairn_document *document = cairn_document_load(x->documents, inner.file, x->error);
    if (!document || !cairn_config_spend(&x->file_bytes, document->file_bytes, entry->origin, x->error) ||
        !cairn_config_admit(&x->body_bytes, document->body, 0, entry->origin, x->error))
        return false;
    if (!entry->package && document->package)
        inner.package = cairn_package_from_root(document->package);
    else
        inner.package = cairn_package_under(x->arena, b->scope->package,
                                            entry->package ? entry->package : cairn_group_package(x->arena, group));
    return expand_document(x, cairn_arena_copy(x->arena, &inner, sizeof inner), document, &b->layers);
}

static bool include_path(expansion *x, branch *b, const char *path) {
    const char *slash = strrchr(path, '/');
    return include(x, b, slash == path ? "/" : cairn_config_group(x->arena, path), slash ? slash + 1 : path);
}

/* Choices */

static group_request *find_request(expansion *x, const char *key, bool deletes) {
    for (int i = 0; i < x->requests.count; i++)
        if (x->requests.at[i].deletes == deletes && !strcmp(x->requests.at[i].key, key))
            return &x->requests.at[i];
    return NULL;
}

static group_request new_request(expansion *x, const char *key, const cairn_config *option, cairn_origin origin) {
    cairn_config *copy = option ? cairn_config_copy(x->arena, option) : NULL;
    return (group_request){.key = key, .option = copy, .oldest = copy, .origin = origin};
}

static void note_replaced(expansion *x, group_request *request, const cairn_config *option) {
    cairn_config *older = cairn_config_copy(x->arena, option);
    request->oldest->replaced = older;
    request->oldest = older;
}

static bool is_deleted(expansion *x, const char *key, const cairn_config *option) {
    group_request *deletion = find_request(x, key, true);
    if (!deletion || (deletion->option && !cairn_config_equal(deletion->option, option)))
        return false;
    deletion->met = true;
    return true;
}

/* A list merges its options into one node, which is not what someone who lists several components is after. */
static void advise_mix(expansion *x) {
    for (int i = 0; i < x->requests.count; i++) {
        const group_request *request = &x->requests.at[i];
        if (request->option && request->option->kind == CAIRN_CONFIG_LIST &&
            cairn_search_file(x->arena, x->search, cairn_config_join(x->arena, request->key, '/', "mix")))
            cairn_error_advise(x->error, "to use several at once, choose %s=mix; `run list %s mix` shows its options",
                               request->key, request->key);
    }
}

static const char *interpolate(expansion *x, const char *text, cairn_origin origin) {
    cairn_config *name = cairn_config_text(x->arena, text, origin);
    name->place = (struct cairn_config_place){.parent = x->choices, .key = "defaults"};
    cairn_resolver r = {.arena = x->arena, .error = x->error, .now = x->now};
    const cairn_config *value = cairn_interpolate(x->arena, name, x->error) ? cairn_resolve(&r, name) : NULL;
    if (value)
        return cairn_config_str(x->arena, value);
    cairn_error_advise(x->error, "in a defaults list, ${...} sees no values, only the groups that have one option; "
                                 "one that is deleted or given a list has none");
    advise_mix(x);
    return NULL;
}

static bool refuse_repeat(expansion *x, const char *key, cairn_origin origin) {
    cairn_origin_error(x->error, origin, "the defaults have %s more than once", key);
    cairn_error_advise(x->error, "to change its option, write %s=OPTION with no +, or in a file `override /%s: OPTION`",
                       key, key);
    return false;
}

/* Hydra lets a choice be repeated, unless that merges a file with no defaults list twice. */
static bool include_choice(expansion *x, branch *b, const char *key, const cairn_config *option) {
    const cairn_config *earlier = cairn_config_child(x->choices, key);
    if (earlier && !cairn_config_equal(earlier, option))
        return refuse_repeat(x, key, earlier->origin);
    if (!earlier)
        cairn_config_put(x->arena, x->choices, key, cairn_config_copy(x->arena, option))->replaced =
            b->entry.option->replaced;
    if (option->text && !include(x, b, b->entry.path, option->text))
        return false;
    return !earlier || b->layers.count != 1 || b->layers.at[0].document->has_defaults ||
           refuse_repeat(x, key, earlier->origin);
}

static bool refuse_undecided(expansion *x, const cairn_entry *entry, const char *key, const char *group) {
    cairn_origin_error(x->error, entry->origin, "the group %s needs a choice: %s=OPTION", group, key);
    cairn_search_advise(x->arena, x->search, cairn_config_join(x->arena, group, '/', "OPTION"), x->error);
    return false;
}

/* Several options are expanded from the last, like a defaults list. */
static bool include_options(expansion *x, branch *b, const char *group) {
    const cairn_config *options = b->entry.option;
    if (!count_entries(x, options->items.count, options->origin))
        return false;
    for (int i = options->items.count - 1; i >= 0; i--) {
        const char *name = cairn_search_spelling(x->arena, x->search, group, options->items.at[i]->text);
        if (!include_path(x, b, cairn_config_join(x->arena, b->entry.path, '/', name)))
            return false;
    }
    return true;
}

static bool expand_group(expansion *x, branch *b) {
    cairn_entry *entry = &b->entry;
    const char *key = cairn_scope_key(x->arena, b->scope, entry->path, entry->package);
    const char *group = cairn_scope_path(x->arena, b->scope, entry->path);
    const cairn_config *option = entry->option;
    if (option->text) {
        const char *name = interpolate(x, option->text, entry->origin);
        if (!name)
            return false;
        option = cairn_config_text(x->arena, cairn_search_spelling(x->arena, x->search, group, name), entry->origin);
    }
    if (is_deleted(x, key, option))
        return true;
    if (option->kind == CAIRN_CONFIG_MISSING)
        return x->outline || refuse_undecided(x, entry, key, group);
    if (option->kind == CAIRN_CONFIG_LIST)
        return include_options(x, b, group);
    return include_choice(x, b, key, option);
}

static bool expand_branch(expansion *x, branch *b) {
    if (b->entry.kind == CAIRN_ENTRY_GROUP)
        return expand_group(x, b);
    const char *path = interpolate(x, b->entry.path, b->entry.origin);
    return path && include_path(x, b, path);
}

static bool expand_deferred(expansion *x, branch *b) {
    cairn_error *error = x->error, left_to_the_jobs = {0};
    x->error = x->outline ? &left_to_the_jobs : error;
    bool ok = expand_branch(x, b) || x->outline;
    x->error = error;
    return ok;
}

/* Gives a group's entry the option that was asked for, and notes whether the entry must wait. */
static void prepare(expansion *x, branch *b) {
    cairn_entry *entry = &b->entry;
    if (entry->kind == CAIRN_ENTRY_CONFIG) {
        b->deferred = strstr(entry->path, "${");
        return;
    }
    group_request *request = find_request(x, cairn_scope_key(x->arena, b->scope, entry->path, entry->package), false);
    if (request) {
        request->met = true;
        note_replaced(x, request, entry->option);
        entry->option = request->option;
        entry->origin = request->origin;
    }
    b->deferred = entry->option->kind == CAIRN_CONFIG_TEMPLATE;
}

/* The first request for a key stands: the command line's, then that of the file that is merged last. */
static bool note_overrides(expansion *x, const cairn_scope *s, const cairn_document *document) {
    for (int i = document->entries.count - 1; i >= 0; i--) {
        const cairn_entry *entry = &document->entries.at[i];
        if (entry->kind != CAIRN_ENTRY_OVERRIDE)
            continue;
        if (s->interpolated)
            return cairn_refuse_at(x->error, entry->origin, "a config that is chosen by ${...} cannot override %s",
                                   entry->path);
        const char *key = cairn_scope_key(x->arena, s, entry->path, entry->package);
        group_request *standing = find_request(x, key, false);
        if (standing) {
            note_replaced(x, standing, entry->option);
            continue;
        }
        group_request request = new_request(x, key, entry->option, entry->origin);
        request.path = entry->path;
        CAIRN_PUSH(x->arena, &x->requests, request);
    }
    return true;
}

/* Adds the document's layers to `out`, last first. */
static bool expand_document(expansion *x, const cairn_scope *s, const cairn_document *document, cairn_layers *out) {
    int count = document->entries.count;
    branch *branches = CAIRN_NEW(x->arena, branch, count);
    bool ok = count_entries(x, count, document->body->origin) && note_overrides(x, s, document);
    for (int i = count - 1; ok && i >= 0; i--) {
        branch *b = &branches[i];
        *b = (branch){.entry = document->entries.at[i], .scope = s};
        if (b->entry.kind == CAIRN_ENTRY_SELF) {
            CAIRN_PUSH(x->arena, &b->layers, (cairn_layer){document, s, !s->depth});
        } else if (b->entry.kind != CAIRN_ENTRY_OVERRIDE) {
            prepare(x, b);
            ok = b->deferred || expand_branch(x, b);
        }
    }
    for (int i = count - 1; ok && i >= 0; i--) {
        ok = !branches[i].deferred || expand_deferred(x, &branches[i]);
        for (int j = 0; j < branches[i].layers.count; j++)
            CAIRN_PUSH(x->arena, out, branches[i].layers.at[j]);
    }
    return ok;
}

/* The command line */

bool cairn_override_chooses(cairn_arena *arena, const cairn_search_path *search, const cairn_override *override) {
    if (override->value && override->value->kind == CAIRN_CONFIG_MAP)
        return false;
    return override->package || cairn_is_hydra_group(override->key) ||
           cairn_search_has_group(arena, search, override->key);
}

/* A `+group=option` becomes the last entry of the primary config; any other choice is a request. */
static bool note_choice(expansion *x, const cairn_override *override, cairn_document *primary) {
    if (override->extends)
        return cairn_refuse_at(x->error, override->origin,
                               "%s is a group, which extend_list() cannot add to\n"
                               "  list all of its options: %s=[a,b]",
                               override->key, override->key);
    if (override->action == CAIRN_OVERRIDE_FORCE)
        return cairn_refuse_at(x->error, override->origin, "%s is a group, which takes = or +, but not ++",
                               override->key);
    if (override->value && !cairn_check_option(override->key, override->value, x->error))
        return false;
    if (override->action == CAIRN_OVERRIDE_ADD) {
        cairn_entry entry = {.kind = CAIRN_ENTRY_GROUP, .origin = override->origin, .option = override->value};
        entry.path = cairn_arena_printf(x->arena, "/%s", override->key);
        entry.package = override->package;
        CAIRN_PUSH(x->arena, &primary->entries, entry);
        return true;
    }
    const char *key = cairn_scope_key(x->arena, &top, override->key, override->package);
    group_request request = new_request(x, key, override->value, override->origin);
    request.deletes = override->action == CAIRN_OVERRIDE_DELETE;
    group_request *earlier = find_request(x, request.key, request.deletes);
    if (earlier)
        *earlier = request;
    else
        CAIRN_PUSH(x->arena, &x->requests, request);
    return true;
}

static bool refuse_unmet(expansion *x, const group_request *request) {
    const cairn_config *chosen = cairn_config_child(x->choices, request->key);
    if (chosen && request->deletes)
        return cairn_refuse_at(x->error, request->origin, "%s is %s, so it is not deleted", request->key,
                               cairn_config_str(x->arena, chosen));
    cairn_origin_error(x->error, request->origin, "the defaults have no entry %s to %s", request->key,
                       request->deletes ? "delete" : "override");
    size_t length = strcspn(request->key, "@");
    for (int i = 0; i < x->choices->items.count; i++) {
        const char *key = x->choices->items.at[i]->place.key;
        if (strcspn(key, "@") == length && !strncmp(key, request->key, length) && strcmp(key, request->key))
            cairn_error_advise(x->error, "did you mean %s?", key);
    }
    if (request->path && cairn_config_child(x->choices, request->path))
        cairn_error_advise(x->error, "did you mean `override /%s`? Without the /, it starts at this file's group",
                           request->path);
    if (!request->deletes && !request->origin.line)
        cairn_error_advise(x->error, "+%s=OPTION adds one", request->key);
    return false;
}

/* Hydra has an entry for each of its own groups, which is merged before the user's files. */
static bool settle_request(expansion *x, const group_request *request, cairn_layers *out) {
    if (request->met)
        return true;
    if (!cairn_is_hydra_group(request->key))
        return x->outline || refuse_unmet(x, request);
    if (request->deletes)
        return true;
    cairn_document document = {.body = request->option};
    CAIRN_PUSH(x->arena, &document.entries,
               (cairn_entry){CAIRN_ENTRY_GROUP, request->origin, request->key, NULL,
                             cairn_config_copy(x->arena, request->option), false});
    return expand_document(x, &top, &document, out);
}

bool cairn_defaults_expand(cairn_arena *arena, const char *name, const cairn_document *primary,
                           cairn_overrides *overrides, cairn_defaults *defaults, cairn_error *error) {
    const cairn_search_path *search = defaults->search;
    defaults->choices = cairn_config_new(arena, CAIRN_CONFIG_MAP, primary->body->origin);
    expansion x = {.arena = arena,
                   .error = error,
                   .search = search,
                   .documents = defaults->documents,
                   .now = defaults->now,
                   .outline = defaults->outline,
                   .lacks = defaults->lacks,
                   .choices = defaults->choices};
    cairn_document *document = cairn_arena_copy(arena, primary, sizeof *primary);
    for (int i = 0; i < overrides->count; i++) {
        overrides->at[i].chooses = cairn_override_chooses(arena, search, &overrides->at[i]);
        if (overrides->at[i].chooses && !note_choice(&x, &overrides->at[i], document))
            return false;
    }

    cairn_scope s = {
        .parent = &top, .config = name, .file = primary->body->origin.source, .group = cairn_config_group(arena, name)};
    s.package = primary->package ? cairn_package_from_root(primary->package) : cairn_group_package(arena, s.group);
    cairn_layers reversed = {0};
    if (!expand_document(&x, cairn_arena_copy(arena, &s, sizeof s), document, &reversed))
        return false;
    for (int i = 0; i < x.requests.count; i++)
        if (!settle_request(&x, &x.requests.at[i], &reversed))
            return false;
    for (int i = reversed.count - 1; i >= 0; i--)
        CAIRN_PUSH(arena, &defaults->layers, reversed.at[i]);
    return true;
}
