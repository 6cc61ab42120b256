#include "runner/config/scalar.h"

#include "runner/config/print.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

#define DIGITS "[0-9](_?[0-9])*"
#define WHOLE "(0|[1-9](_?[0-9])*)"
#define BASE_60 "(:[0-5]?[0-9])+"

/* YAML 1.1 with OmegaConf's wider floats, and Hydra's override grammar. The first match decides. */
static const struct {
    cairn_words words;
    cairn_config_kind kind;
    int flags;
    const char *pattern;
} rules[] = {
    {CAIRN_WORDS_YAML, CAIRN_CONFIG_NULL, 0, "^(~|null|Null|NULL)?$"},
    {CAIRN_WORDS_YAML, CAIRN_CONFIG_BOOL, 0, "^([Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$"},
    {CAIRN_WORDS_YAML, CAIRN_CONFIG_INT, 0,
     "^[-+]?(0b_*[01][01_]*|0x_*[0-9a-fA-F][0-9a-fA-F_]*|0[0-7_]*|[1-9][0-9_]*(" BASE_60 ")?)$"},
    {CAIRN_WORDS_YAML, CAIRN_CONFIG_FLOAT, 0,
     "^([-+]?[0-9][0-9_]*(\\.[0-9_]*([eE][-+][0-9]+)?|" BASE_60 "\\.[0-9_]*)|"
     "[-+]?" DIGITS "(\\.[0-9_]*)?[eE][-+]?[0-9]+|\\.[0-9][0-9_]*([eE][-+][0-9]+)?|"
     "[-+]?\\.(inf|Inf|INF)|\\.(nan|NaN|NAN))$"},
    {CAIRN_WORDS_OVERRIDE, CAIRN_CONFIG_NULL, REG_ICASE, "^null$"},
    {CAIRN_WORDS_OVERRIDE, CAIRN_CONFIG_BOOL, REG_ICASE, "^(true|false)$"},
    {CAIRN_WORDS_OVERRIDE, CAIRN_CONFIG_INT, 0, "^[-+]?" WHOLE "$"},
    {CAIRN_WORDS_OVERRIDE, CAIRN_CONFIG_FLOAT, REG_ICASE,
     "^[-+]?((" WHOLE "\\.?|" WHOLE "?\\." DIGITS ")(e[-+]?" DIGITS ")?|inf|nan)$"},
};

static regex_t compiled[CAIRN_COUNT(rules)];

static void compile_rules(void) {
    for (int i = 0; i < CAIRN_COUNT(rules); i++) {
        int failed = regcomp(&compiled[i], rules[i].pattern, REG_EXTENDED | REG_NOSUB | rules[i].flags);
        assert(!failed);
    }
}

cairn_config_kind cairn_scalar_kind(cairn_words words, const char *word) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_rules);
    for (int i = 0; i < CAIRN_COUNT(rules); i++)
        if (rules[i].words == words && !regexec(&compiled[i], word, 0, NULL, 0))
            return rules[i].kind;
    return CAIRN_CONFIG_TEXT;
}

/* The word without its sign and underscores. */
static char *magnitude(cairn_arena *arena, const char *word) {
    char *digits = cairn_arena_alloc(arena, strlen(word) + 1), *end = digits;
    for (word += *word == '-' || *word == '+'; *word; word++)
        if (*word != '_')
            *end++ = *word;
    return digits;
}

static bool parse_integer(cairn_arena *arena, const char *word, int64_t *value) {
    char *rest = magnitude(arena, word);
    bool binary = !strncmp(rest, "0b", 2);
    errno = 0;
    uint64_t size = binary ? strtoull(rest + 2, &rest, 2) : strtoull(rest, &rest, 0);
    while (*rest == ':')
        if (__builtin_mul_overflow(size, 60, &size) ||
            __builtin_add_overflow(size, strtoull(rest + 1, &rest, 10), &size))
            return false;
    return !errno && !__builtin_mul_overflow(size, *word == '-' ? -1 : 1, value);
}

static double parse_float(cairn_arena *arena, const char *word) {
    char *rest = magnitude(arena, word);
    bool named = rest[0] == '.' && strchr("iInN", rest[1]); /* .inf and .nan */
    double size = strtod(rest + named, &rest);
    while (*rest == ':')
        size = size * 60 + strtod(rest + 1, &rest);
    return *word == '-' ? -size : size;
}

static cairn_config *spelt(cairn_config *number, const char *word) {
    number->spelling = word;
    return number;
}

cairn_config *cairn_scalar(cairn_arena *arena, cairn_words words, const char *word, cairn_origin origin,
                           cairn_error *error) {
    int64_t integer;
    switch (cairn_scalar_kind(words, word)) {
    case CAIRN_CONFIG_NULL:
        return cairn_config_new(arena, CAIRN_CONFIG_NULL, origin);
    case CAIRN_CONFIG_BOOL:
        return cairn_config_bool(arena, strchr("tTyY", *word) || !strcasecmp(word, "on"), origin);
    case CAIRN_CONFIG_FLOAT:
        return spelt(cairn_config_float(arena, parse_float(arena, word), origin), word);
    case CAIRN_CONFIG_INT:
        if (parse_integer(arena, word, &integer))
            return spelt(cairn_config_int(arena, integer, origin), word);
        cairn_origin_error(error, origin, "the integer %.100s does not fit in 64 bits", word);
        cairn_error_advise(error, "put it in quotes if it is text");
        return NULL;
    default:
        return cairn_config_text(arena, word, origin);
    }
}

cairn_config *cairn_scalar_put(cairn_arena *arena, cairn_config *map, const cairn_config *key, cairn_config *value,
                               cairn_error *error) {
    if (key->kind == CAIRN_CONFIG_NULL || cairn_config_is_container(key)) {
        cairn_origin_error(error, key->origin, "%s cannot be a key", cairn_config_kind_name(key));
        return NULL;
    }
    bool typed = key->kind == CAIRN_CONFIG_BOOL || cairn_config_is_number(key);
    const char *text = typed ? cairn_config_json(arena, key) : cairn_config_str(arena, key);
    cairn_config *item = cairn_config_put(arena, map, text, value);
    item->place.typed_key = typed;
    return item;
}

/* libyaml checks the text of an event that it makes, but lets through surrogates and code points past U+10FFFF, which
 * its reader then refuses. */
bool cairn_is_utf8(const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (at[0] > 0xF4 || (at[0] == 0xF4 && at[1] > 0x8F) || (at[0] == 0xED && at[1] > 0x9F))
            return false;
    yaml_event_t event;
    if (!yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)text, -1, 1, 1, YAML_ANY_SCALAR_STYLE))
        return false;
    yaml_event_delete(&event);
    return true;
}

bool cairn_check_utf8(const char *text, cairn_origin origin, cairn_error *error) {
    return cairn_is_utf8(text) || cairn_refuse_at(error, origin, "the text is not UTF-8");
}

bool cairn_check_no_home(const char *key, const cairn_config *value, cairn_error *error) {
    if (!value->text || !(cairn_path_within(value->text, "~", '/') || cairn_path_within(value->text, "$HOME", '/')))
        return true;
    return cairn_refuse_at(error, value->origin,
                           "%s is %.200s, but only a shell expands that\n  write ${oc.env:HOME}%.200s", key,
                           value->text, strchrnul(value->text, '/'));
}
