#include "datasets/matching/warped.h"

#include "tasks/geometry/homography.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

enum { FEWEST_KEYPOINTS = 2, FEWEST_TRIES = 16, MOST_TRIES = 256 };

static bool is_convex(const cairn_point_pair corners[4]) {
    for (int i = 0; i < 4; i++)
        if (cairn_point_turn(corners[i].to, corners[(i + 1) % 4].to, corners[(i + 2) % 4].to) <= 0)
            return false;
    return true;
}

static double draw_shift(int limit, cairn_random *random) {
    return limit ? (double)(cairn_random_below(random, 2 * (int64_t)limit) - limit) : 0;
}

/* Even four points that lie anywhere are convex and clockwise in one draw of ten. */
cairn_mat3 cairn_draw_homography(int width, int height, int limit, cairn_random *random) {
    cairn_point_pair corners[4];
    cairn_mat3 homography;
    do {
        for (int i = 0; i < 4; i++) {
            corners[i].from = corners[i].to = cairn_image_corner(width, height, i);
            corners[i].to.x += draw_shift(limit, random);
            corners[i].to.y += draw_shift(limit, random);
        }
    } while (!is_convex(corners) || !cairn_homography_fit(corners, 4, &homography));
    return cairn_mat3_mix(1 / homography.at[2][2], homography, 0, homography);
}

typedef struct {
    cairn_arena arena;
    cairn_view views[2];
    cairn_mat3 homography;
} attempt;

/* It leaves the second view without keypoints if the first has too few. */
static bool try_picture(const cairn_warped_source *self, int64_t picture, cairn_random random, attempt *pair,
                        cairn_error *error) {
    const cairn_warped_config *config = (const cairn_warped_config *)self->features.config;
    int height = config->crop.at[0], width = config->crop.at[1];
    cairn_view *first = &pair->views[0], *second = &pair->views[1];
    first->image = cairn_grey_create(width, height, &pair->arena);
    if (!self->paint(self, picture, cairn_random_fork(random, 0), &first->image, error) ||
        !cairn_features_find(&self->features, first, &pair->arena, error))
        return false;
    if (first->keypoints.count < FEWEST_KEYPOINTS)
        return true;
    pair->homography =
        cairn_draw_homography(width, height, (int)lrint(config->corner_shift * MAX(width, height)), &random);
    second->image = cairn_grey_create(width, height, &pair->arena);
    cairn_grey_warp(&first->image, cairn_mat3_inverse(pair->homography), &second->image);
    return cairn_features_find(&self->features, second, &pair->arena, error);
}

/* A pair with too few keypoints gives way to one of another picture. Those are tried in turn, from a random one. */
static bool read_pair(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                      cairn_fields *sample, cairn_error *error) {
    const cairn_warped_source *self = (const cairn_warped_source *)source;
    if (self->features.split != CAIRN_SPLIT_TRAIN)
        random = cairn_random_fork(cairn_random_named(0, "validation pairs"), (uint64_t)index);
    int64_t start = cairn_random_below(&random, self->pictures);
    int tries = (int)MIN(FEWEST_TRIES * self->pictures, MOST_TRIES);
    for (int i = 0; i < tries; i++) {
        attempt pair = {0};
        bool ok = try_picture(self, (i ? start + i : index) % self->pictures, cairn_random_fork(random, (uint64_t)i),
                              &pair, error);
        bool usable = ok && pair.views[1].keypoints.count >= FEWEST_KEYPOINTS;
        if (usable)
            ok = cairn_features_sample(&self->features, pair.views, &pair.homography, arena, sample, error);
        cairn_arena_free(&pair.arena);
        if (usable || !ok)
            return ok;
    }
    return cairn_fail(error,
                      "in %d tries, none of %s gave a pair with %d keypoints in each image\n"
                      "  keypoints need texture and contrast; a larger dataset.crop or a smaller dataset.corner_shift "
                      "may help",
                      tries, self->origin, FEWEST_KEYPOINTS);
}

static const char *pair_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    bool training = ((const cairn_feature_source *)source)->split == CAIRN_SPLIT_TRAIN;
    return cairn_arena_printf(arena, "%s_%06" PRId64, training ? "train" : "val", index);
}

cairn_source *cairn_warped_open(cairn_warped_source *self, const cairn_dataset_request *request, cairn_arena *arena,
                                cairn_error *error) {
    const cairn_warped_config *config = request->config;
    cairn_source *source = &self->features.source;
    source->count = request->split == CAIRN_SPLIT_TRAIN ? self->pictures : config->val_samples;
    source->name = pair_name;
    source->read = read_pair;
    return cairn_features_open(&self->features, request, arena, error);
}
