#include "datasets/stereo/truth.h"

#include "core/files.h"
#include "formats/image.h"
#include "formats/npy.h"
#include "formats/pfm.h"

#include <cJSON.h>
#include <libgen.h>
#include <math.h>
#include <string.h>

enum { KITTI_SCALE = 256, MAX_CAMERA_BYTES = 1 << 20 };

static void unscale(cairn_array *values, double scale) {
    float *at = values->data;
    for (int64_t i = 0, count = cairn_shape_count(values->shape); i < count; i++)
        at[i] = at[i] == 0 ? NAN : (float)(at[i] / scale);
}

/* `product` is the focal length in pixels times the baseline, in the depth's unit. */
static void depth_to_disparity(cairn_array *values, double product) {
    float *at = values->data;
    for (int64_t i = 0, count = cairn_shape_count(values->shape); i < count; i++)
        at[i] = at[i] > 0 && isfinite(at[i]) ? (float)(product / at[i]) : NAN;
}

/* Reads a PNG with this many channels, and makes one value of each pixel's samples. */
static bool read_packed(const char *path, int channels, float (*unpack)(const float *samples), cairn_arena *arena,
                        cairn_array *values, cairn_error *error) {
    if (!cairn_png_read_samples(path, arena, values, error))
        return false;
    if (values->shape.dim[2] != channels)
        return cairn_fail(error, "%s holds %s values, but this dataset's ground truth has %d channels", path,
                          cairn_shape_text(values->shape).text, channels);
    values->shape = CAIRN_SHAPE(values->shape.dim[0], values->shape.dim[1]);
    float *at = values->data;
    for (int64_t i = 0, count = cairn_shape_count(values->shape); i < count; i++)
        at[i] = unpack(at + channels * i);
    return true;
}

bool cairn_pfm_disparity(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    if (!cairn_pfm_read(path, arena, values, error))
        return false;
    float *at = values->data;
    for (int64_t i = 0, count = cairn_shape_count(values->shape); i < count; i++)
        at[i] = at[i] < 0 ? NAN : at[i];
    return true;
}

bool cairn_kitti_disparity(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    if (!cairn_png_read_grey16(path, arena, values, error))
        return false;
    unscale(values, KITTI_SCALE);
    return true;
}

static float unpack_sintel(const float *rgb) {
    float disparity = 4 * rgb[0] + rgb[1] / 64 + rgb[2] / 16384;
    return disparity > 0 ? disparity : NAN;
}

bool cairn_sintel_disparity(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    return read_packed(path, 3, unpack_sintel, arena, values, error);
}

/* From the lowest byte up: blue, green, red, alpha. */
static float unpack_float(const float *rgba) {
    uint32_t bits = (uint32_t)rgba[2] | (uint32_t)rgba[1] << 8 | (uint32_t)rgba[0] << 16 | (uint32_t)rgba[3] << 24;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

bool cairn_tartanair_depth(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    return cairn_has_suffix(path, ".npy") ? cairn_npy_read(path, arena, values, error)
                                          : read_packed(path, 4, unpack_float, arena, values, error);
}

bool cairn_tartanair_disparity(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    const double focal_length = 320, baseline = 0.25;
    if (!cairn_tartanair_depth(path, arena, values, error))
        return false;
    depth_to_disparity(values, focal_length * baseline);
    return true;
}

static bool read_focal_length(const char *path, cairn_arena *arena, double *focal_length, cairn_error *error) {
    cairn_bytes text;
    if (!cairn_read_file(arena, path, MAX_CAMERA_BYTES, &text, error))
        return false;
    cJSON *settings = cJSON_Parse(text.data);
    const cJSON *left = cJSON_GetArrayItem(cJSON_GetObjectItem(settings, "camera_settings"), 0);
    *focal_length = cJSON_GetNumberValue(cJSON_GetObjectItem(cJSON_GetObjectItem(left, "intrinsic_settings"), "fx"));
    cJSON_Delete(settings);
    return *focal_length > 0 || cairn_fail(error, "%s gives no camera_settings[0].intrinsic_settings.fx", path);
}

bool cairn_fallingthings_disparity(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    const double baseline = 600; /* in tenths of a millimetre, like the depth */
    const char *folder = dirname(cairn_arena_printf(arena, "%s", path));
    double focal_length;
    if (!read_focal_length(cairn_arena_printf(arena, "%s/_camera_settings.json", folder), arena, &focal_length,
                           error) ||
        !cairn_png_read_grey16(path, arena, values, error))
        return false;
    depth_to_disparity(values, focal_length * baseline);
    return true;
}

static bool read_unscaled_png(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    if (cairn_kitti_disparity(path, arena, values, error))
        return true;
    cairn_error_advise(error, "for an 8-bit grey PNG, set the dataset's scale to the value that stands for one pixel");
    return false;
}

/* NumPy's users keep one channel last, and PyTorch's first. */
static void drop_channel_axis(cairn_shape *shape) {
    if (shape->rank == 3 && shape->dim[2] == 1)
        *shape = CAIRN_SHAPE(shape->dim[0], shape->dim[1]);
    else if (shape->rank == 3 && shape->dim[0] == 1)
        *shape = CAIRN_SHAPE(shape->dim[1], shape->dim[2]);
}

bool cairn_scaled_disparity(const char *path, double scale, cairn_arena *arena, cairn_array *values,
                            cairn_error *error) {
    cairn_truth_reader *read = cairn_has_suffix(path, ".pfm")    ? cairn_pfm_read
                               : cairn_has_suffix(path, ".npy")  ? cairn_npy_read
                               : !cairn_has_suffix(path, ".png") ? NULL
                               : scale > 0                       ? cairn_png_read_samples
                                                                 : read_unscaled_png;
    if (!read)
        return cairn_fail(error, "%s cannot be a disparity map, which is a .pfm, .npy or .png file", path);
    if (!read(path, arena, values, error))
        return false;
    drop_channel_axis(&values->shape);
    unscale(values, scale > 0 ? scale : 1);
    return true;
}
