#include "datasets/detection/coco.h"

#include "datasets/augment/window.h"
#include "formats/decode.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* ImageNet's mean, which a model's normalisation turns into the zeros that it pads with itself. */
static const uint8_t padding[3] = {124, 116, 104};

typedef struct {
    const cairn_coco_file *file;
    const cairn_coco_image *image;
} painter;

static bool paint(const void *context, int number, int height, int width, uint8_t *mask, cairn_error *error) {
    const painter *self = context;
    return cairn_coco_paint(self->file, &self->image->annotations[number], height, width, mask, error);
}

static cairn_annotations annotations_of(const cairn_coco_source *self, const cairn_coco_image *image,
                                        const cairn_array *photo, cairn_arena *arena) {
    cairn_annotations all = {(int)photo->shape.dim[0], (int)photo->shape.dim[1], .paint = paint,
                             .context = cairn_arena_copy(arena, &(painter){&self->file, image}, sizeof(painter))};
    for (int i = 0; i < image->count; i++) {
        const cairn_coco_annotation *one = &image->annotations[i];
        cairn_instance instance = {.scored = {.label = (float)self->labels[one->category],
                                              .area = one->area,
                                              .standing = one->crowd ? CAIRN_CROWD : CAIRN_COUNTED},
                                   .learnt = !one->crowd,
                                   .number = i};
        cairn_coco_corners(one, instance.box);
        cairn_coco_corners(one, instance.scored.box);
        if (instance.scored.label)
            CAIRN_PUSH(arena, &all.instances, instance);
    }
    return all;
}

/* Without augmentation, the window is in the middle. */
static cairn_window_axis draw_axis(int64_t whole, double scale, int room, bool augment, cairn_random *random) {
    int64_t scaled = MAX(llrint((double)whole * scale), 1), size = MIN(scaled, room);
    int64_t start = augment ? cairn_random_below(random, scaled - size + 1) : (scaled - size) / 2;
    return (cairn_window_axis){(double)scaled / (double)whole, false, whole, scaled, start, size};
}

/* A photograph gets the scale that a model of the crop's size gives it in validation, whichever way up it is. */
static cairn_window draw_window(const cairn_coco_config *config, int height, int width, cairn_random *random) {
    const int *crop = config->crop.at;
    double scale = fmin(fmin(crop[0], crop[1]) / MIN(height, width), fmax(crop[0], crop[1]) / MAX(height, width));
    cairn_window window;
    window.x = draw_axis(width, scale, crop[1], config->augment, random);
    window.y = draw_axis(height, scale, crop[0], config->augment, random);
    window.x.flipped = config->augment && cairn_random_below(random, 2);
    return window;
}

static bool place_photo(const cairn_array *photo, const cairn_window *window, const cairn_detection_sample *view,
                        cairn_arena *arena, cairn_error *error) {
    cairn_array part;
    if (!cairn_allocate_array(CAIRN_U8, CAIRN_SHAPE(window->y.size, window->x.size, 3), arena, &part, error))
        return false;
    cairn_window_image(window, photo, &part);
    for (int64_t i = 0; i < (int64_t)view->height * view->width; i++)
        memcpy(view->image + 3 * i, padding, sizeof padding);
    for (int64_t y = 0; y < window->y.size; y++)
        memcpy(view->image + 3 * y * view->width, (const uint8_t *)part.data + 3 * y * window->x.size,
               3 * (size_t)window->x.size);
    return true;
}

static bool training_sample(const cairn_coco_config *config, const cairn_array *photo, const cairn_annotations *all,
                            cairn_random random, cairn_arena *arena, cairn_fields *sample, cairn_error *error) {
    *sample = cairn_detection_shapes(config->crop.at[0], config->crop.at[1], config->max_instances, false, false);
    if (!cairn_fields_allocate(sample, arena, error))
        return false;
    cairn_detection_sample view = cairn_detection_view(sample);
    cairn_window window = draw_window(config, all->height, all->width, &random);
    const cairn_window_axis *x = &window.x, *y = &window.y;
    cairn_placement placement = {{x->flipped ? -x->scale : x->scale, y->scale},
                                 {(double)((x->flipped ? x->scaled : 0) - x->start), (double)-y->start}};
    return place_photo(photo, &window, &view, arena, error) &&
           cairn_place_instances(all, placement, &random, &view, error);
}

static bool check_size(const cairn_coco_source *self, const cairn_coco_image *image, const char *path,
                       const cairn_array *photo, cairn_error *error) {
    int height = (int)photo->shape.dim[0], width = (int)photo->shape.dim[1];
    if (!image->height || !image->width || (image->height == height && image->width == width))
        return true;
    cairn_error_set(error, CAIRN_FAILED, "%s is %d wide and %d high, but %d wide and %d high in %s", path, width,
                    height, image->width, image->height, self->file.path);
    if (image->height == width && image->width == height)
        cairn_error_advise(error,
                           "Cairn turns a photo as its EXIF tag says; if the annotating tool did not, remove it");
    return false;
}

bool cairn_coco_sample(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                       cairn_fields *sample, cairn_error *error) {
    const cairn_coco_source *self = (const cairn_coco_source *)source;
    const cairn_coco_image *image = self->images.at[index];
    const char *path = source->files.at[index];
    cairn_array photo;
    if (!cairn_image_read(path, arena, &photo, error) || !check_size(self, image, path, &photo, error))
        return false;
    cairn_annotations all = annotations_of(self, image, &photo, arena);
    if (self->split == CAIRN_SPLIT_TRAIN)
        return training_sample(self->config, &photo, &all, random, arena, sample, error);
    cairn_image_ids ids = {-1, (int32_t)(image->id >> 31), (int32_t)(image->id & INT32_MAX)};
    if (cairn_whole_sample(&photo, self->split == CAIRN_SPLIT_VAL ? &all : NULL, ids, arena, sample, error))
        return true;
    cairn_error_prefix(error, "%s: ", path);
    return false;
}
