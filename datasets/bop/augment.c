/* What is done to a training photo, for either task. */
#include "datasets/bop/dataset.h"

#include "datasets/augment/enhance.h"
#include "formats/decode.h"

#include <math.h>
#include <string.h>

static bool copy_instance(const char *mask_path, const cairn_array *photo, const cairn_array *into,
                          cairn_error *error) {
    cairn_arena scratch = {0};
    cairn_array mask;
    bool ok = cairn_bop_read_mask(mask_path, photo->shape, &scratch, &mask, error);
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
        !cairn_allocate_array(CAIRN_U8, photo->shape, arena, &mixed, error) ||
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
    if (!cairn_allocate_array(CAIRN_U8, CAIRN_SHAPE(rows, columns, 3), arena, &part, error))
        return false;
    for (int64_t y = 0; y < rows; y++)
        memcpy((uint8_t *)part.data + 3 * y * columns, (const uint8_t *)photo->data + 3 * ((top + y) * width + left),
               3 * (size_t)columns);
    return cairn_allocate_array(CAIRN_U8, CAIRN_SHAPE(size[0], size[1], 3), arena, photo, error) &&
           cairn_resize_image(&part, photo, error);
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

bool cairn_bop_find_backgrounds(const cairn_bop_set *set, const cairn_bop_image *first, cairn_names *backgrounds,
                                cairn_error *error) {
    if (!set->config->augment || !set->config->backgrounds)
        return true;
    const char *mask = cairn_bop_mask_path(first, 0, set->arena);
    return cairn_is_file(mask) ? cairn_list_images(set->config->backgrounds, set->arena, backgrounds, error)
                               : cairn_fail(error, "%s.backgrounds needs the objects' masks, but there is no %s",
                                            set->request->key, mask);
}
