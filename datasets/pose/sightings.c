#include "datasets/pose/sightings.h"

#include "formats/image.h"

typedef struct {
    cairn_source source;
    const cairn_sighting *seen;
    const cairn_catalogue *catalogue;
    cairn_pose_layout layout;
} sightings_source;

static const char *sample_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    const cairn_sighting *seen = ((const sightings_source *)source)->seen;
    int earlier = 0;
    while (earlier < index && seen[index - earlier - 1].image == seen[index].image)
        earlier++;
    return earlier ? cairn_arena_printf(arena, "%s+%d", seen[index].image_name, earlier) : seen[index].image_name;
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
    if (!cairn_image_read(seen->image->photo, arena, &photo, error) ||
        !cairn_object_sample(object, self->layout, &photo, seen->image->K, arena, sample, error))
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
    return !view.depth || add_depth(seen->image, &view, arena, error);
}

cairn_source *cairn_sightings_open(cairn_sightings sightings, const cairn_catalogue *catalogue, bool depth,
                                   cairn_arena *arena) {
    sightings_source *self = CAIRN_NEW(arena, sightings_source, 1);
    *self = (sightings_source){{.count = sightings.list.count, .name = sample_name, .read = read_sample},
                               sightings.list.at,
                               catalogue,
                               catalogue->layout};
    self->layout.guess = sightings.posed;
    self->layout.box = !sightings.posed;
    self->layout.ids = true;
    self->layout.depth = depth;
    self->layout.symmetries = self->seen->truth ? catalogue->layout.symmetries : 0;
    for (int i = 0; i < sightings.list.count; i++)
        CAIRN_PUSH(arena, &self->source.files, self->seen[i].image->photo);
    return &self->source;
}
