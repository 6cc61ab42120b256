#include "datasets/augment/augment.h"

#include "datasets/augment/colour.h"
#include "datasets/augment/window.h"

#include <assert.h>
#include <math.h>
#include <string.h>

/* What the options leave fixed. All zeros is a plain crop. */
typedef struct {
    double colour, hue;
    double colours_apart, erase, resize, stretch, mirror, upend; /* chances */
    int spare;                                                   /* pixels by which a scaled pair exceeds the crop */
    int past_sides, past_bottom; /* how far past the edges a crop is drawn, before it is moved back in */
    int row_shift;
} recipe;

static recipe recipe_for(const cairn_augment_options *options, bool stereo, bool sparse) {
    static const recipe dense_truth = {
        .colour = 0.4, .hue = 0.5 / 3.14, .colours_apart = 0.2, .erase = 0.5, .stretch = 0.8, .spare = 8};
    static const recipe sparse_truth = {
        .colour = 0.3, .hue = 0.3 / 3.14, .erase = 0.5, .spare = 1, .past_sides = 50, .past_bottom = 20};
    if (!options->augment)
        return (recipe){0};
    recipe chosen = sparse ? sparse_truth : dense_truth;
    chosen.resize = stereo && !sparse ? 1 : 0.8;
    chosen.mirror = options->do_flip && !stereo ? 0.5 : 0; /* a mirrored stereo pair needs the right view's truth */
    chosen.upend = options->do_flip && (stereo || !sparse) ? 0.1 : 0;
    chosen.row_shift = stereo && !options->noyjitter ? 2 : 0;
    return chosen;
}

static bool happens(cairn_random *random, double chance) {
    return cairn_random_uniform(random, 0, 1) < chance;
}

static int64_t draw_between(cairn_random *random, int64_t low, int64_t high) {
    return low + cairn_random_below(random, high - low + 1);
}

static void scale_axis(cairn_window_axis *axis, double scale) {
    axis->scale = scale;
    axis->scaled = llround((double)axis->whole * scale);
}

static void place_axis(cairn_window_axis *axis, int64_t start) {
    int64_t last = axis->scaled - axis->size;
    axis->start = start < 0 ? 0 : start > last ? last : start;
}

static void draw_scale(cairn_window *window, const recipe *steps, const double range[2], cairn_random *random) {
    cairn_window_axis *x = &window->x, *y = &window->y;
    bool resized = happens(random, steps->resize);
    double across = resized ? cairn_random_uniform(random, range[0], range[1]) : 0, down = across;
    if (resized && happens(random, steps->stretch)) {
        across += cairn_random_uniform(random, -0.2, 0.2);
        down += cairn_random_uniform(random, -0.2, 0.2);
    }
    double spare = resized ? steps->spare : 0;
    double least = fmax(((double)x->size + spare) / (double)x->whole, ((double)y->size + spare) / (double)y->whole);
    scale_axis(x, fmax(exp2(across), least));
    scale_axis(y, fmax(exp2(down), least));
}

static cairn_window draw_window(const cairn_augment_options *options, const recipe *steps, cairn_shape whole,
                                cairn_random *random) {
    cairn_window window = {.x = {.whole = whole.dim[1], .size = options->crop.at[1]},
                           .y = {.whole = whole.dim[0], .size = options->crop.at[0]}};
    draw_scale(&window, steps, options->spatial_scale.at, random);
    window.x.flipped = happens(random, steps->mirror);
    window.y.flipped = happens(random, steps->upend);
    place_axis(&window.x,
               draw_between(random, -steps->past_sides, window.x.scaled - window.x.size + steps->past_sides));
    place_axis(&window.y, draw_between(random, 0, window.y.scaled - window.y.size + steps->past_bottom));
    return window;
}

static uint8_t *pixel_at(const cairn_array *image, int64_t x, int64_t y) {
    return (uint8_t *)image->data + 3 * (y * image->shape.dim[1] + x);
}

static void recolour_window(const cairn_array *image, const cairn_window *window, const cairn_colour_jitter *jitter) {
    cairn_span rows = cairn_window_span(&window->y), columns = cairn_window_span(&window->x);
    for (int64_t y = rows.first; y < rows.end; y++)
        cairn_colour_apply(jitter, pixel_at(image, columns.first, y), (int)(columns.end - columns.first));
}

static cairn_span draw_box_side(int64_t size, cairn_random *random) {
    int64_t first = cairn_random_below(random, size), end = first + draw_between(random, 50, 99);
    return (cairn_span){first, end < size ? end : size};
}

static void erase_box(const cairn_array *image, const uint8_t colour[3], cairn_random *random) {
    cairn_span rows = draw_box_side(image->shape.dim[0], random);
    cairn_span columns = draw_box_side(image->shape.dim[1], random);
    for (int64_t y = rows.first; y < rows.end; y++)
        for (int64_t x = columns.first; x < columns.end; x++)
            memcpy(pixel_at(image, x, y), colour, 3);
}

/* Jitters the colours that the windows will read, and hides parts of the second image. */
static void paint(const cairn_augment_options *options, const recipe *steps, const cairn_array images[2],
                  const cairn_window windows[2], cairn_random *random) {
    const double *saturation = options->saturation_range.at, *gamma = options->img_gamma.at;
    cairn_colour_ranges ranges = {
        steps->colour, steps->colour, steps->hue, {saturation[0], saturation[1]}, {gamma[0], gamma[1]}};
    bool apart = happens(random, steps->colours_apart);
    cairn_colour_jitter first = cairn_colour_draw(&ranges, images, apart ? 1 : 2, random);
    cairn_colour_jitter second = apart ? cairn_colour_draw(&ranges, &images[1], 1, random) : first;
    int64_t boxes = happens(random, steps->erase) ? draw_between(random, 1, 2) : 0;
    uint8_t mean[3] = {0};
    if (boxes)
        cairn_colour_mean(&second, &images[1], mean);
    recolour_window(&images[0], &windows[0], &first);
    recolour_window(&images[1], &windows[1], &second);
    while (boxes--)
        erase_box(&images[1], mean, random);
}

bool cairn_augment(const cairn_augment_options *options, bool sparse, cairn_fields *whole, cairn_random random,
                   cairn_arena *arena, cairn_fields *sample, cairn_error *error) {
    assert(whole->count == 4);
    *sample = *whole;
    for (int i = 0; i < sample->count; i++) {
        sample->at[i].shape.dim[0] = options->crop.at[0];
        sample->at[i].shape.dim[1] = options->crop.at[1];
    }
    if (!cairn_fields_allocate(sample, arena, error))
        return false;

    const cairn_array *images = whole->at, *truth = &whole->at[2];
    recipe steps = recipe_for(options, truth->shape.rank == 2, sparse);
    cairn_window window = draw_window(options, &steps, truth->shape, &random), windows[] = {window, window};
    place_axis(&windows[1].y, window.y.start + draw_between(&random, -steps.row_shift, steps.row_shift));
    if (options->augment)
        paint(options, &steps, images, windows, &random);
    for (int i = 0; i < 2; i++)
        cairn_window_image(&windows[i], &images[i], &sample->at[i]);
    (sparse ? cairn_window_sparse_truth : cairn_window_dense_truth)(&window, truth, &sample->at[2]);
    return true;
}

static bool check_range(const char *key, const cairn_floats *range, cairn_error *error) {
    return range->at[0] <= range->at[1] ||
           cairn_refuse(error, "dataset.%s runs backwards; write [%g,%g]", key, range->at[1], range->at[0]);
}

bool cairn_augment_check(const void *config, cairn_error *error) {
    const cairn_augment_options *options = config;
    return check_range("spatial_scale", &options->spatial_scale, error) &&
           check_range("saturation_range", &options->saturation_range, error) &&
           check_range("img_gamma", &options->img_gamma, error);
}
