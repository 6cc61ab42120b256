#include "tasks/flow/parts.h"

#include "formats/flo.h"
#include "formats/image.h"
#include "tasks/dense/pictures.h"

#include <inttypes.h>
#include <math.h>

const cairn_option cairn_flow_predict_options[] = {
    CAIRN_BOOL(cairn_flow_predict, flo, true, "write NAME.flo, as Middlebury and Sintel store flow"),
    CAIRN_BOOL(cairn_flow_predict, kitti, true, "write kitti/NAME.png: 16 bits, 64 x the flow + 32768"),
    CAIRN_BOOL(cairn_flow_predict, picture, true, "draw the flow into NAME.png, in the colours of the flow wheel"),
    {0},
};

bool cairn_flow_check_predict(const void *untyped, cairn_error *error) {
    const cairn_flow_predict *options = untyped;
    return options->flo || options->kitti || options->picture ||
           cairn_refuse(error,
                        "predict.flo, predict.kitti and predict.picture are all false, so nothing would be written");
}

static bool write_flo(cairn_prediction *prediction, cairn_error *error) {
    return cairn_flo_write(cairn_prediction_path(prediction, "flo"), cairn_fields_find(&prediction->outputs, "flow"),
                           error);
}

/* The third channel tells whether a vector is known. One that does not fit is stored as unknown. */
static bool write_kitti(cairn_prediction *prediction, const cairn_dense *pair, cairn_error *error) {
    enum { SCALE = 64, ZERO = 32768, LIMIT = ZERO / SCALE };
    cairn_fields stored = {0};
    float *values = cairn_fields_add(&stored, prediction->arena, "kitti", CAIRN_F32,
                                     CAIRN_SHAPE(pair->height, pair->width, 3), error);
    cairn_prediction below;
    if (!values || !cairn_prediction_below(prediction, "kitti", &below, error))
        return false;
    int64_t lost = 0;
    for (int64_t i = 0; i < cairn_dense_pixels(pair); i++) {
        const float *flow = pair->predicted + 2 * i;
        bool fits = fabsf(flow[0]) < LIMIT && fabsf(flow[1]) < LIMIT;
        for (int axis = 0; axis < 2; axis++)
            values[3 * i + axis] = ZERO + (fits ? roundf(SCALE * flow[axis]) : 0);
        values[3 * i + 2] = fits;
        lost += !fits;
    }
    if (lost)
        cairn_prediction_warn(prediction, "KITTI's PNG holds under %d px, so %" PRId64 " vectors are unknown in it",
                              LIMIT, lost);
    return cairn_png_write16(cairn_prediction_path(&below, "png"), stored.at, error);
}

bool cairn_flow_write_prediction(const void *untyped, cairn_prediction *prediction, cairn_error *error) {
    const cairn_flow_predict *options = untyped;
    cairn_dense pair = cairn_dense_view(&cairn_task_flow, &prediction->sample, &prediction->outputs);
    return (!options->flo || write_flo(prediction, error)) &&
           (!options->kitti || write_kitti(prediction, &pair, error)) &&
           (!options->picture || cairn_dense_write_colours(cairn_prediction_path(prediction, "png"), &pair, error));
}
