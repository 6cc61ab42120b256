#include "tasks/matching/parts.h"

#include <stdio.h>

enum { MAX_LINE = 256 }; /* five floats of any size */

static cairn_point_pair in_files(const cairn_matching *pair, cairn_point_pair points) {
    if (!pair->to_files)
        return points;
    return (cairn_point_pair){cairn_mat3_map(cairn_mat3_load(pair->to_files, 3), points.from),
                              cairn_mat3_map(cairn_mat3_load(pair->to_files + 9, 3), points.to)};
}

static bool write_list(cairn_prediction *prediction, const cairn_matching *pair, cairn_error *error) {
    char *text = cairn_arena_buffer(prediction->arena, ((size_t)pair->side[0].count + 1) * MAX_LINE, error);
    if (!text)
        return false;
    char *first_row = text + snprintf(text, MAX_LINE, "x0,y0,x1,y1,score\n"), *end = first_row;
    for (int i = 0; i < pair->side[0].count; i++)
        if (cairn_predicted_partner(pair, i) >= 0) {
            cairn_point_pair p = in_files(pair, cairn_matching_points(pair, i, cairn_predicted_partner(pair, i)));
            end += snprintf(end, MAX_LINE, "%.3f,%.3f,%.3f,%.3f,%.4f\n", p.from.x, p.from.y, p.to.x, p.to.y,
                            pair->confidence[i]);
        }
    if (end == first_row)
        cairn_prediction_warn(prediction, "no match was found between %d and %d keypoints", pair->side[0].count,
                              pair->side[1].count);
    return cairn_write_file(cairn_prediction_path(prediction, "csv"), text, (size_t)(end - text), error);
}

bool cairn_matching_write_prediction(const void *options, cairn_prediction *prediction, cairn_error *error) {
    cairn_matching pair = cairn_matching_view(&prediction->sample, &prediction->outputs);
    cairn_subject subject = {&cairn_task_matching, &prediction->sample, &prediction->outputs, prediction->classes};
    return write_list(prediction, &pair, error) &&
           (!((const cairn_matching_predict *)options)->picture ||
            cairn_matching_write_picture(cairn_prediction_path(prediction, "png"), subject, error));
}
