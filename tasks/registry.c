#include "tasks/task.h"

const cairn_registry cairn_predict_options = {
    .group = "predict",
    .members =
        (const cairn_component *const[]){
            &cairn_task_stereo.predict,
            &cairn_task_flow.predict,
            &cairn_task_matching.predict,
            &cairn_task_occupancy.predict,
            &cairn_task_pose.predict,
            &cairn_task_detection.predict,
            NULL,
        },
};
