/* Pairs of frames made on the fly: a background and flat shapes in front of it, each of which shifts, turns and grows
 * between the frames. Points are complex numbers, x + iy, so that turning and growing are one product. */
#include "datasets/cutout.h"
#include "datasets/synthetic.h"

#include "tasks/flow/flow.h"

#include <complex.h>
#include <math.h>

typedef struct {
    cairn_scenes scenes;
    double max_motion;
} synthetic_config;

/* The point at an offset from the centre moves by shift + twist offset. */
typedef struct {
    cairn_cutout cutout;
    double complex shift, twist;
} surface;

/* Later surfaces hide earlier ones. */
typedef struct {
    int count;
    surface at[1 + CAIRN_MAX_SURFACES];
} scene;

/* Broad, vivid blotches, which a model can learn to match at 1/16 of the size within minutes. All scenes have one mean
 * colour, so that the statistics of a small batch are those of the set. */
static const cairn_texture_style style = {.colour = {64, 64}, .contrast = {0.9, 1.5}, .grain = {20, 40}, .octaves = 2};

static double complex draw_in_disc(double radius, cairn_random *random) {
    double length = radius * sqrt(cairn_random_uniform(random, 0, 1));
    return length * cexp(I * cairn_random_uniform(random, 0, 2 * M_PI));
}

/* No point within `reach` of its centre moves by more than max_motion. */
static surface draw_surface(const synthetic_config *config, cairn_cutout outline, double reach, cairn_random *random) {
    const double strongest_twist = 0.15;
    surface face = {.cutout = outline, .shift = draw_in_disc(config->max_motion, random)};
    face.twist = draw_in_disc(fmin((config->max_motion - cabs(face.shift)) / reach, strongest_twist), random);
    cairn_draw_texture(&face.cutout, &style, random);
    return face;
}

static scene draw_scene(const synthetic_config *config, cairn_random *random) {
    cairn_cutout backdrop = cairn_backdrop(config->scenes.crop.at);
    scene world = {.count = 1 + config->scenes.surfaces};
    world.at[0] = draw_surface(config, backdrop, hypot(backdrop.x, backdrop.y), random);
    for (int i = 1; i < world.count; i++) {
        cairn_cutout outline = cairn_draw_outline(config->scenes.crop.at, random);
        world.at[i] = draw_surface(config, outline, outline.reach, random);
    }
    return world;
}

/* Paints one pixel of the first or the second frame, and returns the motion of the point that it shows. */
static double complex trace(const scene *world, bool second, double complex pixel, uint8_t *rgb) {
    for (const surface *face = &world->at[world->count - 1];; face--) { /* the background covers every pixel */
        double complex offset = pixel - (face->cutout.x + I * face->cutout.y);
        if (second)
            offset = (offset - face->shift) / (1 + face->twist);
        if (cairn_cutout_covers(&face->cutout, creal(offset), cimag(offset))) {
            cairn_cutout_paint(&face->cutout, face->cutout.x + creal(offset), face->cutout.y + cimag(offset), rgb);
            return face->shift + face->twist * offset;
        }
    }
}

static bool make_scene(const void *options, cairn_random random, cairn_arena *arena, cairn_fields *sample,
                       cairn_error *error) {
    const synthetic_config *config = options;
    if (!cairn_flow_allocate(config->scenes.crop.at[0], config->scenes.crop.at[1], arena, sample, error))
        return false;
    scene world = draw_scene(config, &random);
    cairn_flow pair = cairn_flow_view(sample);
    for (int y = 0; y < pair.height; y++)
        for (int x = 0; x < pair.width; x++) {
            int64_t i = (int64_t)y * pair.width + x;
            double complex pixel = x + I * (double)y, motion = trace(&world, false, pixel, pair.image1 + 3 * i);
            pair.flow[2 * i] = (float)creal(motion);
            pair.flow[2 * i + 1] = (float)cimag(motion);
            pair.valid[i] = 1;
            trace(&world, true, pixel, pair.image2 + 3 * i);
        }
    return true;
}

static cairn_source *open_synthetic(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    (void)error;
    return cairn_synthetic_open(request, make_scene, "flyingchairs", arena);
}

static cairn_fields train_shapes(const void *config) {
    const int *crop = ((const synthetic_config *)config)->scenes.crop.at;
    return cairn_flow_shapes(crop[0], crop[1]);
}

static const cairn_option options[] = {
    CAIRN_SCENE_OPTIONS(192, 192),
    CAIRN_FLOAT(synthetic_config, max_motion, 32, 0, 4096, "the farthest that a point moves, in pixels"),
    {0},
};

const cairn_dataset cairn_dataset_synthetic_flow = {
    .component = {.name = "synthetic_flow",
                  .summary = "Textured, overlapping shapes that shift, turn and grow, with exact flow, made on the fly",
                  .options = options,
                  .config_size = sizeof(synthetic_config)},
    .task = &cairn_task_flow,
    .open = open_synthetic,
    .train_shapes = train_shapes,
};
