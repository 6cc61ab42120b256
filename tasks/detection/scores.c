/* The second half of COCO's scoring: from verdicts to average precision and recall. */
#include "tasks/detection/matching.h"

#include <stdlib.h>

enum { MEASURES = 12, RECALL_POINTS = 101, EVERY_STEP = -1 };

#define SCORES_BY(kind)                                                                                                \
    {kind "_ap", "% average precision by " kind ", over IoU 0.50, 0.55 to 0.95", true},                                \
        {kind "_ap50", "the same at IoU 0.5", true}, {kind "_ap75", "the same at IoU 0.75", true},                     \
        {kind "_ap_small", kind "_ap for objects of up to 32x32 pixels", true},                                        \
        {kind "_ap_medium", kind "_ap for objects of 32x32 to 96x96 pixels", true},                                    \
        {kind "_ap_large", kind "_ap for objects of 96x96 pixels and more", true},                                     \
        {kind "_ar1", "% average recall by " kind ", with 1 detection for each image and class", true},                \
        {kind "_ar10", "the same with 10", true}, {kind "_ar100", "the same with 100", true},                          \
        {kind "_ar_small", kind "_ar100 for small objects", true},                                                     \
        {kind "_ar_medium", kind "_ar100 for medium objects", true}, {                                                 \
        kind "_ar_large", kind "_ar100 for large objects", true                                                        \
    }

const cairn_score_spec cairn_detection_scores[] = {SCORES_BY("box"), SCORES_BY("mask"), {0}};

typedef struct {
    int size, step;
    int recall_with; /* detections for each image and class; 0 measures precision */
} measure;

/* In the order of the scores. */
static const measure measures[MEASURES] = {
    {CAIRN_ANY_SIZE, EVERY_STEP, 0}, {CAIRN_ANY_SIZE, 0, 0},           {CAIRN_ANY_SIZE, 5, 0},
    {CAIRN_SMALL, EVERY_STEP, 0},    {CAIRN_MEDIUM, EVERY_STEP, 0},    {CAIRN_LARGE, EVERY_STEP, 0},
    {CAIRN_ANY_SIZE, EVERY_STEP, 1}, {CAIRN_ANY_SIZE, EVERY_STEP, 10}, {CAIRN_ANY_SIZE, EVERY_STEP, 100},
    {CAIRN_SMALL, EVERY_STEP, 100},  {CAIRN_MEDIUM, EVERY_STEP, 100},  {CAIRN_LARGE, EVERY_STEP, 100},
};

struct cairn_tally {
    cairn_arena *arena;
    int kinds;
    int64_t images;
    cairn_verdicts verdicts;
};

static int by_class_and_score(const void *first, const void *second) {
    const cairn_verdict *a = first, *b = second;
    if (a->label != b->label)
        return a->label - b->label;
    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return a->image != b->image ? (a->image > b->image) - (a->image < b->image) : a->rank - b->rank;
}

static void sort(cairn_verdicts verdicts) {
    if (verdicts.count)
        qsort(verdicts.at, (size_t)verdicts.count, sizeof *verdicts.at, by_class_and_score);
}

/* Each point of recall gets the highest precision at that recall or beyond. */
static double average_precision(cairn_verdicts of_class, int instances, int kind, int size, int step) {
    double highest[RECALL_POINTS] = {0}, right = 0, wrong = 0, sum = 0, beyond = 0;
    int point = 0;
    for (const cairn_verdict *v = of_class.at; v < of_class.at + of_class.count; v++) {
        wrong += v->wrong[kind][size] >> step & 1;
        if (!(v->right[kind][size] >> step & 1))
            continue;
        right++;
        while (point + 1 < RECALL_POINTS && (point + 1) * 0.01 <= right / instances)
            point++;
        if (right / (right + wrong) > highest[point])
            highest[point] = right / (right + wrong);
    }
    for (point = RECALL_POINTS - 1; point >= 0; point--) {
        beyond = highest[point] > beyond ? highest[point] : beyond;
        sum += beyond;
    }
    return sum / RECALL_POINTS;
}

static double measure_class(cairn_verdicts of_class, int instances, int kind, measure what) {
    if (what.step != EVERY_STEP)
        return average_precision(of_class, instances, kind, what.size, what.step);
    double sum = 0;
    for (int step = 0; !what.recall_with && step < CAIRN_IOU_STEPS; step++)
        sum += average_precision(of_class, instances, kind, what.size, step);
    for (const cairn_verdict *v = of_class.at; what.recall_with && v < of_class.at + of_class.count; v++)
        if (v->rank < what.recall_with)
            sum += (double)__builtin_popcount(v->right[kind][what.size]) / instances;
    return sum / CAIRN_IOU_STEPS;
}

/* There is no score if no class has an instance of the size. */
static void add_score(cairn_verdicts sorted, int kind, int index, cairn_scores *scores) {
    double sum = 0;
    int classes = 0;
    for (int first = 0, end = 0; first < sorted.count; first = end) {
        int instances = 0;
        for (; end < sorted.count && sorted.at[end].label == sorted.at[first].label; end++)
            instances += sorted.at[end].counts[measures[index].size];
        if (!instances)
            continue;
        classes++;
        sum += measure_class((cairn_verdicts){.at = sorted.at + first, .count = end - first}, instances, kind,
                             measures[index]);
    }
    if (classes)
        scores->at[scores->count++] =
            (struct cairn_score){cairn_detection_scores[kind * MEASURES + index].name, 100 * sum / classes};
}

/* The first `count` measures, for each kind. */
static cairn_scores scores_of(cairn_verdicts verdicts, int kinds, int count) {
    cairn_scores scores = {0};
    sort(verdicts);
    for (int kind = 0; kind < kinds; kind++)
        for (int index = 0; index < count; index++)
            add_score(verdicts, kind, index, &scores);
    return scores;
}

cairn_tally *cairn_detection_tally_start(cairn_protocol protocol, cairn_arena *arena) {
    const cairn_detection_benchmark *benchmark = protocol.benchmark;
    cairn_tally *tally = CAIRN_NEW(arena, cairn_tally, 1);
    *tally = (cairn_tally){.arena = arena, .kinds = benchmark && benchmark->boxes_only ? 1 : CAIRN_OVERLAP_KINDS};
    return tally;
}

cairn_scores cairn_detection_tally_add(cairn_tally *tally, const cairn_fields *sample, const cairn_fields *outputs) {
    cairn_arena scratch = {0};
    cairn_detection_sample view = cairn_detection_view(sample);
    cairn_verdicts own = cairn_judge_image(&view, cairn_detections_of(outputs, &scratch), tally->kinds, &scratch);
    for (int i = 0; i < own.count; i++) {
        own.at[i].image = tally->images;
        CAIRN_PUSH(tally->arena, &tally->verdicts, own.at[i]);
    }
    tally->images++;
    cairn_scores scores = scores_of(own, tally->kinds, 2);
    cairn_arena_free(&scratch);
    return scores;
}

cairn_scores cairn_detection_tally_scores(const cairn_tally *tally) {
    return scores_of(tally->verdicts, tally->kinds, MEASURES);
}
