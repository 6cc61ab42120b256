/* The photograph with the object drawn over it at the estimate, and with the outlines of the guess and the truth. */
#include "tasks/pose/parts.h"

#include "formats/image.h"
#include "kernels/render.h"
#include "tasks/colours.h"

#include <math.h>

enum { MIN_SIDE = 480 };

static const cairn_colour guess_colour = {{70, 140, 255}}, truth_colour = {{40, 255, 150}},
                          estimate_colour = {{255, 90, 30}};

static void paint(uint8_t *picture, int64_t pixel, cairn_colour colour) {
    memcpy(picture + 3 * pixel, colour.rgb, sizeof colour.rgb);
}

/* A pixel beyond the picture counts as covered, so that the picture's edge is no outline. */
static bool covers(const cairn_pose_sample *sample, const float *rendered, int64_t x, int64_t y) {
    return x < 0 || y < 0 || x >= sample->width || y >= sample->height ||
           rendered[CAIRN_RENDERED_FLOATS * (y * sample->width + x) + 3] > 0;
}

static void draw_mesh(const cairn_pose_sample *sample, cairn_pose pose, cairn_colour outline, float opacity,
                      uint8_t *picture) {
    cairn_arena scratch = {0};
    const float *rendered = cairn_pose_render(sample, &sample->mesh, pose, &scratch);
    for (int64_t i = 0; i < (int64_t)sample->height * sample->width; i++) {
        int64_t x = i % sample->width, y = i / sample->width;
        if (!covers(sample, rendered, x, y))
            continue;
        for (int c = 0; c < 3; c++)
            picture[3 * i + c] = (uint8_t)lrintf((1 - opacity) * (float)picture[3 * i + c] +
                                                 opacity * 255 * rendered[CAIRN_RENDERED_FLOATS * i + c]);
        if (!covers(sample, rendered, x - 1, y) || !covers(sample, rendered, x + 1, y) ||
            !covers(sample, rendered, x, y - 1) || !covers(sample, rendered, x, y + 1))
            paint(picture, i, outline);
    }
    cairn_arena_free(&scratch);
}

static void draw_points(const cairn_pose_sample *sample, cairn_pose pose, cairn_colour colour, uint8_t *picture) {
    for (int64_t i = 0; i < sample->point_count; i++) {
        cairn_vec3 p = cairn_mat3_apply(cairn_mat3_load(sample->K, 3),
                                        cairn_pose_apply(&pose, cairn_vec3_load(sample->points + 3 * i)));
        double x = p.x / p.z, y = p.y / p.z;
        if (p.z > 0 && x >= 0 && y >= 0 && x < sample->width && y < sample->height)
            paint(picture, (int64_t)y * sample->width + (int64_t)x, colour);
    }
}

static void draw(const cairn_pose_sample *sample, const float *pose, cairn_colour colour, float opacity,
                 uint8_t *picture) {
    if (pose && sample->mesh.face_count)
        draw_mesh(sample, cairn_pose_load(pose), colour, opacity, picture);
    else if (pose)
        draw_points(sample, cairn_pose_load(pose), colour, picture);
}

void cairn_pose_overlay(const cairn_pose_sample *sample, uint8_t *picture) {
    draw(sample, sample->estimate, estimate_colour, 0.6F, picture);
}

/* A small photograph is enlarged by a whole factor, with its camera, so that outlines stay thin. */
static cairn_pose_sample enlarged(cairn_pose_sample small, cairn_arena *arena) {
    int64_t zoom = (int64_t)ceil(MIN_SIDE / fmax(small.height, small.width));
    cairn_pose_sample large = small;
    large.height *= (int)zoom;
    large.width *= (int)zoom;
    large.K = cairn_arena_copy(arena, small.K, sizeof(float[9]));
    for (int i = 0; i < 6; i++)
        large.K[i] *= (float)zoom;
    large.image = CAIRN_NEW(arena, uint8_t, 3 * (int64_t)large.height * large.width);
    for (int64_t y = 0; y < large.height; y++)
        for (int64_t x = 0; x < large.width; x++)
            memcpy(large.image + 3 * (y * large.width + x), small.image + 3 * (y / zoom * small.width + x / zoom), 3);
    return large;
}

bool cairn_pose_write_picture(const char *path, cairn_subject subject, cairn_error *error) {
    cairn_arena scratch = {0};
    cairn_pose_sample page = enlarged(cairn_pose_view(subject.sample, subject.outputs), &scratch);
    cairn_pose_overlay(&page, page.image);
    draw(&page, page.guess, guess_colour, 0, page.image);
    draw(&page, page.truth, truth_colour, 0, page.image);
    cairn_array image = {.dtype = CAIRN_U8, .shape = CAIRN_SHAPE(page.height, page.width, 3), .data = page.image};
    bool ok = cairn_png_write(path, &image, error);
    cairn_arena_free(&scratch);
    return ok;
}
