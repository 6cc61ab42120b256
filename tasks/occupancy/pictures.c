/* The two images, and below them a row of true voxels and a row of predicted ones, coarse to fine. Voxels are seen
 * from behind the cameras, above and to the right, in an oblique projection: depth runs up and to the right. */
#include "tasks/occupancy/parts.h"

#include "formats/image.h"

#include <string.h>
#include <sys/param.h>

/* In pixels. A coarsest voxel is FACE across, and its back lies RECESS up and to the right of its front. */
enum { FACE = 32, RECESS = 16, MARGIN = 8, DEPTH = 10 * RECESS };
enum { PANEL_WIDTH = 6 * FACE + DEPTH + 2 * MARGIN, PANEL_HEIGHT = 2 * FACE + DEPTH + 2 * MARGIN };
enum { WIDTH = CAIRN_VOXEL_LEVELS * PANEL_WIDTH, MAX_IMAGE_HEIGHT = 320, PAPER = 24 };

typedef struct {
    int x, y, width, height;
} box;

cairn_colour cairn_voxel_colour(int level, int z) {
    float far = ((float)z + 0.5f) / (float)cairn_voxels_along(level, 2);
    return cairn_value_colour(-far, (cairn_colour_range){-1.25f, 0});
}

/* `panel` is the top left pixel of a part of the picture. */
static void fill(uint8_t *panel, box area, cairn_colour colour, float light) {
    for (int64_t y = area.y; y < area.y + area.height; y++)
        for (int64_t x = area.x; x < area.x + area.width; x++)
            for (int c = 0; c < 3; c++)
                panel[3 * (y * WIDTH + x) + c] = (uint8_t)((float)colour.rgb[c] * light);
}

/* From back to front: the top and the right side a slice at a time, each with a dark rim, and then the face. */
static void draw_voxel(uint8_t *panel, int level, int x, int y, int z) {
    int face = FACE >> level, recess = RECESS >> level;
    int left = MARGIN + x * face + z * recess, top = MARGIN + DEPTH + y * face - z * recess;
    cairn_colour colour = cairn_voxel_colour(level, z);
    for (int back = recess; back > 0; back--) {
        fill(panel, (box){left + back, top - back, face, face}, colour, 0.5f);
        fill(panel, (box){left + back + 1, top - back, face - 1, 1}, colour, back < recess ? 1 : 0.7f);
    }
    fill(panel, (box){left, top, face, face}, colour, 0.62f);
    fill(panel, (box){left + 1, top + 1, face - 1, face - 1}, colour, 0.8f);
}

/* The region's floor, ruled every 3 m, and its far and left walls. */
static void draw_region(uint8_t *panel) {
    const cairn_colour grey = {{100, 100, 108}};
    for (int back = DEPTH; back >= 0; back--) {
        int left = MARGIN + back, top = MARGIN + DEPTH - back, floor = top + 2 * FACE;
        fill(panel, (box){left, top, back == DEPTH ? 6 * FACE : 1, 2 * FACE}, grey, back == DEPTH ? 0.44f : 0.36f);
        fill(panel, (box){left, floor, 6 * FACE, 1}, grey, back % RECESS ? 0.52f : 0.9f);
        for (int x = 0; x <= 6; x++)
            fill(panel, (box){left + x * FACE, floor, 1, 1}, grey, 0.9f);
    }
}

/* One of the two grids is NULL. Voxels that hide others come later. */
static void draw_grid(uint8_t *panel, int level, const uint8_t *truth, const float *predicted) {
    draw_region(panel);
    for (int z = cairn_voxels_along(level, 2) - 1; z >= 0; z--)
        for (int y = cairn_voxels_along(level, 1) - 1; y >= 0; y--)
            for (int x = 0; x < cairn_voxels_along(level, 0); x++) {
                int i = cairn_voxel_index(level, x, y, z);
                if (truth ? truth[i] : predicted && predicted[i] >= CAIRN_OCCUPIED)
                    draw_voxel(panel, level, x, y, z);
            }
}

static void draw_image(uint8_t *panel, const cairn_occupancy *scene, int view, int width, int height) {
    for (int64_t y = 0; y < height; y++)
        for (int64_t x = 0; x < width; x++)
            memcpy(panel + 3 * (y * WIDTH + x),
                   scene->image[view] + 3 * (y * scene->height / height * scene->width + x * scene->width / width), 3);
}

static void draw(uint8_t *pixels, const cairn_occupancy *scene, int image_width, int image_height) {
    for (int64_t view = 0; view < 2; view++)
        draw_image(pixels + 3 * (view * WIDTH / 2 + (WIDTH / 2 - image_width) / 2), scene, (int)view, image_width,
                   image_height);
    uint8_t *row = pixels + (int64_t)3 * WIDTH * image_height;
    uint8_t *last_row = scene->truth[0] ? row + (int64_t)3 * WIDTH * PANEL_HEIGHT : row;
    for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++) {
        int column = 3 * PANEL_WIDTH * level;
        if (scene->truth[0])
            draw_grid(row + column, level, scene->truth[level], NULL);
        if (scene->predicted[0])
            draw_grid(last_row + column, level, NULL, scene->predicted[level]);
    }
}

bool cairn_occupancy_write_picture(const char *path, cairn_subject subject, cairn_error *error) {
    cairn_occupancy scene = cairn_occupancy_view(subject.sample, subject.outputs);
    double scale = MIN((WIDTH / 2.0 - MARGIN) / scene.width, (double)MAX_IMAGE_HEIGHT / scene.height);
    int image_height = (int)(scale * scene.height), rows = !!scene.truth[0] + !!scene.predicted[0];
    cairn_array picture = {.dtype = CAIRN_U8, .shape = CAIRN_SHAPE(image_height + rows * PANEL_HEIGHT, WIDTH, 3)};
    cairn_arena arena = {0};
    picture.data = memset(cairn_arena_alloc(&arena, cairn_array_bytes(&picture)), PAPER, cairn_array_bytes(&picture));
    draw(picture.data, &scene, (int)(scale * scene.width), image_height);
    bool ok = cairn_png_write(path, &picture, error);
    cairn_arena_free(&arena);
    return ok;
}
