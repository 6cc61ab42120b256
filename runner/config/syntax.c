#include "runner/config/syntax.h"

#include "runner/config/scalar.h"
#include "runner/config/text.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t"
#define NOT_IN_KEYS "\\{}()[]:. \t'\""

typedef struct {
    cairn_arena *arena;
    cairn_error *error;
    cairn_origin origin;
    const char *text, *at;
    bool in_override; /* functions exist, and an interpolation is kept as text */
    int depth;
    size_t used;
} parser;

/* Literal text and interpolations, as they alternate. */
typedef struct {
    cairn_expression *whole;
    cairn_text literal; /* since the last interpolation */
} pieces;

static cairn_expression *parse_element(parser *p);
static cairn_expression *parse_interpolation(parser *p);

static bool is_one_of(char c, const char *set) {
    return c && strchr(set, c);
}

static bool accept(parser *p, char c) {
    bool found = *p->at == c;
    p->at += found;
    return found;
}

static void skip_blanks(parser *p) {
    p->at += strspn(p->at, BLANKS);
}

static bool opens_interpolation(const char *at) {
    return at[0] == '$' && at[1] == '{';
}

static void *expected(parser *p, const char *what) {
    if (*p->at)
        cairn_origin_error(p->error, p->origin, "expected %s at `%.40s` in `%.200s`", what, p->at, p->text);
    else
        cairn_origin_error(p->error, p->origin, "expected %s at the end of `%.200s`", what, p->text);
    return NULL;
}

static cairn_expression *new_expression(parser *p, cairn_expression_kind kind) {
    cairn_expression *expression = CAIRN_NEW(p->arena, cairn_expression, 1);
    expression->kind = kind;
    return expression;
}

static cairn_expression *constant(parser *p, const cairn_config *value) {
    if (!value)
        return NULL;
    cairn_expression *expression = new_expression(p, CAIRN_EXPRESSION_VALUE);
    expression->value = value;
    return expression;
}

static bool add_part(parser *p, cairn_expression *whole, const cairn_expression *part) {
    if (!part || !cairn_config_spend(&p->used, CAIRN_CONFIG_OVERHEAD, p->origin, p->error))
        return false;
    CAIRN_PUSH(p->arena, &whole->parts, part);
    return true;
}

/* Text */

static void take(parser *p, pieces *text, size_t count) {
    cairn_text_add_bytes(p->arena, &text->literal, p->at, count);
    p->at += count;
}

static bool end_literal(parser *p, pieces *text) {
    if (!text->whole)
        text->whole = new_expression(p, CAIRN_EXPRESSION_TEXT);
    return !text->literal.length ||
           add_part(p, text->whole,
                    constant(p, cairn_config_text(p->arena, cairn_text_take(&text->literal), p->origin)));
}

static bool take_interpolation(parser *p, pieces *text) {
    if (!p->in_override)
        return end_literal(p, text) && add_part(p, text->whole, parse_interpolation(p));
    const char *start = p->at;
    p->in_override = false;
    bool ok = parse_interpolation(p);
    p->in_override = true;
    cairn_text_add_bytes(p->arena, &text->literal, start, (size_t)(p->at - start));
    return ok;
}

/* An interpolation that stands alone keeps its type, unless it is in quotes. */
static cairn_expression *finish_text(parser *p, pieces *text, bool quoted) {
    if (!text->whole) {
        cairn_config *value = cairn_config_text(p->arena, cairn_text_take(&text->literal), p->origin);
        return !p->in_override || cairn_interpolate(p->arena, value, p->error) ? constant(p, value) : NULL;
    }
    if (!end_literal(p, text))
        return NULL;
    if (!quoted && text->whole->parts.count == 1)
        *text->whole = *text->whole->parts.at[0];
    return text->whole;
}

/* Backslashes are special only before `${` and the closing quote: each pair is one, and an odd one escapes. */
static void take_backslashes(parser *p, pieces *text, char quote) {
    size_t count = strspn(p->at, "\\");
    bool before_quote = quote && p->at[count] == quote;
    if (!before_quote && (p->in_override || !opens_interpolation(p->at + count))) {
        take(p, text, count);
        return;
    }
    cairn_text_repeat(p->arena, &text->literal, '\\', count / 2);
    p->at += count;
    take(p, text, count % 2);
}

/* Up to and past `quote`; if that is NUL, to the end. */
static cairn_expression *parse_text(parser *p, char quote) {
    pieces text = {0};
    while (*p->at && *p->at != quote) {
        if (*p->at == '\\')
            take_backslashes(p, &text, quote);
        else if (p->in_override || !opens_interpolation(p->at))
            take(p, &text, 1);
        else if (!take_interpolation(p, &text))
            return NULL;
    }
    return quote && !accept(p, quote) ? expected(p, "a closing quote") : finish_text(p, &text, quote);
}

static bool is_word_character(char c, bool in_key) {
    return isalnum((unsigned char)c) || (unsigned char)c >= 0x80 || is_one_of(c, "_/-\\+.$%*@?|#=") ||
           (c == ':' && !in_key);
}

/* A value or a map's key without quotes. Blanks count only between other characters. */
static cairn_expression *parse_word(parser *p, bool in_key) {
    const char *start = p->at;
    pieces text = {0};
    bool plain = true;
    for (size_t blanks; blanks = strspn(p->at, BLANKS), is_word_character(p->at[blanks], in_key);) {
        take(p, &text, blanks);
        bool escape = *p->at == '\\' && is_one_of(p->at[1], CAIRN_ESCAPABLE);
        bool interpolation = !in_key && opens_interpolation(p->at);
        plain = plain && !escape && !interpolation;
        p->at += escape;
        if (!interpolation)
            take(p, &text, 1);
        else if (!take_interpolation(p, &text))
            return NULL;
    }
    if (p->at == start)
        return expected(p, in_key ? "a key" : "a value");
    if (!plain)
        return finish_text(p, &text, false);
    return constant(p,
                    cairn_scalar(p->arena, CAIRN_WORDS_OVERRIDE, cairn_text_take(&text.literal), p->origin, p->error));
}

/* Lists, maps and functions */

/* The length of the identifier that the parser is at, if `next` follows it; otherwise 0. */
static size_t name_before(const parser *p, char next) {
    size_t length = 0;
    while (isalpha((unsigned char)p->at[length]) || p->at[length] == '_' ||
           (length && isdigit((unsigned char)p->at[length])))
        length++;
    return p->at[length + strspn(p->at + length, BLANKS)] == next ? length : 0;
}

/* Takes the identifier and the character that follows it. */
static cairn_expression *take_name(parser *p, size_t length) {
    pieces name = {0};
    take(p, &name, length);
    skip_blanks(p);
    p->at++;
    return finish_text(p, &name, false);
}

static cairn_expression *parse_part(parser *p, cairn_expression_kind whole) {
    const cairn_expression *key = NULL;
    skip_blanks(p);
    if (whole == CAIRN_EXPRESSION_MAP) {
        if (!(key = parse_word(p, true)))
            return NULL;
        skip_blanks(p);
        if (!accept(p, ':'))
            return expected(p, "`:`");
    } else if (whole == CAIRN_EXPRESSION_FUNCTION && name_before(p, '=')) {
        key = take_name(p, name_before(p, '='));
    } else if (whole == CAIRN_EXPRESSION_RESOLVER && is_one_of(*p->at, ",}")) {
        return constant(p, cairn_config_text(p->arena, "", p->origin));
    }
    cairn_expression *part = parse_element(p);
    if (part && key)
        part->key = key->value;
    return part;
}

/* Parts with commas between them, up to and past `close`. */
static cairn_expression *parse_parts(parser *p, cairn_expression_kind kind, const cairn_expression *name, char close) {
    cairn_expression *whole = new_expression(p, kind);
    whole->name = name;
    skip_blanks(p);
    if (*p->at != close)
        do {
            if (!add_part(p, whole, parse_part(p, kind)))
                return NULL;
        } while (accept(p, ','));
    if (!close)
        return *p->at ? expected(p, "the end of the value") : whole;
    return accept(p, close) ? whole : expected(p, cairn_arena_printf(p->arena, "`,` or `%c`", close));
}

static cairn_expression *parse_bare_element(parser *p) {
    if (is_one_of(*p->at, "'\""))
        return parse_text(p, *p->at++);
    if (accept(p, '['))
        return parse_parts(p, CAIRN_EXPRESSION_LIST, NULL, ']');
    if (accept(p, '{'))
        return parse_parts(p, CAIRN_EXPRESSION_MAP, NULL, '}');
    if (p->in_override && name_before(p, '('))
        return parse_parts(p, CAIRN_EXPRESSION_FUNCTION, take_name(p, name_before(p, '(')), ')');
    return parse_word(p, false);
}

/* Runs `parse` one level down, with any blanks around it. */
static cairn_expression *nested(parser *p, cairn_expression *(*parse)(parser *)) {
    if (!cairn_config_check_depth(++p->depth, p->origin, p->error))
        return NULL;
    skip_blanks(p);
    cairn_expression *expression = parse(p);
    skip_blanks(p);
    p->depth--;
    return expression;
}

static cairn_expression *parse_element(parser *p) {
    return nested(p, parse_bare_element);
}

/* Interpolations */

static cairn_expression *parse_key(parser *p) {
    pieces key = {0};
    const char *start = p->at;
    while (*p->at && !strchr(NOT_IN_KEYS, *p->at))
        if (!opens_interpolation(p->at))
            take(p, &key, 1);
        else if (!take_interpolation(p, &key))
            return NULL;
    return p->at == start ? expected(p, "a key") : finish_text(p, &key, false);
}

static cairn_expression *parse_reference(parser *p) {
    cairn_expression *reference = new_expression(p, CAIRN_EXPRESSION_REFERENCE);
    while (accept(p, '.'))
        reference->dots++;
    do {
        bool bracket = accept(p, '[');
        if (!add_part(p, reference, parse_key(p)))
            return NULL;
        if (bracket && !accept(p, ']'))
            return expected(p, "`]`");
    } while (*p->at == '[' || accept(p, '.'));
    return reference;
}

static cairn_expression *parse_arguments(parser *p, const cairn_expression *name) {
    cairn_expression *call = parse_parts(p, CAIRN_EXPRESSION_RESOLVER, name, '}');
    if (!call && *p->at == '(') {
        cairn_error_advise(p->error, "an argument with parentheses needs quotes: ${eval:'(1 + 2) * 3'}");
        p->at++; /* so that the calls around this one do not repeat it */
    }
    return call;
}

/* A resolver's dotted name reads as a reference until its colon comes. */
static cairn_expression *parse_reference_or_resolver(parser *p) {
    cairn_expression *reference = parse_reference(p);
    skip_blanks(p);
    if (!reference)
        return NULL;
    if (!reference->dots && accept(p, ':'))
        return parse_arguments(p, reference);
    return accept(p, '}') ? reference : expected(p, "`}`");
}

static cairn_expression *parse_interpolation(parser *p) {
    p->at += strlen("${");
    skip_blanks(p);
    if (!cairn_config_check_depth(++p->depth, p->origin, p->error))
        return NULL;
    cairn_expression *expression = parse_reference_or_resolver(p);
    p->depth--;
    return expression;
}

static parser start_parser(cairn_arena *arena, const char *text, cairn_origin origin, cairn_error *error) {
    return (parser){.arena = arena, .error = error, .origin = origin, .text = text, .at = text};
}

bool cairn_interpolate(cairn_arena *arena, cairn_config *node, cairn_error *error) {
    if (node->kind != CAIRN_CONFIG_TEXT || !strstr(node->text, "${"))
        return true;
    parser p = start_parser(arena, node->text, node->origin, error);
    node->kind = CAIRN_CONFIG_TEMPLATE;
    node->expression = parse_text(&p, '\0');
    return node->expression;
}

const cairn_expression *cairn_parse_override_values(cairn_arena *arena, const char *text, cairn_origin origin,
                                                    cairn_error *error) {
    parser p = start_parser(arena, text, origin, error);
    p.in_override = true;
    return parse_parts(&p, CAIRN_EXPRESSION_LIST, NULL, '\0');
}

static const cairn_expression *parse_whole(parser p, cairn_expression *(*parse)(parser *)) {
    const cairn_expression *expression = nested(&p, parse);
    return expression && *p.at ? expected(&p, "the end") : expression;
}

const cairn_expression *cairn_parse_argument(cairn_arena *arena, const char *text, cairn_origin origin,
                                             cairn_error *error) {
    return parse_whole(start_parser(arena, text, origin, error), parse_bare_element);
}

const cairn_expression *cairn_parse_reference(cairn_arena *arena, const char *text, cairn_origin origin,
                                              cairn_error *error) {
    return parse_whole(start_parser(arena, text, origin, error), parse_reference);
}
