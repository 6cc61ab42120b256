#include "datasets/flow/truth.h"

#include "core/files.h"
#include "formats/flo.h"
#include "formats/image.h"
#include "formats/npy.h"
#include "formats/pfm.h"

#include <math.h>

typedef bool reader(const char *path, cairn_arena *arena, cairn_array *flow, cairn_error *error);

static bool has_channels(const char *path, const cairn_array *values, int channels, cairn_error *error) {
    return (values->shape.rank == 3 && values->shape.dim[2] == channels) ||
           cairn_fail(error, "%s holds %s values, but flow in such a file is height x width x %d", path,
                      cairn_shape_text(values->shape).text, channels);
}

static void drop_third_channel(cairn_array *values) {
    float *at = values->data;
    for (int64_t i = 0, count = values->shape.dim[0] * values->shape.dim[1]; i < count; i++) {
        at[2 * i] = at[3 * i];
        at[2 * i + 1] = at[3 * i + 1];
    }
    values->shape.dim[2] = 2;
}

static bool read_pfm(const char *path, cairn_arena *arena, cairn_array *flow, cairn_error *error) {
    if (!cairn_pfm_read(path, arena, flow, error) || !has_channels(path, flow, 3, error))
        return false;
    drop_third_channel(flow);
    return true;
}

/* Red and green are 64ths of a pixel above 32768, and blue is 0 where they are unknown. */
static bool read_kitti(const char *path, cairn_arena *arena, cairn_array *flow, cairn_error *error) {
    if (!cairn_png_read_rgb16(path, arena, flow, error))
        return false;
    for (float *rgb = flow->data, *end = rgb + cairn_shape_count(flow->shape); rgb < end; rgb += 3)
        for (int axis = 0; axis < 2; axis++)
            rgb[axis] = rgb[2] > 0 ? (rgb[axis] - 32768) / 64 : NAN;
    drop_third_channel(flow);
    return true;
}

static bool read_npy(const char *path, cairn_arena *arena, cairn_array *flow, cairn_error *error) {
    return cairn_npy_read(path, arena, flow, error) && has_channels(path, flow, 2, error);
}

static bool read_npz(const char *path, cairn_arena *arena, cairn_array *flow, cairn_error *error) {
    cairn_array u, v;
    if (!cairn_npz_read(path, "u", arena, &u, error) || !cairn_npz_read(path, "v", arena, &v, error))
        return false;
    if (u.shape.rank != 2 || !cairn_shape_equal(u.shape, v.shape))
        return cairn_fail(error, "%s holds %s values of u and %s of v, but each must be height x width", path,
                          cairn_shape_text(u.shape).text, cairn_shape_text(v.shape).text);
    *flow = (cairn_array){.dtype = CAIRN_F32, .shape = CAIRN_SHAPE(u.shape.dim[0], u.shape.dim[1], 2)};
    float *at = flow->data = cairn_arena_buffer(arena, cairn_array_bytes(flow), error);
    for (int64_t i = 0, count = cairn_shape_count(u.shape); at && i < count; i++) {
        at[2 * i] = ((const float *)u.data)[i];
        at[2 * i + 1] = ((const float *)v.data)[i];
    }
    return at;
}

static reader *reader_for(const char *path) {
    static const struct {
        const char *suffix;
        reader *read;
    } formats[] = {
        {".flo", cairn_flo_read}, {".png", read_kitti}, {".pfm", read_pfm}, {".npy", read_npy}, {".npz", read_npz}};
    for (int i = 0; i < CAIRN_COUNT(formats); i++)
        if (cairn_has_suffix(path, formats[i].suffix))
            return formats[i].read;
    return NULL;
}

bool cairn_is_flow_name(const char *path) {
    return reader_for(path);
}

bool cairn_flow_truth_read(const char *path, cairn_arena *arena, cairn_array *flow, cairn_error *error) {
    reader *read = reader_for(path);
    return read ? read(path, arena, flow, error)
                : cairn_fail(error, "%s cannot be a flow, which is a .flo, .png, .pfm, .npy or .npz file", path);
}
