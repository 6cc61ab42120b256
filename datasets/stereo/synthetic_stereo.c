/* Stereo scenes made on the fly: a background and flat shapes in front of it, all slanted and textured. A surface's
 * outline, texture and disparity are functions of the left view's coordinates, so both views can be evaluated exactly
 * at every pixel, and the nearest surface there hides the rest. */
#include "datasets/cutout.h"
#include "datasets/synthetic.h"

#include "tasks/stereo/stereo.h"

#include <math.h>

typedef struct {
    cairn_scenes scenes;
    double min_disparity, max_disparity;
} synthetic_config;

typedef struct {
    cairn_cutout cutout;
    double disparity, dx, dy; /* at the centre, and its slopes */
} surface;

typedef struct {
    int count;
    surface at[1 + CAIRN_MAX_SURFACES];
} scene;

/* There is something to match at every scale. Finer detail would alias differently in the two views. */
static const cairn_texture_style style = {.colour = {64, 192}, .contrast = {0.3, 0.5}, .grain = {2, 4}, .octaves = 4};

/* Slants the surface as far as keeps its disparity in range up to `across` and `down` pixels from its centre. */
static void draw_slant(surface *face, const synthetic_config *config, double across, double down,
                       cairn_random *random) {
    const double steepest = 0.15;
    double room = fmin(face->disparity - config->min_disparity, config->max_disparity - face->disparity) / 2;
    face->dx = cairn_random_uniform(random, -1, 1) * fmin(room / across, steepest);
    face->dy = cairn_random_uniform(random, -1, 1) * fmin(room / down, steepest);
}

static surface draw_background(const synthetic_config *config, cairn_random *random) {
    surface face = {.cutout = cairn_backdrop(config->scenes.crop.at)};
    face.disparity =
        config->min_disparity + cairn_random_uniform(random, 0, 0.7) * (config->max_disparity - config->min_disparity);
    draw_slant(&face, config, face.cutout.x, face.cutout.y, random);
    cairn_draw_texture(&face.cutout, &style, random);
    return face;
}

static surface draw_shape(const synthetic_config *config, double farthest, cairn_random *random) {
    surface face = {.cutout = cairn_draw_outline(config->scenes.crop.at, random)};
    face.disparity = cairn_random_uniform(random, farthest, config->max_disparity);
    draw_slant(&face, config, face.cutout.reach, face.cutout.reach, random);
    cairn_draw_texture(&face.cutout, &style, random);
    return face;
}

/* Paints one pixel of the view from `baseline` (0 is the left camera, 1 the right), and returns its disparity. */
static double trace(const scene *world, double baseline, int x, int y, uint8_t *rgb) {
    const surface *nearest = &world->at[0];
    double best = -INFINITY;
    for (const surface *face = world->at; face < world->at + world->count; face++) {
        double down = y - face->cutout.y;
        if (fabs(down) > face->cutout.reach)
            continue;
        /* The point seen lies at x + baseline * disparity in the left view, where the plane gives its disparity. */
        double disparity =
            (face->disparity + face->dx * (x - face->cutout.x) + face->dy * down) / (1 - baseline * face->dx);
        if (disparity > best && cairn_cutout_covers(&face->cutout, x + baseline * disparity - face->cutout.x, down)) {
            nearest = face;
            best = disparity;
        }
    }
    cairn_cutout_paint(&nearest->cutout, x + baseline * best, y, rgb);
    return best;
}

static bool make_scene(const void *options, cairn_random random, cairn_arena *arena, cairn_fields *sample,
                       cairn_error *error) {
    const synthetic_config *config = options;
    if (!cairn_stereo_allocate(config->scenes.crop.at[0], config->scenes.crop.at[1], arena, sample, error))
        return false;
    scene world = {.count = 1 + config->scenes.surfaces, .at = {draw_background(config, &random)}};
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

static cairn_source *open_synthetic(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    (void)error;
    return cairn_synthetic_open(request, make_scene, "middlebury", arena);
}

static cairn_fields train_shapes(const void *config) {
    const int *crop = ((const synthetic_config *)config)->scenes.crop.at;
    return cairn_stereo_shapes(crop[0], crop[1]);
}

static bool check(const void *options, cairn_error *error) {
    const synthetic_config *config = options;
    if (config->min_disparity > config->max_disparity)
        return cairn_refuse(error, "dataset.min_disparity (%g) is above dataset.max_disparity (%g)",
                            config->min_disparity, config->max_disparity);
    return config->max_disparity < config->scenes.crop.at[1] ||
           cairn_refuse(error, "dataset.max_disparity (%g) must be below the width in dataset.crop (%d)",
                        config->max_disparity, config->scenes.crop.at[1]);
}

static const cairn_option options[] = {
    CAIRN_SCENE_OPTIONS(48, 96),
    CAIRN_FLOAT(synthetic_config, min_disparity, 1, 0, 4096, "of the farthest point, in pixels"),
    CAIRN_FLOAT(synthetic_config, max_disparity, 16, 0, 4096, "of the nearest point, in pixels"),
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
