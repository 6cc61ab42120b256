/* The files of one predicted pair. */
#include "tasks/stereo/parts.h"

#include "formats/image.h"
#include "formats/npy.h"
#include "formats/pfm.h"
#include "tasks/dense/pictures.h"
#include "tasks/stereo/alignment.h"
#include "tasks/stereo/right_view.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    const cairn_stereo_predict *options;
    cairn_prediction *to;
    cairn_dense pair;
    cairn_rig rig;       /* its baseline is 0 if there is no calibration */
    uint8_t *consistent; /* NULL without the right view */
} writer;

static cairn_array plane(const writer *w, cairn_dtype dtype, const void *values) {
    return (cairn_array){.dtype = dtype, .shape = CAIRN_SHAPE(w->pair.height, w->pair.width), .data = (void *)values};
}

static void *for_each_pixel(const writer *w, size_t bytes, cairn_error *error) {
    return cairn_arena_buffer(w->to->arena, (size_t)cairn_dense_pixels(&w->pair) * bytes, error);
}

/* 0 is unknown, so a small value is stored as 1, and one that does not fit as 0. `lost` counts those. */
static bool write_kitti(const writer *w, const cairn_prediction *place, const float *values, int64_t *lost,
                        cairn_error *error) {
    float *stored = for_each_pixel(w, sizeof *stored, error);
    cairn_prediction below;
    if (!stored || !cairn_prediction_below(place, "kitti", &below, error))
        return false;
    for (int64_t i = 0; i < cairn_dense_pixels(&w->pair); i++) {
        bool fits = isfinite(values[i]) && values[i] < 256;
        stored[i] = fits ? fmaxf(256 * values[i], 1) : 0;
        *lost += !fits;
    }
    cairn_array array = plane(w, CAIRN_F32, stored);
    return cairn_png_write16(cairn_prediction_path(&below, "png"), &array, error);
}

static bool write_numbers(const writer *w, const cairn_prediction *place, const float *values, int64_t *lost,
                          cairn_error *error) {
    cairn_array array = plane(w, CAIRN_F32, values);
    return (!w->options->pfm || cairn_pfm_write(cairn_prediction_path(place, "pfm"), &array, error)) &&
           (!w->options->npy || cairn_npy_write(cairn_prediction_path(place, "npy"), &array, error)) &&
           (!w->options->kitti || write_kitti(w, place, values, lost, error));
}

static bool write_disparity(const writer *w, const cairn_prediction *place, const float *disparity,
                            cairn_error *error) {
    cairn_dense shown = w->pair;
    shown.predicted = disparity;
    int64_t lost = 0;
    if (!write_numbers(w, place, disparity, &lost, error))
        return false;
    if (lost)
        cairn_prediction_warn(w->to, "KITTI's PNG holds under 256 px, so %" PRId64 " pixels are unknown in %s/kitti",
                              lost, place->folder);
    return !w->options->picture || cairn_dense_write_colours(cairn_prediction_path(place, "png"), &shown, error);
}

/* It has a scale of its own, which KITTI's PNG does not suit. */
static bool write_mono(const writer *w, cairn_error *error) {
    const cairn_array *mono = cairn_fields_find(&w->to->outputs, "mono");
    if (!mono)
        return cairn_refuse(error, "predict.mono is true, but this model has no monocular map\n  choose one with a "
                                   "depth network, such as model=raftstereodepthany");
    cairn_stereo_predict options = *w->options;
    options.kitti = false;
    writer alone = {&options, w->to, .pair = w->pair};
    cairn_prediction below;
    return cairn_prediction_below(w->to, "mono", &below, error) && write_disparity(&alone, &below, mono->data, error);
}

static bool write_right_view(writer *w, cairn_error *error) {
    const float *right = cairn_stereo_right_disparity(w->to, error);
    w->consistent = right ? for_each_pixel(w, 1, error) : NULL;
    if (!w->consistent)
        return false;
    cairn_stereo_consistency(w->pair.height, w->pair.width, w->pair.predicted, right, w->options->tolerance,
                             w->consistent);
    cairn_array mask = plane(w, CAIRN_U8, w->consistent);
    cairn_prediction below;
    return cairn_prediction_below(w->to, "right", &below, error) && write_disparity(w, &below, right, error) &&
           cairn_prediction_below(w->to, "consistent", &below, error) &&
           cairn_png_write(cairn_prediction_path(&below, "png"), &mask, error);
}

static bool write_cloud(const writer *w, const float *depth, cairn_error *error) {
    cairn_ply_point *points = for_each_pixel(w, sizeof *points, error);
    if (!points)
        return false;
    int64_t count = 0, i = 0;
    double limit = w->options->max_depth > 0 ? w->options->max_depth : HUGE_VAL;
    for (int y = 0; y < w->pair.height; y++)
        for (int x = 0; x < w->pair.width; x++, i++)
            if (depth[i] > 0 && depth[i] < limit && (!w->consistent || w->consistent[i])) {
                points[count] = cairn_rig_point(&w->rig, x, y, depth[i]);
                memcpy(points[count++].rgb, w->pair.first + 3 * i, sizeof points->rgb);
            }
    return cairn_ply_write(cairn_prediction_path(w->to, "ply"), points, count, error);
}

/* The sky is expected to be too far for KITTI's PNG, so that draws no warning. */
static bool write_depth(const writer *w, cairn_error *error) {
    float *depth = for_each_pixel(w, sizeof *depth, error);
    cairn_prediction below;
    if (!depth || !cairn_prediction_below(w->to, "depth", &below, error))
        return false;
    for (int64_t i = 0; i < cairn_dense_pixels(&w->pair); i++)
        depth[i] = (float)cairn_rig_depth(&w->rig, w->pair.predicted[i]);
    return write_numbers(w, &below, depth, &(int64_t){0}, error) && (!w->options->ply || write_cloud(w, depth, error));
}

static bool check_pair(const writer *w, cairn_error *error) {
    const char *doubt;
    if (!cairn_stereo_check_alignment(cairn_stereo_view(&w->to->sample), w->to->arena, &doubt, error))
        return false;
    if (doubt)
        cairn_prediction_warn(w->to, "%s", doubt);
    return true;
}

bool cairn_stereo_write_prediction(const void *options, cairn_prediction *prediction, cairn_error *error) {
    writer w = {.options = options,
                .to = prediction,
                .pair = cairn_dense_view(&cairn_task_stereo, &prediction->sample, &prediction->outputs)};
    return cairn_stereo_rig_of_pair(options, prediction, &w.rig, error) &&
           (!w.options->check || check_pair(&w, error)) && (!w.options->mono || write_mono(&w, error)) &&
           write_disparity(&w, prediction, w.pair.predicted, error) &&
           (!w.options->right || write_right_view(&w, error)) && (w.rig.baseline == 0 || write_depth(&w, error));
}
