/* One of a few lumpy objects, rendered in any attitude before dim shapes. Each object's colours follow its own axes, so
 * its look tells how it is turned. It is near the camera, where a wrong distance shows as a clearly wrong size. */
#include "datasets/pose/sightings.h"
#include "datasets/pose/synthetic_objects.h"

#include "kernels/render.h"
#include "tasks/pose/pose.h"

#include <math.h>

typedef struct {
    cairn_scenes scenes;
    int objects;
} synthetic_config;

/* The object fits the picture's shorter side at any distance that is drawn. */
static cairn_pose draw_view(const cairn_pose_sample *view, cairn_random *random) {
    cairn_synthetic_camera(view);
    cairn_pose pose = {.rotation = cairn_draw_attitude(random)};
    pose.translation.z = cairn_random_uniform(random, 0.3, 0.4);
    pose.translation.x = cairn_random_uniform(random, -0.04, 0.04);
    pose.translation.y = cairn_random_uniform(random, -0.04, 0.04);
    return pose;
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
    return cairn_pose_shapes((cairn_pose_layout){size[0], size[1], .points = CAIRN_OBJECT_VERTICES,
                                                 .vertices = CAIRN_OBJECT_VERTICES, .faces = CAIRN_OBJECT_FACES,
                                                 .symmetries = 1, .box = true});
}

static bool make_scene(const void *options, cairn_random random, cairn_arena *arena, cairn_fields *sample,
                       cairn_error *error) {
    const synthetic_config *config = options;
    *sample = train_shapes(config);
    if (!cairn_fields_allocate(sample, arena, error))
        return false;
    cairn_pose_sample view = cairn_pose_view(sample, NULL);
    cairn_shape_object(1 + (int)cairn_random_below(&random, config->objects), &view.mesh);
    for (int64_t v = 0; v < CAIRN_OBJECT_VERTICES; v++)
        memcpy(view.points + 3 * v, view.mesh.vertices[v].position, sizeof(float[3]));
    view.symmetries[0] = view.symmetries[5] = view.symmetries[10] = view.symmetries[15] = 1;
    cairn_pose pose = draw_view(&view, &random);
    cairn_pose_store_whole(pose, view.truth);
    cairn_paint_background(&config->scenes, &view, &random, arena);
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
