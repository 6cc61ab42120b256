/* One of a few lumpy objects, rendered in any attitude before dim shapes. Each object's colours follow its own axes, so
 * its look tells how it is turned. It is near the camera, where a wrong distance shows as a clearly wrong size. */
#include "datasets/pose/chain.h"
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

static const cairn_pose_layout object_layout = {
    .points = CAIRN_OBJECT_VERTICES, .vertices = CAIRN_OBJECT_VERTICES, .faces = CAIRN_OBJECT_FACES, .symmetries = 1};

static cairn_fields train_shapes(const void *config) {
    const int *size = ((const synthetic_config *)config)->scenes.crop.at;
    cairn_pose_layout layout = object_layout;
    layout.height = size[0];
    layout.width = size[1];
    layout.box = layout.ids = true;
    return cairn_pose_shapes(layout);
}

static bool make_scene(const void *options, cairn_random random, cairn_arena *arena, cairn_fields *sample,
                       cairn_error *error) {
    const synthetic_config *config = options;
    *sample = train_shapes(config);
    if (!cairn_fields_allocate(sample, arena, error))
        return false;
    cairn_pose_sample view = cairn_pose_view(sample, NULL);
    view.ids[CAIRN_OBJECT_ID] = 1 + (int)cairn_random_below(&random, config->objects);
    *view.score = 1;
    cairn_shape_object(view.ids[CAIRN_OBJECT_ID], &view.mesh);
    for (int64_t v = 0; v < CAIRN_OBJECT_VERTICES; v++)
        memcpy(view.points + 3 * v, view.mesh.vertices[v].position, sizeof(float[3]));
    view.symmetries[0] = view.symmetries[5] = view.symmetries[10] = view.symmetries[15] = 1;
    cairn_pose pose = draw_view(&view, &random);
    cairn_pose_store_whole(pose, view.truth);
    cairn_paint_background(&config->scenes, &view, &random, arena);
    paint_object(&view, pose, arena);
    return true;
}

static cairn_catalogue *make_catalogue(int count, cairn_arena *arena) {
    cairn_catalogue *catalogue = CAIRN_NEW(arena, cairn_catalogue, 1);
    catalogue->layout = object_layout;
    for (int id = 1; id <= count; id++) {
        cairn_known_object object = {.id = id, .mesh = cairn_new_object(id, arena)};
        CAIRN_PUSH(arena, &object.symmetries, (cairn_pose){.rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}});
        CAIRN_PUSH(arena, &catalogue->objects, object);
    }
    return catalogue;
}

/* Keeps all of a scene but its pixels. */
static cairn_sighting sighting_in(const cairn_source *scenes, int index, cairn_pose_sample view, cairn_arena *arena) {
    cairn_bop_image *image = CAIRN_NEW(arena, cairn_bop_image, 1);
    *image = (cairn_bop_image){.id = index, .K = cairn_mat3_load(view.K, 3)};
    cairn_bop_instance *truth = CAIRN_NEW(arena, cairn_bop_instance, 1);
    truth->pose = cairn_pose_load(view.truth);
    return (cairn_sighting){{0, index, view.ids[CAIRN_OBJECT_ID]},
                            1,
                            {view.box[0], view.box[1], view.box[2], view.box[3]},
                            .photo = {image, scenes->name(scenes, index, arena), scenes},
                            .truth = truth};
}

static cairn_source *open_chained(const cairn_dataset_request *request, const cairn_source *scenes, cairn_arena *arena,
                                  cairn_error *error) {
    cairn_pose_search search = {.catalogue =
                                    make_catalogue(((const synthetic_config *)request->config)->objects, arena),
                                .meshes = "synthetic_pose",
                                .notice = scenes->notice};
    bool ok = cairn_chain_suits_dataset(request->chain, error);
    for (int i = 0; ok && i < scenes->count; i++) {
        cairn_arena scratch = {0};
        cairn_fields scene = {0};
        ok = scenes->read(scenes, i, (cairn_random){0}, &scratch, &scene, error);
        if (ok) {
            cairn_sighting seen = sighting_in(scenes, i, cairn_pose_view(&scene, NULL), arena);
            CAIRN_PUSH(arena, &search.photos, seen.photo);
            if (!cairn_chain_detects(request->chain))
                CAIRN_PUSH(arena, &search.sightings.list, seen);
        }
        cairn_arena_free(&scratch);
    }
    return ok ? cairn_chain_open(request->chain, search, arena, error) : NULL;
}

static cairn_source *open_synthetic(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    cairn_source *scenes = cairn_synthetic_open(request, make_scene, "bop", arena);
    return request->chain ? open_chained(request, scenes, arena, error) : scenes;
}

static const cairn_option options[] = {
    CAIRN_SCENE_OPTIONS(96, 128),
    CAIRN_INT(synthetic_config, objects, 4, 1, 1000, "different objects, of which a scene shows one"),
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
