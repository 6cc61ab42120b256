#include "datasets/pose/synthetic_objects.h"

#include "datasets/cutout.h"

#include <math.h>

/* A sphere's grid. Its first and last rings are the poles. */
enum { RINGS = 11, MERIDIANS = 16, LUMPS = 3 };
_Static_assert(CAIRN_OBJECT_VERTICES == RINGS * MERIDIANS && CAIRN_OBJECT_FACES == 2 * (RINGS - 1) * MERIDIANS,
               "the mesh is that grid");

static const cairn_texture_style style = {.colour = {20, 50}, .contrast = {0.1, 0.3}, .grain = {12, 30}, .octaves = 1};

static cairn_vec3 draw_direction(cairn_random *random) {
    double z = cairn_random_uniform(random, -1, 1), angle = cairn_random_uniform(random, 0, 2 * M_PI);
    return (cairn_vec3){sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z};
}

/* Every third ring has a deep colour that is the object's own. The golden angle keeps those of neighbours apart. */
static float colour_at(int id, int ring, int axis, double along) {
    return (float)(ring % 3 == 2 ? 0.9 * fmax(cos(2.4 * id - 2 * M_PI * axis / 3), 0) : 0.65 + 0.35 * tanh(3 * along));
}

void cairn_shape_object(int id, const cairn_mesh *mesh) {
    cairn_random random = cairn_random_fork(cairn_random_named(0, "objects"), (uint64_t)id - 1);
    cairn_vec3 lumps[LUMPS];
    for (int i = 0; i < LUMPS; i++)
        lumps[i] = draw_direction(&random);
    for (int v = 0; v < CAIRN_OBJECT_VERTICES; v++) {
        int ring = v / MERIDIANS;
        double polar = M_PI * ring / (RINGS - 1), around = 2 * M_PI * (v % MERIDIANS) / MERIDIANS, radius = 0.04;
        const double unit[] = {sin(polar) * cos(around), sin(polar) * sin(around), cos(polar)};
        for (int i = 0; i < LUMPS; i++)
            radius += 0.02 * exp(6 * (cairn_vec3_dot(lumps[i], (cairn_vec3){unit[0], unit[1], unit[2]}) - 1));
        for (int axis = 0; axis < 3; axis++) {
            mesh->vertices[v].position[axis] = (float)(radius * unit[axis]);
            mesh->vertices[v].rgb[axis] = colour_at(id, ring, axis, unit[axis]);
        }
    }
    for (int face = 0; face < CAIRN_OBJECT_FACES; face++) {
        int v = face / 2, beside = v - v % MERIDIANS + (v + 1) % MERIDIANS;
        mesh->faces[face][0] = v;
        mesh->faces[face][1] = face % 2 ? beside : v + MERIDIANS;
        mesh->faces[face][2] = beside + MERIDIANS;
    }
}

cairn_mesh cairn_new_object(int id, cairn_arena *arena) {
    cairn_mesh mesh = {CAIRN_OBJECT_VERTICES, CAIRN_OBJECT_FACES,
                       .vertices = CAIRN_NEW(arena, cairn_vertex, CAIRN_OBJECT_VERTICES),
                       .faces = cairn_arena_alloc(arena, CAIRN_OBJECT_FACES * sizeof *mesh.faces)};
    cairn_shape_object(id, &mesh);
    return mesh;
}

cairn_mat3 cairn_draw_attitude(cairn_random *random) {
    cairn_vec3 axis = draw_direction(random);
    return cairn_rotation_about(axis, cairn_random_uniform(random, 0, 2 * M_PI));
}

void cairn_synthetic_camera(const cairn_pose_sample *view) {
    view->K[0] = view->K[4] = 1.25F * fminf((float)view->height, (float)view->width);
    view->K[2] = (float)view->width / 2;
    view->K[5] = (float)view->height / 2;
    view->K[8] = 1;
}

void cairn_paint_background(const cairn_scenes *scenes, const cairn_pose_sample *view, cairn_random *random,
                            cairn_arena *arena) {
    cairn_cutout *shapes = CAIRN_NEW(arena, cairn_cutout, 1 + scenes->surfaces);
    for (int i = 0; i <= scenes->surfaces; i++) {
        shapes[i] = i ? cairn_draw_outline(scenes->crop.at, random) : cairn_backdrop(scenes->crop.at);
        cairn_draw_texture(&shapes[i], &style, random);
    }
    uint8_t *rgb = view->image;
    for (int y = 0; y < view->height; y++)
        for (int x = 0; x < view->width; x++, rgb += 3) {
            const cairn_cutout *shape = &shapes[scenes->surfaces];
            while (shape > shapes && !cairn_cutout_covers(shape, x - shape->x, y - shape->y))
                shape--;
            cairn_cutout_paint(shape, x, y, rgb);
        }
}
