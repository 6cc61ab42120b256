#include "tasks/stereo/parts.h"

#include "formats/pfm.h"
#include "tasks/dense/pictures.h"

const cairn_option cairn_stereo_predict_options[] = {
    CAIRN_BOOL(cairn_stereo_predict, pfm, true, "write NAME.pfm, as Middlebury, ETH3D and SceneFlow store disparity"),
    CAIRN_BOOL(cairn_stereo_predict, colour, true, "write NAME.png, a picture"),
    {0},
};

bool cairn_stereo_check_predict(const void *untyped, cairn_error *error) {
    const cairn_stereo_predict *options = untyped;
    return options->pfm || options->colour ||
           cairn_refuse(error, "predict.pfm and predict.colour are both false, so nothing would be written");
}

bool cairn_stereo_write_prediction(const void *untyped, cairn_prediction *prediction, cairn_error *error) {
    const cairn_stereo_predict *options = untyped;
    cairn_dense pair = cairn_dense_view(&cairn_task_stereo, &prediction->sample, &prediction->outputs);
    return (!options->pfm || cairn_pfm_write(cairn_prediction_path(prediction, "pfm"),
                                             cairn_fields_find(&prediction->outputs, "disparity"), error)) &&
           (!options->colour || cairn_dense_write_colours(cairn_prediction_path(prediction, "png"), &pair, error));
}
