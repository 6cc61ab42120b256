#include "datasets/matching/sift.h"

#include <math.h>
#include <vl/sift.h>

enum { LAYERS = 3, FIRST_OCTAVE = -1, BORDER = 5, BINS = 8, MAX_ORIENTATIONS = 4 };

static const double contrast_threshold = 0.04, edge_threshold = 10;

/* The size of the difference of Gaussians at the refined place, which VLFeat works out but does not keep. */
static float response_of(const VlSiftFilt *filter, const VlSiftKeypoint *key) {
    int64_t row = filter->octave_width, layer = row * filter->octave_height;
    const float *at = filter->dog + (key->is - filter->s_min) * layer + key->iy * row + key->ix;
    float dx = ldexpf(key->x, -key->o) - (float)key->ix, dy = ldexpf(key->y, -key->o) - (float)key->iy;
    float rise =
        (at[1] - at[-1]) * dx + (at[row] - at[-row]) * dy + (at[layer] - at[-layer]) * (key->s - (float)key->is);
    return fabsf(at[0] + rise / 4);
}

static bool is_inside(const VlSiftFilt *filter, const VlSiftKeypoint *key) {
    return key->ix >= BORDER && key->ix < filter->octave_width - BORDER && key->iy >= BORDER &&
           key->iy < filter->octave_height - BORDER;
}

/* OpenCV counts its directions the other way round, and rounds to bytes at a length of 512. SuperGlue divides by 256.
 */
static const float *describe(VlSiftFilt *filter, const VlSiftKeypoint *key, double angle, cairn_arena *arena) {
    float unit[CAIRN_SIFT_DIM] = {0}, *descriptor = CAIRN_NEW(arena, float, CAIRN_SIFT_DIM);
    vl_sift_calc_keypoint_descriptor(filter, unit, key, angle);
    for (int i = 0; i < CAIRN_SIFT_DIM; i++)
        descriptor[i] = fminf(rintf(512 * unit[i / BINS * BINS + (BINS - i % BINS) % BINS]), 255) / 256;
    return descriptor;
}

/* Describing takes long, so it leaves out the points that cannot be among the strongest. */
static void add_octave(VlSiftFilt *filter, int limit, cairn_arena *arena, cairn_keypoints *found) {
    vl_sift_detect(filter);
    const VlSiftKeypoint *keys = vl_sift_get_keypoints(filter);
    cairn_keypoints points = {0};
    for (int i = 0; i < vl_sift_get_nkeypoints(filter); i++)
        if (is_inside(filter, &keys[i]))
            CAIRN_PUSH(arena, &points, (cairn_keypoint){keys[i].x, keys[i].y, response_of(filter, &keys[i]), i, NULL});
    cairn_keep_strongest(&points, limit);
    for (int i = 0; i < points.count; i++) {
        cairn_keypoint point = points.at[i];
        const VlSiftKeypoint *key = &keys[point.order];
        double angles[MAX_ORIENTATIONS];
        for (int k = 0, count = vl_sift_calc_keypoint_orientations(filter, angles, key); k < count; k++) {
            point.order = found->count;
            point.descriptor = describe(filter, key, angles[k], arena);
            CAIRN_PUSH(arena, found, point);
        }
    }
}

bool cairn_sift_find(const cairn_grey *image, int limit, cairn_arena *arena, cairn_keypoints *found,
                     cairn_error *error) {
    *found = (cairn_keypoints){0};
    if (image->width <= BORDER || image->height <= BORDER)
        return true;
    float *values = cairn_arena_buffer(arena, cairn_grey_bytes(image) * sizeof *values, error);
    if (!values)
        return false;
    for (size_t i = 0; i < cairn_grey_bytes(image); i++)
        values[i] = (float)image->pixels[i] / 255;

    VlSiftFilt *filter = vl_sift_new(image->width, image->height, -1, LAYERS, FIRST_OCTAVE);
    bool ok = (filter->temp && filter->octave && filter->dog && filter->grad) ||
              cairn_fail(error, "out of memory: cannot run SIFT on an image of %dx%d", image->height, image->width);
    vl_sift_set_peak_thresh(filter, contrast_threshold / LAYERS);
    vl_sift_set_edge_thresh(filter, edge_threshold);
    for (bool more = ok && !vl_sift_process_first_octave(filter, values); more;
         more = !vl_sift_process_next_octave(filter))
        add_octave(filter, limit, arena, found);
    vl_sift_delete(filter);
    cairn_keep_strongest(found, limit);
    return ok;
}
