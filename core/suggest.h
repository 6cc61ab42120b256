/* "Did you mean": finds the name that is closest to a misspelt one. */
#pragma once

/* Start it as {.word = misspelt}, offer each candidate, then read `best`, which stays NULL if none is close. */
typedef struct {
    const char *word, *best;
    int distance;
} cairn_suggestion;

void cairn_suggest(cairn_suggestion *suggestion, const char *candidate);
