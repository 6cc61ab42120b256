/* Hydra adds up a range of floats in decimals of 28 digits. That decides the last bit of each value, and whether a
 * value that nearly equals the stop is one of them, so the same sums are made here. */
#include "runner/config/range.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { SUM_DIGITS = 28, UNIT_DIGITS = 36 };

typedef __int128 wide;

static wide power_of_ten(int exponent) {
    wide power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

/* `value` as a count of units of 10^unit, which is at most UNIT_DIGITS places below its first digit. */
static wide to_units(double value, int unit) {
    char text[UNIT_DIGITS + 16];
    snprintf(text, sizeof text, "%.*e", UNIT_DIGITS, fabs(value));
    int digits = (int)strtol(strchr(text, 'e') + 1, NULL, 10) - unit + 1;
    wide units = 0;
    for (int i = 0; value != 0 && i < MIN(digits, UNIT_DIGITS + 1); i++)
        units = units * 10 + (text[i + (i > 0)] - '0');
    return value < 0 ? -units : units;
}

static double from_units(wide units, int unit) {
    enum { HALF = 19 };
    wide size = units < 0 ? -units : units;
    char text[64];
    snprintf(text, sizeof text, "%s%llu%0*llue%d", units < 0 ? "-" : "",
             (unsigned long long)(size / power_of_ten(HALF)), HALF, (unsigned long long)(size % power_of_ten(HALF)),
             unit);
    return strtod(text, NULL);
}

static wide round_sum(wide units) {
    wide size = units < 0 ? -units : units, place = 1;
    for (wide limit = power_of_ten(SUM_DIGITS); size / place >= limit;)
        place *= 10;
    wide kept = size / place, twice_dropped = 2 * (size % place);
    kept += twice_dropped > place || (twice_dropped == place && kept % 2);
    return (units < 0 ? -kept : kept) * place;
}

cairn_config *cairn_range_list(cairn_arena *arena, const cairn_config *bounds, int most) {
    enum { START, STOP, STEP, BOUNDS };
    bool whole = true;
    double largest = 0;
    for (int i = 0; i < BOUNDS; i++) {
        whole = whole && bounds->items.at[i]->kind == CAIRN_CONFIG_INT;
        largest = fmax(largest, fabs(cairn_config_number(bounds->items.at[i])));
    }
    int unit = (int)ceil(log10(largest)) - UNIT_DIGITS;
    wide units[BOUNDS];
    for (int i = 0; i < BOUNDS; i++)
        units[i] = whole ? bounds->items.at[i]->integer : to_units(cairn_config_number(bounds->items.at[i]), unit);
    if (!units[STEP] || (units[STOP] - units[START]) / units[STEP] > most)
        return NULL;

    cairn_config *list = cairn_config_new(arena, CAIRN_CONFIG_LIST, bounds->origin);
    for (wide at = units[START]; units[STEP] > 0 ? at < units[STOP] : at > units[STOP];
         at = round_sum(at + units[STEP])) {
        if (list->items.count == most)
            return NULL;
        cairn_config_append(arena, list,
                            whole ? cairn_config_int(arena, (int64_t)at, bounds->origin)
                                  : cairn_config_float(arena, from_units(at, unit), bounds->origin));
    }
    return list;
}
