#include "core/suggest.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST = 96 };

static int same(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, substitutions and swaps of neighbours, ignoring case. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int cost[LONGEST + 1][LONGEST + 1] = {{0}};
    for (int i = 0; i <= a_length; i++)
        for (int j = 0; j <= b_length; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            int best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[a_length][b_length];
}

void cairn_suggest(cairn_suggestion *suggestion, const char *candidate) {
    const char *word = suggestion->word;
    int word_length = (int)strnlen(word, LONGEST + 1), length = (int)strnlen(candidate, LONGEST + 1);
    if (word_length > LONGEST || length > LONGEST)
        return;
    int distance = edit_distance(word, word_length, candidate, length);
    int part = MIN(word_length, length) >= 3 && (strcasestr(candidate, word) || strcasestr(word, candidate));
    if ((part || distance <= MAX(1, word_length / 3)) && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
