#include "runner/config/override.h"

#include "runner/config/functions.h"
#include "runner/config/scalar.h"

#include <ctype.h>
#include <string.h>

static bool is_name_character(char c) {
    return isalnum((unsigned char)c) || (unsigned char)c >= 0x80 || (c && strchr("_-$", c));
}

/* Names, or indices into lists, with one of `separators` between them. */
static bool is_path(const char *path, const char *separators) {
    for (;;) {
        size_t length = 0, digits = strspn(path, "0123456789");
        while (is_name_character(path[length]))
            length++;
        if (!length || *path == '-' || (digits && digits < length))
            return false;
        path += length;
        if (!*path || !strchr(separators, *path))
            return !*path;
        path++;
    }
}

static bool parse_key(cairn_arena *arena, const char *text, size_t length, cairn_override *override,
                      cairn_error *error) {
    char *key = cairn_arena_printf(arena, "%.*s", (int)length, text), *package = strchr(key, '@');
    if (package)
        *package++ = '\0';
    override->key = key;
    override->package = package;
    if (is_path(key, "./") && (!package || !*package || is_path(package, ".")))
        return true;
    cairn_origin_error(error, override->origin, "`%.*s` is not a key", (int)length, text);
    cairn_error_advise(error, "an override is key=value, with no spaces and with dots between names: sizes.0=8");
    return false;
}

static bool parse_value(cairn_arena *arena, const char *text, size_t *used, cairn_override *override,
                        cairn_error *error) {
    const cairn_expression *values = cairn_parse_override_values(arena, text, override->origin, error);
    if (!values && !strncmp(text, "~/", 2))
        cairn_error_advise(error, "the shell leaves a ~ there as it is; write $HOME");
    else if (!values && cairn_has_suffix(text, ","))
        cairn_error_advise(error, "the shell splits words at a space: leave it out, or quote the whole override");
    else if (!values)
        cairn_error_advise(error, "text with punctuation needs quotes that the shell passes on: \"%s='...'\"",
                           override->key);
    cairn_value_set given;
    if (!values || !cairn_override_values(arena, values, override->origin, used, &given, error))
        return false;
    if (cairn_values_sweep(&given))
        override->sweep = cairn_arena_copy(arena, &given, sizeof given);
    else
        override->value = given.value;
    override->extends = given.kind == CAIRN_VALUES_EXTENSION;
    return !override->extends || override->action == CAIRN_OVERRIDE_CHANGE ||
           cairn_refuse_at(error, override->origin,
                           "extend_list() appends to a list that exists, so it takes no + or ~");
}

static bool refuse_carriage_return(const char *argument, cairn_error *error) {
    cairn_error_set(error, CAIRN_REFUSED, "the argument `%.*s\\r` holds a carriage return",
                    (int)strcspn(argument, "\r"), argument);
    cairn_error_advise(error, "a script with Windows line ends does that; save it with LF");
    return false;
}

bool cairn_override_parse(cairn_arena *arena, const char *argument, cairn_origin origin, size_t *used,
                          cairn_override *override, cairn_error *error) {
    static const char *const prefixes[] = {[CAIRN_OVERRIDE_CHANGE] = "",
                                           [CAIRN_OVERRIDE_ADD] = "+",
                                           [CAIRN_OVERRIDE_FORCE] = "++",
                                           [CAIRN_OVERRIDE_DELETE] = "~"};
    if (strchr(argument, '\r'))
        return refuse_carriage_return(argument, error);
    *override = (cairn_override){.argument = argument, .origin = origin};
    for (int action = 0; action < CAIRN_COUNT(prefixes); action++)
        if (!strncmp(argument, prefixes[action], strlen(prefixes[action])))
            override->action = (cairn_override_action)action;
    const char *key = argument + strlen(prefixes[override->action]);
    size_t length = strcspn(key, "=");
    if (!key[length] && override->action != CAIRN_OVERRIDE_DELETE)
        return cairn_refuse_at(error, override->origin, "an override is key=value, with no spaces around the =");
    return cairn_check_utf8(argument, override->origin, error) && parse_key(arena, key, length, override, error) &&
           (!key[length] || parse_value(arena, key + length + 1, used, override, error));
}

bool cairn_overrides_parse(cairn_arena *arena, cairn_names arguments, cairn_overrides *overrides, cairn_error *error) {
    *overrides = (cairn_overrides){0};
    size_t used = 0;
    for (int i = 0; i < arguments.count; i++) {
        cairn_override override;
        cairn_origin origin = {cairn_arena_printf(arena, "argument %s", arguments.at[i]), 0};
        if (!cairn_override_parse(arena, arguments.at[i], origin, &used, &override, error))
            return false;
        CAIRN_PUSH(arena, overrides, override);
    }
    return true;
}

bool cairn_overrides_refuse_sweeps(const cairn_overrides *overrides, cairn_error *error) {
    for (int i = 0; i < overrides->count; i++)
        if (overrides->at[i].sweep)
            return cairn_refuse_at(
                error, overrides->at[i].origin,
                "this is a sweep over several values, which takes `run train -m` or `run config -m`\n"
                "  a list is written key=[1,2], and text with a comma \"key='a,b'\"");
    return true;
}

const char *cairn_override_name(cairn_arena *arena, const cairn_override *override) {
    return override->package ? cairn_arena_printf(arena, "%s@%s", override->key, override->package) : override->key;
}

const cairn_override *cairn_overrides_find(const cairn_overrides *overrides, const char *key) {
    for (int i = overrides->count - 1; i >= 0; i--) {
        const cairn_override *override = &overrides->at[i];
        size_t length = strlen(override->key);
        if (override->action == CAIRN_OVERRIDE_DELETE || strncmp(key, override->key, length))
            continue;
        if (!key[length] || (key[length] == '.' && cairn_config_get(override->value, key + length + 1)))
            return override;
    }
    return NULL;
}
