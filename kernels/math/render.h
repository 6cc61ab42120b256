/* A z-buffer rasteriser. Faces are sorted into bands of rows, and each square tile of a band then draws its own pixels,
 * so no two items write to one place. A pixel is tested as a ray in the camera's frame, so no face needs clipping. */
#pragma once

#include "kernels/math/pack.h"

enum { CAIRN_VERTEX_FLOATS = 8, CAIRN_RENDERED_FLOATS = 4 };

typedef struct {
    float x, y, z;
} cairn_xyz;

/* Empty if an end is not past its start. */
typedef struct {
    int left, top, right, bottom;
} cairn_pixel_box;

typedef struct {
    float *out;
    const float *vertices, *poses, *intrinsics;
    const int32_t *faces;
    const uint8_t *texture; /* may be NULL */
    int vertex_count, face_count, texture_height, texture_width, height, width;
    int tile, bands;

    /* Scratch, for each sample. */
    cairn_xyz *placed;      /* the vertices in the camera's frame */
    cairn_pixel_box *boxes; /* of the faces */
    int32_t *band_faces;    /* [bands, 1 + faces]: a count, then so many faces */
    int32_t *nearest;       /* each pixel's face, or -1 */
} cairn_render_args;

#define CAIRN_NEAR_PLANE 0.01F
#define CAIRN_FAR_PLANE 10.0F

typedef struct {
    cairn_xyz a, b, c;
} cairn_triangle;

CAIRN_SHARED cairn_triangle cairn_placed_face(const cairn_render_args *a, int64_t sample, int64_t face) {
    const int32_t *corner = a->faces + 3 * (sample * a->face_count + face);
    const cairn_xyz *placed = a->placed + sample * a->vertex_count;
    cairn_triangle triangle = {placed[corner[0]], placed[corner[1]], placed[corner[2]]};
    return triangle;
}

/* The rows are samples, and the columns vertices. */
CAIRN_SHARED void cairn_place_vertices_item(const cairn_render_args *a, cairn_item item) {
    int64_t at = item.row * a->vertex_count + item.column;
    const float *p = a->vertices + CAIRN_VERTEX_FLOATS * at, *m = a->poses + 16 * item.row;
    a->placed[at].x = m[0] * p[0] + m[1] * p[1] + m[2] * p[2] + m[3];
    a->placed[at].y = m[4] * p[0] + m[5] * p[1] + m[6] * p[2] + m[7];
    a->placed[at].z = m[8] * p[0] + m[9] * p[1] + m[10] * p[2] + m[11];
}

/* How many of `size` pixels have their centre before `place`. */
CAIRN_SHARED int cairn_pixels_before(float place, int size) {
    return (int)ceilf(fminf(fmaxf(place - 0.5F, 0), (float)size));
}

CAIRN_SHARED cairn_xyz cairn_projected(const float *k, cairn_xyz p) {
    cairn_xyz pixel = {(k[0] * p.x + k[1] * p.y) / p.z + k[2], k[4] * p.y / p.z + k[5], p.z};
    return pixel;
}

CAIRN_SHARED cairn_pixel_box cairn_face_box(const cairn_render_args *a, const float *k, cairn_triangle t) {
    const float slack = 0.01F; /* in pixels, for rounding */
    cairn_pixel_box box = {0, 0, 0, 0};
    if (!isfinite(t.a.x + t.a.y + t.a.z + t.b.x + t.b.y + t.b.z + t.c.x + t.c.y + t.c.z) ||
        fmaxf(t.a.z, fmaxf(t.b.z, t.c.z)) < CAIRN_NEAR_PLANE)
        return box;
    box.right = a->width;
    box.bottom = a->height;
    if (fminf(t.a.z, fminf(t.b.z, t.c.z)) <= 0) /* its picture has no bounds */
        return box;
    cairn_xyz p = cairn_projected(k, t.a), q = cairn_projected(k, t.b), r = cairn_projected(k, t.c);
    box.left = cairn_pixels_before(fminf(p.x, fminf(q.x, r.x)) - slack, a->width);
    box.top = cairn_pixels_before(fminf(p.y, fminf(q.y, r.y)) - slack, a->height);
    box.right = cairn_pixels_before(fmaxf(p.x, fmaxf(q.x, r.x)) + slack, a->width);
    box.bottom = cairn_pixels_before(fmaxf(p.y, fmaxf(q.y, r.y)) + slack, a->height);
    return box;
}

/* The rows are samples, and the columns faces. Padding, and a face that names no vertex, get an empty box. */
CAIRN_SHARED void cairn_bound_faces_item(const cairn_render_args *a, cairn_item item) {
    int64_t at = item.row * a->face_count + item.column;
    const int32_t *corner = a->faces + 3 * at;
    bool real = corner[0] != corner[1];
    for (int i = 0; i < 3; i++)
        real = real && corner[i] >= 0 && corner[i] < a->vertex_count;
    cairn_pixel_box box = {0, 0, 0, 0};
    if (real)
        box = cairn_face_box(a, a->intrinsics + 9 * item.row, cairn_placed_face(a, item.row, item.column));
    a->boxes[at] = box;
}

CAIRN_SHARED cairn_pixel_box cairn_box_overlap(cairn_pixel_box p, cairn_pixel_box q) {
    cairn_pixel_box both = {(int)cairn_max(p.left, q.left), (int)cairn_max(p.top, q.top),
                            (int)cairn_min(p.right, q.right), (int)cairn_min(p.bottom, q.bottom)};
    return both;
}

/* A row is one band of one sample, and its columns are faces. */
CAIRN_SHARED void cairn_sort_faces_item(const cairn_render_args *a, cairn_item item) {
    const cairn_pixel_box *boxes = a->boxes + item.row / a->bands * a->face_count;
    int32_t *list = a->band_faces + item.row * (1 + a->face_count);
    int top = (int)(item.row % a->bands) * a->tile, count = 0;
    for (int face = 0; face < a->face_count; face++) {
        cairn_pixel_box box = boxes[face];
        if (box.top < top + a->tile && box.bottom > top && box.left < box.right && box.top < box.bottom)
            list[++count] = face;
    }
    list[0] = count;
}

/* Through the pixel's centre, with z = 1. */
CAIRN_SHARED cairn_xyz cairn_pixel_ray(const float *k, int column, int row) {
    float y = ((float)row + 0.5F - k[5]) / k[4];
    cairn_xyz ray = {((float)column + 0.5F - k[2] - k[1] * y) / k[0], y, 1};
    return ray;
}

CAIRN_SHARED cairn_xyz cairn_beside_ray(cairn_xyz p, cairn_xyz ray) {
    cairn_xyz offset = {p.x - ray.x * p.z, p.y - ray.y * p.z, p.z};
    return offset;
}

/* Which side of an edge the ray passes. It compares the two products rather than subtracting them, which a compiler
 * may fuse: so the faces on both sides of an edge agree, and no ray slips between them. */
CAIRN_SHARED int cairn_side_of(cairn_xyz p, cairn_xyz q) {
    return (p.x * q.y > p.y * q.x) - (p.x * q.y < p.y * q.x);
}

typedef struct {
    float a, b, c; /* the corners' weights */
    float depth;   /* NaN if the ray misses */
} cairn_hit;

CAIRN_SHARED cairn_hit cairn_cast_ray(cairn_triangle t, cairn_xyz ray) {
    cairn_xyz p = cairn_beside_ray(t.a, ray), q = cairn_beside_ray(t.b, ray), r = cairn_beside_ray(t.c, ray);
    int first = cairn_side_of(q, r), second = cairn_side_of(r, p), third = cairn_side_of(p, q);
    cairn_hit hit = {0, 0, 0, NAN};
    if (first * second < 0 || second * third < 0 || third * first < 0 || first + second + third == 0)
        return hit;
    float u = fabsf(q.x * r.y - q.y * r.x), v = fabsf(r.x * p.y - r.y * p.x), w = fabsf(p.x * q.y - p.y * q.x);
    float share = 1 / (u + v + w);
    hit.a = u * share;
    hit.b = v * share;
    hit.c = w * share;
    hit.depth = hit.a * p.z + hit.b * q.z + hit.c * r.z;
    return hit;
}

/* Of two faces at one depth, the earlier stays. */
CAIRN_SHARED void cairn_draw_face(const cairn_render_args *a, int64_t sample, int face, cairn_pixel_box box) {
    cairn_triangle triangle = cairn_placed_face(a, sample, face);
    for (int y = box.top; y < box.bottom; y++)
        for (int x = box.left; x < box.right; x++) {
            int64_t pixel = (sample * a->height + y) * a->width + x;
            float depth = cairn_cast_ray(triangle, cairn_pixel_ray(a->intrinsics + 9 * sample, x, y)).depth;
            float *buffered = a->out + CAIRN_RENDERED_FLOATS * pixel + 3;
            if (depth >= CAIRN_NEAR_PLANE && depth < *buffered) {
                *buffered = depth;
                a->nearest[pixel] = face;
            }
        }
}

/* A row is one band of one sample, and its columns are tiles. */
CAIRN_SHARED void cairn_draw_tiles_item(const cairn_render_args *a, cairn_item item) {
    int64_t sample = item.row / a->bands;
    int left = (int)item.column * a->tile, top = (int)(item.row % a->bands) * a->tile;
    cairn_pixel_box tile = {left, top, (int)cairn_min(left + a->tile, a->width),
                            (int)cairn_min(top + a->tile, a->height)};
    for (int y = tile.top; y < tile.bottom; y++)
        for (int x = tile.left; x < tile.right; x++) {
            int64_t pixel = (sample * a->height + y) * a->width + x;
            a->out[CAIRN_RENDERED_FLOATS * pixel + 3] = CAIRN_FAR_PLANE;
            a->nearest[pixel] = -1;
        }
    const int32_t *list = a->band_faces + item.row * (1 + a->face_count);
    for (int i = 1; i <= list[0]; i++) {
        cairn_pixel_box box = cairn_box_overlap(a->boxes[sample * a->face_count + list[i]], tile);
        if (box.left < box.right)
            cairn_draw_face(a, sample, list[i], box);
    }
}

/* One channel, bilinearly, from 0 to 1. The edge's texels extend outwards. */
CAIRN_SHARED float cairn_texel(const cairn_render_args *a, int64_t sample, float u, float v, int channel) {
    int64_t height = a->texture_height, width = a->texture_width;
    float x = fminf(fmaxf(u * (float)width - 0.5F, 0), (float)(width - 1));
    float y = fminf(fmaxf((1 - v) * (float)height - 0.5F, 0), (float)(height - 1));
    int64_t column = (int64_t)x, row = (int64_t)y;
    int64_t across = column + 1 < width ? 3 : 0, down = row + 1 < height ? 3 * width : 0;
    const uint8_t *at = a->texture + 3 * ((sample * height + row) * width + column) + channel;
    float right = x - (float)column, below = y - (float)row;
    float upper = (1 - right) * (float)at[0] + right * (float)at[across];
    float lower = (1 - right) * (float)at[down] + right * (float)at[down + across];
    return ((1 - below) * upper + below * lower) / 255;
}

/* Ambient light, and a lamp at the camera that lights both sides of a face. */
CAIRN_SHARED float cairn_light_on(cairn_triangle t, cairn_xyz ray) {
    const float ambient = 0.6F;
    cairn_xyz e = {t.b.x - t.a.x, t.b.y - t.a.y, t.b.z - t.a.z}, f = {t.c.x - t.a.x, t.c.y - t.a.y, t.c.z - t.a.z};
    cairn_xyz n = {e.y * f.z - e.z * f.y, e.z * f.x - e.x * f.z, e.x * f.y - e.y * f.x};
    float lengths = sqrtf((n.x * n.x + n.y * n.y + n.z * n.z) * (ray.x * ray.x + ray.y * ray.y + 1));
    return ambient + (1 - ambient) * fminf(fabsf(n.x * ray.x + n.y * ray.y + n.z) / lengths, 1);
}

CAIRN_SHARED float cairn_vertex_mix(const float *vertices, const int32_t *corner, cairn_hit hit, int column) {
    const int64_t stride = CAIRN_VERTEX_FLOATS;
    return hit.a * vertices[stride * corner[0] + column] + hit.b * vertices[stride * corner[1] + column] +
           hit.c * vertices[stride * corner[2] + column];
}

/* The rows and columns are those of the samples' pictures. */
CAIRN_SHARED void cairn_shade_item(const cairn_render_args *a, cairn_item item) {
    int64_t sample = item.row / a->height, pixel = item.row * a->width + item.column, face = a->nearest[pixel];
    float *out = a->out + CAIRN_RENDERED_FLOATS * pixel;
    if (face < 0) {
        out[0] = out[1] = out[2] = out[3] = 0;
        return;
    }
    cairn_triangle triangle = cairn_placed_face(a, sample, face);
    cairn_xyz ray = cairn_pixel_ray(a->intrinsics + 9 * sample, (int)item.column, (int)(item.row % a->height));
    cairn_hit hit = cairn_cast_ray(triangle, ray);
    const float *vertices = a->vertices + CAIRN_VERTEX_FLOATS * sample * a->vertex_count;
    const int32_t *corner = a->faces + 3 * (sample * a->face_count + face);
    float light = cairn_light_on(triangle, ray);
    float u = cairn_vertex_mix(vertices, corner, hit, 6), v = cairn_vertex_mix(vertices, corner, hit, 7);
    for (int c = 0; c < 3; c++) {
        float colour = light * cairn_vertex_mix(vertices, corner, hit, 3 + c);
        if (a->texture)
            colour *= cairn_texel(a, sample, u, v, c);
        out[c] = floorf(255 * fminf(fmaxf(colour, 0), 1) + 0.5F) / 255;
    }
}
