#include "runner/config/arithmetic.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    bool whole;
    int64_t integer; /* if it is whole */
    double real;
} number;

/* It has at most one of the three functions. `binary` takes two or more numbers, from the left. Each is false for an
 * integer past 64 bits. */
struct cairn_operation {
    const char *name;
    bool (*unary)(number *a);
    bool (*binary)(number *a, number b);
    double (*real)(double);
    bool rounds, divides; /* `real` gives an integer; b must not be 0 */
};

/* Operations */

static number whole(int64_t integer) {
    return (number){.whole = true, .integer = integer, .real = (double)integer};
}

static bool set_real(number *a, double real) {
    *a = (number){.real = real};
    return true;
}

static bool set_whole(number *a, __int128 integer) {
    *a = whole((int64_t)integer);
    return a->integer == integer;
}

static bool add(number *a, number b) {
    return a->whole && b.whole ? set_whole(a, (__int128)a->integer + b.integer) : set_real(a, a->real + b.real);
}

static bool subtract(number *a, number b) {
    return a->whole && b.whole ? set_whole(a, (__int128)a->integer - b.integer) : set_real(a, a->real - b.real);
}

static bool multiply(number *a, number b) {
    return a->whole && b.whole ? set_whole(a, (__int128)a->integer * b.integer) : set_real(a, a->real * b.real);
}

static bool divide(number *a, number b) {
    return set_real(a, a->real / b.real);
}

/* It has the divisor's sign. */
static bool modulo(number *a, number b) {
    if (a->whole && b.whole)
        return set_whole(a, ((__int128)a->integer % b.integer + b.integer) % b.integer);
    double rest = fmod(a->real, b.real);
    return set_real(a, rest == 0 ? copysign(0, b.real) : (rest < 0) != (b.real < 0) ? rest + b.real : rest);
}

static bool floor_divide(number *a, number b) {
    number rest = *a;
    modulo(&rest, b);
    return rest.whole ? set_whole(a, ((__int128)a->integer - rest.integer) / b.integer)
                      : set_real(a, rint((a->real - rest.real) / b.real));
}

static bool power(number *a, number b) {
    if (!a->whole || !b.whole || b.integer < 0)
        return set_real(a, pow(a->real, b.real));
    number base = *a;
    *a = whole(1);
    for (int64_t bits = b.integer; bits; bits >>= 1)
        if (((bits & 1) && !multiply(a, base)) || (bits > 1 && !multiply(&base, base)))
            return false;
    return true;
}

static bool is_below(number a, number b) {
    return a.whole && b.whole ? a.integer < b.integer : a.real < b.real;
}

static bool least(number *a, number b) {
    *a = is_below(b, *a) ? b : *a;
    return true;
}

static bool greatest(number *a, number b) {
    *a = is_below(*a, b) ? b : *a;
    return true;
}

static bool to_float(number *a) {
    return set_real(a, a->real);
}

static bool absolute(number *a) {
    return !signbit(a->real) || multiply(a, whole(-1));
}

static const cairn_operation operations[] = {
    {"add", .binary = add},
    {"sub", .binary = subtract},
    {"mul", .binary = multiply},
    {"div", .binary = divide, .divides = true},
    {"floordiv", .binary = floor_divide, .divides = true},
    {"mod", .binary = modulo, .divides = true},
    {"pow", .binary = power},
    {"min", .binary = least},
    {"max", .binary = greatest},
    {.name = "eval"},
    {"float", .unary = to_float},
    {"abs", .unary = absolute},
    {"int", .real = trunc, .rounds = true},
    {"round", .real = rint, .rounds = true},
    {"floor", .real = floor, .rounds = true},
    {"ceil", .real = ceil, .rounds = true},
    {"sqrt", .real = sqrt},
    {"exp", .real = exp},
    {"log", .real = log},
    {"log2", .real = log2},
    {"log10", .real = log10},
};

const cairn_operation *cairn_operation_find(const char *name, cairn_suggestion *suggestion) {
    for (int i = 0; i < CAIRN_COUNT(operations); i++)
        if (!strcmp(operations[i].name, name))
            return &operations[i];
    for (int i = 0; suggestion && i < CAIRN_COUNT(operations); i++)
        cairn_suggest(suggestion, operations[i].name);
    return NULL;
}

static bool apply_real(const cairn_operation *operation, number *a) {
    if (operation->rounds && a->whole)
        return true;
    double real = operation->real(a->real);
    return operation->rounds ? fabs(real) < 0x1p63 && set_whole(a, (int64_t)real) : set_real(a, real);
}

static bool check_result(const cairn_operation *operation, bool fits, number result, cairn_error *error) {
    if (!fits)
        return cairn_refuse(error, "the result of %s does not fit in 64 bits", operation->name);
    return isfinite(result.real) || cairn_refuse(error, "the result of %s is not a finite number", operation->name);
}

static bool combine(const cairn_operation *operation, number *a, number b, cairn_error *error) {
    if (operation->divides && b.real == 0)
        return cairn_refuse(error, "it divides by zero");
    bool fits = operation->binary(a, b);
    return check_result(operation, fits, *a, error);
}

/* Takes in the argument at `position`. */
static bool accumulate(const cairn_operation *operation, int position, number argument, number *result,
                       cairn_error *error) {
    if (position)
        return operation->binary ? combine(operation, result, argument, error)
                                 : cairn_refuse(error, "%s takes one number", operation->name);
    *result = argument;
    bool fits = operation->unary ? operation->unary(result) : !operation->real || apply_real(operation, result);
    return check_result(operation, fits, *result, error);
}

static bool check_count(const cairn_operation *operation, int count, cairn_error *error) {
    return count > (operation->binary != NULL) ||
           cairn_refuse(error, "%s takes %s", operation->name,
                        operation->binary ? "two or more numbers" : "one number");
}

/* Formulas */

typedef struct {
    const char *text, *at;
    int depth;
    cairn_error *error;
} formula;

static bool read_sum(formula *f, number *result);
static bool read_signed(formula *f, number *result);

static bool accept(formula *f, const char *token) {
    f->at += strspn(f->at, " \t\n");
    bool found = !strncmp(f->at, token, strlen(token));
    f->at += found ? strlen(token) : 0;
    return found;
}

static bool expected(const formula *f, const char *what) {
    return cairn_refuse(f->error,
                        "expected %s at `%.40s` in `%.200s`\n"
                        "  a formula has numbers, + - * / // %% **, parentheses and functions; a key is written ${key}",
                        what, *f->at ? f->at : "the end", f->text);
}

static bool read_literal(formula *f, number *result) {
    char *end;
    size_t digits = strspn(f->at, "0123456789");
    double real = strtod(f->at, &end);
    if (end == f->at || strspn(f->at, "0123456789.eE+-") < (size_t)(end - f->at) || !isfinite(real))
        return expected(f, "a number");
    errno = 0;
    *result = end == f->at + digits ? whole(strtoll(f->at, NULL, 10)) : (number){.real = real};
    f->at = end;
    return !errno || cairn_refuse(f->error, "an integer in `%.200s` does not fit in 64 bits", f->text);
}

static bool read_call(formula *f, number *result) {
    accept(f, "math.");
    char name[16];
    int length = (int)strspn(f->at, "abcdefghijklmnopqrstuvwxyz0123456789"), count = 0;
    snprintf(name, sizeof name, "%.*s", length, f->at);
    const cairn_operation *operation = cairn_operation_find(name, NULL);
    if (!operation)
        return expected(f, "a number or a known function");
    f->at += length;
    if (!accept(f, "("))
        return expected(f, "`(`");
    do {
        number argument;
        if (!read_sum(f, &argument) || !accumulate(operation, count++, argument, result, f->error))
            return false;
    } while (accept(f, ","));
    return (accept(f, ")") || expected(f, "`)`")) && check_count(operation, count, f->error);
}

static bool read_operand(formula *f, const char *name, bool (*read)(formula *, number *), number *result) {
    number operand;
    return read(f, &operand) && combine(cairn_operation_find(name, NULL), result, operand, f->error);
}

static bool read_power(formula *f, number *result) {
    bool ok = accept(f, "(")                   ? read_sum(f, result) && (accept(f, ")") || expected(f, "`)`"))
              : isalpha((unsigned char)*f->at) ? read_call(f, result)
                                               : read_literal(f, result);
    return ok && (!accept(f, "**") || read_operand(f, "pow", read_signed, result));
}

static bool read_signed(formula *f, number *result) {
    if (++f->depth > CAIRN_CONFIG_MAX_DEPTH)
        return cairn_refuse(f->error, "the formula is nested past the limit of %d levels", CAIRN_CONFIG_MAX_DEPTH);
    *result = whole(-1);
    bool ok = accept(f, "-")   ? read_operand(f, "mul", read_signed, result)
              : accept(f, "+") ? read_signed(f, result)
                               : read_power(f, result);
    f->depth--;
    return ok;
}

static bool read_product(formula *f, number *result) {
    for (bool ok = read_signed(f, result); ok;) {
        const char *name = accept(f, "*")    ? "mul"
                           : accept(f, "//") ? "floordiv"
                           : accept(f, "/")  ? "div"
                           : accept(f, "%")  ? "mod"
                                             : NULL;
        if (!name)
            return true;
        ok = read_operand(f, name, read_signed, result);
    }
    return false;
}

static bool read_sum(formula *f, number *result) {
    for (bool ok = read_product(f, result); ok;) {
        const char *name = accept(f, "+") ? "add" : accept(f, "-") ? "sub" : NULL;
        if (!name)
            return true;
        ok = read_operand(f, name, read_product, result);
    }
    return false;
}

static bool read_argument(const cairn_config *argument, number *result, cairn_error *error) {
    if (argument->text) {
        formula f = {.text = argument->text, .at = argument->text, .error = error};
        return read_sum(&f, result) && (!*f.at || expected(&f, "an operator"));
    }
    if (!cairn_config_is_number(argument))
        return cairn_refuse(error, "arithmetic takes numbers, not %s", cairn_config_kind_name(argument));
    *result = argument->kind == CAIRN_CONFIG_INT ? whole(argument->integer) : (number){.real = argument->real};
    return true;
}

bool cairn_operation_apply(const cairn_operation *operation, const cairn_config *const *arguments, int count,
                           cairn_config *result, cairn_error *error) {
    number total = {0}, argument;
    if (!check_count(operation, count, error))
        return false;
    for (int i = 0; i < count; i++)
        if (!read_argument(arguments[i], &argument, error) || !accumulate(operation, i, argument, &total, error))
            return false;
    result->kind = total.whole ? CAIRN_CONFIG_INT : CAIRN_CONFIG_FLOAT;
    if (total.whole)
        result->integer = total.integer;
    else
        result->real = total.real;
    return true;
}
