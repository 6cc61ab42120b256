/* A training sample is an image, with one of its visible instances drawn at random. */
#include "datasets/pose/bop.h"

#include "datasets/augment/enhance.h"
#include "formats/image.h"
#include "tasks/pairs.h"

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

static bool allocate_image(int64_t height, int64_t width, cairn_arena *arena, cairn_array *image, cairn_error *error) {
    *image = (cairn_array){.dtype = CAIRN_U8, .shape = CAIRN_SHAPE(height, width, 3)};
    image->data = cairn_arena_buffer(arena, cairn_array_bytes(image), error);
    return image->data != NULL;
}

static bool copy_instance(const char *mask_path, const cairn_array *photo, const cairn_array *into,
                          cairn_error *error) {
    cairn_arena scratch = {0};
    cairn_array mask;
    bool ok = cairn_image_read(mask_path, &scratch, &mask, error) &&
              (cairn_shape_equal(mask.shape, photo->shape) ||
               cairn_fail(error, "%s does not have the size of its photo", mask_path));
    for (int64_t i = 0, count = cairn_shape_count(photo->shape); ok && i < count; i++)
        if (((const uint8_t *)mask.data)[i])
            ((uint8_t *)into->data)[i] = ((const uint8_t *)photo->data)[i];
    cairn_arena_free(&scratch);
    return ok;
}

static bool replace_background(const char *path, const cairn_bop_image *image, cairn_arena *arena, cairn_array *photo,
                               cairn_error *error) {
    cairn_array background, mixed;
    if (!cairn_image_read(path, arena, &background, error) ||
        !allocate_image(photo->shape.dim[0], photo->shape.dim[1], arena, &mixed, error) ||
        !cairn_resize_image(&background, &mixed, error))
        return false;
    for (int i = 0; i < image->instances.count; i++)
        if (!copy_instance(cairn_bop_mask_path(image, i, arena), photo, &mixed, error))
            return false;
    *photo = mixed;
    return true;
}

/* Crops the photo about its centre to the aspect of `size`, and resizes it. Gives the map from old pixels to new. */
static bool fit(const int size[2], cairn_arena *arena, cairn_array *photo, cairn_mat3 *map, cairn_error *error) {
    int64_t height = photo->shape.dim[0], width = photo->shape.dim[1];
    double zoom = fmax(size[0] / (double)height, size[1] / (double)width);
    int64_t rows = lrint(fmax(size[0] / zoom, 1)), columns = lrint(fmax(size[1] / zoom, 1));
    int64_t top = (height - rows) / 2, left = (width - columns) / 2;
    double across = size[1] / (double)columns, down = size[0] / (double)rows;
    *map = (cairn_mat3){
        {{across, 0, (0.5 - (double)left) * across - 0.5}, {0, down, (0.5 - (double)top) * down - 0.5}, {0, 0, 1}}};
    if (height == size[0] && width == size[1])
        return true;
    cairn_array part;
    if (!allocate_image(rows, columns, arena, &part, error))
        return false;
    for (int64_t y = 0; y < rows; y++)
        memcpy((uint8_t *)part.data + 3 * y * columns, (const uint8_t *)photo->data + 3 * ((top + y) * width + left),
               3 * (size_t)columns);
    return allocate_image(size[0], size[1], arena, photo, error) && cairn_resize_image(&part, photo, error);
}

bool cairn_bop_augment(const cairn_bop_config *config, cairn_names backgrounds, const cairn_bop_image *image,
                       cairn_random *random, cairn_arena *arena, cairn_array *photo, cairn_mat3 *map,
                       cairn_error *error) {
    if (backgrounds.count && cairn_random_uniform(random, 0, 1) < 0.3 &&
        !replace_background(backgrounds.at[cairn_random_below(random, backgrounds.count)], image, arena, photo, error))
        return false;
    if (!fit(config->crop.at, arena, photo, map, error))
        return false;
    if (config->augment)
        cairn_enhance_at_random(photo, random);
    return true;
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
    const cairn_bop_image *image = &((const training_source *)source)->images.at[index];
    return cairn_arena_printf(arena, "%06d_%06d", image->scene, image->id);
}

bool cairn_bop_find_backgrounds(const cairn_bop_set *set, const cairn_bop_image *first, cairn_names *backgrounds,
                                cairn_error *error) {
    if (!set->config->augment || !set->config->backgrounds)
        return true;
    const char *mask = cairn_bop_mask_path(first, 0, set->arena);
    return cairn_is_file(mask) ? cairn_list_images(set->config->backgrounds, set->arena, backgrounds, error)
                               : cairn_fail(error, "%s.backgrounds needs the objects' masks, but there is no %s",
                                            set->request->key, mask);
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
