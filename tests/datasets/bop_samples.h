/* For check_samples: BOP's files as arrays in millimetres. A list is one row. */
#pragma once

#include "datasets/bop/bop.h"
#include "datasets/bop/json.h"

#include <libgen.h>

/* The images of the split whose folder is `levels` above the file. */
static inline bool read_split_above(const char *path, int levels, cairn_arena *arena, cairn_bop_images *images,
                                    cairn_error *error) {
    char *folder = cairn_arena_printf(arena, "%s", path);
    while (levels--)
        folder = dirname(folder);
    return cairn_bop_read_split(folder, true, arena, images, error);
}

static inline bool read_bop_depth(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    cairn_bop_images images;
    if (!read_split_above(path, 3, arena, &images, error))
        return false;
    int id = cairn_number_in_name(cairn_path_stem(arena, path));
    if (!cairn_bop_read_depth(cairn_bop_find_image(images, images.at->scene, id), arena, values, error))
        return false;
    for (int64_t i = 0; i < cairn_shape_count(values->shape); i++)
        ((float *)values->data)[i] *= 1000;
    return true;
}

/* For each instance: the pixel of one point, and the z of the origin. */
static inline bool read_bop_poses(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    cairn_bop_images images;
    if (!read_split_above(path, 2, arena, &images, error))
        return false;
    CAIRN_LIST(float) numbers = {0};
    for (const cairn_bop_image *image = images.at; image < images.at + images.count; image++)
        for (int i = 0; i < image->instances.count; i++) {
            const cairn_pose *pose = &image->instances.at[i].pose;
            cairn_vec3 p = cairn_mat3_apply(image->K, cairn_pose_apply(pose, (cairn_vec3){0.01, 0.02, 0.03}));
            CAIRN_PUSH(arena, &numbers, (float)(p.x / p.z));
            CAIRN_PUSH(arena, &numbers, (float)(p.y / p.z));
            CAIRN_PUSH(arena, &numbers, (float)(1000 * pose->translation.z));
        }
    *values = (cairn_array){.dtype = CAIRN_F32, .shape = CAIRN_SHAPE(1, numbers.count / 3, 3), .data = numbers.at};
    return true;
}

static inline bool read_vertices(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    cairn_mesh mesh;
    if (!cairn_mesh_read(path, arena, &mesh, error))
        return false;
    *values = (cairn_array){.dtype = CAIRN_F32, .shape = CAIRN_SHAPE(1, mesh.vertex_count, 8), .data = mesh.vertices};
    return true;
}

/* A zero for each. */
static inline bool read_faces(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    cairn_mesh mesh;
    if (!cairn_mesh_read(path, arena, &mesh, error))
        return false;
    *values = (cairn_array){.dtype = CAIRN_U8,
                            .shape = CAIRN_SHAPE(1, mesh.face_count),
                            .data = CAIRN_NEW(arena, uint8_t, mesh.face_count)};
    return true;
}
