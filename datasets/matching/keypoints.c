#include "datasets/matching/keypoints.h"

#include <stdlib.h>

static int by_strength(const void *first, const void *second) {
    const cairn_keypoint *a = first, *b = second;
    return a->score == b->score ? a->order - b->order : (a->score < b->score) - (a->score > b->score);
}

void cairn_keep_strongest(cairn_keypoints *keypoints, int limit) {
    if (keypoints->count <= limit)
        return;
    qsort(keypoints->at, (size_t)keypoints->count, sizeof *keypoints->at, by_strength);
    keypoints->count = limit;
}
