#include "datasets/pose/sightings.h"

#include "formats/image.h"

typedef struct {
    cairn_source source;
    const cairn_sighting *seen;
    const cairn_catalogue *catalogue;
    cairn_pose_layout layout;
} sightings_source;

static bool read_photo(cairn_photo photo, cairn_arena *arena, cairn_array *image, cairn_error *error) {
    if (!photo.scenes)
        return cairn_image_read(photo.image->photo, arena, image, error);
    cairn_fields scene = {0};
    if (!photo.scenes->read(photo.scenes, photo.image->id, (cairn_random){0}, arena, &scene, error))
        return false;
    *image = *cairn_fields_find(&scene, "image");
    return true;
}

static void add_file(cairn_photo photo, cairn_arena *arena, cairn_names *files) {
    if (!photo.scenes)
        CAIRN_PUSH(arena, files, photo.image->photo);
}

static cairn_names files_of(cairn_photo photo, cairn_arena *arena) {
    cairn_names files = {0};
    add_file(photo, arena, &files);
    return files;
}

static cairn_names sample_files(const cairn_source *source, int64_t index, cairn_arena *arena) {
    return files_of(((const sightings_source *)source)->seen[index].photo, arena);
}

static const char *sample_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    const cairn_sighting *seen = ((const sightings_source *)source)->seen;
    int earlier = 0;
    while (earlier < index && seen[index - earlier - 1].photo.image == seen[index].photo.image)
        earlier++;
    return earlier ? cairn_arena_printf(arena, "%s+%d", seen[index].photo.name, earlier) : seen[index].photo.name;
}

static bool add_depth(const cairn_bop_image *image, const cairn_pose_sample *view, cairn_arena *arena,
                      cairn_error *error) {
    cairn_array depth;
    if (!cairn_bop_read_depth(image, arena, &depth, error))
        return false;
    if (!cairn_shape_equal(depth.shape, CAIRN_SHAPE(view->height, view->width)))
        return cairn_fail(error, "%s is %s, but its photo is %dx%d", cairn_bop_depth_path(image, arena),
                          cairn_shape_text(depth.shape).text, view->height, view->width);
    memcpy(view->depth, depth.data, cairn_array_bytes(&depth));
    return true;
}

static bool read_sample(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                        cairn_fields *sample, cairn_error *error) {
    (void)random;
    const sightings_source *self = (const sightings_source *)source;
    const cairn_sighting *seen = &self->seen[index];
    const cairn_known_object *object = cairn_catalogue_find(self->catalogue, seen->ids[CAIRN_OBJECT_ID]);
    cairn_array photo;
    if (!read_photo(seen->photo, arena, &photo, error) ||
        !cairn_object_sample(object, self->layout, &photo, seen->photo.image->K, arena, sample, error))
        return false;
    cairn_pose_sample view = cairn_pose_view(sample, NULL);
    memcpy(view.ids, seen->ids, sizeof seen->ids);
    *view.score = (float)seen->score;
    for (int i = 0; view.box && i < 4; i++)
        view.box[i] = (float)seen->box[i];
    if (view.guess)
        cairn_pose_store_whole(seen->pose, view.guess);
    if (view.truth)
        cairn_pose_store_whole(seen->truth->pose, view.truth);
    return !view.depth || add_depth(seen->photo.image, &view, arena, error);
}

cairn_source *cairn_sightings_open(cairn_sightings sightings, const cairn_catalogue *catalogue, bool depth,
                                   cairn_arena *arena) {
    sightings_source *self = CAIRN_NEW(arena, sightings_source, 1);
    *self = (sightings_source){
        {.count = sightings.list.count, .name = sample_name, .read = read_sample, .input_files = sample_files},
        sightings.list.at,
        catalogue,
        catalogue->layout};
    self->layout.guess = sightings.posed;
    self->layout.box = !sightings.posed || sightings.keeps_boxes;
    self->layout.ids = true;
    self->layout.depth = depth;
    self->layout.symmetries = sightings.list.count && self->seen->truth ? catalogue->layout.symmetries : 0;
    for (int i = 0; i < sightings.list.count; i++)
        add_file(self->seen[i].photo, arena, &self->source.files);
    return &self->source;
}

/* Photos alone */

typedef struct {
    cairn_source source;
    const cairn_photo *photos;
} photos_source;

static const char *photo_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    (void)arena;
    return ((const photos_source *)source)->photos[index].name;
}

static cairn_names photo_files(const cairn_source *source, int64_t index, cairn_arena *arena) {
    return files_of(((const photos_source *)source)->photos[index], arena);
}

static bool read_alone(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                       cairn_fields *sample, cairn_error *error) {
    (void)random;
    cairn_photo photo = ((const photos_source *)source)->photos[index];
    int32_t ids[CAIRN_POSE_IDS] = {[CAIRN_SCENE_ID] = photo.image->scene, [CAIRN_IMAGE_ID] = photo.image->id};
    *sample = (cairn_fields){
        2, {[1] = {"ids", CAIRN_I32, CAIRN_SHAPE(CAIRN_POSE_IDS), cairn_arena_copy(arena, ids, sizeof ids)}}};
    bool ok = read_photo(photo, arena, &sample->at[0], error);
    sample->at[0].name = "image";
    return ok;
}

cairn_source *cairn_photos_open(cairn_photos photos, cairn_arena *arena) {
    photos_source *self = CAIRN_NEW(arena, photos_source, 1);
    *self = (photos_source){
        {.count = photos.count, .notice = "", .name = photo_name, .read = read_alone, .input_files = photo_files},
        photos.at};
    for (int i = 0; i < photos.count; i++)
        add_file(photos.at[i], arena, &self->source.files);
    return &self->source;
}
