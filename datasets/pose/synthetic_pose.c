/* One of a few lumpy objects, rendered in any attitude before dim shapes. Each object's colours follow its own axes, so
 * its look tells how it is turned. It is near the camera, where a wrong distance shows as a clearly wrong size. */
#include "datasets/cutout.h"
#include "datasets/pose/sightings.h"
#include "datasets/synthetic.h"

#include "kernels/render.h"
#include "tasks/pose/pose.h"

#include <math.h>

typedef struct {
    cairn_scenes scenes;
    int objects;
} synthetic_config;

/* A sphere's grid. Its first and last rings are the poles. */
enum { RINGS = 11, MERIDIANS = 16, VERTICES = RINGS * MERIDIANS, FACES = 2 * (RINGS - 1) * MERIDIANS, LUMPS = 3 };

static const cairn_texture_style style = {.colour = {20, 50}, .contrast = {0.1, 0.3}, .grain = {12, 30}, .octaves = 1};

static cairn_vec3 draw_direction(cairn_random *random) {
    double z = cairn_random_uniform(random, -1, 1), angle = cairn_random_uniform(random, 0, 2 * M_PI);
    return (cairn_vec3){sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z};
}

/* The same for every seed, so that a model meets its own objects in any run. */
static void shape_object(int id, const cairn_mesh *mesh) {
    cairn_random random = cairn_random_fork(cairn_random_named(0, "objects"), (uint64_t)id);
    cairn_vec3 lumps[LUMPS];
    for (int i = 0; i < LUMPS; i++)
        lumps[i] = draw_direction(&random);
    for (int v = 0; v < VERTICES; v++) {
        int ring = v / MERIDIANS;
        double polar = M_PI * ring / (RINGS - 1), around = 2 * M_PI * (v % MERIDIANS) / MERIDIANS, radius = 0.04;
        const double unit[] = {sin(polar) * cos(around), sin(polar) * sin(around), cos(polar)};
        for (int i = 0; i < LUMPS; i++)
            radius += 0.02 * exp(6 * (cairn_vec3_dot(lumps[i], (cairn_vec3){unit[0], unit[1], unit[2]}) - 1));
        for (int axis = 0; axis < 3; axis++) {
            mesh->vertices[v].position[axis] = (float)(radius * unit[axis]);
            mesh->vertices[v].rgb[axis] = (float)(0.65 + 0.35 * tanh(3 * unit[axis]));
        }
    }
    for (int face = 0; face < FACES; face++) {
        int v = face / 2, beside = v - v % MERIDIANS + (v + 1) % MERIDIANS;
        mesh->faces[face][0] = v;
        mesh->faces[face][1] = face % 2 ? beside : v + MERIDIANS;
        mesh->faces[face][2] = beside + MERIDIANS;
    }
}

/* The object fits the picture's shorter side at any distance that is drawn. */
static cairn_pose draw_view(const cairn_pose_sample *view, cairn_random *random) {
    view->K[0] = view->K[4] = 1.25F * fminf((float)view->height, (float)view->width);
    view->K[2] = (float)view->width / 2;
    view->K[5] = (float)view->height / 2;
    view->K[8] = 1;
    cairn_vec3 axis = draw_direction(random);
    cairn_pose pose = {.rotation = cairn_rotation_about(axis, cairn_random_uniform(random, 0, 2 * M_PI))};
    pose.translation.z = cairn_random_uniform(random, 0.3, 0.4);
    pose.translation.x = cairn_random_uniform(random, -0.04, 0.04);
    pose.translation.y = cairn_random_uniform(random, -0.04, 0.04);
    return pose;
}

static void paint_background(const cairn_scenes *scenes, const cairn_pose_sample *view, cairn_random *random,
                             cairn_arena *arena) {
    cairn_cutout *shapes = CAIRN_NEW(arena, cairn_cutout, 1 + scenes->surfaces);
    for (int i = 0; i <= scenes->surfaces; i++) {
        shapes[i] = i ? cairn_draw_outline(scenes->crop.at, random) : cairn_backdrop(scenes->crop.at);
        cairn_draw_texture(&shapes[i], &style, random);
    }
    uint8_t *rgb = view->image;
    for (int y = 0; y < view->height; y++)
        for (int x = 0; x < view->width; x++, rgb += 3) {
            const cairn_cutout *shape = &shapes[scenes->surfaces];
            while (shape > shapes && !cairn_cutout_covers(shape, x - shape->x, y - shape->y))
                shape--;
            cairn_cutout_paint(shape, x, y, rgb);
        }
}

static void paint_object(const cairn_pose_sample *view, cairn_pose pose, cairn_arena *arena) {
    const float *rendered = cairn_pose_render(view, &view->mesh, pose, arena);
    float *box = memcpy(view->box, (float[]){(float)view->width, (float)view->height, 0, 0}, sizeof(float[4]));
    uint8_t *rgb = view->image;
    for (int y = 0; y < view->height; y++)
        for (int x = 0; x < view->width; x++, rgb += 3, rendered += CAIRN_RENDERED_FLOATS) {
            if (!rendered[3])
                continue;
            for (int c = 0; c < 3; c++)
                rgb[c] = (uint8_t)lrintf(255 * rendered[c]);
            box[0] = fminf(box[0], (float)x);
            box[1] = fminf(box[1], (float)y);
            box[2] = fmaxf(box[2], (float)x);
            box[3] = fmaxf(box[3], (float)y);
        }
}

static cairn_fields train_shapes(const void *config) {
    const int *size = ((const synthetic_config *)config)->scenes.crop.at;
    return cairn_pose_shapes((cairn_pose_layout){size[0], size[1], .points = VERTICES, .vertices = VERTICES,
                                                 .faces = FACES, .symmetries = 1, .box = true});
}

static bool make_scene(const void *options, cairn_random random, cairn_arena *arena, cairn_fields *sample,
                       cairn_error *error) {
    const synthetic_config *config = options;
    *sample = train_shapes(config);
    if (!cairn_fields_allocate(sample, arena, error))
        return false;
    cairn_pose_sample view = cairn_pose_view(sample, NULL);
    shape_object((int)cairn_random_below(&random, config->objects), &view.mesh);
    for (int64_t v = 0; v < VERTICES; v++)
        memcpy(view.points + 3 * v, view.mesh.vertices[v].position, sizeof(float[3]));
    view.symmetries[0] = view.symmetries[5] = view.symmetries[10] = view.symmetries[15] = 1;
    cairn_pose pose = draw_view(&view, &random);
    cairn_pose_store_whole(pose, view.truth);
    paint_background(&config->scenes, &view, &random, arena);
    paint_object(&view, pose, arena);
    return true;
}

static cairn_source *open_synthetic(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    (void)error;
    return cairn_synthetic_open(request, make_scene, "bop", arena);
}

static const cairn_option options[] = {
    CAIRN_SCENE_OPTIONS(96, 128),
    CAIRN_INT(synthetic_config, objects, 4, 1, 1e6, "different objects, of which a scene shows one"),
    {0},
};

const cairn_dataset cairn_dataset_synthetic_pose = {
    .component = {.name = "synthetic_pose",
                  .summary = "Coloured objects with their meshes and exact poses, rendered on the fly",
                  .options = options,
                  .config_size = sizeof(synthetic_config)},
    .task = &cairn_task_pose,
    .open = open_synthetic,
    .open_inputs = cairn_pose_open_photos,
    .train_shapes = train_shapes,
};
