/* A training sample is an image, with one of its visible instances drawn at random. */
#include "datasets/bop/dataset.h"

#include "formats/image.h"

#include <math.h>

typedef struct {
    cairn_source source;
    const cairn_bop_set *set;
    cairn_bop_images images; /* those that show something */
    cairn_names backgrounds;
} training_source;

static int count_visible(const cairn_bop_image *image) {
    int count = 0;
    for (int i = 0; i < image->instances.count; i++)
        count += image->instances.at[i].visible;
    return count;
}

static const cairn_bop_instance *draw_instance(const cairn_bop_image *image, cairn_random *random) {
    const cairn_bop_instance *instance = image->instances.at;
    for (int64_t skip = cairn_random_below(random, count_visible(image)); skip || !instance->visible; instance++)
        skip -= instance->visible;
    return instance;
}

static void store_box(const double *box, cairn_mat3 map, const cairn_pose_sample *view) {
    for (int i = 0; i < 4; i += 2) {
        cairn_point corner = cairn_mat3_map(map, (cairn_point){box[i], box[i + 1]});
        view->box[i] = (float)fmin(fmax(corner.x, 0), view->width);
        view->box[i + 1] = (float)fmin(fmax(corner.y, 0), view->height);
    }
}

static bool read_sample(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                        cairn_fields *sample, cairn_error *error) {
    const training_source *self = (const training_source *)source;
    const cairn_bop_image *image = &self->images.at[index];
    const cairn_bop_instance *instance = draw_instance(image, &random);
    cairn_array photo;
    cairn_mat3 map;
    if (!cairn_image_read(image->photo, arena, &photo, error) ||
        !cairn_bop_augment(self->set->config, self->backgrounds, image, &random, arena, &photo, &map, error))
        return false;

    const cairn_catalogue *catalogue = &self->set->catalogue;
    cairn_pose_layout layout = catalogue->layout;
    layout.box = true;
    if (!cairn_object_sample(cairn_catalogue_find(catalogue, instance->object), layout, &photo,
                             cairn_mat3_product(map, image->K), arena, sample, error))
        return false;
    cairn_pose_sample view = cairn_pose_view(sample, NULL);
    cairn_pose_store_whole(instance->pose, view.truth);
    store_box(instance->box, map, &view);
    return true;
}

static const char *sample_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    return cairn_bop_image_name(&((const training_source *)source)->images.at[index], arena);
}

static const char *notice_of(const training_source *self) {
    const cairn_bop_set *set = self->set;
    bool same = !set->request->not_validated && !strcmp(set->split, set->config->val_split);
    return cairn_arena_printf(set->arena, "bop: %d images of %d objects in %s/%s%s%s", self->images.count,
                              set->catalogue.objects.count, set->config->root, set->split,
                              set->config->augment && !self->backgrounds.count ? ", with their own backgrounds" : "",
                              same ? "; the run validates on its training images" : "");
}

cairn_source *cairn_bop_open_training(const cairn_bop_set *set, cairn_error *error) {
    training_source *self = CAIRN_NEW(set->arena, training_source, 1);
    *self = (training_source){{.name = sample_name, .read = read_sample}, .set = set};
    for (int i = 0; i < set->images.count; i++)
        if (count_visible(&set->images.at[i])) {
            CAIRN_PUSH(set->arena, &self->images, set->images.at[i]);
            CAIRN_PUSH(set->arena, &self->source.files, set->images.at[i].photo);
        }
    if (!self->images.count) {
        cairn_error_set(error, CAIRN_REFUSED, "no image of %s/%s shows an object", set->config->root, set->split);
        return NULL;
    }
    if (!cairn_bop_find_backgrounds(set, self->images.at, &self->backgrounds, error))
        return NULL;
    self->source.count = self->images.count;
    self->source.notice = notice_of(self);
    return &self->source;
}
