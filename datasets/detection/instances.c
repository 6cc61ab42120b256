#include "datasets/detection/instances.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

/* The rows of a whole sample come in steps, so that images of one size need only a few plans. */
enum { ROW_STEP = 8 };

static const double most_mask_bytes = 0x1p31;

const int *cairn_label_classes(const cairn_dataset_request *request, cairn_classes own, cairn_arena *arena,
                               cairn_classes *all) {
    cairn_classes known = request->classes;
    *all = (cairn_classes){0};
    for (int i = 0; i < known.count; i++)
        CAIRN_PUSH(arena, all, known.at[i]);
    int *labels = CAIRN_NEW(arena, int, own.count);
    for (int i = 0; i < own.count; i++) {
        labels[i] = cairn_label_named(known, own.at[i].name);
        if (labels[i] && request->split != CAIRN_SPLIT_TRAIN)
            all->at[labels[i] - 1].id = own.at[i].id;
        if (!labels[i] && (request->split == CAIRN_SPLIT_TRAIN || !known.count)) {
            CAIRN_PUSH(arena, all, own.at[i]);
            labels[i] = all->count;
        }
    }
    return labels;
}

const char *cairn_left_out_text(cairn_classes own, const int *labels, const int64_t *instances, cairn_arena *arena,
                                cairn_error *error) {
    int64_t kept = 0, lost = 0;
    const char *example = NULL;
    for (int i = own.count - 1; i >= 0; i--) {
        *(labels[i] ? &kept : &lost) += instances[i];
        example = !labels[i] && instances[i] ? own.at[i].name : example;
    }
    if (!lost)
        return "";
    if (kept)
        return cairn_arena_printf(arena,
                                  "\nwarning: the scores leave out the %" PRId64
                                  " instances of classes that the model does not have, such as %s",
                                  lost, example);
    cairn_error_set(error, CAIRN_REFUSED, "the model has none of the classes of the validation set, such as %s",
                    example);
    cairn_error_advise(error, "classes are matched by name; choose data with the model's, or train on this");
    return NULL;
}

const char *cairn_images_text(int images, int classes, cairn_arena *arena) {
    return cairn_arena_printf(arena, "%d image%s of %d class%s", images, images == 1 ? "" : "s", classes,
                              classes == 1 ? "" : "es");
}

const char *cairn_crowded_text(const cairn_dataset_request *request, int images, cairn_arena *arena) {
    return images ? cairn_arena_printf(
                        arena,
                        "\nwarning: %d image%s more objects than %s.max_instances; the rest are learnt as background",
                        images, images == 1 ? " has" : "s have", request->key)
                  : "";
}

/* Whether anything is left. */
static bool clip(const float box[4], int height, int width, float clipped[4]) {
    for (int i = 0; i < 4; i++)
        clipped[i] = fminf(fmaxf(box[i], 0), (float)(i % 2 ? height : width));
    return clipped[2] > clipped[0] && clipped[3] > clipped[1];
}

static bool is_learnt(const cairn_annotations *annotations, const cairn_instance *instance) {
    return instance->learnt && clip(instance->box, annotations->height, annotations->width, (float[4]){0});
}

static bool fill_row(const cairn_annotations *annotations, const cairn_instance *instance,
                     const cairn_detection_sample *view, int row, cairn_error *error) {
    uint8_t *mask = cairn_mask_of(view, row);
    if (!annotations->paint(annotations->context, instance->number, view->height, view->width, mask, error))
        return false;
    view->scored[row] = instance->scored;
    if (instance->scored.area < 0)
        view->scored[row].area = (float)cairn_patch_of(mask, view->height, view->width).area;
    if (is_learnt(annotations, instance)) {
        clip(instance->box, view->height, view->width, view->boxes[row]);
        view->labels[row] = (int32_t)instance->scored.label;
        ++*view->count;
    }
    return true;
}

bool cairn_whole_sample(const cairn_array *photo, const cairn_annotations *annotations, cairn_image_ids ids,
                        cairn_arena *arena, cairn_fields *sample, cairn_error *error) {
    int height = (int)photo->shape.dim[0], width = (int)photo->shape.dim[1];
    int count = annotations ? annotations->instances.count : 0;
    if ((double)count * height * width > most_mask_bytes)
        return cairn_fail(error, "its %d masks of %dx%d pixels take more than %s\n  shrink the image, or cut it up",
                          count, height, width, cairn_bytes_text(most_mask_bytes).text);
    *sample = cairn_detection_shapes(height, width, annotations ? roundup(MAX(count, 1), ROW_STEP) : 0, true, true);
    if (!cairn_fields_allocate(sample, arena, error))
        return false;
    cairn_detection_sample view = cairn_detection_view(sample);
    memcpy(view.image, photo->data, cairn_array_bytes(photo));
    *view.ids = ids;
    for (int pass = 0, row = 0; pass < 2; pass++)
        for (int i = 0; i < count; i++) {
            const cairn_instance *instance = &annotations->instances.at[i];
            if (is_learnt(annotations, instance) == !pass && !fill_row(annotations, instance, &view, row++, error))
                return false;
        }
    return true;
}

/* For each pixel of the sample along an axis, the photograph's nearest, or -1 where it has none. */
static const int *nearest_pixels(cairn_placement placement, int axis, int size, int whole, cairn_arena *arena) {
    int *nearest = CAIRN_NEW(arena, int, size);
    for (int i = 0; i < size; i++) {
        double place = (i + 0.5 - placement.offset[axis]) / placement.scale[axis];
        nearest[i] = place >= 0 && place < whole ? (int)place : -1;
    }
    return nearest;
}

/* Where the sample's edge cuts a pixel or more off the box, what is left of the mask gives a tighter one. */
static bool place_row(const cairn_annotations *annotations, const cairn_instance *instance, cairn_placement placement,
                      const uint8_t *mask, const cairn_detection_sample *view, float clipped[4]) {
    float whole[4], moved[4];
    clip(instance->box, annotations->height, annotations->width, whole);
    for (int i = 0; i < 4; i++) {
        int axis = i % 2, corner = placement.scale[axis] < 0 ? (i + 2) % 4 : i;
        moved[i] = (float)(placement.scale[axis] * whole[corner] + placement.offset[axis]);
    }
    bool remains = clip(moved, view->height, view->width, clipped);
    if (!remains || fmaxf(fmaxf(clipped[0] - moved[0], clipped[1] - moved[1]),
                          fmaxf(moved[2] - clipped[2], moved[3] - clipped[3])) < 1)
        return remains;
    cairn_patch rest = cairn_patch_of(mask, view->height, view->width);
    cairn_box_of_extent(rest.region, clipped);
    return rest.area > 0;
}

static bool place_instance(const cairn_annotations *annotations, const cairn_instance *instance,
                           cairn_placement placement, const cairn_detection_sample *view, cairn_arena *scratch,
                           cairn_error *error) {
    int height = annotations->height, width = annotations->width, row = *view->count;
    uint8_t *whole = cairn_arena_buffer(scratch, (size_t)height * (size_t)width, error),
            *mask = cairn_mask_of(view, row);
    if (!whole || !annotations->paint(annotations->context, instance->number, height, width, whole, error))
        return false;
    const int *columns = nearest_pixels(placement, 0, view->width, width, scratch);
    const int *rows = nearest_pixels(placement, 1, view->height, height, scratch);
    for (int64_t y = 0; y < view->height; y++) {
        const uint8_t *from = rows[y] < 0 ? NULL : whole + (int64_t)rows[y] * width;
        if (!from || !memchr(from, 1, (size_t)width))
            continue;
        for (int x = 0; x < view->width; x++)
            mask[y * view->width + x] = columns[x] >= 0 && from[columns[x]];
    }
    float box[4];
    if (!place_row(annotations, instance, placement, mask, view, box)) {
        memset(mask, 0, (size_t)view->height * (size_t)view->width);
        return true;
    }
    memcpy(view->boxes[row], box, sizeof box);
    view->labels[row] = (int32_t)instance->scored.label;
    ++*view->count;
    return true;
}

bool cairn_place_instances(const cairn_annotations *annotations, cairn_placement placement, cairn_random *random,
                           const cairn_detection_sample *view, cairn_error *error) {
    const cairn_instance *first = annotations->instances.at;
    int waiting = 0;
    for (int i = 0; i < annotations->instances.count; i++)
        waiting += is_learnt(annotations, first + i);
    bool ok = true;
    for (int i = 0; ok && i < annotations->instances.count; i++) {
        if (!is_learnt(annotations, first + i) || cairn_random_below(random, waiting--) >= view->rows - *view->count)
            continue;
        cairn_arena scratch = {0};
        ok = place_instance(annotations, first + i, placement, view, &scratch, error);
        cairn_arena_free(&scratch);
    }
    return ok;
}
