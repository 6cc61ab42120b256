/* The dataset `bop` for a detector. It learns the visible boxes and masks. As in BOP's benchmark, it is scored on the
 * visible masks but on the boxes of the whole objects, as far as they lie in the image. */
#include "datasets/bop/dataset.h"

#include "datasets/detection/instances.h"
#include "formats/image.h"
#include "formats/polygon.h"

#include <math.h>

static const double least_learnt_area = 50, least_scored_share = 0.1;

typedef struct {
    cairn_source source;
    const cairn_bop_config *config;
    cairn_split split;
    cairn_bop_images images;
    cairn_classes objects; /* by id */
    const int *labels;     /* of each of those */
    cairn_names backgrounds;
    cairn_detection_benchmark benchmark;
} detection_source;

static bool is_learnt(const cairn_bop_instance *instance) {
    const double *box = instance->box;
    return instance->visible && (box[2] - box[0]) * (box[3] - box[1]) > least_learnt_area;
}

static void store_box(const double *from, float *box) {
    for (int i = 0; i < 4; i++)
        box[i] = (float)from[i];
}

static bool read_mask(const char *path, int height, int width, uint8_t *mask, cairn_error *error) {
    cairn_arena scratch = {0};
    cairn_array image;
    bool ok = cairn_bop_read_mask(path, CAIRN_SHAPE(height, width, 3), &scratch, &image, error);
    for (int64_t i = 0; ok && i < (int64_t)height * width; i++)
        mask[i] = ((const uint8_t *)image.data)[3 * i] != 0;
    cairn_arena_free(&scratch);
    return ok;
}

static bool paint_mask(const void *image, int number, int height, int width, uint8_t *mask, cairn_error *error) {
    cairn_arena scratch = {0};
    bool ok = read_mask(cairn_bop_mask_path(image, number, &scratch), height, width, mask, error);
    cairn_arena_free(&scratch);
    return ok;
}

static bool paint_box(const void *image, int number, int height, int width, uint8_t *mask, cairn_error *error) {
    (void)error;
    float box[4];
    store_box(((const cairn_bop_image *)image)->instances.at[number].box, box);
    cairn_paint_box(box, height, width, mask);
    return true;
}

static cairn_annotations annotations_of(const detection_source *self, const cairn_bop_image *image, int height,
                                        int width, cairn_arena *arena) {
    cairn_annotations all = {height, width, .paint = self->benchmark.boxes_only ? paint_box : paint_mask,
                             .context = image};
    for (int i = 0; i < image->instances.count; i++) {
        const cairn_bop_instance *seen = &image->instances.at[i];
        cairn_instance instance = {
            .scored = {.label = (float)self->labels[cairn_place_of_id(self->objects, seen->object)],
                       .area = -1,
                       .standing = seen->visible_share < least_scored_share ? CAIRN_IGNORED : CAIRN_COUNTED},
            .learnt = is_learnt(seen),
            .number = i};
        store_box(seen->box, instance.box);
        for (int k = 0; k < 4; k++)
            instance.scored.box[k] = (float)fmin(fmax(seen->whole_box[k], 0), k % 2 ? height : width);
        if (seen->visible && instance.scored.label)
            CAIRN_PUSH(arena, &all.instances, instance);
    }
    return all;
}

/* The benchmark takes its boxes from the masks of the whole objects. Without those, bbox_obj stands in. */
static bool tighten_boxes(const cairn_bop_image *image, cairn_annotations *all, cairn_error *error) {
    cairn_arena scratch = {0};
    uint8_t *mask = cairn_arena_buffer(&scratch, (size_t)all->height * (size_t)all->width, error);
    bool ok = mask != NULL;
    for (int i = 0; ok && i < all->instances.count; i++) {
        const char *path = cairn_bop_whole_mask_path(image, all->instances.at[i].number, &scratch);
        if (!cairn_is_file(path))
            continue;
        ok = read_mask(path, all->height, all->width, mask, error);
        cairn_box_of_extent(cairn_patch_of(mask, all->height, all->width).region, all->instances.at[i].scored.box);
    }
    cairn_arena_free(&scratch);
    return ok;
}

static bool read_whole(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                       cairn_fields *sample, cairn_error *error) {
    (void)random;
    const detection_source *self = (const detection_source *)source;
    const cairn_bop_image *image = &self->images.at[index];
    cairn_array photo;
    if (!cairn_image_read(image->photo, arena, &photo, error))
        return false;
    cairn_annotations all = annotations_of(self, image, (int)photo.shape.dim[0], (int)photo.shape.dim[1], arena);
    return tighten_boxes(image, &all, error) &&
           cairn_whole_sample(&photo, self->split == CAIRN_SPLIT_VAL ? &all : NULL,
                              (cairn_image_ids){image->scene, 0, image->id}, arena, sample, error);
}

static bool read_augmented(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                           cairn_fields *sample, cairn_error *error) {
    const detection_source *self = (const detection_source *)source;
    const cairn_bop_image *image = &self->images.at[index];
    const int *crop = self->config->crop.at;
    cairn_array photo;
    cairn_mat3 map;
    if (!cairn_image_read(image->photo, arena, &photo, error))
        return false;
    cairn_annotations all = annotations_of(self, image, (int)photo.shape.dim[0], (int)photo.shape.dim[1], arena);
    *sample = cairn_detection_shapes(crop[0], crop[1], self->config->max_instances, false, false);
    if (!cairn_bop_augment(self->config, self->backgrounds, image, &random, arena, &photo, &map, error) ||
        !cairn_fields_allocate(sample, arena, error))
        return false;
    cairn_detection_sample view = cairn_detection_view(sample);
    memcpy(view.image, photo.data, cairn_array_bytes(&photo));
    cairn_placement placement;
    for (int axis = 0; axis < 2; axis++) {
        placement.scale[axis] = map.at[axis][axis];
        placement.offset[axis] = map.at[axis][2] + (1 - map.at[axis][axis]) / 2;
    }
    return cairn_place_instances(&all, placement, &random, &view, error);
}

static const char *sample_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    return cairn_bop_image_name(&((const detection_source *)source)->images.at[index], arena);
}

static int count_learnt(const cairn_bop_image *image) {
    int count = 0;
    for (int i = 0; i < image->instances.count; i++)
        count += is_learnt(&image->instances.at[i]);
    return count;
}

/* Training takes the images that show something. The rest take those that the benchmark lists. */
static bool mark_wanted(const cairn_bop_set *set, bool *wanted, cairn_error *error) {
    if (set->request->split != CAIRN_SPLIT_TRAIN)
        return cairn_bop_mark_listed(set, wanted, error);
    for (int i = 0; i < set->images.count; i++)
        wanted[i] = count_learnt(&set->images.at[i]) > 0;
    return true;
}

static bool choose_images(detection_source *self, const cairn_bop_set *set, cairn_error *error) {
    bool *wanted = CAIRN_NEW(set->arena, bool, set->images.count);
    if (!mark_wanted(set, wanted, error))
        return false;
    int count = 0, most = self->split == CAIRN_SPLIT_TRAIN ? 0 : set->config->val_images;
    for (int i = 0; i < set->images.count; i++)
        count += wanted[i];
    for (int i = 0, place = 0; i < set->images.count; i++)
        if (wanted[i] && (!most || cairn_spread_keeps(place++, most, count))) {
            CAIRN_PUSH(set->arena, &self->images, set->images.at[i]);
            CAIRN_PUSH(set->arena, &self->source.files, set->images.at[i].photo);
        }
    self->source.count = self->images.count;
    return count || cairn_refuse(error, "no image of %s/%s shows an object", set->config->root, set->split);
}

static bool write_notice(detection_source *self, const cairn_bop_set *set, cairn_error *error) {
    cairn_arena *arena = set->arena;
    int64_t *instances = CAIRN_NEW(arena, int64_t, self->objects.count);
    int crowded = 0;
    for (const cairn_bop_image *image = self->images.at; image < self->images.at + self->images.count; image++) {
        crowded += self->split == CAIRN_SPLIT_TRAIN && count_learnt(image) > self->config->max_instances;
        for (int i = 0; i < image->instances.count; i++)
            instances[cairn_place_of_id(self->objects, image->instances.at[i].object)]++;
    }
    const char *left_out = cairn_left_out_text(self->objects, self->labels, instances, arena, error);
    if (!left_out)
        return false;
    bool same = self->split == CAIRN_SPLIT_TRAIN && !set->request->not_validated &&
                !strcmp(set->split, self->config->val_split);
    self->source.notice = cairn_arena_printf(
        arena, "bop: %s in %s/%s%s%s%s%s", cairn_images_text(self->images.count, self->objects.count, arena),
        self->config->root, set->split, same ? "; the run validates on its training images" : "", left_out,
        cairn_crowded_text(set->request, crowded, arena),
        self->benchmark.boxes_only && self->split != CAIRN_SPLIT_PREDICT
            ? "\nwarning: its scenes have no mask_visib/, so filled boxes stand for masks, and masks are not scored"
            : "");
    return true;
}

static bool has_masks(cairn_bop_images images, cairn_arena *arena) {
    for (int i = 0; i < images.count; i++)
        if ((!i || images.at[i].scene != images.at[i - 1].scene) &&
            cairn_is_folder(cairn_arena_printf(arena, "%s/mask_visib", images.at[i].folder)))
            return true;
    return false;
}

cairn_source *cairn_bop_open_detection(const cairn_bop_set *set, cairn_error *error) {
    cairn_arena *arena = set->arena;
    bool training = set->request->split == CAIRN_SPLIT_TRAIN;
    detection_source *self = CAIRN_NEW(arena, detection_source, 1);
    *self = (detection_source){
        {.name = sample_name,
         .read = training ? read_augmented : read_whole,
         .protocol = {.mask = "objects of which a tenth or more is visible: whole boxes, and visible masks",
                      .headline = "box_ap",
                      .benchmark = &self->benchmark}},
        set->config,
        set->request->split,
        .benchmark = {.boxes_only = !has_masks(set->images, arena)}};
    for (int i = 0; i < set->catalogue.objects.count; i++)
        CAIRN_PUSH(arena, &self->objects, cairn_numbered_class(set->catalogue.objects.at[i].id, arena));
    cairn_sort_by_id(self->objects);
    self->labels = cairn_label_classes(set->request, self->objects, arena, &self->source.classes);
    bool ok = choose_images(self, set, error) && write_notice(self, set, error) &&
              (!training || cairn_bop_find_backgrounds(set, self->images.at, &self->backgrounds, error));
    return ok ? &self->source : NULL;
}
