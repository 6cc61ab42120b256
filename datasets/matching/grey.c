#include "datasets/matching/grey.h"

#include "formats/image.h"

#include <math.h>
#include <string.h>

cairn_grey cairn_grey_create(int width, int height, cairn_arena *arena) {
    cairn_grey image = {width, height, NULL};
    image.pixels = cairn_arena_alloc(arena, cairn_grey_bytes(&image));
    return image;
}

cairn_grey cairn_grey_from_rgb(int width, int height, uint8_t *rgb) {
    cairn_grey image = {width, height, rgb};
    for (size_t i = 0; i < cairn_grey_bytes(&image); i++)
        rgb[i] = (uint8_t)((299 * rgb[3 * i] + 587 * rgb[3 * i + 1] + 114 * rgb[3 * i + 2] + 500) / 1000);
    return image;
}

bool cairn_grey_read(const char *path, cairn_arena *arena, cairn_grey *image, cairn_error *error) {
    cairn_array rgb;
    if (!cairn_image_read(path, arena, &rgb, error))
        return false;
    *image = cairn_grey_from_rgb((int)rgb.shape.dim[1], (int)rgb.shape.dim[0], rgb.data);
    return true;
}

/* A triangle over the pixels of one axis, cut off at the image's edges. */
typedef struct {
    double centre, slope;
    int first, last;
} filter;

static filter filter_at(double centre, double step, int size) {
    double reach = fmax(step, 1);
    centre = fmin(fmax(centre, 0), size - 1);
    return (filter){centre, 1 / reach, (int)fmax(ceil(centre - reach), 0), (int)fmin(floor(centre + reach), size - 1)};
}

static float weight_at(const filter *f, int place) {
    return (float)(1 - fabs(place - f->centre) * f->slope);
}

static void mix_rows(const cairn_grey *image, filter rows, float *restrict mixed) {
    float total = 0;
    for (int y = rows.first; y <= rows.last; y++)
        total += weight_at(&rows, y);
    memset(mixed, 0, (size_t)image->width * sizeof *mixed);
    for (int y = rows.first; y <= rows.last; y++) {
        const uint8_t *row = image->pixels + (int64_t)y * image->width;
        float weight = weight_at(&rows, y) / total;
#pragma omp simd
        for (int x = 0; x < image->width; x++)
            mixed[x] += weight * (float)row[x];
    }
}

static uint8_t mix_columns(const float *row, const filter *columns) {
    float sum = 0, total = 0;
    for (int x = columns->first; x <= columns->last; x++) {
        sum += weight_at(columns, x) * row[x];
        total += weight_at(columns, x);
    }
    return (uint8_t)lrintf(sum / total);
}

cairn_mat3 cairn_grey_resample(const cairn_grey *image, cairn_grey_part part, const cairn_grey *into) {
    cairn_point step = {part.width / into->width, part.height / into->height};
    cairn_point start = {part.left + (step.x - 1) / 2, part.top + (step.y - 1) / 2};
    cairn_arena scratch = {0};
    float *row = CAIRN_NEW(&scratch, float, image->width);
    filter *columns = CAIRN_NEW(&scratch, filter, into->width);
    for (int x = 0; x < into->width; x++)
        columns[x] = filter_at(start.x + x * step.x, step.x, image->width);
    for (int y = 0; y < into->height; y++) {
        mix_rows(image, filter_at(start.y + y * step.y, step.y, image->height), row);
        for (int x = 0; x < into->width; x++)
            into->pixels[y * into->width + x] = mix_columns(row, &columns[x]);
    }
    cairn_arena_free(&scratch);
    return (cairn_mat3){{{step.x, 0, start.x}, {0, step.y, start.y}, {0, 0, 1}}};
}

static double pixel_or_black(const cairn_grey *image, int x, int y) {
    return x >= 0 && x < image->width && y >= 0 && y < image->height ? image->pixels[y * image->width + x] : 0;
}

static uint8_t interpolate(const cairn_grey *image, cairn_point p) {
    if (!(p.x > -1 && p.x < image->width && p.y > -1 && p.y < image->height))
        return 0;
    int x = (int)(p.x + 1) - 1, y = (int)(p.y + 1) - 1;
    double right = p.x - x, down = p.y - y;
    double above = (1 - right) * pixel_or_black(image, x, y) + right * pixel_or_black(image, x + 1, y);
    double below = (1 - right) * pixel_or_black(image, x, y + 1) + right * pixel_or_black(image, x + 1, y + 1);
    return (uint8_t)lrint((1 - down) * above + down * below);
}

void cairn_grey_warp(const cairn_grey *image, cairn_mat3 to_image, const cairn_grey *into) {
    for (int y = 0; y < into->height; y++)
        for (int x = 0; x < into->width; x++)
            into->pixels[y * into->width + x] = interpolate(image, cairn_mat3_map(to_image, (cairn_point){x, y}));
}
