/* The first half of COCO's scoring: which of an image's detections are right. */
#pragma once

#include "tasks/detection/parts.h"

enum { CAIRN_BY_BOX, CAIRN_BY_MASK, CAIRN_OVERLAP_KINDS };
enum { CAIRN_ANY_SIZE, CAIRN_SMALL, CAIRN_MEDIUM, CAIRN_LARGE, CAIRN_SIZES };
enum { CAIRN_IOU_STEPS = 10, CAIRN_MOST_SCORED = 100 };

/* A detection, or else a true instance that counts at some sizes. Bit t is for the IoU 0.5 + 0.05 t. */
typedef struct {
    int label;
    int rank; /* among its image's detections of its class, from 0; -1 for a true instance */
    float score;
    int64_t image; /* it orders equal scores */
    uint16_t right[CAIRN_OVERLAP_KINDS][CAIRN_SIZES], wrong[CAIRN_OVERLAP_KINDS][CAIRN_SIZES];
    bool counts[CAIRN_SIZES];
} cairn_verdict;

typedef CAIRN_LIST(cairn_verdict) cairn_verdicts;

/* It judges by the first `kinds` kinds of overlap. */
cairn_verdicts cairn_judge_image(const cairn_detection_sample *sample, cairn_detections detections, int kinds,
                                 cairn_arena *arena);
