/* Checks a sample from a user's arrays, since scores, pictures and the loss all index by its values. */
#include "tasks/matching/parts.h"

#include <math.h>
#include <string.h>

static bool check_counts(const cairn_matching_side *side, int number, cairn_error *error) {
    if (side->count < 0 || side->count > side->capacity)
        return cairn_fail(error, "count%d is %d, but keypoints%d has room for 0 to %d", number, side->count, number,
                          side->capacity);
    return (side->width > 0 && side->height > 0) ||
           cairn_fail(error, "size%d is (%d, %d), but must be the image's width and height", number, side->width,
                      side->height);
}

/* The real keypoints' values must be finite. The padding may hold anything, and is cleared. */
static bool settle_values(const cairn_matching_side *side, int number, const char *name, float *values, int64_t each,
                          cairn_error *error) {
    for (int64_t i = 0; i < side->count * each; i++)
        if (!isfinite(values[i]))
            return cairn_fail(error, "%s%d holds %g for keypoint %d", name, number, values[i], (int)(i / each));
    memset(values + side->count * each, 0, (size_t)((side->capacity - side->count) * each) * sizeof *values);
    return true;
}

static bool settle_matches(const cairn_matching *pair, int number, cairn_error *error) {
    const cairn_matching_side *side = &pair->side[number], *other = &pair->side[!number];
    for (int i = 0; side->matches && i < side->capacity; i++) {
        int partner = side->matches[i] = i < side->count ? side->matches[i] : CAIRN_UNJUDGED;
        if (partner < CAIRN_UNJUDGED || partner >= other->count)
            return cairn_fail(error,
                              "matches%d[%d] is %d, but count%d is %d\n"
                              "  give the partner's index, -1 for none, or -2 to leave a keypoint out of the loss",
                              number, i, partner, !number, other->count);
        if (partner >= 0 && other->matches && other->matches[partner] != i)
            return cairn_fail(error, "matches%d[%d] is %d, but matches%d[%d] is %d\n  partners must name each other",
                              number, i, partner, !number, partner, other->matches[partner]);
    }
    return true;
}

bool cairn_matching_complete(cairn_fields *sample, cairn_arena *arena, cairn_error *error) {
    (void)arena;
    cairn_matching pair = cairn_matching_view(sample, NULL);
    bool ok = check_counts(&pair.side[0], 0, error) && check_counts(&pair.side[1], 1, error);
    for (int number = 0; ok && number < 2; number++) {
        const cairn_matching_side *side = &pair.side[number];
        ok = settle_values(side, number, "keypoints", side->keypoints, 2, error) &&
             settle_values(side, number, "scores", side->scores, 1, error) &&
             settle_values(side, number, "descriptors", side->descriptors, pair.descriptor_dim, error) &&
             settle_matches(&pair, number, error);
    }
    return ok;
}
