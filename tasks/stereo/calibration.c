/* From the options of a prediction to the rig of each pair. */
#include "tasks/stereo/parts.h"

static bool read_rig(const char *path, const cairn_stereo_predict *options, cairn_arena *arena, cairn_rig *rig,
                     cairn_error *error) {
    cairn_calibration file;
    return cairn_calibration_read(path, arena, &file, error) &&
           cairn_rig_of(&file, options->cameras.count ? options->cameras.at : NULL, rig, error);
}

const void *cairn_stereo_prepare_prediction(const void *untyped, cairn_arena *arena, cairn_error *error) {
    cairn_stereo_predict *options = cairn_arena_copy(arena, untyped, sizeof *options);
    if (!options->calib || cairn_calibration_is_auto(options->calib) ||
        read_rig(options->calib, options, arena, &options->rig, error))
        return options;
    error->status = CAIRN_REFUSED;
    cairn_error_advise(error, "without a file for predict.calib, give predict.focal=PIXELS predict.baseline=METRES");
    return NULL;
}

static bool fit_to_pair(const char *path, cairn_prediction *pair, cairn_rig *rig, cairn_error *error) {
    cairn_stereo images = cairn_stereo_view(&pair->sample);
    if (rig->width == 0 || (rig->width == images.width && rig->height == images.height))
        return true;
    const char *sizes = cairn_arena_printf(pair->arena, "%s is for images %g wide and %g high, not %d and %d", path,
                                           rig->width, rig->height, images.width, images.height);
    if (!cairn_rig_resize(rig, images.width, images.height))
        return cairn_fail(error,
                          "%s: %s\n  give this pair its own calibration, as predict.calib=auto does, or predict.focal "
                          "and predict.baseline",
                          pair->name, sizes);
    cairn_prediction_warn(pair, "%s; it is scaled, which is right only if they were resized", sizes);
    return true;
}

static cairn_rig rig_from_numbers(const cairn_stereo_predict *options, cairn_stereo images) {
    return (cairn_rig){.fx = options->focal,
                       .fy = options->focal,
                       .cx = options->centre.count ? options->centre.at[0] : (images.width - 1) / 2.0,
                       .cy = options->centre.count ? options->centre.at[1] : (images.height - 1) / 2.0,
                       .doffs = options->doffs,
                       .baseline = options->baseline};
}

bool cairn_stereo_rig_of_pair(const cairn_stereo_predict *options, cairn_prediction *pair, cairn_rig *rig,
                              cairn_error *error) {
    if (cairn_calibration_is_auto(options->calib)) {
        const char *path = cairn_calibration_beside(pair->input_files, pair->arena, error);
        return path && read_rig(path, options, pair->arena, rig, error) && fit_to_pair(path, pair, rig, error);
    }
    *rig = options->calib ? options->rig : rig_from_numbers(options, cairn_stereo_view(&pair->sample));
    return fit_to_pair(options->calib, pair, rig, error);
}
