/* In the compressed form, each run from the fourth on is stored less the run two before it. A number is signed, and
 * takes a character for every five bits, the lowest first. */
#include "formats/rle.h"

enum { FIRST_CHARACTER = '0', BASE = 32, GOES_ON = 32, MOST_DIGITS = 7, STORED_WHOLE = 3 };

const char *cairn_runs_text(cairn_runs runs, cairn_arena *arena) {
    char *text = CAIRN_NEW(arena, char, (int64_t)MOST_DIGITS *runs.count + 1), *end = text;
    for (int i = 0; i < runs.count; i++) {
        int64_t rest = runs.at[i] - (i < STORED_WHOLE ? 0 : runs.at[i - 2]);
        for (; rest < -BASE / 2 || rest >= BASE / 2; rest = (rest - (rest & (BASE - 1))) / BASE)
            *end++ = (char)(FIRST_CHARACTER + GOES_ON + (rest & (BASE - 1)));
        *end++ = (char)(FIRST_CHARACTER + (rest & (BASE - 1)));
    }
    return text;
}

/* Moves `text` past the number. */
static bool read_number(const char **text, int64_t *number) {
    *number = 0;
    for (int64_t digits = 0, unit = 1; digits < MOST_DIGITS; digits++, unit *= BASE) {
        int code = *(*text)++ - FIRST_CHARACTER;
        if (code < 0 || code >= GOES_ON + BASE)
            return false;
        *number += unit * (code >= BASE / 2 && code < GOES_ON ? code - BASE : code % BASE);
        if (code < GOES_ON)
            return true;
    }
    return false;
}

bool cairn_runs_parse(const char *text, cairn_arena *arena, cairn_runs *runs, cairn_error *error) {
    *runs = (cairn_runs){0};
    while (*text) {
        int64_t run;
        bool ok = read_number(&text, &run);
        run += runs->count < STORED_WHOLE ? 0 : runs->at[runs->count - 2];
        if (!ok || run < 0 || run > INT32_MAX)
            return cairn_fail(error, "its counts are not compressed run lengths, from run %d on", runs->count + 1);
        CAIRN_PUSH(arena, runs, run);
    }
    return true;
}

bool cairn_runs_paint(cairn_runs runs, int height, int width, uint8_t *mask, cairn_error *error) {
    int64_t total = 0;
    for (int i = 0; i < runs.count; i++)
        total += runs.at[i];
    if (total != (int64_t)height * width)
        return cairn_fail(error, "its run lengths add up to %lld, but the image has %dx%d pixels", (long long)total,
                          height, width);
    for (int64_t i = 0, first = 0; i < runs.count; first += runs.at[i++])
        for (int64_t left = i % 2 ? runs.at[i] : 0, x = first / height, y = first % height; left; x++, y = 0)
            for (; left && y < height; left--, y++)
                mask[y * width + x] = 1;
    return true;
}
