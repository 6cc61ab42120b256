/* The INPUT arguments of `run predict`: photographs from one camera, which im_id numbers from 0. */
#include "datasets/pose/sightings.h"

#include "tasks/pairs.h"

static bool check_options(const cairn_pose_predict *options, cairn_error *error) {
    const cairn_floats *k = &options->intrinsics;
    if (k->count != 4 || k->at[0] <= 0 || k->at[1] <= 0)
        return cairn_refuse(
            error, "a photo needs its camera\n  add 'intrinsics=[FX,FY,CX,CY]', in pixels, with FX and FY above 0");
    if (!options->meshes)
        return cairn_refuse(error, "a photo needs the meshes of its objects\n"
                                   "  add meshes=FOLDER, which holds obj_000001.ply and so on");
    return options->objects ||
           cairn_refuse(error, "a photo needs a list of its objects\n"
                               "  add objects=FILE.csv, with the columns obj_id,x1,y1,x2,y2, or an earlier poses.csv");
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

/* Among several photos, the number keeps the names apart. */
static bool place_in_photos(const char *path, cairn_sightings *sightings, cairn_bop_images photos, cairn_arena *arena,
                            cairn_error *error) {
    if (photos.count > 1 && !sightings->numbered)
        return cairn_fail(error, "there are %d photos, so %s needs the column im_id, which numbers them from 0",
                          photos.count, path);
    for (cairn_sighting *seen = sightings->list.at; seen < sightings->list.at + sightings->list.count; seen++) {
        int id = seen->ids[CAIRN_IMAGE_ID];
        seen->image = cairn_bop_find_image(photos, seen->ids[CAIRN_SCENE_ID], id);
        if (!seen->image)
            return cairn_fail(error,
                              "%s:%d: there is no image %d of scene %d\n  the photos are images 0 to %d of scene 0",
                              path, seen->line, id, seen->ids[CAIRN_SCENE_ID], photos.count - 1);
        const char *stem = cairn_path_stem(arena, seen->image->photo);
        seen->image_name = photos.count > 1 ? cairn_arena_printf(arena, "%d_%s", id, stem) : stem;
    }
    return true;
}

static bool load_objects(const cairn_pose_predict *options, const cairn_sightings *sightings, cairn_arena *arena,
                         cairn_catalogue *catalogue, cairn_error *error) {
    for (int i = 0; i < sightings->list.count; i++) {
        int id = sightings->list.at[i].ids[CAIRN_OBJECT_ID];
        if (!cairn_catalogue_find(catalogue, id))
            CAIRN_PUSH(arena, &catalogue->objects, (cairn_known_object){.id = id});
    }
    return cairn_catalogue_load(catalogue, options->meshes, options->mesh_unit, CAIRN_TEXTURE_SIDE, arena, error);
}

cairn_source *cairn_pose_open_photos(const cairn_dataset_request *request, const void *options, cairn_names paths,
                                     cairn_arena *arena, cairn_error *error) {
    (void)request;
    const cairn_pose_predict *given = options;
    cairn_catalogue *catalogue = CAIRN_NEW(arena, cairn_catalogue, 1);
    cairn_bop_images photos = {0};
    cairn_sightings sightings;
    if (!cairn_check_inputs_exist(paths, error) || !check_options(given, error) ||
        !list_photos(paths, given->intrinsics.at, arena, &photos, error) ||
        !cairn_sightings_read(given->objects, arena, &sightings, error) ||
        !place_in_photos(given->objects, &sightings, photos, arena, error) ||
        !load_objects(given, &sightings, arena, catalogue, error)) {
        error->status = CAIRN_REFUSED;
        return NULL;
    }
    cairn_source *source = cairn_sightings_open(sightings, catalogue, false, arena);
    source->label = "photos";
    source->notice = cairn_arena_printf(arena, "photos: %d, with %d %s from %s", photos.count, sightings.list.count,
                                        sightings.posed ? "poses" : "boxes", given->objects);
    CAIRN_PUSH(arena, &source->files, given->objects);
    return source;
}
