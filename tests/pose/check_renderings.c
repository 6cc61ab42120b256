/* Renders a BOP split that shows one object alone at its true poses, and compares that with its masks and depth.
 * usage: check_renderings ROOT SPLIT */
#include "datasets/pose/catalogue.h"
#include "formats/image.h"
#include "kernels/render.h"

#include <stdio.h>

static const double least_iou = 0.95, largest_mean_mm = 2;

static bool compare(const cairn_bop_image *image, const float *rendered, const cairn_array *mask,
                    const cairn_array *depth, cairn_error *error) {
    double both = 0, either = 0, sum = 0;
    for (int64_t i = 0; i < cairn_shape_count(depth->shape); i++) {
        float z = rendered[CAIRN_RENDERED_FLOATS * i + 3];
        bool inside = ((const uint8_t *)mask->data)[3 * i];
        both += inside && z > 0;
        either += inside || z > 0;
        sum += inside && z > 0 ? 1000 * fabsf(z - ((const float *)depth->data)[i]) : 0;
    }
    printf("image %d: IoU %.4f, depth off by %.2f mm\n", image->id, both / either, sum / both);
    return (both / either > least_iou && sum / both < largest_mean_mm) ||
           cairn_fail(error, "the rendering does not match %s", image->photo);
}

static bool check_image(const cairn_bop_image *image, const cairn_catalogue *catalogue, cairn_arena *arena,
                        cairn_error *error) {
    cairn_array mask, depth;
    if (!cairn_image_read(cairn_bop_mask_path(image, 0, arena), arena, &mask, error) ||
        !cairn_bop_read_depth(image, arena, &depth, error))
        return false;
    float K[9];
    cairn_mat3_store(image->K, K, 3);
    cairn_pose_sample camera = {(int)depth.shape.dim[0], (int)depth.shape.dim[1], .K = K};
    const cairn_mesh *mesh = &cairn_catalogue_find(catalogue, image->instances.at->object)->mesh;
    return compare(image, cairn_pose_render(&camera, mesh, image->instances.at->pose, arena), &mask, &depth, error);
}

static bool check(const char *root, const char *split, cairn_arena *arena, cairn_error *error) {
    const char *models = cairn_arena_printf(arena, "%s/models", root);
    cairn_catalogue catalogue = {0};
    cairn_bop_images images;
    bool ok = cairn_bop_read_objects(models, 1, arena, &catalogue.objects, error) &&
              cairn_catalogue_load(&catalogue, models, 0.001, 0, arena, error) &&
              cairn_bop_read_split(cairn_arena_printf(arena, "%s/%s", root, split), true, arena, &images, error);
    for (int i = 0; ok && i < images.count; i++)
        ok = check_image(&images.at[i], &catalogue, arena, error);
    return ok;
}

int main(int count, char **arguments) {
    cairn_arena arena = {0};
    cairn_error error = {0};
    bool ok = count == 3 ? check(arguments[1], arguments[2], &arena, &error)
                         : cairn_refuse(&error, "usage: check_renderings ROOT SPLIT");
    if (!ok)
        fprintf(stderr, "error: %s\n", error.message);
    cairn_arena_free(&arena);
    return !ok;
}
