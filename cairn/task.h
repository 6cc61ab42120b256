/* A task is what its models and datasets agree on: fields, scores, pictures and output files. The manual's page on
 * plug-ins lists the fields. */
#pragma once

#include "cairn/arena.h"

typedef struct cairn_task cairn_task;

extern const cairn_task cairn_task_stereo, cairn_task_flow, cairn_task_matching, cairn_task_occupancy, cairn_task_pose,
    cairn_task_detection;

typedef struct {
    const char *name;
    const char *meaning; /* for the reader of a result: "% of pixels whose error exceeds 1 px" */
    bool higher_is_better;
} cairn_score_spec;

typedef struct {
    int id; /* in the data set's own files: COCO's category_id, BOP's obj_id */
    const char *name;
} cairn_class;

/* For detection. Class i has the label i + 1; label 0 is the background. */
typedef CAIRN_LIST(cairn_class) cairn_classes;
