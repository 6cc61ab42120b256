#include "tasks/detection/matching.h"

#include <math.h>

/* A true instance, and what is known of it while the detections take their turns. */
typedef struct {
    const cairn_truth *truth;
    double overlap; /* with the current detection */
    uint16_t taken[CAIRN_OVERLAP_KINDS][CAIRN_SIZES];
} candidate;

typedef CAIRN_LIST(candidate) candidates;

/* An area on a boundary has both sizes. */
static bool has_size(double area, int size) {
    static const double bounds[CAIRN_SIZES][2] = {{0, 1e10}, {0, 32 * 32}, {32 * 32, 96 * 96}, {96 * 96, 1e10}};
    return area >= bounds[size][0] && area <= bounds[size][1];
}

static bool counts(const cairn_truth *truth, int size) {
    return truth->scored.standing == CAIRN_COUNTED && has_size(truth->scored.area, size);
}

static double box_area(const float *box) {
    return ((double)box[2] - box[0]) * ((double)box[3] - box[1]);
}

static double box_overlap(const float *a, const float *b) {
    const float shared[] = {fmaxf(a[0], b[0]), fmaxf(a[1], b[1]), fminf(a[2], b[2]), fminf(a[3], b[3])};
    return shared[2] > shared[0] && shared[3] > shared[1] ? box_area(shared) : 0;
}

/* `mask` is NULL to compare boxes. */
static double overlap_of(const float *box, const cairn_patch *mask, const cairn_truth *truth) {
    double shared = mask ? (double)cairn_patch_overlap(mask, &truth->mask) : box_overlap(box, truth->scored.box);
    double own = mask ? (double)mask->area : box_area(box);
    double other = mask ? (double)truth->mask.area : box_area(truth->scored.box);
    return shared > 0 ? shared / (truth->scored.standing == CAIRN_CROWD ? own : own + other - shared) : 0;
}

/* The free one of highest overlap, the last on a tie, among those that count or among the others. */
static candidate *best_free(candidates all, int kind, int size, int step, bool counting) {
    double least = 0.5 + step * ((0.95 - 0.5) / (CAIRN_IOU_STEPS - 1));
    candidate *best = NULL;
    for (candidate *c = all.at; c < all.at + all.count; c++) {
        bool is_free = !(c->taken[kind][size] >> step & 1) || c->truth->scored.standing == CAIRN_CROWD;
        if (c->overlap >= least && is_free && counts(c->truth, size) == counting) {
            best = c;
            least = c->overlap;
        }
    }
    return best;
}

/* A detection is neither right nor wrong if it takes an instance that does not count, or takes none and has another
 * size itself. */
static void take_turn(candidates all, int kind, double area, cairn_verdict *verdict) {
    for (int size = 0; size < CAIRN_SIZES; size++)
        for (int step = 0; step < CAIRN_IOU_STEPS; step++) {
            candidate *counted = best_free(all, kind, size, step, true);
            candidate *taken = counted ? counted : best_free(all, kind, size, step, false);
            if (taken)
                taken->taken[kind][size] |= 1 << step;
            verdict->right[kind][size] |= (counted != NULL) << step;
            verdict->wrong[kind][size] |= (!taken && has_size(area, size)) << step;
        }
}

static void judge(const cairn_detection_sample *sample, const cairn_detection *detection, candidates all, int kind,
                  cairn_verdict *verdict) {
    cairn_arena scratch = {0};
    cairn_patch pasted;
    const cairn_patch *mask = NULL;
    if (kind == CAIRN_BY_MASK) {
        pasted = cairn_paste_mask(detection, sample->height, sample->width, 0.5F, &scratch);
        mask = &pasted;
    }
    for (candidate *c = all.at; c < all.at + all.count; c++)
        c->overlap = (int)c->truth->scored.label == detection->label ? overlap_of(detection->box, mask, c->truth) : 0;
    take_turn(all, kind, mask ? (double)mask->area : box_area(detection->box), verdict);
    cairn_arena_free(&scratch);
}

cairn_verdicts cairn_judge_image(const cairn_detection_sample *sample, cairn_detections detections, int kinds,
                                 cairn_arena *arena) {
    cairn_truths truths = cairn_truths_of(sample, arena);
    cairn_verdicts verdicts = {0};
    candidates all = {0};
    for (const cairn_truth *truth = truths.at; truth < truths.at + truths.count; truth++) {
        cairn_verdict verdict = {.label = (int)truth->scored.label, .rank = -1};
        for (int size = 0; size < CAIRN_SIZES; size++)
            verdict.counts[size] = counts(truth, size);
        CAIRN_PUSH(arena, &verdicts, verdict);
        CAIRN_PUSH(arena, &all, (candidate){.truth = truth});
    }
    for (int i = 0; i < detections.count; i++) {
        cairn_verdict verdict = {.label = detections.at[i].label, .score = detections.at[i].score};
        for (int before = 0; before < i; before++)
            verdict.rank += detections.at[before].label == verdict.label;
        if (verdict.rank >= CAIRN_MOST_SCORED)
            continue;
        for (int kind = 0; kind < kinds; kind++)
            judge(sample, &detections.at[i], all, kind, &verdict);
        CAIRN_PUSH(arena, &verdicts, verdict);
    }
    return verdicts;
}
