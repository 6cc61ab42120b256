#include "datasets/augment/colour.h"

#include "datasets/augment/vectorised.h"

#include <math.h>
#include <string.h>

/* Only the crop is jittered, so means over a whole image come from PROBES of its pixels. */
enum { STRIP = 256, PROBES = 32 * STRIP };

/* Pixels with their channels apart, so that every step is a loop that the compiler vectorises. */
typedef struct {
    float red[STRIP], green[STRIP], blue[STRIP];
    int count;
} strip;

/* Unlike fminf and fmaxf, these are single vector instructions. */
static float lesser(float a, float b) {
    return a < b ? a : b;
}

static float greater(float a, float b) {
    return a > b ? a : b;
}

static float clamp(float value, float most) {
    return lesser(greater(value, 0), most);
}

static float grey_of(const strip *pixels, int i) {
    return 0.299F * pixels->red[i] + 0.587F * pixels->green[i] + 0.114F * pixels->blue[i];
}

/* Brightness, contrast and saturation each scale the distance from a grey: black, the image's, or the pixel's own. */
CAIRN_VECTORISED static void scale_from_grey(strip *pixels, float factor, float level, float own_share) {
    for (int i = 0; i < pixels->count; i++) {
        float offset = (1 - factor) * (level + own_share * grey_of(pixels, i));
        pixels->red[i] = clamp(factor * pixels->red[i] + offset, 255);
        pixels->green[i] = clamp(factor * pixels->green[i] + offset, 255);
        pixels->blue[i] = clamp(factor * pixels->blue[i] + offset, 255);
    }
}

/* On a circle of 6, a channel is full within 1 of its own hue, and at its least from 2 away. */
static float fading(float hue, float own_hue) {
    float distance = fabsf(hue - own_hue);
    return clamp(lesser(distance, fabsf(distance - 6)) - 1, 1);
}

CAIRN_VECTORISED static void turn_hue(strip *pixels, float turns) {
    for (int i = 0; i < pixels->count; i++) {
        float r = pixels->red[i], g = pixels->green[i], b = pixels->blue[i];
        float top = greater(r, greater(g, b)), chroma = top - lesser(r, lesser(g, b));
        float scaled = top == r ? g - b : top == g ? b - r + 2 * chroma : r - g + 4 * chroma;
        float hue = scaled / (chroma + 1e-12F) + 6 * turns;
        pixels->red[i] = top - chroma * fading(hue, 0);
        pixels->green[i] = top - chroma * fading(hue, 2);
        pixels->blue[i] = top - chroma * fading(hue, 4);
    }
}

static void take_step(const cairn_colour_jitter *jitter, cairn_colour_step step, strip *pixels) {
    if (step == CAIRN_HUE)
        turn_hue(pixels, jitter->amount[step]);
    else
        scale_from_grey(pixels, jitter->amount[step], step == CAIRN_CONTRAST ? jitter->grey : 0,
                        step == CAIRN_SATURATION ? 1 : 0);
}

CAIRN_VECTORISED static void load(strip *pixels, const uint8_t *restrict rgb, int count) {
    pixels->count = count;
    for (int i = 0; i < count; i++, rgb += 3) {
        pixels->red[i] = rgb[0];
        pixels->green[i] = rgb[1];
        pixels->blue[i] = rgb[2];
    }
}

CAIRN_VECTORISED static void store(const strip *pixels, uint8_t *restrict rgb) {
    for (int i = 0; i < pixels->count; i++, rgb += 3) {
        rgb[0] = (uint8_t)(pixels->red[i] + 0.5F);
        rgb[1] = (uint8_t)(pixels->green[i] + 0.5F);
        rgb[2] = (uint8_t)(pixels->blue[i] + 0.5F);
    }
}

void cairn_colour_apply(const cairn_colour_jitter *jitter, uint8_t *pixels, int count) {
    strip part;
    for (int done = 0; done < count; done += STRIP) {
        load(&part, pixels + 3 * (size_t)done, count - done < STRIP ? count - done : STRIP);
        for (int i = 0; i < CAIRN_COLOUR_STEPS; i++)
            take_step(jitter, jitter->order[i], &part);
        store(&part, pixels + 3 * (size_t)done);
    }
    for (int i = 0; jitter->has_gamma && i < 3 * count; i++)
        pixels[i] = jitter->gamma[pixels[i]];
}

/* The rows go evenly down the image and the columns by the golden ratio, which no pattern in it keeps step with. */
static void probe(const cairn_array *image, uint8_t probes[PROBES][3]) {
    int64_t height = image->shape.dim[0], width = image->shape.dim[1];
    for (int64_t i = 0; i < PROBES; i++) {
        int64_t y = i * height / PROBES, x = (i * 0x9E3779B9 & UINT32_MAX) * width >> 32;
        memcpy(probes[i], (const uint8_t *)image->data + 3 * (y * width + x), 3);
    }
}

static float grey_before_contrast(const cairn_colour_jitter *jitter, const cairn_array *image) {
    uint8_t probes[PROBES][3];
    probe(image, probes);
    strip part;
    float sum = 0;
    for (int done = 0; done < PROBES; done += STRIP) {
        load(&part, probes[done], STRIP);
        for (int i = 0; jitter->order[i] != CAIRN_CONTRAST; i++)
            take_step(jitter, jitter->order[i], &part);
        for (int i = 0; i < STRIP; i++)
            sum += grey_of(&part, i);
    }
    return sum / PROBES;
}

void cairn_colour_mean(const cairn_colour_jitter *jitter, const cairn_array *image, uint8_t mean[3]) {
    uint8_t probes[PROBES][3];
    probe(image, probes);
    cairn_colour_apply(jitter, (uint8_t *)probes, PROBES);
    for (int channel = 0; channel < 3; channel++) {
        int sum = 0;
        for (int i = 0; i < PROBES; i++)
            sum += probes[i][channel];
        mean[channel] = (uint8_t)(sum / PROBES);
    }
}

cairn_colour_jitter cairn_colour_draw(const cairn_colour_ranges *ranges, const cairn_array *images, int count,
                                      cairn_random *random) {
    cairn_colour_jitter jitter = {0};
    for (int step = 0; step < CAIRN_COLOUR_STEPS; step++) {
        int64_t place = cairn_random_below(random, step + 1);
        jitter.order[step] = jitter.order[place];
        jitter.order[place] = (cairn_colour_step)step;
    }
    float *amount = jitter.amount;
    amount[CAIRN_BRIGHTNESS] = (float)cairn_random_uniform(random, 1 - ranges->brightness, 1 + ranges->brightness);
    amount[CAIRN_CONTRAST] = (float)cairn_random_uniform(random, 1 - ranges->contrast, 1 + ranges->contrast);
    amount[CAIRN_SATURATION] = (float)cairn_random_uniform(random, ranges->saturation[0], ranges->saturation[1]);
    amount[CAIRN_HUE] = (float)cairn_random_uniform(random, -ranges->hue, ranges->hue);
    for (int i = 0; i < count; i++)
        jitter.grey += grey_before_contrast(&jitter, &images[i]) / (float)count;

    double gamma = cairn_random_uniform(random, ranges->gamma[0], ranges->gamma[1]);
    jitter.has_gamma = gamma != 1;
    for (int level = 0; jitter.has_gamma && level < 256; level++)
        jitter.gamma[level] = (uint8_t)lrint(255 * pow(level / 255.0, gamma));
    return jitter;
}
