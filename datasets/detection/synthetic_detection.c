/* The objects of synthetic_pose, several or none to a scene, through the same camera and at the same distances. */
#include "datasets/detection/instances.h"
#include "datasets/pose/synthetic_objects.h"

#include "kernels/render.h"
#include "tasks/detection/masks.h"

#include <math.h>
#include <string.h>

typedef struct {
    cairn_scenes scenes;
    int objects, max_instances;
} synthetic_config;

enum { MOST_INSTANCES = 64 };

static const double empty_share = 0.1, least_visible_share = 0.25;

typedef struct {
    cairn_pose_sample camera;
    float *depth;   /* of the nearest object so far; 0 where there is none */
    uint8_t *owner; /* its number in the scene, from 1 */
} canvas;

/* Its centre may be anywhere but near the picture's edge. */
static cairn_pose draw_pose(const cairn_pose_sample *camera, cairn_random *random) {
    cairn_pose pose = {.rotation = cairn_draw_attitude(random)};
    double z = pose.translation.z = cairn_random_uniform(random, 0.3, 0.4);
    pose.translation.x = cairn_random_uniform(random, -0.4, 0.4) * camera->width * z / camera->K[0];
    pose.translation.y = cairn_random_uniform(random, -0.35, 0.35) * camera->height * z / camera->K[4];
    return pose;
}

/* Gives the number of pixels that it would cover alone. */
static int64_t paint_object(const canvas *scene, int id, uint8_t number, cairn_pose pose) {
    cairn_arena scratch = {0};
    cairn_mesh mesh = cairn_new_object(id, &scratch);
    const float *rendered = cairn_pose_render(&scene->camera, &mesh, pose, &scratch);
    int64_t covered = 0;
    for (int64_t i = 0; i < (int64_t)scene->camera.height * scene->camera.width; i++) {
        const float *pixel = rendered + CAIRN_RENDERED_FLOATS * i;
        covered += pixel[3] > 0;
        if (!pixel[3] || (scene->depth[i] && scene->depth[i] <= pixel[3]))
            continue;
        scene->depth[i] = pixel[3];
        scene->owner[i] = number;
        for (int c = 0; c < 3; c++)
            scene->camera.image[3 * i + c] = (uint8_t)lrintf(255 * pixel[c]);
    }
    cairn_arena_free(&scratch);
    return covered;
}

/* An object that is all but hidden is no instance. */
static void add_instance(const canvas *scene, int id, uint8_t number, int64_t covered,
                         const cairn_detection_sample *view) {
    int row = *view->count;
    uint8_t *mask = cairn_mask_of(view, row);
    int64_t pixels = (int64_t)view->height * view->width;
    for (int64_t i = 0; i < pixels; i++)
        mask[i] = scene->owner[i] == number;
    cairn_patch visible = cairn_patch_of(mask, view->height, view->width);
    if ((double)visible.area <= least_visible_share * (double)covered) {
        memset(mask, 0, (size_t)pixels);
        return;
    }
    cairn_box_of_extent(visible.region, view->boxes[row]);
    view->labels[row] = id;
    ++*view->count;
}

static cairn_fields train_shapes(const void *options) {
    const synthetic_config *config = options;
    const int *size = config->scenes.crop.at;
    return cairn_detection_shapes(size[0], size[1], config->max_instances, false, false);
}

static bool make_scene(const void *options, cairn_random random, cairn_arena *arena, cairn_fields *sample,
                       cairn_error *error) {
    const synthetic_config *config = options;
    *sample = train_shapes(config);
    if (!cairn_fields_allocate(sample, arena, error))
        return false;
    cairn_detection_sample view = cairn_detection_view(sample);
    int64_t pixels = (int64_t)view.height * view.width, covered[MOST_INSTANCES];
    canvas scene = {{.height = view.height, .width = view.width, .image = view.image, .K = (float[9]){0}},
                    CAIRN_NEW(arena, float, pixels),
                    CAIRN_NEW(arena, uint8_t, pixels)};
    cairn_synthetic_camera(&scene.camera);
    cairn_paint_background(&config->scenes, &scene.camera, &random, arena);
    bool empty = cairn_random_uniform(&random, 0, 1) < empty_share;
    int count = empty ? 0 : 1 + (int)cairn_random_below(&random, config->max_instances), ids[MOST_INSTANCES];
    for (int i = 0; i < count; i++) {
        ids[i] = 1 + (int)cairn_random_below(&random, config->objects);
        covered[i] = paint_object(&scene, ids[i], (uint8_t)(i + 1), draw_pose(&scene.camera, &random));
    }
    for (int i = 0; i < count; i++)
        add_instance(&scene, ids[i], (uint8_t)(i + 1), covered[i], &view);
    return true;
}

/* An object's label is its id, so the classes that have labels already must be these objects. */
static cairn_source *open_synthetic(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    cairn_classes own = {0};
    for (int id = 1; id <= ((const synthetic_config *)request->config)->objects; id++)
        CAIRN_PUSH(arena, &own, cairn_numbered_class(id, arena));
    cairn_source *source = cairn_synthetic_open(request, make_scene, "coco", arena);
    const int *labels = cairn_label_classes(request, own, arena, &source->classes);
    for (int i = 0; i < own.count; i++)
        if (labels[i] != own.at[i].id) {
            cairn_error_set(error, CAIRN_REFUSED, "synthetic_detection has %s as label %d, unlike the model",
                            own.at[i].name, own.at[i].id);
            cairn_error_advise(error, "choose a dataset with the model's classes, such as %s",
                               request->classes.at[0].name);
            return NULL;
        }
    return source;
}

static const cairn_option options[] = {
    CAIRN_SCENE_OPTIONS(96, 128),
    CAIRN_INT(synthetic_config, objects, 4, 1, 1000, "different objects, which are the classes"),
    CAIRN_INT(synthetic_config, max_instances, 4, 1, MOST_INSTANCES, "most objects in a scene"),
    {0},
};

const cairn_dataset cairn_dataset_synthetic_detection = {
    .component = {.name = "synthetic_detection",
                  .summary = "The objects of synthetic_pose with their boxes and masks, rendered on the fly",
                  .options = options,
                  .config_size = sizeof(synthetic_config)},
    .task = &cairn_task_detection,
    .open = open_synthetic,
    .train_shapes = train_shapes,
};
