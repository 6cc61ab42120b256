/* Streets made on the fly: a road, buildings on both sides and vehicles between them, all boxes. A voxel is occupied if
 * a box reaches into it. The labels so do not thin out in small images, as those from a depth map would. */
#include "datasets/cutout.h"
#include "datasets/synthetic.h"

#include "tasks/occupancy/cameras.h"

#include <math.h>

enum { BUILDINGS = 4 };
static const double road_level = 1.5, street_length = 60, baseline = 0.54; /* metres */

typedef struct {
    cairn_scenes scenes;
    cairn_floats roi_scale;
} synthetic_config;

typedef struct {
    double low[3], high[3];
    cairn_cutout paint;
} box;

/* The first box is the ground, which is no obstacle. */
typedef struct {
    int count;
    box at[1 + BUILDINGS + CAIRN_MAX_SURFACES];
} street;

/* Kinds of box differ in brightness, so that even a small image tells them apart. A grain is in metres. */
static const cairn_texture_style asphalt = {.colour = {40, 50}, .contrast = {0.1, 0.2}, .grain = {1, 2}, .octaves = 2};
static const cairn_texture_style wall = {.colour = {80, 140}, .contrast = {0.2, 0.3}, .grain = {1, 2}, .octaves = 2};
static const cairn_texture_style lacquer = {
    .colour = {130, 255}, .contrast = {0.1, 0.2}, .grain = {0.5, 1}, .octaves = 2};
static const uint8_t sky[3] = {150, 200, 250};

static void add_box(street *world, box shape, const cairn_texture_style *style, cairn_random *random) {
    cairn_draw_texture(&shape.paint, style, random);
    world->at[world->count++] = shape;
}

/* Two buildings, one behind the other. `side` is -1 for the left and 1 for the right. */
static void add_buildings(street *world, double side, cairn_random *random) {
    const double ends[] = {-1, cairn_random_uniform(random, 10, 24), street_length};
    for (int i = 0; i < 2; i++) {
        double front = side * cairn_random_uniform(random, 4, 8), back = side * street_length;
        double top = road_level - cairn_random_uniform(random, 3, 9);
        add_box(world,
                (box){.low = {fmin(front, back), top, ends[i]}, .high = {fmax(front, back), road_level, ends[i + 1]}},
                &wall, random);
    }
}

static void add_vehicle(street *world, cairn_random *random) {
    double x = cairn_random_uniform(random, -3, 3);
    double z = cairn_random_uniform(random, 6, 26);
    double size = cairn_random_uniform(random, 1, 1.5);
    add_box(
        world,
        (box){.low = {x - 0.9 * size, road_level - 1.5 * size, z}, .high = {x + 0.9 * size, road_level, z + 3 * size}},
        &lacquer, random);
}

/* How far along the ray it enters the box, and across which axis. Infinite if it misses. */
static double enter(const box *shape, const double eye[3], const double ray[3], int *across) {
    double first = 0, last = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        double a = (shape->low[axis] - eye[axis]) / ray[axis], b = (shape->high[axis] - eye[axis]) / ray[axis];
        if (fmin(a, b) > first) {
            first = fmin(a, b);
            *across = axis;
        }
        last = fmin(last, fmax(a, b));
    }
    return first < last ? first : INFINITY;
}

static void trace(const street *world, const double eye[3], const double ray[3], uint8_t *rgb) {
    const box *nearest = NULL;
    double depth = INFINITY;
    int face = 0;
    for (const box *shape = world->at; shape < world->at + world->count; shape++) {
        int across = 0;
        double distance = enter(shape, eye, ray, &across);
        if (distance < depth) {
            nearest = shape;
            depth = distance;
            face = across;
        }
    }
    int u = (face + 1) % 3, v = (face + 2) % 3;
    if (nearest)
        cairn_cutout_paint(&nearest->paint, eye[u] + depth * ray[u], eye[v] + depth * ray[v], rgb);
    for (int c = 0; c < 3; c++) /* sides are in shade */
        rgb[c] = !nearest ? sky[c] : face == 0 ? (uint8_t)(rgb[c] * 3 / 4) : rgb[c];
}

static void render(const street *world, const cairn_occupancy *scene, int view) {
    const cairn_pinhole *camera = scene->camera[view];
    const double eye[3] = {-scene->pose[view]->translation[0], 0, 0};
    uint8_t *rgb = scene->image[view];
    for (int y = 0; y < scene->height; y++)
        for (int x = 0; x < scene->width; x++, rgb += 3)
            trace(world, eye,
                  (double[]){((double)x - camera->cx) / camera->fx, ((double)y - camera->cy) / camera->fy, 1}, rgb);
}

static void occupy(const box *shape, const double roi[6], int level, uint8_t *grid) {
    int first[3], end[3];
    for (int axis = 0; axis < 3; axis++, roi += 2) {
        first[axis] = (int)fmax(floor((shape->low[axis] - *roi) / cairn_voxel_edge(level)), 0);
        end[axis] =
            (int)fmin(ceil((shape->high[axis] - *roi) / cairn_voxel_edge(level)), cairn_voxels_along(level, axis));
    }
    for (int x = first[0]; x < end[0]; x++)
        for (int y = first[1]; y < end[1]; y++)
            for (int z = first[2]; z < end[2]; z++)
                grid[cairn_voxel_index(level, x, y, z)] = 1;
}

static street draw_street(int vehicles, cairn_random *random) {
    street world = {0};
    add_box(&world,
            (box){.low = {-street_length, road_level, 0}, .high = {street_length, road_level + 1, street_length}},
            &asphalt, random);
    add_buildings(&world, -1, random);
    add_buildings(&world, 1, random);
    for (int i = 0; i < vehicles; i++)
        add_vehicle(&world, random);
    return world;
}

static bool make_scene(const void *options, cairn_random random, cairn_arena *arena, cairn_fields *sample,
                       cairn_error *error) {
    const synthetic_config *config = options;
    if (!cairn_occupancy_allocate(config->scenes.crop.at, config->roi_scale.at, true, arena, sample, error))
        return false;
    street world = draw_street(config->scenes.surfaces, &random);
    cairn_occupancy scene = cairn_occupancy_view(sample, NULL);
    double width = scene.width, height = scene.height, focal = 0.6 * width;
    cairn_cameras cameras = cairn_cameras_of_rig(&(cairn_rig){.fx = focal,
                                                              .fy = focal,
                                                              .cx = (width - 1) / 2,
                                                              .cy = (height - 1) / 2,
                                                              .baseline = baseline,
                                                              .width = width,
                                                              .height = height});
    for (int view = 0; view < 2; view++) {
        *scene.camera[view] = cameras.camera[view];
        *scene.pose[view] = cameras.pose[view];
        render(&world, &scene, view);
    }
    for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++)
        for (int i = 1; i < world.count; i++)
            occupy(&world.at[i], config->roi_scale.at, level, scene.truth[level]);
    return true;
}

static cairn_source *open_synthetic(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    (void)error;
    return cairn_synthetic_open(request, make_scene, "kitti_voxel", arena);
}

static cairn_fields train_shapes(const void *config) {
    const int *crop = ((const synthetic_config *)config)->scenes.crop.at;
    return cairn_occupancy_shapes(crop[0], crop[1], true);
}

static bool check(const void *config, cairn_error *error) {
    return cairn_check_roi("dataset.roi_scale", ((const synthetic_config *)config)->roi_scale.at, error);
}

static const cairn_option options[] = {
    CAIRN_SCENE_OPTIONS(64, 128),
    CAIRN_ROI_OPTION(synthetic_config, -8),
    {0},
};

const cairn_dataset cairn_dataset_synthetic_voxel = {
    .component = {.name = "synthetic_voxel",
                  .summary = "Streets of boxes seen by a stereo camera, with exact voxels, made on the fly",
                  .options = options,
                  .config_size = sizeof(synthetic_config),
                  .check = check},
    .task = &cairn_task_occupancy,
    .open = open_synthetic,
    .train_shapes = train_shapes,
};
