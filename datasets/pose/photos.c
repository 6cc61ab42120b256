/* The INPUT arguments of `run predict`: photographs from one camera, which im_id numbers from 0. */
#include "datasets/pose/chain.h"

#include "tasks/pairs.h"

#include <math.h>

static const double least_reach = 0.001, most_reach = 5; /* metres; the rasteriser sees from 0.01 to 10 */

static bool check_options(const cairn_pose_predict *options, cairn_error *error) {
    const cairn_floats *k = &options->intrinsics;
    if (k->count != 4 || k->at[0] <= 0 || k->at[1] <= 0)
        return cairn_refuse(
            error, "a photo needs its camera\n  add 'intrinsics=[FX,FY,CX,CY]', in pixels, with FX and FY above 0");
    if (!options->meshes)
        return cairn_refuse(error, "a photo needs the meshes of its objects\n"
                                   "  add meshes=FOLDER, which holds obj_000001.ply and so on");
    if (!cairn_is_folder(options->meshes))
        return cairn_refuse(error, "meshes=%s is no folder\n  name the one that holds obj_000001.ply and so on",
                            options->meshes);
    return options->objects || options->detector ||
           cairn_refuse(error, "a photo needs a list of its objects\n"
                               "  add detector=RUN, or objects=FILE.csv with the columns obj_id,x1,y1,x2,y2");
}

static bool list_photos(cairn_names paths, const double *k, cairn_arena *arena, cairn_bop_images *photos,
                        cairn_error *error) {
    for (int i = 0; i < paths.count; i++) {
        cairn_names files = {.at = &paths.at[i], .count = 1};
        if (cairn_is_folder(paths.at[i])) {
            files = (cairn_names){0};
            if (!cairn_list_images(paths.at[i], arena, &files, error))
                return false;
        }
        for (int f = 0; f < files.count; f++)
            CAIRN_PUSH(arena, photos,
                       (cairn_bop_image){.id = photos->count,
                                         .photo = files.at[f],
                                         .K = {{{k[0], 0, k[2]}, {0, k[1], k[3]}, {0, 0, 1}}}});
    }
    return true;
}

/* If two have one name, every name gets its number in front. */
static cairn_photos name_photos(cairn_bop_images images, cairn_arena *arena) {
    cairn_names stems = {0};
    for (int i = 0; i < images.count; i++)
        CAIRN_PUSH(arena, &stems, cairn_path_stem(arena, images.at[i].photo));
    bool distinct = cairn_sorted_set(stems).count == images.count;
    cairn_photos photos = {0};
    for (int i = 0; i < images.count; i++) {
        const char *stem = cairn_path_stem(arena, images.at[i].photo);
        CAIRN_PUSH(arena, &photos,
                   (cairn_photo){&images.at[i], .name = distinct ? stem : cairn_arena_printf(arena, "%d_%s", i, stem)});
    }
    return photos;
}

static void want_mesh(int id, cairn_arena *arena, cairn_catalogue *catalogue) {
    if (!cairn_catalogue_find(catalogue, id))
        CAIRN_PUSH(arena, &catalogue->objects, (cairn_known_object){.id = id});
}

static bool read_objects(const char *path, cairn_pose_search *search, cairn_catalogue *catalogue, cairn_arena *arena,
                         cairn_error *error) {
    int count = search->photos.count;
    cairn_sightings *sightings = &search->sightings;
    if (!cairn_sightings_read(path, arena, sightings, error))
        return false;
    if (count > 1 && !sightings->numbered)
        return cairn_fail(error, "there are %d photos, so %s needs the column im_id, which numbers them from 0", count,
                          path);
    for (int i = 0; i < sightings->list.count; i++) {
        cairn_sighting *seen = &sightings->list.at[i];
        int scene = seen->ids[CAIRN_SCENE_ID], id = seen->ids[CAIRN_IMAGE_ID];
        if (scene || id >= count)
            return cairn_fail(error,
                              "%s:%d: there is no image %d of scene %d\n  the photos are images 0 to %d of scene 0",
                              path, seen->line, id, scene, count - 1);
        seen->photo = search->photos.at[id];
        want_mesh(seen->ids[CAIRN_OBJECT_ID], arena, catalogue);
    }
    search->notice = cairn_arena_printf(arena, "%s, with %d %s from %s", search->notice, sightings->list.count,
                                        sightings->posed ? "poses" : "boxes", path);
    return true;
}

/* The chain tells of those that are missing. */
static bool want_classes(const cairn_chain *chain, const char *meshes, cairn_catalogue *catalogue, cairn_arena *arena,
                         cairn_error *error) {
    const int *objects = cairn_detected_objects(chain, arena, error);
    for (int i = 0; objects && i < chain->earlier[CAIRN_POSE_DETECTOR]->classes.count; i++)
        if (objects[i] != CAIRN_NO_OBJECT && cairn_is_file(cairn_bop_mesh_path(meshes, objects[i], arena)))
            want_mesh(objects[i], arena, catalogue);
    return objects != NULL;
}

/* A mesh in another unit would give poses that look plausible, a thousand times too near or too far. */
static bool check_sizes(const cairn_pose_predict *options, const cairn_catalogue *catalogue, cairn_arena *arena,
                        cairn_error *error) {
    for (int i = 0; i < catalogue->objects.count; i++) {
        const cairn_known_object *object = &catalogue->objects.at[i];
        float reach = 0;
        for (int v = 0; v < object->mesh.vertex_count; v++)
            for (int axis = 0; axis < 3; axis++)
                reach = fmaxf(reach, fabsf(object->mesh.vertices[v].position[axis]));
        if (reach < least_reach || reach > most_reach)
            return cairn_fail(error,
                              "with mesh_unit=%g, %s reaches %.3g m from its origin, but must reach %g to %g m\n"
                              "  set mesh_unit=1 for a mesh in metres, or 0.001 for one in millimetres",
                              options->mesh_unit, cairn_bop_mesh_path(options->meshes, object->id, arena), reach,
                              least_reach, most_reach);
    }
    return true;
}

static bool prepare(const cairn_chain *chain, const cairn_pose_predict *options, cairn_names paths, cairn_arena *arena,
                    cairn_pose_search *search, cairn_error *error) {
    cairn_bop_images images = {0};
    if (!cairn_check_inputs_exist(paths, error) || !check_options(options, error) ||
        !list_photos(paths, options->intrinsics.at, arena, &images, error))
        return false;
    cairn_catalogue *catalogue = CAIRN_NEW(arena, cairn_catalogue, 1);
    *search = (cairn_pose_search){name_photos(images, arena), .catalogue = catalogue, .meshes = options->meshes,
                                  .notice = cairn_arena_printf(arena, "photos: %d", images.count)};
    return (options->objects ? read_objects(options->objects, search, catalogue, arena, error)
                             : want_classes(chain, options->meshes, catalogue, arena, error)) &&
           cairn_catalogue_load(catalogue, options->meshes, options->mesh_unit, CAIRN_TEXTURE_SIDE, arena, error) &&
           check_sizes(options, catalogue, arena, error);
}

cairn_source *cairn_pose_open_photos(const cairn_dataset_request *request, const void *options, cairn_names paths,
                                     cairn_arena *arena, cairn_error *error) {
    const cairn_pose_predict *given = options;
    cairn_pose_search search;
    if (!prepare(request->chain, given, paths, arena, &search, error)) {
        error->status = CAIRN_REFUSED;
        return NULL;
    }
    cairn_source *source = cairn_chain_open(request->chain, search, arena, error);
    if (!source)
        return NULL;
    source->label = "photos";
    if (given->objects)
        CAIRN_PUSH(arena, &source->files, given->objects);
    return source;
}
