#include "datasets/bop/bop.h"

#include "datasets/bop/json.h"
#include "formats/image.h"

#include <stdlib.h>

typedef struct {
    const char *folder;
    int id;
    cairn_arena *arena;
    cairn_bop_images images;
} scene;

/* Each of a scene's files has an entry for each image. */
typedef bool entry_reader(scene *self, int id, const cJSON *entry, cairn_error *error);

static int by_number(const void *a, const void *b) {
    const cairn_bop_image *first = a, *second = b;
    return first->scene != second->scene ? first->scene - second->scene : first->id - second->id;
}

static void sort(cairn_bop_images images) {
    if (images.count)
        qsort(images.at, (size_t)images.count, sizeof *images.at, by_number);
}

const cairn_bop_image *cairn_bop_find_image(cairn_bop_images images, int scene_id, int id) {
    cairn_bop_image key = {.scene = scene_id, .id = id};
    return images.count ? bsearch(&key, images.at, (size_t)images.count, sizeof key, by_number) : NULL;
}

static const char *find_photo(const scene *self, int id, cairn_error *error) {
    static const char *const places[][2] = {{"rgb", "png"}, {"rgb", "jpg"}, {"gray", "png"}, {"gray", "jpg"}};
    for (int i = 0; i < CAIRN_COUNT(places); i++) {
        const char *path =
            cairn_arena_printf(self->arena, "%s/%s/%06d.%s", self->folder, places[i][0], id, places[i][1]);
        if (cairn_is_file(path))
            return path;
    }
    cairn_error_set(
        error, CAIRN_FAILED,
        "neither rgb/ nor gray/ has %06d.png or %06d.jpg\n  unpack all of the split; convert TIFF files to PNG", id,
        id);
    return NULL;
}

static bool read_camera(scene *self, int id, const cJSON *entry, cairn_error *error) {
    cairn_bop_image image = {.scene = self->id, .id = id, .folder = self->folder, .depth_scale = 1};
    double K[9];
    if (!cairn_json_numbers(entry, "cam_K", 9, K, error) ||
        (cJSON_HasObjectItem(entry, "depth_scale") &&
         !cairn_json_number(entry, "depth_scale", &image.depth_scale, error)))
        return false;
    if (K[0] <= 0 || K[4] <= 0)
        return cairn_fail(error, "cam_K must have positive focal lengths");
    memcpy(image.K.at, K, sizeof K);
    image.depth_scale /= 1000;
    image.photo = find_photo(self, id, error);
    CAIRN_PUSH(self->arena, &self->images, image);
    return image.photo != NULL;
}

static cairn_bop_image *image_of(const scene *self, int id, cairn_error *error) {
    const cairn_bop_image *image = cairn_bop_find_image(self->images, self->id, id);
    if (!image)
        cairn_error_set(error, CAIRN_FAILED, "scene_camera.json does not have it");
    return (cairn_bop_image *)image;
}

static bool read_poses(scene *self, int id, const cJSON *entry, cairn_error *error) {
    cairn_bop_image *image = image_of(self, id, error);
    if (!image)
        return false;
    for (const cJSON *item = entry->child; item; item = item->next) {
        cairn_bop_instance instance = {0};
        double R[9], t[3];
        if (!cairn_json_whole(item, "obj_id", &instance.object, error) ||
            !cairn_json_numbers(item, "cam_R_m2c", 9, R, error) || !cairn_json_numbers(item, "cam_t_m2c", 3, t, error))
            return false;
        memcpy(instance.pose.rotation.at, R, sizeof R);
        instance.pose.translation = (cairn_vec3){t[0] / 1000, t[1] / 1000, t[2] / 1000};
        CAIRN_PUSH(self->arena, &image->instances, instance);
    }
    return true;
}

/* Only a detector's scores need it, so a file may leave it out. */
static bool read_whole_box(const cJSON *item, cairn_bop_instance *instance, cairn_error *error) {
    double *box = instance->whole_box;
    if (!cairn_json_numbers(item, cJSON_HasObjectItem(item, "bbox_obj") ? "bbox_obj" : "bbox_visib", 4, box, error))
        return false;
    box[2] += box[0];
    box[3] += box[1];
    return true;
}

static bool read_visibility(scene *self, int id, const cJSON *entry, cairn_error *error) {
    cairn_bop_image *image = image_of(self, id, error);
    if (!image)
        return false;
    if (cJSON_GetArraySize(entry) != image->instances.count)
        return cairn_fail(error, "it has %d instances, but %d in scene_gt.json", cJSON_GetArraySize(entry),
                          image->instances.count);
    cairn_bop_instance *instance = image->instances.at;
    for (const cJSON *item = entry->child; item; item = item->next, instance++) {
        double *box = instance->box;
        if (!cairn_json_numbers(item, "bbox_visib", 4, box, error) ||
            !cairn_json_number(item, "visib_fract", &instance->visible_share, error))
            return false;
        instance->visible = instance->visible_share > 0 && box[0] >= 0 && box[1] >= 0 && box[2] >= 0 && box[3] >= 0;
        box[2] += box[0];
        box[3] += box[1];
        if (!read_whole_box(item, instance, error))
            return false;
    }
    return true;
}

static bool read_file(scene *self, const char *name, entry_reader *read, cairn_error *error) {
    const char *path = cairn_arena_printf(self->arena, "%s/%s", self->folder, name);
    cJSON *top = cairn_json_read(path, cJSON_Object, error);
    bool ok = top != NULL;
    for (const cJSON *entry = top ? top->child : NULL; ok && entry; entry = entry->next) {
        int id = cairn_number_in_name(entry->string);
        ok = id >= 0 ? read(self, id, entry, error) : cairn_fail(error, "this key is not a number");
        if (!ok)
            cairn_error_prefix(error, "%s, image %.40s: ", path, entry->string);
    }
    cJSON_Delete(top);
    return ok;
}

static bool read_scene(scene *self, bool truth, cairn_error *error) {
    if (!read_file(self, "scene_camera.json", read_camera, error))
        return false;
    sort(self->images);
    return !truth || (read_file(self, "scene_gt.json", read_poses, error) &&
                      read_file(self, "scene_gt_info.json", read_visibility, error));
}

bool cairn_bop_read_split(const char *folder, bool truth, cairn_arena *arena, cairn_bop_images *images,
                          cairn_error *error) {
    *images = (cairn_bop_images){0};
    cairn_names names;
    if (!cairn_list_folder(arena, folder, &names, error))
        return false;
    for (int i = 0; i < names.count; i++) {
        scene one = {
            cairn_arena_printf(arena, "%s/%s", folder, names.at[i]), cairn_number_in_name(names.at[i]), arena, {0}};
        if (one.id >= 0 && !read_scene(&one, truth, error))
            return false;
        for (int image = 0; image < one.images.count; image++)
            CAIRN_PUSH(arena, images, one.images.at[image]);
    }
    sort(*images);
    return images->count || cairn_fail(error, "%s has no scene with images, such as 000001/rgb/000000.png", folder);
}

const char *cairn_bop_image_name(const cairn_bop_image *image, cairn_arena *arena) {
    return cairn_arena_printf(arena, "%06d_%06d", image->scene, image->id);
}

const char *cairn_bop_depth_path(const cairn_bop_image *image, cairn_arena *arena) {
    return cairn_arena_printf(arena, "%s/depth/%06d.png", image->folder, image->id);
}

const char *cairn_bop_mask_path(const cairn_bop_image *image, int instance, cairn_arena *arena) {
    return cairn_arena_printf(arena, "%s/mask_visib/%06d_%06d.png", image->folder, image->id, instance);
}

const char *cairn_bop_whole_mask_path(const cairn_bop_image *image, int instance, cairn_arena *arena) {
    return cairn_arena_printf(arena, "%s/mask/%06d_%06d.png", image->folder, image->id, instance);
}

bool cairn_bop_read_mask(const char *path, cairn_shape photo, cairn_arena *arena, cairn_array *mask,
                         cairn_error *error) {
    return cairn_image_read(path, arena, mask, error) &&
           (cairn_shape_equal(mask->shape, photo) || cairn_fail(error, "%s does not have the size of its photo", path));
}

bool cairn_bop_read_depth(const cairn_bop_image *image, cairn_arena *arena, cairn_array *depth, cairn_error *error) {
    if (!cairn_png_read_grey16(cairn_bop_depth_path(image, arena), arena, depth, error))
        return false;
    float *values = depth->data;
    for (int64_t i = 0; i < cairn_shape_count(depth->shape); i++)
        values[i] = (float)(values[i] * image->depth_scale);
    return true;
}

bool cairn_bop_read_targets(const char *path, cairn_arena *arena, cairn_bop_targets *targets, cairn_error *error) {
    *targets = (cairn_bop_targets){0};
    cJSON *top = cairn_json_read(path, cJSON_Array, error);
    bool ok = top != NULL;
    for (const cJSON *row = top ? top->child : NULL; ok && row; row = row->next) {
        cairn_bop_target target = {0};
        ok = cairn_json_whole(row, "scene_id", &target.scene, error) &&
             cairn_json_whole(row, "im_id", &target.image, error) &&
             cairn_json_whole(row, "obj_id", &target.object, error) &&
             cairn_json_whole(row, "inst_count", &target.instances, error);
        CAIRN_PUSH(arena, targets, target);
        if (!ok)
            cairn_error_prefix(error, "%s, target %d: ", path, targets->count);
    }
    cJSON_Delete(top);
    return ok;
}
