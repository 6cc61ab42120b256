/* Stereo scenes made on the fly: a background and flat shapes in front of it, all slanted and textured. A surface's
 * outline, texture and disparity are functions of the left view's coordinates, so both views can be evaluated exactly
 * at every pixel, and the nearest surface there hides the rest. */
#include "datasets/dataset.h"

#include "tasks/stereo/stereo.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_SURFACES = 64, OCTAVES = 4 };

typedef struct {
    cairn_ints crop;
    double min_disparity, max_disparity;
    int surfaces, train_samples, val_samples;
} synthetic_config;

typedef enum { ELLIPSE, RECTANGLE, TRIANGLE, RING, EVERYWHERE } outline;

typedef struct {
    outline shape;
    double x, y, reach;       /* its centre, and a radius that holds all of it */
    double to_unit[2][2];     /* from an offset to the outline's own frame */
    double disparity, dx, dy; /* at the centre, and its slopes */
    float colour[3], contrast, frequency;
    uint32_t pattern;
} surface;

typedef struct {
    int count;
    surface at[1 + MAX_SURFACES];
} scene;

static double draw(cairn_random *random, double low, double high) {
    return cairn_random_uniform(random, low, high);
}

static void draw_texture(surface *face, cairn_random *random) {
    for (int c = 0; c < 3; c++)
        face->colour[c] = (float)draw(random, 64, 192);
    face->contrast = (float)draw(random, 0.3, 0.5);
    face->frequency = (float)(1 / draw(random, 2, 4)); /* finer detail would alias differently in the two views */
    face->pattern = (uint32_t)cairn_random_bits(random);
}

/* Slants the surface as far as keeps its disparity in range up to `across` and `down` pixels from its centre. */
static void draw_slant(surface *face, const synthetic_config *config, double across, double down,
                       cairn_random *random) {
    const double steepest = 0.15;
    double room = fmin(face->disparity - config->min_disparity, config->max_disparity - face->disparity) / 2;
    face->dx = draw(random, -1, 1) * fmin(room / across, steepest);
    face->dy = draw(random, -1, 1) * fmin(room / down, steepest);
}

static surface draw_background(const synthetic_config *config, cairn_random *random) {
    surface face = {
        .shape = EVERYWHERE, .x = config->crop.at[1] / 2.0, .y = config->crop.at[0] / 2.0, .reach = INFINITY};
    face.disparity = config->min_disparity + draw(random, 0, 0.7) * (config->max_disparity - config->min_disparity);
    draw_slant(&face, config, face.x, face.y, random);
    draw_texture(&face, random);
    return face;
}

static surface draw_shape(const synthetic_config *config, double farthest, cairn_random *random) {
    double height = config->crop.at[0], width = config->crop.at[1], size = sqrt(height * width);
    surface face = {.shape = (outline)cairn_random_below(random, EVERYWHERE)};
    face.x = draw(random, 0, width);
    face.y = draw(random, 0, height);
    double length = size * draw(random, 0.15, 0.4), breadth = length * draw(random, 0.4, 1);
    double angle = draw(random, 0, 2 * M_PI);
    face.reach = hypot(length, breadth);
    face.to_unit[0][0] = cos(angle) / length;
    face.to_unit[0][1] = sin(angle) / length;
    face.to_unit[1][0] = -sin(angle) / breadth;
    face.to_unit[1][1] = cos(angle) / breadth;
    face.disparity = draw(random, farthest, config->max_disparity);
    draw_slant(&face, config, face.reach, face.reach, random);
    draw_texture(&face, random);
    return face;
}

static bool covers(const surface *face, double across, double down) {
    double u = face->to_unit[0][0] * across + face->to_unit[0][1] * down;
    double v = face->to_unit[1][0] * across + face->to_unit[1][1] * down, squared = u * u + v * v;
    switch (face->shape) {
    case ELLIPSE:
        return squared <= 1;
    case RECTANGLE:
        return fabs(u) <= 1 && fabs(v) <= 1;
    case TRIANGLE:
        return u <= 1 && fabs(v) <= (u + 1) / 2;
    case RING:
        return squared <= 1 && squared >= 0.2;
    default:
        return true;
    }
}

/* Three random bytes for a point of the texture's grid. */
static uint32_t grid_colour(uint32_t pattern, uint32_t x, uint32_t y) {
    uint64_t bits = (((uint64_t)x << 32 | y) ^ pattern) * 0x9E3779B97F4A7C15ULL;
    return (uint32_t)((bits ^ bits >> 32) * 0x9E3779B97F4A7C15ULL >> 40);
}

/* Colour noise on grids of doubling size, so that there is something to match at every scale. */
static void paint(const surface *face, double x, double y, uint8_t *rgb) {
    float sum[3] = {0};
    for (uint32_t octave = 0; octave < OCTAVES; octave++) {
        double frequency = face->frequency / (double)(1 << octave);
        const double shift = 65536.37 * (octave + 1); /* keeps coordinates positive, and the grids apart */
        double u = x * frequency + shift, v = y * frequency + shift;
        uint32_t column = (uint32_t)u, row = (uint32_t)v;
        float right = (float)(u - column), lower = (float)(v - row);
        for (uint32_t corner = 0; corner < 4; corner++) {
            float weight = (corner % 2 ? right : 1 - right) * (corner / 2 ? lower : 1 - lower);
            uint32_t colour = grid_colour(face->pattern, column + corner % 2, row + corner / 2);
            for (int c = 0; c < 3; c++)
                sum[c] += weight * (float)(colour >> 8 * c & UINT8_MAX);
        }
    }
    for (int c = 0; c < 3; c++) {
        int value = (int)(face->colour[c] + face->contrast * (sum[c] - OCTAVES * 127.5f));
        rgb[c] = value < 0 ? 0 : value > UINT8_MAX ? UINT8_MAX : (uint8_t)value;
    }
}

/* Paints one pixel of the view from `baseline` (0 is the left camera, 1 the right), and returns its disparity. */
static double trace(const scene *world, double baseline, int x, int y, uint8_t *rgb) {
    const surface *nearest = &world->at[0];
    double best = -INFINITY;
    for (const surface *face = world->at; face < world->at + world->count; face++) {
        double down = y - face->y;
        if (fabs(down) > face->reach)
            continue;
        /* The point seen lies at x + baseline * disparity in the left view, where the plane gives its disparity. */
        double disparity = (face->disparity + face->dx * (x - face->x) + face->dy * down) / (1 - baseline * face->dx);
        if (disparity > best && covers(face, x + baseline * disparity - face->x, down)) {
            nearest = face;
            best = disparity;
        }
    }
    paint(nearest, x + baseline * best, y, rgb);
    return best;
}

typedef struct {
    cairn_source source;
    const synthetic_config *config;
    const char *split;
    cairn_random scenes;
} synthetic_source;

static bool make_sample(const cairn_source *source, int64_t index, cairn_random augmentation, cairn_arena *arena,
                        cairn_fields *sample, cairn_error *error) {
    (void)augmentation;
    const synthetic_source *self = (const synthetic_source *)source;
    const synthetic_config *config = self->config;
    if (!cairn_stereo_allocate(config->crop.at[0], config->crop.at[1], arena, sample, error))
        return false;
    cairn_random random = cairn_random_fork(self->scenes, (uint64_t)index);
    scene world = {.count = 1 + config->surfaces, .at = {draw_background(config, &random)}};
    for (int i = 1; i < world.count; i++)
        world.at[i] = draw_shape(config, world.at[0].disparity, &random);

    cairn_stereo pair = cairn_stereo_view(sample);
    for (int y = 0; y < pair.height; y++)
        for (int x = 0; x < pair.width; x++) {
            int64_t i = (int64_t)y * pair.width + x;
            pair.disparity[i] = (float)trace(&world, 0, x, y, pair.left + 3 * i);
            pair.valid[i] = 1;
            trace(&world, 1, x, y, pair.right + 3 * i);
        }
    return true;
}

static const char *scene_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    return cairn_arena_printf(arena, "%s_%06" PRId64, ((const synthetic_source *)source)->split, index);
}

static cairn_source *open_synthetic(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    (void)error;
    const synthetic_config *config = request->config;
    bool training = request->split == CAIRN_SPLIT_TRAIN;
    synthetic_source *self = CAIRN_NEW(arena, synthetic_source, 1);
    self->config = config;
    self->split = training ? "train" : "val";
    self->scenes = cairn_random_named(request->seed, training ? "training scenes" : "validation scenes");
    self->source =
        (cairn_source){.count = training ? config->train_samples : config->val_samples,
                       .notice = cairn_arena_printf(
                           arena,
                           "the data is synthetic: %d training and %d other validation scenes of %dx%d\n"
                           "for real images, add dataset=middlebury dataset.root=DIR (see `run list dataset`)",
                           config->train_samples, config->val_samples, config->crop.at[0], config->crop.at[1]),
                       .name = scene_name,
                       .read = make_sample};
    return &self->source;
}

static cairn_fields train_shapes(const void *config) {
    const int *crop = ((const synthetic_config *)config)->crop.at;
    return cairn_stereo_shapes(crop[0], crop[1]);
}

static bool check(const void *options, cairn_error *error) {
    const synthetic_config *config = options;
    if (config->min_disparity > config->max_disparity)
        return cairn_refuse(error, "dataset.min_disparity (%g) is above dataset.max_disparity (%g)",
                            config->min_disparity, config->max_disparity);
    return config->max_disparity < config->crop.at[1] ||
           cairn_refuse(error, "dataset.max_disparity (%g) must be below the width in dataset.crop (%d)",
                        config->max_disparity, config->crop.at[1]);
}

static const cairn_option options[] = {
    CAIRN_INTS(synthetic_config, crop, (48, 96), 1, 8192, "height and width of a scene"),
    CAIRN_FLOAT(synthetic_config, min_disparity, 1, 0, 4096, "of the farthest point, in pixels"),
    CAIRN_FLOAT(synthetic_config, max_disparity, 16, 0, 4096, "of the nearest point, in pixels"),
    CAIRN_INT(synthetic_config, surfaces, 4, 0, MAX_SURFACES, "shapes in front of the background"),
    CAIRN_INT(synthetic_config, train_samples, 10000, 1, 1e9, "scenes to train on"),
    CAIRN_INT(synthetic_config, val_samples, 16, 1, 1e9, "other scenes to validate on"),
    {0},
};

const cairn_dataset cairn_dataset_synthetic_stereo = {
    .component = {.name = "synthetic_stereo",
                  .summary = "Textured, slanted, overlapping surfaces with exact disparity, made on the fly",
                  .options = options,
                  .config_size = sizeof(synthetic_config),
                  .check = check},
    .task = &cairn_task_stereo,
    .open = open_synthetic,
    .train_shapes = train_shapes,
};
