/* Pictures of overlapping ellipses and rectangles, which take the place of photos. */
#include "datasets/matching/file_pairs.h"
#include "datasets/matching/warped.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { PIXELS_A_SHAPE = 80 };

typedef struct {
    cairn_warped_config warped;
    int train_samples;
} synthetic_config;

typedef struct {
    cairn_warped_source warped;
    cairn_random pictures;
} synthetic_source;

typedef struct {
    cairn_point centre, axis; /* the axis has unit length */
    double length, breadth;   /* from the centre */
    double grey;
    bool round;
} shape;

static shape draw_shape(const cairn_grey *image, double size, cairn_random *random) {
    shape drawn;
    drawn.centre.x = cairn_random_uniform(random, 0, image->width);
    drawn.centre.y = cairn_random_uniform(random, 0, image->height);
    double angle = cairn_random_uniform(random, 0, M_PI);
    drawn.axis = (cairn_point){cos(angle), sin(angle)};
    drawn.length = size;
    drawn.breadth = size * cairn_random_uniform(random, 0.4, 1);
    drawn.grey = cairn_random_uniform(random, 0, 255);
    drawn.round = cairn_random_below(random, 2);
    return drawn;
}

/* The share of a pixel that the shape covers, judged by about how far its centre lies inside. */
static double coverage(const shape *s, int x, int y) {
    double dx = x - s->centre.x, dy = y - s->centre.y;
    double along = fabs(dx * s->axis.x + dy * s->axis.y), across = fabs(dy * s->axis.x - dx * s->axis.y);
    double squeezed = along * s->breadth / s->length;
    double depth = s->round ? s->breadth - sqrt(squeezed * squeezed + across * across)
                            : MIN(s->length - along, s->breadth - across);
    return MIN(MAX(depth + 0.5, 0), 1);
}

static void paint_shape(const shape *s, const cairn_grey *image) {
    int reach = (int)(s->length * M_SQRT2) + 2, cx = (int)s->centre.x, cy = (int)s->centre.y;
    for (int y = MAX(cy - reach, 0); y <= MIN(cy + reach, image->height - 1); y++)
        for (int x = MAX(cx - reach, 0); x <= MIN(cx + reach, image->width - 1); x++) {
            uint8_t *pixel = &image->pixels[y * image->width + x];
            *pixel = (uint8_t)lrint(*pixel + coverage(s, x, y) * (s->grey - *pixel));
        }
}

/* From a few large shapes to many small ones, which thus stay in sight. */
static bool paint(const cairn_warped_source *source, int64_t picture, cairn_random random, const cairn_grey *into,
                  cairn_error *error) {
    (void)error;
    random = cairn_random_fork(((const synthetic_source *)source)->pictures, (uint64_t)picture);
    memset(into->pixels, 128, cairn_grey_bytes(into));
    int count = (int)(cairn_grey_bytes(into) / PIXELS_A_SHAPE);
    for (int i = 1; i <= count; i++) {
        shape next = draw_shape(into, 3 * sqrt((double)count / i), &random);
        paint_shape(&next, into);
    }
    return true;
}

static cairn_source *open_synthetic(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    const synthetic_config *config = request->config;
    const cairn_warped_config *warped = &config->warped;
    bool training = request->split == CAIRN_SPLIT_TRAIN;
    synthetic_source *self = CAIRN_NEW(arena, synthetic_source, 1);
    self->pictures = training ? cairn_random_named(request->seed, "training pictures")
                              : cairn_random_named(0, "validation pictures");
    self->warped = (cairn_warped_source){.pictures = training ? config->train_samples : warped->val_samples,
                                         .origin = "the synthetic pictures",
                                         .paint = paint};
    self->warped.features.source.notice =
        cairn_arena_printf(arena,
                           "the data is synthetic: %d training and %d other validation pictures of %dx%d, with %s\n"
                           "for real images, add dataset=homography dataset.root=DIR (see `run list dataset`)",
                           config->train_samples, warped->val_samples, warped->crop.at[0], warped->crop.at[1],
                           cairn_features_text(&warped->front_end, arena));
    return cairn_warped_open(&self->warped, request, arena, error);
}

static const cairn_option options[] = {
    CAIRN_FEATURE_OPTIONS(64),
    CAIRN_WARPED_OPTIONS((96, 128), 0.2, 32),
    CAIRN_INT(synthetic_config, train_samples, 10000, 1, 1e9, "pictures to train on"),
    {0},
};

const cairn_dataset cairn_dataset_synthetic_matching = {
    .component = {.name = "synthetic_matching",
                  .summary = "Pictures of random shapes and their perspective warps, made on the fly",
                  .options = options,
                  .config_size = sizeof(synthetic_config),
                  .check = cairn_features_check},
    .task = &cairn_task_matching,
    .open = open_synthetic,
    .open_inputs = cairn_file_pairs_open_inputs,
    .train_shapes = cairn_features_shapes,
    .inherited = cairn_features_inherited,
};
